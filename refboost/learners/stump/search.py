"""The two-class stump search: sort once, then find the best cut for each vector of weights."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats
from refboost.learners.sorting import midpoint, sort_column
from refboost.learners.stump import kernel as kernels
from refboost.learners.stump.kernel import IS_LAST, IS_POS, ROW, Stretches
from refboost.numerics.jit import ERROR
from refboost.numerics.ties import tie_band

N_BLOCKS = 128  # so that a block and a class fit in a byte; the last block is for missing values
ROWS_FOR_BLOCKS = 500  # below this, the plain sweep is as quick
CELLS_FOR_THREADS = 1_000_000  # below this, starting a thread costs more than it saves


class Blocks(NamedTuple):
    codes: Array  # (features, rows): 2·block + class
    edges: Array  # (features, blocks): where each block starts in the sorted column
    has_cuts: Array  # (features, blocks): whether the block holds more than one value


class SortedData(NamedTuple):
    columns: Floats  # (features, rows)
    entries: Array  # (features, rows): each column's flagged rows by value, the missing ones last
    n_present: Array  # (features,)
    is_pos: Array  # (rows,): 1 for the second class, else 0
    blocks: Blocks | None


class Cut(NamedTuple):
    feature: int
    threshold: float
    missing_left: bool | None  # None where no row of positive weight is missing
    gain: float  # the fall in cost from the better constant, as a share of the total weight
    sides: tuple[float, float, float, float]  # neg and pos on the left, then on the right


def presort(columns: Floats, is_pos: Array, *, use_blocks: bool, n_threads: int = 1) -> SortedData:
    entries = np.empty(columns.shape, np.uint32)
    n_present = np.empty(len(columns), np.int64)
    per_block = (len(columns), N_BLOCKS)
    blocks = None
    if use_blocks:
        codes = np.empty(columns.shape, np.uint8)
        blocks = Blocks(codes, np.empty(per_block, np.int64), np.zeros(per_block, np.bool_))

    def sort_feature(f: int) -> None:
        rows, values = sort_column(columns[f])
        entries[f], n_present[f] = rows, len(values)
        entries[f] |= is_pos.take(rows, mode="wrap") * np.uint32(IS_POS)
        entries[f, : len(values)] |= np.append(values[:-1] < values[1:], True)[
            : len(values)
        ] * np.uint32(IS_LAST)
        if blocks is not None:
            edges = blocks.edges[f] = _block_edges(values)
            sizes = np.diff(edges, append=len(rows))
            blocks.codes[f, rows] = np.repeat(np.arange(0, 2 * N_BLOCKS, 2, dtype=np.uint8), sizes)
            blocks.codes[f] += is_pos
            filled = np.flatnonzero(sizes[:-1])
            blocks.has_cuts[f, filled] = values[edges[filled]] < values[edges[filled + 1] - 1]

    with ThreadPoolExecutor(n_threads) as pool:
        list((pool.map if n_threads > 1 else map)(sort_feature, range(len(columns))))
    return SortedData(columns, entries, n_present, is_pos, blocks)


def _block_edges(values: Floats) -> Array:
    """Even steps, each moved to the nearer end of its run of equal values. So equal values share a
    block, and a long run has one to itself."""
    steps = np.arange(N_BLOCKS) * len(values) // (N_BLOCKS - 1)
    if len(values):
        inner = steps[:-1]
        first = np.searchsorted(values, values[inner], side="left")
        last = np.searchsorted(values, values[inner], side="right")
        steps[:-1] = np.where(inner - first <= last - inner, first, last)
    return steps


def best_cut(
    data: SortedData, weights: Floats, criterion: int, n_threads: int = 1
) -> Cut | tuple[float, float]:
    """The first cut that ties with the best stump; or neg and pos, if a constant beats them all.

    Spec: SPLIT-BEST
    """
    band = tie_band(len(weights))
    if data.blocks is None:
        stretches, missing, totals = _whole_columns(data, weights)
    else:
        stretches, missing, totals = _promising(data.blocks, weights, criterion, band, n_threads)
    neg, pos = totals[0].tolist()
    if neg == 0 or pos == 0:
        return neg, pos
    f, low, high, missing_left, gain, left_neg, left_pos = kernels.first_best_cut(
        data.entries, data.n_present, weights, stretches, missing,
        totals, criterion, band * (neg + pos), np.empty(len(stretches.where)),
    )  # fmt: skip
    if f < 0:
        return neg, pos
    column, entries = data.columns[f], data.entries[f]
    above = column[entries[high] & ROW] if high < data.n_present[f] else np.inf
    threshold = float(midpoint(column[entries[low] & ROW], above))
    sides = left_neg, left_pos, totals[f, 0] - left_neg, totals[f, 1] - left_pos
    if criterion != ERROR and abs(sides[2] - sides[3]) <= 4 * band * (neg + pos):
        # The right side's label hangs on digits that the subtraction has lost, so sum it afresh.
        right = ~(column <= threshold) & ~(np.isnan(column) & missing_left)
        right_neg, right_pos = np.bincount(data.is_pos, weights * right, minlength=2).tolist()
        sides = left_neg, left_pos, right_neg, right_pos
    share = float(gain / (neg + pos))
    side = bool(missing_left) if missing[f, 0] + missing[f, 1] > 0 else None
    return Cut(int(f), threshold, side, share if share > band else 0.0, sides)


def _whole_columns(data: SortedData, weights: Floats) -> tuple[Stretches, Floats, Floats]:
    """The plain sweep: one stretch for each feature. Then its missing and its total weights."""
    n_features = len(data.columns)
    where = np.column_stack([np.arange(n_features), np.zeros(n_features, np.int64), data.n_present])
    is_missing = np.arange(len(weights)) >= data.n_present[:, None]
    bins = 4 * np.arange(n_features)[:, None] + 2 * is_missing + (data.entries & IS_POS != 0)
    sums = np.bincount(bins.ravel(), weights[data.entries & ROW].ravel(), 4 * n_features)
    present, missing = sums.astype(np.float64).reshape(n_features, 2, 2).transpose(1, 0, 2)
    return Stretches(where, np.zeros((n_features, 2))), missing.copy(), present + missing


def _promising(
    blocks: Blocks, weights: Floats, criterion: int, band: float, n_threads: int
) -> tuple[Stretches, Floats, Floats]:
    """The search by bounds: one stretch for each block that can still win or tie."""
    sums = _block_sums(blocks.codes, weights, n_threads).reshape(-1, N_BLOCKS, 2)
    totals, room = np.zeros((len(sums), 2)), blocks.edges.size
    found = Stretches(np.empty((room, 3), np.int64), np.empty((room, 2)))
    count = kernels.promising_blocks(
        sums, blocks.edges, blocks.has_cuts, criterion, band, totals, found, np.empty(room)
    )
    return Stretches(found.where[:count], found.before[:count]), sums[:, -1].copy(), totals


def _block_sums(codes: Array, weights: Floats, n_threads: int) -> Floats:
    """Each feature is summed by one thread in row order, so the thread count changes no bit."""
    sums = np.zeros((len(codes), 2 * N_BLOCKS))
    if n_threads == 1:
        kernels.sum_blocks(codes, weights, sums)
        return sums
    shares = zip(np.array_split(codes, n_threads), np.array_split(sums, n_threads), strict=True)
    # A pool that lives for one round leaves no thread behind to be lost in a fork.
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(lambda share: kernels.sum_blocks(share[0], weights, share[1]), shares))
    return sums
