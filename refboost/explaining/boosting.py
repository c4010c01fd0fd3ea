"""The textbook's table of a boosting run."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from refboost import exact
from refboost.analysis.cuts import sorted_columns
from refboost.boosting.history import Step, replay
from refboost.explaining.document import GAP, Table, abridged, table
from refboost.explaining.ties import tied_stumps
from refboost.explaining.words import Vocabulary, hypothesis_in_words, number, vocabulary
from refboost.inputs.training import Dataset
from refboost.learners.stump.learner import Stump
from refboost.models.records import BoostedModel, coded_labels

LONGEST_DENOMINATOR = 99_999
MAX_CELLS_FOR_TIES = 10_000_000
FORMULAS = {
    "half_log": "α = ½ ln((1 − ε)/ε), and the weights are divided by Z each round.",
    "full_log": "α = ln((1 − ε)/ε), and the weights are not normalised. Z is the half-log form's.",
    "samme": "α = ln((1 − ε)/ε) + ln(K − 1) for K classes, and the weights are normalised.",
    "real_adaboost": "Each leaf gives its own log-odds, and α is the learning rate.",
    "adaboost_r2": "α = ln((1 − ε)/ε), where ε is the weighted mean of the scaled losses.",
}
STOPS = {
    "completed": "It ran all of its rounds.",
    "perfect": "It stopped at a flawless learner, which decides alone.",
    "no_edge": "It stopped because the next learner did no better than chance.",
    "target_reached": "It stopped on reaching the target error.",
    "underflow": "It stopped because the next error was too small for floating point.",
}


class ExactRound(NamedTuple):
    error: Fraction
    next_weights: list[Fraction]  # in the model's own form


def boosting_blocks(model: BoostedModel, data: Dataset | None, limit: int) -> Iterator[str | Table]:
    words, shown = vocabulary(model, data and data.X), abridged(len(model.rounds), limit)
    rate = f" The learning rate, {model.learning_rate:g}, is in α." * (model.learning_rate != 1)
    yield f"{model.algorithm}, {len(model.rounds)} rounds. {STOPS[model.stop]}"
    yield FORMULAS[model.form or model.algorithm] + rate
    steps = {s.number - 1: s for s in replay(model, data) if s.number - 1 in shown} if data else {}
    start, fractions = _exact_run(model, data) if data else ([], [])
    header = ["Round", "Weak learner", "ε", "α"]
    if data:
        header += ["Z", "Training error" if words.classes else "Training MSE"]
        header += ["Bound ∏Z"] * (steps[0].bound is not None)
    rows = [
        [GAP] * len(header) if m is None
        else _row(model, m, words, steps.get(m), fractions[m] if m < len(fractions) else None, data)
        for m in shown
    ]  # fmt: skip
    yield table(header, rows)
    if data:
        yield from _ties(model, data, steps, words)
        yield "The weights of the rows. Column wm enters round m, and the last is what is left."
        yield _weights(
            model, data, steps, [start, *(each.next_weights for each in fractions)], limit
        )


def _exact_run(model: BoostedModel, data: Dataset) -> tuple[list[Fraction], list[ExactRound]]:
    """The starting weights and the first rounds in fractions, for as long as those are short."""
    if model.algorithm not in ("adaboost", "samme") or len(data.y) > 10_000:
        return [], []
    assert model.classes is not None
    given, y, n_classes = (
        data.training.weights,
        coded_labels(model.algorithm, data),
        len(model.classes),
    )
    start = weights = exact.normalized([1] * len(y) if given is None else given)
    found = []
    for each in model.rounds[: 1 if model.learning_rate != 1 else 100]:
        misses = each.hypothesis(data.X) != y
        error = exact.weighted_error(weights, misses)
        if error.denominator > LONGEST_DENOMINATOR:
            break
        if model.learning_rate != 1:
            weights = []
        elif 0 < error < 1 and model.form == "full_log":
            odds = exact.odds(error)
            weights = [w * odds if miss else w for w, miss in zip(weights, misses, strict=True)]
        elif 0 < error < 1:
            weights = exact.rebalanced(weights, misses, n_classes)
        found.append(ExactRound(error, weights))
    return start, found


def _row(
    model: BoostedModel, m: int, words: Vocabulary, step: Step | None, fraction: ExactRound | None,
    data: Dataset | None,
) -> list[Any]:  # fmt: skip
    each = model.rounds[m]
    error, say = number(each.error), number(each.alpha)
    if fraction:
        error = str(fraction.error)
        if 0 < fraction.error < 1 and model.learning_rate == 1:
            odds = exact.odds(fraction.error, len(words.classes or ()))
            say = f"{'½ ' * (model.form == 'half_log')}ln({odds}) = {say}"
    cells = [m + 1, hypothesis_in_words(each.hypothesis, words), error, say]
    if step is None or data is None:
        return cells
    missed, n = number(step.training_error), len(data.y)
    if words.classes and data.training.sample_weight is None:
        missed = f"{round(step.training_error * n)}/{n}"
    return [
        *cells,
        number(step.normalizer),
        missed,
        *([] if step.bound is None else [number(step.bound)]),
    ]


def _ties(
    model: BoostedModel, data: Dataset, steps: dict[int, Step], words: Vocabulary
) -> Iterator[str]:
    settings, n_classes = model.settings, len(words.classes or ())
    if settings is None or not settings.stumps or settings.resampled or not n_classes:
        return
    if data.X.size * n_classes > MAX_CELLS_FOR_TIES:
        yield "The table is too large to list tied stumps."
        return
    columns = sorted_columns(data.X)
    for m, step in steps.items():
        hypothesis: Any = model.rounds[m].hypothesis
        chosen, weights = (
            getattr(hypothesis, "partition", hypothesis),
            step.weights[data.training.present],
        )
        tied = tied_stumps(columns, data.y, weights, n_classes, settings.criterion, chosen)
        ties = list(islice((s for s in tied if not _restates(s, chosen, words)), 4))
        if ties:
            listed = "; ".join(hypothesis_in_words(stump, words) for stump in ties[:3])
            yield f"Round {m + 1} tied with: {listed}{'; and more' * (len(ties) > 3)}."


def _restates(stump: Stump, chosen: Stump, words: Vocabulary) -> bool:
    """Whether it makes the same cut of one categorical column, through another category."""
    if stump.feature is None or chosen.feature is None or words.X is None:
        return False
    same_column = words.features[stump.feature].column == words.features[chosen.feature].column
    return same_column and np.ptp(stump.leaves(words.X) ^ chosen.leaves(words.X)) == 0


def _weights(
    model: BoostedModel,
    data: Dataset,
    steps: dict[int, Step],
    fractions: list[list[Fraction]],
    limit: int,
) -> Table:
    words, present = vocabulary(model), np.flatnonzero(data.training.present)
    n_rounds, is_raw = len(model.rounds), model.form == "full_log"
    shown = abridged(len(present), limit)
    numbers: list[int | None] = [*range(min(n_rounds, 6, max(1, limit - 2)))]
    numbers += [None] * (len(numbers) < n_rounds) + [n_rounds]

    def column(m: int | None) -> list[Any]:
        if m is None:
            return [GAP] * len(shown)
        values = fractions[m] if m < len(fractions) else []
        if values and max(value.denominator for value in values) <= LONGEST_DENOMINATOR:
            return [GAP if i is None else values[i] for i in shown]
        if m == n_rounds:
            floats = steps[m - 1].next_raw_weights if is_raw else steps[m - 1].next_weights
        else:
            floats = steps[m].raw_weights if is_raw else steps[m].weights
        return [GAP if i is None else f"{floats[present[i]]:.4g}" for i in shown]

    rows = [GAP if i is None else present[i] for i in shown]
    labels = [GAP if i is None else words.value(data.y[i]) for i in shown]
    header = ["Row", "y", *(GAP if m is None else f"w{m + 1}" for m in numbers)]
    return table(header, zip(rows, labels, *map(column, numbers), strict=True))
