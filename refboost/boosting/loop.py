"""The boosting loop."""

import math
from collections.abc import Callable, Iterable

from refboost._base import Array, Floats
from refboost.boosting.rules import Rule
from refboost.equations import weighted_error
from refboost.learners.protocol import Learner, prepare
from refboost.models.records import Round, Stop
from refboost.numerics.generator import learner_seed
from refboost.numerics.ties import tie_band
from refboost.numerics.weights import reweight, starting_weights


def boost(
    rule: Rule,
    learner: Learner,
    X: Floats,
    y: Array,
    sample_weight: Floats | None,
    round_numbers: Iterable[int],
    learning_rate: float,
    seed: int,
    is_good_enough: Callable[[Round, Array], bool],
) -> tuple[list[Round], Stop]:
    """Fit, measure, weigh, reweight, and again. Gives the rounds and the reason for stopping.

    Spec: ADA-LOOP, ADA-RATE, ADA-NO-EDGE, ADA-PERFECT, ADA-UNDERFLOW
    """
    fit = prepare(learner, X, y)
    weights = starting_weights(len(y), sample_weight)
    rounds: list[Round] = []
    for m in round_numbers:
        for attempt in range(getattr(learner, "attempts", 1)):  # a resampled learner may redraw
            hypothesis = fit(weights.current, learner_seed(seed, m, attempt))
            outputs = rule.outputs(hypothesis, X)
            losses = rule.losses(y, outputs)
            error = weighted_error(weights.current, losses)
            if rule.edge(error) > tie_band(len(y)):
                break
        else:
            return rounds, "no_edge"

        say = learning_rate * rule.alpha(error, weights.current, losses)
        this_round = Round(hypothesis, error, rule.scale * say)
        if math.isinf(say):
            if (losses == error).all():  # it missed no row at all, or every row
                return [*rounds, this_round], "perfect"
            # Its true say is finite but unknown. That matters only if it has others to outvote.
            return rounds or [Round(hypothesis, error, math.copysign(rule.scale, say))], "underflow"

        rounds.append(this_round)
        if is_good_enough(this_round, outputs):
            return rounds, "target_reached"
        weights = reweight(weights, say, rule.margins(y, outputs, losses))
    return rounds, "completed"
