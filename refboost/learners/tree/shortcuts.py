"""Two ways to save time on a large table. Neither changes a bit of the tree.

A sparse feature has its lowest value in most rows, as counts do. A quick look at the other rows
often shows that it needs no search. And where the weights are counts, as a sample's are, entropy
can look its logarithms up.
"""

import numpy as np

from refboost._base import Array
from refboost.learners.tree.grouping import fill_cells
from refboost.learners.tree.scoring import goes_by_means, x_log_x
from refboost.learners.tree.workspace import Problem, Scratch, Shortcuts
from refboost.numerics.jit import subroutine

CONSTANT, HOPELESS, OPEN = range(3)
MARGIN = 100  # in bands: far more than the look's sums can differ from the search's by rounding


@subroutine
def look_at_sparse(p: Problem, rows: Array, f: int, s: Scratch, shortcuts: Shortcuts) -> int:
    """Whether the feature is CONSTANT in the node, HOPELESS against the best so far, or OPEN.

    Spec: TREE-SHORTCUTS
    """
    search, marks, marked, top = s.search[0], shortcuts.marks[f], s.key, shortcuts.top_rank[f]
    count = np.uint64(0)
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        marked[count] = i
        count += (marks[row >> np.uint64(3)] >> (row & np.uint64(7))) & np.uint64(1)
    if count == 0:
        return CONSTANT
    if top >= len(rows) or not goes_by_means(search):
        return OPEN
    weights, moments = s.sums[0], s.sums[1]
    for rank in range(top + 1):
        weights[rank] = moments[rank] = 0.0
    for place in marked[:count]:
        own = p.ranks[f, rows[place]] if top > 1 else 1  # ranks are seldom in the cache
        weights[own] += s.weight[place]
        moments[own] += s.moment[place]
    enough = search["top"] - MARGIN * search["tie_share"] * search["size"]
    weight = moment = 0.0
    for rank in range(top, 0, -1):
        weight, moment = weight + weights[rank], moment + moments[rank]
        left, left_moment = search["weight"] - weight, search["moment"] - moment
        if left < weight:  # then the subtraction may have lost its digits
            return OPEN
        if weight and moment * (moment / weight) + left_moment * (left_moment / left) >= enough:
            return OPEN
    return HOPELESS


@subroutine
def rescore(n: int, s: Scratch) -> None:
    """Score the chosen cut again, rounded as it is where no logarithm is looked up.

    Spec: TREE-SHORTCUTS
    """
    search, of_class, terms = s.search[0], s.of_class[0], s.of_class[1]
    for i in range(n):
        s.group[i] = s.kept[i]
    n_cells = fill_cells(n, search["n_kept"], search["n_labels"], s)
    last, search["chosen"], search["n_kept"] = search["last_kept"], 0.0, 0
    for from_right in range(2):
        side = purity = 0.0
        for step in range(n_cells):
            c = np.uint64(n_cells - 1 - step if from_right else step)
            if (s.cell_group[c] > last) != from_right:
                break
            k, side = s.cell_label[c], side + s.cell_weight[c]
            of_class[k] += s.cell_weight[c]
            term = x_log_x(of_class[k])
            purity, terms[k] = purity + (term - terms[k]), term
        search["chosen"] += purity - x_log_x(side)
        for label in range(search["n_labels"]):
            of_class[label] = terms[label] = 0.0
