"""A single tree as a model."""

from typing import Any

import numpy as np

from refboost._base import Floats, Ints
from refboost.inputs.arguments import relative_weights
from refboost.inputs.training import Dataset, dataset
from refboost.learners.options import MaxFeatures
from refboost.learners.settings import settings_of
from refboost.learners.tree.learner import TreeLearner, regression_trees, trees
from refboost.models.records import LeafShares, TreeModel


def tree_classifier(
    X: Any,
    y: Any,
    criterion: str = "gini",
    max_depth: int | None = None,
    max_features: MaxFeatures = None,
    *,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    min_weight_fraction_leaf: float = 0.0,
    sample_weight: Any = None,
    seed: int = 0,
) -> TreeModel:
    """One CART tree under "gini", "entropy" or "error". The seed matters only with max_features."""
    learner = trees(
        criterion,
        max_depth,
        min_samples_split,
        min_samples_leaf,
        max_features,
        min_weight_fraction_leaf,
    )
    return _run("tree_classifier", learner, dataset(X, y, sample_weight, classify=True), seed)


def tree_regressor(
    X: Any,
    y: Any,
    max_depth: int | None = None,
    max_features: MaxFeatures = None,
    *,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    min_weight_fraction_leaf: float = 0.0,
    sample_weight: Any = None,
    seed: int = 0,
) -> TreeModel:
    """One CART tree under squared error."""
    learner = regression_trees(
        max_depth, min_samples_split, min_samples_leaf, max_features, min_weight_fraction_leaf
    )
    return _run("tree_regressor", learner, dataset(X, y, sample_weight, classify=False), seed)


def _run(algorithm: str, learner: TreeLearner, data: Dataset, seed: int) -> TreeModel:
    given = data.training.weights
    weights = np.ones(len(data.y)) if given is None else relative_weights("sample_weight", given)
    tree = learner.prepare(data.X, data.y)(weights, seed)
    shares = None
    if data.classes is not None:
        shares = _leaf_shares(tree.leaves(data.X), data.y, weights, len(data.classes))
    settings = settings_of(learner, data.X.shape[1])
    return TreeModel(algorithm, data.classes, data.columns, data.training, settings, tree, shares)


def _leaf_shares(leaves: Ints, y: Ints, weights: Floats, n_classes: int) -> LeafShares:
    pairs, pair_of_row = np.unique(leaves * n_classes + y, return_inverse=True)
    leaf, label = np.divmod(pairs, n_classes)
    share = np.bincount(pair_of_row, weights) / np.bincount(leaves, weights)[leaf]
    return LeafShares(leaf, label, share.astype(np.float64))
