"""`class_weight`, which goes by label, as factors that go by class index."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from refboost._base import Array, Floats
from refboost.inputs.arguments import LARGEST, real_number
from refboost.inputs.labels import codes_of, listing


def factors_of(class_weight: Any, classes: Array) -> Floats:
    """A class that is not named gets 1. A key that names no class may be from a larger table, but
    beside a class that is not named it is more likely a slip.
    """
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight is {class_weight!r}. Pass a dict from label to weight, 'balanced', or "
            "for a forest 'balanced_subsample'."
        )
    factors, stray = np.full(len(classes), np.nan), []
    for label, weight in class_weight.items():
        factor = real_number(f"class_weight[{label!r}]", weight, 0, LARGEST)
        (code,) = codes_of(np.fromiter([label], object), classes)
        if code < 0:
            stray.append(label)
        else:
            factors[code] = factor
    if stray and np.isnan(factors).any():
        raise ValueError(
            f"class_weight has the key {stray[0]!r}, which is none of the classes "
            f"({listing(classes)}). Use the labels in y."
        )
    return np.where(np.isnan(factors), 1.0, factors)
