"""Stumps and trees in words, with the user's own column names and labels."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Floats
from refboost.inputs.columns import Feature
from refboost.learners.confidence import Rated
from refboost.learners.stump.learner import Stump
from refboost.learners.tree.nodes import Tree
from refboost.models.records import Model


class Vocabulary(NamedTuple):
    features: list[Feature]
    classes: list[Any] | None
    X: Floats | None  # the training rows, where they are to hand

    def value(self, code: float) -> str:
        return number(code) if self.classes is None else str(self.classes[max(int(code), 0)])

    def question(self, feature: int, threshold: float, missing_left: bool) -> tuple[str, bool]:
        """The split as a question, and whether yes is its left side."""
        _, name, category = self.features[feature]
        if threshold == math.inf:
            return f"{name} is missing", False
        column = None if self.X is None else self.X[:, feature]
        yes_is_left = category is None
        text = (
            f"{name} ≤ {_threshold(threshold, column)}" if yes_is_left else f"{name} is {category}"
        )
        has_gaps = column is not None and np.isnan(column).any()
        return text + " or missing" * bool(has_gaps and missing_left == yes_is_left), yes_is_left


def vocabulary(model: Model, X: Floats | None = None) -> Vocabulary:
    classes = None if model.classes is None else list(model.classes)
    return Vocabulary(model.columns.features(), classes, X)


def number(value: float) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return f"{value:.4f}" if 1e-3 <= abs(value) < 1e9 else f"{value:.4g}"


def _threshold(threshold: float, column: Floats | None) -> str:
    """With few digits, but enough to part the training rows as the real threshold does."""
    for digits in range(5 if abs(threshold) < 1e4 else 15, 17):
        text = f"{threshold:.{digits}g}"
        if column is None or np.array_equal(column <= float(text), column <= threshold):
            return text
    return repr(threshold)


def hypothesis_in_words(hypothesis: Any, words: Vocabulary) -> str:
    inner = hypothesis.partition if isinstance(hypothesis, Rated) else hypothesis
    if isinstance(inner, Tree):
        return f"a tree of {(len(inner.feature) + 1) // 2} leaves"
    if not isinstance(inner, Stump):
        return "your own learner"
    sides = [words.value(inner.left), words.value(inner.right)]
    if isinstance(hypothesis, Rated) and hypothesis.outputs.ndim == 1:
        sides = [f"{output:+.4f}" for output in hypothesis.outputs]
    if inner.feature is None:
        return f"always {sides[0]}"
    question, yes_is_left = words.question(inner.feature, inner.threshold, inner.missing_left)
    yes, no = sides if yes_is_left else sides[::-1]
    return f"if {question} then {yes} else {no}"


def branches(tree: Tree, node: int, words: Vocabulary) -> tuple[str, int, int]:
    """A split's question, and the children for yes and for no."""
    split = int(tree.feature[node]), float(tree.threshold[node]), bool(tree.missing_left[node])
    question, yes_is_left = words.question(*split)
    left = int(tree.left[node])
    return (question, left, left + 1) if yes_is_left else (question, left + 1, left)


def depth_that_fits(tree: Tree, max_leaves: int) -> int:
    """How deep the tree can be shown with no more than so many ends."""
    level, ends, depth = np.array([0]), 1, 0
    while len(splits := level[tree.feature[level] >= 0]) and ends + len(splits) <= max_leaves:
        level = np.concatenate([tree.left[splits], tree.left[splits] + 1])
        ends, depth = ends + len(splits), depth + 1
    return depth


def rules(tree: Tree, words: Vocabulary, max_leaves: int) -> Iterator[str]:
    deepest = depth_that_fits(tree, max_leaves)
    pending: list[tuple[int, int | None]] = [(0, 0)]
    while pending:
        depth, node = pending.pop()
        if node is None:
            line = "else:"
        elif tree.feature[node] >= 0 and depth < deepest:
            question, yes, no = branches(tree, node, words)
            line = f"if {question}:"
            pending += [(depth + 1, no), (depth, None), (depth + 1, yes)]
        else:
            more = "… more splits, overall " * bool(tree.feature[node] >= 0)
            line = f"{more}{words.value(tree.value[node])}  ({tree.weight[node]:.1%} of the weight)"
        yield "  " * depth + line
