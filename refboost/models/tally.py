"""The running totals of a classifier's vote, one member at a time."""

import math
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats
from refboost.inputs.limits import MAX_TABLE_CELLS, require_within
from refboost.numerics.ties import first_heaviest, tie_band

# A flawless learner's lead over all the others together, on the half-log scale. Its rivals are left
# a probability of e^−100 each.
DECISIVE = 50


class Tally(NamedTuple):
    totals: Floats  # (rows,) for labels of −1 and +1, else (rows, classes)
    total_say: float
    n_members: int

    @property
    def band(self) -> float:
        return tie_band(self.n_members) * self.total_say

    def scores(self) -> Floats:
        """A copy of the totals. A signed score that is zero but for rounding is zero.

        Spec: ADA-ZERO-SCORE
        """
        if self.totals.ndim == 2:
            return self.totals.copy()
        return np.where(np.abs(self.totals) > self.band, self.totals, 0.0)

    def winners(self) -> Array:
        """Each row's class index.

        Spec: ADA-ZERO-SCORE, REAL-VOTE
        """
        if self.totals.ndim == 2:
            return first_heaviest(self.totals.T, self.band)
        return (self.totals > self.band).astype(np.int64)


def empty_tally(n_rows: int, n_classes: int, *, signed: bool) -> Tally:
    require_within(n_rows * n_classes, MAX_TABLE_CELLS, "Rows × classes", "Pass fewer rows.")
    return Tally(np.zeros(n_rows if signed else (n_rows, n_classes)), 0.0, 0)


def with_member(tally: Tally, say: float, outputs: Array) -> Tally:
    """Add one member's labels or real outputs. The old tally's array is reused for the new one.

    Spec: ADA-VOTE, SAMME-VOTE, REAL-VOTE
    """
    totals = tally.totals
    if outputs.ndim < totals.ndim:
        totals[np.arange(len(outputs)), outputs] += say
    else:
        totals += say * outputs
    return Tally(totals, tally.total_say + abs(say), tally.n_members + 1)


def finite_says(alphas: list[float], scale: int) -> list[float]:
    """The α of each round, with a flawless one's made finite but larger than all the rest.

    Spec: ADA-PERFECT
    """
    *others, last = alphas
    if math.isinf(last):
        last = math.copysign(math.fsum(map(abs, others)) + scale * DECISIVE, last)
    return [*others, last]


def with_flawless_real_member(tally: Tally, outputs: Array) -> Tally:
    """Real outputs have no common bound, so this member overrules each row's total by itself.

    Spec: REAL-STOP
    """
    totals = tally.totals
    if totals.ndim == 1:
        lead = np.where(outputs > 0, 1, -1) * (np.abs(totals) + DECISIVE)
    else:
        n_classes = totals.shape[1]
        chosen = np.arange(n_classes) == outputs.argmax(axis=1, keepdims=True)
        size = np.ptp(totals, axis=1, keepdims=True) + 2 * DECISIVE * (n_classes - 1)
        lead = (chosen - 1 / n_classes) * size
    return with_member(tally, 1, lead)


def running_mean(mean: Floats, outputs: Array, count: int | Array) -> Floats:
    """The mean with one more member in it. It cannot overflow, and equal outputs stay exact.

    Spec: BAG-MEAN
    """
    return np.asarray(mean + (outputs / count - mean / count))
