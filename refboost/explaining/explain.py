"""`explain`, for every kind of model."""

from typing import Any

from refboost.explaining.bagging import bagging_blocks
from refboost.explaining.boosting import boosting_blocks
from refboost.explaining.document import Document, Lines
from refboost.explaining.words import rules, vocabulary
from refboost.inputs.arguments import whole_number
from refboost.models.records import (
    BaggedModel,
    BoostedModel,
    Model,
    TreeModel,
    require_model,
    training_data,
)


def explain(model: Model, X: Any = None, y: Any = None, *, limit: int = 20) -> Document:
    """The textbook's table of a boosting run, the samples and vote of bagging, or a tree's rules.

    X and y are the training data; without them, only what the model holds is shown. Lists of more
    than `limit` rounds, members, rows or leaves are abridged. The result prints as text, shows as
    HTML in a notebook, and has the methods markdown(), latex() and html().
    """
    require_model(model)
    limit = whole_number("limit", limit, 2)
    data = None if X is None and y is None else training_data(model, X, y)
    if isinstance(model, BoostedModel):
        return Document(tuple(boosting_blocks(model, data, limit)))
    if isinstance(model, BaggedModel):
        return Document(tuple(bagging_blocks(model, data, limit)))
    assert isinstance(model, TreeModel)
    lines = list(rules(model.tree, vocabulary(model, data and data.X), limit))
    return Document(
        (f"{model.algorithm}, {(len(model.tree.feature) + 1) // 2} leaves.", Lines(lines))
    )
