"""What every stump search finds, and how that becomes a stump."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from refboost._base import Array
from refboost.learners.stump.record import Shares, Stump, constant
from refboost.learners.subsets import Subset
from refboost.learners.tree.layout import midpoint


class Cut(NamedTuple):
    feature: int
    neighbours: tuple[float, float]  # the values on both sides; the higher is NaN for the missing
    missing_left: bool | None  # None where no row of positive weight is missing
    gain: float  # the fall in cost from the best constant, as a share of the total weight
    left: list[float]  # the weight of each class on the left,
    right: list[float]  # and on the right
    levels: tuple[Array, Array] | None = None  # of a categorical feature: the left, the right


def stump_of(
    found: Cut | list[float], labels: Sequence[int], band: float, *, opposite: bool = False
) -> Stump:
    """Label the sides of a cut, and send what it did not see to the heavier one. Where the search
    found no cut, and gave the weight of each class, the stump is a constant.

    Spec: STUMP-ERROR, TREE-LEAF, SPLIT-MISSING
    """
    if not isinstance(found, Cut):
        return constant(labels[_heaviest(found, band)], _shares(found, labels))
    feature, (low, high), missing_left, gain, left, right, levels = found
    on_left, on_right = sum(left), sum(right)
    room = band * (on_left + on_right)
    if opposite:
        plus_left = left[0] + right[1] <= left[1] + right[0] + room
        classes = int(plus_left), int(not plus_left)
    else:
        classes = _heaviest(left, band), _heaviest(right, band)
    is_heavier_left, subset = on_left >= on_right - room, None
    threshold = gap = 0.0
    if levels is not None:
        subset = Subset(tuple(sorted(levels[is_heavier_left].tolist())), not is_heavier_left)
    elif math.isnan(high):
        threshold = math.inf
    else:
        threshold = midpoint(low, high)
        gap = min(threshold - low, high - threshold)
    return Stump(
        feature, threshold, labels[classes[0]], labels[classes[1]],
        is_heavier_left if missing_left is None else missing_left,
        gain if gain > band else 0.0, subset, _shares(left, labels), _shares(right, labels),
        gap, on_left / (on_left + on_right),
    )  # fmt: skip


def _heaviest(weights: list[float], band: float) -> int:
    enough, first = max(weights) - band * sum(weights), 0
    while weights[first] < enough:
        first += 1
    return first


def _shares(weights: list[float], labels: Sequence[int]) -> Shares:
    total = sum(weights)
    return tuple([(labels[k], w / total) for k, w in enumerate(weights) if w / total > 0])
