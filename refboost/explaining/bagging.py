"""The samples of a bagged model, and its vote."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from refboost._base import Array
from refboost.bagging.draws import draw_rows
from refboost.bagging.out_of_bag import NoHonestEstimate, left_out, out_of_bag_of
from refboost.explaining.document import GAP, Table, abridged, table
from refboost.explaining.words import number, vocabulary
from refboost.inputs.training import Dataset
from refboost.models.prediction import decide, tally_of, winners
from refboost.models.records import BaggedModel


def bagging_blocks(model: BaggedModel, data: Dataset | None, limit: int) -> Iterator[str | Table]:
    sampling, present = model.sampling, np.flatnonzero(model.training.present)
    how = "with" if sampling.bootstrap else "without"
    balanced = ", as many from each class" * (sampling.strata is not None)
    yield (
        f"{model.algorithm}, {len(model.members)} members. Each drew {sampling.n_samples} of "
        f"{len(present)} rows{balanced}, {how} replacement. Rows count from 0."
    )

    def row(m: int) -> list[object]:
        bag = draw_rows(sampling, m, len(present), model.training.weights)
        return [m + 1, _listed(present[bag]), _listed(present[left_out(bag, len(present))])]

    shown = abridged(len(model.members), limit)
    yield table(
        ["Member", "Sample", "Left out"], ([GAP] * 3 if m is None else row(m) for m in shown)
    )
    if data is not None:
        yield from _vote(model, data, limit)


def _vote(model: BaggedModel, data: Dataset, limit: int) -> Iterator[str | Table]:
    words, present = vocabulary(model), np.flatnonzero(model.training.present)
    rows, members = abridged(len(present), limit), abridged(len(model.members), min(limit, 7))
    shown = [i or 0 for i in rows]
    X = data.X[shown]
    columns: list[tuple[str, Any]] = [
        ("Row", present[shown]),
        ("y", map(words.value, data.y[shown])),
    ]
    for m in members:
        own = [GAP] * len(X) if m is None else map(words.value, model.members[m](X))
        columns.append((GAP if m is None else f"Member {m + 1}", own))
    if words.classes is None:
        columns.append(("Mean", map(words.value, decide(model, X))))
    else:
        tally = tally_of(model, X)
        pairs = zip(winners(tally), tally.totals.max(axis=1).round(2), strict=True)
        total = len(model.members)
        columns.append(("Vote", (f"{words.value(k)} ({votes:g} of {total})" for k, votes in pairs)))
    try:
        estimate = out_of_bag_of(model, data)
    except NoHonestEstimate as cause:
        verdict = f"The {cause}"
    else:
        guesses, show = np.ma.getdata(estimate.predictions), str if words.classes else words.value
        cells = (show(guesses[i]) if estimate.covered[i] else "none" for i in present[shown])
        columns.append(("Out of bag", cells))
        verdict = "No row was ever left out."
        if estimate.covered.any():
            verdict = (
                f"The out-of-bag {'error' if words.classes else 'mean squared error'} is "
                f"{number(estimate.error)}, on the {estimate.covered.sum()} rows ever left out."
            )
    header, lines = [name for name, _ in columns], zip(*(own for _, own in columns), strict=True)
    yield table(
        header,
        ([GAP] * len(header) if i is None else line for i, line in zip(rows, lines, strict=True)),
    )
    yield verdict


def _listed(rows: Array, most: int = 10) -> str:
    more = f", {GAP} ({len(rows)} in all)" * (len(rows) > most)
    return (", ".join(map(str, rows[:most].tolist())) or "none") + more
