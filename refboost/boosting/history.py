"""Replaying a boosting run, to see the weights and bounds that the model does not store."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from refboost._base import Array, Floats, Record
from refboost.equations import normalizer, weighted_error
from refboost.inputs.training import Dataset
from refboost.models.prediction import staged_estimates, tallies
from refboost.models.records import BoostedModel, coded_labels, require_model, training_data
from refboost.numerics.weights import reweight, starting_weights


@dataclass(frozen=True, eq=False)
class Step(Record):
    """One round. Rows of sample weight 0 keep their places in the weights, with weight 0."""

    number: int  # from 1
    error: float
    alpha: float
    weights: Floats  # entering the round; they sum to 1
    next_weights: Floats  # leaving it
    normalizer: float  # Z, on the half-log scale
    training_error: float  # of the ensemble so far, under the starting weights; for R2, the MSE
    bound: float | None  # ∏Z, where that bounds the training error
    # The same two as the model's own form has them without normalising. They overflow in a long run
    # of the full-log form, which is why no loop carries them.
    raw_weights: Floats
    next_raw_weights: Floats


def history(model: BoostedModel, X: Any, y: Any) -> Iterator[Step]:
    """Replay a boosted model on its training data, one round at a time."""
    require_model(model)
    if not isinstance(model, BoostedModel):
        raise ValueError(f"model is a {model.algorithm}, which has no rounds. Use staged_predict.")
    return replay(model, training_data(model, X, y))


def replay(model: BoostedModel, data: Dataset) -> Iterator[Step]:
    """Spec: ADA-BOUND, ADA-FORMS"""
    rule, y = model.rule, coded_labels(model.algorithm, data)
    present = data.training.present
    weights = start = starting_weights(len(y), data.training.weights)
    has_bound = model.classes is not None and (
        model.algorithm == "samme" or len(model.classes) == 2
    )
    product, raw = 1.0, start.current
    with np.errstate(divide="ignore"):
        raw_logs = np.log(raw)
    errors = _training_errors(model, data, start.current)
    for number, (each, training_error) in enumerate(zip(model.rounds, errors, strict=True), 1):
        outputs = rule.outputs(each.hypothesis, data.X)
        margins = rule.margins(y, outputs, rule.losses(y, outputs))
        say = each.alpha / rule.scale
        flawless = math.isinf(say)
        z = 0.0 if flawless else normalizer(weights.current, say, margins)
        after = weights if flawless else reweight(weights, say, margins)
        product *= z
        # A full-log update is the half-log one times e^α, and R2's is it times e^−α.
        extra = -1 if model.classes is None else rule.scale - 1
        raw_logs = raw_logs if flawless else raw_logs + say * (extra - margins)
        with np.errstate(over="ignore"):
            raw_after = np.exp(raw_logs)
        yield Step(
            number, each.error, each.alpha,
            in_all_rows(weights.current, present), in_all_rows(after.current, present),
            z, training_error, product if has_bound else None,
            in_all_rows(raw, present), in_all_rows(raw_after, present),
        )  # fmt: skip
        weights, raw = after, raw_after


def _training_errors(model: BoostedModel, data: Dataset, weights: Floats) -> Iterator[float]:
    if model.classes is None:
        for estimates in staged_estimates(model, data.X):
            yield mean_squared_error(data.y, estimates, weights)
    else:
        for tally in tallies(model, data.X):
            yield weighted_error(weights, tally.winners() != data.y)


def mean_squared_error(y: Floats, estimates: Floats, weights: Floats | None = None) -> float:
    with np.errstate(over="ignore"):
        return float(np.average(np.square(y - estimates), weights=weights))


def in_all_rows(values: Array, present: Array, fill: float = 0) -> Array:
    """Values for the rows of positive weight, spread back over all the rows."""
    spread = np.full((len(present), *values.shape[1:]), fill, values.dtype)
    spread[present] = values
    return spread
