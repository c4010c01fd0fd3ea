"""What a weak learner is: `learner(X, y)(weights, seed)(X_new)`.

The first call prepares the data once. The second fits a hypothesis to one vector of weights,
which is how every kind of sampling reaches a learner. The third predicts.
"""

from collections.abc import Callable
from inspect import isfunction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Floats, read_only

Hypothesis: TypeAlias = Callable[[Floats], Array]
Fit: TypeAlias = Callable[[Floats, int], Hypothesis]
Learner: TypeAlias = Callable[[Floats, Array], Fit]


def by_columns(X: ArrayLike, n_features: int = 1) -> Floats:
    """X as read-only float64 with one feature to a row: the one layout that kernels compile for.

    Kernels check no bounds, so this is also where a table that is too narrow is refused.
    """
    table = np.asarray(X, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] < n_features:
        raise ValueError(
            f"X has shape {table.shape}. Pass a table of rows with {n_features} or more columns."
        )
    return read_only(np.ascontiguousarray(table.T))


def training_set(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Array]:
    """X by columns, and y, checked to be of one length."""
    columns, y = by_columns(X), np.asarray(y)
    if y.shape != columns.shape[1:] or y.size == 0:
        raise ValueError(
            f"y has shape {y.shape} and X has {columns.shape[1]} rows. Pass one y for each row."
        )
    return columns, y


def prepare(learner: Learner, X: Floats, y: Array) -> Fit:
    """`learner(X, y)`, with a message for the usual mistakes.

    Spec: ADA-LEARNER
    """
    remedy = (
        "Pass stumps(), trees(), a function (X, y) -> fit, or wrap a scikit-learn estimator in "
        "refboost.sklearn.from_estimator."
    )
    # `learner=stumps`, without the brackets, is a function too, but of other arguments.
    if not callable(learner) or _is_factory(learner):
        raise ValueError(f"learner is {learner!r}, which is not a weak learner. {remedy}")
    fit: Any = learner(X, y)
    if not callable(fit):
        raise ValueError(f"learner(X, y) gave {fit!r}, not a function (weights, seed). {remedy}")
    return fit  # type: ignore[no-any-return]


def _is_factory(learner: Learner) -> bool:
    return isfunction(learner) and str(learner.__module__).startswith("refboost.learners")


def outputs_of(hypothesis: Hypothesis, X: Floats, n_columns: int | None = None) -> Array:
    """`hypothesis(X)`, checked to be a finite number (or `n_columns` of them) for each row."""
    if not callable(hypothesis):
        raise ValueError(f"The learner's fit gave {hypothesis!r}. It must give a function of X.")
    outputs = np.asarray(hypothesis(X))
    shape = (len(X),) if n_columns is None else (len(X), n_columns)
    if outputs.shape != shape or outputs.dtype.kind not in "biuf":
        raise ValueError(
            f"The learner's hypothesis gave {outputs.dtype} of shape {outputs.shape}. "
            f"It must give numbers of shape {shape}."
        )
    if outputs.dtype.kind == "f" and not np.isfinite(outputs).all():
        raise ValueError("The learner's hypothesis gave nan or inf. It must give finite numbers.")
    return outputs


def labels_of(hypothesis: Hypothesis, X: Floats, n_classes: int, *, signed: bool = False) -> Array:
    """`hypothesis(X)`, checked to be coded like y: −1 and +1 if signed, or else class indices."""
    outputs = outputs_of(hypothesis, X)
    if signed:
        valid = np.abs(outputs) == 1
    else:
        valid = (outputs >= 0) & (outputs < n_classes)
        if outputs.dtype.kind == "f":
            valid &= outputs == np.floor(outputs)
    if not valid.all():
        coding = "-1 or +1" if signed else f"a class index from 0 to {n_classes - 1}"
        raise ValueError(
            f"The learner's hypothesis gave {outputs[np.argmin(valid)]} for row "
            f"{np.argmin(valid)}. It must give {coding}, like the y that it was given."
        )
    return outputs if outputs.dtype.kind == "i" else outputs.astype(np.int64)
