"""Sending rows down a tree."""

import numpy as np

from refboost._base import Array, Floats
from refboost.numerics.jit import ONE, kernel


@kernel
def find_leaves(
    columns: Floats, feature: Array, threshold: Floats, missing_left: Array, left: Array,
    rows: Array, pending: Array, leaves: Array,
) -> None:  # fmt: skip
    """Write each row's leaf. All rows at a node move together, which needs no branch for each.

    `rows` is two buffers. A node deals its rows from one to the two ends of its slice of the other.

    Spec: TREE-PREDICT
    """
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, len(leaves), 0
    n_pending = 1
    while n_pending > 0:
        n_pending -= 1
        node, buffer = pending[n_pending, 0], pending[n_pending, 3]
        start, stop = pending[n_pending, 1], pending[n_pending, 2]
        here, there = rows[buffer, start:stop], rows[1 - buffer]
        if feature[node] < 0:
            for i in range(len(here)):
                leaves[here[i]] = node
            continue
        column, cut, with_missing = columns[feature[node]], threshold[node], missing_left[node]
        front, back = np.uint64(start), np.uint64(stop)  # unsigned, to spare a test of the sign
        for i in range(len(here)):
            row = here[i]
            goes_right = np.uint64(column[row] > cut if with_missing else not column[row] <= cut)
            there[front] = there[back - ONE] = row
            front, back = front + (ONE - goes_right), back - goes_right
        middle = int(front)
        for is_left in range(2):
            pending[n_pending, 0], pending[n_pending, 3] = left[node] + 1 - is_left, 1 - buffer
            pending[n_pending, 1] = start if is_left else middle
            pending[n_pending, 2] = middle if is_left else stop
            n_pending += int(pending[n_pending, 1] < pending[n_pending, 2])
