"""The trees to which a fitted tree can be pruned."""

from refboost.learners.tree import pruning
from refboost.models.records import Model, TreeModel, as_model


def pruning_path(model: Model) -> pruning.PruningPath:
    """For a single tree: each `ccp_alpha` at which it loses a branch, and the impurity left.

    The result has `alphas` and `impurities`. Fit again with one of those alphas to prune.

    Spec: TREE-PRUNE
    """
    model = as_model(model)
    if not isinstance(model, TreeModel):
        raise ValueError(
            f"model is a {model.algorithm}, with many trees. Pass what tree_classifier or "
            "tree_regressor returned."
        )
    return pruning.pruning_path(model.tree)
