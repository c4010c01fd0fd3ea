"""Decision stumps: one question about one feature."""

import os
from dataclasses import dataclass, field

import numpy as np

from refboost._base import Array, Floats, read_only
from refboost.inputs.arguments import one_of, relative_weights, whole_number
from refboost.learners.options import TreeOptions
from refboost.learners.protocol import Fit, Learner, training_set
from refboost.learners.stump.record import Stump as Stump
from refboost.learners.stump.record import constant as constant
from refboost.learners.stump.search import (
    CELLS_FOR_THREADS,
    ROWS_FOR_BLOCKS,
    Cut,
    SortedData,
    best_cut,
    presort,
)
from refboost.learners.subsets import Levels
from refboost.learners.tree.learner import TreeLearner, class_labels
from refboost.learners.tree.nodes import Tree
from refboost.numerics.jit import CRITERIA, ERROR
from refboost.numerics.ties import tie_band


@dataclass(frozen=True)
class StumpLearner:
    options: TreeOptions  # of depth 1
    n_jobs: int = field(default=1, compare=False)
    levels: Levels = ()

    def __call__(self, X: Floats, y: Array) -> Fit:
        columns, y = training_set(X, y)
        labels, codes = class_labels(y)
        if len(labels) > 2:
            grow = TreeLearner(self.options, self.levels).prepare(columns.T, y)
            return lambda weights, seed: _stump_of(grow(weights, seed))
        n_threads = min(self.n_jobs, len(columns)) if columns.size >= CELLS_FOR_THREADS else 1
        use_blocks = len(y) >= ROWS_FOR_BLOCKS
        data = presort(columns, codes.astype(np.uint8), use_blocks=use_blocks, n_threads=n_threads)
        pair = int(labels[0]), int(labels[-1])
        return lambda weights, seed: best_stump(
            data, weights, self.options.criterion, pair, n_threads
        )


def stumps(criterion: str = "error", *, n_jobs: int = 1, categories: str = "auto") -> Learner:
    """The weak learner that finds the best stump under "error", "gini" or "entropy".

    `n_jobs` threads (−1 for all cores) share the features of a large two-class problem.
    """
    cores = os.cpu_count() or 1
    n_threads = cores if n_jobs == -1 else whole_number("n_jobs", n_jobs, 1)
    criterion = one_of("criterion", criterion, CRITERIA)
    return StumpLearner(TreeOptions(criterion, max_depth=1, categories=categories), n_threads)


def best_stump(
    data: SortedData, weights: Floats, criterion: str, labels: tuple[int, int], n_threads: int = 1
) -> Stump:
    """Find the cut, then label its sides and give missing values a side.

    Spec: STUMP-ERROR, TREE-LEAF, SPLIT-MISSING
    """
    weights = relative_weights("weights", weights, len(data.is_pos))
    weights = read_only(np.ascontiguousarray(weights))
    band = tie_band(len(weights))

    def heavier(neg: float, pos: float) -> int:
        return labels[pos - neg > band * (neg + pos)]

    cut = best_cut(data, weights, CRITERIA[criterion], n_threads)
    if not isinstance(cut, Cut):
        return constant(heavier(*cut))
    left_neg, left_pos, right_neg, right_pos = map(float, cut.sides)
    on_left, on_right = left_neg + left_pos, right_neg + right_pos
    if CRITERIA[criterion] == ERROR:
        plus_left = left_neg + right_pos <= left_pos + right_neg + band * (on_left + on_right)
        left, right = labels[plus_left], labels[not plus_left]
    else:
        left, right = heavier(left_neg, left_pos), heavier(right_neg, right_pos)
    missing_left = cut.missing_left
    if missing_left is None:
        missing_left = on_left >= on_right - band * (on_left + on_right)
    return Stump(cut.feature, cut.threshold, left, right, missing_left, cut.gain)


def _stump_of(tree: Tree) -> Stump:
    if len(tree.feature) == 1:
        return constant(int(tree.value[0]))
    return Stump(
        int(tree.feature[0]),
        float(tree.threshold[0]),
        int(tree.value[1]),
        int(tree.value[2]),
        bool(tree.missing_left[0]),
        float(tree.gain[0]),
    )
