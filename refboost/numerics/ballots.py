"""The bookkeeping behind `vote`: labels into class indices, and indices into totals."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Floats
from refboost.inputs.arguments import number_vector, require_between

_CELLS_AT_ONCE = 2**20


def table_of_members(predictions: ArrayLike, *, numeric: bool = False) -> Array:
    remedy = "Pass one list of predictions for each member, all of one length."
    try:
        table = np.asarray(predictions, dtype=np.float64 if numeric else None)
    except (TypeError, ValueError) as cause:
        raise ValueError(f"predictions is not a table ({cause}). {remedy}") from None
    if table.ndim != 2 or table.size == 0:
        raise ValueError(f"predictions has shape {table.shape}, not (members, rows). {remedy}")
    if table.dtype.kind == "f" and np.isnan(table).any():
        member, row = np.argwhere(np.isnan(table))[0]
        raise ValueError(f"predictions is nan for member {member}, row {row}. {remedy}")
    return table


def read_ballots(predictions: ArrayLike, classes: ArrayLike | None) -> tuple[Array, Array]:
    """The predictions as indices into the classes, and the classes."""
    table = table_of_members(predictions)
    try:
        labels = np.unique(table) if classes is None else np.asarray(classes)
        if labels.ndim != 1 or not 0 < len(np.unique(labels)) == len(labels):
            raise ValueError(f"classes is {classes!r}. Pass a flat list with each label once.")
        if _are_indices(table, labels):
            return table, labels
        order = np.argsort(labels)
        ballots = order.take(np.searchsorted(labels[order], table), mode="clip")
    except TypeError as cause:
        raise ValueError(f"predictions cannot be sorted ({cause}). Use one label type.") from None
    if (unknown := labels[ballots] != table).any():
        raise ValueError(
            f"predictions holds {table[unknown].tolist()[0]!r}, which is not in classes. Add it."
        )
    return ballots, labels


def _are_indices(table: Array, labels: Array) -> bool:
    return (
        table.dtype.kind == "i"
        and np.array_equal(labels, np.arange(len(labels)))
        and bool(table.min() >= 0 and table.max() < len(labels))
    )


def say_of_members(weights: ArrayLike | None, n_members: int) -> Floats:
    """The members' weights, the largest being 1. An infinite one leaves the others no say."""
    if weights is None:
        return np.ones(n_members)
    says = number_vector("weights", weights, n_members).astype(np.float64)
    require_between("weights", says, -np.inf, np.inf, "Pass a number for each member.")
    if np.isinf(says).any():
        return np.where(np.isinf(says), np.sign(says), 0.0)
    return says / (float(np.abs(says).max()) or 1)


def count_votes(ballots: Array, says: Floats, n_classes: int) -> Iterator[Floats]:
    """The weight behind each class, as (classes, rows), for a block of rows at a time."""
    step = max(1, _CELLS_AT_ONCE // max(n_classes, len(says)))
    for start in range(0, ballots.shape[1], step):
        block = ballots[:, start : start + step]
        if n_classes == 2:  # the ballots are 0 or 1, so a weighted sum counts them
            second = np.einsum("m,mr->r", says, block)
            yield np.stack([says.sum() - second, second])
        else:
            rows = block.shape[1]
            cells = block.astype(np.intp) * rows + np.arange(rows)
            totals = np.bincount(cells.ravel(), np.repeat(says, rows), n_classes * rows)
            yield totals.astype(np.float64, copy=False).reshape(n_classes, rows)
