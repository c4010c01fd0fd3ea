"""The best that each feature can do at one node of a tree."""

from typing import NamedTuple

import numpy as np

from refboost._base import Bools, Floats, Ints
from refboost.analysis.cuts import (
    FEW_LEVELS,
    class_weights,
    impurity,
    moments,
    side_sums,
    sorted_columns,
    subset_cuts,
)
from refboost.check.trace.runs import Run

TOLERANCE = 1e-7  # of the node's weight, or of its squared error


class Reading(NamedTuple):
    """The conventions under which a tree is read."""

    criterion: str | None  # None where any split will do
    strict: bool  # whether x < t goes left, and not x ≤ t
    min_leaf: int
    n_drawn: int | None  # None where any number of features may have been drawn
    weighs_sides: bool = True  # to add the sides' impurities as they are is a mistake


class Scores(NamedTuple):
    terms: Floats  # the rows' class weights or moments, for weights that sum to 1
    least: Floats  # the least cost of each feature; inf if it has no cut
    is_guarded: Bools  # for each feature, whether only one level against the rest is allowed
    tolerance: float


def split_cost(reading: Reading, left: Floats, right: Floats) -> Floats:
    criterion = reading.criterion or ""
    if reading.weighs_sides:
        return impurity(criterion, left) + impurity(criterion, right)
    left, right = (side / _weight(criterion, side) for side in (left, right))
    return impurity(criterion, left) + impurity(criterion, right)


def _weight(criterion: str, sums: Floats) -> Floats:
    return np.asarray(sums[0] if criterion == "squared_error" else sums.sum(axis=0))


def scores_of(
    run: Run, weights: Floats, rows: Ints, features: list[int] | None, reading: Reading, depth: int
) -> Scores:
    """For the node that these rows reach, in a tree with these weights and features."""
    criterion, shares = reading.criterion or "", weights[rows] / weights[rows].sum()
    if run.classes is None:
        terms = moments(run.y[rows], shares)
    else:
        labels, codes = np.unique(run.y[rows], return_inverse=True)
        terms = class_weights(codes, shares, len(labels))
    lightest = run.trace.min_weight_fraction_leaf
    lightest = (lightest + TOLERANCE) * weights.sum() / weights[rows].sum() if lightest else 0

    def allowed_costs(left: Floats, right: Floats, n_left: Ints) -> Floats:
        is_allowed = np.minimum(n_left, len(rows) - n_left) >= reading.min_leaf
        lighter = np.minimum(_weight(criterion, left), _weight(criterion, right))
        return np.where(
            is_allowed & (lighter >= lightest), split_cost(reading, left, right), np.inf
        )

    levels = np.array(run.levels)
    least, is_guarded = np.full(len(levels), np.inf), np.zeros(len(levels), np.bool_)
    seen = np.arange(len(levels)) if features is None else np.unique(features)
    ordered, batch = seen[levels[seen] == 0], max(1, 2**22 // terms.size)
    for some in (ordered[start : start + batch] for start in range(0, len(ordered), batch)):
        columns = sorted_columns(run.X[np.ix_(rows, some)])
        costs = allowed_costs(*side_sums(columns, terms), np.arange(1, len(rows)))
        best = np.where(columns.is_cut, costs, np.inf).min(axis=1, initial=np.inf)
        np.minimum.at(least, some[columns.feature], best)
    categories = run.trace.categories or "auto"
    for f in seen[levels[seen] > 0]:
        cuts = subset_cuts(
            run.X[rows, f], levels[f], terms, criterion, categories, is_root=not depth
        )
        least[f] = allowed_costs(cuts.left, cuts.right, cuts.n_left).min(initial=np.inf)
        is_guarded[f] = levels[f] > FEW_LEVELS and (np.diff(cuts.slices) == 1).all()
    unit = float(terms[2].sum()) if run.classes is None else 1.0
    return Scores(terms, least, is_guarded, TOLERANCE * unit + 1e-15)
