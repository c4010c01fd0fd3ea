"""Boosting by resampling."""

from dataclasses import dataclass

import numpy as np

from refboost._base import Array, Floats
from refboost.equations import bootstrap_sample
from refboost.inputs.arguments import whole_number
from refboost.learners.protocol import Fit, Hypothesis, Learner, prepare
from refboost.numerics.generator import learner_seed, stream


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


def resampled(learner: Learner, attempts: int = 10) -> Learner:
    """The same learner, trained on rows drawn by their weights instead of on the weights.

    A draw can be unlucky, so boosting tries `attempts` of them before it stops with "no_edge".

    Spec: ADA-RESAMPLE
    """
    return Resampled(learner, whole_number("attempts", attempts, 1))
