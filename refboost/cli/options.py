"""What several commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from refboost.files.tables.spelling import MISSING, Spelling

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def table_options(command: Command) -> Command:
    for option in (
        click.option("--encoding", default="utf-8-sig", help="Of a text file.  [default: UTF-8]"),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option(
            "--missing", multiple=True, default=MISSING, show_default=True,
            help="Text that marks a missing value, as an empty cell does. Repeat it for more.",
        ),
        click.option("--case-sensitive", is_flag=True, help="Let 'a' and 'A' be two categories."),
    ):  # fmt: skip
        command = option(command)
    return command


def reading(options: dict[str, Any]) -> dict[str, Any]:
    """The `table_options` as keywords of the readers."""
    spelling = Spelling(*(options[name] for name in Spelling._fields))
    return {"encoding": options["encoding"], "spelling": spelling}


def in_terminal() -> bool:
    return sys.stderr.isatty()
