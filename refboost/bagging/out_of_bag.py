"""Judging each training row by the members that never saw it."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats, Ints, Record
from refboost.bagging.loop import draw_rows
from refboost.boosting.history import in_all_rows, mean_squared_error
from refboost.inputs.training import Dataset
from refboost.models.prediction import last, voters
from refboost.models.records import BaggedModel, require_model, training_data
from refboost.models.tally import empty_tally, running_mean


@dataclass(frozen=True, eq=False)
class OutOfBag(Record):
    predictions: Array  # where a row is not covered: NaN, or for labels a masked entry
    covered: Bools  # whether some member left the row out
    error: float  # over the covered rows: the error rate, or the mean squared error; NaN if none
    scores: Floats  # the vote shares, or the predictions; NaN where a row is not covered


class Running(NamedTuple):
    totals: Floats  # votes of shape (rows, classes), or means
    counts: Ints


def out_of_bag(model: BaggedModel, X: Any, y: Any) -> OutOfBag:
    """Estimate a bagged model's test error from its own training data."""
    data, stages = _stages(model, X, y)
    return estimate(last(stages), data)


def staged_out_of_bag(model: BaggedModel, X: Any, y: Any) -> Iterator[OutOfBag]:
    """`out_of_bag` after each member."""
    data, stages = _stages(model, X, y)
    return (estimate(running, data) for running in stages)


def samples(model: BaggedModel) -> Iterator[Ints]:
    """Each member's sample, drawn again from the seed, as indices into the training rows."""
    rows = np.flatnonzero(_bagged(model).training.present)
    return (rows[sample] for sample in _draws(model))


def left_out_votes(
    answers: Iterable[Callable[[Floats], Array]], bags: Iterable[Ints], data: Dataset
) -> Iterator[Running]:
    """The votes or means of the members that left each row out, after each member.

    Spec: BAG-OOB
    """
    n, classes = len(data.y), data.classes
    totals = np.zeros(n) if classes is None else empty_tally(n, len(classes), signed=False).totals
    counts = np.zeros(n, np.int64)
    for answer, bag in zip(answers, bags, strict=True):
        out = np.flatnonzero(np.bincount(bag, minlength=n) == 0)
        counts[out] += 1
        outputs = answer(data.X)[out]
        if classes is None:
            totals[out] = running_mean(totals[out], outputs, counts[out])
        else:
            totals[out, outputs] += 1
        yield Running(totals, counts)


def estimate(running: Running, data: Dataset) -> OutOfBag:
    """Spec: BAG-OOB"""
    scored = running.counts > 0
    covered = in_all_rows(scored, data.training.present)
    totals, y = running.totals[scored], data.y[scored]
    if data.classes is None:
        predictions = in_all_rows(totals, covered, math.nan)
        error = mean_squared_error(y, totals) if len(y) else math.nan
        return OutOfBag(predictions, covered, error, predictions)
    winners = totals.argmax(axis=1)
    return OutOfBag(
        np.ma.masked_array(data.classes[in_all_rows(winners, covered)], ~covered),
        covered,
        float(np.mean(winners != y)) if len(y) else math.nan,
        in_all_rows(totals / running.counts[scored, None], covered, math.nan),
    )


def _stages(model: BaggedModel, X: Any, y: Any) -> tuple[Dataset, Iterator[Running]]:
    data = training_data(_bagged(model), X, y)
    if not model.sampling.bootstrap and model.sampling.n_samples == len(data.y):
        raise ValueError(
            "model gave every row to every member, so none is out of bag. "
            "Fit it with bootstrap=True, or with a smaller max_samples."
        )
    return data, left_out_votes(voters(model)[1], _draws(model), data)


def _draws(model: BaggedModel) -> Iterator[Ints]:
    n, weights = int(model.training.present.sum()), model.training.weights
    return (draw_rows(model.sampling, m, n, weights) for m in range(len(model.members)))


def _bagged(model: BaggedModel) -> BaggedModel:
    require_model(model)
    if not isinstance(model, BaggedModel):
        raise ValueError(f"model is a {model.algorithm}, with no bags. Pass bagging or a forest.")
    return model
