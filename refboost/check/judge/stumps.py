"""Every stump of a table, and the searches under which a learner's predictions are a best one."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats
from refboost.analysis.cuts import (
    SortedColumns,
    class_weights,
    impurity,
    side_sums,
    sorted_columns,
    subset_cuts,
)


class Candidates(NamedTuple):
    """What the stumps of one table share, whatever the weights."""

    columns: SortedColumns
    categorical: list[tuple[Floats, int]]  # each such column, with its number of levels
    categories: str


class Choice(NamedTuple):
    """One call of a weak learner."""

    run: int
    number: int  # of the round, from 1
    size: tuple[int, ...]
    candidates: Candidates
    y: Array
    n_classes: int
    weights: Floats
    predictions: Array
    flipped: bool  # whether its α is negative
    tolerance: float

    @property
    def terms(self) -> Floats:
        return class_weights(self.y, self.weights, self.n_classes)

    @property
    def error(self) -> float:
        return float(self.weights @ (self.predictions != self.y))


class Search(NamedTuple):
    """A way to choose a stump."""

    criterion: str
    constant: bool = True  # whether the constant stump is a candidate
    min_leaf: int = 1
    grid: int = 0
    only_left: int | None = None  # the one class that it puts on the left

    @property
    def is_exhaustive(self) -> bool:
        return self.min_leaf == 1 and not self.grid

    def __str__(self) -> str:
        name = {"error": "minimum-error", "gini": "Gini", "normalizer": "minimum-Z"}
        return f"{name.get(self.criterion, self.criterion)} stumps" + (
            f" on a grid of {self.grid} steps" if self.grid
            else f" with a minimum leaf of up to {self.min_leaf} rows" if self.min_leaf > 1
            else "" if self.constant else " without the constant stump"
        )  # fmt: skip


class Cuts(NamedTuple):
    """The candidate splits for one choice, along the last axis."""

    left: Floats  # (classes, cuts): the weights on each side
    right: Floats
    n_left: Array
    is_own: Bools  # whether the learner's predictions change nowhere else
    first: Array  # its prediction for the lowest value
    gap: Floats  # (2, cuts): the values on each side, as shares of the feature's range


def candidates_of(X: Floats, levels: tuple[int, ...] = (), categories: str = "auto") -> Candidates:
    categorical = [(X[:, feature], count) for feature, count in enumerate(levels) if count]
    return Candidates(sorted_columns(X, levels), categorical, categories)


def cuts_of(choice: Choice) -> Cuts:
    parts = [_thresholds(choice), *(_subsets(choice, *c) for c in choice.candidates.categorical)]
    return Cuts(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))


def _thresholds(choice: Choice) -> Cuts:
    columns = choice.candidates.columns
    left, right = side_sums(columns, choice.terms)
    in_order, values = choice.predictions[columns.order], columns.values
    changes = in_order[:, 1:] != in_order[:, :-1]
    is_own = changes.sum(axis=1, keepdims=True) == changes
    with np.errstate(all="ignore"):
        shares = (values - values[:, :1]) / (values[:, -1:] - values[:, :1])
    column, place = np.nonzero(columns.is_cut)
    return Cuts(
        left[:, column, place], right[:, column, place], place + 1, is_own[column, place],
        in_order[column, 0], np.stack([shares[column, place], shares[column, place + 1]]),
    )  # fmt: skip


def _subsets(choice: Choice, column: Floats, n_levels: int) -> Cuts:
    """The spec's candidates, and the learner's own subset, which may be a better one."""
    terms, predictions = choice.terms, choice.predictions
    found = subset_cuts(column, n_levels, terms, "gini", choice.candidates.categories)
    left, right, n_left = found.left, found.right, found.n_left
    side, cells = predictions == predictions[0], np.nan_to_num(column, nan=-1)
    is_own = np.full(len(n_left), side.all())
    if len(np.unique(predictions)) == 2 and not np.isin(cells[side], cells[~side]).any():
        left, right = np.column_stack([left, terms @ side]), np.column_stack([right, terms @ ~side])
        n_left, is_own = np.append(n_left, side.sum()), np.append(is_own, True)
    whole_range = np.repeat([[0.0], [1.0]], len(n_left), axis=1)
    return Cuts(left, right, n_left, is_own, np.full(len(n_left), -1), whole_range)


def costs_of(cuts: Cuts, criterion: str, only_left: int | None = None) -> Floats:
    left, right = cuts.left, cuts.right
    if criterion != "error" or len(left) > 2:
        return impurity(criterion, left) + impurity(criterion, right)
    opposite = np.stack([left[1] + right[0], left[0] + right[1]])  # by the class on the left
    return np.asarray(opposite.min(axis=0) if only_left is None else opposite[only_left])


def least_error(choice: Choice) -> float:
    """The error of the best stump that is not a constant; 1 if there is none."""
    return float(costs_of(cuts_of(choice), "error").min(initial=1))


def explaining(choice: Choice, searches: list[Search]) -> list[Search]:
    """The searches under which the predictions are those of a best stump."""
    cuts, heaviest, error = cuts_of(choice), choice.terms.sum(axis=1).max(), choice.error
    is_constant, tolerance = np.ptp(choice.predictions) == 0, choice.tolerance
    smaller = np.minimum(cuts.n_left, len(choice.y) - cuts.n_left)
    costs_under = cache(lambda criterion, only_left: costs_of(cuts, criterion, only_left))

    def explains(search: Search) -> bool:
        allowed, costs = smaller >= search.min_leaf, costs_under(search.criterion, search.only_left)
        if search.grid:
            allowed &= np.less(*np.ceil(cuts.gap * search.grid - 1e-9))
        least, own = costs[allowed].min(initial=np.inf), cuts.is_own & allowed
        if search.criterion == "error":
            if search.only_left is not None:
                own &= cuts.first == search.only_left
            least = min(least, 1 - heaviest) if search.constant else least
            achieved = 1 - error if choice.flipped and search.only_left is None else error
            return bool((is_constant or own.any()) and achieved <= least + tolerance)
        if is_constant and (not allowed.any() or heaviest >= 1 - tolerance):
            return bool(error <= 1 - heaviest + tolerance)
        best = own & (costs <= least + 4 * tolerance)
        # Each side has its heaviest class if, and only if, no other labels would miss less.
        misses = impurity("error", cuts.left[:, best]) + impurity("error", cuts.right[:, best])
        return bool((error <= misses + tolerance).any())

    return list(filter(explains, searches))


def best_stumps(X: Floats, terms: Floats, criterion: str) -> Iterator[Floats]:
    """For a few of the best thresholds, the class shares (rows, classes) of each row's side."""
    columns = sorted_columns(X)
    costs = sum(impurity(criterion, side) for side in side_sums(columns, terms))
    costs = np.where(columns.is_cut, costs, np.inf)
    for column, place in np.argwhere(costs < costs.min(initial=np.inf) + 1e-9)[:8]:
        yield group_shares(np.argsort(columns.order[column]) > place, terms)


def group_shares(groups: Array, terms: Floats) -> Floats:
    """(rows, classes): the class shares of each row's group."""
    sums = np.array([np.bincount(groups, weights) for weights in terms]).T
    return np.asarray((sums / (sums.sum(axis=1, keepdims=True) + 1e-300))[groups.astype(np.intp)])
