"""Judging recorded trees node by node, on the rows that their own splits send there."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats
from refboost.analysis.cuts import class_weights, impurity, moments, side_sums, sorted_columns
from refboost.check.judge.chance import odd_one_out
from refboost.check.judge.nodes import Visit, visits
from refboost.check.judge.precision import rounding
from refboost.check.report import Cause, Fault, fault
from refboost.check.trace.format import Node
from refboost.check.trace.runs import Run

TOLERANCE = 1e-7  # of the node's weight, or of its squared error

NOT_BEST = Cause("suboptimal-split", "SPLIT-BEST", "The search misses the node's best split.")
EMPTY_CHILD = Cause(
    "empty-child", "TREE-STOP", "Rows that nothing separates must make a leaf, not a split."
)
PAST_LIMIT = Cause("limit-ignored", "TREE-STOP", "The tree grows past a limit that it declares.")
TOO_SOON = Cause(
    "stops-early", "TREE-STOP", "No declared limit is reached, and a split would gain."
)
WRONG_LEAF = Cause(
    "wrong-leaf", "TREE-LEAF", "A leaf takes its heaviest class, or its weighted mean."
)
WRONG_PATH = Cause("wrong-prediction", "TREE-PREDICT", "Prediction does not follow the nodes.")
BIASED_DRAW = Cause(
    "biased-feature-draw", "FOREST-DRAW", "Each node must draw its features uniformly and afresh."
)


class Grown(NamedTuple):
    name: str  # "" or "member 3, "
    path: str
    nodes: list[Node]
    weights: Floats
    predictions: Array
    features: list[int] | None = None


class Reading(NamedTuple):
    """The conventions under which the trees are read."""

    criterion: str
    strict: bool
    min_leaf: int
    n_drawn: int | None  # None where any number of features may have been drawn


class Verdict(NamedTuple):
    reading: Reading
    n_splits: int
    fault: Fault | None
    notes: frozenset[str]


def judge_trees(run: Run, trees: Sequence[Grown]) -> Verdict:
    """The verdict under the first reading that fits, or else the one that lasts longest.

    Spec: CHECK-TREE
    """
    trace, verdicts = run.trace, []
    criteria = ["squared_error"] if run.classes is None else ["gini", "entropy", "error"]
    n_drawn = trace.max_features or (run.X.shape[1] if trace.algorithm == "tree" else None)
    for strict in (False, True):
        leaves = [trace.min_samples_leaf or 1]
        if trace.min_samples_leaf is None and (least := _smallest_leaf(run, trees, strict)) > 1:
            leaves.append(least)
        for min_leaf in leaves:
            for criterion in [trace.criterion] if trace.criterion in criteria else criteria:
                verdicts.append(_judge(run, trees, Reading(criterion, strict, min_leaf, n_drawn)))
                if verdicts[-1].fault is None:
                    return verdicts[-1]
    return max(verdicts, key=lambda verdict: verdict.n_splits)


def _smallest_leaf(run: Run, trees: Sequence[Grown], strict: bool) -> int:
    return min(
        int(np.count_nonzero(tree.weights[visit.rows]))
        for tree in trees
        for visit in list(visits(run, tree.nodes, tree.path, strict=strict))
    )


def _judge(run: Run, trees: Sequence[Grown], reading: Reading) -> Verdict:
    n_splits, notes, draws = 0, set(), list[tuple[int, Floats]]()
    k, p = reading.n_drawn, run.X.shape[1]
    used = [{n.feature for n in tree.nodes if n.left is not None and n.left >= 0} for tree in trees]
    per_tree = k is not None and all(len(features) <= k for features in used)
    if k and k < p and per_tree and sum(len(tree.nodes) > 4 * k + 4 for tree in trees) >= 5:
        notes.add("features are drawn for each tree, not at each node: that is random subspaces")
    for tree in trees:
        blur = rounding(tree.predictions) if run.classes is None else np.zeros(len(run.y))
        for visit in visits(run, tree.nodes, tree.path, strict=reading.strict):
            step = f"{tree.name}node {visit.number}"
            result: Fault | Floats | str | None
            if visit.feature is None:
                result = _judge_leaf(
                    run, tree, visit, reading, blur, step, may_be_blind=per_tree and k != p
                )
            else:
                result = _judge_split(run, tree, visit, reading, step)
            if isinstance(result, Fault):
                return Verdict(reading, n_splits, result, frozenset(notes))
            if isinstance(result, str):
                notes.add(result)
            elif result is not None:
                n_splits += 1
                if tree.features is None and (visit.number == 0 or not per_tree):
                    draws.append((visit.feature or 0, result))
    found = _draw_fault(draws, k) if k and k < p else None
    return Verdict(reading, n_splits, found, frozenset(notes))


def _scored(run: Run, tree: Grown, rows: Array, reading: Reading) -> tuple[Floats, Floats, float]:
    """The rows' terms, the least cost of each feature (inf if it has no cut), and the tolerance."""
    weights = tree.weights[rows] / tree.weights[rows].sum()
    if run.classes is None:
        terms = moments(run.y[rows], weights)
    else:
        labels, codes = np.unique(run.y[rows], return_inverse=True)
        terms = class_weights(codes, weights, len(labels))
    least, places = np.full(run.X.shape[1], np.inf), np.arange(1, len(rows))
    roomy = np.minimum(places, places[::-1]) >= reading.min_leaf
    seen = np.arange(len(least)) if tree.features is None else np.unique(tree.features)
    for some in np.array_split(seen, min(len(seen), 1 + terms.size * len(seen) // 2**22)):
        columns = sorted_columns(run.X[np.ix_(rows, some)])
        costs = sum(impurity(reading.criterion, side) for side in side_sums(columns, terms))
        allowed = np.where(columns.is_cut & roomy, costs, np.inf)
        if share := run.trace.min_weight_fraction_leaf:
            lighter = np.minimum(*side_sums(columns, tree.weights[None, rows]))[0]
            allowed[lighter < (share + TOLERANCE) * tree.weights.sum()] = np.inf
        np.minimum.at(least, some[columns.feature], allowed.min(axis=1, initial=np.inf))
    unit = float(terms[2].sum()) if run.classes is None else 1.0
    return terms, least, TOLERANCE * unit + 1e-15


def _within_limits(run: Run, visit: Visit, n_rows: int) -> bool:
    trace = run.trace
    return visit.depth < (trace.max_depth or math.inf) and n_rows >= (trace.min_samples_split or 2)


def _judge_split(
    run: Run, tree: Grown, visit: Visit, reading: Reading, step: str
) -> Fault | Floats:
    """A fault, or else each feature's least cost."""
    drawn = tree.weights[visit.rows] > 0
    rows, left = visit.rows[drawn], visit.goes_left[drawn]
    smaller = int(min(left.sum(), (~left).sum()))
    if smaller < reading.min_leaf:
        cause = PAST_LIMIT if smaller else EMPTY_CHILD
        what = "the number of rows in the smaller child"
        return fault(cause, step, what, f"at least {reading.min_leaf}", smaller)
    if not _within_limits(run, visit, len(rows)):
        what = f"a node of {len(rows)} rows at depth {visit.depth}"
        return fault(PAST_LIMIT, step, what, "a leaf", "a split")
    terms, least, tolerance = _scored(run, tree, rows, reading)
    cost = float(sum(impurity(reading.criterion, terms @ side) for side in (left, ~left)))
    # The drawn features include this one, and at worst the others are those that do least well.
    n_drawn = min(reading.n_drawn or 1, len(least)) if tree.features is None else 1
    best = min(least[visit.feature], np.sort(least)[-n_drawn])
    if cost > best + tolerance:
        return fault(NOT_BEST, step, f"the split's {reading.criterion} cost", float(best), cost)
    return np.asarray(np.rint(least / (100 * tolerance)))  # so that ties are equal


def _judge_leaf(
    run: Run, tree: Grown, visit: Visit, reading: Reading, blur: Floats, step: str,
    *, may_be_blind: bool,
) -> Fault | str | None:  # fmt: skip
    """A fault, a convention, or None."""
    rows = visit.rows[tree.weights[visit.rows] > 0]
    y, weights = run.y[rows], tree.weights[rows] / tree.weights[rows].sum()
    if run.classes is None:
        best = weights @ y
        room = 1e-6 * np.abs(y).max() + 2 * blur[visit.rows].max()
        is_right = abs(visit.value - best) <= room
    else:
        totals, room = np.bincount(y, weights, run.n_classes), 0
        best = totals.argmax()
        is_right = visit.value >= 0 and totals[visit.value] >= totals[best] - TOLERANCE
    if not is_right:
        return fault(WRONG_LEAF, step, "the leaf's value", run.label(best), run.label(visit.value))
    if (astray := ~(np.abs(tree.predictions[visit.rows] - visit.value) <= room)).any():
        row = visit.rows[np.argmax(astray)]
        labels = run.label(visit.value), run.label(tree.predictions[row])
        return fault(WRONG_PATH, step, f"the prediction for row {row}", *labels)
    if (y == y[0]).all() or not _within_limits(run, visit, len(rows)) or may_be_blind:
        return None
    terms, least, tolerance = _scored(run, tree, rows, reading)
    unsplit = float(impurity(reading.criterion, terms.sum(axis=1)))
    if not np.isfinite(least).any():
        return None
    best = np.sort(least)[len(least) - min(reading.n_drawn or 1, len(least))]
    limits = run.trace.max_depth, run.trace.min_samples_split, run.trace.min_samples_leaf
    if any(limits) and best < unsplit - tolerance:
        return fault(TOO_SOON, step, f"the {reading.criterion} cost", float(best), unsplit)
    return "some impure nodes are left unsplit"


def _draw_fault(draws: list[tuple[int, Floats]], k: int) -> Fault | None:
    """Whether each feature, and the best one, wins as often as uniform draws of k would let it."""
    usable = [(f, costs) for f, costs in draws if np.isfinite(costs).all()]
    usable = [(f, costs) for f, costs in usable if k == 1 or len(set(costs.tolist())) == len(costs)]
    if not usable:
        return None
    p = len(usable[0][1])
    by_rank = np.array([math.comb(p - 1 - rank, k - 1) / math.comb(p, k) for rank in range(p)])
    ranks = np.array([np.argsort(np.argsort(costs, kind="stable")) for _, costs in usable])
    chosen = np.array([feature for feature, _ in usable])
    wins = [*np.bincount(chosen, minlength=p), (ranks[np.arange(len(chosen)), chosen] == 0).sum()]
    expected = [*by_rank[ranks].sum(axis=0), by_rank[0] * len(chosen)]
    if (odd := odd_one_out(wins, expected)) is None:
        return None
    what = f"the number of splits on {'the best of all features' if odd == p else f'feature {odd}'}"
    return fault(BIASED_DRAW, "all nodes", what, f"about {expected[odd]:.0f}", wins[odd])


def conventions_of(verdict: Verdict, run: Run) -> Iterator[str]:
    yield from verdict.notes
    if verdict.reading.strict:
        yield "a split sends x < t left, not x ≤ t"
    if verdict.reading.min_leaf != (run.trace.min_samples_leaf or 1):
        yield f"an undeclared minimum leaf of up to {verdict.reading.min_leaf} rows"
