"""What stumps and trees share: sorting a column once, and placing a threshold."""

import numpy as np

from refboost._base import Array, Floats


def sort_column(column: Floats) -> tuple[Array, Floats]:
    """The rows in order of value, with equal values in row order and the missing ones last; and
    the values that are present, in that order.

    This is a stable argsort at half the cost. numpy sorts plain integers much faster than it sorts
    indices, so each value's leading bits are packed above its row number.
    """
    missing = np.isnan(column)
    row_mask = (1 << len(column).bit_length()) - 1
    keys = (column + 0.0).view(np.int64)  # adding 0 turns -0.0 into 0.0
    keys ^= (keys >> 63) & (2**63 - 1)  # the bits of negative floats count downwards
    keys[missing] = 2**63 - 1
    keys &= ~row_mask
    keys |= np.arange(len(column))
    keys.sort()
    keys &= row_mask
    values = column.take(keys[: len(column) - np.count_nonzero(missing)], mode="wrap")
    if (values[1:] < values[:-1]).any():  # some differ only in the bits that were cut off
        repair = np.argsort(values, kind="stable")
        keys[: len(values)], values = keys.take(repair), values.take(repair)
    return keys, values


def midpoint(low: Floats | float, high: Floats | float) -> Floats:
    """The threshold between two neighbouring values, with low ≤ t < high at any magnitude.

    An infinite `high` stands for the missing values, and gives an infinite threshold.

    Spec: SPLIT-THRESHOLD
    """
    middle = low / 2 + high / 2  # low + high could overflow
    return np.where((middle < high) | (high == np.inf), middle, low)
