"""Exponentials of many values at once: quick for whole margins, and safe for large scores."""

import numpy as np

from refboost._base import Array, Floats
from refboost.numerics.lookup import looked_up

_EVERY_INT8 = np.arange(256, dtype=np.uint8).view(np.int8).astype(np.float64)


def exp_of_product(factor: float, values: Array) -> Floats:
    """exp(factor·value) for each value."""
    if values.dtype == np.int8:
        # The loop's margins of ±1 are bytes. Looking them up is five times quicker than exp.
        return looked_up(np.exp(factor * _EVERY_INT8), values.view(np.uint8))
    exponents = factor * values.astype(np.float64, copy=False)
    return np.exp(exponents, out=exponents)


def softmax(logits: Floats) -> Floats:
    """Each row's exponentials, scaled to sum to 1. One number x for a row stands for (−x, x).

    Spec: ADA-PROBA, SAMME-PROBA
    """
    if logits.ndim == 1:
        logits = np.column_stack([-logits, logits])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
