"""Calling a user's function so that a crash or a hang is a finding, and not our traceback."""

import dis
import os
import signal
import sys
import sysconfig
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any, NamedTuple

from refboost.check.drive.cases import Case
from refboost.check.report import Fault, fault

# Answers cases in order, each with a mapping or a Failure. It may stop after a Failure.
Answerer = Callable[[Sequence[Case]], Iterator[Any]]
FrameLine = tuple[FrameType, int]

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    f"{Path(__file__).parents[2]}{os.sep}",
    "<frozen",
)
# These raise ValueError at what they are handed, such as NaN weights. The author did not mean it.
_VALIDATORS = ("numpy.", "scipy.", "pandas.", "sklearn.utils.", "sklearn.tree.")


class AdapterError(Exception):
    """The code could not be started or called, so there is nothing to judge."""


class Failure(NamedTuple):
    kind: str  # the fault's name: "crash", "hang" or "garbage"
    message: str
    is_refusal: bool = False  # a deliberate ValueError
    file: str | None = None  # the author's last line that ran, where it is known
    line: int | None = None
    lacks_package: bool = False

    def as_fault(self, step: str, expected: str) -> Fault:
        found = fault(self.kind, step, "the answer", expected, self.message)
        return replace(found, file=self.file, line=self.line)


def attempt(
    function: Callable[..., Any], *arguments: Any, time_limit: float = 60, **keywords: Any
) -> Any:
    """The function's result, or a Failure. Only an AdapterError gets through.

    Spec: CHECK-CRASHES
    """
    hung_at: list[FrameLine] = []
    try:
        with warnings.catch_warnings(), _limited(time_limit, hung_at):
            warnings.simplefilter("ignore")
            return function(*arguments, **keywords)
    except AdapterError:
        raise
    except (Exception, SystemExit, _TimeIsUp) as cause:
        if hung_at or isinstance(cause, _TimeIsUp):
            return Failure("hang", f"nothing after {time_limit:g} seconds", False, *_place(hung_at))
        frames = list(traceback.walk_tb(cause.__traceback__))
        message, place = f"{type(cause).__name__}: {cause}", _place(frames[::-1])
        return Failure("crash", message, _is_refusal(cause), *place, isinstance(cause, ImportError))


def _place(innermost_first: Sequence[FrameLine]) -> tuple[str | None, int | None]:
    for frame, line in innermost_first:
        file = frame.f_code.co_filename
        if not file.startswith(_LIBRARIES) and not file.endswith((".pyx", ".pxd", ".pxi")):
            return file, line
    return None, None


def _is_refusal(cause: BaseException) -> bool:
    """Whether a `raise` statement made this ValueError, and not an accident like math.log(0)."""
    last: TracebackType | None = cause.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not isinstance(cause, ValueError) or last is None:
        return False
    operation = last.tb_frame.f_code.co_code[last.tb_lasti :][:1]
    module = str(last.tb_frame.f_globals.get("__name__"))
    return list(operation) == [dis.opmap["RAISE_VARARGS"]] and not module.startswith(_VALIDATORS)


class _TimeIsUp(BaseException):
    """A bare `except:` can catch even this. It is then dropped, and says so."""

    def __init__(self, when_dropped: Callable[[], None]) -> None:
        self.when_dropped = when_dropped

    def __del__(self) -> None:
        self.when_dropped()


@contextmanager
def _limited(seconds: float, hung_at: list[FrameLine]) -> Iterator[None]:
    """Python can interrupt only its main thread, and only where there are signals."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return
    tracer, is_over = sys.gettrace(), False

    def users_frames(frame: FrameType | None) -> list[FrameLine]:
        stack = list(traceback.walk_stack(frame))
        caller = next((k for k, (f, _) in enumerate(stack) if f.f_code is attempt.__code__), 0)
        return [(f, line) for f, line in stack[:caller] if f.f_code.co_filename != __file__]

    def ring(_: int, frame: FrameType | None) -> None:
        if not is_over:
            hung_at.extend(users_frames(frame))
            raise _TimeIsUp(raise_at_next_line)

    def raise_at_next_line() -> None:
        """That line is outside the `try` that caught it, so each turn escapes one `try`."""
        if not is_over:
            sys.settrace(lambda *_: None)
            for frame, _ in users_frames(sys._getframe()):
                frame.f_trace = at_line

    def at_line(frame: FrameType, event: str, _: object) -> Any:
        if event == "line" and not is_over:
            raise _TimeIsUp(raise_at_next_line)
        return at_line

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, 0.2)
    try:
        yield
    finally:
        is_over = True
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
        sys.settrace(tracer)
