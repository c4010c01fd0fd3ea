"""Bagging, and random forests as bagging of trees that draw features at each node."""

from dataclasses import replace
from typing import Any

from refboost.bagging.workers import fit_members
from refboost.inputs.arguments import count_or_share, valid_seed, whole_number
from refboost.inputs.limits import MAX_FEATURES, MAX_MEMBERS, MAX_ROWS
from refboost.inputs.training import dataset
from refboost.learners.options import MaxFeatures
from refboost.learners.protocol import Learner
from refboost.learners.settings import require_task, settings_of
from refboost.learners.tree.learner import regression_trees, trees
from refboost.models.prediction import voters
from refboost.models.records import BaggedModel, Sampling
from refboost.progress import tracked


def bagging_classifier(
    X: Any,
    y: Any,
    n_estimators: int = 100,
    learner: Learner = trees(),
    max_samples: int | float | None = None,
    max_features: int | float | None = None,
    bootstrap: bool = True,
    bootstrap_features: bool = False,
    n_jobs: int | None = None,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BaggedModel:
    """Fit the learner to many samples of the rows, and let the members vote.

    `max_samples` is each sample's size and `max_features` the number of features that each member
    sees, as counts or as shares. `sample_weight` sets the probabilities of the draw.
    """
    return _run(
        "bagging_classifier", X, y, n_estimators, learner, max_samples, max_features, bootstrap,
        bootstrap_features, n_jobs, sample_weight, seed, progress,
    )  # fmt: skip


def bagging_regressor(
    X: Any,
    y: Any,
    n_estimators: int = 100,
    learner: Learner = regression_trees(),
    max_samples: int | float | None = None,
    max_features: int | float | None = None,
    bootstrap: bool = True,
    bootstrap_features: bool = False,
    n_jobs: int | None = None,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BaggedModel:
    """Like `bagging_classifier`, with the members' mean in place of their vote."""
    return _run(
        "bagging_regressor", X, y, n_estimators, learner, max_samples, max_features, bootstrap,
        bootstrap_features, n_jobs, sample_weight, seed, progress,
    )  # fmt: skip


def forest_classifier(
    X: Any,
    y: Any,
    n_estimators: int = 100,
    max_features: MaxFeatures = "sqrt",
    n_jobs: int | None = None,
    *,
    criterion: str = "gini",
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    min_weight_fraction_leaf: float = 0.0,
    max_samples: int | float | None = None,
    bootstrap: bool = True,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BaggedModel:
    """A random forest: bagging of trees that draw `max_features` features at every node.

    Spec: FOREST-BAGGING
    """
    learner = trees(
        criterion,
        max_depth,
        min_samples_split,
        min_samples_leaf,
        max_features,
        min_weight_fraction_leaf,
    )
    return _run(
        "forest_classifier", X, y, n_estimators, learner, max_samples, None, bootstrap, False,
        n_jobs, sample_weight, seed, progress,
    )  # fmt: skip


def forest_regressor(
    X: Any,
    y: Any,
    n_estimators: int = 100,
    max_features: MaxFeatures = "third",
    n_jobs: int | None = None,
    *,
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    min_weight_fraction_leaf: float = 0.0,
    max_samples: int | float | None = None,
    bootstrap: bool = True,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BaggedModel:
    """A random forest for regression. By default each node draws a third of the features.

    Spec: FOREST-BAGGING
    """
    learner = regression_trees(
        max_depth, min_samples_split, min_samples_leaf, max_features, min_weight_fraction_leaf
    )
    return _run(
        "forest_regressor", X, y, n_estimators, learner, max_samples, None, bootstrap, False,
        n_jobs, sample_weight, seed, progress,
    )  # fmt: skip


def _run(
    algorithm: str, X: Any, y: Any, n_estimators: int, learner: Learner,
    max_samples: int | float | None, max_features: int | float | None, bootstrap: bool,
    bootstrap_features: bool, n_jobs: int | None, sample_weight: Any, seed: int, progress: bool,
) -> BaggedModel:  # fmt: skip
    n_members = whole_number("n_estimators", n_estimators, 1, MAX_MEMBERS)
    for name, flag in (("bootstrap", bootstrap), ("bootstrap_features", bootstrap_features)):
        if flag not in (True, False):
            raise ValueError(f"{name} is {flag!r}. Pass True or False.")
    if n_jobs is not None and whole_number("n_jobs", n_jobs, -(2**16)) == 0:
        raise ValueError("n_jobs is 0. Pass a number of workers, or -1 for one on each core.")
    data = dataset(X, y, sample_weight, classify=algorithm.endswith("classifier"))
    n, p = data.X.shape
    sampling = Sampling(valid_seed(seed), n, bool(bootstrap), None, bool(bootstrap_features))
    if max_samples is not None:
        size = count_or_share("max_samples", max_samples, n, MAX_ROWS if bootstrap else n)
        sampling = replace(sampling, n_samples=size)
    if max_features is not None or bootstrap_features:
        wanted, most = p if max_features is None else max_features, MAX_FEATURES
        size = count_or_share("max_features", wanted, p, most if bootstrap_features else p)
        sampling = replace(sampling, n_features=size)
    settings = settings_of(learner, sampling.n_features or p)
    require_task(settings, algorithm, classifies=data.classes is not None)
    job = (learner, data.X, data.y, data.training.weights, sampling)
    members = tuple(tracked(fit_members(job, n_members, n_jobs), n_members, algorithm, progress))
    model = BaggedModel(
        algorithm, data.classes, data.columns, data.training, settings, members, sampling
    )
    voters(model)[1][0](data.X[:100])  # a learner whose outputs are wrongly coded fails now
    return model
