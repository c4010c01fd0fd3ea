"""One round of AdaBoost, SAMME or AdaBoost.R2. They differ only in their losses and in K."""

import math
from typing import NamedTuple

import numpy as np

from refboost import exact
from refboost._base import Floats
from refboost.check.judge.replay import (
    NOT_A_NUMBER,
    UNGUARDED,
    Convention,
    State,
    Step,
)
from refboost.check.report import Cause, Fault, fault
from refboost.check.trace.runs import NAN, Run

GUARD = 1.1e-10  # the most that an implementation may add to ε
CLIP = 1e-3  # the highest floor that it may put under ε
NOISE = 5e-5  # in the log-odds: room for sums in float32

WRONG_ERROR = Cause(
    "wrong-error", "ADA-ERROR", "ε is the missed rows' weight divided by the weight of all rows."
)
ALPHA_CLAUSES = {"adaboost": "ADA-ALPHA", "samme": "SAMME-ALPHA", "adaboost_r2": "R2-ALPHA"}
UPDATE_CLAUSES = {"adaboost": "ADA-UPDATE", "samme": "SAMME-UPDATE", "adaboost_r2": "R2-UPDATE"}
FLAWLESS_SAY = Cause(
    "flawless-without-say", "ADA-PERFECT", "A learner that misses nothing needs a large α."
)


def losses_of(run: Run, m: int, loss: str) -> Floats:
    if run.classes is not None:
        return np.asarray(run.outputs[m] != run.y, dtype=np.float64)
    distances = np.abs(run.outputs[m] / 2 - run.y / 2) * (run.start > 0)
    shares = distances / (distances.max() or 1)
    return np.asarray({"square": shares**2, "exponential": 1 - np.exp(-shares)}.get(loss, shares))


def log_odds(error: float, correct: float, n_classes: int) -> float:
    if min(error, correct) < 1e-300:
        return math.copysign(math.inf, correct - error)
    share = exact.normalized([error, correct])[0]
    return 2 * float(exact.alpha(share, n_classes))


class Measured(NamedTuple):
    """A round's losses under the replayed weights."""

    losses: Floats
    error: float
    correct: float  # 1 − error, with all of its digits
    odds: float  # their logarithm, with SAMME's term
    guard: float  # how far a right implementation's error may be from this one, outright
    noise: float  # and as a share of it


def judge_discrete(run: Run, convention: Convention, m: int, state: State) -> Step | Fault:
    """Spec: CHECK-REPLAY, CHECK-TOLERANCE"""
    if broken := _not_a_number(run, m):
        return broken
    losses = losses_of(run, m, convention.loss)
    error, correct = float(state.weights @ losses), float(state.weights @ (1 - losses))
    guard = GUARD + float(state.ghost.sum()) + _loss_rounding(run, m)
    odds = log_odds(error, correct, run.n_classes)
    measured = Measured(losses, error, correct, odds, guard, NOISE + 2 * state.drift)
    notes = _judge_error(run, convention, m, measured)
    if isinstance(notes, Fault):
        return notes
    step = _judge_say(run, convention, m, measured)
    return step if isinstance(step, Fault) else step._replace(notes=notes + step.notes)


def _not_a_number(run: Run, m: int) -> Fault | None:
    alphas, outputs = run.alphas.values, run.outputs[m]
    if (
        not math.isnan(alphas[m])
        and (outputs != NAN if run.classes else np.isfinite(outputs)).all()
    ):
        return None
    was_flawless = (run.outputs[: m + 1] == run.y)[:, run.start > 0].all(axis=1).any()
    cause = UNGUARDED if was_flawless or np.isinf(alphas[:m]).any() else NOT_A_NUMBER
    return fault(cause, m + 1, "α" if math.isnan(alphas[m]) else "a prediction", "a number", "nan")


def _loss_rounding(run: Run, m: int) -> float:
    """How far rounded predictions can move AdaBoost.R2's losses."""
    if run.classes is not None:
        return 0.0
    half_reach = np.abs(run.outputs[m] / 2 - run.y / 2)[run.start > 0].max()
    return min(2 * float(run.output_rounding[m].max() / half_reach), 1) if half_reach else 0.0


