"""The bagging loop. A member depends on the seed and on its own number, and on nothing else."""

from collections.abc import Callable

import numpy as np

from refboost._base import Array, Floats, read_only
from refboost.bagging.draws import LEARNER, draw_features, draw_rows
from refboost.learners.indicators import with_levels
from refboost.learners.protocol import Fit, Learner, prepare
from refboost.learners.subsets import Levels
from refboost.models.records import Member, Sampling
from refboost.numerics.generator import learner_seed


def bag(
    learner: Learner, X: Floats, y: Array, levels: Levels, weights: Floats | None, plan: Sampling
) -> Callable[[int], Member]:
    """Prepare the data once, and give the function that fits member m. Workers call it in turn.

    Spec: BAG-LOOP, BAG-WEIGHTS
    """

    def prepared(features: tuple[int, ...] | None) -> Fit:
        if features is None:
            return prepare(with_levels(learner, levels), X, y)
        return prepare(with_levels(learner, levels, features), read_only(X[:, features]), y)

    fit_to_all = prepared(None) if plan.n_features is None else None

    def fit_member(m: int) -> Member:
        sample = draw_rows(plan, m, len(y), weights)  # by default, a bootstrap_sample
        counts = np.bincount(sample, minlength=len(y)).astype(np.float64)
        if weights is not None and not plan.by_weight:  # the draw ignored them
            counts *= weights
        features = draw_features(plan, m, X.shape[1])  # None for all of them
        fit = fit_to_all or prepared(features)
        return Member(fit(counts, learner_seed(plan.seed, m, LEARNER)), features)

    return fit_member
