"""Scoring the cut behind each group of a node's rows, and choosing among the scores.

A score is minus the cut's cost, plus a constant of the node. Each side is summed from its own end,
so that a side of tiny weight is never a difference of large numbers.
"""

import math

import numpy as np

from refboost._base import Array, Floats
from refboost.learners.tree.grouping import fill_cells
from refboost.learners.tree.workspace import Problem, Scratch, Search
from refboost.numerics.jit import ENTROPY, GINI, SQUARED_ERROR, inlined, subroutine


@subroutine
def x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@subroutine
def score_by_means(n: int, n_groups: int, scores: Floats, s: Scratch) -> None:
    """Squared error. With two classes as targets 0 and 1, that is half of the Gini cost.

    Spec: SPLIT-CRITERION
    """
    sums = s.sums
    if n_groups == 2:  # the same sums, kept in registers
        left = left_moment = weight = moment = 0.0
        for i in range(n):
            w, m = s.weight[i] * s.group[i], s.moment[i] * s.group[i]
            left, left_moment = left + (s.weight[i] - w), left_moment + (s.moment[i] - m)
            weight, moment = weight + w, moment + m
        scores[0] = moment * (moment / weight) + left_moment * (left_moment / left)
        return
    for g in range(n_groups):
        sums[g, 0] = sums[g, 1] = 0.0
    for i in range(n):
        sums[s.group[i], 0] += s.weight[i]
        sums[s.group[i], 1] += s.moment[i]
    weight = moment = 0.0
    for step in range(1, n_groups):
        last = np.uint64(n_groups - step)
        weight, moment = weight + sums[last, 0], moment + sums[last, 1]
        scores[last - np.uint64(1)] = moment * (moment / weight)
    weight = moment = 0.0
    for g in range(n_groups - 1):
        weight, moment = weight + sums[g, 0], moment + sums[g, 1]
        scores[g] += moment * (moment / weight)


@subroutine
def score_by_classes(
    n_groups: int, logs: Floats, counts: float, scores: Floats, s: Scratch
) -> None:
    """Gini, entropy or error, at a cost per cell that does not grow with the number of classes.

    Unless `counts` is 0, it turns each weight into a whole number k, and logs[k] is k ln k.

    Spec: SPLIT-CRITERION
    """
    search, of_class = s.search[0], s.of_class[0]
    criterion, n_cells = search["criterion"], search["n_cells"]
    for from_right in range(2):
        side = purity = 0.0  # over the classes' weights w: Σ w², Σ w ln w, or max w
        for step in range(n_cells):
            c = np.uint64(n_cells - 1 - step if from_right else step)
            weight, old = s.cell_weight[c], of_class[s.cells[c, 1]]
            new = of_class[s.cells[c, 1]] = old + weight
            side += weight
            if criterion == GINI:
                purity += weight * (old + new)
                score = purity / side
            elif criterion != ENTROPY:
                score = purity = new if new > purity else purity
            elif counts:
                purity += logs[np.uint32(new * counts + 0.5)] - logs[np.uint32(old * counts + 0.5)]
                score = (purity - logs[np.uint32(side * counts + 0.5)]) / counts
            else:
                purity += x_log_x(new) - x_log_x(old)
                score = purity - x_log_x(side)
            s.sums[s.cells[c, 0], from_right] = score  # the group's last cell has the last word
        for k in range(search["n_labels"]):
            of_class[k] = 0.0
    for g in range(n_groups - 1):
        scores[g] = s.sums[g, 0] + s.sums[g + 1, 1]


@subroutine
def entropy_score(last: int, search: Search, cells: Array, weights: Floats, sums: Floats) -> float:
    """The score of the cut behind one group, rounded as it is where no logarithm is looked up."""
    n_cells, score = search["n_cells"], 0.0
    for from_right in range(2):
        side = purity = 0.0
        for step in range(n_cells):
            c = np.uint64(n_cells - 1 - step if from_right else step)
            if (cells[c, 0] > last) != from_right:
                break
            k, side = cells[c, 1], side + weights[c]
            sums[0, k] += weights[c]
            old, sums[1, k] = sums[1, k], x_log_x(sums[0, k])
            purity += sums[1, k] - old
        score += purity - x_log_x(side)
        for label in range(search["n_labels"]):
            sums[0, label] = sums[1, label] = 0.0
    return score


@subroutine
def is_too_small(p: Problem, n_rows: float, weight: float) -> bool:
    """Whether a limit forbids a leaf of so many rows, and this weight.

    Spec: TREE-STOP
    """
    return n_rows < p.min_samples_leaf or weight < p.min_weight_leaf


@inlined
def score_cuts(
    p: Problem, rows: Array, n_groups: int, counts: float, scores: Floats, s: Scratch
) -> None:
    """Score the cut behind each group but the last. One that a limit forbids scores −inf."""
    n, search = len(rows), s.search[0]
    criterion, n_labels = search["criterion"], search["n_labels"]
    if criterion == SQUARED_ERROR or (criterion == GINI and n_labels == 2):
        score_by_means(n, n_groups, scores, s)
    else:
        search["n_cells"] = fill_cells(n, n_groups, n_labels, s)
        score_by_classes(n_groups, p.count_logs, counts, scores, s)
    if p.min_samples_leaf > 1 or p.min_weight_leaf > 0:
        sums, total = s.sums, 0.0
        for g in range(n_groups):
            sums[g, 0] = sums[g, 1] = 0.0
        for i in range(n):
            sums[s.group[i], 0] += 1
            sums[s.group[i], 1] += p.weights[rows[i]]
            total += p.weights[rows[i]]
        count = weight = 0.0
        for g in range(n_groups - 1):
            count, weight = count + sums[g, 0], weight + sums[g, 1]
            if is_too_small(p, count, weight) or is_too_small(p, n - count, total - weight):
                scores[g] = -math.inf


@subroutine
def offer(scores: Floats, count: int, search: Search) -> int:
    """Let the next `count` candidates compete. Give the one that is now chosen, or −1.

    Spec: SPLIT-TIES
    """
    best, band = -math.inf, search["tie_share"] * search["size"]
    for k in range(count):
        best = scores[k] if scores[k] > best else best
    if best > search["top"]:
        search["overtaken"] |= search["chosen"] < best - band <= search["top"]
        search["top"] = best
    enough = search["top"] - band
    if search["chosen"] < enough <= best:
        for k in range(count):
            if scores[k] >= enough:
                search["chosen"] = scores[k]
                return k
    return -1
