"""When two sums count as equal. Without a band, rounding would decide every exact tie."""

import numpy as np

from refboost._base import Array, Floats


def tie_band(terms: int) -> float:
    """The share of a sum of so many terms within which two results are tied.

    Spec: SPLIT-TIES
    """
    return max(1e-12, terms * 2.0**-52)


def first_heaviest(totals: Floats, band: float | Floats) -> Array:
    """For totals of shape (classes, rows), each row's lowest class within the band of its best.

    Spec: VOTE-TIES
    """
    return np.asarray(np.argmax(totals >= totals.max(axis=0) - band, axis=0))
