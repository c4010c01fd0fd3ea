"""Sending rows down a tree."""

from refboost._base import Array, Floats
from refboost.learners.kernels.jit import kernel


@kernel
def find_leaves(
    columns: Floats, feature: Array, threshold: Floats, missing_left: Array, left: Array,
    rows: Array, spill: Array, pending: Array, leaves: Array,
) -> None:  # fmt: skip
    """Write each row's leaf. All rows at a node move together, which needs no branch for each.

    Spec: TREE-PREDICT
    """
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, len(rows)
    n_pending = 1
    while n_pending > 0:
        n_pending -= 1
        node, start = pending[n_pending, 0], pending[n_pending, 1]
        here = rows[start : pending[n_pending, 2]]
        if feature[node] < 0:
            for i in range(len(here)):
                leaves[here[i]] = node
            continue
        column, cut, with_missing = columns[feature[node]], threshold[node], missing_left[node]
        n_left = n_right = 0
        for i in range(len(here)):
            row = here[i]
            goes_left = int(not column[row] > cut if with_missing else column[row] <= cut)
            here[n_left] = spill[n_right] = row
            n_left, n_right = n_left + goes_left, n_right + 1 - goes_left
        for i in range(n_right):
            here[n_left + i] = spill[i]
        for is_left in range(2):
            if (n_left if is_left else n_right) > 0:
                pending[n_pending, 0] = left[node] + 1 - is_left
                pending[n_pending, 1] = start if is_left else start + n_left
                pending[n_pending, 2] = start + (n_left if is_left else len(here))
                n_pending += 1
