"""Which columns a model's splits rely on."""

from typing import Any

import numpy as np

from refboost._base import Floats
from refboost.learners.confidence import PerClass, Rated
from refboost.models.records import Member, Model, as_model
from refboost.numerics.overflow import finite_alphas


def feature_importances(model: Model) -> Floats:
    """Each column's share of the fall in impurity. They sum to 1, or are all 0 if nothing fell.

    Each member's shares count by its |α|.

    Spec: TREE-IMPORTANCE
    """
    model = as_model(model)
    total = np.zeros(model.columns.count)
    alphas = finite_alphas(model.alphas, 1)  # a perfect round with real outputs has an infinite one
    for alpha, voter in zip(alphas, model.voters, strict=True):
        total += abs(alpha) * _shares(_gains(voter, len(total)))
    return _shares(total)


def named_importances(model: Model) -> dict[str, float]:
    """`feature_importances` by column name, the largest first."""
    model = as_model(model)
    shares = feature_importances(model)
    return {model.columns.name(j): float(shares[j]) for j in np.argsort(-shares, kind="stable")}


def _gains(hypothesis: Any, n_features: int) -> Floats:
    if isinstance(hypothesis, Rated):
        return _gains(hypothesis.partition, n_features)
    if isinstance(hypothesis, PerClass):
        each = [_shares(_gains(own, n_features)) for own in hypothesis.hypotheses]
        return np.asarray(np.sum(each, axis=0))
    if isinstance(hypothesis, Member):
        seen = hypothesis.features or range(n_features)
        gains = _gains(hypothesis.hypothesis, len(seen))
        return np.bincount(seen, gains, n_features).astype(np.float64)
    if not hasattr(hypothesis, "gains"):
        raise ValueError(
            "model has a member of your own learner, whose splits are unknown. Give its hypothesis "
            "a method gains(n_features), or measure importance by permutation."
        )
    return np.asarray(hypothesis.gains(n_features), dtype=np.float64)


def _shares(gains: Floats) -> Floats:
    return gains / gains.sum() if gains.any() else gains
