"""CART as a weak learner: rank each column once, then grow a tree for each vector of weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from refboost._base import Array, Floats
from refboost.inputs.arguments import one_of, relative_weights, valid_seed
from refboost.inputs.limits import MAX_ROWS
from refboost.learners.options import FurtherKeywords, MaxFeatures, TreeOptions, features_to_draw
from refboost.learners.protocol import Fit, training_set
from refboost.learners.sorting import batches, sort_columns
from refboost.learners.subsets import Levels, level_counts
from refboost.learners.tree.assembly import assemble
from refboost.learners.tree.kernel import grow_best_first, grow_depth_first
from refboost.learners.tree.nodes import Tree
from refboost.learners.tree.pruning import pruned
from refboost.learners.tree.workspace import (
    NODE,
    LevelScratch,
    Problem,
    Scratch,
    level_scratch,
    scratch,
)
from refboost.numerics.jit import CRITERIA, SQUARED_ERROR
from refboost.numerics.ties import tie_band


@dataclass(frozen=True)
class TreeLearner:
    options: TreeOptions
    levels: Levels = ()

    def __call__(self, X: Floats, y: Array) -> Fit:
        return self.prepare(X, y)

    def prepare(self, X: Floats, y: Array) -> Callable[[Floats, int], Tree]:
        options, (columns, y) = self.options, training_set(X, y)
        labels, targets = (None, y) if options.criterion == "squared_error" else class_labels(y)
        if not np.isfinite(targets).all():
            raise ValueError("y holds nan or inf. Pass finite targets.")
        targets, n_classes = targets.astype(np.float64), 0 if labels is None else len(labels)
        n_drawn = features_to_draw(options.max_features, len(columns))
        n_levels, ranked = level_counts(self.levels, columns), _rank(columns)
        is_guarded, is_random = options.categories == "auto", options.splitter == "random"

        def fit(weights: Floats, seed: int) -> Tree:
            weights = relative_weights("weights", weights, len(y))
            weights = weights / _power_of_two_above(weights.max())
            problem = _problem(options, ranked, targets, weights, n_drawn, valid_seed(seed))
            s = scratch(np.flatnonzero(weights > 0).astype(np.uint32), len(columns), n_classes)
            levels = None
            if n_levels.any():
                levels = level_scratch(
                    n_levels, len(s.rows), n_classes, is_guarded=is_guarded, is_random=is_random
                )
            nodes = _grow(
                problem, options.max_leaf_nodes, s, levels, columns if is_random else None
            )
            scale = _scale(options) * float(s.search["root_scale"][0])
            if options.ccp_alpha > 0:
                nodes = pruned(nodes, options.ccp_alpha * scale * scale * float(weights.sum()))
            return assemble(
                problem, nodes, s.rows, columns, labels, n_levels, scale, is_random=is_random
            )

        return fit


def trees(
    criterion: str = "gini",
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    max_features: MaxFeatures = None,
    min_weight_fraction_leaf: float = 0.0,
    **options: Unpack[FurtherKeywords],
) -> TreeLearner:
    """The weak learner that grows a classification tree under "gini", "entropy" or "error".

    - `max_features` draws that many features at each node: a count, a share, "sqrt", "log2" or
      "third".
    - The `min_samples_*` limits count distinct rows, whatever their weights.
      `min_weight_fraction_leaf` is a share of the whole weight.
    - `max_leaf_nodes` grows the tree best first, up to that many leaves.
    - `min_impurity_decrease` is the least that a split must take off the tree's mean impurity.
    - `ccp_alpha` prunes the grown tree, at that price in mean impurity for each leaf.
    - `categories="subsets"` lifts the guard that keeps a column of many levels from fitting noise.
    - `splitter="random"` tries one random split of each feature, as extra trees do.
    """
    first = max_depth, min_samples_split, min_samples_leaf, max_features, min_weight_fraction_leaf
    return TreeLearner(TreeOptions(one_of("criterion", criterion, CRITERIA), *first, **options))


def regression_trees(
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    max_features: MaxFeatures = None,
    min_weight_fraction_leaf: float = 0.0,
    **options: Unpack[FurtherKeywords],
) -> TreeLearner:
    """The weak learner that grows a regression tree under squared error.

    The options are those of `trees`. A node's impurity is the variance of its targets.
    """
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
    """Each cell's rank among its column's distinct values, and the rank of each column's gaps."""
    ranks = np.empty(columns.shape, np.uint32)
    missing_rank = np.empty(len(columns), np.int64)
    for batch in batches(columns):
        rows, values = sort_columns(columns[batch])
        in_order = np.zeros(values.shape, np.uint32)
        # A missing value is a step up from the last present one, and from no other.
        in_order[:, 1:] = ~((values[:, 1:] <= values[:, :-1]) | np.isnan(values[:, :-1]))
        np.cumsum(in_order, axis=1, out=in_order)
        rows += columns.shape[1] * np.arange(len(rows))[:, None]
        ranks[batch].ravel()[rows] = in_order
        missing_rank[batch] = np.where(np.isnan(values[:, -1]), in_order[:, -1], np.int64(-1))
    return ranks, missing_rank


def _scale(options: TreeOptions) -> float:
    """The kernel counts entropy in nats, and the options in bits, as scikit-learn's do."""
    return math.sqrt(math.log(2)) if options.criterion == "entropy" else 1.0


def _problem(
    options: TreeOptions, ranked: tuple[Array, Array], targets: Floats, weights: Floats,
    n_drawn: int, seed: int,
) -> Problem:  # fmt: skip
    total = float(weights.sum())
    return Problem(
        *ranked,
        targets,
        weights,
        total,
        CRITERIA.get(options.criterion, SQUARED_ERROR),
        int(min(options.max_depth or MAX_ROWS, MAX_ROWS)),
        int(min(options.min_samples_split, MAX_ROWS + 1)),
        int(min(options.min_samples_leaf, MAX_ROWS)),
        float(options.min_weight_fraction_leaf - tie_band(len(weights))) * total,
        float(options.min_impurity_decrease) * _scale(options) ** 2,
        n_drawn,
        np.uint64(seed),
        *(_count_logs(weights) if options.criterion == "entropy" else (0.0, np.empty(0))),
    )


def _count_logs(weights: Floats) -> tuple[float, Floats]:
    """If the weights are small counts of one weight, as a sample's are: that one, and k ln k."""
    lightest = float(weights[weights > 0].min())
    if weights.sum() > 4 * len(weights) * lightest or np.modf(weights / lightest)[0].any():
        return 0.0, np.empty(0)
    counts = np.arange(weights.sum() / lightest + 1)
    return lightest, counts * np.log(np.maximum(counts, 1))


def _grow(
    problem: Problem, max_leaves: int | None, s: Scratch,
    levels: LevelScratch | None, columns: Floats | None,
) -> Array:  # fmt: skip
    n = len(s.rows)
    nodes = np.empty(2 * min(n, 2 ** min(problem.max_depth, 31), int(max_leaves or n)) - 1, NODE)
    nodes[0]["start"], nodes[0]["stop"], nodes[0]["depth"] = 0, n, 0
    with np.errstate(over="ignore"):  # the generator wraps around, which warns with the JIT off
        if max_leaves is None:
            pending = np.empty(min(n, problem.max_depth) + 1, np.int64)
            return nodes[: grow_depth_first(problem, nodes, pending, s, levels, columns)]
        gains = np.full(2 << len(nodes).bit_length(), -np.inf)
        return nodes[: grow_best_first(problem, nodes, gains, s, levels, columns)]
