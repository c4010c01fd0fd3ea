"""What each parameter of an entry may stand for, the likeliest first."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from refboost.check.source.entries import Entry, definitions, fitting_method


class Role(Enum):
    """A value that changes from call to call. Any other option is a constant."""

    X = "X"
    Y = "y"
    TABLE = "X with y as its last column"
    X_NEW = "X_new"
    Y_NEW = "labels for X_new"
    TABLE_NEW = "X_new with a column of labels"
    COUNT = "the count"
    DEPTH = "the depth"
    RATE = "the rate"
    SEED = "a seed"
    N_ROWS = "the number of rows"
    N_CLASSES = "the number of classes"
    WEIGHTS = "equal weights"
    MODEL = "the model"
    DEFAULT = "its default"


class Part(NamedTuple):
    """An item of the tuple that training gave."""

    number: int


class Made(NamedTuple):
    """A weak learner, made anew for each call."""

    words: str
    make: Callable[[], Any]


Learners = Callable[[], tuple[Made, ...]]  # called only at need, since scikit-learn is slow to load

LABELS = r"^(y|t|ys)$|^y|_y$|(train|test)y$|label|target|^classes$|result|output|response"
ROWS = r"^x|_x$|x$|data|^features?$|feat.*(mat|vec|arr)|train|^samples?$|input|example|^rows?$|^df$"
NEW = r"test|new|valid|_val|^val_"
MEMBERS = r"estim|tree|clf|round|learner|model|classif|stump|weak|bag|boost|hypoth"
COUNTS = (
    rf"^(n|nb|no|num|number|max)(?!.*(depth|feat|sampl)).*({MEMBERS})"
    rf"|({MEMBERS}).*(num|count|limit|size)|^(estimators|trees|rounds)$"
)
# These may count something else, if another parameter counts the members.
MAY_COUNT = (
    r"^(n|nb|no|num|number|max)?_?(of_)?(iter|epoch|step|it$)|iter.*num|^(limit|times|[bmt])$"
)
FEATURES = r"(n|num|max|m).*(feat|attr|try)|feat.*(num|size|count)"
LEARNERS = r"learner|base|weak|clf|classifier|estimator|model|stump|tree|^wl$"
# The first pattern that a name matches gives its options, if the parameter has no default.
OPTIONS: dict[str, tuple[Any, ...]] = {
    r"depth|height": (Role.DEPTH, 0),
    r"seed|random_state": (Role.SEED,),
    r"learn.*rate|^lr$|^eta$|shrink": (Role.RATE,),
    r"^min.*(gain|impur|decrease)|^eps|^tol": (1e-9,),
    r"^min|leaf": (1, 2),
    FEATURES: (2, 1, 1.0, "sqrt", None),
    r"(n|num).*class": (Role.N_CLASSES,),
    r"ratio|frac|percent|prop|rate": (1.0,),
    r"sampl|size": (1.0, Role.N_ROWS),
    r"weight|^[wd]$": (Role.WEIGHTS, None),
    r"crit|impurity|metric": ("gini", "entropy"),
    r"loss": ("linear",),
    r"verbose|debug|plot|show|print": (False,),
    r"^[kln]$": (Role.COUNT, Role.N_ROWS, 2),
}


def parameters(function: Callable[..., Any], is_method: bool) -> list[inspect.Parameter]:
    found = list(inspect.signature(function).parameters.values())[is_method:]
    return [each for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def training_options(
    entry: Entry, given: Sequence[inspect.Parameter], learners: Learners
) -> list[tuple[Any, ...]]:
    """For the parameters of the constructor and the fitting method together.

    Spec: SOURCE-CALL
    """
    has_count = any(re.search(COUNTS, each.name.lower()) for each in given)
    options = [_options(each, entry, learners, has_count) for each in given]
    unknown = [k for k, each in enumerate(options) if not each]
    for role in (Role.X, Role.Y):  # unnamed data comes last among a class's parameters
        if not any(role in each for each in options) and unknown:
            late = entry.is_class and role == Role.X and len(unknown) > 1
            options[unknown.pop(-2 if late else -1 if entry.is_class else 0)] = (role,)
    if not any(Role.Y in each for each in options):
        as_table = {(Role.X,): (Role.TABLE,), (Role.X_NEW,): (Role.TABLE_NEW, Role.X_NEW)}
        options = [next((v for k, v in as_table.items() if k == each), each) for each in options]
    if entry.family != "tree" and not any(Role.COUNT in each for each in options):
        for k, each in enumerate(given):
            if type(each.default) is int and each.default > 2 and options[k] == (Role.DEFAULT,):
                options[k] = (Role.COUNT, Role.DEFAULT)
    return [each or (Role.COUNT, 2, None, *learners()) for each in options]


def predicting_options(given: Sequence[inspect.Parameter], n_parts: int) -> list[tuple[Any, ...]]:
    """The model may come first or last, whole or in parts."""
    parts = [Part(k) for k in range(n_parts)]
    options: list[tuple[Any, ...]] = []
    for each in given:
        name = each.name.lower()
        rows, model = (Role.X_NEW, Role.TABLE_NEW), (Role.MODEL, *parts)
        if each.default is not each.empty:
            is_rows = re.search(ROWS, name) and not options
            options.append(rows if is_rows else (Role.DEFAULT,))
        elif re.search(f"{COUNTS}|{MAY_COUNT}", name):
            options.append((*model, Role.COUNT) if name.endswith("s") else (Role.COUNT, *model))
        elif re.search(LABELS, name):
            options.append((Role.Y_NEW, *model))
        else:
            both = (*rows, *model) if re.search(f"{ROWS}|{NEW}", name) else (*model, *rows)
            options.append((*both, Role.COUNT))
    return options


def _options(
    each: inspect.Parameter, entry: Entry, learners: Learners, has_count: bool
) -> tuple[Any, ...]:
    name, default = each.name.lower(), entry.settings.get(each.name, each.default)
    is_required, kept = default is each.empty, entry.settings.get(each.name, Role.DEFAULT)
    if (is_required or default is None or type(default) is int) and entry.family != "tree":
        if re.search(COUNTS, name):
            return (Role.COUNT,)
        if re.search(MAY_COUNT, name) and each.name != "t":
            return (2 if is_required else kept, Role.COUNT) if has_count else (Role.COUNT,)
    known = next((options for pattern, options in OPTIONS.items() if re.search(pattern, name)), ())
    if not is_required:
        if Role.RATE in known or (Role.SEED in known and default is not None):
            return known[:1]
        if Role.DEPTH in known and (default != 0 or "max" in name) and not entry.settings:
            return (Role.DEPTH,)
        if default is None and not known and re.search(LEARNERS, name):
            return (kept, *learners())
        if type(default) is int and re.search(FEATURES, name):
            return (kept, 2)  # the default may be more than there are
        return (Role.Y,) if name == "y" else (Role.X,) if name == "x" else (kept,)
    is_new = re.search(NEW, name)
    if not re.search(r"^(n|num|max|min)_|size|ratio|weight", name):
        if re.search(LABELS, name):
            return (Role.Y_NEW if is_new else Role.Y,)
        if re.search(ROWS, name) or is_new:
            return (Role.X_NEW if is_new else Role.X,)
    return known or (learners() if re.search(LEARNERS, name) else ())


def weak_learners(entry: Entry, is_regression: bool) -> Iterator[Made]:
    """The file's own, then scikit-learn's tree: each as an instance and as a class."""
    module = inspect.getmodule(entry.subject)
    for kind in definitions(module) if module else ():
        if inspect.isclass(kind) and fitting_method(kind) and kind not in _family(entry.subject):
            yield Made(f"{kind.__name__}()", kind)
            yield Made(kind.__name__, partial(lambda same: same, kind))
    depth = (3 if is_regression else 1) if entry.family == "boosting" else None
    name = "DecisionTreeRegressor" if is_regression else "DecisionTreeClassifier"

    if find_spec("sklearn"):
        tree = partial(getattr(import_module("sklearn.tree"), name), max_depth=depth)
        yield Made(f"{name}(max_depth={depth})", tree)
        yield Made(name, lambda: tree)
        yield Made(f"a function that fits a {name}", lambda: partial(_fitted, tree))


def _fitted(tree: Callable[[], Any], *given: Any) -> Any:
    """Its arguments are X, y and perhaps weights, in any order. Only weights are all fractions."""
    X, *vectors = sorted(map(np.asarray, given), key=lambda v: (-v.ndim, ((v > 0) & (v < 1)).all()))
    return tree().fit(X, *vectors)


def _family(subject: Any) -> list[type]:
    return [*subject.__mro__, *subject.__subclasses__()] if inspect.isclass(subject) else []
