"""How much worse a model gets when one column is shuffled."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from refboost._base import Array, Floats, Record, read_only
from refboost.analysis.metrics import root_mean_square
from refboost.analysis.parts import Part, parts_of
from refboost.analysis.rows import Rows, labelled_rows
from refboost.bagging.out_of_bag import NoHonestEstimate, bags, left_out, require_honest_estimate
from refboost.equations import Tally, add_vote, init_weights
from refboost.inputs.arguments import one_of, valid_seed, whole_number
from refboost.inputs.ballots import TOTALS_AT_ONCE
from refboost.learners.outputs import numbers
from refboost.models.averages import MEAN
from refboost.models.prediction import (
    decide,
    probabilities,
    scores_of,
    tally_of,
    totals_shape,
    winners,
)
from refboost.models.records import BaggedModel, Model, as_model
from refboost.numerics.generator import stream, subset

LOSSES = {
    "balanced_brier": "balanced Brier score",
    "error": "error rate",
    "squared_error": "mean squared error",
}
ROWS_AT_ONCE, MOST_REPEATS = 2**16, 1000


@dataclass(frozen=True, eq=False)
class PermutationImportances(Record):
    values: Floats  # the rise in the loss, for each column
    errors: Floats  # their standard errors; NaN if there is only one row
    names: tuple[str, ...]
    loss: str
    out_of_bag: bool

    def ranked(self) -> list[tuple[str, float, float]]:
        """Each column's name, value and error, the most important first."""
        order = np.argsort(-self.values, kind="stable")
        return [(self.names[j], float(self.values[j]), float(self.errors[j])) for j in order]


def permutation_importances(
    model: Model,
    X: Any,
    y: Any,
    *,
    loss: str | None = None,
    n_repeats: int = 5,
    sample_weight: Any = None,
    seed: int = 0,
) -> PermutationImportances:
    """How far the loss rises when each column is shuffled, with a standard error.

    Given its training data, a bagged model has each member judged on the rows that it left out.
    Otherwise the whole model is judged on the given rows, over `n_repeats` shuffles. A classifier's
    `loss` is "balanced_brier", in which each class counts equally, or "error".

    Spec: PERMUTE-ROWS, PERMUTE-OOB
    """
    model, seed = as_model(model), valid_seed(seed)
    allowed = ["squared_error"] if model.classes is None else ["balanced_brier", "error"]
    loss = one_of("loss", allowed[0] if loss is None else loss, allowed)
    n_repeats = whole_number("n_repeats", n_repeats, 1, MOST_REPEATS)
    rows = labelled_rows(model, X, y, sample_weight)
    if not (isinstance(model, BaggedModel) and rows.training):
        return on_rows(model, rows.only(rows.weights > 0), loss, n_repeats, seed)
    require_honest_estimate(model)
    rows = rows.only(model.training.present)
    return on_left_out(model, rows, (left_out(bag, len(rows.y)) for bag in bags(model)), loss, seed)


def on_left_out(
    model: BaggedModel, rows: Rows, outs: Iterable[Array], loss: str, seed: int
) -> PermutationImportances:
    """Breiman's measure. `outs` says, for each member, which of the rows it never saw.

    Spec: PERMUTE-OOB
    """
    n, p = rows.X.shape
    rises, counts = np.zeros((p, n)), np.zeros(n)
    for m, (part, is_out) in enumerate(zip(parts_of(model), outs, strict=True)):
        if len(out := np.flatnonzero(is_out & (rows.weights > 0))) == 0:
            continue
        counts[out] += 1
        table, y = rows.X.T.take(out, axis=1).T, rows.y[out]
        before = _member_losses(model, part, table, y, loss)
        order = subset(len(out), stream(seed, m), len(out))
        for j in part.columns_used(p):
            column = table[:, j].copy()
            table[:, j] = column[order]
            rises[j, out] += _difference(_member_losses(model, part, table, y, loss), before)
            table[:, j] = column
    if not (covered := counts > 0).any():
        raise NoHonestEstimate("model left no row out. Fit more members, or pass other rows.")
    rises /= np.maximum(counts, 1)
    return _summary(model, rises[:, covered], rows.y[covered], rows.weights[covered], loss, True)


