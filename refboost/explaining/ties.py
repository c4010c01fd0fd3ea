"""The stumps that were as good as the one that a round chose."""

import math
from collections.abc import Iterator

import numpy as np

from refboost._base import Array, Floats
from refboost.analysis.cuts import Columns, class_weights, impurity, side_sums
from refboost.learners.sorting import midpoint
from refboost.learners.stump.learner import Stump, constant
from refboost.numerics.ties import tie_band


def tied_stumps(
    columns: Columns, y: Array, weights: Floats, n_classes: int, criterion: str, chosen: Stump
) -> Iterator[Stump]:
    """With class indices as labels."""
    terms, band = class_weights(y, weights, n_classes), tie_band(len(y))
    left, right = side_sums(columns, terms)
    opposite = criterion == "error" and n_classes == 2
    if opposite:
        costs = np.minimum(left[0] + right[1], left[1] + right[0])
    else:
        costs = impurity(criterion, left) + impurity(criterion, right)
    costs[~columns.is_cut | np.isinf(columns.values[:, :-1])] = math.inf
    unsplit = float(impurity(criterion, terms.sum(axis=1)))
    enough = min(costs.min(initial=math.inf), unsplit) + band
    tied = np.argwhere(costs <= enough)
    for c, place in tied[np.lexsort((tied[:, 1], columns.feature[tied[:, 0]]))].tolist():
        values, on_left, on_right = columns.values[c], left[:, c, place], right[:, c, place]
        sides = int(on_left.argmax()), int(on_right.argmax())
        if opposite:
            sides = (1, 0) if on_left[0] + on_right[1] <= enough else (0, 1)
        missing_left = bool(values[0] == -math.inf) if np.isinf(values[[0, -1]]).any() else None
        split = int(columns.feature[c]), float(midpoint(values[place], values[place + 1]))
        if split != (chosen.feature, chosen.threshold) or missing_left == (not chosen.missing_left):
            yield Stump(*split, *sides, bool(missing_left))
    if opposite and unsplit <= enough and chosen.feature is not None:
        yield constant(int(terms.sum(axis=1).argmax()))
