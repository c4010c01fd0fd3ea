"""refboost fit."""

import csv
from collections.abc import Callable
from functools import partial
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

import refboost as rb
from refboost.cli.options import FILE, Reading, in_terminal, note, table_options
from refboost.files.models.saving import writable_target
from refboost.inputs.columns import LABELS
from refboost.inputs.features import encoded, learn_features
from refboost.inputs.labels import (
    classes_and_codes,
    codes_of,
    holds_labels,
    target_column,
    targets_of,
    typed_labels,
)
from refboost.numerics.generator import stream, subset

if TYPE_CHECKING:
    from refboost.files.tables.reading import Data

ALGORITHMS = (
    "adaboost", "samme", "real_adaboost", "adaboost_r2", "tree_classifier", "tree_regressor",
    "bagging_classifier", "bagging_regressor", "forest_classifier", "forest_regressor",
)  # fmt: skip
TREE_LIMITS = ("max_depth", "min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf")


def count_share_or_name(text: str) -> int | float | str:
    return int(text) if text.isdigit() else text if text[:1].isalpha() else float(text)


def name_and_levels(text: str) -> tuple[str, tuple[str, ...]]:
    name, _, listed = text.partition("=")
    levels = tuple(level.strip() for level in next(csv.reader([listed]), ()))
    if len(set(levels)) < max(2, len(levels)):
        raise ValueError("Pass a column and its distinct levels, as in size=S,M,L.")
    return name.strip(), levels


@click.command()
@click.argument("data", type=FILE)
@click.option("--target", required=True, help="The column to predict.")
@click.option(
    "--algorithm",
    help="[default: a forest for the kind of the target]",
    type=click.Choice(ALGORITHMS, case_sensitive=False),
)
@click.option("--output", required=True, type=click.Path(path_type=Path), help="The model file.")
@click.option(
    "--drop", multiple=True, help="A column to leave out, such as an id. Repeat for more."
)
@click.option("--categorical", multiple=True, help="A column whose numbers are categories.")
@click.option(
    "--ordered", multiple=True, type=name_and_levels, metavar="COLUMN=LOW,...,HIGH",
    help="A column whose levels have this order.",
)  # fmt: skip
@click.option("--skip-missing-target", is_flag=True, help="Leave out rows that have no target.")
@click.option("--sample-weight", help="The column of the rows' weights.")
@click.option(
    "--holdout", type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Also score a second fit on this share of the rows, held out from it.",
)  # fmt: skip
@click.option("--test", type=FILE, help="Also score the model on this file.")
@click.option("--n-estimators", type=int)
@click.option("--learning-rate", type=float)
@click.option("--form", type=click.Choice(["half_log", "full_log"]))
@click.option("--loss", type=click.Choice(["linear", "square", "exponential"]))
@click.option("--target-error", type=float)
@click.option("--criterion", type=click.Choice(["error", "gini", "entropy"]))
@click.option("--max-depth", type=int, help="For boosting, this gives trees in place of stumps.")
@click.option("--min-samples-split", type=int)
@click.option("--min-samples-leaf", type=int)
@click.option("--min-weight-fraction-leaf", type=float)
@click.option("--max-features", type=count_share_or_name, metavar="COUNT|SHARE|NAME")
@click.option("--max-samples", type=count_share_or_name, metavar="COUNT|SHARE")
@click.option("--bootstrap/--no-bootstrap", default=None)
@click.option("--bootstrap-features/--no-bootstrap-features", default=None)
@click.option("--n-jobs", type=int)
@click.option("--seed", type=int)
@table_options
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
        target, sample_weight, drop, categorical, dict(ordered), (), True, skip_missing_target
    )
    table = read_for_fitting(data, roles, *reading)
    assert table.y is not None
    if algorithm is None:
        algorithm = "forest_classifier" if holds_labels(table.y) else "forest_regressor"
    fit_to = _fitter(algorithm, {k: v for k, v in options.items() if v is not None})
    classes, present = None, None if table.weights is None else table.weights > 0
    if algorithm.endswith(("regressor", "r2")):
        kind = target_column(table.y)
    else:
        table, kind = table._replace(y=typed_labels(table.y)), LABELS
        classes = classes_and_codes(table.y, present)[0]
    columns, features = learn_features(table.X, present, kind)
    table = table._replace(X=table.X._replace(read=(columns, features)))
    if test:
        rows = read_for_model(test, columns, classes, roles, *reading)
        rows = rows._replace(X=encoded(rows.X, columns))
    for line in table.notes:
        note(line)
    model = fit_to(table.X, table.y, sample_weight=table.weights)
    rb.save(model, output)
    click.echo(f"Saved {repr(model).strip('<>')}, fitted on {table.X.n_rows} rows, to {output}")
    click.echo(f"Training {_score(model, table)}")
    if isinstance(model, rb.BaggedModel) and (
        model.sampling.bootstrap or model.sampling.n_samples < model.training.present.sum()
    ):
        estimate = rb.out_of_bag(model, table.X, table.y)
        click.echo(f"Out-of-bag {_worded(model, estimate.error, int(estimate.covered.sum()))}")
    if holdout:
        n = table.X.n_rows
        order = subset(n, stream(options["seed"] or 0, 2**32), n)  # a stream that no member uses
        held, kept = map(table.rows, np.split(order, [min(n - 1, max(1, round(holdout * n)))]))
        click.echo(f"Held-out {_score(fit_to(kept.X, kept.y, sample_weight=kept.weights), held)}")
    if test:
        click.echo(f"Test {_score(model, rows)}")


def _fitter(algorithm: str, given: dict[str, Any]) -> Callable[..., rb.Model]:
    """The library's function with the options as its keywords, or as those of its learner."""
    function = getattr(rb, algorithm)
    accepted = signature(function).parameters
    if "learner" in accepted:
        is_regression = algorithm.endswith(("regressor", "r2"))
        limits = {name: given.pop(name) for name in TREE_LIMITS if name in given}
        if is_regression and limits:
            trees = rb.regression_trees(
                **{"max_depth": 3} | limits if "loss" in accepted else limits
            )
            given["learner"] = rb.resampled(trees) if "loss" in accepted else trees
        elif not is_regression and (limits or algorithm == "bagging_classifier"):
            depth = {} if algorithm == "bagging_classifier" else {"max_depth": 1}
            given["learner"] = rb.trees(given.pop("criterion", "gini"), **depth | limits)
        elif not is_regression:
            criterion = given.pop("criterion", accepted["learner"].default.options.criterion)
            given["learner"] = rb.stumps(criterion, n_jobs=given.pop("n_jobs", 1))
    if unknown := [name for name in given if name not in accepted]:
        raise ValueError(
            f"--{unknown[0].replace('_', '-')} does not apply to {algorithm}. Remove it."
        )
    return partial(
        function, **given, **({"progress": in_terminal()} if "progress" in accepted else {})
    )


def _score(model: rb.Model, data: "Data") -> str:
    assert data.y is not None
    guesses, known = rb.predict(model, data.X), ~data.y.null
    if model.classes is None:
        with np.errstate(over="ignore"):
            losses = np.square(guesses - targets_of(data.y))
    else:
        losses = codes_of(guesses, model.classes) != codes_of(data.y.values, model.classes)
    weights = known * (1 if data.weights is None else data.weights)
    error = float(np.average(losses, weights=weights)) if weights.any() else np.nan
    return _worded(model, error, int(known.sum()))


def _worded(model: rb.Model, error: float, n_rows: int) -> str:
    figure = f"mean squared error: {error:.6g}" if model.classes is None else f"error: {error:.2%}"
    return f"{figure} on {n_rows} rows"
