"""The exact search for the best stump of three or more classes.

A feature's *cells* are its rows in order of value, or where values are few, one for each value and
class. A score is minus a cut's cost, plus a constant. The arithmetic is the tree's, step for step:
each side is summed from its own end, at a cost for each cell that does not grow with the classes.
"""

import math
from typing import NamedTuple

from refboost._base import Array, Floats
from refboost.numerics.jit import ENTROPY, GINI, kernel, subroutine

CLASS = 2**31 - 1
IS_LAST = 2**31  # of the cells with its value


class Cells(NamedTuple):
    of_row: Array  # (features, rows): each row's cell
    classes: Array  # (features, rows): each cell's class, flagged
    counts: Array  # (features, 2): the cells of values that are present, and all the cells


class Scratch(NamedTuple):
    weights: Floats  # (cells,)
    scores: Floats  # (missing right or left, cells): the score of the cut behind each cell
    of_class: Floats  # (classes, 2): a class's weight w on one side, and w·ln w


@subroutine
def x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@subroutine
def score_cuts(classes: Array, first: int, criterion: int, scores: Floats, s: Scratch) -> None:
    """Score the cut behind each cell, going round from the cell `first`; −inf where there is none.

    Spec: SPLIT-CRITERION
    """
    n, of_class = len(classes), s.of_class
    for from_left in range(2):
        for k in range(len(of_class)):
            of_class[k, 0] = of_class[k, 1] = 0.0
        side = purity = gained = 0.0  # over the classes' weights w: Σ w², Σ w ln w, or max w
        for step in range(n):
            c = first + step if from_left else first + n - 1 - step
            c = c if c < n else c - n
            is_last = classes[c] & IS_LAST
            if is_last and not from_left:
                scores[c] = score_of(criterion, purity, side) if side > 0 else -math.inf
            weight, k = s.weights[c], classes[c] & CLASS
            old = of_class[k, 0]
            new = of_class[k, 0] = old + weight
            side, gained = side + weight, gained + weight
            if criterion == GINI:
                purity += weight * (old + new)
            elif criterion == ENTROPY:
                before, of_class[k, 1] = of_class[k, 1], x_log_x(new)
                purity += of_class[k, 1] - before
            else:
                purity = max(purity, new)
            if from_left:  # a value of weight 0 gives no threshold
                is_cut = is_last and gained > 0
                scores[c] = score_of(criterion, purity, side) + scores[c] if is_cut else -math.inf
                gained = 0.0 if is_last else gained


@subroutine
def score_of(criterion: int, purity: float, side: float) -> float:
    if criterion == GINI:
        return purity / side
    return purity - x_log_x(side) if criterion == ENTROPY else purity


@kernel
def score_features(cells: Cells, weights: Floats, criterion: int, s: Scratch, best: Floats) -> None:
    """The best score of each feature. The last one's weights and scores are left in the scratch.

    Spec: SPLIT-BEST, SPLIT-MISSING
    """
    for f in range(len(best)):
        n_present, n_cells, top = cells.counts[f, 0], cells.counts[f, 1], -math.inf
        for c in range(n_cells):
            s.weights[c] = 0.0
        for row in range(len(weights)):
            s.weights[cells.of_row[f, row]] += weights[row]
        for missing_left in range(2 if n_present < n_cells else 1):
            scores = s.scores[missing_left]
            score_cuts(cells.classes[f, :n_cells], missing_left * n_present, criterion, scores, s)
            for c in range(n_present):
                top = max(top, scores[c])
        best[f] = top


@kernel
def weigh_classes(
    y: Array, weights: Floats, heaviest: float, criterion: int, relative: Floats, of_class: Floats
) -> tuple[float, float]:
    """Fill in the weights over the heaviest, and their sum for each class. Give the score of not
    splitting, and the total weight."""
    total = side = purity = 0.0
    for row in range(len(weights)):
        relative[row] = weights[row] / heaviest
        of_class[y[row]] += relative[row]
        total += weights[row]
    for weight in of_class:
        side += weight
        if criterion == GINI:
            purity += weight * weight
        elif criterion == ENTROPY:
            purity += x_log_x(weight)
        else:
            purity = max(purity, weight)
    return score_of(criterion, purity, side), total
