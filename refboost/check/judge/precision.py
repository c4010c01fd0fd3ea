"""How far recorded numbers can be from the true ones, judging by the digits that they show."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Floats


class Recorded(NamedTuple):
    values: Floats  # NaN where one is left out
    rounding: Floats


def recorded(values: object) -> Recorded:
    numbers = np.array(values, dtype=np.float64)
    return Recorded(numbers, rounding(numbers))


def rounding(values: ArrayLike) -> Floats:
    """Half a unit in the last place, if all the values stop at one decimal or significant digit.

    Round numbers are common in small examples, so two decimals and three digits are assumed.

    Spec: CHECK-TOLERANCE
    """
    size = np.abs(np.nan_to_num(np.asarray(values, dtype=np.float64), posinf=0, neginf=0))
    size = np.where((size > 1e-290) & (size < 1e290), size, 0)
    leading = 10.0 ** np.floor(np.log10(np.where(size > 0, size, 1e-280)))
    by_decimals = _unit(size, np.ones_like(size), range(2, 13)) * (size.max(initial=0) > 1e-9)
    by_digits = _unit(size, leading, range(2, 9))
    return np.asarray(0.51 * np.maximum(by_decimals, by_digits))


def _unit(size: Floats, base: Floats, places: range) -> Floats:
    for place in places:
        unit = base * 10.0**-place
        steps = size / unit
        if steps.max(initial=0) > 1e13:
            break
        if (np.abs(steps - np.rint(steps)) <= 1e-14 * steps).all():
            return unit
    return np.zeros_like(size)
