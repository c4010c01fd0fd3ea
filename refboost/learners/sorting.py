"""What stumps and trees share: sorting the columns once, and placing a threshold."""

import numpy as np

from refboost._base import Floats, Ints

BATCH_CELLS = 2**16  # enough to hide the cost of a numpy call, and few enough to stay in the cache


def batches(columns: Floats) -> list[slice]:
    """The features in runs of a good size to sort at once."""
    step = max(1, BATCH_CELLS // columns.shape[1])
    return [slice(f, f + step) for f in range(0, len(columns), step)]


def sort_columns(columns: Floats) -> tuple[Ints, Floats]:
    """For each feature, the rows in order of value, with equal values in row order and the missing
    ones last; and the values in that order. Both have the shape (features, rows).

    This is a stable argsort at half the cost. numpy sorts plain integers much faster than it sorts
    indices, so each value's leading bits are packed above its row number.
    """
    n_features, n = columns.shape
    row_mask = (1 << n.bit_length()) - 1
    keys = (columns + 0.0).view(np.int64)  # adding 0 turns -0.0 into 0.0
    keys ^= (keys >> 63) & (2**63 - 1)  # the bits of negative floats count downwards
    keys[np.isnan(columns)] = 2**63 - 1
    keys &= ~row_mask
    keys |= np.arange(n)
    keys.sort()
    keys &= row_mask
    cells = keys + n * np.arange(n_features)[:, None] if n_features > 1 else keys
    values = columns.take(cells, mode="wrap")
    # Values that differ only in the bits that were cut off may still be out of order.
    for f in np.flatnonzero((values[:, 1:] < values[:, :-1]).any(axis=1)):
        repair = np.argsort(values[f], kind="stable")
        keys[f], values[f] = keys[f].take(repair), values[f].take(repair)
    return keys, values


def midpoint(low: Floats | float, high: Floats | float) -> Floats:
    """The threshold between two neighbouring values, with low ≤ t < high at any magnitude.

    An infinite `high` stands for the missing values, and gives an infinite threshold.

    Spec: SPLIT-THRESHOLD
    """
    middle = low / 2 + high / 2  # low + high could overflow
    return np.where((middle < high) | (high == np.inf), middle, low)
