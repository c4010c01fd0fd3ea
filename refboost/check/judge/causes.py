"""Naming the cause of a fault in the arithmetic, by acting out the usual mistakes.

The equations have already found the fault. Nothing here can clear or accuse a run.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from refboost._base import Floats
from refboost.analysis.cuts import class_weights
from refboost.check.judge.discrete import losses_of
from refboost.check.judge.stumps import best_stumps
from refboost.check.trace.runs import Run

ROUNDS_AFTER = 25  # a mistake is acted out this far past the fault; rounding then takes over


class Moment(NamedTuple):
    """What a faulty update has to hand. Labels are −1 and +1."""

    weights: Floats
    alpha: float  # on the half-log scale
    losses: Floats
    factors: Floats  # the right ones, in the run's own form
    y: Floats
    outputs: Floats
    score: Floats  # of the ensemble, with this round


class Mistake(NamedTuple):
    """The steps of a round. Each is the right one unless it is given."""

    name: str
    # The losses that the round may have been scored on, if not those of its recorded predictions.
    scored: Callable[[Run, int, Floats], Iterable[Floats]] | None = None
    error: Callable[[Floats, Floats], float] = lambda w, losses: float(w @ losses / w.sum())
    log_odds: Callable[[float], float] = lambda odds: float(np.log(odds))
    unshrunk: float = 0  # the part of the log-odds that the rate does not reach
    update: Callable[[Moment], Floats] = lambda at: at.weights * at.factors
    updates_as_scored: bool = True
    weights_stay_right: bool = False


def _plain_sum(weights: Floats, losses: Floats) -> float:
    return float(weights @ losses)


def _with_margins(margins: Callable[[Moment], Floats]) -> Callable[[Moment], Floats]:
    return lambda at: at.weights * np.exp(-at.alpha * margins(at))


def _mistakes(run: Run) -> Iterator[Mistake]:
    is_two_class = run.classes is not None and run.n_classes == 2
    has_one_learner = bool((run.outputs == run.outputs[0]).all())
    yield Mistake(
        "stale-normaliser",
        error=_plain_sum,
        update=lambda at: at.weights * at.factors / at.weights.sum(),
    )
    yield Mistake("missing-normaliser", error=_plain_sum)
    if has_one_learner or run.weights:
        yield Mistake("weights-not-updated", update=lambda at: at.weights)
    yield Mistake("unweighted-error", error=lambda weights, losses: float(losses.mean()))
    yield Mistake("flipped-update", update=lambda at: at.weights / at.factors)
    yield Mistake("alpha-left-out", update=lambda at: at.weights * np.exp(2 * at.losses))
    yield Mistake("alpha-left-out", update=lambda at: at.weights * np.exp(at.losses))
    for right in (True, False):
        log1p = Mistake("log1p-alpha", log_odds=np.log1p, weights_stay_right=right)
        yield from (log1p, log1p._replace(log_odds=lambda odds: 2 * np.log1p(odds**0.5)))
    yield Mistake("log-base", log_odds=np.log10)
    yield Mistake("log-base", log_odds=np.log2)
    yield Mistake("inverted-odds", log_odds=lambda odds: -float(np.log(odds)))
    if run.classes is None:
        yield Mistake("unscaled-loss", lambda run, m, _: [np.abs(run.outputs[m] - run.y)])
    elif has_one_learner and len(run.outputs) > 1:
        yield Mistake("one-learner-object", _trained_stumps)
    if run.n_classes > 2:
        others = run.n_classes - 1
        yield Mistake("missing-class-term", log_odds=lambda odds: float(np.log(odds / others)))
        yield Mistake("class-term-outside-rate", unshrunk=math.log(others))
    if is_two_class:
        yield Mistake("stale-polarity", _either_polarity)
        yield Mistake("stale-polarity", _either_polarity, updates_as_scored=False)
        yield Mistake("boundary-flip", _either_boundary, updates_as_scored=False)
        yield Mistake("boundary-flip", _either_boundary)
        for margins in (
            lambda at: at.y * np.sign(at.score),
            lambda at: at.y * np.where(at.score < 0, -1, 1),
            lambda at: at.y * at.score,
            lambda at: at.y * at.score / at.alpha,
        ):
            yield Mistake("ensemble-reweight", update=_with_margins(margins))
        for margins in (
            lambda at: 1.0 * (at.y > 0) * (at.outputs > 0),
            lambda at: (at.y > 0) * at.outputs,
            lambda at: at.y * (at.outputs > 0),
        ):
            yield Mistake("zero-one-labels", update=_with_margins(margins))


def _either_polarity(run: Run, m: int, weights: Floats) -> list[Floats]:
    return [1.0 * (run.outputs[m] != run.y), 1.0 * (run.outputs[m] == run.y)]


def _either_boundary(run: Run, m: int, weights: Floats) -> Iterator[Floats]:
    """The recorded stump, and then each that differs from it only on the rows at its threshold."""
    outputs = run.outputs[m]
    yield 1.0 * (outputs != run.y)
    for column in run.X.T:
        sides = [column[outputs == label] for label in np.unique(outputs)]
        if len(sides) == 1 or sides[0].max() < sides[1].min() or sides[1].max() < sides[0].min():
            for edge in {edge for side in sides for edge in (side.min(), side.max())}:
                yield 1.0 * ((outputs != run.y) ^ (column == edge))


def _trained_stumps(run: Run, m: int, weights: Floats) -> Iterator[Floats]:
    """The stumps that the round would have trained. Only the last one was kept."""
    if m == len(run.outputs) - 1:
        yield 1.0 * (run.outputs[m] != run.y)
        return
    terms = class_weights(run.y, weights / weights.sum(), run.n_classes)
    for criterion in ("gini", "error", "entropy"):
        yield from (1.0 * (s.argmax(axis=1) != run.y) for s in best_stumps(run.X, terms, criterion))


def suspects(run: Run, n_right: int, loss: str) -> tuple[str, ...]:
    """The mistakes that reproduce a run which goes wrong after `n_right` rounds.

    Spec: CHECK-CAUSES
    """
    names = (
        mistake.name
        for mistake, form in product(_mistakes(run), (0.5, 1.0))
        for rate in _rates(run, mistake, form, loss)
        if _reproduces(run, mistake, form, rate, loss, n_right)
    )
    return tuple(dict.fromkeys(names))


def _rates(run: Run, mistake: Mistake, form: float, loss: str) -> Iterator[float]:
    """The declared rate or 1, and then a round number that round 1 implies."""
    yield run.trace.learning_rate or 1.0
    if not run.trace.learning_rate and len(run.outputs) > 2 and mistake.name != "log-base":
        error = np.float64(run.start @ losses_of(run, 0, loss))
        log_odds = mistake.log_odds((1 - error) / error * (run.n_classes - 1))
        rate = (run.alphas.values[0] / form - mistake.unshrunk) / (log_odds - mistake.unshrunk)
        if 0 < (rate := float(f"{rate:.2g}")) <= 2 and rate != 1:
            yield rate


def _reproduces(
    run: Run, mistake: Mistake, form: float, rate: float, loss: str, n_right: int
) -> bool:
    weights, score, signs = run.start, np.zeros(len(run.y)), 2.0 * run.y - 1
    for m, each in enumerate((run.trace.rounds or [])[: n_right + ROUNDS_AFTER]):
        recorded, alpha = losses_of(run, m, loss), float(each.alpha or 0)
        if m > n_right and not (math.isfinite(alpha) and 1e-300 < weights.sum() < math.inf):
            return True  # the mistake has wrecked the numbers, and nothing is left to compare
        if m in run.weights:
            given = run.weights[m].values
            if not np.allclose(given / given.sum(), weights / weights.sum(), 0.01, 1e-4):
                return False
        for losses in mistake.scored(run, m, weights) if mistake.scored else [recorded]:
            error = np.float64(mistake.error(weights, losses))
            odds = (1 - error) / error * (run.n_classes - 1)
            expected = form * (rate * mistake.log_odds(odds) + (1 - rate) * mistake.unshrunk)
            is_extreme = not 1e-4 < error < 1 - 1e-4  # a guard or a stand-in then decides α
            fits = _close(alpha, expected) or (is_extreme and not alpha * expected <= 0)
            if fits and (each.error is None or _close(float(each.error), float(error))):
                break
        else:
            return False
        losses = losses if mistake.updates_as_scored else recorded
        half = rate * float(np.log(odds)) / 2 if mistake.weights_stay_right else alpha / (2 * form)
        factors, outputs = np.exp(half * (2 * losses - (form == 0.5))), 2.0 * run.outputs[m] - 1
        score = score + half * outputs
        weights = mistake.update(Moment(weights, half, losses, factors, signs, outputs, score))
    return True


def _close(found: float, expected: float) -> bool:
    return math.isclose(found, expected, rel_tol=1e-3, abs_tol=3e-4)
