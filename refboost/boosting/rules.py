"""The arithmetic of each kind of boosting. One loop runs them all.

Every rule works on the half-log scale. `scale` turns that into the α that its source prints.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from refboost._base import Array, Floats
from refboost.equations import alpha, weighted_error
from refboost.learners.protocol import Hypothesis, labels_of, outputs_of

FORMS = {"half_log": 1, "full_log": 2}
R2_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda share: share,
    "square": np.square,
    "exponential": lambda share: -np.expm1(-share),
}


@dataclass(frozen=True)
class Rule:
    outputs: Callable[[Hypothesis, Floats], Array]  # the hypothesis's answers, checked
    losses: Callable[[Array, Array], Array]  # (y, outputs) -> misses, or losses from 0 to 1
    edge: Callable[[float], float]  # error -> how far it is from useless
    alpha: Callable[[float, Floats, Array], float]  # (error, weights, losses) -> the say
    margins: Callable[[Array, Array, Array], Array]  # (y, outputs, losses) -> the exponents
    scale: int


def margins_of_losses(y: Array, outputs: Array, losses: Array) -> Array:
    """+1 for a row that is right and −1 for a miss, which is y·G(x); in between for AdaBoost.R2."""
    return np.asarray(1 - 2 * (losses.view(np.int8) if losses.dtype == np.bool_ else losses))


def adaboost_rule(form: str) -> Rule:
    """Spec: ADA-FORMS, ADA-NEGATIVE, ADA-NO-EDGE"""

    def say(error: float, weights: Floats, misses: Array) -> float:
        # Near 1, an error has lost its digits. Those of the flipped learner's are all there.
        return alpha(error) if error < 1 / 2 else -alpha(weighted_error(weights, ~misses))

    return Rule(
        outputs=partial(labels_of, n_classes=2, signed=True),
        losses=np.not_equal,
        edge=lambda error: abs(1 / 2 - error),
        alpha=say,
        margins=margins_of_losses,
        scale=FORMS[form],
    )


def samme_rule(n_classes: int) -> Rule:
    """Spec: SAMME-ALPHA, SAMME-UPDATE, SAMME-STOP"""
    return Rule(
        outputs=partial(labels_of, n_classes=n_classes),
        losses=np.not_equal,
        edge=lambda error: 1 - 1 / n_classes - error,
        alpha=lambda error, weights, misses: alpha(error) + math.log(n_classes - 1) / 2,
        margins=margins_of_losses,
        scale=2,
    )


def real_rule(n_classes: int) -> Rule:
    """The outputs carry their own confidence, so each round's say is 1.

    Spec: REAL-UPDATE, REAL-STOP
    """
    two_classes = Rule(
        outputs=outputs_of,
        losses=lambda y, f: (f > 0) != (y > 0),
        edge=lambda error: 1 - 1 / n_classes - error,
        alpha=lambda error, weights, misses: 1.0 if error > 0 else math.inf,
        margins=lambda y, f, misses: y * f,
        scale=1,
    )
    if n_classes == 2:
        return two_classes
    return replace(
        two_classes,
        outputs=partial(outputs_of, n_columns=n_classes),
        losses=lambda y, f: f.argmax(axis=1) != y,
        margins=lambda y, f, misses: (f[np.arange(len(y)), y] - f.mean(axis=1)) / (n_classes - 1),
    )


def r2_rule(loss: str) -> Rule:
    """Spec: R2-LOSS, R2-ALPHA, R2-UPDATE, R2-STOP"""

    def losses(y: Floats, outputs: Floats) -> Floats:
        with np.errstate(over="ignore"):
            residuals = np.abs(y - outputs)
        if np.isinf(residuals).any():
            residuals = np.abs(y / 2 - outputs / 2)
        return R2_LOSSES[loss](residuals / residuals.max()) if residuals.any() else residuals

    return Rule(
        outputs=outputs_of,
        losses=losses,
        edge=lambda error: 1 / 2 - error,
        alpha=lambda error, weights, losses: alpha(error),
        margins=margins_of_losses,
        scale=2,
    )
