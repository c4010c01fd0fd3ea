"""The row weights that boosting carries from round to round. They are never floored or clipped."""

from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats, read_only
from refboost.equations import init_weights, update_weights

SMALLEST = 1e-280  # a weight above this has all of its digits, with room to spare


class Weights(NamedTuple):
    current: Floats  # they sum to 1
    debts: Floats | None  # −ln w, kept from the moment that a weight is about to underflow


def starting_weights(n: int, sample_weight: Floats | None) -> Weights:
    """Spec: ADA-INIT"""
    if sample_weight is None:
        return Weights(read_only(init_weights(n)), None)
    relative = sample_weight / sample_weight.max()
    return _unless_tiny(relative / relative.sum()) or _from_debts(-np.log(sample_weight))


def reweight(weights: Weights, say: float, margins: Array) -> Weights:
    """`update_weights`, in a way that lets a row come back after its weight has underflowed.

    Spec: ADA-UPDATE, ADA-CLOSED-FORM
    """
    if weights.debts is not None:
        return _from_debts(weights.debts + say * margins)
    updated = _unless_tiny(update_weights(weights.current, say, margins))
    return updated or _from_debts(say * margins - np.log(weights.current))


def _unless_tiny(current: Floats) -> Weights | None:
    return Weights(read_only(current), None) if current.min() > SMALLEST else None


def _from_debts(debts: Floats) -> Weights:
    debts = debts - debts.min()  # the heaviest rows keep small debts, and so all of their digits
    return Weights(read_only(update_weights(init_weights(len(debts)), 1, debts)), debts)
