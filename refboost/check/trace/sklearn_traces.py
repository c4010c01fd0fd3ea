"""Reading a trace off a fitted scikit-learn estimator, through its public attributes."""

from typing import Any

import numpy as np

from refboost._base import Array
from refboost.check.trace.recorder import Recorder

CRITERIA = {
    "gini": "gini",
    "entropy": "entropy",
    "log_loss": "entropy",
    "squared_error": "squared_error",
    "friedman_mse": "squared_error",
}


def trace_of_sklearn(estimator: Any, X: Any, y: Any, sample_weight: Any) -> dict[str, Any]:
    kinds = ("estimator_weights_", "estimators_samples_", "tree_")
    if not hasattr(estimator, "n_features_in_") or not any(hasattr(estimator, a) for a in kinds):
        raise ValueError(
            f"model is a {type(estimator).__name__}. Pass a refboost model, or a fitted "
            "scikit-learn AdaBoost, bagging, random forest or decision tree."
        )
    final, y = estimator.predict(X), np.asarray(y).ravel()
    members = getattr(estimator, "estimators_", [estimator])
    # scikit-learn's trees see their input as float32.
    X = np.asarray(X, np.float32 if hasattr(members[0], "tree_") else np.float64)
    head = {"source": "scikit-learn", "sample_weight": sample_weight}
    if hasattr(estimator, "estimator_weights_"):
        return _boosted(estimator, X, y, head).finish(final)
    classes = getattr(estimator, "classes_", None)
    head["task"] = "regression" if classes is None else "classification"
    limits = _limits(members[0], len(y))
    class_weight = getattr(estimator, "class_weight", None)
    if isinstance(class_weight, str) and sample_weight is not None and members[0] is not estimator:
        raise ValueError(
            f"model has class_weight={class_weight!r} and a sample_weight, which scikit-learn's "
            "versions combine in different ways. Fit it with sample_weight alone."
        )
    if class_weight not in (None, "balanced_subsample"):
        own = 1 if sample_weight is None else np.asarray(sample_weight)
        head["sample_weight"] = own * _row_weights(class_weight, y)
    if hasattr(estimator, "tree_"):
        if not limits:
            raise ValueError(
                "model is not CART, so it cannot be judged. Drop its criterion and constraints."
            )
        nodes = _nodes(estimator, classes, range(X.shape[1]))
        return Recorder("tree", X, y, nodes=nodes, **head, **limits).finish(final)
    return _bagged(estimator, X, y, classes, head, limits).finish(final)


def _boosted(estimator: Any, X: Array, y: Array, head: dict[str, Any]) -> Recorder:
    loss = getattr(estimator, "loss", None)
    algorithm = "adaboost_r2" if loss else "adaboost" if estimator.n_classes_ == 2 else "samme"
    recorder = Recorder(algorithm, X, y, learning_rate=estimator.learning_rate, loss=loss, **head)
    for m, member in enumerate(estimator.estimators_):
        alpha = estimator.estimator_weights_[m]
        # A round that ended the run keeps the placeholders 0 and 1 for its alpha and error.
        recorder.round(
            member.predict(X), alpha, error=estimator.estimator_errors_[m] if alpha else None
        )
    return recorder


def _bagged(
    estimator: Any, X: Array, y: Array, classes: Array | None, head: dict[str, Any],
    limits: dict[str, Any],
) -> Recorder:  # fmt: skip
    every = [np.arange(X.shape[1])] * len(estimator.estimators_)
    subsets = getattr(estimator, "estimators_features_", every)
    algorithm = "bagging" if subsets is not every else "forest"
    recorder = Recorder(algorithm, X, y, bootstrap=estimator.bootstrap, **head, **limits)
    parts = zip(estimator.estimators_, estimator.estimators_samples_, subsets, strict=True)
    for member, sample, features in parts:
        outputs, shares = member.predict(X[:, features]), None
        if classes is not None:  # members are trained on class indices
            outputs = classes[outputs.astype(np.int64)]
            if hasattr(member, "predict_proba"):
                shares = np.zeros((len(y), len(classes)))
                shares[:, member.classes_.astype(np.int64)] = member.predict_proba(X[:, features])
        own = None if classes is None else classes[member.classes_.astype(np.int64)]
        weights = None
        if classes is not None and getattr(estimator, "class_weight", None) == "balanced_subsample":
            weights = _row_weights("balanced", y, sample)
        elif classes is not None and getattr(member, "class_weight", None):
            weights = _row_weights(member.class_weight, np.searchsorted(classes, y))
        recorder.member(
            outputs,
            sample=sample,
            features=features if len(set(features)) < X.shape[1] else None,
            probabilities=shares,
            weights=weights,
            nodes=_nodes(member, own, features) if limits else None,
        )
    return recorder


def _row_weights(class_weight: Any, y: Array, rows: Array | None = None) -> Array:
    from sklearn.utils.class_weight import compute_sample_weight

    return np.asarray(compute_sample_weight(class_weight, y, indices=rows))


def _limits(tree: Any, n_rows: int) -> dict[str, Any]:
    """The settings of a CART tree. Empty for any other learner."""
    options = "splitter", "max_leaf_nodes", "ccp_alpha", "min_impurity_decrease"
    if (
        not hasattr(tree, "tree_")
        or tree.criterion not in CRITERIA
        or tree.monotonic_cst is not None
    ):
        return {}
    counts = {name: getattr(tree, name) for name in ("min_samples_split", "min_samples_leaf")}
    return {
        "criterion": CRITERIA[tree.criterion],
        "max_depth": tree.max_depth,
        "min_weight_fraction_leaf": tree.min_weight_fraction_leaf,
        "max_features": tree.max_features_,
        **{name: getattr(tree, name) for name in options},
        **{
            name: int(np.ceil(v * n_rows)) if isinstance(v, float) else v
            for name, v in counts.items()
        },
    }


def _nodes(estimator: Any, classes: Array | None, features: Any) -> list[dict[str, Any]]:
    tree = estimator.tree_
    values = tree.value[:, 0, 0] if classes is None else classes[tree.value[:, 0].argmax(axis=1)]
    return [
        {"value": values[i]}
        if tree.children_left[i] < 0
        else {
            "feature": features[tree.feature[i]],
            "threshold": tree.threshold[i],
            "missing_left": bool(tree.missing_go_to_left[i]),
            "left": tree.children_left[i],
            "right": tree.children_right[i],
        }
        for i in range(tree.node_count)
    ]
