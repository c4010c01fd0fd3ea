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
    is_split, total = nodes["left"] > 0, nodes["weight"][0]
    splits = np.flatnonzero(is_split)
    feature = np.where(is_split, nodes["feature"], np.int32(-1))
    has_subset = n_levels[feature[splits]] > 0
    cuts, threshold = splits[~has_subset], np.zeros(len(nodes))
    low, high = (columns[feature[cuts], nodes[row][cuts]] for row in ("row_below", "row_above"))
    high[np.isnan(high)] = np.inf
    threshold[cuts] = nodes["threshold"][cuts] if is_random else midpoint(low, high)
    gap = np.zeros(len(nodes), np.float32)
    gap[cuts] = _gaps(low, threshold[cuts], high)
    extras = _subsets(nodes, splits[has_subset], rows, columns) if has_subset.any() else {}
    impure = np.flatnonzero(~(is_split | nodes["is_pure"]))
    if len(impure):
        extras["leaf_cost"] = np.where(is_split, 0.0, nodes["cost"] / total)
        if labels is not None:
            extras |= _shares(p, nodes, impure, rows, labels)
    return Tree(
        feature,
        threshold,
        nodes["missing_left"] & is_split,
        nodes["left"].copy(),
        nodes["value"].copy() if labels is None else labels[nodes["value"].astype(np.int64)],
        nodes["weight"] / total,
        np.where(is_split, nodes["gain"], 0.0) / total,
        n_rows=nodes["stop"] - nodes["start"],
        gap=gap,
        scale=scale,
        **extras,
    )


def _gaps(low: Floats, threshold: Floats, high: Floats) -> Floats:
    """How far each threshold can move and pass no row, kept short of what float32 rounds up."""
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = np.minimum(threshold - low, high - threshold)
    return np.where(gaps > 1e-37, np.minimum(gaps, 1e38) * (1 - 2.0**-23), 0.0)


def _subsets(nodes: Array, splits: Array, rows: Array, columns: Floats) -> dict[str, Array]:
    """Each subset is the levels among the rows of its split's lighter child.

    Spec: SPLIT-SUBSET
    """
    parents = nodes[splits]
    lighter = nodes[parents["left"] + parents["left_is_heavier"]]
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
