"""The boosting loop. Every variant of boosting runs it, and so does `history`."""

import math
from collections.abc import Callable, Iterator
from itertools import count

from refboost._base import Array, Floats, read_only
from refboost.equations import init_weights, update_weights, weighted_error
from refboost.learners.protocol import Hypothesis
from refboost.models.variant import Boosting, Trial
from refboost.numerics import underflow
from refboost.numerics.ties import tie_band


def boost(
    variant: Boosting,
    fit: Callable[[Floats, int], Hypothesis],
    X: Floats,
    y: Array,
    n_classes: int,
    sample_weight: Floats | None,
    rate: float,
) -> Iterator[tuple[Trial, float]]:
    """Fit, measure, weigh, reweight, and again. Gives each round with its α, for as long as asked.

    Spec: ADA-LOOP, ADA-LOSS, ADA-RATE, ADA-NO-EDGE, ADA-PERFECT, ADA-UNDERFLOW
    """
    weights = init_weights(len(y), sample_weight)
    logs = underflow.starting_logs(weights, sample_weight)  # None while no weight is tiny
    for m in count():
        hypothesis = fit(read_only(weights), m)
        outputs = variant.outputs(hypothesis, X, n_classes)  # hypothesis(X), checked
        losses = variant.losses(y, outputs)
        error = weighted_error(weights, losses)
        trial = Trial(hypothesis, y, outputs, weights, losses, error, n_classes)
        has_edge = variant.edge(trial) > tie_band(len(y))  # by more than rounding
        alpha = rate * variant.alpha(trial) if has_edge else 0.0
        yield trial, alpha
        if alpha == 0 or math.isinf(alpha):  # nothing would change, or this round decides alone
            return
        margins = variant.margins(trial)
        weights = update_weights(weights, alpha, margins)
        if logs is not None or underflow.is_near(weights):  # the same update, losing no digits
            weights, logs = underflow.update_logs(trial.weights, logs, alpha, margins)
