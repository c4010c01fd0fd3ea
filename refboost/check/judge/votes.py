"""Verifying a boosted model's final vote from its own α."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats
from refboost.analysis.cuts import class_weights
from refboost.check.judge.precision import rounding
from refboost.check.judge.stumps import best_stumps, group_shares
from refboost.check.report import Fault, fault
from refboost.check.trace.runs import ZERO, Run, probabilities


class Outcome(NamedTuple):
    fault: Fault | None
    suspects: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def judge_vote(run: Run, weights: Sequence[Floats]) -> Outcome:
    """The weights, as far as they are known, serve only to name a fault.

    Spec: CHECK-VOTE
    """
    is_real = bool(run.algorithm.leaf_output)
    alphas, unsure = run.alphas
    alphas = np.where(
        [each.alpha is None for each in run.trace.rounds or ()], 1, alphas
    )  # for real
    if np.isinf(alphas).any():
        alphas, unsure = np.where(np.isinf(alphas), np.sign(alphas), 0), 0 * unsure
    unsure = (unsure + 1e-6 * np.abs(alphas)) / (np.abs(alphas).max() or 1)
    alphas = alphas / (np.abs(alphas).max() or 1)
    if run.classes is None:
        return _judge_median(run, alphas if len(alphas) > 1 else np.ones(1), float(unsure.sum()))
    if is_real:
        room = 2 * np.abs(alphas) @ (run.output_rounding + 1e-6 * np.abs(run.outputs)).max((1, 2))
    else:
        room = unsure.sum()
    winners = winners_of(totals_of(run.outputs, alphas, run.n_classes), float(room))
    if accepted(winners, run.final).all():
        return Outcome(None, notes=tie_notes(run, winners))
    suspects = () if is_real else _suspects(run, alphas, weights, float(room))
    return Outcome(vote_fault(run, winners), tuple(dict.fromkeys(suspects)))


def vote_fault(run: Run, winners: Bools) -> Fault:
    row = int(np.argmin(accepted(winners, run.final)))
    labels = run.label(winners[row].argmax()), run.label(run.final[row])
    return fault("wrong-vote", "the final vote", f"the prediction for row {row}", *labels)


def accepted(winners: Bools, final: Array) -> Bools:
    """Which predictions are a winning class, or a 0 on a tie."""
    is_winner = (final >= 0) & winners[np.arange(len(final)), np.maximum(final, 0)]
    return np.asarray(is_winner | ((final == ZERO) & (winners.sum(axis=1) > 1)))


def tie_notes(run: Run, winners: Bools) -> tuple[str, ...]:
    tied = winners.sum(axis=1) > 1
    if (run.final[tied] == ZERO).any():
        return ("a tied vote predicts 0",)
    if (run.final[tied] != winners[tied].argmax(axis=1)).any():
        return ("a tied vote does not always go to the first class",)
    return ()


def totals_of(outputs: Array, alphas: Floats, n_classes: int) -> Floats:
    """(rows, classes): the α behind each class."""
    totals = np.zeros((outputs.shape[1], n_classes))
    for alpha, answers in zip(alphas, outputs, strict=True):
        if answers.ndim == 2:
            totals += alpha * answers
        else:
            totals[np.arange(len(answers)), answers] += alpha
    return totals


def winners_of(totals: Floats, room: float) -> Bools:
    return np.asarray(totals >= totals.max(axis=1, keepdims=True) - room)


def _suspects(run: Run, alphas: Floats, weights: Sequence[Floats], room: float) -> list[str]:
    """The mistakes whose vote gives every one of the final predictions."""

    def reproduces(outputs: Array, alphas: Floats) -> bool:
        winners = winners_of(totals_of(outputs, alphas, run.n_classes), room)
        first, last = winners.argmax(axis=1), run.n_classes - 1 - winners[:, ::-1].argmax(axis=1)
        ways = first, last, np.where(first == last, first, ZERO)  # to break ties
        return bool(alphas.any()) and any((way == run.final).all() for way in ways)

    names = []
    if np.isinf(run.alphas.values).any():
        indicators = run.outputs[:, :, None] == np.arange(run.n_classes)
        totals = totals_of(indicators, run.alphas.values, run.n_classes)
        names += ["infinity-times-zero"] * bool((totals.argmax(axis=1) == run.final).all())
    names += ["soft-vote"] * any(reproduces(each, alphas) for each in _soft_outputs(run, weights))
    numbers = np.arange(len(alphas))
    others = (
        ("unweighted-vote", np.ones(len(alphas))),
        *(("stale-polarity", alphas * signs) for signs in _all_one_way(run)),
        ("last-learner-only", 1.0 * (numbers == numbers[-1])),
        ("reversed-vote", -alphas),
        *(("stale-polarity", alphas * signs) for signs in _some_flipped(run, alphas) if not names),
        ("learner-left-out", alphas * (numbers > 0)),
        ("learner-left-out", alphas * (numbers < numbers[-1])),
    )
    return names + [name for name, other in others if reproduces(run.outputs, other)]


def _some_flipped(run: Run, alphas: Floats) -> Array:
    """In a short run, signs for the rounds under which the first rows come out as recorded."""
    if run.n_classes > 2 or len(alphas) > 14:
        return np.empty(0)
    signs = 1 - 2 * ((np.arange(2 ** len(alphas))[:, None] >> np.arange(len(alphas))) & 1)
    agrees = (signs * alphas) @ (2 * run.outputs[:, :200] - 1) * (2 * run.final[:200] - 1) > -1e-6
    # Among so many signs, some would turn a few rows by chance.
    return np.asarray(signs[agrees.all(axis=1) & (agrees[0].mean() < 0.9)][:5])


def _soft_outputs(run: Run, weights: Sequence[Floats]) -> Iterator[Floats]:
    """Each round's probabilities: as recorded, or else those that a stump would give."""
    if (recorded := probabilities(run)) is not None:
        yield recorded
    elif len(weights) > len(run.outputs):
        terms = [class_weights(run.y, each, run.n_classes) for each in weights]
        for criterion in ("gini", "entropy"):
            shares = list(map(group_shares, run.outputs, terms))
            for m in np.flatnonzero(np.ptp(run.outputs, axis=1) == 0):  # labels hide these sides
                shares[m] = next(best_stumps(run.X, terms[m], criterion), shares[m])
            yield np.array(shares)


