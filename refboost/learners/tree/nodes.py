"""A fitted tree, as flat arrays with one entry for each node."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Bools, Floats, Record
from refboost.learners.protocol import by_columns
from refboost.learners.tree.descend import find_leaves


@dataclass(frozen=True, eq=False, repr=False)
class Tree(Record):
    """Node 0 is the root. A split sends x ≤ threshold to node `left`, and the rest to `left + 1`.

    An infinite threshold separates present from missing values.
    """

    feature: Array  # int32; −1 at a leaf
    threshold: Floats
    missing_left: Bools
    left: Array  # int32; 0 at a leaf
    value: Array  # the node's label, or its mean
    weight: Floats  # the node's share of the training weight
    gain: Floats  # the split's fall in impurity, up to a factor common to the tree

    def __post_init__(self) -> None:
        """The kernel trusts these arrays, so a Tree cannot exist unless they form a tree."""
        super().__post_init__()
        if self.feature.ndim != 1 or any(a.shape != self.feature.shape for a in self._values()):
            raise ValueError("A tree needs arrays of one length, with an entry for each node.")
        splits = np.flatnonzero(self.feature >= 0)
        children = self.left[splits]
        if (children <= splits).any() or not (
            len(self.feature) == 2 * len(splits) + 1
            and np.array_equal(np.sort(children), np.arange(1, len(self.feature), 2))
        ):
            raise ValueError("A tree needs each node but the root to follow exactly one parent.")

    def __repr__(self) -> str:
        return f"Tree({len(self.feature)} nodes)"

    def __call__(self, X: ArrayLike) -> Array:
        return self.value.take(self.leaves(X))

    def leaves(self, X: ArrayLike) -> Array:
        """The node at which each row ends."""
        columns = by_columns(X, int(self.feature.max()) + 1)
        n = columns.shape[1]
        rows, leaves = np.empty((2, n), np.uint32), np.empty(n, np.int64)
        rows[0] = np.arange(n, dtype=np.uint32)
        pending = np.empty((min(n, len(self.feature)) + 2, 4), np.int64)
        find_leaves(
            columns, self.feature, self.threshold, self.missing_left, self.left,
            rows, pending, leaves,
        )  # fmt: skip
        return leaves

    def gains(self, n_features: int) -> Floats:
        """The fall in impurity that is due to each feature."""
        splits = self.feature >= 0
        return np.bincount(self.feature[splits], self.gain[splits], n_features).astype(np.float64)
