"""TreeSHAP: the Shapley values of one tree, in one walk over its nodes.

For one leaf, let zⱼ be the share of the cover that passes its path's tests of column j, and oⱼ be
1 if the row passes them too. With fⱼ(t) = zⱼ(1 − t) + oⱼt, the leaf's output v gives column j

    v · ∫₀¹ (oⱼ − zⱼ) / fⱼ(t) · Πₖ fₖ(t) dt.

The integrand is a polynomial, so Gauss's rule gives the integral exactly from a few points t. The
walk takes the product on its way down, and sums it over the leaves on its way up. Each step is
taken for a block of rows at once.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats, Ints
from refboost.inputs.limits import MAX_TABLE_CELLS, require_within
from refboost.learners.tree.nodes import Tree
from refboost.numerics.jit import kernel, subroutine

ROWS_IN_BLOCK, SCRATCH_CELLS = 256, 2**22


class Outputs(NamedTuple):
    """What the leaves add to the scores, by rising leaf. Whatever is not listed is 0."""

    leaf: Ints
    score: Ints  # which of the model's scores
    value: Floats


class Nodes(NamedTuple):
    column: Ints  # of the whole table; −1 at a leaf
    threshold: Floats
    missing_left: Bools
    left: Array
    share: Floats  # of the parent's cover
    subset_side: Ints  # 0 or 1 where the listed levels go left or right; −1 with no subset
    first_level: Ints  # (nodes + 1,), into `levels`
    levels: Array
    first_output: Ints  # (nodes + 1,), into the outputs


class Path(NamedTuple):
    """Scratch, with an entry for each depth. The root's stands for a column not yet tested."""

    node: Ints
    earlier: Ints  # the depth of the last step above that tested the same column, or 0
    z: Floats
    o: Floats  # (depths, rows)
    side: Floats  # (depths, rows): 1 where the node's split sends the row right
    product: Floats  # (depths, points, rows)
    sums: Floats  # (depths, scores, points, rows): output × product, over the leaves seen below
    is_live: Bools  # (depths, scores): whether any of those leaves has that score
    live: Ints  # (depths, scores): a list of the same
    n_live: Ints


