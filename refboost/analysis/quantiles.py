"""Quantiles of the target, from the training rows that share a row's leaves."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Floats, Ints, read_only
from refboost.analysis.neighbours import each_members_leaves
from refboost.bagging.out_of_bag import bags, left_out
from refboost.bagging.workers import fit_members
from refboost.equations import init_weights
from refboost.inputs.arguments import flag, number_vector, valid_jobs
from refboost.inputs.features import features_for
from refboost.inputs.limits import MAX_TABLE_CELLS, require_within
from refboost.inputs.training import Dataset, Training
from refboost.learners.indicators import with_levels
from refboost.models.averages import MEAN
from refboost.models.records import BaggedModel, Model, as_model, training_data
from refboost.numerics.generator import subset, uniforms
from refboost.numerics.jit import kernel, subroutine

FOLDS, CALIBRATION_ROWS = 5, 2000
STRETCHES_AT_ONCE = 2**20
BAND = 2.0**-30  # a share that is this close to a level has reached it


class Neighbours(NamedTuple):
    """Each member's own training rows, end to end, in order of leaf and then of target."""

    targets: Floats  # the distinct ones, rising
    rank: Array  # each row's place among them
    share: Floats  # of its leaf's weight, up to and with that row
    leaves: list[Array]  # for each member: the leaves that hold rows, rising,
    starts: list[Ints]  # and where each one's rows start, with a last entry for the end


def quantiles(
    model: Model,
    X_train: Any,
    y_train: Any,
    X: Any,
    q: ArrayLike,
    *,
    calibrate: bool = True,
    n_jobs: int | None = None,
) -> Floats:
    """Meinshausen's quantiles of each row's target: (rows, len(q)).

    q=[0.05, 0.95] gives a 90% prediction interval. The model is a bagged regressor or a regression
    tree, and X_train and y_train are its training data. So that intervals cover what they claim,
    the levels are corrected by cross-validation, which fits the model again up to five times with
    `n_jobs` workers. `calibrate=False` leaves that out.

    Spec: QUANTILE-WEIGHTS, QUANTILE-CALIBRATION
    """
    model, calibrate, n_jobs = as_model(model), flag("calibrate", calibrate), valid_jobs(n_jobs)
    if model.variant.average is not MEAN:
        raise ValueError(
            f"model is a {model.algorithm}. Quantiles need a mean of regression trees, such as "
            "forest_regressor."
        )
    levels = number_vector("q", [q] if isinstance(q, int | float) else q).astype(np.float64)
    if not (is_share := (levels >= 0) & (levels <= 1)).all():
        raise ValueError(f"q has {levels[~is_share][0]:g}. Pass numbers from 0 to 1, such as 0.95.")
    X, data = features_for(model.columns, X), training_data(model, X_train, y_train)
    require_within(len(X) * len(levels), MAX_TABLE_CELLS, "Rows × quantiles", "Pass fewer rows.")
    size = len(data.y) * len(model.voters)
    require_within(size, MAX_TABLE_CELLS, "Training rows × members", "Fit fewer members.")
    places = np.array([levels, 0 * levels, 0 * levels])
    if calibrate and len(data.y) > 1:
        places = _calibrated(model, data, levels, n_jobs)
    neighbours, found = _neighbours(model, data), np.empty((len(X), len(levels)))
    for block, stretches in _stretches(model, neighbours, X):
        for k, (level, between, beyond) in enumerate(places.T):
            low = high = _at_levels(neighbours, stretches, level)
            if between:
                high = _at_levels(neighbours, stretches, level + 2 * BAND)
            with np.errstate(over="ignore"):  # halves keep the difference finite
                step = between * (high / 2 - low / 2) * 2
                found[block, k] = np.minimum(low + step, high) + beyond
    return np.asarray(np.clip(found, data.y.min(), data.y.max()))


def _member_weights(model: Model) -> Iterator[Floats]:
    """The weights on which each member was fitted."""
    n = int(model.training.present.sum())
    given = init_weights(n, model.training.weights)
    if not isinstance(model, BaggedModel):
        return iter([given])
    factor = np.ones(n) if model.sampling.by_weight else given
    return (np.bincount(bag, minlength=n) * factor for bag in bags(model))


def _neighbours(model: Model, data: Dataset) -> Neighbours:
    """Spec: QUANTILE-WEIGHTS"""
    targets, rank = np.unique(data.y, return_inverse=True)
    ranks, shares, leaves, starts, end = [], [], [], [], 0
    for leaf, weights in zip(
        each_members_leaves(model, data.X), _member_weights(model), strict=True
    ):
        rows = np.flatnonzero(weights)
        rows = rows[np.argsort(leaf[rows].astype(np.int64) * len(targets) + rank[rows])]
        own, first, sizes = np.unique(leaf[rows], return_index=True, return_counts=True)
        parts = weights[rows] / np.add.reduceat(weights[rows], first).repeat(sizes)
        running = np.cumsum(parts)
        shares.append(running - (running - parts)[first].repeat(sizes))
        ranks.append(rank[rows].astype(np.int32))
        leaves.append(own)
        starts.append(end + np.append(first, len(rows)))
        end += len(rows)
    return Neighbours(targets, np.concatenate(ranks), np.concatenate(shares), leaves, starts)


