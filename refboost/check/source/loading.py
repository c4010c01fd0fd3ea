"""Loading the definitions of a script or a notebook, without running its experiments.

This changes `sys.modules` and numpy, so it belongs in a process of its own.
"""

import __future__

import ast
import builtins
import importlib.util
import json
import linecache
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

import numpy as np

from refboost.check.drive.calling import Failure, attempt

PACKAGE = "submission"
DISPLAY = ("matplotlib", "mpl_toolkits", "seaborn", "plotly", "graphviz", "IPython", "tkinter")
REMOVED_FROM_NUMPY = {
    "mat": np.asmatrix, "float_": np.float64, "Inf": np.inf, "Infinity": np.inf, "infty": np.inf,
    "PINF": np.inf, "NINF": -np.inf, "NaN": np.nan, "NAN": np.nan, "product": np.prod,
    "alltrue": np.all, "sometrue": np.any, "round_": np.round, "row_stack": np.vstack,
    "in1d": np.isin, "asscalar": np.ndarray.item, "math": math,
    "asfarray": lambda values: np.asarray(values, dtype=np.float64),
}  # fmt: skip
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


class Absent:
    """Stands for a package that is not installed. Only using it is an error."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __getattr__(self, name: str) -> "Absent":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise ModuleNotFoundError(self.reason)

    def __mro_entries__(self, bases: Any) -> tuple[type, ...]:
        return ()


class _Bar:
    """tqdm without the bar."""

    def __init__(self, items: Any = (), *arguments: Any, **keywords: Any) -> None:
        self.items = items

    def __iter__(self) -> Iterator[Any]:
        yield from self.items

    def __getattr__(self, name: str) -> Any:
        return MagicMock()

    def __enter__(self) -> "_Bar":
        return self

    def __exit__(self, *details: Any) -> None:
        return None


def restore_numpy_names() -> None:
    vars(np).update(REMOVED_FROM_NUMPY, float=float, int=int, object=object, str=str)
    # `from numpy import *` used to leave Python's own max, min, abs and round alone.
    np.__all__ = [*(set(np.__all__) - {"max", "min", "abs", "round", "bool"}), *REMOVED_FROM_NUMPY]
    np.matrix.__float__ = lambda matrix: float(np.asarray(matrix).item())  # type: ignore[method-assign]


def load(path: Path, time_limit: float) -> tuple[ModuleType, list[str]]:
    """The file as a module, and a note on each needed statement that failed.

    Spec: SOURCE-LOAD
    """
    loader = _Loader(time_limit)
    return loader.load(path, PACKAGE), loader.notes


class _Loader:
    def __init__(self, time_limit: float) -> None:
        self.time_limit = time_limit
        self.modules: dict[Path, ModuleType] = {}
        self.notes: list[str] = []

    def load(self, path: Path, name: str) -> ModuleType:
        if path in self.modules:
            return self.modules[path]
        module = self.modules[path] = sys.modules[name] = ModuleType(name)
        # What it writes beside itself goes to the scratch folder.
        module.__file__ = str(Path.cwd() / path.name)
        vars(module)["__builtins__"] = vars(builtins) | {
            "__import__": lambda *given, **named: self.imported(path, *given, **named),
            "display": print,
        }
        if path.is_dir():
            return module
        statements = [each for label, text in _texts(path) for each in self.parsed(label, text)]
        for label, node in _needed(statements, keeps_names=name != PACKAGE):
            # Annotations are never evaluated, since they may name what is absent.
            flags = __future__.annotations.compiler_flag
            code = compile(ast.Module([node], []), label, "exec", flags, dont_inherit=True)
            seconds = self.time_limit if isinstance(node, ast.Assign) else math.inf
            failure = attempt(exec, code, vars(module), time_limit=min(seconds, 60))
            if isinstance(failure, Failure):
                where = f"{Path(label).name}, line {node.lineno}"
                self.notes.append(f"{where} failed and was left out: {failure.message}")
        return module

    def parsed(self, label: str, text: str) -> list[tuple[str, ast.stmt]]:
        linecache.cache[label] = len(text), None, text.splitlines(keepends=True), label
        try:
            return [(label, node) for node in ast.parse(text, label).body]
        except SyntaxError as cause:
            # A notebook runs cell by cell, so a broken cell matters only if it defines something.
            if ".ipynb" not in label or re.search(r"^\s*(def|class) ", text, re.M):
                raise
            self.notes.append(f"{Path(label).name} was left out: {cause.msg}")
            return []

    def imported(
        self, path: Path, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (),
        level: int = 0,
    ) -> Any:  # fmt: skip
        """`__import__` for the file at `path`. Its neighbours are loaded as leniently as it is."""
        parts = name.split(".") if name else []
        if not level and parts[0] in DISPLAY:
            return _display()
        if not level and parts[0] == "tqdm":
            bars = MagicMock(tqdm=_Bar, trange=lambda *ends, **_: _Bar(range(*ends)))
            bars.tqdm_notebook, bars.auto, bars.notebook = _Bar, bars, bars
            return bars
        is_installed = not level and (parts[0] in sys.modules or importlib.util.find_spec(parts[0]))
        folders = [path.parents[level - 1]] if level else [] if is_installed else path.parents[:4]
        for folder in folders:
            if self.neighbour(folder.joinpath(*parts)) is not None:
                chain = [self.neighbour(folder.joinpath(*parts[:k])) for k in range(1, len(parts))]
                chain.append(self.neighbour(folder.joinpath(*parts)))
                for outer, part, inner in zip(chain, parts[1:], chain[1:], strict=False):
                    vars(outer).setdefault(part, inner)
                for part in set(fromlist or ()) - set(vars(chain[-1])) - {"*"}:
                    inner = self.neighbour(folder.joinpath(*parts, part))
                    vars(chain[-1])[part] = inner or Absent(f"{name} has no {part}")
                return chain[-1] if fromlist else chain[0]
        try:
            return (
                builtins.__import__(name, None, None, fromlist or ())
                if not level
                else _absent(name)
            )
        except ImportError:
            return _absent(name)

    def neighbour(self, stem: Path) -> ModuleType | None:
        for path in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py", stem):
            if path.is_file() if path.suffix == ".py" else path.is_dir():
                return self.load(path, f"{PACKAGE}.m{len(self.modules)}")
        return None


def _display() -> MagicMock:
    """Takes any drawing and does nothing."""
    nothing = MagicMock(__all__=[])
    for pyplot in (nothing, nothing.pyplot):
        pyplot.subplots.return_value = MagicMock(), MagicMock()
    return nothing


def _absent(name: str) -> Absent:
    absent = Absent(f"No module named {name!r}")
    vars(absent)["__all__"] = []
    return absent


def _texts(path: Path) -> Iterator[tuple[str, str]]:
    """The code, under the name that a traceback will give it. Each cell of a notebook is apart."""
    if path.suffix.lower() != ".ipynb":
        yield str(path), importlib.util.decode_source(path.read_bytes())
        return
    cells = json.loads(path.read_bytes())["cells"]
    for number, cell in enumerate(cells, 1):
        if cell["cell_type"] == "code":
            text = re.sub(
                r"^([ \t]*)(%%?[a-z]|![^=]).*", r"\1pass", "".join(cell["source"]), flags=re.M
            )
            yield f"{path}, cell {number}", text


def _needed(
    statements: list[tuple[str, ast.stmt]], keeps_names: bool
) -> list[tuple[str, ast.stmt]]:
    """The definitions, and the imports and assignments that they use."""
    statements = [(label, inner) for label, node in statements for inner in _unguarded(node)]
    chosen = {node for _, node in statements if _defines(node) or (keeps_names and _is_cheap(node))}
    while True:
        used = {name for node in chosen for name in _uses(node)} | {"*"}
        defined = {node.name for node in chosen if isinstance(node, DEFINITIONS)}
        more = {node for _, node in statements if _binds(node, defined) & (used | defined)} - chosen
        if not more:
            return [(label, node) for label, node in statements if node in chosen]
        chosen |= more


def _unguarded(node: ast.stmt) -> list[ast.stmt]:
    """Functions may rely on what is imported or set under `if __name__ == "__main__"`."""
    is_guard = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
    return [inner for inner in node.body if _is_cheap(inner)] if is_guard else [node]  # type: ignore[attr-defined]


def _defines(node: ast.stmt) -> bool:
    is_block = isinstance(node, ast.If | ast.Try)
    return any(isinstance(inner, DEFINITIONS) for inner in (ast.walk(node) if is_block else [node]))


def _is_cheap(node: ast.stmt) -> bool:
    calls = any(isinstance(inner, ast.Call | ast.For | ast.While) for inner in ast.walk(node))
    return isinstance(node, DEFINITIONS) or not calls


def _uses(node: ast.AST, local: frozenset[str] = frozenset()) -> Iterator[str]:
    """The global names that a statement reads."""
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        inside = list(ast.walk(node))
        stored = {n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        shared = {name for n in inside if isinstance(n, ast.Global) for name in n.names}
        local |= (stored | {n.arg for n in inside if isinstance(n, ast.arg)}) - shared
        for default in (*node.args.defaults, *filter(None, node.args.kw_defaults)):
            yield from _uses(default)
    if isinstance(node, ast.Name) and node.id not in local:
        yield node.id
    for child in ast.iter_child_nodes(node):
        yield from _uses(child, local)


def _binds(node: ast.stmt, defined: set[str]) -> set[str]:
    """The names that an import or an assignment sets. No assignment may hide a definition."""
    if isinstance(node, IMPORTS):
        return {(alias.asname or alias.name).split(".")[0] for alias in node.names}
    if isinstance(node, ast.If | ast.Try):
        imports = (inner for inner in ast.walk(node) if isinstance(inner, IMPORTS))
        return {name for inner in imports for name in _binds(inner, defined)}
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return set()
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    return set() if isinstance(targets[0], ast.Name) and names & defined else names
