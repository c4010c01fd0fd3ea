"""The two decision trees."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import refboost as rb
from refboost._base import Array
from refboost.inputs.features import features_for
from refboost.sklearn.base import Classifier, Regressor, Wrapper
from refboost.sklearn.learners import tree_keywords


class _Tree(Wrapper):
    model_: rb.TreeModel
    _is_our_tree = True

    def _fit_model(self, X: Any, y: Array, **common: Any) -> rb.Model:
        fit = rb.tree_classifier if isinstance(self, Classifier) else rb.tree_regressor
        return fit(X, y, **tree_keywords(self, len(y)), **common)

    def apply(self, X: Any) -> Array:
        features = self._ask(lambda model, X: features_for(model.columns, X), X)
        return self.model_.tree.leaves(features)

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return int(np.count_nonzero(self.model_.tree.feature < 0))

    def get_depth(self) -> int:
        check_is_fitted(self)
        tree = self.model_.tree
        depths = np.zeros(len(tree.left), np.int64)
        for node in np.flatnonzero(tree.feature >= 0):  # parents come before their children
            depths[tree.left[node] : tree.left[node] + 2] = depths[node] + 1
        return int(depths.max())


class DecisionTreeClassifier(Classifier, _Tree):
    """`refboost.tree_classifier` as an estimator."""

    def __init__(
        self, *, criterion: str = "gini", max_depth: int | None = None,
        min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0, max_features: Any = None,
        random_state: Any = None, class_weight: Any = None,
    ) -> None:  # fmt: skip
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.class_weight = class_weight


class DecisionTreeRegressor(Regressor, _Tree):
    """`refboost.tree_regressor` as an estimator."""

    def __init__(
        self, *, criterion: str = "squared_error", max_depth: int | None = None,
        min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0, max_features: Any = None,
        random_state: Any = None,
    ) -> None:  # fmt: skip
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.random_state = random_state
