"""Every split of a table, each scored afresh from the definition of its criterion."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from .arithmetic import (
    PRECISE,
    decimal,
    fractions,
    heaviest,
    normalized,
    plain,
    totals_by_label,
)

CRITERIA = ("error", "gini", "entropy", "squared_error")
LOGARITHM_NOISE = Fraction(1, 10**50)  # entropies that are closer than this are equal


class Split(NamedTuple):
    """x ≤ threshold goes left. An infinite threshold parts the present from the missing values."""

    feature: int
    threshold: Fraction | float
    missing_left: bool | None  # None where no row is missing

    def goes_left(self, row: Sequence[Any]) -> bool:
        value = plain(row[self.feature])
        return bool(self.missing_left if math.isnan(value) else value <= self.threshold)


class Stump(NamedTuple):
    split: Split | None  # None for a constant
    left: Any
    right: Any

    def predict(self, X: Iterable[Sequence[Any]]) -> list[Any]:
        split = self.split
        return [self.left if split is None or split.goes_left(row) else self.right for row in X]


class Rows(NamedTuple):
    """Rows of positive weight. The others are absent."""

    X: list[Sequence[Any]]
    y: list[Any]
    weights: list[Fraction]

    def side(self, split: Split, *, left: bool) -> "Rows":
        kept = [i for i, row in enumerate(self.X) if split.goes_left(row) == left]
        return Rows(*([field[i] for i in kept] for field in self))  # type: ignore[arg-type]


def present_rows(X: Iterable[Sequence[Any]], y: Iterable[Any], weights: Iterable[Any]) -> Rows:
    kept = [row for row in zip(X, map(plain, y), normalized(weights), strict=True) if row[2] > 0]
    return Rows([row[0] for row in kept], [row[1] for row in kept], [row[2] for row in kept])


def mean(y: Iterable[Any], weights: Iterable[Any]) -> Fraction:
    return sum((w * t for w, t in zip(normalized(weights), fractions(y), strict=True)), Fraction(0))


def impurity(y: Sequence[Any], weights: Iterable[Any], criterion: str) -> Fraction:
    """The weight of some rows times their error, Gini index, entropy in nats, or variance."""
    if criterion not in CRITERIA:
        raise ValueError(f"criterion is {criterion!r}. Pass one of {CRITERIA}.")
    exact = fractions(weights)
    if criterion == "squared_error":
        centre = mean(y, exact)
        return sum(exact) * mean([(target - centre) ** 2 for target in fractions(y)], exact)
    shares = [share for share in totals_by_label(y, normalized(exact)).values() if share > 0]
    if criterion == "error":
        return sum(exact) * (1 - max(shares))
    if criterion == "gini":
        return Fraction(sum(exact) * sum(share * (1 - share) for share in shares))
    logs = [Fraction(decimal(share).ln(PRECISE)) for share in shares]
    return Fraction(-sum(exact) * sum(p * log for p, log in zip(shares, logs, strict=True)))


def all_splits(X: Sequence[Sequence[Any]]) -> Iterator[Split]:
    """By feature, then threshold, then missing values on the left before the right."""
    for feature in range(len(X[0])):
        column = [plain(row[feature]) for row in X]
        values = sorted({Fraction(value) for value in column if not math.isnan(value)})
        has_missing = any(map(math.isnan, column))
        for low, high in pairwise(values):
            for missing_left in (True, False) if has_missing else (None,):
                yield Split(feature, (low + high) / 2, missing_left)
        if values and has_missing:
            yield Split(feature, math.inf, False)


def best_splits(
    X: Iterable[Sequence[Any]],
    y: Iterable[Any],
    weights: Iterable[Any],
    criterion: str = "gini",
    *,
    min_samples_leaf: int = 1,
    features: Sequence[int] | None = None,
    band: float = 0,
) -> list[Split]:
    """The splits of least cost, or within `band` of it, among those of `features` in that order.

    The band is a share of the rows' weight, or for regression of their squared error.
    """
    rows = present_rows(X, y, weights)
    candidates = list(all_splits(rows.X))
    if features is not None:
        candidates = [split for f in features for split in candidates if split.feature == f]
    costs = {}
    for split in candidates:
        sides = rows.side(split, left=True), rows.side(split, left=False)
        if all(len(side.y) >= min_samples_leaf for side in sides):
            costs[split] = sum(impurity(side.y, side.weights, criterion) for side in sides)
    unit = impurity(rows.y, rows.weights, criterion) if criterion == "squared_error" else 1
    return _cheapest(costs, Fraction(band) * unit + LOGARITHM_NOISE * (criterion == "entropy"))


def best_stumps(
    X: Iterable[Sequence[Any]],
    y: Iterable[Any],
    weights: Iterable[Any],
    criterion: str = "error",
    *,
    band: float = 0,
) -> list[Stump]:
    """Every best stump. The first is the one that the tie rule picks."""
    table, labels = list(X), [plain(label) for label in y]
    rows, classes = present_rows(table, labels, weights), sorted(set(labels))
    constants = [Stump(None, label, label) for label in heaviest(rows.y, rows.weights, band)]
    if len(set(rows.y)) == 1:
        return constants
    if criterion == "error" and len(classes) == 2:
        minus, plus = classes
        candidates = [
            Stump(split, left, right)
            for split in all_splits(rows.X)
            for left, right in ((plus, minus), (minus, plus))
        ]
        return _cheapest({stump: _error(stump, rows) for stump in candidates + constants}, band)
    found = []
    for split in best_splits(*rows, criterion, band=band):
        on_left, on_right = (
            heaviest(side.y, side.weights, band)
            for side in (rows.side(split, left=True), rows.side(split, left=False))
        )
        found += [Stump(split, left, right) for left in on_left for right in on_right]
    return found or constants


def _error(stump: Stump, rows: Rows) -> Fraction:
    triples = zip(stump.predict(rows.X), rows.y, rows.weights, strict=True)
    return sum((weight for guess, label, weight in triples if guess != label), Fraction(0))


def _cheapest(costs: dict[Any, Any], band: Fraction | float) -> list[Any]:
    enough = min(costs.values(), default=0) + Fraction(band)
    return [candidate for candidate, cost in costs.items() if cost <= enough]
