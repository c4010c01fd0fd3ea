"""The two-class stump search: prepare once, then find the best cut for each vector of weights."""

import math
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats, Ints
from refboost.learners.stump import kernel as kernels
from refboost.learners.stump.cut import Cut
from refboost.learners.stump.kernel import ROW, Stretches
from refboost.learners.stump.levels import Categories, list_levels, rate, subset_cut
from refboost.learners.stump.presorting import N_BLOCKS, Blocks, SortedData, presort
from refboost.learners.stump.shortcuts import promising_blocks, screen, sum_blocks
from refboost.learners.stump.threads import Threads
from refboost.numerics.ties import tie_band

# The screen gets one side by subtraction. A remainder δ of up to a band has an entropy of
# δ·ln(1/δ), which is under 30 bands, and two costs are compared.
SCREEN_BANDS = 256
LIGHT = 1e-6  # a side with less of the weight has lost too many digits to a subtraction


class Problem(NamedTuple):
    columns: Floats  # (features, rows)
    is_pos: Array  # (rows,): 1 for the second class, else 0
    criterion: int
    ordered: SortedData
    categories: Categories | None
    threads: Threads


def two_class_problem(
    columns: Floats, y: Array, criterion: int, n_levels: Ints, categories: str, threads: Threads
) -> Problem:
    """`y` holds 0 and 1."""
    is_pos = y.astype(np.uint8)
    ordered = presort(columns, np.flatnonzero(n_levels == 0), is_pos, threads)
    listed = list_levels(columns, n_levels, categories, is_pos) if n_levels.any() else None
    return Problem(columns, is_pos, criterion, ordered, listed, threads)


def best_cut(problem: Problem, weights: Floats) -> Cut | list[float]:
    """The first cut that ties with the best stump; or neg and pos, if a constant beats them all.

    Spec: SPLIT-BEST, SPLIT-TIES
    """
    data, criterion, band = problem.ordered, problem.criterion, tie_band(len(weights))
    if len(data.features):
        stretches, missing, totals = _candidates(problem, weights, band)
        neg, pos = totals[0].tolist()
    else:
        neg, pos = np.bincount(problem.is_pos, weights, 2).tolist()
    if neg == 0 or pos == 0:
        return [neg, pos]
    total, cut = neg + pos, None
    least = unsplit = kernels.unsplit_cost(criterion, neg, pos)
    if problem.categories is not None:
        rated = rate(problem.categories, weights, criterion, band)
        least = min(least, float(rated.costs.min()))
    if len(data.features):
        (f, low, high, missing_left, cost, left_neg, left_pos), least = kernels.first_best_cut(
            data.entries, data.n_present, weights, stretches, missing,
            totals, criterion, least, band * total, np.empty(len(stretches.where)),
        )  # fmt: skip
        if f >= 0:
            feature, entries = data.features.item(f), data.entries[f]
            column, (all_neg, all_pos) = problem.columns[feature], totals[f].tolist()
            below = column.item(entries.item(low) & ROW)
            above = column.item(entries.item(high) & ROW) if high < data.n_present[f] else math.nan
            left = [float(left_neg), float(left_pos)]
            right = [all_neg - left[0], all_pos - left[1]]
            if _is_in_doubt(right, total, band):
                goes_right = ~(column <= below) & ~(np.isnan(column) & missing_left)
                right = np.bincount(problem.is_pos, weights * goes_right, 2).tolist()
            side = bool(missing_left) if any(missing[f].tolist()) else None
            cut = Cut(feature, (below, above), side, float(unsplit - cost) / total, left, right)
    if problem.categories is not None:
        for first in np.flatnonzero(rated.costs <= least + band * total)[:1]:
            gain = float(unsplit - rated.costs[first]) / total
            subset = subset_cut(problem.categories, rated, first, gain)
            cut = cut if cut and cut.feature < subset.feature else subset
    return cut or [neg, pos]


