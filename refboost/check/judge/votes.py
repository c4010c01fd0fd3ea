"""Replaying a boosted model's final vote from its own α."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats
from refboost.check.judge.causes import STALE_POLARITY
from refboost.check.judge.precision import rounding
from refboost.check.report import Cause, Fault, fault
from refboost.check.trace.runs import ZERO, Run

CLAUSES = {"adaboost": "ADA-VOTE", "samme": "SAMME-VOTE", "real_adaboost": "REAL-VOTE"}
WRONG_MEDIAN = Cause(
    "wrong-median", "R2-MEDIAN", "The prediction is the median of the rounds', weighted by α."
)
UNWEIGHTED = Cause("unweighted-vote", "ADA-VOTE", "Each learner gets one vote, not α votes.")
LAST_ONLY = Cause("last-learner-only", "ADA-VOTE", "Only the last learner votes.")
ONE_SHORT = Cause("learner-left-out", "ADA-VOTE", "The first or last learner does not vote.")
REVERSED = Cause("reversed-vote", "ADA-VOTE", "The two labels are swapped in the final answer.")


class Outcome(NamedTuple):
    fault: Fault | None
    suspects: tuple[Cause, ...] = ()
    notes: tuple[str, ...] = ()


def judge_vote(run: Run) -> Outcome:
    """Spec: CHECK-VOTE"""
    is_real = run.trace.algorithm == "real_adaboost"
    says, unsure = run.alphas
    says = np.where([each.alpha is None for each in run.trace.rounds or ()], 1, says)  # for real
    if np.isinf(says).any():
        says, unsure = np.where(np.isinf(says), np.sign(says), 0), 0 * unsure
    unsure = (unsure + 1e-6 * np.abs(says)) / (np.abs(says).max() or 1)
    says = says / (np.abs(says).max() or 1)
    if run.classes is None:
        return Outcome(_median_fault(run, says, float(unsure.sum())))
    if is_real:
        room = 2 * np.abs(says) @ (run.output_rounding + 1e-6 * np.abs(run.outputs)).max((1, 2))
    else:
        room = unsure.sum()
    winners = _winners(run, says, float(room))
    if (right := accepted(winners, run.final)).all():
        return Outcome(None, notes=tie_notes(run, winners))
    row = int(np.argmin(right))
    advice = "The answer is not the vote of these rounds. Are the stored learners the trained ones?"
    found = fault(
        Cause("wrong-vote", CLAUSES[run.trace.algorithm], advice), "the final vote",
        f"the prediction for row {row}",
        run.label(winners[row].argmax()), run.label(run.final[row]),
    )  # fmt: skip
    return Outcome(
        found, () if is_real else tuple(dict.fromkeys(_suspects(run, says, float(room))))
    )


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


def totals_of(outputs: Array, says: Floats, n_classes: int) -> Floats:
    """(rows, classes): the say behind each class."""
    totals = np.zeros((outputs.shape[1], n_classes))
    for say, answers in zip(says, outputs, strict=True):
        if answers.ndim == 2:
            totals += say * answers
        else:
            totals[np.arange(len(answers)), answers] += say
    return totals


def _winners(run: Run, says: Floats, room: float) -> Bools:
    totals = totals_of(run.outputs, says, run.n_classes)
    return np.asarray(totals >= totals.max(axis=1, keepdims=True) - room)


def _suspects(run: Run, says: Floats, room: float) -> Iterator[Cause]:
    numbers = np.arange(len(says))
    for cause, other in (
        (UNWEIGHTED, np.ones(len(says))),
        *((STALE_POLARITY, says * signs) for signs in _all_one_way(run)),
        (LAST_ONLY, 1.0 * (numbers == numbers[-1])),
        (REVERSED, -says),
        *((STALE_POLARITY, says * signs) for signs in _some_flipped(run, says, room)),
        (ONE_SHORT, says * (numbers > 0)),
        (ONE_SHORT, says * (numbers < numbers[-1])),
    ):
        if other.any() and accepted(_winners(run, other, room), run.final).all():
            yield cause


def _some_flipped(run: Run, says: Floats, room: float) -> Array:
    """In a short run, signs for the rounds under which the first rows come out as recorded."""
    if run.n_classes > 2 or len(says) > 14:
        return np.empty(0)
    signs = 1 - 2 * ((np.arange(2 ** len(says))[:, None] >> np.arange(len(says))) & 1)
    scores = (signs * says) @ (2 * run.outputs[:, :200] - 1)
    return np.asarray(signs[(scores * (2 * run.final[:200] - 1) >= -room).all(axis=1)][:5])


def _all_one_way(run: Run) -> Iterator[Floats]:
    """Signs that would give every stump the same polarity, as if it had never been stored."""
    if run.n_classes == 2:
        order = np.argsort(run.X.T, axis=1)
        steps = (np.diff(outputs[order], axis=1) for outputs in run.outputs)
        rises = np.array([s.sum(axis=1)[np.abs(s).sum(axis=1) == 1][:1].sum() for s in steps])
        constants = 2 * run.outputs[:, 0] - 1
        for way, constant in product((1, -1), (constants, -constants, 1)):
            yield np.where(rises == 0, constant, way * rises)


def _median_fault(run: Run, says: Floats, room: float) -> Fault | None:
    near = 2 * np.maximum(rounding(run.final), run.output_rounding.max(axis=0))
    near += 1e-6 * np.abs(run.outputs).max(axis=0)
    half = np.maximum(says, 0).sum() / 2 + room
    below = np.maximum(says, 0) @ (run.outputs < run.final - near)
    above = np.maximum(says, 0) @ (run.outputs > run.final + near)
    wrong = (below > half) | (above > half) | ~np.isfinite(run.final)
    if not wrong.any():
        return None
    row = int(np.argmax(wrong))
    order = np.argsort(run.outputs[:, row])
    median = run.outputs[order, row][np.argmax(says[order].cumsum() >= says.sum() / 2)]
    what = f"the prediction for row {row}"
    return fault(WRONG_MEDIAN, "the final vote", what, median, run.final[row])
