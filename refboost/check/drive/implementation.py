"""Driving an implementation with many data sets, and shrinking what it gets wrong."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from refboost.check.drive.calling import AdapterError, Answerer, Failure, attempt
from refboost.check.drive.cases import Case, Suite, case, simpler, suite_for
from refboost.check.drive.crashes import Crash, edge_case_behind, may_have_no_edge, symptoms_of
from refboost.check.drive.predictor import judge_predictions
from refboost.check.judge.verdicts import judge_runs
from refboost.check.report import Report, clearest, could_not_run, failed
from refboost.check.trace.algorithms import ALGORITHMS
from refboost.check.trace.format import TraceError, read_trace
from refboost.check.trace.runs import Run, run_of
from refboost.inputs.arguments import real_number, whole_number

FEW_ROWS = 20  # a learner that resamples, or will not split so few rows, may find no edge in them
MAX_DIAGNOSES = 4  # kinds of crash; each costs up to four more runs
SHRINKING_RUNS = {False: 1500, True: 60}  # by `quick`
PLAINEST = {"rounds": "adaboost", "members": "bagging", "nodes": "tree"}  # for each kind of steps


class Evidence(NamedTuple):
    runs: dict[Case, Run]
    crashes: list[Crash]
    refusals: list[Crash]  # of data that may offer no edge
    causes: dict[object, str | None]  # of each kind of crash


def check_implementation(
    run: Callable[[Any, Any, int], Mapping[str, Any]],
    *,
    examples: int = 100,
    seed: int = 0,
    time_limit: float = 10,
    **settings: Any,
) -> Report:
    """Check `run(X, y, n_estimators)`, which gives a trace's steps and its "predictions".

    X is a float array. y holds −1 and +1 for AdaBoost, and else class numbers or targets.
    `examples` data sets come from Hypothesis, on top of the fixed ones, and `quick=True` takes few
    of those. Keywords such as `algorithm`, `task` or `criterion` hold every run to them.
    `n_classes=2` is for a tree or an ensemble that takes no more.
    """
    if not callable(run):
        raise ValueError(f"run is {run!r}. Pass a function of (X, y, n_estimators).")
    time_limit = real_number("time_limit", time_limit, 0.001, 1e6)

    def answers(cases: Sequence[Case]) -> Iterator[Any]:
        _require_three_arguments(run)
        for each in cases:
            arguments = np.array(each.X), np.array(each.y), each.n_estimators
            yield attempt(run, *arguments, time_limit=time_limit)

    return drive(answers, examples=examples, seed=seed, **settings)


def _require_three_arguments(run: Callable[..., Any]) -> None:
    try:
        with suppress(ValueError):  # a compiled function may have no signature
            inspect.signature(run).bind("X", "y", "n_estimators")
    except TypeError as cause:
        raise AdapterError(f"It must take (X, y, n_estimators): {cause}.") from None


def drive(
    answerer: Answerer,
    *,
    examples: int = 100,
    seed: int = 0,
    quick: bool = False,
    n_classes: int | None = None,
    **settings: Any,
) -> Report:
    """Without an `algorithm`, the first answer says which it is.

    Spec: CHECK-DRIVE
    """
    blank = {"algorithm": "adaboost", "X": [], "y": [], "predictions": []}
    declared, unknown = read_trace(blank | settings)
    if unknown:
        raise ValueError(f"{unknown[0][2:]} is not a setting of a trace. Check its spelling.")
    examples, seed = whole_number("examples", examples, 0), whole_number("seed", seed, 0)
    n_classes = None if n_classes is None else whole_number("n_classes", n_classes, 2, 10)
    name = declared.algorithm
    try:
        suite = suite_for(declared, n_classes, examples, seed, quick)
        answers = answerer(suite.ordinary)
        first = next(answers)
        fields = first if isinstance(first, Mapping) else {}
        if "algorithm" not in settings and (claimed := _algorithm_of(fields)) != name:
            settings |= {"algorithm": claimed, "n_classes": n_classes}
            return drive(answerer, examples=examples, seed=seed, quick=quick, **settings)
        if "predictions" in fields and not fields.keys() & PLAINEST.keys():
            settings |= {"n_classes": n_classes} if n_classes else {}
            return judge_predictions(answerer, name, settings)
        settings |= {"algorithm": name, "task": suite.task}
        evidence = Evidence({}, [], [], {})
        _collect(evidence, suite.ordinary, chain([first], answers), settings)
        return _driven(evidence, suite, answerer, settings, SHRINKING_RUNS[bool(quick)])
    except AdapterError as cause:
        return could_not_run(name, str(cause))


def _algorithm_of(answer: Mapping[str, Any]) -> str:
    names = [str(answer.get("algorithm")).lower(), *(PLAINEST[k] for k in PLAINEST if k in answer)]
    return next((name for name in names if name in ALGORITHMS), "adaboost")


def _driven(
    evidence: Evidence, suite: Suite, answerer: Answerer, settings: dict[str, Any], budget: int
) -> Report:
    def ask(cases: Sequence[Case]) -> Report:
        hangs = [each.case for each in evidence.crashes if each.failure.kind == "hang"]
        if cases and len(hangs) < 2 and not set(hangs) & set(suite.ordinary):  # they are slow
            _collect(evidence, cases, answerer(cases), settings)
        return _judge(evidence, suite, answerer, settings["algorithm"])

    if not evidence.runs and all(each.failure.kind == "garbage" for each in evidence.crashes):
        raise AdapterError(f"Its answer is {evidence.crashes[0].failure.message}.")
    report, tried = ask(suite.others), {*suite.ordinary, *suite.others}
    # Each simpler input joins the evidence, and a report shows the smallest run with the fault.
    while evidence.runs and suite.can_shrink:
        shown = [case(**f.input) for f in report.faults if f.input and f.name != "hang"]
        fresh = sorted(
            {c for each in shown for c in simpler(each)} - tried, key=lambda c: (c.size, c)
        )
        if not (fresh := fresh[:budget]):
            break
        tried.update(fresh)
        report, budget = ask(fresh), budget - len(fresh)
    notes = [f"{len(evidence.runs)} runs were verified"]
    if evidence.refusals:
        notes.append(f"{len(evidence.refusals)} data sets that may offer no edge were refused")
    return report.with_notes(*notes)


def _collect(
    evidence: Evidence, cases: Sequence[Case], answers: Iterator[Any], settings: dict[str, Any]
) -> None:
    for each, answer in zip(cases, answers, strict=False):
        result = answer if isinstance(answer, Failure) else _run_or_failure(each, answer, settings)
        if isinstance(result, Run):
            evidence.runs[each] = result
        elif result.is_refusal and (len(each.y) < FEW_ROWS or may_have_no_edge(each)):
            evidence.refusals.append(Crash(each, result))
        elif result.lacks_package and not evidence.runs:
            raise AdapterError(result.message)
        else:
            evidence.crashes.append(Crash(each, result))
            if result.kind == "hang":
                break


def _run_or_failure(each: Case, answer: Any, settings: dict[str, Any]) -> Run | Failure:
    if not isinstance(answer, Mapping):
        return Failure("garbage", f"a {type(answer).__name__}, not a mapping")
    if "refused" in answer:
        return Failure("crash", f"a refusal ({answer['refused']})", is_refusal=True)
    try:
        return run_of(read_trace({**answer, **settings, **each.as_dict()})[0])
    except TraceError as cause:
        return Failure("garbage", f"unreadable: {str(cause).rstrip('.')}")


def _judge(evidence: Evidence, suite: Suite, answerer: Answerer, name: str) -> Report:
    runs, crashes, refusals, causes = evidence
    for kind in dict.fromkeys(each.kind for each in crashes):
        if kind not in causes and len(causes) < MAX_DIAGNOSES:
            alike = [each for each in crashes if each.kind == kind]
            is_boosting = ALGORITHMS[name].steps == "rounds"
            causes[kind] = edge_case_behind(alike, answerer, is_boosting=is_boosting)
    usual, at_edges = symptoms_of(crashes, causes, suite.ordinary)
    if runs:
        ordinary = [k for k, each in enumerate(runs) if each in suite.ordinary]
        doubtful = [
            each.symptom() for each in refusals if not usual and not may_have_no_edge(each.case)
        ]
        report = judge_runs(list(runs.values()), ordinary, at_edges, doubtful)
    else:
        report, usual = Report(name, 0, 0, "runs"), usual or at_edges
    return replace(report, running=failed(clearest(usual).fault)) if usual else report
