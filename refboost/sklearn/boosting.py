"""The two AdaBoost estimators."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import refboost as rb
from refboost._base import Array, Floats
from refboost.inputs.arguments import one_of
from refboost.numerics.overflow import DECISIVE, finite_alphas
from refboost.sklearn.base import Classifier, FittedMember, Regressor, Wrapper
from refboost.sklearn.learners import learner_of
from refboost.sklearn.trees import DecisionTreeClassifier, DecisionTreeRegressor

ALGORITHMS = {
    "SAMME": rb.samme,
    "discrete": rb.samme,
    "SAMME.R": rb.real_adaboost,
    "real": rb.real_adaboost,
}


class _Boosted(Wrapper):
    n_estimators: int

    def _keep(self, model: rb.BoostedModel) -> rb.BoostedModel:
        """As in scikit-learn, a round that was not run has a weight of 0 and an error of 1."""
        unused = self.n_estimators - len(model.rounds)
        self.estimators_ = [FittedMember(model, each.hypothesis) for each in model.rounds]
        self.estimator_weights_ = np.array(finite_alphas(model.alphas, 1) + [0.0] * unused)
        self.estimator_errors_ = np.array([each.error for each in model.rounds] + [1.0] * unused)
        return model


class AdaBoostClassifier(Classifier, _Boosted):
    """`refboost.samme`, or with algorithm="real" (or "SAMME.R") `refboost.real_adaboost`."""

    def __init__(
        self, estimator: Any = None, *, n_estimators: int = 50, learning_rate: float = 1.0,
        algorithm: str = "SAMME", random_state: Any = None,
    ) -> None:  # fmt: skip
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.algorithm = algorithm
        self.random_state = random_state

    def _fit_model(self, X: Any, y: Array, **common: Any) -> rb.Model:
        boost = ALGORITHMS[one_of("algorithm", self.algorithm, ALGORITHMS)]
        self.estimator_ = (
            DecisionTreeClassifier(max_depth=1) if self.estimator is None else self.estimator
        )
        learner = learner_of(self.estimator_, y, common["sample_weight"])
        return self._keep(boost(X, y, self.n_estimators, learner, self.learning_rate, **common))

    def decision_function(self, X: Any) -> Floats:
        """For two classes, the log-odds of the second. For more, each class's total vote."""
        return self._decision(self._ask(rb.scores, X))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        return map(self._decision, self._ask(rb.staged_scores, X))

    def _decision(self, scores: Floats) -> Floats:
        votes = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        votes = self._in_all_classes(votes, fill=votes.min() - 2 * DECISIVE)
        return votes[:, 1] - votes[:, 0] if len(self.classes_) == 2 else votes


class AdaBoostRegressor(Regressor, _Boosted):
    """`refboost.adaboost_r2` as an estimator."""

    def __init__(
        self, estimator: Any = None, *, n_estimators: int = 50, learning_rate: float = 1.0,
        loss: str = "linear", random_state: Any = None,
    ) -> None:  # fmt: skip
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.loss = loss
        self.random_state = random_state

    def _fit_model(self, X: Any, y: Array, **common: Any) -> rb.Model:
        self.estimator_ = (
            DecisionTreeRegressor(max_depth=3) if self.estimator is None else self.estimator
        )
        learner = rb.resampled(learner_of(self.estimator_, y, common["sample_weight"]))
        settings = self.n_estimators, learner, self.learning_rate, self.loss
        return self._keep(rb.adaboost_r2(X, y, *settings, **common))
