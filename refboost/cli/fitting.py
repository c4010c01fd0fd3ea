"""refboost fit."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

import refboost as rb
from refboost._base import Array
from refboost.bagging.forests import FOREST_CLASSIFIER, FOREST_REGRESSOR
from refboost.bagging.out_of_bag import NoHonestEstimate
from refboost.cli.keywords import fitter, keyword_options
from refboost.cli.options import FILE, Reading, note, table_options
from refboost.explaining.document import Document, printable, table
from refboost.files.plumbing import writable_target
from refboost.inputs.columns import LABELS, Columns
from refboost.inputs.features import encoded, learn_features
from refboost.inputs.labels import (
    classes_and_codes,
    codes_of,
    holds_labels,
    listing,
    target_column,
    targets_of,
    typed_labels,
)
from refboost.inputs.writing import described
from refboost.models.variant import VARIANTS, Variant
from refboost.numerics.generator import stream, subset

if TYPE_CHECKING:
    from refboost.files.tables.reading import Data

MOST_LISTED = 40  # columns that get a line each; above that, plain numbers share one


def name_and_levels(text: str) -> tuple[str, tuple[str, ...]]:
    name, _, listed = text.partition("=")
    levels = tuple(level.strip() for level in next(csv.reader([listed]), ()))
    if len(set(levels)) < max(2, len(levels)):
        raise ValueError("Pass a column and its distinct levels, as in size=S,M,L.")
    return name.strip(), levels


@click.command()
@click.argument("data", type=FILE)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--output", required=True, type=click.Path(path_type=Path), help="The model file.")
@click.option(
    "--algorithm", type=click.Choice(sorted(VARIANTS), case_sensitive=False), metavar="NAME",
    help=f"One of {', '.join(sorted(VARIANTS))}.  [default: a forest for the target's kind]",
)  # fmt: skip
@click.option(
    "--drop", multiple=True, metavar="COLUMN", help="Leave it out, as an id. Repeat it for more."
)
@click.option("--categorical", multiple=True, metavar="COLUMN", help="Its cells are only names.")
@click.option(
    "--ordered", multiple=True, type=name_and_levels, metavar="COLUMN=LOW,...,HIGH",
    help="Its levels have this order.",
)  # fmt: skip
@click.option("--sample-weight", metavar="COLUMN", help="It holds the rows' weights.")
@click.option("--skip-missing-target", is_flag=True, help="Leave out rows that have no target.")
@click.option(
    "--holdout", type=click.FloatRange(0, 1, min_open=True, max_open=True), metavar="SHARE",
    help="Also score a second fit on this share of the rows, held out from it.",
)  # fmt: skip
@click.option("--test", type=FILE, help="Also score the model on this file.")
@table_options
@keyword_options
def fit(
    data: Path, target: str, algorithm: str | None, output: Path, drop: tuple[str, ...],
    categorical: tuple[str, ...], ordered: tuple[tuple[str, tuple[str, ...]], ...],
    skip_missing_target: bool, sample_weight: str | None, holdout: float | None,
    test: Path | None, reading: Reading, **options: Any,
) -> None:  # fmt: skip
    """Fit a model to a CSV, Parquet or Excel file, and save it.

    The options without a description are the keywords of the library's function, with its defaults.
    """
    from refboost.files.tables.reading import Roles, read_for_fitting, read_for_model

    if writable_target(output).exists() and any(output.samefile(f) for f in (data, test) if f):
        raise ValueError(f"--output is {output}, which holds your data. Name another file.")
    roles = Roles(
        target, sample_weight, drop, categorical, dict(ordered),
        needs_target=True, skip_missing_target=skip_missing_target,
    )  # fmt: skip
    rows = read_for_fitting(data, roles, *reading)
    variant = VARIANTS[algorithm] if algorithm else _forest_for(rows)
    fit_to = fitter(variant, options)
    rows, columns, classes = _learned(rows, variant)
    # All that can be wrong with a file is found before the fit, and before the output is replaced.
    tested = test and read_for_model(test, columns, classes, roles, *reading)
    if tested:
        tested = tested._replace(X=encoded(tested.X, columns))
        if classes is None:
            targets_of(tested.y, columns.target)
    for line in (*rows.notes, *(f"{test}: {line}" for line in (tested.notes if tested else ()))):
        note(line)
    click.echo(f"{_how_read(rows, columns, classes, target)}\n")

    model = fit_to(rows.X, rows.y, sample_weight=rows.weights)
    rb.save(model, output)
    saved = f"Saved {repr(model).strip('<>')}, fitted on {rows.X.n_rows} rows, to {output}"
    click.echo(printable(saved))
    click.echo(f"Training {_score(model, rows)}")
    if isinstance(model, rb.BaggedModel):
        try:
            estimate = rb.out_of_bag(model, rows.X, rows.y)
            click.echo(f"Out-of-bag {_worded(model, estimate.error, int(estimate.covered.sum()))}")
        except NoHonestEstimate as cause:
            click.echo(f"No out-of-bag estimate: {cause}")
    if holdout:
        n = rows.X.n_rows
        order = subset(n, stream(options["seed"] or 0, 2**32), n)  # a stream that no member uses
        held, kept = map(rows.rows, np.split(order, [min(n - 1, max(1, round(holdout * n)))]))
        click.echo(f"Held-out {_score(fit_to(kept.X, kept.y, sample_weight=kept.weights), held)}")
    if tested:
        click.echo(f"Test {_score(model, tested)}")


def _forest_for(rows: "Data") -> Variant:
    return FOREST_CLASSIFIER if holds_labels(rows.y) else FOREST_REGRESSOR


def _learned(rows: "Data", variant: Variant) -> tuple["Data", Columns, Array | None]:
    """The table with its cells read, once for all that follows; its columns; and its classes."""
    present = None if rows.weights is None else rows.weights > 0
    if variant.classifies:
        rows = rows._replace(y=typed_labels(rows.y))
        target, classes = LABELS, classes_and_codes(rows.y, present)[0]
    else:
        target, classes = target_column(rows.y), None
    columns, features = learn_features(rows.X, present, target)
    return rows._replace(X=rows.X._replace(read=(columns, features))), columns, classes


def _how_read(rows: "Data", columns: Columns, classes: Array | None, target: str) -> Document:
    assert rows.X.read is not None
    gaps = np.isnan(rows.X.read[1]).sum(axis=0).tolist()

    def lines() -> Iterator[tuple[str, str, Any]]:
        plain = {j for j, kind in enumerate(columns.kinds) if described(kind) == "number"}
        merged = plain if columns.count > MOST_LISTED and len(plain) > 1 else set()
        for j, kind in enumerate(columns.kinds):
            if j not in merged:
                yield columns.name(j), described(kind), gaps[j] or ""
        if merged:
            yield f"({len(merged):,} columns)", "number", sum(gaps[j] for j in merged) or ""

    what = (
        described(columns.target)
        if classes is None
        else f"{len(classes)} classes: {listing(classes)}"
    )
    return Document(
        (table(["Column", "Read as", "Missing"], [*lines(), (target, f"target, {what}", "")]),)
    )


def _score(model: rb.Model, data: "Data") -> str:
    guesses = rb.predict(model, data.X)
    if model.classes is None:
        with np.errstate(over="ignore"):
            losses = np.square(guesses - targets_of(data.y, model.columns.target))
    else:
        losses = codes_of(guesses, model.classes) != codes_of(data.y.values, model.classes)
    return _worded(model, float(np.average(losses, weights=data.weights)), len(losses))


def _worded(model: rb.Model, error: float, n_rows: int) -> str:
    figure = f"mean squared error: {error:.6g}" if model.classes is None else f"error: {error:.2%}"
    return f"{figure} on {n_rows} rows"
