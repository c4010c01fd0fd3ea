"""How clearly each row wins or loses its vote."""

from typing import Any

import numpy as np

from refboost._base import Floats
from refboost.inputs.features import features_for
from refboost.inputs.labels import known_codes
from refboost.models.prediction import last, probabilities, tallies
from refboost.models.records import Model, require_model


def margins(model: Model, X: Any, y: Any) -> Floats:
    """The true class's share of the vote minus the best other class's, from −1 to 1.

    Real AdaBoost's votes have no total, so its probabilities stand in for the shares.

    Spec: VOTE-MARGIN
    """
    require_model(model)
    if model.classes is None:
        raise ValueError(f"model is a regressor ({model.algorithm}). Margins need a classifier.")
    features = features_for(model.columns, X)
    codes = known_codes(y, model.classes, len(features))
    tally = last(tallies(model, features))
    if model.algorithm == "real_adaboost":
        shares = probabilities(model, tally.scores())
    else:
        shares = tally.scores() / tally.total_say
    if shares.ndim == 1:
        return np.asarray((2 * codes - 1) * shares)
    rows = np.arange(len(codes))
    own = shares[rows, codes]
    shares[rows, codes] = 0
    return np.asarray(own - shares.max(axis=1))
