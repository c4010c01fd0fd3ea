"""The samples of a bagged model, and its vote."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from refboost._base import Array
from refboost.bagging.loop import draw_rows
from refboost.bagging.out_of_bag import estimate, left_out_votes
from refboost.explaining.document import GAP, Table, abridged, table
from refboost.explaining.words import number, vocabulary
from refboost.inputs.training import Dataset
from refboost.models.prediction import last, staged_estimates, tallies, voters
from refboost.models.records import BaggedModel


def bagging_blocks(model: BaggedModel, data: Dataset | None, limit: int) -> Iterator[str | Table]:
    sampling, present = model.sampling, np.flatnonzero(model.training.present)
    how = "with" if sampling.bootstrap else "without"
    yield (
        f"{model.algorithm}, {len(model.members)} members. Each drew {sampling.n_samples} of "
        f"{len(present)} rows, {how} replacement. Rows count from 0."
    )

    def sample(m: int) -> Array:
        return draw_rows(sampling, m, len(present), model.training.weights)

    def row(m: int) -> list[object]:
        drawn = present[sample(m)]
        return [m + 1, _listed(drawn), _listed(np.setdiff1d(present, drawn))]

    shown = abridged(len(model.members), limit)
    yield table(
        ["Member", "Sample", "Left out"], ([GAP] * 3 if m is None else row(m) for m in shown)
    )
    if data is None:
        return
    words, answers = vocabulary(model), voters(model)[1]
    left_out = estimate(last(left_out_votes(answers, map(sample, range(len(answers))), data)), data)
    rows = abridged(len(present), limit)
    X = data.X[[i or 0 for i in rows]]
    members = abridged(len(answers), min(limit, 7))
    columns: list[Any] = [
        present[[i or 0 for i in rows]],
        [words.value(data.y[i or 0]) for i in rows],
    ]
    for m in members:
        columns.append([GAP] * len(X) if m is None else [*map(words.value, answers[m](X))])
    if words.classes is None:
        columns.append([*map(number, last(staged_estimates(model, X)))])
    else:
        tally = last(tallies(model, X))
        pairs = zip(tally.winners(), tally.totals.max(axis=1), strict=True)
        columns.append([f"{words.value(k)} ({votes:.0f} of {len(answers)})" for k, votes in pairs])
    guesses = np.ma.getdata(left_out.predictions)
    show = number if words.classes is None else str
    columns.append([show(guesses[i]) if left_out.covered[i] else "none" for i in columns[0]])
    header = ["Row", "y", *(GAP if m is None else f"Member {m + 1}" for m in members)]
    header += ["Vote" if words.classes else "Mean", "Out of bag"]
    cells = zip(rows, zip(*columns, strict=True), strict=True)
    yield table(header, ([GAP] * len(header) if i is None else line for i, line in cells))
    if left_out.covered.any():
        yield (
            f"The out-of-bag {'error' if words.classes else 'mean squared error'} is "
            f"{number(left_out.error)}, on the {left_out.covered.sum()} rows ever left out."
        )


def _listed(rows: Array, most: int = 10) -> str:
    more = f", {GAP} ({len(rows)} in all)" * (len(rows) > most)
    return (", ".join(map(str, rows[:most].tolist())) or "none") + more
