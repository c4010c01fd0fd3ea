"""The `refboost` command."""

import io
import re
import sys
import warnings

import click

from refboost.cli.checking import check, vectors
from refboost.cli.exercise import exercise
from refboost.cli.fitting import fit
from refboost.cli.options import note
from refboost.cli.reproducing import reproduce
from refboost.cli.using import explain, predict


@click.group(
    commands=[reproduce, fit, predict, explain, check, vectors, exercise],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="refboost")
def refboost() -> None:
    """The verified reference for AdaBoost, bagging and random forests."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Whatever stops it is one line on standard error, and exit code 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: note(f"refboost: warning: {message}")
            sys.exit(refboost(arguments, "refboost", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as cause:
        click.echo(cause.format_message())
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
    except click.ClickException as cause:
        message = cause.format_message()
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as cause:
        message = str(cause) or "There is not enough memory."
        message += " (Rows count from 0, below the header.)" * bool(re.search(r"\brow \d", message))
    note(f"refboost: error: {message}")
    sys.exit(2)
