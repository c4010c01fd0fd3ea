"""Probing bagging and forests from outside, with data on which `predict` shows their draws."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from refboost.check.drive.calling import Failure
from refboost.check.drive.implementation import NO_SPLIT
from refboost.check.drive.predictor import predictions_of
from refboost.check.judge.chance import odd_one_out
from refboost.check.judge.samples import BIASED, NO_BOOTSTRAP, NO_REPLACEMENT, ONE_SEED
from refboost.check.judge.trees import BIASED_DRAW
from refboost.check.report import Cause, Fault, Finding, Report, failed, fault, passed

Fit = Callable[[Any, Any, int, int], Any]
N_ROWS, N_SEEDS, N_FEATURES = 40, 100, 4
CRASH = Cause("crash", "BAG-LOOP", "The implementation fails on valid input.")


class _ProbeError(Exception):
    def __init__(self, found: Fault) -> None:
        self.fault = found


def probe_bagging(fit: Fit) -> Report:
    """Probe `fit(X, y, n_estimators, seed)`, which bags full classification trees.

    It gives a predict function or a fitted estimator. Like every check from outside, this can
    refute but not certify, so the best verdict is "too_little".

    Spec: CHECK-OUTSIDE
    """
    return _probe("bagging", fit, {"arithmetic": _bags, "edge_cases": _inseparable})


def probe_forest(fit: Fit) -> Report:
    """`probe_bagging`, and the feature draws too. The forest must draw one feature a split."""
    return _probe(
        "forest", fit, {"arithmetic": _bags, "learner": _draws, "edge_cases": _inseparable}
    )


def _probe(subject: str, fit: Fit, probes: dict[str, Callable[[Fit], Finding]]) -> Report:
    findings: dict[str, Any] = {}
    for aspect, probe in probes.items():
        try:
            findings[aspect] = probe(fit)
        except _ProbeError as crash:
            findings[aspect] = failed(crash.fault)
    return Report(subject, 0, len(probes), "probes", notes=("probes cannot certify",), **findings)


def _ask(
    fit: Fit, X: Any, y: Any, n_estimators: int, seed: int, rows: Any, cause: Cause = CRASH
) -> Any:
    arguments = np.array(X, dtype=np.float64), np.array(y), n_estimators, seed
    guesses = predictions_of(fit, arguments, np.array(rows, dtype=np.float64))
    if isinstance(guesses, Failure):
        step = f"{n_estimators} members on {len(y)} rows with seed {seed}"
        raise _ProbeError(fault(cause, step, "the answer", "labels", guesses.message))
    return guesses


def _bags(fit: Fit) -> Finding:
    """Each row is a class of its own, so a full tree is right on just the rows that it drew."""
    y = np.arange(N_ROWS)
    X = y.reshape(-1, 1)
    bags = np.array([_ask(fit, X, y, 1, seed, X) == y for seed in range(N_SEEDS)])
    chance, sizes = 1 - (1 - 1 / N_ROWS) ** N_ROWS, bags.sum(axis=1)
    what, usual = "the mean number of distinct rows in a bag", f"about {chance * N_ROWS:.1f}"
    if np.ptp(sizes) == 0 and (bags.all() or (bags != bags[0]).any()):
        cause = NO_BOOTSTRAP if bags.all() else NO_REPLACEMENT
        return failed(fault(cause, "member 0", what, f"{usual}, varying", f"always {sizes[0]}"))
    # In a vote of many members a row's own class wins, unless they all share one bag.
    known = int((_ask(fit, X, y, 200, 0, X) == y).sum())
    if known < 0.85 * N_ROWS:
        return failed(fault(ONE_SEED, "200 members", "the number of rows they know", N_ROWS, known))
    if (bags == bags[0]).all():
        return passed(conventions=["the seed is ignored, so the bags were not tested"])
    if odd_one_out([bags.sum()], [chance * bags.size], bags.size) is not None:
        return failed(fault(BIASED, "member 0", what, usual, float(sizes.mean())))
    counts = bags.sum(axis=0)
    if (row := odd_one_out(counts, np.full(N_ROWS, chance * N_SEEDS), N_SEEDS)) is not None:
        what = f"the number of {N_SEEDS} bags that hold row {row}"
        return failed(fault(BIASED, "member 0", what, f"about {chance * N_SEEDS:.0f}", counts[row]))
    return passed("the bags are as bootstrap samples would be")


def _draws(fit: Fit) -> Finding:
    """With identical columns, a row that is 1 in one column shows whether the root drew it."""
    y = np.tile([0, 1], N_ROWS // 2)
    X, trials = np.repeat(y[:, None], N_FEATURES, axis=1), 3 * N_SEEDS
    roots = np.array([_ask(fit, X, y, 1, seed, np.eye(N_FEATURES)) == 1 for seed in range(trials)])
    counts, expected = roots.sum(axis=0), np.full(N_FEATURES, trials / N_FEATURES)
    if (feature := odd_one_out(counts, expected, trials)) is not None:
        what = f"the number of {trials} roots that split on feature {feature}"
        return failed(
            fault(BIASED_DRAW, "the root", what, f"about {expected[0]:.0f}", counts[feature])
        )
    corners = np.array(list(product((0, 1), repeat=2)))
    X, both = np.tile(corners, (N_ROWS, 1)), corners.all(axis=1)
    if any(
        (_ask(fit, X, X.all(axis=1) * 1, 1, seed, corners) == both).all() for seed in range(N_SEEDS)
    ):
        return passed("features are drawn evenly, and afresh at each node")
    return passed(conventions=["features are drawn for each tree: that is random subspaces"])


def _inseparable(fit: Fit) -> Finding:
    X, y = [[0]] * N_ROWS + [[1]] * N_ROWS, [0, 1] * N_ROWS
    _ask(fit, X, y, 5, 0, X, NO_SPLIT)
    return passed("rows that nothing separates make a leaf")
