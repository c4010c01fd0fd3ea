"""The seeded generator as SplitMix64 is usually given: one state, stepped forward."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import accumulate
from typing import Any

from .arithmetic import normalized

MASK = (1 << 64) - 1


def word(seed: int, index: int) -> int:
    """The generator's output after `index` earlier ones."""
    state = seed
    for _ in range(index + 1):
        state = (state + 0x9E3779B97F4A7C15) & MASK
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = ((state ^ (state >> shift)) * factor) & MASK
    return state


def uniform(seed: int, index: int) -> Fraction:
    return Fraction(word(seed, index) // 2**11, 2**53)


def bootstrap_sample(
    n: int, seed: int, *, size: int | None = None, weights: Iterable[Any] | None = None
) -> list[int]:
    """Lay the rows end to end on [0, 1), each as long as its weight, and see where draws land."""
    ends = list(accumulate(normalized([1] * n if weights is None else weights)))
    draws = (uniform(seed, index) for index in range(n if size is None else size))
    return [sum(end <= draw for end in ends) for draw in draws]
