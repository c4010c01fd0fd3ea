"""Estimators with scikit-learn's names, parameters and defaults, and its estimators as learners."""

from refboost.extras import needs_extra

with needs_extra("sklearn"):
    from refboost.sklearn.bagging import BaggingClassifier, BaggingRegressor
    from refboost.sklearn.boosting import AdaBoostClassifier, AdaBoostRegressor
    from refboost.sklearn.drawing import plot_tree
    from refboost.sklearn.export import export_text
    from refboost.sklearn.forests import (
        ExtraTreesClassifier,
        ExtraTreesRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from refboost.sklearn.learners import from_estimator
    from refboost.sklearn.trees import (
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        ExtraTreeClassifier,
        ExtraTreeRegressor,
    )

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "export_text",
    "from_estimator",
    "plot_tree",
]
