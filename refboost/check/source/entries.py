"""Finding the classes and functions that may be an implementation. Names are only hints."""

import inspect
import re
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any, NamedTuple

FITS = ("^fit$", "^train$", "fit|train", "learn|boost|build|grow|bag|create|make|construct|^run$")
PREDICTS = (
    "^predict$",
    "^classify$",
    "pred|classif",
    "test|decision|score|eval|vote|apply|__call__",
)
# What a name says, and failing that, what the code's own words say. The first match decides.
NAMED = {
    "other": r"gradient|xgb|gbdt|\bgbm|logit|gentle|\breal|samme_?r\b|isolation|extra_?(trees?|r)",
    "boosting": r"boost|\bada(?![lmp])|samme",
    "forest": r"forest|\brf",
    "bagging": r"bagg|\bbag\b",
    "tree": r"tree|cart|\bdt",
}
SPOKEN = {
    "boosting": r"\blog(2|10|1p)?\b.*\b(exp|alphas?|betas?)\b|\b(exp|alphas?|betas?)\b.*\blog",
    "bagging": r"\b(choices?|randint|integers|randrange|resample|permutation)\b|bootstrap",
    "tree": r"gini|entropy|impurity",
}


class Entry(NamedTuple):
    """A class with its fitting method, or a training function. `predicts` are tried in turn."""

    subject: Callable[..., Any]
    fit: Callable[..., Any] | None  # None where `subject` is the whole of training
    predicts: tuple[Callable[..., Any], ...]
    family: str | None
    is_named: bool  # the family comes from its name
    settings: dict[str, Any]  # of an instance, for its constructor

    @property
    def name(self) -> str:
        return str(self.subject.__name__)

    @property
    def is_class(self) -> bool:
        return inspect.isclass(self.subject)


def entries_of(module: ModuleType) -> list[Entry]:
    """The likeliest first: ensembles before trees, and whatever calls another before that other.

    Spec: SOURCE-ENTRY
    """
    found = [entry_of(each, module) for each in definitions(module)]
    found = [each for each in found if each.family and (each.predicts or not each.is_class)]
    found = [each for each in found if each.is_class or each.subject.__code__.co_argcount]
    is_ensemble = [
        each.family != "tree" and (each.is_named or _is_ensemble(each)) for each in found
    ]
    if any(is_ensemble):
        found = [each for each, wanted in zip(found, is_ensemble, strict=True) if wanted]
    return sorted(found, key=lambda each: (not each.is_class, -len(reached(each.subject))))


def definitions(module: ModuleType) -> list[Any]:
    values = (v for v in vars(module).values() if inspect.isclass(v) or inspect.isfunction(v))
    return list(dict.fromkeys(v for v in values if v.__module__ == module.__name__))


def entry_of(subject: Any, module: ModuleType | None = None) -> Entry:
    """A class, an instance that gives its class's settings, or a function of `module`."""
    settings = {}
    if not inspect.isclass(subject) and not inspect.isroutine(subject):
        names = inspect.signature(type(subject)).parameters
        settings = {name: getattr(subject, name) for name in names if hasattr(subject, name)}
        subject = type(subject)
    if inspect.isclass(subject):
        others = methods(subject)
        predicts = _matching(PREDICTS, others)
        fit = next(iter(_matching(FITS, [m for m in others if m not in predicts[:1]])), None)
    else:
        others = [f for f in definitions(module) if inspect.isfunction(f)] if module else []
        # The vote calls what applies one member, so it reaches further.
        others.sort(key=lambda function: -len(reached(function)))
        fit, predicts = None, _matching(["|".join(PREDICTS[:3]), PREDICTS[3]], others)
        predicts = [f for f in predicts if f is not subject and subject not in reached(f)]
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", subject.__name__).lower()
    by_name = _first(NAMED, f"{name} {name.replace('_', ' ')}")
    by_code = _first(SPOKEN, words(subject))
    # In "boosted_tree" the name decides. In "train_trees" the code does.
    is_plural = by_name == "tree" and "trees" in name
    family = by_code if by_name is None or (is_plural and by_code) else by_name
    return Entry(subject, fit, tuple(predicts[:4]), family, family == by_name, settings)


def methods(kind: type) -> list[Callable[..., Any]]:
    functions = (getattr(kind, name, None) for name in dir(kind))
    return [each for each in functions if inspect.isfunction(each) and each.__name__ != "__init__"]


def fitting_method(kind: type) -> Callable[..., Any] | None:
    return next(iter(_matching(FITS[:3], methods(kind))), None)


def reached(subject: Any) -> list[Any]:
    """The subject, and every class and function that its author's code names from there."""
    found, home = [subject], _package(subject)
    for each in found:
        if _package(each) == home:
            named = [
                value
                for function in _functions(each)
                for value in (*_globals(function), *(function.__defaults__ or ()))
            ]
            for value in (*getattr(each, "__bases__", ()), *named):
                if (inspect.isclass(value) or inspect.isfunction(value)) and value not in found:
                    found.append(value)
    return found


def own_code(subject: Any) -> list[CodeType]:
    """All the code, by the subject's author, that it reaches."""
    own = (each for each in reached(subject) if _package(each) == _package(subject))
    return [code for each in own for f in _functions(each) for code in _nested(f.__code__)]


def words(subject: Any) -> str:
    """The names in that code."""
    names = (
        name
        for code in own_code(subject)
        for name in (code.co_name, *code.co_names, *code.co_varnames, *code.co_cellvars)
    )
    return " ".join((subject.__name__, *names)).lower()


def _is_ensemble(entry: Entry) -> bool:
    """A tree that draws its features is no ensemble. It is known by calling itself."""
    code = (each for each in own_code(entry.subject) if each.co_name != "__init__")
    is_recursive = any(each.co_name in each.co_names for each in code)
    return entry.family == "boosting" or not is_recursive or "bootstrap" in words(entry.subject)


def _first(patterns: dict[str, str], text: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.search(pattern, text)), None)


def _matching(patterns: Any, functions: list[Any]) -> list[Any]:
    public = sorted(functions, key=lambda function: function.__name__.startswith("_"))
    found = (f for each in patterns for f in public if re.search(each, f.__name__.lower()))
    return list(dict.fromkeys(found))


def _package(subject: Any) -> str:
    return str(subject.__module__).partition(".")[0]


def _functions(subject: Any) -> list[Any]:
    members = vars(subject).values() if inspect.isclass(subject) else [subject]
    unwrapped = (
        inspect.unwrap(getattr(each, "__func__", each))
        for each in members
        if callable(each) or hasattr(each, "__func__")
    )
    return [each for each in unwrapped if inspect.isfunction(each)]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _globals(function: Any) -> Iterator[Any]:
    names = dict.fromkeys(name for code in _nested(function.__code__) for name in code.co_names)
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if inspect.ismodule(value):  # as in tree.DecisionTreeClassifier
            yield from (vars(value)[name] for name in names if name in vars(value))