def _stretches(model: Model, neighbours: Neighbours, X: Floats) -> Iterator[tuple[slice, Ints]]:
    """For a block of rows, where each one's neighbours start and stop: (rows, members, 2)."""
    step = max(256, STRETCHES_AT_ONCE // len(model.voters))
    for block in (slice(start, start + step) for start in range(0, len(X), step)):
        rows = np.asfortranarray(X[block])
        stretches = np.empty((len(rows), len(model.voters), 2), np.int64)
        for m, leaf in enumerate(each_members_leaves(model, rows)):
            own, starts = neighbours.leaves[m], neighbours.starts[m]
            stretches[:, m, 0] = starts[np.searchsorted(own, leaf, "left")]
            stretches[:, m, 1] = starts[np.searchsorted(own, leaf, "right")]
        yield block, stretches


def _at_levels(neighbours: Neighbours, stretches: Ints, levels: Floats | float) -> Floats:
    """Each row's plain quantile, at one level for all or at a level of its own."""
    levels, ranks = np.minimum(levels, np.ones(len(stretches))), np.empty(len(stretches), np.int64)
    _find_ranks(
        neighbours.rank, neighbours.share, stretches, levels, len(neighbours.targets), ranks
    )
    return np.asarray(neighbours.targets[ranks])


def _calibrated(model: Model, data: Dataset, levels: Floats, n_jobs: int | None) -> Floats:
    """For each level, the place that this share of held-out targets do not pass: (3, levels).

    Spec: QUANTILE-CALIBRATION
    """
    n = len(data.y)
    scored = subset(n, 0, CALIBRATION_ROWS)
    fold_size, chances, places = math.ceil(n / FOLDS), uniforms(1, n), []
    for fold in np.split(scored, range(fold_size, len(scored), fold_size)):
        twin, rest = _fitted_without(model, data, fold, n_jobs)
        places.append(
            _places(twin, _neighbours(twin, rest), data.X[fold], data.y[fold], chances[fold])
        )
    level, between, beyond = table = np.concatenate(places, axis=1)
    order = np.lexsort((between, level, beyond))
    reached = np.cumsum(init_weights(n, data.training.weights)[scored][order])
    return table[:, order[np.searchsorted(reached, (levels - BAND) * reached[-1])]]


def _fitted_without(
    model: Model, data: Dataset, fold: Ints, n_jobs: int | None
) -> tuple[Model, Dataset]:
    """The model as it would be without some of its training rows, and the rows that are left."""
    if model.learner is None:
        raise ValueError("model has lost your own learner in a model file. Pass calibrate=False.")
    kept, given, levels = left_out(fold, len(data.y)), data.training.weights, model.columns.levels
    X, y = read_only(data.X.T.compress(kept, axis=1).T), read_only(data.y[kept])
    weights = None if given is None else given[kept]
    training = Training(len(y), 0, weights)
    if isinstance(model, BaggedModel):
        n_samples = max(1, round(model.sampling.n_samples * len(y) / len(kept)))
        plan = replace(model.sampling, n_samples=n_samples)
        job = model.learner, X, y, levels, weights, plan
        members = tuple(fit_members(job, range(len(model.members)), n_jobs))
        fitted: dict[str, Any] = {"members": members, "sampling": plan}
    else:
        fitted = {
            "tree": with_levels(model.learner, levels)(X, y)(init_weights(len(y), weights), 0)
        }
    return replace(model, training=training, **fitted), data._replace(X=X, y=y, training=training)


def _places(model: Model, neighbours: Neighbours, X: Floats, y: Floats, chances: Floats) -> Floats:
    """Each target's place among its row's neighbours, as three numbers: the share of their weight
    below it, how far it is from the one below to the one above, and its distance from their range.
    """
    below, up_to, low, high = np.empty((4, len(y)))
    for block, stretches in _stretches(model, neighbours, X):
        for shares, side in ((below, "left"), (up_to, "right")):
            last = np.searchsorted(neighbours.targets, y[block], side) - 1  # type: ignore[call-overload]
            _find_shares(neighbours.rank, neighbours.share, stretches, last, shares[block])
        low[block] = _at_levels(neighbours, stretches, below[block])
        high[block] = _at_levels(neighbours, stretches, below[block] + 2 * BAND)
    level = below + chances * (up_to - below)  # chance settles a tie with neighbours' targets
    inside, gap = np.clip(y, low, high), high / 2 - low / 2
    between = np.divide(inside / 2 - low / 2, gap, out=np.zeros(len(y)), where=gap > 0)
    with np.errstate(over="ignore"):  # levels that differ only by rounding must sort as equal
        return np.array([np.round(level / BAND) * BAND, between, y - inside])


@subroutine
def _share_up_to(rank: Array, share: Floats, stretches: Ints, last: int) -> float:
    """The share of one row's neighbours, by weight, whose targets have a rank of at most `last`."""
    total, n_members = 0.0, 0
    for m in range(len(stretches)):
        low, high = stretches[m, 0], stretches[m, 1]
        n_members += low < high
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if rank[middle] <= last else (low, middle)
        if low > stretches[m, 0]:
            total += share[low - 1]
    return total / max(n_members, 1)


@kernel
def _find_shares(rank: Array, share: Floats, stretches: Ints, last: Ints, shares: Floats) -> None:
    for i in range(len(stretches)):
        shares[i] = _share_up_to(rank, share, stretches[i], last[i])


@kernel
def _find_ranks(
    rank: Array, share: Floats, stretches: Ints, levels: Floats, n_ranks: int, ranks: Ints
) -> None:
    """For each row, the lowest rank of a neighbour at which the share reaches the level."""
    for i in range(len(stretches)):
        low, high = 0, n_ranks - 1
        while low < high:
            middle = (low + high) // 2
            reached = _share_up_to(rank, share, stretches[i], middle)
            is_enough = reached > 0 and reached >= levels[i] - BAND
            low, high = (low, middle) if is_enough else (middle + 1, high)
        ranks[i] = low
