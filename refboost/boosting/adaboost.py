"""AdaBoost for two classes, which are coded −1 and +1."""

from typing import Any

import numpy as np

from refboost._base import Array
from refboost.boosting.fitting import fit_boosting
from refboost.equations import alpha, weighted_error
from refboost.learners import outputs
from refboost.learners.protocol import Learner
from refboost.learners.stump.learner import stumps
from refboost.models.records import BoostedModel
from refboost.models.variant import Boosting, Trial, keyword, register
from refboost.numerics.exponentials import softmax


def half_log_alpha(trial: Trial) -> float:
    """Spec: ADA-ALPHA, ADA-NEGATIVE"""
    if trial.error < 1 / 2:
        return alpha(trial.error)
    # Near 1, an error has lost its digits. Those of the flipped hypothesis's are all there.
    return -alpha(weighted_error(trial.weights, ~trial.losses))


def margins_of_misses(trial: Trial) -> Array:
    """y·G(x), which is +1 for a row that is right and −1 for a miss.

    Spec: ADA-UPDATE, SAMME-UPDATE
    """
    return np.asarray(1 - 2 * trial.losses.view(np.int8))


FULL_LOG = {  # Bishop's form: the same rounds, with α twice as large
    "scale": 2,
    "link": lambda f: softmax(f / 2),
    "alpha_formula": "ln((1 − ε)/ε)",
    "update_formula": "w·exp(α·[G(x) ≠ y])",
    "shows_raw_weights": True,
}

ADABOOST = register(
    Boosting(
        name="adaboost",
        learner=stumps(),
        max_classes=2,
        signed=True,
        outputs=outputs.signs,  # G(x) is −1 or +1
        losses=np.not_equal,  # a row is missed where G(x) ≠ y
        edge=lambda trial: abs(1 / 2 - trial.error),  # worse than a coin is useful too, flipped
        alpha=half_log_alpha,
        margins=margins_of_misses,
        link=softmax,  # P(y = +1) = 1 / (1 + exp(−2f))
        alpha_formula="½ ln((1 − ε)/ε)",
        update_formula="w·exp(−α·y·G(x))/Z",
        in_fractions=True,
        keywords=keyword("form", half_log={}, full_log=FULL_LOG),
    )
)


def adaboost(
    X: Any,
    y: Any,
    n_estimators: int = 50,
    learner: Learner = ADABOOST.learner,
    learning_rate: float = 1.0,
    form: str = "half_log",
    target_error: float | None = None,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BoostedModel:
    """AdaBoost for two classes. The first label in sorted order is −1 and the second is +1.

    `form` is "half_log" (α = ½ ln((1−ε)/ε)) or "full_log" (twice that); they predict alike.
    The run ends early once the training error is at or below `target_error`.

    Spec: ADA-FORMS
    """
    plan = n_estimators, learner, learning_rate, target_error
    return fit_boosting(ADABOOST, X, y, *plan, sample_weight, seed, progress, form=form)
