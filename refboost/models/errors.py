"""What the reports on a model's training rows share."""

import numpy as np

from refboost._base import Array, Floats


def mean_squared_error(y: Floats, estimates: Floats, weights: Floats | None = None) -> float:
    with np.errstate(over="ignore"):
        return float(np.average(np.square(y - estimates), weights=weights))


def in_all_rows(values: Array, present: Array, fill: float = 0) -> Array:
    """Values for the rows of positive weight, spread back over all the rows."""
    spread = np.full((len(present), *values.shape[1:]), fill, values.dtype)
    spread[present] = values
    return spread
