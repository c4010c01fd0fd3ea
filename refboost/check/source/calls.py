"""One way of calling an entry, which makes it look like any other: fit, then predict."""

import inspect
import random
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Array, Floats
from refboost.check.drive.cases import Case
from refboost.check.source.entries import Entry
from refboost.check.source.roles import Made, Part, Role, parameters

Arguments = tuple[tuple[inspect.Parameter, Any], ...]
FULL_DEPTH = 30
# How X and y are handed over.
FORMS: dict[str, tuple[Callable[[Array], Any], Callable[[Array], Any]]] = {
    "arrays": (np.array, np.array),
    "lists": (lambda X: X.tolist(), lambda y: y.tolist()),
    "arrays with y as a column": (np.array, lambda y: y[:, None].copy()),
    "matrices": (lambda X: np.asmatrix(X.copy()), lambda y: np.asmatrix(y.copy()).T),
    "data frames": (
        lambda X: import_module("pandas").DataFrame(X).rename(columns="x{}".format),
        lambda y: import_module("pandas").Series(y, name="y"),
    ),
}


class Model(NamedTuple):
    """What training left behind."""

    instance: Any
    result: Any
    size: int


@dataclass(frozen=True)
class Call:
    entry: Entry
    construct: Arguments  # for the class, or the training function
    fit: Arguments
    form: str
    low: int | None  # the label of the first of two classes, or None in regression
    predict: Callable[..., Any] | None = None  # None: the result predicts, or holds predictions
    asks: Arguments = ()
    by_row: bool = False
    middle: float = 0  # the output that lies between two classes
    depth: int | None = None  # None leaves a default as it is
    rate: float = 1.0

    def has(self, role: Role) -> bool:
        return any(option is role for _, option in (*self.construct, *self.fit))

    def train(self, each: Case, points: Floats) -> Model:
        """`points` are for an entry that trains and predicts in one call."""
        random.seed(each.seed or 0)
        np.random.seed(each.seed or 0)
        values = self._values(each, points)
        made = self.entry.subject(**self._keywords(self.construct, values))
        if not self.entry.is_class:
            return Model(None, made, each.n_estimators)
        fit = self.entry.fit and getattr(made, self.entry.fit.__name__)
        result = fit(**self._keywords(self.fit, values)) if fit else None
        return Model(made, None if result is made else result, each.n_estimators)

    def predictions(self, model: Model, each: Case, points: Floats) -> Floats:
        """In the case's own labels. With two classes, a tie is halfway between them."""
        outputs = self.outputs(model, each, points)
        if not self._is_binary(each):
            return outputs
        signs = np.sign(outputs - self.middle)
        return signs if min(each.y) < 0 else (signs + 1) / 2

    def outputs(self, model: Model, each: Case, points: Floats) -> Floats:
        """One number for each point, as the entry gives it."""
        if self.has(Role.X_NEW) or self.has(Role.TABLE_NEW):
            return as_vector(model.result, len(points))
        if self.predict is None:
            function = getattr(model.result, "predict", model.result)
        else:
            function = getattr(model.instance, self.predict.__name__, self.predict)
        values = self._values(each, points)
        values.update({Role.MODEL: model.result, Role.COUNT: model.size})

        def asked(values: dict[Role, Any]) -> Any:
            if self.predict is None:
                return function(values[Role.X_NEW])
            return function(**self._keywords(self.asks, values))

        if not self.by_row:
            return as_vector(asked(values), len(points))
        tables = {role: values[role] for role in (Role.X_NEW, Role.TABLE_NEW)}
        rows = (
            {role: getattr(table, "iloc", table)[i] for role, table in tables.items()}
            for i in range(len(points))
        )
        return np.concatenate([as_vector(asked(values | row), 1) for row in rows])

    def _is_binary(self, each: Case) -> bool:
        return self.low is not None and set(each.y) in ({-1, 1}, {0, 1})

    def _values(self, each: Case, points: Floats) -> dict[Role, Any]:
        X, y = np.array(each.X), np.array(each.y, dtype=float if self.low is None else int)
        y = np.where(y > 0, 1, self.low or 0) if self._is_binary(each) else y
        rows, labels = FORMS[self.form]
        dummies = np.resize(y, len(points))
        return {
            Role.X: rows(X), Role.Y: labels(y), Role.TABLE: rows(np.column_stack([X, y])),
            Role.X_NEW: rows(points), Role.Y_NEW: labels(dummies),
            Role.TABLE_NEW: rows(np.column_stack([points, dummies])),
            Role.COUNT: each.n_estimators, Role.SEED: each.seed or 0, Role.RATE: self.rate,
            Role.N_ROWS: len(y), Role.N_CLASSES: len(set(each.y)),
            Role.WEIGHTS: np.full(len(y), 1 / len(y)),
        }  # fmt: skip

    def _keywords(self, arguments: Arguments, values: dict[Role, Any]) -> dict[str, Any]:
        keywords: dict[str, Any] = {}
        for parameter, option in arguments:
            if option is Role.DEPTH:
                is_required = parameter.default is parameter.empty
                option = self.depth or (usual_depth(self.entry) if is_required else Role.DEFAULT)
            if isinstance(option, Part):
                keywords[parameter.name] = values[Role.MODEL][option.number]
            elif isinstance(option, Made):
                keywords[parameter.name] = option.make()
            elif option is not Role.DEFAULT:
                keywords[parameter.name] = values[option] if isinstance(option, Role) else option
        return keywords

    def __str__(self) -> str:
        steps = [(self.entry.subject, self.construct), (self.entry.fit, self.fit)]
        steps.append((self.predict, self.asks))
        calls = [
            f"{function.__name__}({', '.join(filter(None, map(_spelled, arguments)))})"
            for function, arguments in steps
            if function
        ]
        labels = "real targets" if self.low is None else f"labels {self.low} and 1"
        return f"{', then '.join(calls)}{', row by row' * self.by_row}, on {self.form} and {labels}"


