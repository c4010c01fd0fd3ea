"""Limits, blocks, messages and extremes of the loops and the vote."""

import numpy as np
import pytest
from strategies import line

import refboost as rb


@pytest.mark.spec("BAG-VOTE")
def test_a_vote_on_many_classes_is_counted_in_blocks():
    row = np.arange(2000) * 2
    assert np.array_equal(rb.vote([row, row + 1, row], classes=range(5000)), row)


def test_only_a_model_can_predict():
    with pytest.raises(ValueError, match="^model is a ndarray"):
        rb.predict(line(3), line(3))
