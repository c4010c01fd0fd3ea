"""The data sets with which an implementation is driven."""

from collections.abc import Iterator
from itertools import accumulate, product
from typing import Any, NamedTuple

import numpy as np

from refboost import datasets
from refboost.extras import needs_extra
from refboost.numerics.generator import uniforms


Rows = tuple[tuple[float, ...], ...]


class Case(NamedTuple):
    X: Rows
    y: tuple[float, ...]
    n_estimators: int
    X_new: Rows | None = None  # the rows to predict, if not those of X
    seed: int | None = None

    @property
    def size(self) -> tuple[int, ...]:
        return len(self.y), len(self.X[0]), self.n_estimators

    def as_dict(self) -> dict[str, Any]:
        return {k: np.asarray(v).tolist() for k, v in self._asdict().items() if v is not None}


def case(
    X: object, y: object, n_estimators: int, X_new: object = None, seed: int | None = None
) -> Case:
    def rows(table: object) -> Rows:
        return tuple(map(tuple, np.asarray(table, dtype=np.float64).tolist()))

    new = None if X_new is None else rows(X_new)
    return Case(rows(X), tuple(np.asarray(y).tolist()), n_estimators, new, seed)


def ordinary_cases() -> list[Case]:
    """The worked examples, and sets of 80 rows, since some libraries will not split small ones.

    Values are multiples of 1/64, which float32 and decimal text both hold exactly.
    """
    cases = [
        case(*datasets.li_hang(), 3),
        case(datasets.harrington()[0].round(), datasets.harrington()[1], 3),
    ]
    for seed, (n_features, levels, sign) in enumerate(
        [(2, 6400, 1), (3, 6400, -1), (3, 8, 1), (1, 6400, -1)]
    ):
        draws = uniforms(seed, 80 * (n_features + 1)).reshape(80, -1)
        X = np.floor(draws[:, 1:] * levels) / 64
        signal = np.abs(draws[:, 1] - 0.4) + (draws[:, 2:].sum(axis=1) - (n_features - 1) / 2) / 4
        y = np.where((signal > 0.25) != (draws[:, 0] < 0.08), sign, -sign)
        cases.append(case(X - X.max() / 2, y, 12))
    return cases


def edge_cases() -> list[Case]:
    """A flawless stump of each polarity, rows that nothing separates, and no edge at all."""
    line, halves = np.arange(80).reshape(-1, 1), np.repeat([-1, 1], 40)
    tied = np.array([1, 1, 1, -1, -1, 1, 1, 1])  # two equal errors, so a tied vote
    xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    return [
        case(line, halves, 3),
        case(line, -halves, 3),
        case(
            [[0, 5], [0, 5], [0, 5], [1, 5], [1, 5], [1, 5], [1, 5]], [1, 1, -1, -1, -1, -1, 1], 4
        ),
        case(line[:8], tied, 2),
        case(line[:8], -tied, 2),
        case(xor, [-1, 1, 1, -1], 2),
        case([[0], [0], [0]], [1, 1, -1], 3),
    ]


def tiny_cases() -> Iterator[Case]:
    """Every set of two to four rows with one feature that varies and both classes."""
    for n in (2, 3, 4):
        for steps, y in product(product((1, 0), repeat=n - 1), product((1, -1), repeat=n)):
            if any(steps) and len(set(y)) == 2:
                yield case([[x] for x in accumulate((0, *steps))], y, 4)


def generated_cases(count: int, seed: int) -> list[Case]:
    """Small sets from Hypothesis, full of ties and repeated rows."""
    if count == 0:
        return []
    with needs_extra("check"):
        import hypothesis
        from hypothesis import strategies as st

    values = st.integers(0, 3) | st.integers(-640, 640).map(lambda k: k / 64)
    tables = st.integers(1, 3).flatmap(
        lambda p: st.lists(
            st.tuples(st.tuples(*[values] * p), st.sampled_from((1, -1))), min_size=3, max_size=16
        )
    )
    found: dict[Case, None] = {}

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count, database=None, deadline=None, phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )  # fmt: skip
    @hypothesis.given(tables, st.integers(1, 8))
    def collect(rows: list[tuple[tuple[float, ...], int]], n_estimators: int) -> None:
        X, y = zip(*rows, strict=True)
        hypothesis.assume(len(set(y)) == 2 and len(set(X)) > 1)
        found[case(X, y, n_estimators)] = None

    collect()
    return sorted(found, key=lambda each: each.size)


def simpler(each: Case) -> list[Case]:
    """The cases one step simpler: fewer rounds, rows or features, or values replaced by ranks."""
    X, y, rounds = np.array(each.X), np.array(each.y), each.n_estimators
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])
    found = [case(X, y, fewer) for fewer in range(1, rounds)]
    found += [case(np.delete(X, f, axis=1), y, rounds) for f in range(X.shape[1]) if X.shape[1] > 1]
    for parts in {min(len(y), k) for k in (2, 4, 16)}:
        for gone in np.array_split(np.arange(len(y)), parts):
            if len(set(np.delete(y, gone).tolist())) == 2:
                found.append(case(np.delete(X, gone, axis=0), np.delete(y, gone), rounds))
    return [other for other in dict.fromkeys([*found, case(ranks, y, rounds)]) if other != each]
