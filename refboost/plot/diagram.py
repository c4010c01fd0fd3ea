"""A small tree as a diagram."""

import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from refboost.explaining.words import branches, depth_that_fits, vocabulary
from refboost.inputs.arguments import whole_number
from refboost.models.records import TreeModel, require_model
from refboost.plot.style import colour, literal, one_panel


def tree(model: TreeModel, *, max_leaves: int = 10, ax: Axes | None = None) -> Axes:
    """The top of a tree, as deep as it goes with at most `max_leaves` ends."""
    require_model(model)
    if not isinstance(model, TreeModel):
        raise ValueError(f"model is a {model.algorithm}. Pass a tree_classifier or tree_regressor.")
    fitted, words = model.tree, vocabulary(model)
    deepest = depth_that_fits(fitted, whole_number("max_leaves", max_leaves, 2))
    depth_of, splits, ends, pending = {0: 0}, {}, [], [0]
    while pending:
        node = pending.pop()
        if fitted.feature[node] >= 0 and depth_of[node] < deepest:
            _, yes, no = splits[node] = branches(fitted, node, words)
            depth_of[yes] = depth_of[no] = depth_of[node] + 1
            pending += [no, yes]
        else:
            ends.append(node)
    x_of = {node: float(place) for place, node in enumerate(ends)}
    for node, (_, yes, no) in reversed(splits.items()):
        x_of[node] = (x_of[yes] + x_of[no]) / 2

    ax = one_panel(ax, (max(3.5, 1.45 * len(ends)), 1.1 * deepest + 1.2))

    def box(node: int, text: str, face: Any, below: str = "") -> None:
        lines = "\n".join([*textwrap.wrap(literal(text, 54), 18), below]).strip()
        frame = {"boxstyle": "round", "facecolor": face, "edgecolor": "0.3"}
        ax.text(x_of[node], -depth_of[node], lines, ha="center", va="center", size=9, bbox=frame)

    for node, (question, yes, no) in splits.items():
        for child, answer in ((yes, "yes"), (no, "no")):
            xs, y = (x_of[node], x_of[child]), -depth_of[node]
            ax.plot(xs, (y, y - 1), color="0.4", linewidth=1)
            blank = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            ax.text(sum(xs) / 2, y - 0.5, answer, ha="center", va="center", size=8, bbox=blank)
        box(node, question, "white")
    for node in ends:
        tint = to_rgba(colour(int(fitted.value[node])) if words.classes else "0.6")
        value = "class " * bool(words.classes) + words.value(fitted.value[node])
        share = f"{fitted.weight[node]:.0%} of weight" + "\n(more splits)" * bool(
            fitted.feature[node] >= 0
        )
        box(node, value, [0.65 + 0.35 * part for part in tint[:3]], share)
    ax.set(xlim=(-0.55, len(ends) - 0.45), ylim=(-deepest - 0.5, 0.45))
    ax.set_axis_off()
    return ax
