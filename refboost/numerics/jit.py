"""How every kernel is compiled, and the one machine instruction that numba has no name for."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

ERROR, GINI, ENTROPY, SQUARED_ERROR = range(4)
CRITERIA = {"error": ERROR, "gini": GINI, "entropy": ENTROPY}

ONE = np.uint64(1)  # numba would turn a sum of signed and unsigned into a float
signed: Callable[[Any], int] = cast(Any, np.int64)  # and its int() keeps a number unsigned

JIT_IS_ON = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]

# nogil lets threads run kernels side by side. Since no kernel allocates, reference counting (_nrt)
# is off, which saves an atomic operation for each array in each call.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk where there is room."""
    # numba sees edits to the function's own file alone. Under a new name, it compiles afresh.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable, so compile in each process
        return cast(Function, numba.njit(**_OPTIONS)(function))


@cache
def _digest(folder: Path) -> str:
    """A checksum of what the kernels of a folder may use: its subroutines, and this file."""
    paths = sorted(folder.glob("*.py")) + sorted(Path(__file__).parent.glob("jit.py"))
    sources = [path.read_bytes() for path in paths]
    shared = [text for text in sources if b"@subroutine" in text or b"@inlined" in text]
    return f"{zlib.crc32(b''.join(shared)):08x}"


def subroutine(function: Function) -> Function:
    """Compile a `@subroutine`, which only its folder's kernels call, into each of them."""
    # A real call would pass seven words for each array, which costs more than a small node's work.
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """A subroutine that is pasted in before it is compiled.

    numba optimises each subroutine again with every caller above it. So this shortens the first
    compile for a short function that calls long ones, and lengthens it for any other.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def _popcount_instruction(context: Any, word: Any) -> Any:
    return numba.int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])


def _popcount_in_python(word: Any) -> int:
    return int(word).bit_count()


popcount: Any = intrinsic(_popcount_instruction) if JIT_IS_ON else _popcount_in_python
