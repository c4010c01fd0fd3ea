"""One round of AdaBoost, SAMME or AdaBoost.R2. They differ only in their losses and in K."""

import math

import numpy as np

from refboost import exact
from refboost._base import Floats
from refboost.check.replay import (
    NOT_A_NUMBER,
    UNGUARDED,
    Convention,
    Judge,
    State,
    Step,
)
from refboost.check.report import Cause, Fault, fault
from refboost.check.runs import NAN, Run

GUARD = 1.1e-10  # the most that an implementation may add to ε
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


def discrete_judge(run: Run, convention: Convention) -> Judge:
    """Spec: CHECK-REPLAY, CHECK-TOLERANCE"""
    alphas, alpha_rounding = run.alphas
    errors, error_rounding = run.errors
    rounds, present = run.trace.rounds or [], run.start > 0
    output_rounding = run.output_rounding if run.classes is None else None

    def judge(m: int, state: State) -> Step | Fault:
        say = float(alphas[m])
        broken = run.outputs[m] == NAN if run.classes else ~np.isfinite(run.outputs[m])
        if math.isnan(say) or broken.any():
            was_flawless = any(
                (outputs == run.y)[present].all() for outputs in run.outputs[: m + 1]
            )
            cause = UNGUARDED if was_flawless or np.isinf(alphas[:m]).any() else NOT_A_NUMBER
            return fault(
                cause, m + 1, "α" if math.isnan(say) else "a prediction", "a number", "nan"
            )
        losses, blur = losses_of(run, m, convention.loss), 0.0
        if output_rounding is not None and losses.any():
            reach = np.abs(run.outputs[m] / 2 - run.y / 2)[present].max()
            blur = (
                min(2 * float(output_rounding[m].max() / reach), 1)
                if reach > 0.05 * output_rounding[m].max()
                else 1
            )
        error, correct = float(state.weights @ losses), float(state.weights @ (1 - losses))
        guard = GUARD + float(state.ghost.sum()) + blur
        unsure = error_rounding[m] + 2 * guard + (NOISE + 2 * state.drift) * min(error, correct)
        notes: tuple[str, ...] = ()
        if rounds[m].error is not None and not abs(errors[m] - error) <= unsure + 1e-7:
            total = sum(map(float, rounds[m].weights or [math.nan]))
            is_right = abs(say - convention.scale * log_odds(error, correct, run.n_classes)) < 1e-4
            if is_right and abs(errors[m] - error * total) <= unsure * max(total, 1):
                notes = ("the error is recorded before it is divided by the sum of the weights",)
            elif not (errors[m] <= 1.001e-3 and error < errors[m] and say > 3 * convention.scale):
                return fault(WRONG_ERROR, m + 1, "the error", error, errors[m])
        step = Step(np.zeros(len(losses)), error, notes=notes)
        return _judge_say(run, m, state, step, losses, guard, say, alpha_rounding[m], convention)

    return judge


def _judge_say(
    run: Run, m: int, state: State, step: Step, losses: Floats, guard: float,
    say: float, say_rounding: float, convention: Convention,
) -> Step | Fault:  # fmt: skip
    """Whether α fits the error; and if so, the update that follows from it."""
    error, correct = step.error, float(state.weights @ (1 - losses))
    odds, scale = log_odds(error, correct, run.n_classes), convention.scale
    can_flip = run.classes is not None and run.n_classes == 2
    if say == 0 and odds <= NOISE + 2 * state.drift + 8 * guard and m == len(run.outputs) - 1:
        return step._replace(notes=(*step.notes, "stops at a learner with no edge"))
    if math.isinf(odds):
        flawless = not (losses if odds > 0 else 1 - losses)[run.start > 0].any()
        if say * odds > 0:
            note = f"a flawless learner gets α = {abs(say):.4g}"
            notes = (note,) if math.isfinite(say) and not convention.alphas_sum_to_1 else ()
            flawless = flawless and (odds > 0 or can_flip)
            return step._replace(flawless=flawless, notes=(*step.notes, *notes))
        return fault(FLAWLESS_SAY, m + 1, "α", "positive" if odds > 0 else "negative", say)

    noise = NOISE + 2 * state.drift + math.log1p(guard / error) + math.log1p(guard / correct)
    allowed = say_rounding + scale * (noise + abs(odds) * convention.slack)
    if not abs(say - scale * odds) <= allowed:
        if min(error, correct) > 1e-3 or not 6.9 * scale <= say * np.sign(odds) <= scale * abs(
            odds
        ):
            return fault(_wrong_say(run, m), m + 1, "α", scale * odds, say)
        step = step._replace(notes=(*step.notes, "ε is kept away from 0 by clipping"))
    exponent, slack = convention.step * odds, 0.0
    if (convention.slack and not convention.alphas_sum_to_1) or abs(
        say - scale * odds
    ) > say_rounding:
        # Follow the run's own α, where a guard has moved it or the rate is only known from it.
        exponent, slack = (value * convention.step / scale for value in (say, say_rounding))
        slack += abs(exponent) * convention.slack * convention.alphas_sum_to_1
    informative = scale * abs(odds) > 2 * allowed
    slack += abs(exponent) * (guard if run.classes is None else 0)
    return step._replace(exponents=exponent * losses, informative=informative, slack=slack)


def _wrong_say(run: Run, m: int) -> Cause:
    algorithm = run.trace.algorithm
    if m == 0 or (run.trace.rounds or [])[m].error is not None:
        advice = "α does not follow from the error of the recorded predictions."
        return Cause("wrong-alpha", ALPHA_CLAUSES[algorithm], advice)
    advice = "The first α is right, so look at the last update, or record the error and weights."
    return Cause("wrong-alpha-or-update", UPDATE_CLAUSES[algorithm], advice)
