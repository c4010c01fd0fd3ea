"""Labelled rows on which to judge a model, and whether they are the ones that it learned from."""

from typing import Any, NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats
from refboost.inputs.arguments import weight_vector
from refboost.inputs.features import encoded, features_for
from refboost.inputs.labels import codes_of, known_codes, label_cells, targets_of
from refboost.inputs.training import Dataset
from refboost.models.records import Model, training_data


class Rows(NamedTuple):
    X: Floats
    y: Array  # targets, or class indices with −1 for a label that the model does not know
    weights: Floats
    unknown: tuple[Any, ...] = ()  # those labels
    training: Dataset | None = None  # if the rows, as they were given, are the training set

    def only(self, kept: Bools) -> "Rows":
        if kept.all():
            return self
        X = self.X.T.compress(kept, axis=1).T
        return self._replace(X=X, y=self.y[kept], weights=self.weights[kept])


def labelled_rows(model: Model, X: Any, y: Any, sample_weight: Any) -> Rows:
    """All of the rows, even those of weight 0. Some label must be known to a classifier."""
    X = encoded(X, model.columns)
    features = features_for(model.columns, X)
    n = len(features)
    cells, weights = label_cells(y, n), np.ones(n)
    if sample_weight is not None:
        weights = weight_vector("sample_weight", sample_weight, n)
    try:
        training = training_data(model, X, cells)
    except ValueError:
        training = None
    if model.classes is None:
        return Rows(features, targets_of(cells, model.columns.target), weights, (), training)
    codes = codes_of(cells.values, model.classes)
    if codes.max() < 0:
        known_codes(cells, model.classes, n)  # which raises the usual error
    unknown = dict.fromkeys(cells.values[(codes < 0) & (weights > 0)].tolist())
    return Rows(features, codes, weights, tuple(unknown), training)
