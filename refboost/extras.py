"""The message for an optional dependency that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as cause:
        raise ModuleNotFoundError(
            f"This needs {cause.name}, from refboost's [{extra}] extra. "
            f'In a clone of refboost, run: pip install ".[{extra}]"',
            name=cause.name,
        ) from None
