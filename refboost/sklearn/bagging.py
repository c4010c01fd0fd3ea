"""The bagging and random forest estimators."""

from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

import refboost as rb
from refboost._base import Array, Ints
from refboost.sklearn.base import Classifier, FittedMember, Regressor, Wrapper
from refboost.sklearn.learners import learner_of, tree_keywords
from refboost.sklearn.trees import DecisionTreeClassifier, DecisionTreeRegressor


class _Bagged(Wrapper):
    model_: rb.BaggedModel
    n_estimators: int
    max_samples: Any
    bootstrap: bool
    oob_score: Any
    n_jobs: int | None
    verbose: int

    def _bag(self, algorithm: Any, X: Any, y: Array, **keywords: Any) -> rb.BaggedModel:
        model: rb.BaggedModel = algorithm(
            X, y, self.n_estimators, max_samples=self.max_samples, bootstrap=self.bootstrap,
            n_jobs=self.n_jobs, progress=bool(self.verbose), **keywords,
        )  # fmt: skip
        self.model_ = model
        self.estimators_ = [FittedMember(model, member) for member in model.members]
        if self.oob_score:
            estimate, is_classifier = rb.out_of_bag(model, X, y), isinstance(self, Classifier)
            score = accuracy_score if is_classifier else r2_score
            score = self.oob_score if callable(self.oob_score) else score
            guesses = self._typed(np.ma.getdata(estimate.predictions)[estimate.covered])
            self.oob_score_ = score(y[estimate.covered], guesses) if len(guesses) else np.nan
            if isinstance(self, Classifier):
                self.oob_decision_function_ = self._in_all_classes(estimate.scores)
            else:
                self.oob_prediction_ = estimate.scores.copy()
        return model

    @property
    def estimators_samples_(self) -> list[Ints]:
        return list(rb.samples(self.model_))


class _Bagging(_Bagged):
    def __init__(
        self, estimator: Any = None, n_estimators: int = 10, *, max_samples: Any = None,
        max_features: float = 1.0, bootstrap: bool = True, bootstrap_features: bool = False,
        oob_score: bool = False, n_jobs: int | None = None, random_state: Any = None,
        verbose: int = 0,
    ) -> None:  # fmt: skip
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.bootstrap_features = bootstrap_features
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _fit_model(self, X: Any, y: Array, **common: Any) -> rb.Model:
        is_classifier = isinstance(self, Classifier)
        default = DecisionTreeClassifier() if is_classifier else DecisionTreeRegressor()
        self.estimator_ = default if self.estimator is None else self.estimator
        takes_all = isinstance(self.max_features, float) and self.max_features == 1
        model = self._bag(
            rb.bagging_classifier if is_classifier else rb.bagging_regressor, X, y,
            learner=learner_of(self.estimator_, y, common["sample_weight"]),
            max_features=None if takes_all else self.max_features,
            bootstrap_features=self.bootstrap_features, **common,
        )  # fmt: skip
        every = range(model.columns.count)
        self.estimators_features_ = [np.array(each.features or every) for each in model.members]
        return model


class BaggingClassifier(Classifier, _Bagging):
    """`refboost.bagging_classifier` as an estimator."""


class BaggingRegressor(Regressor, _Bagging):
    """`refboost.bagging_regressor` as an estimator."""


class RandomForestClassifier(Classifier, _Bagged):
    """`refboost.forest_classifier` as an estimator."""

    def __init__(
        self, n_estimators: int = 100, *, criterion: str = "gini", max_depth: int | None = None,
        min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0, max_features: Any = "sqrt",
        bootstrap: bool = True, oob_score: Any = False, n_jobs: int | None = None,
        random_state: Any = None, verbose: int = 0, class_weight: Any = None,
        max_samples: Any = None,
    ) -> None:  # fmt: skip
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.class_weight = class_weight
        self.max_samples = max_samples

    def _class_weight(self) -> Any:
        # The weights set the draw, so each sample is balanced either way.
        return "balanced" if self.class_weight == "balanced_subsample" else self.class_weight

    def _fit_model(self, X: Any, y: Array, **common: Any) -> rb.Model:
        return self._bag(rb.forest_classifier, X, y, **tree_keywords(self, len(y)), **common)


class RandomForestRegressor(Regressor, _Bagged):
    """`refboost.forest_regressor` as an estimator. As in scikit-learn, it draws all features."""

    def __init__(
        self, n_estimators: int = 100, *, criterion: str = "squared_error",
        max_depth: int | None = None, min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: Any = 1.0, bootstrap: bool = True, oob_score: Any = False,
        n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
        max_samples: Any = None,
    ) -> None:  # fmt: skip
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.max_samples = max_samples

    def _fit_model(self, X: Any, y: Array, **common: Any) -> rb.Model:
        return self._bag(rb.forest_regressor, X, y, **tree_keywords(self, len(y)), **common)
