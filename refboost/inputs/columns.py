"""What a model remembers of its table's columns."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Feature(NamedTuple):
    """A column as learners see it: a numeric column, or 1 and 0 for "is this category"."""

    column: int
    name: str
    category: str | None


@dataclass(frozen=True)
class Columns:
    count: int
    names: tuple[str, ...] | None = None  # None for an array
    categories: tuple[tuple[int, tuple[str, ...]], ...] = field(default=())  # (column, its own)

    @property
    def n_features(self) -> int:
        return self.count + sum(len(categories) - 1 for _, categories in self.categories)

    def name(self, column: int) -> str:
        return f"x{column}" if self.names is None else self.names[column]

    def features(self) -> list[Feature]:
        """In the order of the numbers that stumps and trees hold.

        Spec: INPUT-CATEGORIES
        """
        categories = dict(self.categories)
        return [
            Feature(column, self.name(column), category)
            for column in range(self.count)
            for category in categories.get(column, (None,))
        ]
