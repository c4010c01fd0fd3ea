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
from refboost.learners.stump.shortcuts import promising_blocks, screen, sum_blocks, tighten_bounds
from refboost.learners.stump.threads import Threads
from refboost.numerics.ties import tie_band

# The screen gets one side by subtraction. A remainder δ of up to a band has an entropy of
# δ·ln(1/δ), which is under 30 bands, and two costs are compared.
SCREEN_BANDS = 256
ROWS_FOR_CHUNKS = 30_000  # below this, blocks are too short to gain from tighter bounds
FEW_STRETCHES = 4  # about as many as those bounds would leave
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
            stretches = Stretches(*(array[features] for array in stretches))
        kernels.sum_columns(data.entries, stretches.where, weights, missing, totals)
    else:
        stretches = _promising(problem, data.blocks, features, weights, band, missing, totals)
        if len(weights) >= ROWS_FOR_CHUNKS and len(stretches.where) > FEW_STRETCHES:
            stretches = _tightened(problem, stretches, weights, band, missing, totals)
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
    found = Stretches(np.empty((room, 3), np.int64), np.empty((room, 2)))
    count = promising_blocks(
        features, sums.reshape(-1, N_BLOCKS, 2), blocks.edges, blocks.has_cuts,
        problem.criterion, band, missing, totals, found, np.empty(room),
    )  # fmt: skip
    return Stretches(found.where[:count], found.before[:count])


def _tightened(
    problem: Problem, stretches: Stretches, weights: Floats, band: float,
    missing: Floats, totals: Floats,
) -> Stretches:  # fmt: skip
    """The stretches that can still win or tie under the bounds of their chunks."""
    bounds, to_beat = np.empty((2, len(stretches.where)))

    def tighten(some: slice) -> None:
        tighten_bounds(
            problem.ordered.entries, weights, Stretches(*(array[some] for array in stretches)),
            missing, totals, problem.criterion, bounds[some], to_beat[some],
        )  # fmt: skip

    n_rows = len(bounds) * len(weights) // N_BLOCKS
    problem.threads.share(tighten, len(bounds), 3 * n_rows)  # each is as slow as three cells
    is_kept = bounds <= to_beat.min() + 2 * band * totals[0].sum()
    return Stretches(*(array[is_kept] for array in stretches))
