"""refboost predict and refboost explain."""

import csv
import sys
from pathlib import Path
from typing import Any

import click

import refboost as rb
from refboost.cli.options import FILE, reading, table_options
from refboost.inputs.numerals import PLAIN_NUMBER

EXAMPLES = {"li-hang": rb.datasets.li_hang, "harrington": rb.datasets.harrington}


@click.command()
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("data", type=FILE)
@click.option("--proba", is_flag=True, help="Add a column of probabilities for each class.")
@table_options
def predict(model_file: Path, data: Path, proba: bool, **options: Any) -> None:
    """Print a prediction for each row of a table file, as CSV."""
    from refboost.files.tables.reading import read_for_model

    model = rb.load(model_file)
    X = read_for_model(data, model, **reading(options)).X
    header, columns = ["prediction"], [[*map(as_cell, rb.predict(model, X))]]
    if proba:
        columns += rb.predict_proba(model, X).T.tolist()
        header += [f"p({label})" for label in (() if model.classes is None else model.classes)]
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(header)
    out.writerows(zip(*columns, strict=True))


def as_cell(label: Any) -> str:
    """The label, behind an apostrophe if a spreadsheet would run it as a formula.

    Spec: FILE-OUTPUT
    """
    text = str(label).replace("\r", "\\r")  # csv would not quote it, and it would end the row
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text.startswith(("\t", "\n"))
    return "'" + text if is_formula and not PLAIN_NUMBER.fullmatch(text) else text


@click.command()
@click.argument("model_file", metavar="[MODEL]", type=FILE, required=False)
@click.argument("data", type=FILE, required=False)
@click.option("--target", help="The column that was predicted, if it is not the only other one.")
@click.option(
    "--example", type=click.Choice(list(EXAMPLES)), help="A worked example, in place of MODEL."
)
@click.option(
    "--form", type=click.Choice(["half_log", "full_log"]), default="half_log", help="Of --example."
)
@click.option(
    "--format", "style", type=click.Choice(["text", "markdown", "latex", "html"]), default="text"
)
@click.option("--limit", default=20, show_default=True, help="Abridge lists longer than this.")
@table_options
def explain(
    model_file: Path | None, data: Path | None, target: str | None, example: str | None,
    form: str, style: str, limit: int, **options: Any,
) -> None:  # fmt: skip
    """Show a model round by round, member by member, or as rules. DATA is its training file."""
    if (model_file is None) == (example is None):
        raise click.UsageError("Give a model file, or else --example li-hang.")
    X: Any = None
    y: Any = None
    if model_file is None:
        X, y = EXAMPLES[str(example)]()
        model: rb.Model = rb.adaboost(X, y, 3, form=form)
    else:
        model = rb.load(model_file)
    if data is not None:
        from refboost.files.tables.reading import read_for_model

        X, y, *_ = read_for_model(data, model, with_target=True, target=target, **reading(options))
    document = rb.explain(model, X, y, limit=limit)
    click.echo(str(document) if style == "text" else getattr(document, style)())
