"""Splits of a categorical feature, whose cells are level numbers: 0, 1, ..., or −1 if unseen."""

from typing import NamedTuple, TypeAlias

# For each feature, its number of levels, or 0 if it has an order. () means that all have one.
Levels: TypeAlias = tuple[int, ...]


class Subset(NamedTuple):
    """The levels of a split's lighter side. Any other level, seen or not, takes the other."""

    levels: tuple[int, ...]  # in rising order
    go_left: bool
