"""Naming the likely cause of a fault in the arithmetic, by acting out the usual mistakes.

The equations have already found the fault. Nothing here can clear or accuse a run.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats
from refboost.check.judge.discrete import losses_of
from refboost.check.judge.replay import Convention, Replay
from refboost.check.report import Cause
from refboost.check.trace.runs import Run


class Moment(NamedTuple):
    """What a faulty update has to hand. Labels are −1 and +1."""

    weights: Floats
    say: float  # on the half-log scale
    factors: Floats  # the right ones, in the run's own form
    y: Floats
    outputs: Floats
    score: Floats  # of the ensemble, with this round


class Mistake(NamedTuple):
    cause: Cause
    error: Callable[[Floats, Floats], float] = lambda w, losses: float(w @ losses / w.sum())
    log_odds: Callable[[float], float] = lambda odds: float(np.log(odds))
    update: Callable[[Moment], Floats] = lambda at: at.weights * at.factors
    weights_stay_right: bool = False


def _plain_sum(weights: Floats, losses: Floats) -> float:
    return float(weights @ losses)


def _with_margins(margins: Callable[[Moment], Floats]) -> Callable[[Moment], Floats]:
    return lambda at: at.weights * np.exp(-at.say * margins(at))


STALE_NORMALISER = Cause(
    "stale-normaliser", "ADA-UPDATE",
    "The new weights are divided by the old sum, so ε is scaled by Σw. Sum them after the update.",
)  # fmt: skip
NO_NORMALISER = Cause(
    "missing-normaliser", "ADA-ERROR", "Neither the weights nor ε are divided by the sum Σw."
)
ENSEMBLE = Cause(
    "ensemble-reweight", "ADA-UPDATE",
    "The weights follow the whole ensemble's prediction. They must follow the new learner's alone.",
)  # fmt: skip
LOG1P = Cause("log1p-alpha", "ADA-ALPHA", "α takes ln(1 + x) for ln x, so it is above 0 at ε = ½.")
BASE = Cause("log-base", "ADA-ALPHA", "α takes the logarithm to base 10 or 2, not the natural one.")
ZERO_ONE = Cause("zero-one-labels", "ADA-UPDATE", "The exponent has labels 0 and 1, not −1 and +1.")
FLIPPED = Cause("flipped-update", "ADA-UPDATE", "The exponent's sign is wrong: misses lose weight.")
FROZEN = Cause("weights-not-updated", "ADA-UPDATE", "The weights never change.")
UNWEIGHTED = Cause("unweighted-error", "ADA-ERROR", "ε counts the missed rows, not their weight.")
NO_K = Cause("missing-class-term", "SAMME-ALPHA", "α lacks the term ln(K − 1).")
UPSIDE_DOWN = Cause("inverted-odds", "ADA-ALPHA", "α takes ε/(1 − ε), the odds upside down.")
STALE_POLARITY = Cause(
    "stale-polarity", "ADA-VOTE",
    "The stored stump is not the trained one: its polarity was lost or overwritten.",
)  # fmt: skip
BOUNDARY_FLIP = Cause(
    "boundary-flip", "ADA-ERROR",
    "ε is off by the rows at the threshold. A stump is scored as x ≥ t but applied as x > t, "
    "or the reverse.",
)  # fmt: skip


def _mistakes(run: Run) -> Iterator[Mistake]:
    yield Mistake(
        STALE_NORMALISER, _plain_sum, update=lambda m: m.weights * m.factors / m.weights.sum()
    )
    yield Mistake(NO_NORMALISER, _plain_sum)
    if (run.outputs == run.outputs[0]).all() or (run.trace.rounds or [])[0].weights:
        yield Mistake(FROZEN, update=lambda at: at.weights)
    yield Mistake(UNWEIGHTED, error=lambda weights, losses: float(losses.mean()))
    yield Mistake(FLIPPED, update=lambda at: at.weights / at.factors)
    for right in (True, False):
        yield Mistake(LOG1P, log_odds=lambda odds: float(np.log1p(odds)), weights_stay_right=right)
        yield Mistake(
            LOG1P,
            log_odds=lambda odds: 2 * float(np.log1p(np.sqrt(odds))),
            weights_stay_right=right,
        )
    yield Mistake(BASE, log_odds=lambda odds: float(np.log10(odds)))
    yield Mistake(BASE, log_odds=lambda odds: float(np.log2(odds)))
    yield Mistake(UPSIDE_DOWN, log_odds=lambda odds: -float(np.log(odds)))
    if run.n_classes > 2:
        yield Mistake(NO_K, log_odds=lambda odds: float(np.log(odds / (run.n_classes - 1))))
    elif run.classes is not None:
        for margins in (
            lambda at: at.y * np.sign(at.score),
            lambda at: at.y * np.where(at.score < 0, -1, 1),
            lambda at: at.y * at.score,
            lambda at: at.y * at.score / at.say,
        ):
            yield Mistake(ENSEMBLE, update=_with_margins(margins))
        for margins in (
            lambda at: 1.0 * (at.y > 0) * (at.outputs > 0),
            lambda at: (at.y > 0) * at.outputs,
            lambda at: at.y * (at.outputs > 0),
        ):
            yield Mistake(ZERO_ONE, update=_with_margins(margins))


def suspects(run: Run, replayed: Replay, convention: Convention) -> tuple[Cause, ...]:
    """The mistakes that reproduce the run's numbers for longest, if beyond its first bad round."""
    bad, rate = len(replayed.steps), run.trace.learning_rate or 1.0
    with np.errstate(all="ignore"):
        lasts = [
            (_rounds_reproduced(run, mistake, form, rate, convention.loss, bad + 10), mistake.cause)
            for mistake in _mistakes(run)
            for form in (0.5, 1.0)
        ]
        longest = max(count for count, _ in lasts)
        found = [cause for count, cause in lasts if count == longest > bad]
        # A mistake that has been borne out for a further round outranks one round's signature.
        nearby = list(_other_stump(run, replayed, convention))
        found = found + nearby if longest > bad + 1 else nearby + found
    return tuple(dict.fromkeys(found))


