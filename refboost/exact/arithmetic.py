"""Weights, errors and votes. Logarithms and exponentials are decimals; the rest is exact."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from typing import Any

PRECISE = Context(prec=60, Emax=MAX_EMAX, Emin=MIN_EMIN)


def plain(value: Any) -> Any:
    """Python's own number or text for an array library's scalar, whose integers can overflow."""
    return value.item() if hasattr(value, "item") else value


def fractions(values: Iterable[Any]) -> list[Fraction]:
    return [Fraction(plain(value)) for value in values]


def decimal(value: Any) -> Decimal:
    if isinstance(value, Fraction):
        return PRECISE.divide(value.numerator, value.denominator)
    return Decimal(plain(value))


def normalized(weights: Iterable[Any]) -> list[Fraction]:
    exact = fractions(weights)
    total = sum(exact)
    if total <= 0 or min(exact) < 0:
        raise ValueError("weights are negative or all zero. Pass weights of 0 or more.")
    return [weight / total for weight in exact]


def weighted_error(weights: Iterable[Any], losses: Iterable[Any]) -> Fraction:
    pairs = zip(normalized(weights), fractions(losses), strict=True)
    return sum((weight * loss for weight, loss in pairs), Fraction(0))


def odds(error: Any, n_classes: int = 2) -> Fraction:
    """The factor by which a missed row gains on the others: e^α on the full-log scale."""
    return (1 / Fraction(plain(error)) - 1) * (n_classes - 1)


def alpha(error: Any, n_classes: int = 2) -> Decimal:
    """The say on the half-log scale, as the logarithm of the root of the odds."""
    if error == 0:
        return Decimal("Infinity")
    return decimal(odds(error, n_classes)).sqrt(PRECISE).ln(PRECISE)


def rebalanced(weights: Iterable[Any], misses: Iterable[Any], n_classes: int = 2) -> list[Fraction]:
    """The next weights, with no exponential: the learner is brought back to the error of chance.

    With two classes, missed rows are divided by 2ε and the rest by 2(1 − ε).
    """
    current, missed = normalized(weights), [bool(miss) for miss in misses]
    error, chance = weighted_error(current, missed), 1 - Fraction(1, n_classes)
    return [
        weight * (chance / error if miss else (1 - chance) / (1 - error))
        for weight, miss in zip(current, missed, strict=True)
    ]


def tilted(weights: Iterable[Any], exponents: Iterable[Any], digits: int = 60) -> list[Decimal]:
    """w·e^exponent, normalised. Decimals neither grow as fractions do, nor underflow as floats."""
    powers = list(exponents)
    with localcontext(PRECISE, prec=digits):
        factors = {power: decimal(power).exp() for power in set(powers)}
        raw = [decimal(w) * factors[power] for w, power in zip(weights, powers, strict=True)]
        total = sum(raw)
        return [weight / total for weight in raw]


def totals_by_label(labels: Iterable[Any], weights: Iterable[Fraction]) -> dict[Any, Fraction]:
    totals: dict[Any, Fraction] = defaultdict(Fraction)
    for label, weight in zip(labels, weights, strict=True):
        totals[plain(label)] += weight
    return totals


def heaviest(labels: Iterable[Any], weights: Iterable[Any], band: float = 0) -> list[Any]:
    """The labels with the most weight, or within `band` (a share of all weight) of it, sorted."""
    exact = fractions(weights)
    totals = totals_by_label(labels, exact)
    enough = max(totals.values()) - Fraction(band) * sum(map(abs, exact))
    return sorted(label for label, total in totals.items() if total >= enough)


def vote(
    predictions: Iterable[Iterable[Any]], weights: Iterable[Any], classes: Iterable[Any]
) -> list[list[Any]]:
    """For each row, every class that wins or ties. `predictions` has one list for each member."""
    says, labels = list(weights), list(classes)
    nobody = [0] * len(labels)  # a class without votes beats one with negative votes
    return [heaviest([*row, *labels], says + nobody) for row in zip(*predictions, strict=True)]


def weighted_medians(values: Iterable[Any], weights: Iterable[Any]) -> list[Fraction]:
    """The values that minimise the weighted sum of distances to the others, sorted."""
    pairs = list(zip(fractions(values), fractions(weights), strict=True))
    distance = {m: sum(w * abs(value - m) for value, w in pairs) for m, say in pairs if say > 0}
    return sorted(m for m in distance if distance[m] == min(distance.values()))
