"""Fitted models: immutable records, which the functions in prediction.py and analysis/ read."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from refboost._base import Array, Floats, Ints, Record
from refboost.boosting.rules import Rule, adaboost_rule, r2_rule, real_rule, samme_rule
from refboost.inputs.columns import Columns
from refboost.inputs.training import Dataset, Training, same_dataset
from refboost.learners.protocol import Hypothesis
from refboost.learners.settings import Settings
from refboost.learners.tree.nodes import Tree

Stop: TypeAlias = Literal["completed", "perfect", "no_edge", "target_reached", "underflow"]


@dataclass(frozen=True)
class Round:
    hypothesis: Hypothesis
    error: float
    alpha: float  # in the model's own form, with the learning rate in it


@dataclass(frozen=True)
class Member:
    hypothesis: Hypothesis
    features: tuple[int, ...] | None = None  # the features that it sees, if not all

    def __call__(self, X: Floats) -> Array:
        return self.hypothesis(X if self.features is None else np.asarray(X)[:, self.features])


@dataclass(frozen=True)
class Sampling:
    """How a bagged model draws. With this, any member's sample can be drawn again."""

    seed: int
    n_samples: int
    bootstrap: bool
    n_features: int | None
    bootstrap_features: bool


@dataclass(frozen=True, eq=False, repr=False)
class Model(Record):
    algorithm: str  # the name of the function that made it
    classes: Array | None  # in sorted order; None for a regressor
    columns: Columns
    training: Training
    settings: Settings | None  # of the learner, if it is one of ours

    def _repr(self, details: str) -> str:
        task = "regression" if self.classes is None else f"{len(self.classes)} classes"
        return f"<{self.algorithm} model: {task}, {self.columns.count} columns, {details}>"


@dataclass(frozen=True, eq=False, repr=False)
class BoostedModel(Model):
    rounds: tuple[Round, ...]
    stop: Stop
    learning_rate: float
    form: str | None  # of adaboost
    loss: str | None  # of adaboost_r2

    def __repr__(self) -> str:
        return self._repr(f"{len(self.rounds)} rounds, stop={self.stop!r}")

    @property
    def rule(self) -> Rule:
        return rule_for(self.algorithm, self.classes, self.form, self.loss)


@dataclass(frozen=True, eq=False, repr=False)
class BaggedModel(Model):
    members: tuple[Member, ...]
    sampling: Sampling

    def __repr__(self) -> str:
        return self._repr(f"{len(self.members)} members")


@dataclass(frozen=True, eq=False)
class LeafShares(Record):
    """The classes' shares of each leaf's weight, without the zeros: most leaves hold one class."""

    leaf: Ints
    label: Ints
    share: Floats


@dataclass(frozen=True, eq=False, repr=False)
class TreeModel(Model):
    tree: Tree
    leaf_shares: LeafShares | None

    def __repr__(self) -> str:
        return self._repr(f"{len(self.tree.feature)} nodes")


def rule_for(algorithm: str, classes: Array | None, form: str | None, loss: str | None) -> Rule:
    if classes is None:
        return r2_rule(str(loss))
    if algorithm == "adaboost":
        return adaboost_rule(str(form))
    return samme_rule(len(classes)) if algorithm == "samme" else real_rule(len(classes))


def is_signed(algorithm: str, classes: Array | None) -> bool:
    """Whether learners see the labels as −1 and +1, so that a score is one number for each row."""
    return algorithm in ("adaboost", "real_adaboost") and classes is not None and len(classes) == 2


def coded_labels(algorithm: str, data: Dataset) -> Array:
    """y as the algorithm's learner sees it."""
    return (2 * data.y - 1).astype(np.int32) if is_signed(algorithm, data.classes) else data.y


def require_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise ValueError(
            f"model is a {type(model).__name__}. Pass first what adaboost, forest_classifier or "
            "another refboost algorithm returned."
        )


def training_data(model: Model, X: Any, y: Any) -> Dataset:
    require_model(model)
    return same_dataset(X, y, model.classes, model.columns, model.training)