def _all_one_way(run: Run) -> Iterator[Floats]:
    """Signs that would give every stump the same polarity, as if it had never been stored."""
    if run.n_classes == 2:
        order = np.argsort(run.X.T, axis=1)
        steps = (np.diff(outputs[order], axis=1) for outputs in run.outputs)
        rises = np.array([s.sum(axis=1)[np.abs(s).sum(axis=1) == 1][:1].sum() for s in steps])
        constants = 2 * run.outputs[:, 0] - 1
        for way, constant in product((1, -1), (constants, -constants, 1)):
            yield np.where(rises == 0, constant, way * rises)


def _judge_median(run: Run, alphas: Floats, room: float) -> Outcome:
    near = 2 * np.maximum(rounding(run.final), run.output_rounding.max(axis=0))
    near += 1e-6 * np.abs(run.outputs).max(axis=0)
    half = np.maximum(alphas, 0).sum() / 2 + room
    below = np.maximum(alphas, 0) @ (run.outputs < run.final - near)
    above = np.maximum(alphas, 0) @ (run.outputs > run.final + near)
    wrong = (below > half) | (above > half) | ~np.isfinite(run.final)
    if not wrong.any():
        return Outcome(None)
    row = int(np.argmax(wrong))
    order = np.argsort(run.outputs[:, row])
    median = run.outputs[order, row][np.argmax(alphas[order].cumsum() >= alphas.sum() / 2)]
    what = f"the prediction for row {row}"
    means = run.outputs.mean(axis=0), alphas @ run.outputs / alphas.sum()
    is_mean = any((np.abs(mean - run.final) <= near).all() for mean in means)
    found = fault("wrong-median", "the final vote", what, median, run.final[row])
    return Outcome(found, ("mean-for-median",) * is_mean)
