"""Progress bars."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def tracked(
    items: Iterable[Item], total: int | None, description: str, show: bool
) -> Iterator[Item]:
    """The items, with a bar on standard error while they are taken."""
    if not show:
        yield from items
        return
    from rich.console import Console
    from rich.progress import track

    yield from track(items, description, total, console=Console(stderr=True), transient=True)
