"""Right and mistaken ways of running AdaBoost, SAMME and AdaBoost.R2, and data without ties."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from refboost._base import Floats
from refboost.check.behaviour.accounts import Account, grid_set, points_of
from refboost.check.behaviour.splits import MARGIN, Growth, grown
from refboost.check.drive.cases import Case, case

N_ROWS, ROUNDS = 60, (3, 11, 1)
# Chosen so that together they expose every mistake. A test holds them to that.
SEEDS = {
    "adaboost": (12, 20, 65, 118, 171, 173, 174, 205),
    "samme": (3, 16, 34, 39, 86, 92, 98, 103),
    "adaboost_r2": (20, 25, 36, 67, 74, 84, 172, 178),
}
RATES = (1.0, 0.5, 2.0, 0.1, 0.2, 0.25, 0.3, 0.8)


class Moment(NamedTuple):
    """What an update has to hand. With two classes, labels are −1 and +1."""

    step: float  # the rate times ½ ln of the odds
    losses: Floats
    y: Floats
    outputs: Floats
    score: Floats  # of the ensemble, with this round


class Mistake(NamedTuple):
    """The steps of the loop. Each default is the right one."""

    name: str | None = None
    log_odds: Callable[[float, int, float], float] = lambda odds, k, rate: rate * np.log(odds * k)
    margins: Callable[[Moment], Floats] | None = None
    divisor: Callable[[Floats, Floats], float] = lambda old, new: new.sum()
    in_vote: Callable[[Floats], Floats] = lambda alphas: alphas
    extra_rounds: int = 0
    polarity: int = 1  # that a mistaken stump keeps


class Loop(NamedTuple):
    learner: Growth
    rate: float = 1.0
    loss: str = "linear"
    mistake: Mistake = Mistake()
    spares_hits: bool = False  # the form that scales the missed rows alone
    stops: bool = False  # at a round that would get no positive α


def _last(alphas: Floats) -> Floats:
    return np.append(np.zeros(len(alphas) - 1), 1)


ANY_TASK = (
    Mistake("weights-not-updated", margins=lambda at: 0 * at.losses),
    Mistake("flipped-update", margins=lambda at: 2 * at.losses - 1),
    Mistake("weights-ignored"),
    Mistake("alpha-left-out", margins=lambda at: (1 - 2 * at.losses) / at.step),
    Mistake("alpha-left-out", margins=lambda at: (0.5 - at.losses) / at.step),
    Mistake("unweighted-error"),
    Mistake("missing-normaliser", divisor=lambda old, new: 1),
    Mistake("stale-normaliser", divisor=lambda old, new: old.sum()),
    Mistake("log1p-alpha", lambda odds, k, rate: rate * np.log1p(odds * k)),
    Mistake("log1p-alpha", in_vote=lambda alphas: np.logaddexp(0, alphas)),
    Mistake("log1p-alpha", in_vote=lambda alphas: np.logaddexp(0, alphas / 2)),
    Mistake("log-base", lambda odds, k, rate: rate * np.log10(odds * k)),
    Mistake("log-base", lambda odds, k, rate: rate * np.log2(odds * k)),
    Mistake("inverted-odds", lambda odds, k, rate: rate * np.log(k / odds)),
    Mistake("unweighted-vote", in_vote=np.ones_like),
    Mistake("last-learner-only", in_vote=_last),
    Mistake("one-learner-object", in_vote=_last),
    Mistake("learner-left-out", in_vote=lambda alphas: alphas * (1 - _last(alphas))),
    Mistake("learner-left-out", in_vote=lambda alphas: alphas * (1 - _last(alphas)[::-1])),
    Mistake("wrong-round-count", extra_rounds=1),
)
MISTAKES = {
    "adaboost": (
        *ANY_TASK,
        Mistake("reversed-vote", in_vote=np.negative),
        Mistake("ensemble-reweight", margins=lambda at: at.y * np.sign(at.score)),
        Mistake("ensemble-reweight", margins=lambda at: at.y * at.score),
        Mistake("zero-one-labels", margins=lambda at: 1.0 * (at.y > 0) * (at.outputs > 0)),
        Mistake("zero-one-labels", margins=lambda at: (at.y > 0) * at.outputs),
        Mistake("zero-one-labels", margins=lambda at: at.y * (at.outputs > 0)),
        Mistake("boundary-flip"),
        *(
            Mistake(name, polarity=polarity)
            for name, polarity in product(("one-sided-polarity", "stale-polarity"), (1, -1))
        ),
    ),
    "samme": (
        *ANY_TASK,
        Mistake("missing-class-term", lambda odds, k, rate: rate * np.log(odds)),
        Mistake("class-term-outside-rate", lambda odds, k, rate: rate * np.log(odds) + np.log(k)),
    ),
    "adaboost_r2": (*ANY_TASK, Mistake("mean-for-median"), Mistake("unscaled-loss")),
}
IN_THE_STUMP = ("boundary-flip", "one-sided-polarity", "stale-polarity")


@cache
def boosting_cases(algorithm: str) -> list[Case]:
    """Sets on which no usual learner meets a tie, so that a right run is unique."""
    return [boosting_case(algorithm, seed, m) for seed in SEEDS[algorithm] for m in ROUNDS]


def boosting_case(algorithm: str, seed: int, rounds: int) -> Case:
    n_classes = {"adaboost": 2, "samme": 3}.get(algorithm)
    points, y = grid_set(seed, N_ROWS, n_classes)
    # Deeper trees often have two features for one split, and then only the rows are settled.
    asked = points if n_classes else None
    return case(points[:N_ROWS], 2 * y - 1 if n_classes == 2 else y, rounds, asked)


def right_loops(
    algorithm: str, criterion: str | None, rates: Sequence[float] = RATES
) -> Iterator[Account]:
    yield from map(_account, _loops(algorithm, criterion, rates))


def mistaken_loops(
    algorithm: str, criterion: str | None, rates: Sequence[float]
) -> Iterator[Account]:
    for right, mistake in product(_loops(algorithm, criterion, rates), MISTAKES[algorithm]):
        if mistake.name in IN_THE_STUMP and right.learner.criterion != "error":
            continue
        if mistake.name == "class-term-outside-rate" and right.rate == 1:
            continue
        # The two forms of the update differ by a constant, which only a wrong divisor shows.
        for spares_hits in (False, True) if "normaliser" in str(mistake.name) else (False,):
            loop = right._replace(mistake=mistake, spares_hits=spares_hits)
            yield _account(loop)._replace(mistake=mistake.name, mended=_account(right))


def _learners(algorithm: str, criterion: str | None) -> list[Growth]:
    if algorithm == "adaboost_r2":
        return [Growth("squared_error", depth) for depth in (1, 2, 3)]
    return [
        Growth(name, 1) for name in ([criterion] if criterion else ["error", "gini", "entropy"])
    ]


def _loops(algorithm: str, criterion: str | None, rates: Sequence[float]) -> Iterator[Loop]:
    losses = ("linear", "square", "exponential") if algorithm == "adaboost_r2" else ("linear",)
    for rate, learner, loss in product(rates, _learners(algorithm, criterion), losses):
        yield from (Loop(learner, rate, loss, stops=stops) for stops in (False, True))


def _account(loop: Loop) -> Account:
    criterion, depth = loop.learner[:2]
    learner = f"trees of depth {depth} with {loop.loss} loss"
    learner = learner if criterion == "squared_error" else f"exact {criterion} stumps"
    return Account(
        f"{learner} at rate {loop.rate:g}", partial(_act, loop), "the vote after round {}"
    )


@np.errstate(all="ignore")
def _act(loop: Loop, each: Case) -> Floats:
    points, y, mistake = points_of(each), np.array(each.y, dtype=np.float64), loop.mistake
    n, is_regression = len(y), loop.learner.criterion == "squared_error"
    weights, score, alphas, stored = np.full(n, 1 / n), np.zeros(n), [], []
    for _ in range(each.n_estimators + mistake.extra_rounds):
        given = np.ones(n) if mistake.name == "weights-ignored" else weights
        stump = (mistake.name, mistake.polarity) if mistake.name in IN_THE_STUMP else None
        scored, outputs, kept = _hypothesis(loop.learner, stump, each, given.tobytes())
        losses = _losses(loop, y, outputs[:n])
        counted = np.full(n, 1 / n) if mistake.name == "unweighted-error" else weights
        error = counted @ _losses(loop, y, scored[:n])
        if np.isnan(outputs[:n]).any() or not 1e-3 < error < 1 - 1e-3:
            return np.full(len(points), np.nan)  # a tie, or a guard on ε, decides the rest
        others = 1 if is_regression else len(set(each.y)) - 1
        alpha = mistake.log_odds((1 - error) / error, others, loop.rate)
        if loop.stops and alpha < 1e-9:
            break
        alphas.append(alpha)
        stored.append(kept)
        score = score + alpha / 2 * outputs[:n]
        at = Moment(alpha / 2, losses, y, outputs[:n], score)
        margins = mistake.margins(at) if mistake.margins else 1 - 2 * losses
        margins = margins + (1 if is_regression else -1) * loop.spares_hits
        updated = weights * np.exp(-at.step * margins)
        weights = updated / mistake.divisor(weights, updated)
    if not alphas:
        return np.full(len(points), np.nan)
    says, table = mistake.in_vote(np.array(alphas)), np.array(stored)
    if mistake.name == "mean-for-median":
        return np.asarray(says @ table / says.sum())
    answers = _median(says, table) if is_regression else _vote(says, table, np.unique(y))
    return np.where(np.isnan(table).any(axis=0), np.nan, answers)


def _losses(loop: Loop, y: Floats, outputs: Floats) -> Floats:
    if loop.learner.criterion != "squared_error":
        return np.asarray(outputs != y, dtype=np.float64)
    shares = np.abs(outputs - y)
    shares = shares if loop.mistake.name == "unscaled-loss" else shares / shares.max()
    return np.asarray(
        {"square": shares**2, "exponential": 1 - np.exp(-shares)}.get(loop.loss, shares)
    )


@lru_cache(maxsize=2048)  # most loops share their first rounds
def _hypothesis(
    learner: Growth, mistake: tuple[str, int] | None, each: Case, packed_weights: bytes
) -> tuple[Floats, ...]:
    """Its outputs as they are scored, as the update sees them, and as the vote sees them."""
    points, y = points_of(each), np.array(each.y, dtype=np.float64)
    weights = np.frombuffer(packed_weights)
    if mistake is None:
        return (grown(learner, points, y, weights),) * 3
    name, polarity = mistake
    signs = (polarity,) if name == "one-sided-polarity" else (1, -1)
    stumps = [(x, t, s) for x in points.T for t in np.unique(x[: len(y)]) for s in signs]
    table = np.array([np.where(x < t, -sign, sign) for x, t, sign in stumps], dtype=np.float64)
    errors = (table[:, : len(y)] != y) @ weights
    best = int(errors.argmin())
    (x, t, sign), scored = stumps[best], table[best]
    if (errors <= errors[best] * (1 + MARGIN)).sum() > 1 or not np.isfinite(errors[best]):
        return (np.full(len(points), np.nan),) * 3
    applied = np.where(sign * x < sign * t, -1.0, 1.0) if name == "boundary-flip" else scored
    return scored, applied, scored * sign * polarity if name == "stale-polarity" else applied


def _vote(says: Floats, table: Floats, labels: Floats) -> Floats:
    totals = np.array([says @ (table == label) for label in labels])
    is_tied = (totals >= totals.max(axis=0) - MARGIN * np.abs(says).sum()).sum(axis=0) > 1
    return np.where(is_tied, np.nan, labels[totals.argmax(axis=0)])


def _median(says: Floats, table: Floats) -> Floats:
    order = np.argsort(table, axis=0)
    below = says[order].cumsum(axis=0) / says.sum()
    chosen = np.take_along_axis(order, np.argmax(below >= 0.5, axis=0)[None], axis=0)
    is_open = (np.abs(below - 0.5) < MARGIN).any(axis=0) | (not says.sum() > 0)
    return np.where(is_open, np.nan, np.take_along_axis(table, chosen, axis=0)[0])
