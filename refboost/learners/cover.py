"""How rows divide among the leaves of a hypothesis. Shapley values average over that."""

import numpy as np

from refboost._base import Floats
from refboost.learners.confidence import Rated
from refboost.learners.protocol import Hypothesis
from refboost.learners.stump.record import Stump
from refboost.learners.tree.nodes import Tree


def cover_of(hypothesis: Hypothesis, X: Floats, weights: Floats | None) -> tuple[float, ...]:
    """Each leaf's share of the rows, by `weights` that sum to 1, in the order of the leaves.

    A stump always has two leaves. A user's own hypothesis has none.

    Spec: SHAP-COVER
    """
    partition = hypothesis.partition if isinstance(hypothesis, Rated) else hypothesis
    if isinstance(partition, Stump) and weights is None:  # this runs in every round: keep it quick
        n_right = int(np.count_nonzero(partition.leaves(X)))
        return (len(X) - n_right) / len(X), n_right / len(X)
    if not isinstance(partition, Stump | Tree):
        return ()
    is_leaf = partition.feature < 0 if isinstance(partition, Tree) else np.ones(2, np.bool_)
    sums = np.bincount(partition.leaves(X), weights, len(is_leaf))[is_leaf]
    return tuple((sums / sums.sum()).tolist())
