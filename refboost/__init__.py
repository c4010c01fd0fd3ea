"""The verified reference for AdaBoost, bagging and random forests."""

from refboost import datasets
from refboost.algorithms.bagging import (
    bagging_classifier,
    bagging_regressor,
    forest_classifier,
    forest_regressor,
)
from refboost.algorithms.boosting import adaboost, adaboost_r2, real_adaboost, samme
from refboost.algorithms.trees import tree_classifier, tree_regressor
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
from refboost.learners.protocol import Learner
from refboost.learners.resampling import resampled
from refboost.learners.stumps import Stump, stumps
from refboost.learners.tree import Tree
from refboost.learners.trees import regression_trees, trees
