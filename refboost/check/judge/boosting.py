"""Judging one or many boosting runs of an implementation, under one convention for them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from refboost.analysis.cuts import sorted_columns
from refboost.check.judge.causes import suspects
from refboost.check.judge.conventions import Inference, describe, infer
from refboost.check.judge.replay import Replay
from refboost.check.judge.votes import judge_vote
from refboost.check.judge.weak import Choice, Rule, judge_choices, least_error
from refboost.check.report import (
    Cause,
    Finding,
    Report,
    Sighting,
    clearest,
    failed,
    fault,
    not_checked,
    passed,
)
from refboost.check.trace.runs import Run

OUTVOTED = Cause(
    "outvoted-perfect-learner", "ADA-PERFECT",
    "A flawless learner has an infinite α and decides alone. Its finite stand-in is too small.",
)  # fmt: skip
WRONG_COUNT = Cause(
    "wrong-round-count", "ADA-LOOP", "The loop's bounds or its stopping test are wrong."
)
STOPS_AT_ONCE = Cause(
    "weights-ignored", "ADA-LEARNER",
    "The run ends after round 1, as it would if the learner ignored the weights and came back with "
    "the same stump, whose error is now ½.",
)  # fmt: skip


def size_of(run: Run) -> tuple[int, ...]:
    return (*run.X.shape, run.trace.n_estimators or len(run.outputs))


@np.errstate(all="ignore")  # a faulty run may hold any numbers at all
def judge_boosting(
    runs: Sequence[Run], *, crashes: Sequence[Sighting] = (), show_input: bool = False
) -> Report:
    """Spec: CHECK-REPLAY, CHECK-VERDICT"""

    def finding(result: Finding | Sequence[Sighting]) -> Finding:
        if isinstance(result, Finding):
            return result
        best = clearest(result)
        if not show_input or best.fault.input:
            return failed(best.fault)
        trace = runs[best.run].trace
        given = {"X": trace.X, "y": trace.y, "n_estimators": trace.n_estimators}
        return failed(replace(best.fault, input=given))

    inferred = infer(runs, runs[0].trace.learning_rate)
    slips, edge_faults = _slips(runs, inferred)
    outcomes = {
        k: judge_vote(run)
        for k, run in enumerate(runs)
        if len(run.outputs) and not any(each.run == k for each in edge_faults)
        and not _has_nan(run)
    }  # fmt: skip
    wrong_votes = [
        Sighting(k, size_of(runs[k]), outcome.fault, outcome.suspects)
        for k, outcome in outcomes.items()
        if outcome.fault
    ]
    learner, rule = _learner(runs, inferred.replays, is_known=not slips)
    for k in (k for k, outcome in outcomes.items() if not outcome.fault and not slips):
        edge_faults += _ending(k, runs[k], inferred.replays[k], rule)

    steps = [step for each in inferred.replays for step in each.steps]
    flawless = sum(
        any(step.flawless for step in inferred.replays[k].steps)
        for k in outcomes
        if len(set(runs[k].y[runs[k].start > 0].tolist())) > 1
    )
    informative = int(sum(step.informative for step in steps) + flawless)
    arithmetic = slips or _arithmetic(runs[0], inferred)
    if 0 < inferred.convention.n_free >= inferred.evidence and not slips:
        informative = 0
    vote = wrong_votes or (passed() if outcomes else not_checked("there is no vote to replay"))
    notes = [note for step in steps for note in step.notes]
    notes += [note for outcome in outcomes.values() for note in outcome.notes]
    edges = [*crashes, *edge_faults] or (
        passed(conventions=notes) if notes or flawless
        else not_checked("no flawless learner, and no learner without an edge, came up")
    )  # fmt: skip
    total = sum(len(run.outputs) for run in runs)
    findings = finding(arithmetic), finding(learner), finding(vote), finding(edges)
    return Report(runs[0].trace.algorithm, informative, total, "rounds", *findings)


def _has_nan(run: Run) -> bool:
    given = [each.alpha is not None for each in run.trace.rounds or ()]
    valid = run.outputs >= 0 if run.outputs.dtype.kind == "i" else np.isfinite(run.outputs)
    return bool(np.isnan(run.alphas.values[given]).any() or not valid.all())


def _slips(runs: Sequence[Run], inferred: Inference) -> tuple[list[Sighting], list[Sighting]]:
    """The first bad round of each run: in the ordinary arithmetic, and at a flawless learner."""
    bad = [(k, each.fault) for k, each in enumerate(inferred.replays) if each.fault]
    seen = sorted((Sighting(k, size_of(runs[k]), found) for k, found in bad), key=lambda s: s.size)
    at_edges = [each for each in seen if each.fault.name == "unguarded-zero-error"]
    slips = [each for each in seen if each.fault.name != "unguarded-zero-error"]
    if not slips or runs[0].trace.algorithm == "real_adaboost":
        return slips, at_edges
    if runs[0].trace.learning_rate and (free := infer(runs, None)).fits and free.evidence > 1:
        advice = (
            f"The update acts as a rate of {free.convention.step:.4g}, not the declared "
            f"{runs[0].trace.learning_rate:g}. The rate scales α in both the vote and the update, "
            "and one form's α with the other form's update halves or doubles it."
        )
        cause = Cause("wrong-rate", "ADA-RATE", advice)
        return [each._replace(suspects=(cause,)) for each in slips], at_edges
    # The smallest runs give the input to show, and the largest tell the causes apart.
    telling = slips if len(slips) <= 60 else slips[:50] + slips[-10:]
    replays, convention = inferred.replays, inferred.convention
    named = [
        s._replace(suspects=suspects(runs[s.run], replays[s.run], convention)) for s in telling
    ]
    return named, at_edges


def _arithmetic(run: Run, inferred: Inference) -> Finding:
    form, conventions = describe(inferred.convention, run)
    if inferred.evidence == 0:
        return not_checked("no round has an error between 0 and 1 that differs from chance")
    if inferred.evidence <= inferred.convention.n_free:
        return not_checked(
            f"α is not the textbook's. It would fit {conventions[-1]}, but too few rounds show "
            "that. Record more rounds, or declare learning_rate"
        )
    totals = [sum(map(float, each.weights)) for each in run.trace.rounds or () if each.weights]
    if any(abs(total - 1) > 0.01 + 1e-4 * len(run.y) for total in totals):
        conventions.append("the weights are not normalised")
    return passed(form, conventions=conventions)


def _learner(
    runs: Sequence[Run], replays: list[Replay], *, is_known: bool
) -> tuple[Finding | list[Sighting], Rule | None]:
    trace = runs[0].trace
    if not is_known:
        return not_checked("the arithmetic is wrong, so the learner's weights are unknown"), None
    if runs[0].classes is None:
        return not_checked("AdaBoost.R2 allows any regressor"), None
    if trace.resampled:
        return passed(conventions=["rows are resampled by weight, as declared"]), None
    largest_first = sorted(range(len(runs)), key=lambda k: size_of(runs[k]), reverse=True)
    choices = [choice for k in largest_first for choice in _choices(k, runs[k], replays[k])]
    declared = None if trace.criterion == "squared_error" else trace.criterion
    return judge_choices(choices, declared, real=trace.algorithm == "real_adaboost")


def _choices(k: int, run: Run, replayed: Replay) -> Iterator[Choice]:
    present = run.start > 0
    columns, alphas = sorted_columns(run.X[present]), run.alphas.values
    for m, (state, step) in enumerate(zip(replayed.states, replayed.steps, strict=False)):
        predictions = run.outputs[m] if run.outputs.ndim == 2 else run.outputs[m].argmax(axis=1)
        yield Choice(
            k, m + 1, size_of(run), columns, run.y[present], run.n_classes, state.weights[present],
            predictions[present], bool(alphas[m] < 0) and run.n_classes == 2,
            1e-6 + 2 * state.drift + 2 * float(state.ghost.sum()),
        )  # fmt: skip
        if step.flawless:  # the run is decided, and libraries go on in many ways
            return


def _ending(k: int, run: Run, replayed: Replay, rule: Rule | None) -> Iterator[Sighting]:
    """Whether a flawless learner decides the vote, and the run has the rounds that it should."""
    present, n_rounds, asked = run.start > 0, len(run.outputs), run.trace.n_estimators
    flawless = [m for m, step in enumerate(replayed.steps) if step.flawless]
    wrong = present & (run.final != run.y)
    if run.classes is None:
        wrong &= ~np.isclose(run.final, run.y, rtol=1e-6, atol=0)
    if flawless and wrong.any():
        row = int(np.argmax(wrong))
        what = f"the final prediction for row {row}"
        labels = run.label(run.y[row]), run.label(run.final[row])
        yield Sighting(k, size_of(run), fault(OUTVOTED, flawless[0] + 1, what, *labels))
    if asked is None or asked == n_rounds:
        return
    if n_rounds < asked:
        # Only a learner that is known to find the best stump can be said to have had an edge left.
        is_exact = rule is not None and rule.min_leaf == 1 and not rule.grid
        if not is_exact or flawless or not wrong.any() or replayed.fault:
            return
        weights = replayed.states[-1].weights[present]
        best = least_error(sorted_columns(run.X[present]), run.y[present], weights, run.n_classes)
        if not 1e-3 < best < 0.48 or not replayed.steps[-1].informative:
            return
    found = fault(WRONG_COUNT, min(n_rounds, asked) + 1, "the number of rounds", asked, n_rounds)
    yield Sighting(k, size_of(run), found, (STOPS_AT_ONCE,) if n_rounds == 1 else ())
