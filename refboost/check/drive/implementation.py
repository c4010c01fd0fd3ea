"""Driving an AdaBoost implementation with many data sets, and shrinking what it gets wrong."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from refboost import exact
from refboost.check.drive.calling import Failure, attempt
from refboost.check.drive.cases import (
    Case,
    case,
    edge_cases,
    generated_cases,
    ordinary_cases,
    simpler,
    tiny_cases,
)
from refboost.check.judge.boosting import judge_boosting
from refboost.check.judge.replay import UNGUARDED
from refboost.check.report import Cause, Report, Sighting, clearest, failed, fault
from refboost.check.trace.format import TraceError, read_trace
from refboost.check.trace.runs import Run, run_of
from refboost.inputs.arguments import real_number, whole_number

# Answers cases in order, each with a mapping or a Failure. It may stop after a Failure.
Answerer = Callable[[Sequence[Case]], Iterator[Any]]

CAUSES = {
    "crash": Cause("crash", "ADA-LOOP", "The implementation fails on valid input."),
    "hang": Cause("hang", "ADA-LOOP", "A loop does not end, or the time limit is too short."),
    "garbage": Cause("garbage", "CHECK-FORMAT", 'The answer must hold "rounds" and "predictions".'),
}
NO_SPLIT = Cause("empty-child", "TREE-STOP", "Nothing separates these rows. Give a constant.")
NO_EDGE = Cause(
    "unguarded-no-edge", "ADA-NO-EDGE", "No stump has an edge. Stop, or refuse clearly."
)


class Evidence(NamedTuple):
    runs: list[Run]
    crashes: list[Sighting]
    refusals: int


def check_implementation(
    run: Callable[[Any, Any, int], Mapping[str, Any]],
    *,
    examples: int = 100,
    seed: int = 0,
    time_limit: float = 10,
    **settings: Any,
) -> Report:
    """Check `run(X, y, n_estimators)`, which gives a trace's "rounds" and "predictions".

    X is a float array and y holds −1 and +1. `examples` data sets come from Hypothesis, on top of
    the fixed ones. Keywords such as `criterion` or `learning_rate` hold every run to them.
    """
    if not callable(run):
        raise ValueError(f"run is {run!r}. Pass a function of (X, y, n_estimators).")
    time_limit = real_number("time_limit", time_limit, 0.001, 1e6)

    def answers(cases: Sequence[Case]) -> Iterator[Any]:
        for each in cases:
            arguments = np.array(each.X), np.array(each.y), each.n_estimators
            yield attempt(run, *arguments, time_limit=time_limit)

    return drive(answers, examples, seed, settings)


def drive(answerer: Answerer, examples: int, seed: int, settings: dict[str, Any]) -> Report:
    """Spec: CHECK-DRIVE"""
    _, unknown = read_trace(
        {"algorithm": "adaboost", "X": [], "y": [], "predictions": []} | settings
    )
    if unknown:
        raise ValueError(f"{unknown[0][2:]} is not a setting of a trace. Check its spelling.")
    generated = generated_cases(
        whole_number("examples", examples, 0), whole_number("seed", seed, 0)
    )
    evidence = Evidence([], [], 0)
    for cases in (ordinary_cases(), list(tiny_cases()), edge_cases(), generated):
        evidence = _with(evidence, cases, answerer, settings)
    report = _judge(evidence)
    tried: set[Case] = set()
    # Each simpler input joins the evidence, and a report shows the smallest run with the fault.
    for _ in range(40):
        shown = [
            case(**found.input) for found in report.faults if found.input and found.name != "hang"
        ]
        fresh = [other for each in shown for other in simpler(each) if other not in tried]
        if not fresh:
            break
        tried.update(fresh)
        evidence = _with(
            evidence, sorted(set(fresh), key=lambda c: (c.size, c)), answerer, settings
        )
        report = _judge(evidence)
    notes = [f"{len(evidence.runs)} runs were replayed"]
    notes += [f"{evidence.refusals} data sets that may offer no edge were refused"] * bool(
        evidence.refusals
    )
    return replace(report, notes=tuple(notes))


def _with(
    evidence: Evidence, cases: Sequence[Case], answerer: Answerer, settings: dict[str, Any]
) -> Evidence:
    runs, crashes, refusals = list(evidence.runs), list(evidence.crashes), evidence.refusals
    if sum(each.fault.name == "hang" for each in crashes) >= 2:
        return evidence
    for each, answer in zip(cases, answerer(cases), strict=False):
        result = answer if isinstance(answer, Failure) else _run_or_failure(each, answer, settings)
        if isinstance(result, Run):
            runs.append(result)
        elif result.is_refusal and _may_have_no_edge(each):
            refusals += 1
        else:
            crashes.append(_crash(each, result))
            if result.kind == "hang":
                break
    return Evidence(runs, crashes, refusals)


def _run_or_failure(each: Case, answer: Any, settings: dict[str, Any]) -> Run | Failure:
    if not isinstance(answer, Mapping):
        return Failure("garbage", f"a {type(answer).__name__}")
    if "refused" in answer:
        return Failure("crash", f"a refusal ({answer['refused']})", is_refusal=True)
    try:
        trace = {**answer, **settings, **each.as_dict()}
        if trace.get("algorithm") not in ("samme", "real_adaboost"):
            trace["algorithm"] = "adaboost"
        return run_of(read_trace(trace)[0])
    except TraceError as cause:
        return Failure("garbage", f"an unreadable answer: {cause}")


def _least_error(each: Case, *, with_constant: bool) -> float:
    splits = exact.all_splits(each.X)
    errors = [np.mean(np.array(exact.Stump(s, 1, -1).predict(each.X)) != each.y) for s in splits]
    errors += [np.mean(np.array(each.y) > 0)] * with_constant
    return float(min((min(error, 1 - error) for error in errors), default=0.5))


def _may_have_no_edge(each: Case) -> bool:
    """For a learner without the constant stump, or for one that will not split so few rows."""
    return _least_error(each, with_constant=False) == 0.5 or (sum(each.y) == 0 and len(each.y) < 20)


def _crash(each: Case, failure: Failure) -> Sighting:
    cause = CAUSES[failure.kind]
    suspects = []
    if failure.kind != "hang":
        least = _least_error(each, with_constant=True)
        suspects += [UNGUARDED] * (least == 0) + [NO_SPLIT] * (len(set(each.X)) < len(each.X))
        suspects += [NO_EDGE] * (least == 0.5)
    found = fault(cause, "the run", "the answer", "a trace", failure.message)
    return Sighting(-1, each.size, replace(found, input=each.as_dict()), tuple(suspects))


def _judge(evidence: Evidence) -> Report:
    runs, crashes = evidence.runs, evidence.crashes
    # A special cause must cover every crash, and leave ordinary data alone.
    shared = (
        set.intersection(*(set(each.suspects) for each in crashes)) if crashes and runs else set()
    )
    crashes = [
        each._replace(suspects=tuple(c for c in each.suspects if c in shared)) for each in crashes
    ]
    if runs:
        return judge_boosting(runs, crashes=crashes, show_input=True)
    return Report("adaboost", 0, 0, "rounds", edge_cases=failed(clearest(crashes).fault))
