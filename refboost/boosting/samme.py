"""SAMME: AdaBoost for any number of classes, which asks only for better than guessing."""

import math
from typing import Any

import numpy as np

from refboost.boosting.adaboost import margins_of_misses
from refboost.boosting.fitting import fit_boosting
from refboost.equations import alpha
from refboost.learners import outputs
from refboost.learners.protocol import Learner
from refboost.learners.stump.learner import stumps
from refboost.models.records import BoostedModel
from refboost.models.variant import Boosting, Trial, register
from refboost.numerics.exponentials import softmax


def edge_over_guessing(trial: Trial) -> float:
    """Spec: SAMME-STOP, REAL-STOP"""
    return 1 - 1 / trial.n_classes - trial.error


def samme_alpha(trial: Trial) -> float:
    """Spec: SAMME-ALPHA"""
    return alpha(trial.error) + math.log(trial.n_classes - 1) / 2


SAMME = register(
    Boosting(
        name="samme",
        learner=stumps("gini"),
        outputs=outputs.labels,
        losses=np.not_equal,
        edge=edge_over_guessing,
        alpha=samme_alpha,
        margins=margins_of_misses,
        scale=2,
        link=softmax,
        alpha_formula="ln((1 − ε)/ε) + ln(K − 1)",
        update_formula="w·exp(α·[G(x) ≠ y]), normalised",
        in_fractions=True,
    )
)


def samme(
    X: Any,
    y: Any,
    n_estimators: int = 50,
    learner: Learner = SAMME.learner,
    learning_rate: float = 1.0,
    target_error: float | None = None,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BoostedModel:
    """AdaBoost for any number of classes. With two, it is the full-log form."""
    plan = n_estimators, learner, learning_rate, target_error
    return fit_boosting(SAMME, X, y, *plan, sample_weight, seed, progress)
