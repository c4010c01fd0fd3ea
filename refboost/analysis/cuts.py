"""The cost of every cut of a table at once, in numpy and apart from the kernels.

The kernels find one best cut. `explain` and the checker need all those that are as good.
"""

from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats, Ints


class Columns(NamedTuple):
    """Sorted columns. One with missing values comes twice: with them first, then last."""

    feature: Ints  # (columns,)
    order: Ints  # (columns, rows)
    values: Floats  # (columns, rows), with −inf or +inf for missing
    is_cut: Bools  # (columns, rows − 1): whether a threshold fits behind this place


def sorted_columns(X: Floats) -> Columns:
    gappy = np.flatnonzero(np.isnan(X).any(axis=0))
    feature = np.concatenate([gappy, np.arange(X.shape[1])])
    stand_in = np.where(np.arange(len(feature)) < len(gappy), -np.inf, np.inf)
    table = np.where(np.isnan(X.T[feature]), stand_in[:, None], X.T[feature])
    order = np.argsort(table, axis=1, kind="stable")
    values = np.take_along_axis(table, order, axis=1)
    return Columns(feature, order, values, values[:, 1:] > values[:, :-1])


def class_weights(y: Array, weights: Floats, n_classes: int) -> Floats:
    """(classes, rows): each row's weight, under its own class."""
    return np.asarray((y == np.arange(n_classes)[:, None]) * weights)


def moments(y: Floats, weights: Floats) -> Floats:
    """(3, rows): w, w·t and w·t², for targets t that are centred and scaled to at most 1."""
    scaled = y / (np.abs(y).max() or 1)
    centred = scaled - np.average(scaled, weights=weights)
    centred /= np.abs(centred).max() or 1
    return np.stack([weights, weights * centred, weights * centred**2])


def side_sums(columns: Columns, terms: Floats) -> tuple[Floats, Floats]:
    """The sums of some terms left and right of each place: (terms, columns, places)."""
    in_order = terms[:, columns.order]
    return in_order.cumsum(axis=2)[..., :-1], in_order[..., ::-1].cumsum(axis=2)[..., -2::-1]


def impurity(criterion: str, sums: Floats) -> Floats:
    """One side's cost, from its `class_weights` or `moments` along the first axis."""
    if criterion == "squared_error":
        return np.asarray(sums[2] - sums[1] * (sums[1] / np.where(sums[0] > 0, sums[0], 1)))
    if criterion == "normalizer":  # the Z that real AdaBoost would get
        return np.asarray(2 * np.sqrt(sums[0] * sums[1]))
    total = sums.sum(axis=0)
    if criterion == "error":
        return np.asarray(total - sums.max(axis=0))
    shares = sums / np.where(total > 0, total, 1)
    if criterion == "gini":
        return np.asarray((sums * (1 - shares)).sum(axis=0))
    return np.asarray(-(sums * np.log(np.where(shares > 0, shares, 1))).sum(axis=0))
