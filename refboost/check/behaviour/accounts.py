"""Accounts of what an implementation does, and which of them its predictions bear out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Bools, Floats, Ints
from refboost.check.drive.cases import Case, case
from refboost.check.report import Fault, fault
from refboost.numerics.generator import subset, uniforms

Seen = Sequence[tuple[Case, Floats]]
GRID = np.array(list(product(range(6), repeat=3)), dtype=np.float64)


class Account(NamedTuple):
    """A way of running an algorithm. `act` gives its predictions, with NaN where ties decide."""

    words: str
    act: Callable[[Case], Floats]
    step: str = "the tree"  # that gives the predictions; {} is the number of rounds
    mistake: str | None = None
    mended: "Account | None" = None  # the same without the mistake


def grid_set(seed: int, n_rows: int, n_classes: int | None) -> tuple[Floats, Floats | Ints]:
    """Every point of the grid, and noisy labels for the first `n_rows` of them.

    Each feature has the values 0 to 5, so even a search on a grid of thresholds finds every cut.
    """
    points, draws = GRID[subset(len(GRID), seed, len(GRID))], uniforms(seed + 2**32, n_rows + 3)
    signal = np.abs(points[:n_rows] - 5 * draws[:3]).sum(axis=1) + 5 * draws[3:]
    if n_classes is None:
        return points, np.round(signal * 64) / 1024  # so that a loss left unscaled is still below 1
    return points, np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)


def points_of(each: Case) -> Floats:
    return np.array(each.X_new or each.X)


def differs(expected: Floats, found: Floats) -> Bools:
    """Where an answer that is not open is missed. `found` may cover the training rows alone."""
    expected = expected[: len(found)]
    return np.asarray(~np.isnan(expected) & ~np.isclose(expected, found, rtol=0, atol=1e-4))


def borne_out(accounts: Iterable[Account], seen: Seen, share: float = 0.5) -> Iterator[Account]:
    """The accounts that no prediction contradicts, and that settle at least this share of them.

    Spec: CHECK-BEHAVIOUR
    """
    for account in accounts:
        settled = []
        for each, found in seen:
            expected = account.act(each)
            if differs(expected, found).any():
                break
            settled.append(np.mean(~np.isnan(expected[: len(found)])))
        else:
            if np.mean(settled) >= share:
                yield account


def shown(mistakes: Sequence[Account], seen: Seen, ask: Callable[[Case], Any]) -> Fault | None:
    """The first mistake as a fault, on the smallest input where the implementation shows it."""
    account, right = mistakes[0], mistakes[0].mended
    assert account.mistake
    assert right

    def witnesses(each: Case) -> Ints:
        acted = account.act(each)
        return np.flatnonzero(differs(right.act(each), acted) & ~np.isnan(acted))

    telling = [(each, found) for each, found in seen if (witnesses(each) < len(found)).any()]
    if not telling:
        return None
    each, found = min(telling, key=lambda pair: pair[0].size)
    # Acting is cheaper than asking, so the implementation sees only the end of the search.
    for small in smaller_and_smaller(each, lambda c: witnesses(c).size > 0)[:0:-1]:
        answer = ask(small)
        is_telling = isinstance(answer, np.ndarray) and witnesses(small)[0] < len(answer)
        if is_telling and not differs(account.act(small), answer).any():
            each, found = small, answer
            break
    rivals = sorted({other.mistake or "" for other in mistakes} - {account.mistake})
    wrong = mismatch(account.mistake, right, each, found)
    also = f" The predictions also fit: {', '.join(rivals)}." * bool(rivals)
    return replace(wrong, cause=wrong.cause + also)


def mismatch(name: str, right: Account, each: Case, found: Floats) -> Fault:
    """The first prediction that is not the right account's."""
    expected = right.act(each)
    row = int(np.argmax(differs(expected, found)))
    what = f"the prediction at {points_of(each)[row].tolist()}"
    wrong = fault(name, right.step.format(each.n_estimators), what, expected[row], found[row])
    return replace(wrong, input=case(each.X, each.y, each.n_estimators).as_dict())


def smaller_and_smaller(each: Case, shows: Callable[[Case], bool], tries: int = 150) -> list[Case]:
    """The case, then ever simpler ones that still show something."""
    chain, tried = [each], {each}
    while len(tried) < tries:
        for other in _simpler(chain[-1]):
            if other not in tried and len(tried) < tries:
                tried.add(other)
                if shows(other):
                    chain.append(other)
                    break
        else:
            break
    return chain


def _simpler(each: Case) -> Iterator[Case]:
    """With fewer rounds, features or rows. Points that are asked about beyond the rows stay."""
    X, y, rounds = np.array(each.X), np.array(each.y), each.n_estimators
    beyond = points_of(each)[len(X) :]

    def part(rows: Ints, columns: Ints, rounds: int) -> Case:
        asked = np.vstack([X[rows], beyond])[:, columns] if len(beyond) else None
        return case(X[rows][:, columns], y[rows], rounds, asked)

    rows, columns = np.arange(len(y)), np.arange(X.shape[1])
    yield from (part(rows, columns, fewer) for fewer in range(1, rounds))
    yield from (part(rows, np.delete(columns, j), rounds) for j in columns if len(columns) > 1)
    yield part(np.sort(np.unique(np.column_stack([X, y]), True, axis=0)[1]), columns, rounds)
    for parts in sorted({min(len(y), k) for k in (2, 4, 8, 16)}):
        for gone in np.array_split(rows, parts):
            if len(set(np.delete(y, gone).tolist())) >= min(3, len(set(each.y))):
                yield part(np.delete(rows, gone), columns, rounds)