def add_tree(
    tree: Tree, column: Ints, cover: Floats, outputs: Outputs, columns: Floats, values: Floats
) -> None:
    """Add to `values` (scores, columns, rows). `column` and `cover` have an entry for each node.

    Spec: SHAP-TREE
    """
    n_nodes, n_scores, n_rows = len(column), len(values), columns.shape[1]
    if n_nodes == 1:
        return
    pairs = cover[1:].reshape(-1, 2)  # a node's children are neighbours
    totals = pairs.sum(axis=1, keepdims=True)
    share = np.append(1, np.divide(pairs, totals, out=np.full_like(pairs, 0.5), where=totals > 0))
    subset_side, n_levels = np.full(n_nodes, -1), np.zeros(n_nodes + 1, np.int64)
    subset_side[tree.subset_node] = ~tree.subset_left
    n_levels[tree.subset_node + 1] = tree.subset_size
    nodes = Nodes(
        column, tree.threshold, tree.missing_left, tree.left, share, subset_side,
        np.cumsum(n_levels), tree.subset_levels,
        np.searchsorted(outputs.leaf, np.arange(n_nodes + 1)),
    )  # fmt: skip
    depth = _depth(column, tree.left, np.zeros(n_nodes, np.int64))
    n_tested = min(depth, len(np.unique(column)) - 1)
    points, masses = _gauss_rule((n_tested + 1) // 2)
    D, Q = depth + 1, len(points)
    require_within(D * n_scores * Q, MAX_TABLE_CELLS, "Depth² × classes", "Limit the depth.")
    B = max(1, min(n_rows, ROWS_IN_BLOCK, SCRATCH_CELLS // (D * n_scores * Q)))
    path = Path(
        np.zeros(D, np.int64), np.zeros(D, np.int64), np.ones(D), np.ones((D, B)), np.empty((D, B)),
        np.ones((D, Q, B)), np.empty((D, n_scores, Q, B)), np.zeros((D, n_scores), np.bool_),
        np.empty((D, n_scores), np.int64), np.zeros(D, np.int64),
    )  # fmt: skip
    for start in range(0, n_rows, B):  # back to Python each time, for Ctrl-C
        _walk(nodes, outputs, points, masses, columns, start, min(B, n_rows - start), path, values)


@cache
def _gauss_rule(n_points: int) -> tuple[Floats, Floats]:
    """Points and masses that integrate any polynomial of degree below 2n from 0 to 1."""
    points, masses = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, masses / 2


@kernel
def _depth(column: Ints, left: Array, depths: Ints) -> int:
    deepest = 0
    for node in range(len(column)):
        if column[node] >= 0:
            depths[left[node]] = depths[left[node] + 1] = depths[node] + 1
            deepest = max(deepest, depths[node] + 1)
    return deepest


@kernel
def _walk(
    nodes: Nodes, outputs: Outputs, points: Floats, masses: Floats, columns: Floats,
    start: int, n: int, path: Path, values: Floats,
) -> None:  # fmt: skip
    """Visit each node for the n rows from `start`."""
    d = 0
    while True:
        node = path.node[d]
        if nodes.column[node] >= 0:
            _find_sides(nodes, node, columns[nodes.column[node], start : start + n], path.side[d])
            d += 1
            path.node[d] = nodes.left[node]
        else:
            while True:
                column = nodes.column[path.node[d - 1]]
                _step_up(nodes, outputs, points, masses, path, d, values, column, start, n)
                if path.node[d] % 2:  # a left child, whose sibling is next
                    break
                d -= 1
                if d == 0:
                    return
            path.node[d] += 1
        _step_down(nodes, points, path, d, n)


@subroutine
def _find_sides(nodes: Nodes, node: int, cells: Floats, side: Floats) -> None:
    cut, for_missing = nodes.threshold[node], 0.0 if nodes.missing_left[node] else 1.0
    if nodes.subset_side[node] < 0:
        for i in range(len(cells)):
            side[i] = 1.0 if cells[i] > cut else 0.0 if cells[i] <= cut else for_missing
        return
    levels = nodes.levels[nodes.first_level[node] : nodes.first_level[node + 1]]
    for i in range(len(cells)):
        low, size = 0, len(levels)
        while size > 1:
            half = size // 2
            low, size = low + half * (levels[low + half] <= cells[i]), size - half
        is_listed = size > 0 and levels[low] == cells[i]
        goes_right = 1.0 if is_listed == (nodes.subset_side[node] == 1) else 0.0
        side[i] = for_missing if math.isnan(cells[i]) else goes_right


@subroutine
def _step_down(nodes: Nodes, points: Floats, path: Path, d: int, n: int) -> None:
    """Enter the node at depth d. Its column's new factor f replaces that column's old one."""
    node, e = path.node[d], d - 1
    while e > 0 and nodes.column[path.node[e - 1]] != nodes.column[path.node[d - 1]]:
        e -= 1
    old_z, share = path.z[e], nodes.share[node]
    z = old_z * share
    path.earlier[d], path.z[d] = e, z
    o, old_o, side, own_side = path.o[d], path.o[e], path.side[d - 1], 1.0 - node % 2
    for i in range(n):
        o[i] = old_o[i] * (side[i] == own_side)
    for q in range(len(points)):
        t, product, above = points[q], path.product[d, q], path.product[d - 1, q]
        old_f = old_z * (1 - t) + t
        passes, fails_here = (z * (1 - t) + t) / old_f, z * (1 - t) / old_f
        for i in range(n):
            factor = fails_here if old_o[i] > 0 else share
            product[i] = above[i] * (passes if o[i] > 0 else factor)


@subroutine
def _step_up(
    nodes: Nodes, outputs: Outputs, points: Floats, masses: Floats, path: Path, d: int,
    values: Floats, column: int, start: int, n: int,
) -> None:  # fmt: skip
    """Leave the node at depth d. Credit its column for the leaves below, less what an earlier test
    of the column will credit for them, and pass their sums to the parent."""
    node, e = path.node[d], path.earlier[d]
    z, old_z, o, old_o = path.z[d], path.z[e], path.o[d], path.o[e]
    is_leaf, first = nodes.column[node] < 0, nodes.first_output[node]
    for entry in range(nodes.first_output[node + 1] - first if is_leaf else path.n_live[d]):
        k = outputs.score[first + entry] if is_leaf else path.live[d, entry]
        v = outputs.value[first + entry] if is_leaf else 1.0
        credit, is_first = values[k, column, start : start + n], not path.is_live[d - 1, k]
        for q in range(len(points)):
            t, total = points[q], path.sums[d - 1, k, q]
            own = path.product[d, q] if is_leaf else path.sums[d, k, q]
            old = (1 - old_z) / (old_z * (1 - t) + t)
            passes = masses[q] * ((1 - z) / (z * (1 - t) + t) - old)
            fails_here = masses[q] * (-1 / (1 - t) - old)
            for i in range(n):
                credit[i] += v * own[i] * (passes if o[i] > 0 else fails_here * old_o[i])
            if d > 1 and is_first:
                for i in range(n):
                    total[i] = v * own[i]
            elif d > 1:
                for i in range(n):
                    total[i] += v * own[i]
        if d > 1 and is_first:
            path.is_live[d - 1, k], path.live[d - 1, path.n_live[d - 1]] = True, k
            path.n_live[d - 1] += 1
        path.is_live[d, k] = False
    path.n_live[d] = 0
