"""What each column adds to a row's score: Shapley values, for a model that is a sum of trees."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from refboost._base import Floats, Record
from refboost.analysis.parts import Part, parts_of
from refboost.analysis.tree_shap import Outputs, add_tree
from refboost.inputs.features import features_for
from refboost.inputs.limits import MAX_TABLE_CELLS, require_within
from refboost.learners import outputs
from refboost.learners.confidence import Rated
from refboost.learners.cover import cover_of
from refboost.learners.protocol import by_columns
from refboost.learners.stump.record import Stump
from refboost.learners.tree.nodes import Tree
from refboost.models.averages import MEAN
from refboost.models.prediction import in_blocks
from refboost.models.records import BoostedModel, Model, as_model
from refboost.numerics.overflow import overruling

_INSTEAD = "Use permutation_importances, or a forest."


@dataclass(frozen=True, eq=False)
class Contributions(Record):
    """`base + values.sum(axis=1)` is `scores`."""

    values: Floats  # (rows, columns), or (rows, columns, classes) where each class has a score
    base: Any  # the mean score under the cover: a float, or one for each class
    names: tuple[str, ...]  # of the columns
    data: Floats  # X as the model reads it, in which a category is its level's number


class Term(NamedTuple):
    """One stump or tree of the sum."""

    part: Part
    cover: Floats  # each node's. A stump's nodes are its two sides
    outputs: Outputs


def contributions(
    model: Model, X: Any, *, background: Any = None, n_jobs: int | None = None
) -> Contributions:
    """Each column's exact Shapley value for each row's score, by path-dependent TreeSHAP.

    They say how the row differs from the training rows, or from the rows of `background`.

    Spec: SHAP-VALUE
    """
    model = as_model(model)
    X, n_columns = features_for(model.columns, X), model.columns.count
    is_single = model.classes is None or model.variant.is_signed(model.n_classes)
    n_scores = 1 if is_single else model.n_classes
    what = "Rows × columns" if is_single else "Rows × columns × classes"
    require_within(len(X) * n_columns * n_scores, MAX_TABLE_CELLS, what, "Pass fewer rows.")
    parts = _summed_parts(model)
    terms = [
        Term(part, cover, _outputs(model, part, is_single))
        for part, cover in zip(parts, _covers(model, parts, background), strict=True)
    ]

    def of_block(model: Model, X: Floats) -> Floats:
        values = np.zeros((n_scores, n_columns, len(X)))
        for term in terms:
            _add_term(term, X, values)
        return values.T

    values = in_blocks(of_block, model, X, n_jobs)
    base = np.sum([_mean(term, n_scores) for term in terms], axis=0)
    names = tuple(map(model.columns.name, range(n_columns)))
    if is_single:
        return Contributions(values[:, :, 0], float(base[0]), names, X)
    return Contributions(values, base, names, X)


def _add_term(term: Term, X: Floats, values: Floats) -> None:
    part, partition, (leaf, score, value) = term.part, term.part.partition, term.outputs
    if isinstance(partition, Tree):
        column = np.where(partition.feature < 0, -1, part.columns_of(partition.feature))
        add_tree(partition, column, term.cover, term.outputs, by_columns(X), values)
    elif partition.feature is not None:  # a stump's one column gets all: its output less its mean
        scores, place = np.unique(score, return_inverse=True)
        table = np.zeros((len(scores), 2))
        table[place, leaf] = value
        table -= (table @ term.cover)[:, None]
        sides = partition.leaves(part.member.view(X))
        values[scores, int(part.columns_of(partition.feature))] += table.take(sides, axis=1)


def _mean(term: Term, n_scores: int) -> Floats:
    leaf, score, value = term.outputs
    return np.asarray(np.bincount(score, value * term.cover[leaf], n_scores), np.float64)


def _summed_parts(model: Model) -> list[Part]:
    """The parts, each with the α that it has in `scores`, if those are a sum of trees.

    Spec: SHAP-SUM
    """
    if model.variant.average not in (None, MEAN):
        raise ValueError(
            f"model is a {model.algorithm}, which takes a median of its trees. Contributions need "
            f"a sum. {_INSTEAD}"
        )
    parts = list(parts_of(model))
    if any(type(part.partition) not in (Stump, Tree) for part in parts):
        raise ValueError(
            "model has a member of your own learner, whose splits are unknown. Contributions need "
            "stumps() or trees(). Otherwise use permutation_importances."
        )
    if len(parts) > 1 and math.isinf(parts[-1].alpha):
        raise ValueError(
            f"model ends in a perfect round, which overrules the others, so its scores are not a "
            f"sum. Fit it with n_estimators={len(parts) - 1}, or with smaller trees."
        )
    total = 1 if model.variant.link else math.fsum(model.alphas)
    return [part._replace(alpha=part.alpha / total) for part in parts]


def _outputs(model: Model, part: Part, is_single: bool) -> Outputs:
    """Spec: SHAP-SUM"""
    hypothesis, partition, alpha = part.member.hypothesis, part.partition, part.alpha
    if isinstance(partition, Tree):
        leaf = np.flatnonzero(partition.feature < 0)
        own = partition.value[leaf]
    else:
        leaf = np.arange(1 if partition.feature is None else 2)
        own = np.array([partition.left, partition.right])[leaf]
    if isinstance(hypothesis, Rated):
        own = hypothesis.outputs[leaf]
    if math.isinf(alpha):  # the model's only round
        alpha, own = 1, overruling(np.zeros(own.shape), own)
    if own.ndim == 2:
        leaf, score = leaf.repeat(own.shape[1]), np.tile(np.arange(own.shape[1]), len(leaf))
        value = own.ravel()
    elif is_single or part.only_class is not None:
        score, value = np.full(len(leaf), part.only_class or 0), own
    elif model.variant.outputs is outputs.shares:
        leaf, score, value = _shares(partition, leaf, own)
    else:
        score, value = own, np.ones(len(leaf))
    return Outputs(leaf.astype(np.int64), score.astype(np.int64), alpha * value.astype(np.float64))


def _shares(partition: Stump | Tree, leaves: Any, labels: Any) -> tuple[Any, ...]:
    """(leaf, class, share) for each share that is not 0, by rising leaf."""
    if isinstance(partition, Tree):
        listed: Any = partition.share_leaf, partition.share_label, partition.share
    else:
        sides = partition.left_shares, partition.right_shares
        triples = [(side, *pair) for side in leaves for pair in sides[side]]
        listed = np.reshape(triples, (-1, 3)).T
    is_pure = ~np.isin(leaves, listed[0])
    pure = leaves[is_pure], labels[is_pure], np.ones(is_pure.sum())
    leaf, label, share = map(np.append, pure, listed)
    order = np.argsort(leaf, kind="stable")
    return leaf[order], label[order], share[order]


def _covers(model: Model, parts: list[Part], background: Any) -> Iterator[Floats]:
    """Each part's cover, which sums to 1 over its leaves.

    Spec: SHAP-COVER
    """
    sizes = [_n_leaves(part.partition) for part in parts]
    if background is not None:
        rows = features_for(model.columns, background)
        leaves: Any = (cover_of(part.partition, part.member.view(rows), None) for part in parts)
    elif isinstance(model, BoostedModel) and all(each.cover for each in model.rounds):
        stored = np.fromiter(chain.from_iterable(each.cover for each in model.rounds), float)
        if len(stored) != sum(sizes):
            raise ValueError("model has a cover that does not fit its leaves. Pass background=.")
        leaves = np.split(stored, np.cumsum(sizes)[:-1])
    else:
        leaves = [_own_cover(part.partition) for part in parts]
        if isinstance(model, BoostedModel) or any(each is None for each in leaves):
            warnings.warn(
                "model does not record how its training rows divide among its leaves, so these "
                "contributions add up from another base. Pass background=X_train.",
                stacklevel=3,
            )
    for part, size, own in zip(parts, sizes, leaves, strict=True):
        own = np.asarray(own if own is not None and np.any(own) else np.ones(size))
        yield _of_nodes(part.partition, own / own.sum())


def _n_leaves(partition: Stump | Tree) -> int:
    return (len(partition.feature) + 1) // 2 if isinstance(partition, Tree) else 2


def _own_cover(partition: Stump | Tree) -> Any:
    """By the weights that it was fitted on, or None if it does not know them."""
    if isinstance(partition, Tree):
        return partition.weight[partition.feature < 0]
    left = 1.0 if partition.feature is None else partition.left_weight
    return None if left is None else (left, 1 - left)


def _of_nodes(partition: Stump | Tree, leaves: Floats) -> Floats:
    if isinstance(partition, Stump):
        return leaves
    cover = np.zeros(len(partition.feature))
    cover[partition.feature < 0] = leaves
    return partition.subtree_sums(cover)
