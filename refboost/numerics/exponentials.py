"""The arithmetic behind the weight update: quick for whole margins, and safe at any size."""

import math

import numpy as np

from refboost._base import Array, Floats

_EVERY_INT8 = np.arange(256, dtype=np.uint8).view(np.int8).astype(np.float64)


def exp_of_product(factor: float, values: Array) -> Floats:
    """exp(factor·value) for each value."""
    if values.dtype == np.int8:
        # The loop's margins of ±1 are bytes. Looking them up is five times quicker than exp.
        return np.exp(factor * _EVERY_INT8).take(values.view(np.uint8), mode="wrap")
    return np.exp(factor * values.astype(np.float64, copy=False))


def log_tilted(weights: Floats, alpha: float, margins: Array) -> tuple[Floats, float]:
    """ln(w·exp(−α·margin)) as `logs + shift`, where the largest of `logs` is 0.

    At an infinite α this is the limit: the rows with the worst margin keep all of the weight.
    """
    present = weights > 0
    toward_alpha = math.copysign(1, alpha) * margins[present].astype(np.float64)
    worst = float(toward_alpha.min())
    logs = np.full(len(weights), -np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        lead = toward_alpha / 2 - worst / 2  # in halves, which cannot overflow
        logs[present] = np.log(weights[present]) - np.where(lead > 0, 2 * (abs(alpha) * lead), 0)
    top = float(logs.max())
    return logs - top, top - (abs(alpha) * worst if worst else 0)
