"""Decision stumps as a weak learner."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from refboost._base import Array, Floats, read_only
from refboost.inputs.arguments import one_of, relative_weights, whole_number
from refboost.learners.options import TreeOptions
from refboost.learners.protocol import Fit, Learner, training_set
from refboost.learners.stump import many_classes, search
from refboost.learners.stump.cut import Cut, stump_of
from refboost.learners.stump.record import Shares, Stump, constant
from refboost.learners.stump.threads import Threads
from refboost.learners.subsets import Levels, level_counts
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
        criterion, threads = CRITERIA[self.options.criterion], Threads(self.n_jobs)
        best_cut: Callable[[Floats], Cut | list[float]]
        if len(labels) <= 2:
            n_levels = level_counts(self.levels, columns)
            problem = search.two_class_problem(
                columns, codes, criterion, n_levels, self.options.categories, threads
            )
            best_cut = partial(search.best_cut, problem)
        elif not any(self.levels):
            grouped = many_classes.many_class_problem(columns, codes, criterion, threads)
            best_cut = partial(many_classes.best_cut, grouped)
        else:  # no order of the levels is the best for many classes, so the tree tries several
            grow = TreeLearner(self.options, self.levels).prepare(columns.T, y)
            return lambda weights, seed: _root_of(grow(weights, seed))
        n, names, opposite = len(y), labels.tolist(), criterion == ERROR and len(labels) == 2

        def fit(weights: Floats, seed: int) -> Stump:
            weights = read_only(np.ascontiguousarray(relative_weights("weights", weights, n)))
            return stump_of(best_cut(weights), names, tie_band(n), opposite=opposite)

        return fit


def stumps(criterion: str = "error", *, n_jobs: int = 1, categories: str = "auto") -> Learner:
    """The weak learner that finds the best stump under "error", "gini" or "entropy".

    `n_jobs` threads (−1 for all cores) share the features of a large problem. With
    `categories="subsets"`, a column of many levels is split by subsets even if it looks like noise.
    """
    cores = os.cpu_count() or 1
    n_threads = cores if n_jobs == -1 else whole_number("n_jobs", n_jobs, 1)
    criterion = one_of("criterion", criterion, CRITERIA)
    return StumpLearner(TreeOptions(criterion, max_depth=1, categories=categories), n_threads)


def _root_of(tree: Tree) -> Stump:
    def shares(leaf: int) -> Shares:
        own = tree.share_leaf == leaf
        pairs = zip(tree.share_label[own].tolist(), tree.share[own].tolist(), strict=True)
        return tuple(pairs) or ((int(tree.value[leaf]), 1.0),)

    if len(tree.feature) == 1:
        return constant(int(tree.value[0]), shares(0))
    return Stump(
        int(tree.feature[0]), float(tree.threshold[0]), int(tree.value[1]), int(tree.value[2]),
        bool(tree.missing_left[0]), float(tree.gain[0]), tree.subset(0), shares(1), shares(2),
        float(tree.gap[0]), float(tree.weight[1]),
    )  # fmt: skip
