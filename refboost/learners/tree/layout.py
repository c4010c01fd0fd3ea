"""Turning the nodes as they grew into a Tree's arrays, with a threshold for each split."""

import math

from refboost._base import Array, Floats
from refboost.numerics.jit import kernel, subroutine


def midpoint(low: float, high: float) -> float:
    """The threshold between two neighbouring values, with low ≤ t < high at any magnitude.

    An infinite `high` stands for the missing values, and gives an infinite threshold.

    Spec: SPLIT-THRESHOLD
    """
    middle = low / 2 + high / 2  # low + high could overflow
    return middle if middle < high or high == math.inf else low


_midpoint = subroutine(midpoint)


@kernel
def lay_out(
    nodes: Array, columns: Floats, n_levels: Array, is_random: bool,
    feature: Array, threshold: Floats, missing_left: Array, gain: Floats, gap: Array,
) -> tuple[int, int]:  # fmt: skip
    """Fill in arrays that hold zeros. Count the splits by subsets, and the leaves that are mixed.

    A `gap` is how far the threshold can move and pass no row.
    """
    n_subsets = n_mixed = 0
    for k in range(len(nodes)):
        node = nodes[k]
        if node["left"] == 0:
            feature[k] = -1
            n_mixed += 0 if node["is_pure"] else 1
            continue
        f = feature[k] = node["feature"]
        missing_left[k], gain[k] = node["missing_left"], node["gain"] / nodes[0]["weight"]
        if n_levels[f] > 0:
            n_subsets += 1
            continue
        low, high = columns[f, node["row_below"]], columns[f, node["row_above"]]
        high = math.inf if math.isnan(high) else high
        cut = threshold[k] = node["threshold"] if is_random else _midpoint(low, high)
        room = min(abs(cut - low), abs(high - cut)) if cut < math.inf else 0.0
        if room > 1e-37:
            gap[k] = min(room, 1e38) * (1 - 2.0**-23)  # since float32 may round up
    return n_subsets, n_mixed