def _is_in_doubt(side: list[float], total: float, band: float) -> bool:
    """Whether a side's label or shares hang on digits that subtracting from the whole has lost."""
    (neg, pos), doubt = side, 4 * band * total
    return abs(neg - pos) <= doubt or 0 < abs(min(side)) <= doubt or neg + pos < LIGHT * total


def _candidates(problem: Problem, weights: Floats, band: float) -> tuple[Stretches, Floats, Floats]:
    """The stretches that hold every cut that can win or tie; and for their features, and the first,
    the missing and the total weights."""
    data = problem.ordered
    features = _screened(problem, weights, band) if len(data.skips) else data.unscreened
    missing, totals = np.zeros((len(data.features), 2)), np.zeros((len(data.features), 2))
    if data.blocks is None:
        stretches = data.whole
        if len(features) < len(data.features):
            stretches = Stretches(stretches.where[features], stretches.before[features])
        kernels.sum_columns(data.entries, stretches.where, weights, missing, totals)
    else:
        stretches = _promising(problem, data.blocks, features, weights, band, missing, totals)
        stretches = _swept_in_threads(problem, stretches, weights, band, missing, totals)
    return stretches, missing, totals


def _screened(problem: Problem, weights: Floats, band: float) -> Ints:
    """The features that are left after the screen.

    Spec: STUMP-SCREEN
    """
    data, (neg, pos) = problem.ordered, np.bincount(problem.is_pos, weights, 2).tolist()
    skips, costs = data.skips, np.empty(len(data.skips))

    def rate_some(some: slice) -> None:
        screen(data.entries, skips[some], weights, neg, pos, problem.criterion, costs[some])

    problem.threads.share(rate_some, len(skips), len(skips) * len(weights))
    least = min(costs.min(), kernels.unsplit_cost(problem.criterion, neg, pos))
    enough = least + SCREEN_BANDS * band * (neg + pos)
    return np.sort(np.concatenate([data.unscreened, skips[costs <= enough, 0]]))


def _promising(
    problem: Problem, blocks: Blocks, features: Ints, weights: Floats, band: float,
    missing: Floats, totals: Floats,
) -> Stretches:  # fmt: skip
    """The search by bounds: one stretch for each block that can still win or tie."""
    sums, room = np.zeros((len(features), 2 * N_BLOCKS)), len(features) * N_BLOCKS
    problem.threads.share(
        lambda some: sum_blocks(blocks.codes, features[some], weights, sums[some]),
        len(features),
        len(features) * len(weights),
    )
    missing[features] = sums[:, -2:]
    found, bounds = Stretches(np.empty((room, 3), np.int64), np.empty((room, 2))), np.empty(room)
    count, enough = promising_blocks(
        features, sums.reshape(-1, N_BLOCKS, 2), blocks.edges, blocks.has_cuts,
        problem.criterion, band, totals, found, bounds,
    )  # fmt: skip
    return _where(found, bounds[:count] <= enough)


def _swept_in_threads(
    problem: Problem, stretches: Stretches, weights: Floats, band: float,
    missing: Floats, totals: Floats,
) -> Stretches:  # fmt: skip
    """Where threads can share the sweeps, only the stretches that tie with the best of them."""
    data, costs = problem.ordered, np.empty(len(stretches.where))
    n_cells = 4 * len(costs) * len(weights) // N_BLOCKS  # a sweep reads its weights in no order
    if not problem.threads.would_share(n_cells):
        return stretches

    def sweep(some: slice) -> None:
        kernels.first_best_cut(
            data.entries, data.n_present, weights, Stretches(*(a[some] for a in stretches)),
            missing, totals, problem.criterion, -math.inf, 0.0, costs[some],
        )  # fmt: skip

    problem.threads.share(sweep, len(costs), n_cells)
    return _where(stretches, costs <= costs.min() + band * totals[0].sum())


def _where(stretches: Stretches, is_kept: Array) -> Stretches:
    (kept,) = is_kept.nonzero()
    return Stretches(stretches.where.take(kept, axis=0), stretches.before.take(kept, axis=0))
