"""CART as a weak learner: rank each column once, then grow a tree for each vector of weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refboost._base import Array, Floats
from refboost.inputs.arguments import (
    one_of,
    relative_weights,
    valid_seed,
)
from refboost.inputs.limits import MAX_ROWS
from refboost.learners.options import MaxFeatures, TreeOptions, features_to_draw
from refboost.learners.protocol import Fit, training_set
from refboost.learners.sorting import midpoint, sort_column
from refboost.learners.subsets import Levels
from refboost.learners.tree.kernel import Nodes, Problem, Scratch, grow
from refboost.learners.tree.nodes import Tree
from refboost.numerics.jit import CRITERIA, SQUARED_ERROR
from refboost.numerics.ties import tie_band


@dataclass(frozen=True)
class TreeLearner:
    options: TreeOptions
    levels: Levels = ()

    def __call__(self, X: Floats, y: Array) -> Fit:
        return self.prepare(X, y)

    def prepare(self, X: Floats, y: Array) -> Callable[[Floats, int], Tree]:
        columns, y = training_set(X, y)
        labels, targets = (
            (None, y) if self.options.criterion == "squared_error" else class_labels(y)
        )
        if not np.isfinite(targets).all():
            raise ValueError("y holds nan or inf. Pass finite targets.")
        ranks, missing_rank = _rank(columns)
        unweighted = Problem(
            ranks,
            missing_rank,
            targets.astype(np.float64),
            np.empty(0),
            CRITERIA.get(self.options.criterion, SQUARED_ERROR),
            int(min(self.options.max_depth or MAX_ROWS, MAX_ROWS)),
            int(min(self.options.min_samples_split, MAX_ROWS + 1)),
            int(min(self.options.min_samples_leaf, MAX_ROWS)),
            0.0,
            features_to_draw(self.options.max_features, len(columns)),
        )

        def fit(weights: Floats, seed: int) -> Tree:
            weights = relative_weights("weights", weights, len(y))
            weights = weights / _power_of_two_above(weights.max())
            least = (self.options.min_weight_fraction_leaf - tie_band(len(y))) * weights.sum()
            problem = unweighted._replace(weights=weights, min_weight_leaf=float(least))
            nodes = _grow(problem, 0 if labels is None else len(labels), valid_seed(seed))
            tree = _tree_of(nodes, columns, labels)
            rows = np.flatnonzero(weights)
            leaves = tree.leaves(columns.T)[rows]
            counts = tree.subtree_sums(np.bincount(leaves, minlength=len(tree.left)))
            tree = replace(tree, n_rows=counts.astype(np.int32))
            if labels is None:
                return tree
            pairs, pair = np.unique(leaves * len(labels) + targets[rows], return_inverse=True)
            leaf, label = np.divmod(pairs, len(labels))
            share = np.bincount(pair, weights[rows]) / np.bincount(leaves, weights[rows])[leaf]
            kept = (np.bincount(leaf)[leaf] > 1) & (share > 0)
            return replace(
                tree,
                share_leaf=leaf[kept].astype(np.int32),
                share_label=labels[label[kept]].astype(np.int32),
                share=share[kept],
            )

        return fit


def trees(
    criterion: str = "gini",
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    max_features: MaxFeatures = None,
    min_weight_fraction_leaf: float = 0.0,
    **options: Any,
) -> TreeLearner:
    """The weak learner that grows a classification tree under "gini", "entropy" or "error".

    `max_features` draws that many features at each node: a count, a share, "sqrt", "log2" or
    "third". The `min_samples_*` limits count distinct rows, whatever their weights, and
    `min_weight_fraction_leaf` is a share of the whole weight.
    """
    first = max_depth, min_samples_split, min_samples_leaf, max_features, min_weight_fraction_leaf
    return TreeLearner(TreeOptions(one_of("criterion", criterion, CRITERIA), *first, **options))


def regression_trees(
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    max_features: MaxFeatures = None,
    min_weight_fraction_leaf: float = 0.0,
    **options: Any,
) -> TreeLearner:
    """The weak learner that grows a regression tree under squared error. See `trees`."""
    first = max_depth, min_samples_split, min_samples_leaf, max_features, min_weight_fraction_leaf
    return TreeLearner(TreeOptions("squared_error", *first, **options))


def class_labels(y: Array) -> tuple[Array, Array]:
    """A classifier's distinct labels, and each row's index into them."""
    labels = np.unique(y)
    if y.dtype.kind not in "biuf" or not (np.isfinite(labels) & (labels == labels.round())).all():
        raise ValueError(
            f"learner is a classifier, but y holds {labels[:3].tolist()}, not class indices. "
            "For a numeric target, pass regression_trees()."
        )
    return labels.astype(np.int64), np.searchsorted(labels, y)


def _power_of_two_above(value: float) -> float:
    # Dividing by it is exact, so that the counts of a bootstrap sample keep exact sums.
    return math.ldexp(1.0, math.frexp(value)[1])


def _rank(columns: Floats) -> tuple[Array, Array]:
    ranks = np.empty(columns.shape, np.uint32)
    missing_rank = np.empty(len(columns), np.int64)
    for f, column in enumerate(columns):
        rows, values = sort_column(column)
        steps_up = np.zeros(len(rows) + 1, np.uint32)
        steps_up[1 : len(values)] = values[1:] > values[:-1]
        steps_up[len(values)] = 1
        in_order = np.cumsum(steps_up, dtype=np.uint32)
        ranks[f, rows], missing_rank[f] = in_order[:-1], in_order[-1]
    return ranks, missing_rank


def _grow(problem: Problem, n_classes: int, seed: int) -> Nodes:
    rows = np.flatnonzero(problem.weights > 0).astype(np.uint32)
    n = len(rows)
    room = 2 * min(n, 2 ** min(problem.max_depth, 31)) - 1
    nodes = Nodes(np.empty((room, 5), np.int64), np.empty((room, 3)))
    scratch = Scratch(
        rows=rows,
        key=np.empty(n, np.uint32),
        group=np.empty(n, np.uint32),
        label=np.empty(n, np.uint32),
        weight=np.empty(n),
        moment=np.empty(n),
        bits=np.empty(2 * n + 1, np.uint64),
        offset=np.empty(2 * n + 1, np.uint32),
        witness=np.empty(n, np.uint32),
        sums=np.empty((n, 2)),
        scores=np.empty((2, n + 1)),
        cells=np.empty((n, 2), np.uint32),
        cell_weight=np.empty(n),
        of_class=np.zeros(n_classes + 2),
        label_of=np.zeros(n_classes, np.uint32),
        class_of=np.empty(n_classes, np.uint32),
        features=np.arange(len(problem.ranks)),
        generator=np.array([seed], np.uint64),
        pending=np.empty((min(n, problem.max_depth) + 1, 4), np.int64),
    )
    with np.errstate(over="ignore"):  # the generator wraps around, which warns with the JIT off
        count = grow(problem, nodes, scratch)
    return Nodes(nodes.links[:count], nodes.numbers[:count])


def _tree_of(nodes: Nodes, columns: Floats, labels: Array | None) -> Tree:
    feature, left, low_row, high_row, missing_left = nodes.links.T
    value, weight, gain = nodes.numbers.T
    splits = np.flatnonzero(feature >= 0)
    low = columns[feature[splits], low_row[splits]]
    high = columns[feature[splits], high_row[splits]]
    threshold = np.zeros(len(feature))
    threshold[splits] = midpoint(low, np.where(np.isnan(high), np.inf, high))
    return Tree(
        feature.astype(np.int32),
        threshold,
        missing_left.astype(np.bool_),
        left.astype(np.int32),
        value.copy() if labels is None else labels[value.astype(np.int64)],
        weight / weight[0],
        gain / weight[0],
    )
