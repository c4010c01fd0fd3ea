"""Predictions, scores and probabilities: of a whole model, or after each round or member."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from refboost._base import Array, Floats
from refboost.equations import vote, weighted_median
from refboost.inputs.features import features_for
from refboost.inputs.limits import MAX_TABLE_CELLS, require_within
from refboost.learners.protocol import labels_of, outputs_of
from refboost.models.records import (
    BaggedModel,
    BoostedModel,
    Model,
    TreeModel,
    is_signed,
    require_model,
)
from refboost.models.tally import (
    Tally,
    empty_tally,
    finite_says,
    running_mean,
    with_flawless_real_member,
    with_member,
)

Item = TypeVar("Item")


def predict(model: Model, X: Any) -> Array:
    """Each row's label, as it was given in training, or a regressor's estimate.

    Spec: ADA-VOTE, SAMME-VOTE, BAG-VOTE, R2-MEDIAN
    """
    X = _features(model, X)
    winners = np.concatenate([_decide(model, block) for block in _blocks(model, X)])
    return winners if model.classes is None else model.classes[winners]


def scores(model: Model, X: Any) -> Floats:
    """The numbers behind the predictions.

    AdaBoost and two-class real AdaBoost give f(x), which is positive for the second class. Other
    classifiers give a column for each class: total votes for boosting, and shares for the rest.
    A regressor gives its predictions.
    """
    require_model(model)
    if model.classes is None:
        return predict(model, X)
    return _scores(model, last(tallies(model, _features(model, X))))


def predict_proba(model: Model, X: Any) -> Floats:
    """Probabilities of shape (rows, classes), in the order of `model.classes`."""
    _require_classifier(model)
    return probabilities(model, scores(model, X))


def staged_predict(model: Model, X: Any) -> Iterator[Array]:
    """`predict` after each round or member."""
    X, classes = _features(model, X), model.classes
    if classes is None:
        return staged_estimates(model, X)
    return (classes[tally.winners()] for tally in tallies(model, X))


def staged_scores(model: Model, X: Any) -> Iterator[Floats]:
    """`scores` after each round or member."""
    X = _features(model, X)
    if model.classes is None:
        return staged_estimates(model, X)
    return (_scores(model, tally) for tally in tallies(model, X))


def staged_predict_proba(model: Model, X: Any) -> Iterator[Floats]:
    """`predict_proba` after each round or member."""
    _require_classifier(model)
    return map(partial(probabilities, model), staged_scores(model, X))


def probabilities(model: Model, scores: Floats) -> Floats:
    """Boosting's link from scores to probabilities. Other models' scores are shares already.

    Spec: ADA-PROBA, SAMME-PROBA, REAL-VOTE
    """
    if not isinstance(model, BoostedModel):
        return scores
    if scores.ndim == 1:
        logits = np.column_stack([-scores, scores]) / model.rule.scale
    else:
        logits = scores / (scores.shape[1] - 1 if model.algorithm == "real_adaboost" else 1)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def voters(model: Model) -> tuple[list[float], list[Callable[[Floats], Array]]]:
    """Each member's say, and the function that gives its outputs."""
    if isinstance(model, BoostedModel):
        rule = model.rule
        says = finite_says([each.alpha for each in model.rounds], rule.scale)
        return says, [partial(rule.outputs, each.hypothesis) for each in model.rounds]
    if isinstance(model, TreeModel):
        return [1.0], [model.tree]
    assert isinstance(model, BaggedModel)
    classes = model.classes
    answer = outputs_of if classes is None else partial(labels_of, n_classes=len(classes))
    return [1.0] * len(model.members), [partial(answer, member) for member in model.members]


def tallies(model: Model, X: Floats) -> Iterator[Tally]:
    """A classifier's tally after each member. Each is valid until the next is taken."""
    assert model.classes is not None
    signed = is_signed(model.algorithm, model.classes)
    tally = empty_tally(len(X), len(model.classes), signed=signed)
    if isinstance(model, TreeModel):
        yield with_member(tally, 1, _leaf_shares(model, X))
    elif isinstance(model, BoostedModel) and model.algorithm == "real_adaboost":
        for each, answer in zip(model.rounds, voters(model)[1], strict=True):
            if math.isinf(each.alpha):
                yield with_flawless_real_member(tally, answer(X))
            else:
                yield (tally := with_member(tally, each.alpha, answer(X)))
    else:
        for say, answer in zip(*voters(model), strict=True):
            yield (tally := with_member(tally, say, answer(X)))


def staged_estimates(model: Model, X: Floats) -> Iterator[Floats]:
    """A regressor's predictions after each member."""
    says, answers = voters(model)
    if isinstance(model, BoostedModel):  # a median cannot be kept as a running total
        require_within(len(says) * len(X), MAX_TABLE_CELLS, "Rounds × rows", "Pass fewer rows.")
        outputs = np.empty((len(says), len(X)))
        for m, answer in enumerate(answers):
            outputs[m] = answer(X)
            yield weighted_median(outputs[: m + 1], says[: m + 1])
    else:
        mean = np.zeros(len(X))
        for count, answer in enumerate(answers, start=1):
            mean = running_mean(mean, answer(X), count)
            yield mean.copy()


def last(items: Iterator[Item]) -> Item:
    return deque(items, maxlen=1)[0]


def _decide(model: Model, X: Floats) -> Array:
    """Class indices or estimates for one block of rows."""
    if model.algorithm == "real_adaboost":
        return last(tallies(model, X)).winners()
    if model.classes is None and not isinstance(model, BoostedModel):
        return last(staged_estimates(model, X))
    says, answers = voters(model)
    if model.classes is None:
        return weighted_median([answer(X) for answer in answers], says)
    ballots = np.empty((len(says), len(X)), np.int16)
    for ballot, answer in zip(ballots, answers, strict=True):
        ballot[:] = answer(X)
    np.maximum(ballots, 0, out=ballots)  # −1 is class 0
    return vote(ballots, says, classes=np.arange(len(model.classes)))


def _blocks(model: Model, X: Floats) -> Iterator[Floats]:
    """X in blocks, so that memory does not grow with members × rows."""
    width = len(model.rounds) if isinstance(model, BoostedModel) else len(voters(model)[0])
    if model.algorithm == "real_adaboost" and model.classes is not None:
        width = len(model.classes)
    step = max(256, min(2**17, (2**20 if model.algorithm == "adaboost_r2" else 2**23) // width))
    for start in range(0, len(X), step):
        yield np.asfortranarray(X[start : start + step])


def _scores(model: Model, tally: Tally) -> Floats:
    return tally.scores() if isinstance(model, BoostedModel) else tally.totals / tally.total_say


def _leaf_shares(model: TreeModel, X: Floats) -> Floats:
    """Spec: TREE-PREDICT"""
    known = model.leaf_shares
    assert known is not None
    assert model.classes is not None
    reached, row_leaf = np.unique(model.tree.leaves(X), return_inverse=True)
    wanted = np.isin(known.leaf, reached)
    table = np.zeros((len(reached), len(model.classes)))
    table[np.searchsorted(reached, known.leaf[wanted]), known.label[wanted]] = known.share[wanted]
    return table[row_leaf]


def _features(model: Model, X: Any) -> Floats:
    require_model(model)
    return features_for(model.columns, X)


def _require_classifier(model: Model) -> None:
    require_model(model)
    if model.classes is None:
        raise ValueError(f"model is a regressor ({model.algorithm}) with no classes. Use predict.")