def on_rows(
    model: Model, rows: Rows, loss: str, n_repeats: int, seed: int
) -> PermutationImportances:
    """Spec: PERMUTE-ROWS"""
    (n, p), users = rows.X.shape, defaultdict(list)
    parts = list(parts_of(model))
    for m, part in enumerate(parts):
        for j in part.columns_used(p):
            users[j].append(m)
    orders = np.array([subset(n, stream(seed, r), n) for r in range(n_repeats)])
    # All repeats of a block of rows go to a member in one call.
    width = max(p, model.n_classes, 0 if _is_a_sum(model) else len(parts))
    step = max(1, min(ROWS_AT_ONCE, TOTALS_AT_ONCE // width) // n_repeats)
    rises = np.zeros((p, n))
    for block in (slice(start, start + step) for start in range(0, n, step)):
        X, y = np.asfortranarray(rows.X[block]), rows.y[block]
        whole = _tally(model, X)
        before, ys = _losses(model, whole, y, loss), np.tile(y, n_repeats)
        table = np.tile(X.T, n_repeats).T
        for j, own in users.items():
            table[:, j] = rows.X[:, j][orders[:, block].ravel()]
            tally = _asked_again(model, parts, own, whole, X, read_only(table))
            after = _losses(model, tally, ys, loss).reshape(n_repeats, -1)
            rises[j, block] = _difference(after, before).mean(axis=0)
            table[:, j] = np.tile(X[:, j], n_repeats)
    return _summary(model, rises, rows.y, rows.weights, loss, False)


def _is_a_sum(model: Model) -> bool:
    return model.variant.average in (None, MEAN) and not math.isinf(model.alphas[-1])


def _tally(model: Model, X: Floats) -> Tally:
    """A regressor's totals are its estimates."""
    return tally_of(model, X) if model.variant.classifies else Tally(decide(model, X))


def _asked_again(
    model: Model, parts: list[Part], users: list[int], whole: Tally, X: Floats, table: Floats
) -> Tally:
    """The tally for `table`, which is copies of X with one column changed, from its users alone."""
    n_copies = len(table) // len(X)
    if not _is_a_sum(model) or len(users) * (n_copies + 1) > len(parts) * n_copies:
        return _tally(model, table)
    own = [parts[m] for m in users]
    others = whole.totals - _totals(model, own, X)
    return whole._replace(totals=np.concatenate([others] * n_copies) + _totals(model, own, table))


def _totals(model: Model, parts: list[Part], X: Floats) -> Floats:
    """What some parts add to the tally of a model that is a sum."""
    is_mean = model.variant.average is MEAN
    totals = np.zeros(len(X) if is_mean else totals_shape(model, len(X)))
    for member, alpha, k in parts:
        ask = model.variant.outputs if k is None else numbers
        outputs = ask(member.hypothesis, member.view(X), model.n_classes)
        own = Tally(totals if k is None else totals[:, k])
        add_vote(own, alpha / len(model.voters) if is_mean else alpha, outputs)
    return totals


def _losses(model: Model, tally: Tally, y: Array, loss: str) -> Floats:
    """Spec: PERMUTE-LOSS"""
    if loss == "squared_error":
        with np.errstate(over="ignore"):
            return np.asarray(np.square(tally.totals - y))
    if loss == "error":
        return np.asarray(winners(tally) != y, np.float64)
    chances = probabilities(model, scores_of(model, tally))
    own = np.where(y < 0, 0, chances[np.arange(len(y)), y])
    return np.asarray((1 + np.einsum("ik,ik->i", chances, chances)) / 2 - own)


def _member_losses(model: Model, part: Part, X: Floats, y: Array, loss: str) -> Floats:
    member = part.member
    outputs = model.variant.outputs(member.hypothesis, member.view(read_only(X)), model.n_classes)
    if model.variant.classifies and outputs.ndim == 1:  # for a label, both losses are its misses
        return np.asarray(outputs != y, np.float64)
    return _losses(model, Tally(outputs, 1, 1), y, loss)


def _difference(after: Floats, before: Floats) -> Floats:
    if np.isinf(after).any() or np.isinf(before).any():
        raise ValueError("y is so large that its squared errors overflow. Divide it by a constant.")
    return after - before


def _summary(
    model: Model, rises: Floats, y: Array, weights: Floats, loss: str, out_of_bag: bool
) -> PermutationImportances:
    """The mean over the rows of each column's rises, and its standard error.

    Spec: PERMUTE-LOSS
    """
    shares = init_weights(len(y), weights)
    if loss == "balanced_brier":  # a label that the model does not know is of no class
        totals = np.bincount(y + 1, shares)[y + 1]
        shares = np.divide(shares, totals, out=np.zeros(len(y)), where=(y >= 0) & (totals > 0))
        shares /= shares.sum() or 1
    values, errors, squares = rises @ shares, np.zeros(len(rises)), np.square(shares)
    if (spent := squares.sum()) in (0, 1):
        errors[:] = math.nan
    else:
        for j in np.flatnonzero(rises.any(axis=1)):
            errors[j] = root_mean_square(rises[j] - values[j], squares)
        errors *= math.sqrt(spent / (1 - spent))
    names = tuple(map(model.columns.name, range(len(rises))))
    return PermutationImportances(values, errors, names, loss, out_of_bag)
