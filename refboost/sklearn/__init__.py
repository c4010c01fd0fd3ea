"""Estimators with scikit-learn's names, parameters and defaults, and its estimators as learners."""

from refboost.extras import needs_extra

with needs_extra("sklearn"):
    from refboost.sklearn.bagging import (
        BaggingClassifier,
        BaggingRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from refboost.sklearn.boosting import AdaBoostClassifier, AdaBoostRegressor
    from refboost.sklearn.learners import from_estimator
    from refboost.sklearn.trees import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "from_estimator",
]
