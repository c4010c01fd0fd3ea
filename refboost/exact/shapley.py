"""Shapley values from their definition, by trying every set of known features."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from math import comb
from typing import Any

from .arithmetic import fractions, plain
from .trees import Node


def shapley_values(
    nodes: Sequence[Node], cover: Sequence[Any], row: Sequence[Any]
) -> tuple[Fraction, list[Fraction]]:
    """A tree's mean output, and what each feature of the row adds to it.

    `cover` is the weight that reaches each node. The time doubles with each feature.

    Spec: SHAP-VALUE
    """
    weights, p = fractions(cover), len(row)

    def expected(known: tuple[int, ...], number: int = 0) -> Fraction:
        value, split, left, right = nodes[number]
        if split is None:
            return Fraction(plain(value))
        if split.feature in known:
            return expected(known, left if split.goes_left(row) else right)
        total = weights[left] + weights[right]
        share = weights[left] / total if total else Fraction(1, 2)
        return share * expected(known, left) + (1 - share) * expected(known, right)

    worth = {known: expected(known) for n in range(p + 1) for known in combinations(range(p), n)}
    values = [Fraction(0)] * p
    for known, without in worth.items():
        for j in set(range(p)) - set(known):
            gain = worth[tuple(sorted((*known, j)))] - without
            values[j] += gain / (p * comb(p - 1, len(known)))
    return worth[()], values
