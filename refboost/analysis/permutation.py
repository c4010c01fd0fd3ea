"""How much worse a model gets when one column is shuffled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from refboost._base import Array, Floats, Record, read_only
from refboost.analysis.metrics import root_mean_square
from refboost.analysis.rows import Rows, labelled_rows
from refboost.analysis.sums import n_scores, terms_of, why_no_sum
from refboost.analysis.swaps import changes_in_scores
from refboost.bagging.out_of_bag import NoHonestEstimate, bags, left_out, require_honest_estimate
from refboost.equations import Tally, init_weights
from refboost.inputs.arguments import one_of, valid_seed, whole_number
from refboost.models.parts import Part, parts_of
from refboost.models.prediction import (
    decide,
    probabilities,
    scores_of,
    tally_of,
    winners,
)
from refboost.models.records import BaggedModel, Model, as_model
from refboost.numerics.generator import stream, subset

LOSSES = {
    "balanced_brier": "balanced Brier score",
    "error": "error rate",
    "squared_error": "mean squared error",
}
CELLS_AT_ONCE, MOST_REPEATS = 2**21, 1000


class TooLarge(ValueError):
    """The squares of a regressor's errors are beyond the range of floats."""


@dataclass(frozen=True, eq=False)
class PermutationImportances(Record):
    values: Floats  # the rise in the loss, for each column
    errors: Floats  # their standard errors; NaN if there is only one row
    names: tuple[str, ...]
    loss: str
    out_of_bag: bool

    @property
    def loss_name(self) -> str:
        return LOSSES[self.loss]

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
    loss = losses_for(model)[0] if loss is None else one_of("loss", loss, losses_for(model))
    n_repeats = whole_number("n_repeats", n_repeats, 1, MOST_REPEATS)
    rows = labelled_rows(model, X, y, sample_weight)
    if not (isinstance(model, BaggedModel) and rows.training):
        return on_rows(model, rows.only(rows.weights > 0), loss, n_repeats, seed)
    require_honest_estimate(model)
    rows = rows.only(model.training.present)
    return on_left_out(model, rows, (left_out(bag, len(rows.y)) for bag in bags(model)), loss, seed)


def losses_for(model: Model) -> list[str]:
    """The first is the default."""
    return ["squared_error"] if model.classes is None else ["balanced_brier", "error"]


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
    (n, p), K = rows.X.shape, n_scores(model)
    used = sorted({j for part in parts_of(model) for j in part.columns_used(p)})
    terms = None if why_no_sum(model) else terms_of(model)
    orders = np.array([subset(n, stream(seed, r), n) for r in range(n_repeats)]).T
    width = p * K if terms else max(p, K, len(model.voters))
    step, rises = max(1, CELLS_AT_ONCE // (width * n_repeats)), np.zeros((p, n))
    for block in (slice(start, start + step) for start in range(0, n, step)) if used else ():
        X, y, swaps = rows.X[block], rows.y[block], rows.X[orders[block]].transpose(0, 2, 1)
        own = _scores(model, np.asfortranarray(X))
        if terms:
            changes = changes_in_scores(terms, X, swaps, K)[:, used]
            scores = own.totals.reshape(len(X), 1, 1, K) + changes
            changed = own._replace(totals=scores.reshape(-1, *own.totals.shape[1:]))
            after = _losses(model, changed, y.repeat(len(used) * n_repeats), loss)
        else:
            after = _asked_again(model, X, y, swaps, used, loss)
        before = _losses(model, own, y, loss)[:, None, None]
        rises[used, block] = _difference(after.reshape(len(X), -1, n_repeats), before).mean(2).T
    return _summary(model, rises, rows.y, rows.weights, loss, False)


def _asked_again(
    model: Model, X: Floats, y: Array, swaps: Floats, used: list[int], loss: str
) -> Floats:
    """The losses (rows, used columns, repeats) of any model, from predicting every row afresh."""
    n_repeats, losses = swaps.shape[2], []
    table, y = X.T.repeat(n_repeats, axis=1).T, y.repeat(n_repeats)
    for j in used:
        table[:, j] = swaps[:, j].ravel()
        losses.append(_losses(model, _scores(model, read_only(table)), y, loss))
        table[:, j] = X[:, j].repeat(n_repeats)
    return np.reshape(losses, (len(used), len(X), n_repeats)).transpose(1, 0, 2)


def _scores(model: Model, X: Floats) -> Tally:
    """The model's scores as a tally, which knows how close two must be to tie."""
    if not model.variant.classifies:
        return Tally(decide(model, X))
    tally = tally_of(model, X)
    weight = tally.weight if model.variant.link else 1
    return Tally(scores_of(model, tally), weight, tally.n_members)


def _losses(model: Model, tally: Tally, y: Array, loss: str) -> Floats:
    """Spec: PERMUTE-LOSS"""
    if loss == "squared_error":
        with np.errstate(over="ignore"):
            return np.asarray(np.square(tally.totals - y))
    if loss == "error":
        return np.asarray(winners(tally) != y, np.float64)
    chances = probabilities(model, tally.totals)
    own = np.where(y < 0, 0, chances[np.arange(len(y)), y])
    return np.asarray((1 + np.einsum("ik,ik->i", chances, chances)) / 2 - own)


def _member_losses(model: Model, part: Part, X: Floats, y: Array, loss: str) -> Floats:
    member = part.member
    outputs = model.variant.outputs(member.hypothesis, member.view(read_only(X)), model.n_classes)
    if model.variant.classifies and outputs.ndim == 1:  # for a label, both losses are its misses
        return np.asarray(outputs != y, np.float64)
    return _losses(model, Tally(outputs, 1, 1), y, loss)


def _difference(after: Floats, before: Floats) -> Floats:
    if max(after.max(), before.max()) > 1e300:
        raise TooLarge("y is so large that its squared errors overflow. Divide it by a constant.")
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