def _judge_error(
    run: Run, convention: Convention, m: int, measured: Measured
) -> tuple[str, ...] | Fault:
    """Any convention that the recorded error shows, or its fault."""
    each, error = (run.trace.rounds or [])[m], measured.error
    found, say = run.errors.values[m], run.alphas.values[m]
    unsure = run.errors.rounding[m] + 2 * measured.guard + 1e-7
    unsure += measured.noise * min(error, measured.correct)
    is_clipped = error < found <= 1.001 * CLIP and say > 3 * convention.scale
    if each.error is None or abs(found - error) <= unsure or is_clipped:
        return ()
    total = sum(map(float, each.weights or [math.nan]))
    has_right_say = abs(say - convention.scale * measured.odds) < 1e-4
    if has_right_say and abs(found - error * total) <= unsure * max(total, 1):
        return ("the error is recorded before it is divided by the sum of the weights",)
    return fault(WRONG_ERROR, m + 1, "the error", error, found)


def _judge_say(run: Run, convention: Convention, m: int, measured: Measured) -> Step | Fault:
    """Whether α fits the error; and if so, the update that follows from it."""
    losses, error, correct, odds, guard, noise = measured
    say, rounding = float(run.alphas.values[m]), float(run.alphas.rounding[m])
    step, scale = Step(np.zeros(len(losses)), error), convention.scale
    if say == 0 and odds <= noise + 8 * guard and m == len(run.outputs) - 1:
        return step._replace(notes=("stops at a learner with no edge",))
    if math.isinf(odds):
        return _judge_infinite_odds(run, convention, m, measured)

    noise += math.log1p(guard / error) + math.log1p(guard / correct)
    off_by, allowed = (
        abs(say - scale * odds),
        rounding + scale * (noise + abs(odds) * convention.slack),
    )
    if not off_by <= allowed:
        is_capped = math.log(1 / CLIP - 1) - 0.01 <= say * np.sign(odds) / scale <= abs(odds)
        if not is_capped:
            return fault(_wrong_say(run, m), m + 1, "α", scale * odds, say)
        step = step._replace(notes=("ε is kept away from 0 by clipping",))
    exponent, slack = convention.step * odds, 0.0
    if off_by > rounding or (convention.slack and not convention.alphas_sum_to_1):
        # Follow the run's own α, where a guard has moved it or the rate is only known from it.
        exponent, slack = say * convention.step / scale, rounding * convention.step / scale
        slack += abs(exponent) * convention.slack * convention.alphas_sum_to_1
    slack += abs(exponent) * (guard if run.classes is None else 0)
    informative = scale * abs(odds) > 2 * allowed
    return step._replace(exponents=exponent * losses, informative=informative, slack=slack)


def _judge_infinite_odds(
    run: Run, convention: Convention, m: int, measured: Measured
) -> Step | Fault:
    """A learner that misses no weight, or all of it, needs only an α of the right sign."""
    say, is_right = float(run.alphas.values[m]), measured.odds > 0
    if not say * measured.odds > 0:
        return fault(FLAWLESS_SAY, m + 1, "α", "positive" if is_right else "negative", say)
    can_flip = run.classes is not None and run.n_classes == 2
    flaws = measured.losses if is_right else 1 - measured.losses
    flawless = (is_right or can_flip) and not flaws[run.start > 0].any()
    is_stand_in = math.isfinite(say) and not convention.alphas_sum_to_1
    notes = (f"a flawless learner gets α = {abs(say):.4g}",) if is_stand_in else ()
    return Step(np.zeros(len(flaws)), measured.error, flawless=flawless, notes=notes)


def _wrong_say(run: Run, m: int) -> Cause:
    algorithm = run.trace.algorithm
    if m == 0 or (run.trace.rounds or [])[m].error is not None:
        advice = "α does not follow from the error of the recorded predictions."
        return Cause("wrong-alpha", ALPHA_CLAUSES[algorithm], advice)
    advice = "The first α is right, so look at the last update, or record the error and weights."
    return Cause("wrong-alpha-or-update", UPDATE_CLAUSES[algorithm], advice)
