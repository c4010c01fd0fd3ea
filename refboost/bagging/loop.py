"""The bagging loop. A member depends on the seed and on its own number, and on nothing else."""

from collections.abc import Callable

import numpy as np

from refboost._base import Array, Floats, Ints, read_only
from refboost.equations import bootstrap_sample
from refboost.learners.protocol import Learner, prepare
from refboost.models.records import Member, Sampling
from refboost.numerics.generator import learner_seed, stream, subset

ROWS, LEARNER, FEATURES = range(3)  # a member's three streams


def draw_rows(sampling: Sampling, m: int, n_rows: int, weights: Floats | None) -> Ints:
    """The sample of member m.

    Spec: BAG-SAMPLE
    """
    seed = stream(stream(sampling.seed, m), ROWS)
    if sampling.bootstrap:
        return bootstrap_sample(n_rows, seed, size=sampling.n_samples, weights=weights)
    return subset(n_rows, seed, sampling.n_samples, weights)


def draw_features(sampling: Sampling, m: int, n_features: int) -> tuple[int, ...] | None:
    """The features of member m, in the order drawn, or None for all of them.

    Spec: BAG-FEATURES
    """
    if sampling.n_features is None:
        return None
    seed = stream(stream(sampling.seed, m), FEATURES)
    if sampling.bootstrap_features:
        return tuple(bootstrap_sample(n_features, seed, size=sampling.n_features).tolist())
    return tuple(subset(n_features, seed, sampling.n_features).tolist())


def bag(
    learner: Learner, X: Floats, y: Array, weights: Floats | None, sampling: Sampling
) -> Callable[[int], Member]:
    """Prepare the data once, and give the function that fits member m.

    Spec: BAG-LOOP
    """
    fit_to_all = prepare(learner, X, y) if sampling.n_features is None else None

    def fit_member(m: int) -> Member:
        counts = np.bincount(draw_rows(sampling, m, len(y), weights), minlength=len(y))
        features = draw_features(sampling, m, X.shape[1])
        fit = fit_to_all or prepare(learner, read_only(X[:, features]), y)
        hypothesis = fit(counts.astype(np.float64), learner_seed(sampling.seed, m, LEARNER))
        return Member(hypothesis, features)

    return fit_member
