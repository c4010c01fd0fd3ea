"""scikit-learn estimators as weak learners."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import tree
from sklearn.base import clone, is_classifier
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from refboost._base import Array, Floats
from refboost.equations import bootstrap_sample
from refboost.learners.protocol import Fit, Hypothesis, Learner
from refboost.learners.stump.learner import constant, stumps
from refboost.learners.tree.learner import regression_trees, trees

_CRITERIA = {"log_loss": "entropy"}
_LIMITS = (
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "max_features",
    "min_weight_fraction_leaf",
)


@dataclass(frozen=True)
class FittedEstimator:
    estimator: Any

    def __call__(self, X: Floats) -> Array:
        return np.asarray(self.estimator.predict(X))

    def gains(self, n_features: int) -> Floats:
        if not hasattr(self.estimator, "feature_importances_"):
            raise ValueError(
                f"{type(self.estimator).__name__} has no feature_importances_. "
                "Measure importance by permutation."
            )
        return np.asarray(self.estimator.feature_importances_)


class FittedTree(FittedEstimator):
    def leaves(self, X: Floats) -> Array:
        return np.asarray(self.estimator.apply(X))


@dataclass(frozen=True)
class EstimatorLearner:
    estimator: Any

    def __call__(self, X: Floats, y: Array) -> Fit:
        def fit(weights: Floats, seed: int) -> Hypothesis:
            copy = clone(self.estimator)
            seeded = (key for key in copy.get_params() if key.split("__")[-1] == "random_state")
            copy.set_params(**dict.fromkeys(seeded, seed % 2**32))
            keywords = {}
            if has_fit_parameter(copy, "sample_weight"):
                rows = np.flatnonzero(weights)
                keywords["sample_weight"] = weights[rows]
            elif (weights == weights.round()).all():  # the counts of a sample
                rows = np.repeat(np.arange(len(y)), weights.astype(np.int64))
            else:
                rows = bootstrap_sample(len(y), seed, weights=weights)
            if is_classifier(copy) and np.ptp(y[rows]) == 0:  # many refuse to fit one class
                return constant(int(y[rows[0]]))
            copy.fit(X[rows], y[rows], **keywords)
            return FittedTree(copy) if hasattr(copy, "tree_") else FittedEstimator(copy)

        return fit


def from_estimator(estimator: Any) -> Learner:
    """Any scikit-learn estimator as a weak learner. Each fit is of a clone with its own seed.

    One that takes no `sample_weight` is trained on a sample instead.
    """
    if isinstance(estimator, type) or not all(
        hasattr(estimator, a) for a in ("fit", "predict", "get_params")
    ):
        raise ValueError(
            f"estimator is {estimator!r}. Pass an instance of a scikit-learn predictor."
        )
    return EstimatorLearner(estimator)


def tree_keywords(estimator: Any, n_rows: int) -> dict[str, Any]:
    """A tree's or forest's parameters in our terms. A float limit is a share of the rows."""
    keywords = {name: getattr(estimator, name) for name in _LIMITS}
    for name, least in (("min_samples_split", 2), ("min_samples_leaf", 1)):
        value = keywords[name]
        if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1:
            keywords[name] = max(least, math.ceil(float(value) * n_rows))
    if is_classifier(estimator):
        return keywords | {"criterion": _CRITERIA.get(estimator.criterion, estimator.criterion)}
    if estimator.criterion not in ("squared_error", "friedman_mse"):  # these pick the same splits
        raise ValueError(f"criterion is {estimator.criterion!r}. Pass 'squared_error'.")
    return keywords


def is_plain_tree(estimator: Any) -> bool:
    """Whether our own trees can stand in for the estimator."""
    kinds = tree.DecisionTreeClassifier, tree.DecisionTreeRegressor
    if type(estimator) not in kinds and not getattr(estimator, "_is_our_tree", False):
        return False
    defaults = type(estimator)().get_params()
    changed = {
        name
        for name, value in estimator.get_params().items()
        if not np.array_equal(value, defaults[name])
    }
    known = estimator.criterion in ("gini", "entropy", "log_loss", "error", "squared_error")
    return known and changed <= {"criterion", "random_state", "class_weight", *_LIMITS}


@dataclass(frozen=True)
class ClassWeighted:
    """A learner whose weights are first multiplied by class, as its `class_weight` asks."""

    learner: Learner
    by_class: tuple[float, ...]

    def __call__(self, X: Floats, y: Array) -> Fit:
        fit, factors = self.learner(X, y), np.array(self.by_class)[np.maximum(y, 0)]
        return lambda weights, seed: fit(weights * factors, seed)


def learner_of(estimator: Any, y: Array, sample_weight: Floats | None) -> Learner:
    """Our own tree in place of a plain decision tree, and any other estimator as it is."""
    class_weight = getattr(estimator, "class_weight", None)
    if isinstance(class_weight, dict) or (class_weight and is_plain_tree(estimator)):
        # The dict is by label, and a learner sees class indices.
        present = y if sample_weight is None else y[sample_weight > 0]
        _, firsts = np.unique(present, return_index=True)
        by_class = tuple(compute_sample_weight(class_weight, present)[firsts].tolist())
        unweighted = clone(estimator).set_params(class_weight=None)
        return ClassWeighted(learner_of(unweighted, y, sample_weight), by_class)
    if not is_plain_tree(estimator):
        return from_estimator(estimator)
    keywords = tree_keywords(estimator, len(y))
    if not is_classifier(estimator):
        return regression_trees(**keywords)
    is_stump = [keywords[name] for name in _LIMITS] == [1, 2, 1, None, 0]
    return stumps(keywords["criterion"]) if is_stump else trees(**keywords)
