"""From the kernel's nodes to a Tree. Each node still owns a slice of the rows."""

import numpy as np

from refboost._base import Array, Floats
from refboost.inputs.limits import MAX_ROWS
from refboost.learners.sorting import midpoint
from refboost.learners.tree.nodes import Tree, spans
from refboost.learners.tree.summaries import sum_leaf_classes
from refboost.learners.tree.workspace import Problem


def assemble(
    p: Problem, nodes: Array, rows: Array, columns: Floats, labels: Array | None,
    n_levels: Array, scale: float, *, is_random: bool,
) -> Tree:  # fmt: skip
    left, total = nodes["left"].copy(), nodes["weight"][0]
    is_split = left > 0
    (splits,) = is_split.nonzero()
    split_nodes = nodes.take(splits)

    def at_splits(values: Array) -> Array:
        spread = np.zeros(len(nodes), values.dtype)
        spread[splits] = values
        return spread

    threshold, gap = _thresholds(split_nodes, columns, is_random=is_random)
    extras, has_subset = {}, n_levels.take(split_nodes["feature"]) > 0
    if np.count_nonzero(has_subset):
        threshold[has_subset] = gap[has_subset] = 0
        extras = _subsets(nodes, splits[has_subset], rows, columns)
    (impure,) = (~(is_split | nodes["is_pure"])).nonzero()
    if len(impure):
        extras["leaf_cost"] = np.where(is_split, 0.0, nodes["cost"] / total)
        if labels is not None:
            extras |= _shares(p, nodes, impure, rows, labels)
    return Tree(
        at_splits(split_nodes["feature"] + 1) - 1,
        at_splits(threshold),
        at_splits(split_nodes["missing_left"]),
        left,
        nodes["value"].copy() if labels is None else labels.take(nodes["value"].astype(np.int64)),
        nodes["weight"] / total,
        at_splits(split_nodes["gain"] / total),
        n_rows=nodes["stop"] - nodes["start"],
        gap=at_splits(gap),
        scale=scale,
        **extras,
    )


def _thresholds(splits: Array, columns: Floats, *, is_random: bool) -> tuple[Floats, Array]:
    """Each split's threshold, and how far it can move and pass no row. A subset's mean nothing."""
    column_start = splits["feature"] * np.int64(columns.shape[1])
    low, high = (columns.take(column_start + splits[row]) for row in ("row_below", "row_above"))
    high[np.isnan(high)] = np.inf
    threshold = splits["threshold"].copy() if is_random else midpoint(low, high)
    with np.errstate(over="ignore", invalid="ignore"):
        gap = np.minimum(np.abs(threshold - low), np.abs(high - threshold))
    short = np.minimum(gap, 1e38) * (1 - 2.0**-23)  # since float32 may round up
    return threshold, np.where((gap > 1e-37) & (threshold < np.inf), short, 0.0).astype(np.float32)


def _subsets(nodes: Array, splits: Array, rows: Array, columns: Floats) -> dict[str, Array]:
    """Each subset is the levels among the rows of its split's lighter child.

    Spec: SPLIT-SUBSET
    """
    parents = nodes.take(splits)
    lighter = nodes.take(parents["left"] + parents["left_is_heavier"])
    split, places = spans(lighter["start"], lighter["stop"] - lighter["start"])
    level = columns[parents["feature"][split], rows[places]]
    is_present = ~np.isnan(level)
    pairs = np.sort(split[is_present] * MAX_ROWS + level[is_present].astype(np.int64))
    split, level = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], MAX_ROWS)
    return {
        "subset_node": splits.astype(np.int32),
        "subset_left": ~parents["left_is_heavier"],
        "subset_size": np.bincount(split, minlength=len(splits)).astype(np.int32),
        "subset_levels": level.astype(np.int32),
    }


def _shares(
    p: Problem, nodes: Array, leaves: Array, rows: Array, labels: Array
) -> dict[str, Array]:
    starts, stops = nodes["start"][leaves], nodes["stop"][leaves]
    room = min(len(rows), len(leaves) * len(labels))
    entries, shares = np.empty((room, 2), np.int64), np.empty(room)
    of_class = np.zeros(len(labels))
    count = sum_leaf_classes(p.y, p.weights, rows, starts, stops, of_class, entries, shares)
    leaf, code = entries[:count].T
    order = np.argsort(leaf * len(labels) + code)
    order = order[shares[order] > 0]  # a share can underflow
    return {
        "share_leaf": leaves[leaf[order]].astype(np.int32),
        "share_label": labels[code[order]].astype(np.int32),
        "share": shares[order],
    }