def usual_depth(entry: Entry) -> int:
    return 1 if entry.family == "boosting" else FULL_DEPTH


def training_parameters(entry: Entry) -> tuple[list[inspect.Parameter], list[inspect.Parameter]]:
    construct = parameters(entry.subject, False)
    return construct, parameters(entry.fit, takes_self(entry, entry.fit)) if entry.fit else []


def takes_self(entry: Entry, function: Callable[..., Any]) -> bool:
    stored = inspect.getattr_static(entry.subject, function.__name__, None)
    return entry.is_class and not isinstance(stored, staticmethod)


def as_vector(answer: Any, n: int) -> Floats:
    """Labels or scores as a list, a column or a row; probabilities; or a tuple that holds them."""
    for candidate in (answer, *(answer if isinstance(answer, tuple) else ())):
        try:
            table = np.asarray(candidate, dtype=np.float64)
        except (TypeError, ValueError):
            continue
        if table.size == n and candidate is not None:
            return table.ravel()
        if table.ndim == 2 and len(table) == n and np.allclose(table.sum(axis=1), 1):
            return np.asarray(table.argmax(axis=1), dtype=np.float64)
    raise UnreadableError(f"its answer is not {n} predictions, but {answer!r:.60}")


class UnreadableError(Exception):
    """The entry answered, but not with predictions."""


def _spelled(argument: tuple[inspect.Parameter, Any]) -> str:
    parameter, option = argument
    if option is Role.DEFAULT or (
        option is Role.DEPTH and parameter.default is not parameter.empty
    ):
        return ""
    if isinstance(option, Part):
        return f"{parameter.name}=item {option.number} of the model"
    text = option.value if isinstance(option, Role) else getattr(option, "words", repr(option))
    return text if text == parameter.name else f"{parameter.name}={text}"
