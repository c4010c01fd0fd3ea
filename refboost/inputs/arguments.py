"""Checks of single arguments. Each message names the argument, the value and a remedy."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Floats, greatest, least


def whole_number(name: str, value: Any, low: int, high: float = math.inf) -> int:
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not is_whole or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} is {value!r}. Pass a whole number {span}.")
    return int(value)


def real_number(name: str, value: Any, low: float, high: float) -> float:
    is_number = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not is_number or not low <= float(value) <= high:
        raise ValueError(f"{name} is {value!r}. Pass a number from {low:g} to {high:g}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}. Pass one of {', '.join(map(repr, choices))}.")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (True, False):
        raise ValueError(f"{name} is {value!r}. Pass True or False.")
    return bool(value)


def valid_jobs(n_jobs: Any) -> int | None:
    if n_jobs is not None and whole_number("n_jobs", n_jobs, -(2**16)) == 0:
        raise ValueError("n_jobs is 0. Pass a number of workers, or -1 for one on each core.")
    return None if n_jobs is None else int(n_jobs)


def valid_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**64 - 1)


def count_or_share(name: str, value: Any, total: int, high: float) -> int:
    """A whole number as it is, or a float in (0, 1] as that share of the total, rounded down."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        if not 0 < float(value) <= 1:
            raise ValueError(f"{name} is {value!r}. Pass a share in (0, 1] or a whole number.")
        return max(1, int(float(value) * total))
    return whole_number(name, value, 1, high)


def number_vector(name: str, values: ArrayLike, length: int | None = None) -> Array:
    """A non-empty vector. Booleans and integers keep their type; the rest become float64."""
    is_ready = type(values) is np.ndarray and values.dtype.char in "d?b"  # as the loops pass them
    vector: Array = values if is_ready else _numbers(name, values)  # type: ignore[assignment]
    if vector.ndim != 1 or vector.size == 0 or length not in (None, vector.size):
        wanted = "one or more" if length is None else length
        raise ValueError(f"{name} has shape {vector.shape}. Pass a flat list of {wanted} numbers.")
    return vector


def _numbers(name: str, values: ArrayLike) -> Array:
    try:
        vector = np.asarray(values)
        if vector.dtype.kind in "cSUmM":
            raise TypeError(f"its type is {vector.dtype}")
        if vector.dtype.kind not in "biu":
            vector = vector.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as cause:
        raise ValueError(f"{name} cannot be read as numbers ({cause}). Pass numbers.") from None
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, vector)
    return vector


def require_between(name: str, vector: Array, low: float, high: float, remedy: str) -> None:
    if not (low <= least(vector) and greatest(vector) <= high):  # NaN fails too
        values = vector.astype(np.float64)
        row = int(np.argmin((low <= values) & (values <= high)))
        raise ValueError(f"{name} is {vector[row]} in row {row}. {remedy}")


LARGEST = float(np.finfo(np.float64).max)


def weight_vector(name: str, values: ArrayLike, length: int | None = None) -> Floats:
    """Finite weights, none negative and not all zero.

    Spec: INPUT-WEIGHTS
    """
    return weights_and_largest(name, values, length)[0]


def relative_weights(name: str, values: ArrayLike, length: int | None = None) -> Floats:
    """Valid weights of which only the ratios matter, at a scale where sums are safe."""
    weights, largest = weights_and_largest(name, values, length)
    return weights if 1e-20 < largest < 1e20 else weights / largest


def weights_and_largest(
    name: str, values: ArrayLike, length: int | None = None
) -> tuple[Floats, float]:
    weights = number_vector(name, values, length).astype(np.float64, copy=False)
    # As unsigned integers, floats from 0 up keep their order, and the negative, infinite and NaN
    # ones come after them. So one pass over the weights clears nearly all valid input.
    largest = weights.item(weights.view(np.uint64).argmax())
    if not 0 < largest <= LARGEST:
        require_between(name, weights, 0, LARGEST, "Pass finite weights of 0 or more.")
        largest = float(weights.max())
    if largest == 0:
        raise ValueError(f"{name} is all zero. Give at least one row a positive weight.")
    return weights, largest
