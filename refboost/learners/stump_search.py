"""The two-class stump search: sort once, then find the best cut for each vector of weights."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats
from refboost.learners.kernels import stump as kernels
from refboost.learners.kernels.stump import Stretches
from refboost.learners.sorting import sort_column
from refboost.ties import tie_band

N_BLOCKS = 128  # so that a block and a class fit in a byte; the last block is for missing values
ROWS_FOR_BLOCKS = 500  # below this, the plain sweep is as quick
CELLS_FOR_THREADS = 1_000_000  # below this, starting a thread costs more than it saves


class Blocks(NamedTuple):
    codes: Array  # (features, rows): 2·block + class
    edges: Array  # (features, blocks): where each block starts in the sorted column
    has_cuts: Array  # (features, blocks): whether the block holds more than one value


class SortedData(NamedTuple):
    columns: Floats  # (features, rows)
    order: Array  # (features, rows): each column's rows by value, the missing ones last
    n_present: Array  # (features,)
    is_pos: Array  # (rows,): 1 for the second class, else 0
    blocks: Blocks | None


class Cut(NamedTuple):
    feature: int
    gain: float  # the fall in cost from the better constant, as a share of the total weight
    low: float
    high: float
    missing_left: bool | None  # None where no row of positive weight is missing


def presort(columns: Floats, is_pos: Array, *, use_blocks: bool, n_threads: int = 1) -> SortedData:
    order = np.empty(columns.shape, np.uint32)
    n_present = np.empty(len(columns), np.int64)
    per_block = (len(columns), N_BLOCKS)
    blocks = None
    if use_blocks:
        codes = np.empty(columns.shape, np.uint8)
        blocks = Blocks(codes, np.empty(per_block, np.int64), np.zeros(per_block, np.bool_))

    def sort_feature(f: int) -> None:
        rows, values = sort_column(columns[f])
        order[f], n_present[f] = rows, len(values)
        if blocks is not None:
            edges = blocks.edges[f] = _block_edges(values)
            sizes = np.diff(edges, append=len(rows))
            blocks.codes[f, rows] = np.repeat(np.arange(0, 2 * N_BLOCKS, 2, np.uint8), sizes)
            blocks.codes[f] += is_pos
            filled = np.flatnonzero(sizes[:-1])
            blocks.has_cuts[f, filled] = values[edges[filled]] < values[edges[filled + 1] - 1]

    with ThreadPoolExecutor(n_threads) as pool:
        list((pool.map if n_threads > 1 else map)(sort_feature, range(len(columns))))
    return SortedData(columns, order, n_present, is_pos, blocks)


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


def best_cut(data: SortedData, weights: Floats, criterion: int, n_threads: int = 1) -> Cut | None:
    """The first cut that ties with the best stump, or None if a constant is better than all.

    Spec: SPLIT-BEST
    """
    band = tie_band(len(weights))
    if data.blocks is None:
        stretches, missing, neg, pos = _whole_columns(data, weights)
    else:
        stretches, missing, neg, pos = _promising(data.blocks, weights, criterion, band, n_threads)
    if neg == 0 or pos == 0:
        return None
    feature, gain, low, high, missing_left = kernels.first_best_cut(
        data.columns, data.order, data.n_present, data.is_pos, weights, stretches, missing,
        neg, pos, criterion, band * (neg + pos), np.empty(len(stretches.where)),
    )  # fmt: skip
    if feature < 0:
        return None
    share = float(gain / (neg + pos))
    side = bool(missing_left) if missing[feature].any() else None
    return Cut(int(feature), share if share > band else 0.0, low, high, side)


def _whole_columns(data: SortedData, weights: Floats) -> tuple[Stretches, Floats, float, float]:
    """The plain sweep: one stretch for each feature."""
    n_features = len(data.columns)
    where = np.column_stack([np.arange(n_features), np.zeros(n_features, np.int64), data.n_present])
    missing = np.zeros((n_features, 2))
    for f in np.flatnonzero(data.n_present < len(weights)):
        rows = data.order[f, data.n_present[f] :]
        missing[f] = np.bincount(data.is_pos[rows], weights[rows], minlength=2)
    neg, pos = np.bincount(data.is_pos, weights, minlength=2).tolist()
    return Stretches(where, np.zeros((n_features, 2))), missing, neg, pos


def _promising(
    blocks: Blocks, weights: Floats, criterion: int, band: float, n_threads: int
) -> tuple[Stretches, Floats, float, float]:
    """The search by bounds: one stretch for each block that can still win or tie."""
    sums = _block_sums(blocks.codes, weights, n_threads).reshape(-1, N_BLOCKS, 2)
    neg, pos = sums[0].sum(axis=0).tolist()
    room = blocks.edges.size
    found = Stretches(np.empty((room, 3), np.int64), np.empty((room, 2)))
    count = kernels.promising_blocks(
        sums, blocks.edges, blocks.has_cuts, neg, pos, criterion, band * (neg + pos),
        found, np.empty(room),
    )  # fmt: skip
    return Stretches(found.where[:count], found.before[:count]), sums[:, -1].copy(), neg, pos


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
