"""Which columns a model's splits rely on."""

from typing import Any

import numpy as np

from refboost._base import Floats
from refboost.learners.confidence import Rated
from refboost.models.prediction import voters
from refboost.models.records import BaggedModel, BoostedModel, Member, Model, require_model


def feature_importances(model: Model) -> Floats:
    """Each column's share of the fall in impurity. They sum to 1, or are all 0 if nothing fell.

    Each member's shares count by its say. A categorical column has the sum of its categories'.

    Spec: TREE-IMPORTANCE
    """
    require_model(model)
    n_features = model.columns.n_features
    says, answers = voters(model)
    hypotheses: list[Any] = answers
    if isinstance(model, BoostedModel):
        hypotheses = [each.hypothesis for each in model.rounds]
    elif isinstance(model, BaggedModel):
        hypotheses = list(model.members)
    total = np.zeros(n_features)
    for say, hypothesis in zip(says, hypotheses, strict=True):
        total += abs(say) * _shares(_gains(hypothesis, n_features))
    column_of = [feature.column for feature in model.columns.features()]
    return _shares(np.bincount(column_of, total).astype(np.float64))


def named_importances(model: Model) -> dict[str, float]:
    """`feature_importances` by column name, the largest first."""
    shares = feature_importances(model)
    return {model.columns.name(j): float(shares[j]) for j in np.argsort(-shares, kind="stable")}


def _gains(hypothesis: Any, n_features: int) -> Floats:
    if isinstance(hypothesis, Rated):
        return _gains(hypothesis.partition, n_features)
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
