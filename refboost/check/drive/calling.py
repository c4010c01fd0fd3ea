"""Calling a user's function so that a crash or a hang is a finding, and not our traceback."""

import signal
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple


class Failure(NamedTuple):
    kind: str  # "crash", "hang" or "garbage"
    message: str
    is_refusal: bool = False  # a deliberate ValueError


class _TimeIsUp(BaseException):
    """Not an Exception, so that the user's own handlers do not swallow it."""


def attempt(
    function: Callable[..., Any], *arguments: Any, time_limit: float = 60, **keywords: Any
) -> Any:
    """The function's result, or a Failure."""
    try:
        with warnings.catch_warnings(), _limited(time_limit):
            warnings.simplefilter("ignore")
            return function(*arguments, **keywords)
    except _TimeIsUp:
        return Failure("hang", f"nothing after {time_limit:g} seconds")
    except (Exception, SystemExit) as cause:
        frame = traceback.extract_tb(cause.__traceback__)[-1]
        message = (
            f"{type(cause).__name__}: {cause} ({Path(frame.filename).name}, line {frame.lineno})"
        )
        # math.log(0) raises ValueError too, and is no refusal.
        is_accident = "math domain" in message or "expected a positive" in message
        return Failure("crash", message, isinstance(cause, ValueError) and not is_accident)


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    """Python can interrupt only its main thread, and only where there are signals."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def ring(*_: object) -> None:
        raise _TimeIsUp

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
