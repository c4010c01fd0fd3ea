"""What a tree needs of X: the order of each column's values, found once for a whole ensemble."""

from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats, Ints
from refboost.learners.sorting import batches, sort_columns

SPARSE_SHARE = 0.75  # a feature is sparse if more than this share of the rows has its lowest value


class Ranked(NamedTuple):
    """See Problem for the first two fields, and Shortcuts for the others."""

    ranks: Array
    missing_rank: Ints
    top_rank: Ints
    marks: Array


def ranked(columns: Floats, n_levels: Ints) -> Ranked:
    n_features, n = columns.shape
    ranks, marks = (
        np.empty(columns.shape, np.uint32),
        np.zeros((n_features, (n + 7) // 8), np.uint8),
    )
    missing_rank, top_rank = np.empty((2, n_features), np.int64)
    for batch in batches(columns):
        rows, values = sort_columns(columns[batch])
        in_order = np.zeros(values.shape, np.uint32)
        # A missing value is a step up from the last present one, and from no other.
        in_order[:, 1:] = ~((values[:, 1:] <= values[:, :-1]) | np.isnan(values[:, :-1]))
        np.cumsum(in_order, axis=1, out=in_order)
        rows += n * np.arange(len(rows))[:, None]
        ranks[batch].ravel()[rows] = in_order
        top, has_missing = in_order[:, -1].astype(np.int64), np.isnan(values[:, -1])
        is_sparse = (
            (in_order[:, int(SPARSE_SHARE * n)] == 0) & ~has_missing & (n_levels[batch] == 0)
        )
        missing_rank[batch] = np.where(has_missing, top, -1)
        top_rank[batch] = np.where(is_sparse, top, -1)
        if is_sparse.any():
            marks[batch] = np.packbits(ranks[batch] > 0, axis=1, bitorder="little")
    return Ranked(ranks, missing_rank, top_rank, marks)
