"""Decision stumps: one question about one feature."""

import math
import os
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Floats, read_only
from refboost.inputs.arguments import one_of, relative_weights, whole_number
from refboost.learners.options import TreeOptions
from refboost.learners.protocol import Fit, Learner, training_set
from refboost.learners.stump.search import (
    CELLS_FOR_THREADS,
    ROWS_FOR_BLOCKS,
    Cut,
    SortedData,
    best_cut,
    presort,
)
from refboost.learners.subsets import Levels, Subset
from refboost.learners.tree.learner import TreeLearner, class_labels
from refboost.learners.tree.nodes import Tree
from refboost.numerics.jit import CRITERIA, ERROR
from refboost.numerics.ties import tie_band


@dataclass(frozen=True)
class Stump:
    """`left` where X[:, feature] ≤ threshold, and `right` elsewhere.

    A constant stump has no feature. An infinite threshold separates present from missing values.
    """

    feature: int | None
    threshold: float
    left: int
    right: int
    missing_left: bool = True
    gain: float = 0.0  # the fall in impurity, for the importances
    subset: Subset | None = None  # in place of the threshold, for a categorical feature

    def __call__(self, X: ArrayLike) -> Array:
        # On rows in no order, np.where is three times slower than this arithmetic.
        labels = np.multiply(self.leaves(X), self.right - self.left, dtype=np.int32)
        labels += self.left
        return np.asarray(labels)

    def leaves(self, X: ArrayLike) -> Array:
        """0 for each row that goes left, and 1 for each that goes right.

        Spec: SPLIT-THRESHOLD, SPLIT-MISSING
        """
        table = np.asarray(X, dtype=np.float64)
        if table.ndim != 2 or table.shape[1] <= (self.feature or 0):
            raise ValueError(f"X has shape {table.shape}. Pass rows like the training rows.")
        if self.feature is None:
            return np.zeros(len(table), np.int8)
        column = table[:, self.feature]  # every comparison with NaN is false
        right = column > self.threshold if self.missing_left else ~(column <= self.threshold)
        return right.view(np.int8)

    def gains(self, n_features: int) -> Floats:
        """The fall in impurity that is due to each feature."""
        return np.where(np.arange(n_features) == self.feature, self.gain, 0.0)


def constant(label: int) -> Stump:
    return Stump(None, math.inf, label, label)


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
