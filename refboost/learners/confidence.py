"""Hypotheses that say how sure they are: a real output for each leaf of a stump or a tree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from refboost._base import Array, Floats, Record, greatest
from refboost.inputs.limits import MAX_TABLE_CELLS, require_within
from refboost.learners.outputs import labels
from refboost.learners.protocol import Fit, Hypothesis, Learner, options_of, prepare
from refboost.numerics.lookup import looked_up, shares_by_pair


@dataclass(frozen=True, eq=False)
class Rated(Record):
    """A partition of the rows, with a real output for each of its leaves."""

    partition: Hypothesis
    outputs: Floats  # (leaves,) for two classes, else (leaves, classes)

    def __call__(self, X: Floats) -> Floats:
        n_classes = 2 if self.outputs.ndim == 1 else self.outputs.shape[1]
        return looked_up(self.outputs, _leaves(self.partition, X, n_classes))


@dataclass(frozen=True, eq=False)
class PerClass(Record):
    """A real-valued hypothesis for each class, of that class against the rest."""

    hypotheses: tuple[Hypothesis, ...]

    def __call__(self, X: Floats) -> Floats:
        return np.array([hypothesis(X) for hypothesis in self.hypotheses]).T


def rated(rate: Callable[[Floats], Floats], learner: Learner, n_classes: int) -> Learner:
    """The learner, with each leaf's output set by `rate` from the weights (leaves, classes) in it.

    A stump or a tree has leaves. Any other hypothesis that gives labels has one leaf for each
    label. A user's hypothesis that already gives real values is kept as it is.

    Spec: REAL-OUTPUT
    """
    K, is_ours = n_classes, options_of(learner) is not None

    def rated_learner(X: Floats, y: Array) -> Fit:
        fit, codes = prepare(learner, X, y), np.maximum(y, 0).astype(np.int32)  # −1 is class 0

        def fit_and_rate(weights: Floats, seed: int) -> Hypothesis:
            hypothesis = fit(weights, seed)
            if not is_ours and (not callable(hypothesis) or _is_real_valued(hypothesis(X), K)):
                return hypothesis
            leaves = _leaves(hypothesis, X, K)
            n_leaves = int(greatest(leaves)) + 1 if hasattr(hypothesis, "leaves") else K
            require_within(n_leaves * K, MAX_TABLE_CELLS, "Leaves × classes", "Limit the depth.")
            return Rated(hypothesis, rate(shares_by_pair(leaves, codes, weights, (n_leaves, K))))

        return fit_and_rate

    return rated_learner


def _is_real_valued(outputs: Array, n_classes: int) -> bool:
    return bool((np.abs(outputs) != 1).any()) if n_classes == 2 else np.ndim(outputs) == 2


def _leaves(hypothesis: Hypothesis, X: Floats, n_classes: int) -> Array:
    if hasattr(hypothesis, "leaves"):
        return np.asarray(hypothesis.leaves(X))
    if n_classes == 2:
        return (np.asarray(hypothesis(X)) > 0).astype(np.int64)
    return labels(hypothesis, X, n_classes)
