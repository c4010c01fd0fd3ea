"""Traces of fitted models: refboost's and scikit-learn's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from refboost._base import Array
from refboost.bagging.draws import draw_rows
from refboost.boosting.history import steps_of
from refboost.check.trace.recorder import Recorder
from refboost.check.trace.sklearn_traces import trace_of_sklearn
from refboost.inputs.training import Dataset
from refboost.learners.options import features_to_draw
from refboost.learners.protocol import innermost, options_of
from refboost.learners.resampling import Resampled
from refboost.learners.stump.learner import Stump, StumpLearner
from refboost.learners.tree.nodes import Tree
from refboost.models.prediction import predict
from refboost.models.records import BaggedModel, BoostedModel, Model, TreeModel, training_data


def trace_of(model: Any, X: Any, y: Any, *, sample_weight: Any = None) -> dict[str, Any]:
    """The trace of a refboost model, or of a fitted scikit-learn tree or ensemble.

    X and y are its training data. Only scikit-learn, which forgets it, needs `sample_weight`.
    """
    model = getattr(model, "model_", model)  # a wrapper from refboost.sklearn
    if not isinstance(model, Model):
        return trace_of_sklearn(model, X, y, sample_weight)
    data = training_data(model, X, y)
    names = None if data.classes is None else _json_labels(data.classes)
    final = predict(model, X)[model.training.present]
    if data.classes is not None and names is not None:
        final = names[np.searchsorted(data.classes, final)]

    def labels(codes: Array) -> Array:
        return codes if names is None else names[np.maximum(codes, 0).astype(np.int64)]

    head: dict[str, Any] = {"source": "refboost", "sample_weight": model.training.weights}
    if isinstance(model, BoostedModel):
        return _boosted(model, data, labels, head).finish(final)
    head["task"] = "regression" if names is None else "classification"
    if (options := options_of(model.learner)) and not isinstance(model.learner, Resampled):
        fields = "criterion", "max_depth", "min_samples_split", "min_samples_leaf"
        head |= {field: getattr(options, field) for field in (*fields, "min_weight_fraction_leaf")}
        seen = getattr(getattr(model, "sampling", None), "n_features", None) or data.X.shape[1]
        head["max_features"] = features_to_draw(options.max_features, seen) or None
    if isinstance(model, TreeModel):
        nodes = _nodes(model.tree, labels, None)
        return Recorder("tree", data.X, labels(data.y), nodes=nodes, **head).finish(final)
    assert isinstance(model, BaggedModel)
    return _bagged(model, data, labels, head).finish(final)


def _json_labels(classes: Array) -> Array:
    plain = all(isinstance(label, bool | int | float | str) for label in classes.tolist())
    return classes if plain else np.arange(len(classes))


def _boosted(
    model: BoostedModel, data: Dataset, labels: Callable[[Array], Array], head: dict[str, Any]
) -> Recorder:
    if options := options_of(model.learner):
        head["resampled"] = isinstance(model.learner, Resampled)
        is_stump = isinstance(innermost(model.learner), StumpLearner)
        head["criterion"] = options.criterion if is_stump else None
    choices = dict(model.choices)
    recorder = Recorder(
        model.algorithm, data.X, labels(data.y),
        learning_rate=model.learning_rate, form=choices.get("form"), loss=choices.get("loss"), **head,
    )  # fmt: skip
    for each, step in zip(model.rounds, steps_of(model, data), strict=True):
        outputs = each.hypothesis(data.X)
        outputs = outputs if model.algorithm == "real_adaboost" else labels(outputs)
        weights = step.weights[model.training.present]
        recorder.round(outputs, each.alpha, error=each.error, weights=weights)
    return recorder


def _bagged(
    model: BaggedModel, data: Dataset, labels: Callable[[Array], Array], head: dict[str, Any]
) -> Recorder:
    sampling = model.sampling
    recorder = Recorder(
        "forest" if model.algorithm.startswith("forest") else "bagging", data.X, labels(data.y),
        bootstrap=sampling.bootstrap, max_samples=sampling.n_samples, voting="hard", **head,
    )  # fmt: skip
    for m, member in enumerate(model.members):
        is_judged = isinstance(member.hypothesis, Tree | Stump) and "criterion" in head
        recorder.member(
            labels(member(data.X)),
            sample=draw_rows(sampling, m, len(data.y), data.training.weights),
            features=member.features,
            nodes=_nodes(member.hypothesis, labels, member.features) if is_judged else None,
        )
    return recorder


def _nodes(
    tree: Any, labels: Callable[[Array], Array], features: tuple[int, ...] | None
) -> list[dict[str, Any]] | None:
    if isinstance(tree, Stump):
        return None  # its sides are labelled by the rule for stumps, not by that for leaves
    values = labels(tree.value).tolist()
    return [
        {"value": values[i]}
        if feature < 0
        else {
            "feature": feature if features is None else features[feature],
            "threshold": tree.threshold[i],
            "missing_left": tree.missing_left[i],
            "left": tree.left[i],
            "right": tree.left[i] + 1,
        }
        for i, feature in enumerate(tree.feature.tolist())
    ]
