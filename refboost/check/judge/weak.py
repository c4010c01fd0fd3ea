"""Which rule explains a weak learner's choices.

AdaBoost allows any weak learner, so one that no rule explains is only noted. It is a fault where it
contradicts a declared criterion, tries one polarity only, or ignores the weights.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats
from refboost.analysis.cuts import Columns, class_weights, impurity, side_sums
from refboost.check.report import Cause, Finding, Sighting, fault, not_checked, passed

GRIDS = (10, 20, 50, 100, 9)
LARGEST_LEAF = 20  # libraries that refuse to split small sets draw the line about here
MAX_CELLS = 20_000_000  # rows × features × classes

NOT_BEST = Cause(
    "suboptimal-learner",
    "SPLIT-BEST",
    "The search misses the best stump of the declared criterion.",
)
ONE_SIDED = Cause(
    "one-sided-polarity", "STUMP-ERROR",
    "Every stump points the same way, and the opposite polarity has a lower error. Try both.",
)  # fmt: skip
IGNORED = Cause(
    "weights-ignored", "ADA-LEARNER",
    "The learner gives the same answer whatever the weights. Pass them to it, and use them.",
)  # fmt: skip


class Choice(NamedTuple):
    """One call of a weak learner."""

    run: int
    number: int  # of the round, from 1
    size: tuple[int, ...]
    columns: Columns
    y: Array
    n_classes: int
    weights: Floats
    predictions: Array
    flipped: bool  # whether its α is negative
    tolerance: float


class Rule(NamedTuple):
    criterion: str
    constant: bool = True  # whether the constant stump is a candidate
    min_leaf: int = 1
    grid: int = 0
    only_left: int | None = None  # the one class that it puts on the left

    def __str__(self) -> str:
        name = {"error": "minimum-error", "gini": "Gini", "normalizer": "minimum-Z"}
        return f"{name.get(self.criterion, self.criterion)} stumps" + (
            f" on a grid of {self.grid} steps" if self.grid
            else f" with a minimum leaf of up to {self.min_leaf} rows" if self.min_leaf > 1
            else "" if self.constant else " without the constant stump"
        )  # fmt: skip


def judge_choices(
    choices: Sequence[Choice], declared: str | None, *, real: bool = False
) -> tuple[Finding | list[Sighting], Rule | None]:
    """The finding or the sightings of a fault, and the rule that explains every choice.

    Spec: CHECK-LEARNER
    """
    if not choices:
        return not_checked("there is no round to look at"), None
    if any(choice.columns.order.size * choice.n_classes > MAX_CELLS for choice in choices):
        return not_checked("the table is too large to score every stump"), None
    for rules in _rules(choices, declared, real):
        if alive := _surviving(choices, rules):
            rule = alive[0]
            textbook = rule == Rule(declared or "error")
            return passed(str(rule)) if textbook else passed(conventions=[str(rule)]), rule
    if not real and (sightings := _one_sided(choices) or _ignoring(choices)):
        return sightings, None
    if declared:
        rule = Rule(declared)
        beaten = [choice for choice in choices if not _surviving([choice], [rule])]
        return [_sighting(choice, NOT_BEST, declared) for choice in beaten[:200]], None
    note = (
        "the weak learner is best under no known criterion, which AdaBoost allows: it may use "
        "deeper trees, resampled rows, trimmed weights or a grid of its own"
    )
    return passed(conventions=[note]), None


def least_error(columns: Columns, y: Array, weights: Floats, n_classes: int) -> float:
    """The error of the best stump that is not a constant; 1 if there is none."""
    left, right = side_sums(columns, class_weights(y, weights, n_classes))
    return float(_costs("error", left, right, None)[columns.is_cut].min(initial=1))


def _rules(choices: Sequence[Choice], declared: str | None, real: bool) -> Iterator[list[Rule]]:
    """The plain rules first, and only then those that have a parameter."""
    two_classes = all(choice.n_classes == 2 for choice in choices)
    criteria = ["error", "gini", "entropy"] + ["normalizer"] * (real and two_classes)
    criteria = [declared] if declared else criteria
    no_constant = [Rule("error", constant=False)] if "error" in criteria and two_classes else []
    yield [Rule(criterion) for criterion in criteria] + no_constant
    if declared:
        return
    n_rows = max(len(choice.y) for choice in choices)
    leaf = min(map(_smaller_side, choices))
    plausible = leaf <= n_rows / 4 or (leaf == LARGEST_LEAF > n_rows)
    yield [Rule("error", constant=False, grid=steps) for steps in GRIDS] * two_classes + [
        Rule(criterion, min_leaf=leaf) for criterion in criteria if leaf > 1 and plausible
    ]


def _changes(choice: Choice) -> Bools:
    """The places in each sorted column behind which the prediction changes."""
    in_order = choice.predictions[choice.columns.order]
    return np.asarray(in_order[:, 1:] != in_order[:, :-1])


def _smaller_side(choice: Choice) -> int:
    counts = np.unique(choice.predictions, return_counts=True)[1]
    return min(int(counts.min()), LARGEST_LEAF) if len(counts) > 1 else LARGEST_LEAF


def _costs(criterion: str, left: Floats, right: Floats, only_left: int | None) -> Floats:
    if criterion != "error" or len(left) > 2:
        return impurity(criterion, left) + impurity(criterion, right)
    opposite = np.stack([left[1] + right[0], left[0] + right[1]])  # by the class on the left
    return np.asarray(opposite.min(axis=0) if only_left is None else opposite[only_left])


def _allowed(columns: Columns, rule: Rule) -> Bools:
    n, values = columns.order.shape[1], columns.values
    allowed = columns.is_cut & (
        np.minimum(np.arange(1, n), np.arange(n - 1, 0, -1)) >= rule.min_leaf
    )
    if rule.grid:
        with np.errstate(all="ignore"):
            steps = (values - values[:, :1]) / (values[:, -1:] - values[:, :1]) * rule.grid
        cell = np.ceil(steps - 1e-9)
        allowed &= cell[:, 1:] > cell[:, :-1]
    return np.asarray(allowed)


def _surviving(choices: Sequence[Choice], rules: list[Rule]) -> list[Rule]:
    for choice in choices:
        if not rules:
            break
        rules = _explaining(choice, rules)
    return rules


def _explaining(choice: Choice, rules: list[Rule]) -> list[Rule]:
    """The rules under which the predictions are those of a best stump."""
    terms = class_weights(choice.y, choice.weights, choice.n_classes)
    left, right = side_sums(choice.columns, terms)
    changes, totals = _changes(choice), terms.sum(axis=1)
    n_changes = changes.sum(axis=1, keepdims=True)
    own_cuts = (n_changes == 0) | ((n_changes == 1) & changes)
    is_constant, tolerance = not changes.any(), choice.tolerance
    error = float(choice.weights @ (choice.predictions != choice.y))
    first = choice.predictions[choice.columns.order[:, 0]]
    costs_of = cache(lambda criterion, only_left: _costs(criterion, left, right, only_left))

    def explains(rule: Rule) -> bool:
        allowed, costs = _allowed(choice.columns, rule), costs_of(rule.criterion, rule.only_left)
        least, own = costs[allowed].min(initial=np.inf), own_cuts & allowed
        if rule.criterion == "error":
            if rule.only_left is not None:
                own &= (first == rule.only_left)[:, None]
            least = min(least, 1 - totals.max()) if rule.constant else least
            achieved = 1 - error if choice.flipped and rule.only_left is None else error
            return bool((is_constant or own.any()) and achieved <= least + tolerance)
        if is_constant and (not allowed.any() or totals.max() >= 1 - tolerance):
            return bool(error <= 1 - totals.max() + tolerance)
        best = own & (costs <= least + 4 * tolerance)
        # Each side has its heaviest class if, and only if, no other labels would miss less.
        least_misses = impurity("error", left[:, best]) + impurity("error", right[:, best])
        return bool((error <= least_misses + tolerance).any())

    return list(filter(explains, rules))


def _error_and_best(choice: Choice) -> tuple[float, float]:
    error = float(choice.weights @ (choice.predictions != choice.y))
    best = least_error(choice.columns, choice.y, choice.weights, choice.n_classes)
    return 1 - error if choice.flipped else error, best


def _clearly_beaten(choices: Sequence[Choice], rounds_seen: int) -> list[Choice]:
    """Those that a stump beats, if there is too much of that for a learner that resamples."""
    regrets = [np.subtract(*_error_and_best(choice)) - choice.tolerance for choice in choices]
    luck = sum(max(r, 0) / np.linalg.norm(c.weights) for c, r in zip(choices, regrets, strict=True))
    beaten = [choice for choice, regret in zip(choices, regrets, strict=True) if regret > 0]
    return beaten if rounds_seen >= 3 or luck > 1.5 else []


def _one_sided(choices: Sequence[Choice]) -> list[Sighting]:
    if any(choice.n_classes > 2 for choice in choices) or _repeats(choices, at_least=2):
        return []
    for grid in (0, *GRIDS):
        rules = [Rule("error", constant=False, grid=grid, only_left=side) for side in (0, 1)]
        if _surviving(choices, rules):
            both_sides = [Rule("error", constant=False, grid=grid)]
            worse = [choice for choice in choices if not _explaining(choice, both_sides)]
            return [_sighting(c, ONE_SIDED, "error") for c in _clearly_beaten(worse, len(choices))]
    return []


def _repeats(choices: Sequence[Choice], at_least: int) -> bool:
    """Whether each run repeats its first answer, though a stump of the same polarity is better."""
    firsts = {choice.run: choice.predictions for choice in reversed(choices)}
    same = all((choice.predictions == firsts[choice.run]).all() for choice in choices)
    one_sided = [Rule("error", constant=False, only_left=side) for side in (0, 1)]
    two_classes = all(choice.n_classes == 2 for choice in choices)
    return (
        same and len(choices) >= at_least and not (two_classes and _surviving(choices, one_sided))
    )


def _ignoring(choices: Sequence[Choice]) -> list[Sighting]:
    if not _repeats(choices, at_least=2):
        return []
    later = [choice for choice in choices if choice.number > 1]
    return [_sighting(c, IGNORED, "error") for c in _clearly_beaten(later, len(choices) + 1)]


def _sighting(choice: Choice, cause: Cause, criterion: str) -> Sighting:
    terms = class_weights(choice.y, choice.weights, choice.n_classes)
    if criterion == "error":
        found, best = _error_and_best(choice)
        best = min(best, 1 - terms.sum(axis=1).max()) if cause == NOT_BEST else best
    else:
        sides = terms @ (choice.predictions[:, None] == np.unique(choice.predictions))
        found = float(impurity(criterion, sides).sum())
        costs = _costs(criterion, *side_sums(choice.columns, terms), None)
        best = float(costs[choice.columns.is_cut].min(initial=found))
    what = f"the learner's weighted {criterion}" + (
        "" if best < found else ", as a labelled stump,"
    )
    return Sighting(
        choice.run, (*choice.size, choice.number), fault(cause, choice.number, what, best, found)
    )
