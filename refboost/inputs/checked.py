"""The arguments of the equations, checked and converted: one function for each equation."""

import math

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Floats
from refboost.inputs.arguments import (
    LARGEST,
    number_vector,
    real_number,
    relative_weights,
    require_between,
    valid_seed,
    weights_and_largest,
    whole_number,
)
from refboost.inputs.limits import MAX_ROWS


def row_weights(name: str, weights: ArrayLike | None, n: int) -> Floats:
    """n weights of which the largest is 1, so that equal ones act as none do."""
    n = whole_number("n", n, 1, MAX_ROWS)
    if weights is None:
        return np.ones(n)
    weights, largest = weights_and_largest(name, weights, n)
    return weights / largest


def weights_and_losses(weights: ArrayLike, losses: ArrayLike) -> tuple[Floats, Array]:
    weights = relative_weights("weights", weights)
    losses = number_vector("losses", losses, len(weights))
    if losses.dtype != np.bool_:
        require_between("losses", losses, 0, 1, "Pass misses (booleans) or losses from 0 to 1.")
    return weights, losses


def error(value: float) -> float:
    return real_number("error", value, 0, 1)


def update(
    weights: ArrayLike, alpha: float, margins: ArrayLike
) -> tuple[Floats, float, Array, float]:
    """The three arguments, and the largest weight."""
    weights, largest = weights_and_largest("weights", weights)
    margins = number_vector("margins", margins, len(weights))
    if margins.dtype == np.float64:
        require_between("margins", margins, -LARGEST, LARGEST, "Pass finite margins.")
    return weights, real_number("alpha", alpha, -math.inf, math.inf), margins, largest


def draw(
    n: int, seed: int, size: int | None, weights: ArrayLike | None
) -> tuple[int, int, int, Floats | None]:
    n = whole_number("n", n, 1, MAX_ROWS)
    size = n if size is None else whole_number("size", size, 1, MAX_ROWS)
    weights = None if weights is None else row_weights("weights", weights, n)
    return n, valid_seed(seed), size, weights
