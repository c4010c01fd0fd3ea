"""refboost check and refboost vectors."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click

from refboost.check import Report, TraceError, check_command, check_trace, write_vectors
from refboost.check.report import EXIT_CODES
from refboost.cli.options import in_terminal
from refboost.explaining.document import Document, printable, table
from refboost.progress import tracked

WORST_FIRST = ("unreadable", "fault", "too_little", "conforms")


@click.command()
@click.argument("files", nargs=-1)
@click.option("--run", "command", help="Drive this program with JSON lines, in place of FILES.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print data: an object, or a list for many files."
)
@click.option("--details", is_flag=True, help="With many files, print each whole report too.")
@click.option(
    "--time-limit", default=10.0, show_default=True, help="Seconds for one case of --run."
)
@click.option("--examples", default=100, show_default=True, help="Generated data sets for --run.")
@click.option(
    "--criterion", type=click.Choice(["error", "gini", "entropy"]), help="Hold --run to it."
)
@click.option("--learning-rate", type=float, help="Hold --run to it.")
def check(
    files: tuple[str, ...], command: str | None, as_json: bool, details: bool, **options: Any
) -> int:
    """Check traces of other implementations, or drive a program.

    The exit code is 0 (conforms), 1 (a fault), 2 (unreadable) or 3 (too little to judge).
    """
    if bool(files) == (command is not None):
        raise click.UsageError("Give one or more trace files, or else --run COMMAND.")
    if files and (options["criterion"] or options["learning_rate"]):
        raise click.UsageError("A trace declares its own criterion and learning_rate, as fields.")
    results: list[tuple[str, Report | str]]
    if command is not None:
        given = {name: value for name, value in options.items() if value is not None}
        results = [(command, check_command(command, **given))]
    else:
        results = [
            (file, _checked(file)) for file in tracked(files, len(files), "check", in_terminal())
        ]
    if as_json:
        data = [{"file": name} | _as_dict(result) for name, result in results]
        click.echo(json.dumps(data if len(data) > 1 else data[0], indent=2))
    else:
        for name, result in results if details or len(results) == 1 else ():
            lines = f"{name}: {'unreadable. ' * isinstance(result, str)}{result}".split("\n")
            click.echo("\n".join(map(printable, lines)) + "\n" * (len(results) > 1))
        if len(results) > 1:
            click.echo(str(_summary(results)))
    return EXIT_CODES[
        min((_as_dict(result)["verdict"] for _, result in results), key=WORST_FIRST.index)
    ]


def _checked(file: str) -> Report | str:
    try:
        return check_trace(file)
    except (TraceError, MemoryError) as cause:
        return str(cause) or "There is not enough memory."


def _as_dict(result: Report | str) -> dict[str, Any]:
    if isinstance(result, Report):
        return result.as_dict()
    return {
        "verdict": "unreadable",
        "ok": False,
        "exit_code": EXIT_CODES["unreadable"],
        "error": result,
    }


def _summary(results: list[tuple[str, Report | str]]) -> Document:
    rows = []
    for name, result in results:
        if isinstance(result, str):
            rows.append([name, "unreadable", "", result])
        else:
            faults = "; ".join(f"{f.step}, {f.clause}: {f.name}" for f in result.faults)
            counts = f"{result.informative} of {result.total}"
            rows.append([name, result.verdict.replace("_", " "), counts, faults])
    totals = ", ".join(f"{verdict}: {n}" for verdict, n in Counter(row[1] for row in rows).items())
    return Document((table(["File", "Verdict", "Informative", "Finding"], rows), totals))


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def vectors(folder: Path) -> None:
    """Write test vectors made by the oracle, and the JSON Schema of a trace."""
    for path in write_vectors(folder):
        click.echo(f"Wrote {path}")
