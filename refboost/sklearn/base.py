"""What the wrappers share. Each fits a refboost model, keeps it as `model_`, and asks it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import assert_all_finite, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import refboost as rb
from refboost._base import Array, Floats
from refboost.inputs.arguments import weight_vector
from refboost.inputs.features import features_for


class Wrapper(BaseEstimator):
    model_: rb.Model
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_model(self, X: Any, y: Array, **common: Any) -> rb.Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X, y = self._table(X, reset=True), column_or_1d(y, warn=True)
        if is_classifier(self):
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
            self.classes_ = np.unique(y)
            self.n_classes_ = len(self.classes_)
        if sample_weight is not None:
            given = (
                np.full(len(y), sample_weight)
                if np.ndim(np.asarray(sample_weight)) == 0
                else sample_weight
            )
            sample_weight = weight_vector("sample_weight", given, len(y))
        if (class_weight := self._class_weight()) is not None:
            by_class = compute_sample_weight(class_weight, y)
            sample_weight = by_class if sample_weight is None else by_class * sample_weight
        state = self.random_state
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        self.model_ = self._fit_model(X, y, sample_weight=sample_weight, seed=seed)
        return self

    def predict(self, X: Any) -> Array:
        return self._typed(self._ask(rb.predict, X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        return map(self._typed, self._ask(rb.staged_predict, X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        score = accuracy_score if is_classifier(self) else r2_score
        return (score(y, stage, sample_weight=sample_weight) for stage in self.staged_predict(X))

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        try:
            return rb.feature_importances(self.model_)
        except ValueError as cause:  # so that hasattr says no
            raise AttributeError(str(cause)) from None

    def _class_weight(self) -> Any:
        return getattr(self, "class_weight", None)

    def _typed(self, predictions: Array) -> Array:
        return predictions.astype(self.classes_.dtype) if is_classifier(self) else predictions

    def _ask(self, question: Callable[[rb.Model, Any], Any], X: Any) -> Any:
        check_is_fitted(self)
        return question(self.model_, self._table(X, reset=False))

    def _table(self, X: Any, *, reset: bool) -> Any:
        """A data frame goes through as it is, so that its categories and text do."""
        if hasattr(type(X), "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        return validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")


class Classifier(ClassifierMixin, Wrapper):
    def predict_proba(self, X: Any) -> Floats:
        return self._in_all_classes(self._ask(rb.predict_proba, X))

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        return map(self._in_all_classes, self._ask(rb.staged_predict_proba, X))

    def _in_all_classes(self, columns: Floats, fill: float = 0) -> Floats:
        """A class whose rows all have weight 0 is in `classes_`, but not in the model."""
        assert self.model_.classes is not None
        spread = np.full((len(columns), len(self.classes_)), float(fill))
        spread[:, np.searchsorted(self.classes_, self.model_.classes)] = columns
        return spread


class Regressor(RegressorMixin, Wrapper):
    pass


@dataclass(frozen=True, eq=False, repr=False)
class FittedMember:
    """An entry of `estimators_`. It takes the ensemble's own X, and gives its labels."""

    model: rb.Model
    hypothesis: Any

    def predict(self, X: Any) -> Array:
        outputs, classes = self.hypothesis(features_for(self.model.columns, X)), self.model.classes
        if classes is None:
            return np.asarray(outputs)
        if self.model.algorithm == "real_adaboost":
            outputs = outputs > 0 if outputs.ndim == 1 else outputs.argmax(axis=1)
        return np.asarray(classes[outputs.astype(np.int64)])
