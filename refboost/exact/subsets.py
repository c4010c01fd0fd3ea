"""The splits of a categorical feature, whose cells are level numbers."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from .arithmetic import fractions, plain
from .rows import Rows, SubsetSplit, mean, present_rows

FEW_LEVELS = 8  # up to here, subsets need no guard, and the spec tries all for many classes
BRUTE_FORCE_LEVELS = 10  # above this, Breiman's theorem on the order of means is taken on trust
MISSING = math.inf  # the missing values are one more level, the last


def guard_ratio(
    column: Iterable[Any], y: Iterable[Any], weights: Iterable[Any], criterion: str = "gini"
) -> Fraction:
    """How much of the target the levels explain, over what levels of pure noise would.

    A column of many levels needs a ratio of 2 before any set of them is a candidate.
    """
    rows = present_rows([[cell] for cell in column], y, weights)
    groups = _groups(rows, 0).values()
    explained = by_chance = Fraction(0)
    for target in _targets(rows, criterion):
        centre = mean(target, rows.weights)
        for group in groups:
            residuals = [rows.weights[i] * (target[i] - centre) for i in group]
            weight = Fraction(sum(rows.weights[i] for i in group))
            explained += sum(residuals) ** 2 / weight
            by_chance += sum(residual**2 for residual in residuals) / weight
    return explained / by_chance if by_chance else Fraction(0)


def subset_splits(
    rows: Rows, feature: int, n_levels: int, criterion: str, categories: str, min_samples_leaf: int
) -> list[SubsetSplit]:
    """The spec's candidates, in the order of the tie rule.

    Where it says that they include the best of all subsets, all the others follow them.
    """
    if categories not in ("auto", "subsets"):
        raise ValueError(f"categories is {categories!r}. Pass 'auto' or 'subsets'.")
    groups, targets = _groups(rows, feature), _targets(rows, criterion)
    present, column = list(groups), [row[feature] for row in rows.X]
    is_guarded = categories == "auto" and n_levels > FEW_LEVELS
    if is_guarded and guard_ratio(column, rows.y, rows.weights, criterion) < 2:
        lefts = [{level} for level in present]
    elif len(targets) <= 2:
        lefts = _lowest_means(groups, targets[-1], rows.weights)
        if min_samples_leaf == 1 and len(present) <= BRUTE_FORCE_LEVELS:
            lefts += _every_subset(present)
    elif len(present) <= FEW_LEVELS:
        lefts = _every_subset(present)
    else:
        lefts = [left for each in targets for left in _lowest_means(groups, each, rows.weights)]
    weights = {level: sum(rows.weights[i] for i in group) for level, group in groups.items()}
    splits, seen = [], {frozenset(present)}
    for left in map(frozenset, lefts):
        right = frozenset(present) - left
        if left not in seen:
            seen |= {left, right}
            go_left = sum(weights[k] for k in left) < sum(weights[k] for k in right)
            listed = sorted(int(k) for k in (left if go_left else right) if k != MISSING)
            missing_left = MISSING in left if MISSING in groups else None
            splits.append(SubsetSplit(feature, tuple(listed), go_left, missing_left))
    return splits


def _groups(rows: Rows, feature: int) -> dict[float, list[int]]:
    """The rows of each level, by rising level."""
    cells = [plain(row[feature]) for row in rows.X]
    cells = [MISSING if math.isnan(cell) else cell for cell in cells]
    return {k: [i for i, cell in enumerate(cells) if cell == k] for k in sorted(set(cells))}


def _targets(rows: Rows, criterion: str) -> list[list[Fraction]]:
    """The numeric target, or an indicator for each class."""
    if criterion == "squared_error":
        return [fractions(rows.y)]
    return [fractions(label == k for label in rows.y) for k in sorted(set(rows.y))]


def _lowest_means(
    groups: dict[float, list[int]], target: Sequence[Fraction], weights: Sequence[Fraction]
) -> list[set[float]]:
    """The level of the lowest mean, the two of the lowest means, and so on."""
    means = {k: mean([target[i] for i in g], [weights[i] for i in g]) for k, g in groups.items()}
    order = sorted(means, key=means.__getitem__)
    return [set(order[:count]) for count in range(1, len(order))]


def _every_subset(present: Sequence[float]) -> list[set[float]]:
    """Counting in binary, with the first level as the lowest bit. The last is in none."""
    masks = range(1, 2 ** (len(present) - 1))
    return [{k for bit, k in enumerate(present) if mask >> bit & 1} for mask in masks]
