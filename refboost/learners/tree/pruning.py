"""Cost-complexity pruning: a split stays only if it pays for the leaves that it adds."""

import heapq
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Floats
from refboost.learners.tree.nodes import Tree
from refboost.learners.tree.tournament import GAIN_BAND
from refboost.numerics.jit import kernel


class PruningPath(NamedTuple):
    alphas: Floats  # rising from 0: each `ccp_alpha` at which the pruned tree becomes smaller
    impurities: Floats  # the mean impurity of that tree's leaves, by weight


def pruned(nodes: Array, price: float) -> Array:
    """The smallest subtree of least cost, where each leaf costs `price` more, in units of gain.

    Spec: TREE-PRUNE
    """
    is_kept = np.zeros(len(nodes), np.bool_)
    _prune(nodes, price * (1 + GAIN_BAND), np.zeros(len(nodes)), is_kept)
    kept = nodes[is_kept]
    kept["left"] = (np.cumsum(is_kept) - 1)[kept["left"]]
    return kept


@kernel
def _prune(nodes: Array, price: float, profit: Floats, is_kept: Bools) -> None:
    for number in range(len(nodes) - 1, -1, -1):  # children come after their parents
        left = nodes[number]["left"]
        if left:
            profit[number] = max(
                0.0, nodes[number]["gain"] - price + profit[left] + profit[left + 1]
            )
    is_kept[0] = True
    for number in range(len(nodes)):
        if is_kept[number] and profit[number] > 0:
            is_kept[nodes[number]["left"]] = is_kept[nodes[number]["left"] + 1] = True
        else:
            nodes[number]["left"] = 0


def pruning_path(tree: Tree) -> PruningPath:
    """Each `ccp_alpha` at which the tree loses a branch, and the impurity of what is left.

    Splits fall in blocks, each at its mean gain. A split takes into its own block those below it
    that would otherwise outlast it.

    Spec: TREE-PRUNE
    """
    gains, lefts = tree.gain.tolist(), tree.left.tolist()
    below: dict[int, list[tuple[float, float, int]]] = {}  # heaps of (−mean gain, gain, splits)
    for node in np.flatnonzero(tree.feature >= 0)[::-1].tolist():
        fewer, blocks = sorted((below.pop(lefts[node] + side, []) for side in (0, 1)), key=len)
        for block in fewer:
            heapq.heappush(blocks, block)
        gain, count = gains[node], 1
        while blocks and -blocks[0][0] >= gain / count:
            _, more_gain, more_splits = heapq.heappop(blocks)
            gain, count = gain + more_gain, count + more_splits
        heapq.heappush(blocks, (-gain / count, gain, count))
        below[node] = blocks
    alphas, costs = [0.0], [float(tree.leaf_cost.sum())]
    for _, gain, count in sorted(below.get(0, []), reverse=True):
        if gain / count > alphas[-1] * (1 + GAIN_BAND):
            alphas.append(gain / count)
            costs.append(costs[-1])
        costs[-1] += gain
    with np.errstate(over="ignore"):
        return PruningPath(*np.array([alphas, costs]) / tree.scale / tree.scale)
