"""Real AdaBoost's hypotheses, which say how sure they are."""

from dataclasses import dataclass

import numpy as np

from refboost._base import Array, Floats, Record
from refboost.inputs.limits import MAX_TABLE_CELLS, require_within
from refboost.learners.protocol import Fit, Hypothesis, Learner, labels_of, prepare

SMOOTHING = 1e-6  # of the total weight; it keeps a pure leaf's output finite


@dataclass(frozen=True, eq=False)
class Rated(Record):
    """A partition of the rows, with a real output for each of its leaves."""

    partition: Hypothesis
    outputs: Floats  # (leaves,) for two classes, else (leaves, classes)

    def __call__(self, X: Floats) -> Floats:
        n_classes = 2 if self.outputs.ndim == 1 else self.outputs.shape[1]
        return self.outputs.take(_leaves(self.partition, X, n_classes), axis=0)


def half_log_odds(leaf_weights: Floats) -> Floats:
    """Each leaf's output, from its classes' shares of the total weight: (leaves, classes).

    Spec: REAL-OUTPUT
    """
    logs = np.log(leaf_weights + SMOOTHING)
    n_classes = leaf_weights.shape[1]
    if n_classes == 2:
        return np.asarray((logs[:, 1] - logs[:, 0]) / 2)
    return np.asarray((n_classes - 1) * (logs - logs.mean(axis=1, keepdims=True)))


@dataclass(frozen=True)
class ConfidenceRated:
    """Rates the leaves of a learner's hypothesis by the training weight that falls in them.

    A stump or a tree has leaves. Any other hypothesis that gives labels has one leaf for each
    label. One that already gives real values is kept as it is.
    """

    learner: Learner
    n_classes: int

    @property
    def attempts(self) -> int:
        return getattr(self.learner, "attempts", 1)

    def __call__(self, X: Floats, y: Array) -> Fit:
        fit, K = prepare(self.learner, X, y), self.n_classes
        codes = np.maximum(y, 0)  # −1 is class 0

        def fit_and_rate(weights: Floats, seed: int) -> Hypothesis:
            hypothesis = fit(weights, seed)
            if not hasattr(hypothesis, "leaves") and _is_real_valued(hypothesis(X), K):
                return hypothesis
            leaves = _leaves(hypothesis, X, K).astype(np.int64)
            n_leaves = int(leaves.max()) + 1 if hasattr(hypothesis, "leaves") else K
            require_within(n_leaves * K, MAX_TABLE_CELLS, "Leaves × classes", "Limit the depth.")
            table = np.bincount(leaves * K + codes, weights / weights.sum(), n_leaves * K)
            return Rated(hypothesis, half_log_odds(table.astype(np.float64).reshape(n_leaves, K)))

        return fit_and_rate


def _is_real_valued(outputs: Array, n_classes: int) -> bool:
    return bool((np.abs(outputs) != 1).any()) if n_classes == 2 else np.ndim(outputs) == 2


def _leaves(hypothesis: Hypothesis, X: Floats, n_classes: int) -> Array:
    if hasattr(hypothesis, "leaves"):
        return np.asarray(hypothesis.leaves(X))
    if n_classes == 2:
        return (np.asarray(hypothesis(X)) > 0).astype(np.int64)
    return labels_of(hypothesis, X, n_classes)
