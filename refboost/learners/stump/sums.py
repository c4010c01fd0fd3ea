"""Kernels that add the rows' weights into bins, in row order."""

from refboost._base import Array, Floats
from refboost.numerics.jit import kernel


@kernel
def sum_blocks(codes: Array, features: Array, weights: Floats, sums: Floats) -> None:
    """Add each row's weight to its block and class, which are one byte of `codes`.

    Four features share a pass, so that each weight is loaded once for the four.
    """
    in_fours = len(features) - len(features) % 4
    for k in range(0, in_fours, 4):
        a, b = codes[features[k]], codes[features[k + 1]]
        c, d = codes[features[k + 2]], codes[features[k + 3]]
        for row in range(len(weights)):
            weight = weights[row]
            sums[k, a[row]] += weight
            sums[k + 1, b[row]] += weight
            sums[k + 2, c[row]] += weight
            sums[k + 3, d[row]] += weight
    for k in range(in_fours, len(features)):
        a = codes[features[k]]
        for row in range(len(weights)):
            sums[k, a[row]] += weights[row]


@kernel
def sum_levels(codes: Array, weights: Floats, sums: Floats) -> None:
    """Add each row's weight, and its square, to its level and class, which are its code."""
    for k in range(len(codes)):
        for row in range(len(weights)):
            code, weight = codes[k, row], weights[row]
            sums[code, 0] += weight
            sums[code, 1] += weight * weight
