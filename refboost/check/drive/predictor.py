"""The weaker check, for an AdaBoost with only fit and predict. It can refute, not certify."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np

from refboost import exact
from refboost.check.drive.calling import Failure, attempt
from refboost.check.drive.cases import Case, case, ordinary_cases, tiny_cases
from refboost.check.drive.implementation import CAUSES
from refboost.check.judge.weak import NOT_BEST
from refboost.check.report import Cause, Fault, Report, failed, fault, not_checked

NOT_FITTED = Cause(
    "does-not-converge", "ADA-BOUND",
    "A stump always has a clear edge on these rows, so the training error must reach 0. "
    "Record a trace to find the step that is wrong.",
)  # fmt: skip
OTHER_ANSWER = NOT_BEST._replace(
    name="wrong-predictions", clause="ADA-LOOP",
    advice="No way of breaking ties gives these predictions. Record a trace to find out why.",
)  # fmt: skip


def predictions_of(fit: Callable[..., Any], arguments: tuple[Any, ...], X: Any) -> Any:
    """`fit` may give a function of X or an object with a predict method. A Failure if it fails."""

    def run() -> Any:
        model = fit(*arguments)
        return np.asarray(getattr(model, "predict", model)(np.array(X))).reshape(len(X))

    return attempt(run)


def check_predictor(fit: Callable[[Any, Any, int], Any], *, criterion: str | None = None) -> Report:
    """Check `fit(X, y, n_estimators)`, which gives a predict function or a fitted estimator.

    Any AdaBoost on stumps must fit some easy sets. With a `criterion`, the predictions must also be
    those of exact stumps at rate 1, for some choice among ties. The best verdict is "too_little".

    Spec: CHECK-OUTSIDE
    """
    criteria, count = [criterion] if criterion else ["error", "gini", "entropy"], 0
    found: Fault | None = None
    for each, must_fit in _cases():
        count += 1
        guesses = predictions_of(
            fit, (np.array(each.X), np.array(each.y), each.n_estimators), each.X
        )
        if isinstance(guesses, Failure):
            if not guesses.is_refusal or must_fit:
                found = fault(
                    CAUSES[guesses.kind], "the run", "the answer", "labels", guesses.message
                )
        elif must_fit and (missed := int((guesses != each.y).sum())):
            found = fault(NOT_FITTED, "the final vote", "the number of missed rows", 0, missed)
        elif not must_fit:
            criteria = [name for name in criteria if _is_possible(each, name, guesses)]
            if criterion and not criteria:
                run = exact.adaboost(each.X, each.y, each.n_estimators, criterion)
                one = [labels[0] for labels in exact.winners(run, (-1, 1))]
                found = fault(OTHER_ANSWER, "the final vote", "the answer", one, guesses.tolist())
        if found:
            vote = failed(replace(found, input=each.as_dict()))
            return Report("fit and predict", 0, count, "data sets", vote=vote)
    outcome = (
        f"those of exact {criteria[0]} stumps"
        if criteria
        else "not those of exact stumps at rate 1"
    )
    note = f"not refuted on {count} data sets; the predictions are {outcome}"
    return Report("fit and predict", 0, count, "data sets", vote=not_checked(note))


def _cases() -> Iterator[tuple[Case, bool]]:
    """Each case, and whether its training error must reach 0."""
    x = np.repeat(np.arange(10), 8)
    corners = np.repeat(list(product((0, 1), repeat=3)), 10, axis=0)
    for sign in (1, -1):
        yield case(x.reshape(-1, 1), np.where(x < 5, sign, -sign), 3), True
    for each in tiny_cases():
        yield each, False
    for each in ordinary_cases():
        for rounds in (1, 2, 3, 5):
            yield case(each.X[:24], each.y[:24], rounds), False
    for sign in (1, -1):
        yield case(corners, np.where(corners @ [1, 1, -1] >= 1, sign, -sign), 1000), True
        yield case(x.reshape(-1, 1), np.where((x // 3) % 2, sign, -sign), 1000), True


def _is_possible(each: Case, criterion: str, guesses: Any) -> bool:
    for run in islice(exact.all_runs(each.X, each.y, each.n_estimators, criterion), 1000):
        # Libraries differ on the constant stump, and on what follows a round without an edge.
        if not run or (criterion == "error" and any(r.stump.split is None for r in run)):
            return True
        allowed = exact.winners(run, (-1, 1))
        if all(g in labels or len(labels) > 1 for g, labels in zip(guesses, allowed, strict=True)):
            return True
    return False
