"""A recorded tree's nodes: that they form a tree, and which rows reach each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Bools, Ints
from refboost.check.trace.format import Node, TraceError
from refboost.check.trace.runs import Run, label_codes, numbers


class Visit(NamedTuple):
    number: int
    depth: int
    rows: Ints  # all the rows that reach the node, drawn or not
    feature: int | None  # None at a leaf
    goes_left: Bools
    value: Array  # at a leaf, coded like y


def visits(run: Run, nodes: list[Node], path: str, *, strict: bool) -> Iterator[Visit]:
    """Depth first from node 0. A strict tree sends x < t left, not x ≤ t."""
    if not nodes:
        raise TraceError(f"`{path}` is empty. A tree has at least a root.")
    values = _leaf_values(run, nodes, path)
    pending, seen = [(0, 0, np.arange(len(run.y)))], {0}
    while pending:
        number, depth, rows = pending.pop()
        node, here = nodes[number], f"{path}[{number}]"
        if _is_leaf(node):
            yield Visit(number, depth, rows, None, np.empty(0, np.bool_), values[number])
            continue
        if node.feature is None or not 0 <= node.feature < run.X.shape[1]:
            raise TraceError(f"`{here}.feature` is {node.feature}, not a column of X from 0.")
        column = run.X[rows, node.feature]
        if node.subset is not None:
            goes_left = np.isin(column, node.subset) == node.subset_left
        elif node.threshold is not None:
            goes_left = (np.less if strict else np.less_equal)(column, float(node.threshold))
        else:
            raise TraceError(f"`{here}.threshold` is missing.")
        goes_left[np.isnan(column)] = node.missing_left
        yield Visit(number, depth, rows, node.feature, goes_left, values[number])
        for side, child, reach in (
            ("right", node.right, ~goes_left),
            ("left", node.left, goes_left),
        ):
            if child is None or not 0 <= child < len(nodes) or child in seen:
                raise TraceError(
                    f"`{here}.{side}` is {child}, not a node that has no other parent."
                )
            seen.add(child)
            pending.append((child, depth + 1, rows[reach]))


def _is_leaf(node: Node) -> bool:
    return all(child is None or child < 0 for child in (node.left, node.right))


def _leaf_values(run: Run, nodes: list[Node], path: str) -> Array:
    leaves = [i for i, node in enumerate(nodes) if _is_leaf(node)]
    if blank := [i for i in leaves if nodes[i].value is None]:
        raise TraceError(f"`{path}[{blank[0]}].value` is missing, and a leaf needs one.")
    any_leaf = nodes[leaves[0]].value if leaves else run.trace.y[0]
    values = [node.value if _is_leaf(node) else any_leaf for node in nodes]
    if run.classes is None:
        return numbers(values, path)
    return label_codes({path: values}, run.classes)[0]
