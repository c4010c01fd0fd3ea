"""Limits, blocks, messages and extremes of the loops and the vote."""

import math

import numpy as np
import pytest
from strategies import line

import refboost as rb
from refboost.equations import Tally, add_vote
from refboost.numerics import underflow
from refboost.numerics.exponentials import softmax
from refboost.numerics.ties import first_heaviest


@pytest.mark.spec("BAG-VOTE")
def test_a_vote_on_many_classes_is_counted_in_blocks():
    row = np.arange(2000) * 2
    assert np.array_equal(rb.vote([row, row + 1, row], classes=range(5000)), row)


def test_only_a_model_can_predict():
    with pytest.raises(ValueError, match="^model is a ndarray"):
        rb.predict(line(3), line(3))


@pytest.mark.spec("SAMME-PROBA")
def test_each_rows_probabilities_are_safe_from_the_size_of_the_others():
    assert softmax(np.array([[0.0, 0], [5000, 5000]])).tolist() == [[0.5, 0.5]] * 2


@pytest.mark.spec("REAL-STOP")
def test_a_perfect_round_overrules_each_row_by_that_rows_own_lead():
    signed = add_vote(Tally(np.array([3.0])), math.inf, np.array([0.0]))
    assert signed.totals.tolist() == [-50]  # an output of 0 is the first class
    totals, outputs = np.array([[0.0, 0, 0], [100, 0, 0]]), np.array([[1.0, 0, 0], [0, 0, 1]])
    found = add_vote(Tally(totals), math.inf, outputs).totals
    assert found == pytest.approx(np.array([[400, -200, -200], [0, -300, 600]]) / 3)


@pytest.mark.spec("ADA-ZERO-SCORE")
def test_a_score_at_the_edge_of_the_band_is_tied():
    assert first_heaviest(np.array([0.5, 0.6]), 0.5).tolist() == [0, 1]


@pytest.mark.spec("ADA-UNDERFLOW")
def test_logarithms_are_kept_only_where_a_weight_is_tiny():
    assert underflow.starting_logs(np.array([0.25, 0.75]), np.array([1.0, 3])) is None
    assert underflow.starting_logs(np.array([0.0, 1]), np.array([0.0, 3])).tolist() == [
        -math.inf,
        0,
    ]
    assert underflow.is_near(np.array([1e-280, 1]))
