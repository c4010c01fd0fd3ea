"""The verified reference for AdaBoost, bagging and random forests."""

from importlib import import_module
from types import ModuleType

from refboost import datasets, exact
from refboost.algorithms.bagging import (
    bagging_classifier,
    bagging_regressor,
    forest_classifier,
    forest_regressor,
)
from refboost.algorithms.boosting import adaboost, adaboost_r2, real_adaboost, samme
from refboost.algorithms.trees import tree_classifier, tree_regressor
from refboost.analysis.bias_variance import bias_variance
from refboost.analysis.history import history
from refboost.analysis.importances import feature_importances, named_importances
from refboost.analysis.margins import margins
from refboost.analysis.out_of_bag import out_of_bag, samples, staged_out_of_bag
from refboost.ensembles.models import BaggedModel, BoostedModel, Model, TreeModel
from refboost.ensembles.prediction import (
    predict,
    predict_proba,
    scores,
    staged_predict,
    staged_predict_proba,
    staged_scores,
)
from refboost.equations import (
    alpha,
    bootstrap_sample,
    init_weights,
    normalizer,
    update_weights,
    vote,
    weighted_error,
    weighted_median,
)
from refboost.explaining.explain import explain
from refboost.io.loading import load
from refboost.io.model_format import model_schema
from refboost.io.saving import save
from refboost.learners.protocol import Learner
from refboost.learners.resampling import resampled
from refboost.learners.stumps import Stump, stumps
from refboost.learners.tree import Tree
from refboost.learners.trees import regression_trees, trees

__all__ = [
    "BaggedModel", "BoostedModel", "Learner", "Model", "Stump", "Tree", "TreeModel",
    "adaboost", "adaboost_r2", "alpha", "bagging_classifier", "bagging_regressor", "bias_variance",
    "bootstrap_sample", "datasets", "exact", "explain", "feature_importances", "forest_classifier",
    "forest_regressor", "history", "init_weights", "load", "margins", "model_schema",
    "named_importances", "normalizer", "out_of_bag", "predict", "predict_proba", "real_adaboost",
    "regression_trees", "resampled", "samme", "samples", "save", "scores", "staged_out_of_bag",
    "staged_predict", "staged_predict_proba", "staged_scores", "stumps", "tree_classifier",
    "tree_regressor", "trees", "update_weights", "vote", "weighted_error", "weighted_median",
]  # fmt: skip


def __getattr__(name: str) -> ModuleType:
    """The modules at the edges load when they are first used, with whatever they depend on."""
    if name in ("check", "plot", "sklearn"):
        return import_module(f"refboost.{name}")
    raise AttributeError(f"module 'refboost' has no attribute {name!r}")
