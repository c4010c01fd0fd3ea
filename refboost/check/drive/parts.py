"""Checking one part of an implementation by itself: one of the six functions, or a weak learner."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from refboost._base import Floats
from refboost.check.drive.calling import Failure, attempt
from refboost.check.drive.cases import Case, edge_cases, ordinary_cases, tiny_cases
from refboost.check.drive.function_cases import CLAUSES, GENERAL_FAULTS, MISTAKES, Example, examples
from refboost.check.judge.samples import sample_fault
from refboost.check.judge.stumps import Choice, candidates_of
from refboost.check.judge.weak import judge_choices
from refboost.check.report import Fault, Finding, Report, clearest, failed, fault, passed
from refboost.inputs.arguments import one_of
from refboost.learners.outputs import signs
from refboost.learners.protocol import Learner
from refboost.numerics.generator import uniforms


def check_function(name: str, function: Callable[..., Any]) -> Report:
    """Check your version of one of the six functions. It takes refboost's arguments, in order.

    Spec: CHECK-PARTS
    """
    one_of("name", name, CLAUSES)
    if name == "bootstrap_sample":
        return Report(name, 200, 200, "samples", _samples(function))
    ordinary, edges = ([e for e in examples(name) if e.is_edge == edge] for edge in (False, True))
    quarter = attempt(function, 0.25) if name == "alpha" else None
    scale = 2 if isinstance(quarter, float) and abs(quarter - math.log(3)) < 1e-4 else 1
    findings = []
    for group in (ordinary, edges):
        results = [_try(name, function, each, scale) for each in group]
        faults = [each for each in results if isinstance(each, Fault)]
        conventions = [each for each in results if isinstance(each, str)]
        conventions += ["α is ln, not ½ ln"] * (scale == 2 and group is ordinary)
        findings.append(failed(faults[0]) if faults else passed(conventions=conventions))
    total = len(ordinary) + len(edges)
    return Report(name, total, total, "inputs", findings[0], edge_cases=findings[1])


def _try(
    name: str, function: Callable[..., Any], example: Example, scale: int
) -> Fault | str | None:
    """A fault, a convention, or None."""
    given = list(example.arguments.values())
    arguments = [np.array(value) if isinstance(value, list) else value for value in given]
    dtype = None if name == "vote" else np.float64
    found = attempt(lambda: np.asarray(function(*arguments), dtype=dtype))
    cause, expected = example.exposes, example.expected
    if not all(map(np.array_equal, arguments, given)):
        cause, found = "changes-its-arguments", "changed input"
    elif isinstance(found, Failure):
        cause, found = cause if cause == "unguarded-zero-error" else found.kind, found.message
    elif name == "vote":
        pairs: Any = (
            zip(found.tolist(), expected, strict=True)
            if found.shape == (len(expected),)
            else [(0, [])]
        )
        if all(label in best or (label == 0 and len(best) > 1) for label, best in pairs):
            return None
    elif found.shape == np.shape(expected):
        expected = scale * np.array(expected)
        if np.allclose(found, expected, rtol=1e-5, atol=1e-7):
            return None
        if name == "alpha" and example.is_edge and found * np.sign(expected) > 3:
            return f"a perfect learner gets α = {abs(found):.4g}"
        if example.exposes == "missing-normaliser":
            return "the weights must already sum to 1"
        if example.exposes == "overflow":
            return "the update overflows at an α of 800"
    if cause == "overflow" or (
        cause in MISTAKES and not _is_acted_out(MISTAKES[cause], given, found)
    ):
        cause = GENERAL_FAULTS[name]
    found, expected = (v.tolist() if isinstance(v, np.ndarray) else v for v in (found, expected))
    result = fault(cause, name, "the result", expected, found)
    return replace(result, clause=CLAUSES[name], input=example.arguments)


def _is_acted_out(mistake: Callable[..., Any], given: list[Any], found: Any) -> bool:
    with np.errstate(all="ignore"):
        results = np.asarray(mistake(*map(np.array, given)))
    is_numbers = found.dtype.kind in "fiu"
    return is_numbers and any(r.shape == found.shape and np.allclose(r, found) for r in results)


def _samples(function: Callable[..., Any], n: int = 20) -> Finding:
    cause = "wrong-sample"
    samples = {}
    for seed in range(200):
        first, again = (attempt(lambda: np.asarray(function(n, seed))) for _ in range(2))  # noqa: B023
        step = f"bootstrap_sample({n}, {seed})"
        if isinstance(first, Failure):
            return failed(fault(cause, step, "the result", "row indices", first.message))
        if first.ndim != 1 or first.dtype.kind not in "iu" or not np.isin(first, range(n)).all():
            return failed(fault(cause, step, "the result", "row indices", first.tolist()))
        if not np.array_equal(first, again):
            return failed(fault(cause, step, "a second call's result", first.tolist(), again))
        samples[seed] = first.astype(np.int64)
    found = sample_fault(samples, np.full(n, 1 / n), bootstrap=True, size=n)
    return failed(found) if found else passed("the samples are as chance would give them")


def check_learner(learner: Learner, *, criterion: str | None = None) -> Report:
    """Check a two-class weak learner, `learner(X, y)(weights, seed)(X_new)`, on labels −1 and +1.

    With a `criterion`, it must find a best stump under it.

    Spec: CHECK-PARTS
    """
    if criterion is not None:
        one_of("criterion", criterion, ("error", "gini", "entropy"))
    cases = [*ordinary_cases(), *tiny_cases(), *edge_cases()]
    choices: list[Choice] = []
    for k, each in enumerate(cases):
        for result in _choices(k, each, learner):
            if isinstance(result, Fault):
                return Report(
                    "learner", len(choices), len(choices) + 1, "fits", edge_cases=failed(result)
                )
            choices.append(result)
    finding, _ = judge_choices(choices, criterion)
    if not isinstance(finding, Finding):
        best = clearest(finding)
        given = _input(cases[best.run], _weights(cases[best.run], best.fault.round or 1))
        finding = failed(replace(best.fault, step="the fit", round=None, input=given))
    protocol = passed("it keeps to the protocol")
    return Report(
        "learner", len(choices), len(choices), "fits", learner=finding, edge_cases=protocol
    )


def _weights(each: Case, number: int) -> Floats:
    """Equal at first, then ever more uneven."""
    weights = np.ceil(8 * uniforms(number, len(each.y)) + 1e-9) ** (number - 1)
    return np.asarray(weights / weights.sum())


def _input(each: Case, weights: Floats) -> dict[str, Any]:
    return {"X": each.as_dict()["X"], "y": list(each.y), "weights": weights.tolist()}


def _choices(k: int, each: Case, learner: Learner) -> Iterator[Choice | Fault]:
    candidates = candidates_of(np.array(each.X))
    for number in (1, 2, 3):
        X, y, weights = np.array(each.X), np.array(each.y), _weights(each, number)

        def answer() -> Any:
            return signs(learner(X, y)(weights, 7), X, 2)  # noqa: B023

        first, again, problem = attempt(answer), attempt(answer), None
        if isinstance(first, Failure):
            problem = "crash", "the answer", "labels of −1 and +1", first.message
        elif not all(
            [
                np.array_equal(X, each.X),
                np.array_equal(y, each.y),
                np.array_equal(weights, _weights(each, number)),
            ]
        ):
            problem = "changes-its-arguments", "each argument", "left as it was", "changed"
        elif not np.array_equal(first, again):
            problem = "ignores-its-seed", "a second fit with the same seed", "the same", "not"
        if problem:
            found = fault(problem[0], "the fit", *problem[1:])
            yield replace(found, input=_input(each, _weights(each, number)))
            return
        yield Choice(
            k,
            number,
            each.size,
            candidates,
            (y + 1) // 2,
            2,
            weights,
            (first + 1) // 2,
            False,
            1e-6,
        )
