"""A tree as a picture, in the form of scikit-learn's `plot_tree`."""

import textwrap
from typing import Any

import numpy as np
import sklearn.tree

from refboost._base import Floats
from refboost.extras import needs_extra
from refboost.inputs.arguments import one_of, whole_number
from refboost.sklearn.export import Branch, Wording
from refboost.sklearn.structure import UNKNOWN, Structure

MOST_LEVELS = 12  # in one box
LINE = 28  # characters, beyond which a list is wrapped


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int = 3,
    ax: Any = None,
    fontsize: float | None = None,
) -> list[Any]:
    """Draw a fitted tree, and give the annotations. A row goes left where a box's rule is true.

    The parameters are scikit-learn's. `class_names=True` shows the labels themselves.
    """
    if isinstance(decision_tree, sklearn.tree.BaseDecisionTree):
        return list(sklearn.tree.plot_tree(**locals()))
    with needs_extra("plot"):
        import matplotlib.pyplot as plt
    names = None if isinstance(class_names, bool) else class_names
    wording = Wording(decision_tree, feature_names, names, "x[{}]")
    nodes, precision = decision_tree.tree_, whole_number("precision", precision, 0)
    label = one_of("label", label, ("all", "root", "none"))
    deepest = nodes.max_depth if max_depth is None else whole_number("max_depth", max_depth, 0)
    splits, places = _layout(wording, deepest, precision)

    def text_of(node: int) -> str:
        facts = _facts(nodes, node, proportion, precision)
        if impurity:
            facts = {decision_tree.criterion: _short(nodes.impurity[node], precision)} | facts
        if wording.classes and class_names is not None and class_names is not False:
            facts["class"] = wording.class_at(node)
        is_named = label == "all" or (label == "root" and node == 0)
        lines = [f"{'node ' * is_named}#{node}"] * node_ids
        lines += [splits[node][0].rule] if node in splits else []
        lines += [f"{name} = " * is_named + fact for name, fact in facts.items()]
        return "\n".join(textwrap.fill(line, LINE) if ", " in line else line for line in lines)

    ax = plt.gca() if ax is None else ax
    ax.clear()
    ax.set_axis_off()
    across, down = np.max([*places.values()], axis=0) + 1
    at = {node: ((x + 0.5) / across, 1 - (y + 0.5) / down) for node, (x, y) in places.items()}
    parent = {branch.node: node for node, both in splits.items() for branch in both}
    faces = _colours(nodes) if filled else [ax.get_facecolor()] * nodes.node_count
    common = {
        "xycoords": "axes fraction",
        "va": "center",
        "fontsize": fontsize,
        "parse_math": False,
    }
    boxes: dict[int, Any] = {}
    for node, (_, depth) in places.items():
        text, face = (text_of(node), faces[node]) if depth <= deepest else ("(...)", "0.8")
        arrow = {"arrowstyle": "<-", "color": plt.rcParams["text.color"]} if node else None
        boxes[node] = ax.annotate(
            text, at[parent.get(node, 0)], at[node], ha="center", arrowprops=arrow,
            zorder=3 + down - depth,  # a box hides the start of its children's arrows
            bbox={"boxstyle": "round" if rounded else "square", "facecolor": face}, **common,
        )  # fmt: skip
    drawn = [*boxes.values()]
    for branch, word, side in zip(
        splits.get(0, ()), ("True  ", "  False"), ("right", "left"), strict=False
    ):
        drawn.append(ax.annotate(word, np.add(at[0], at[branch.node]) / 2, ha=side, **common))
    if fontsize is None:
        size = _size_that_fits(ax, boxes, across, down)
        for each in drawn:
            each.set_fontsize(size)
    return drawn


def _layout(
    wording: Wording, deepest: int, precision: int
) -> tuple[dict[int, tuple[Branch, Branch]], dict[int, tuple[float, int]]]:
    """The splits that are shown, and each node's place: in box widths across, and its depth."""
    splits, depth_of, pending = {}, {0: 0}, [0]
    while pending:
        node = pending.pop()
        if wording.tree.feature[node] >= 0 and depth_of[node] <= deepest:
            yes, no = splits[node] = wording.branches(node, precision, MOST_LEVELS, padded=False)
            depth_of[yes.node] = depth_of[no.node] = depth_of[node] + 1
            pending += [no.node, yes.node]
    # From the bottom up, two subtrees are pushed together until they are one box apart.
    outlines: dict[int, Floats] = {}  # a subtree's leftmost and rightmost places at each depth
    spread = {}
    for node, (yes, no) in reversed(splits.items()):
        left, right = (outlines.pop(each.node, np.zeros((1, 2))) for each in (yes, no))
        shared = min(len(left), len(right))
        half = spread[node] = float((left[:shared, 1] - right[:shared, 0]).max() + 1) / 2
        both = np.column_stack([left[:shared, 0] - half, right[:shared, 1] + half])
        outlines[node] = np.vstack([[0, 0], both, left[shared:] - half, right[shared:] + half])
    x_of = {0: -float(outlines[0].min()) if splits else 0.0}
    for node, (yes, no) in splits.items():
        x_of[yes.node], x_of[no.node] = x_of[node] - spread[node], x_of[node] + spread[node]
    return splits, {node: (x_of[node], depth) for node, depth in depth_of.items()}


def _short(number: float, precision: int) -> str:
    return str(round(float(number), precision))


def _facts(nodes: Structure, node: int, proportion: bool, precision: int) -> dict[str, str]:
    facts, rows, value = {}, nodes.n_node_samples, nodes.value[node, 0]
    if rows[node] != UNKNOWN:
        facts["samples"] = f"{rows[node] / rows[0]:.1%}" if proportion else str(rows[node])
    if nodes.max_n_classes == 1:
        return facts | {"value": _short(value[0], precision)}
    weights = value if proportion else value * nodes.weighted_n_node_samples[node]
    whole = "" if proportion or (weights.round(precision) % 1).any() else ".0"
    listed = ", ".join(_short(each, precision).removesuffix(whole) for each in weights)
    return facts | {"value": f"[{listed}]"}


def _colours(nodes: Structure) -> Floats:
    """A hue for each class, paler where it leads by less. For a mean, paler where it is lower."""
    from matplotlib.colors import hsv_to_rgb

    value = nodes.value[:, 0]
    if nodes.max_n_classes == 1:
        strength = (value[:, 0] - value.min()) / (np.ptp(value) or 1)
    else:
        second, first = np.sort(value, axis=1)[:, -2:].T
        strength = (first - second) / (1 - second)
    hue = (0.07 + value.argmax(axis=1) / nodes.max_n_classes) % 1
    return hsv_to_rgb(np.column_stack([hue, 0.65 * strength, 1 - 0.08 * strength]))


def _size_that_fits(ax: Any, boxes: dict[int, Any], across: float, down: float) -> float:
    """The font size at which the largest box leaves a little room in its cell."""
    from matplotlib.text import Text

    size, frame = boxes[0].get_fontsize(), ax.get_window_extent()
    border = size * ax.figure.dpi / 72  # the padding and a gap, in pixels
    # An annotation's own extent would include its arrow.
    width, height = np.max([Text.get_window_extent(box).size for box in boxes.values()], 0) + border
    return float(size * min(frame.width / across / width, 0.85 * frame.height / down / height, 2))
