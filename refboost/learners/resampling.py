"""Boosting by resampling."""

from dataclasses import dataclass, replace

import numpy as np

from refboost._base import Array, Floats
from refboost.arguments import whole_number
from refboost.draws import learner_seed, stream
from refboost.equations import bootstrap_sample
from refboost.learners.protocol import Fit, Hypothesis, Learner, prepare
from refboost.learners.settings import Settings, settings_of


@dataclass(frozen=True)
class Resampled:
    learner: Learner
    attempts: int

    def __call__(self, X: Floats, y: Array) -> Fit:
        fit = prepare(self.learner, X, y)

        def fit_to_sample(weights: Floats, seed: int) -> Hypothesis:
            sample = bootstrap_sample(len(y), stream(seed, 0), weights=weights)
            counts = np.bincount(sample, minlength=len(y)).astype(np.float64)
            return fit(counts, learner_seed(seed, 1, 0))

        return fit_to_sample

    def _settings(self, n_features: int) -> Settings | None:
        inner = settings_of(self.learner, n_features)
        return inner and replace(inner, resampled=True)


def resampled(learner: Learner, attempts: int = 10) -> Learner:
    """The same learner, trained on rows drawn by their weights instead of on the weights.

    A draw can be unlucky, so boosting tries `attempts` of them before it stops with "no_edge".

    Spec: ADA-RESAMPLE
    """
    return Resampled(learner, whole_number("attempts", attempts, 1))
