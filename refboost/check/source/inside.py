"""Seeing inside an implementation: watching its weak learner, and reading its fitted object."""

import copy
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from numbers import Real
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from refboost._base import Floats, Ints
from refboost.check.source.calls import Model, as_vector
from refboost.check.source.entries import Entry, definitions, fitting_method, reached

Path = tuple[Any, ...]  # keys and attribute names, from the model down


class Fit(NamedTuple):
    """One fit of a weak learner. What could not be seen is None."""

    learner: Any
    rows: Ints | None  # of X, one for each row that it was given
    columns: Ints | None
    labels: Floats | None
    weights: Floats | None
    outputs: Floats | None  # on the points, straight after the fit
    shares: Floats | None


@contextmanager
def watching(entry: Entry, X: Floats, points: Floats) -> Iterator[list[Fit]]:
    """Collect each outermost fit of a class that the entry may use as its weak learner.

    Spec: SOURCE-INSIDE
    """
    fits: list[Fit] = []
    running: list[Any] = []

    def watched(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def fit(learner: Any, *arguments: Any, **keywords: Any) -> Any:
            if running or type(learner) is entry.subject:
                return method(learner, *arguments, **keywords)
            given = [_numbers(each) for each in (*arguments, *keywords.values())]
            running.append(learner)
            try:
                result = method(learner, *arguments, **keywords)
                fits.append(_seen(learner, given, X, points))
            finally:
                running.clear()
            return result

        return fit

    module, trees = inspect.getmodule(entry.subject), sys.modules.get("sklearn.tree")
    kinds = [*reached(entry.subject), *(definitions(module) if module else ())]
    kinds += [trees.DecisionTreeClassifier, trees.DecisionTreeRegressor] if trees else []
    with ExitStack() as patches:
        for kind in filter(inspect.isclass, dict.fromkeys(kinds)):
            method = fitting_method(kind)
            if method and inspect.getattr_static(kind, method.__name__, None) is method:
                patches.enter_context(patch.object(kind, method.__name__, watched(method)))
        yield fits


def _seen(learner: Any, given: list[Floats], X: Floats, points: Floats) -> Fit:
    table = next((each for each in given if each.ndim == 2 and each.size), np.empty((0, 0)))
    rows, columns = _origin(table, X)
    vectors = [each.ravel() for each in given if each.size == len(table) and each is not table]
    weights = vectors[1] if len(vectors) > 1 and (vectors[1] >= 0).all() else None
    asked = points if columns is None else points[:, columns]
    outputs = shares = None
    # It is the author's code that fails here, if it predicts in some other way. Then it is unseen.
    with suppress(Exception):
        outputs = as_vector(learner.predict(asked.copy()), len(asked))
    with suppress(Exception):
        if outputs is None:
            outputs = np.concatenate([as_vector(learner.predict(row.copy()), 1) for row in asked])
    with suppress(Exception):
        shares = np.asarray(learner.predict_proba(asked.copy()), dtype=np.float64)
    return Fit(learner, rows, columns, next(iter(vectors), None), weights, outputs, shares)


def _origin(table: Floats, X: Floats) -> tuple[Ints | None, Ints | None]:
    """Which rows and columns of X a table holds. That shows if they are all in order, or unique."""
    if np.array_equal(table, X):
        return np.arange(len(X)), np.arange(X.shape[1])
    places = {value: place for place, value in np.ndenumerate(X)}
    if len(places) < X.size or not table.size or not all(v in places for v in table.flat):
        return None, None
    rows, columns = [places[v][0] for v in table[:, 0]], [places[v][1] for v in table[0]]
    return np.array(rows), np.array(columns)


def _numbers(value: Any) -> Floats:
    try:
        return np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        return np.empty(0)


def sequences(value: Any, length: int, path: Path = ()) -> Iterator[Path]:
    """Where a fitted model holds something with one item for each member."""
    is_record = isinstance(value, tuple) and hasattr(value, "_fields")
    if _is_container(value) and not is_record and len(value) == length:
        yield path
    elif len(path) < 4 and not isinstance(value, np.ndarray):
        for key, child in list(_children(value).items())[:40]:
            yield from sequences(child, length, (*path, key))


def items(model: Model, path: Path) -> list[Any]:
    value: Any = model
    for key in path:
        value = _children(value)[key]
    return list(_children(value).values())


def numbers(members: list[Any], path: Path = ()) -> Iterator[tuple[Path, Floats]]:
    """Each number that all the members have in the same place."""
    if all(isinstance(each, Real | np.ndarray) and _numbers(each).size == 1 for each in members):
        yield path, np.array([_numbers(each).item() for each in members])
    elif len(path) < 2:
        insides = [_children(each) for each in members]
        for key in list(insides[0])[:40]:
            if all(key in each for each in insides):
                yield from numbers([each[key] for each in insides], (*path, key))


def alone(model: Model, paths: list[Path], m: int) -> Model:
    """A copy of the model with member m and no other, so that `predict` shows that member."""

    def only(members: Any) -> Any:
        if isinstance(members, Mapping):
            return {next(iter(members)): list(members.values())[m]}
        return members[m : m + 1]

    single = model._replace(size=1)
    for path in paths:
        single = _changed(single, path, only)
    for name, value in _children(model.instance).items():
        if type(value) is int and value == model.size:
            single = _changed(single, (0, name), lambda _: 1)
    return single


def _is_container(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return is_array or isinstance(value, list | tuple | Mapping)


def _children(value: Any) -> Mapping[Any, Any]:
    if _is_container(value):
        return value if isinstance(value, Mapping) else dict(enumerate(value))
    if inspect.isfunction(value):
        with suppress(ValueError):  # a variable that was never set
            return inspect.getclosurevars(value).nonlocals
    is_code = inspect.isclass(value) or inspect.ismodule(value)
    return {} if is_code else getattr(value, "__dict__", {})


def _changed(value: Any, path: Path, change: Callable[[Any], Any]) -> Any:
    if not path:
        return change(value)
    child = _changed(_children(value)[path[0]], path[1:], change)
    if isinstance(value, tuple):
        parts = [child if k == path[0] else each for k, each in enumerate(value)]
        return value._make(parts) if hasattr(value, "_make") else tuple(parts)
    if inspect.isfunction(value):
        raise TypeError("A closure cannot be copied.")
    duplicate = copy.copy(value)
    (duplicate if _is_container(value) else vars(duplicate))[path[0]] = child
    return duplicate