def _rounds_reproduced(
    run: Run, mistake: Mistake, form: float, rate: float, loss: str, at_most: int
) -> int:
    weights, score, signs = run.start, np.zeros(len(run.y)), 2.0 * run.y - 1
    rounds = (run.trace.rounds or [])[:at_most]
    for m, each in enumerate(rounds):
        losses, say = losses_of(run, m, loss), float(each.alpha or 0)
        error = np.float64(mistake.error(weights, losses))
        odds = (1 - error) / error * (run.n_classes - 1)
        expected = form * rate * mistake.log_odds(odds)
        fits = _close(say, expected) or (not 1e-7 < error < 1 - 1e-7 and not say * expected <= 0)
        if each.weights is not None:
            given = np.array(each.weights, dtype=np.float64)
            fits &= np.allclose(given / given.sum(), weights / weights.sum(), 0.01, 1e-4)
        if not fits or not (each.error is None or _close(float(each.error), float(error))):
            return m
        half = rate * float(np.log(odds)) / 2 if mistake.weights_stay_right else say / (2 * form)
        factors = np.exp(half * (2 * losses - (form == 0.5)))
        outputs = 2.0 * run.outputs[m] - 1
        score = score + half * outputs
        weights = mistake.update(Moment(weights, half, factors, signs, outputs, score))
    return len(rounds)


def _close(found: float, expected: float) -> bool:
    return math.isclose(found, expected, rel_tol=1e-3, abs_tol=3e-4)


def _other_stump(run: Run, replayed: Replay, convention: Convention) -> Iterator[Cause]:
    """Whether the bad round's α belongs to a stump that is almost the recorded one."""
    m, weights = len(replayed.steps), replayed.states[-1].weights
    if run.classes is None or run.n_classes > 2 or "weight" in getattr(replayed.fault, "what", ""):
        return
    say, outputs = run.alphas.values[m], run.outputs[m]

    def explains(misses: Array) -> bool:
        odds = float(np.log(weights[~misses].sum() / weights[misses].sum()))
        scales = (convention.scale, 0.5, 1.0)
        return any(_close(say, s * odds) or (odds > 14 and say > 3) for s in scales)

    if explains(outputs == run.y):
        yield STALE_POLARITY
    for column in run.X.T:
        sides = [column[outputs == label] for label in set(outputs.tolist())]
        if len(sides) == 1 or sides[0].max() < sides[1].min() or sides[1].max() < sides[0].min():
            edges = {edge for side in sides for edge in (side.min(), side.max())}
            if any(explains((outputs != run.y) ^ (column == edge)) for edge in edges):
                yield BOUNDARY_FLIP
