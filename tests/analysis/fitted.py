"""Small models of every kind, on tables with gaps, categories and weights."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, settings
from hypothesis import strategies as st

import refboost as rb

UNSEEN = pytest.mark.filterwarnings("ignore:.*levels that training did not see")
FORMAT_1 = Path(__file__).parents[1] / "models" / "v1"
OLD_ROWS = pd.DataFrame(
    {
        "size": [0.5, 1.5, np.nan, 3.25, 4.0, 5.5, 6.0, 7.75],
        "colour": ["red", "blue", "red", None, "green", "blue", "pink", "green"],
    }
)
SHALLOW = rb.trees(max_depth=2)
SUBSPACE = {"max_features": 3, "bootstrap_features": True}

# Each with its number of classes, or 0.
BAGGED = {
    "forest": (3, partial(rb.forest_classifier, categories="subsets")),
    "mixed leaves": (3, partial(rb.forest_classifier, max_depth=2)),
    "hard vote": (2, partial(rb.bagging_classifier, learner=SHALLOW, voting="hard")),
    "bagged stumps": (3, partial(rb.bagging_classifier, learner=rb.stumps("gini"), **SUBSPACE)),
    "subspace": (0, partial(rb.bagging_regressor, **SUBSPACE)),
    "pasting": (0, partial(rb.bagging_regressor, bootstrap=False, max_samples=0.6)),
    "regression forest": (0, partial(rb.forest_regressor, categories="subsets")),
}
BOOSTED = {
    "adaboost": (2, partial(rb.adaboost, learner=rb.stumps(categories="subsets"))),
    "full log": (2, partial(rb.adaboost, learner=SHALLOW, form="full_log")),
    "resampled": (2, partial(rb.adaboost, learner=rb.resampled(rb.stumps()))),
    "samme": (3, rb.samme),
    "samme on trees": (2, partial(rb.samme, learner=SHALLOW, learning_rate=0.5)),
    "real": (2, rb.real_adaboost),
    "samme.r": (3, partial(rb.real_adaboost, learner=SHALLOW)),
    "gentle": (2, rb.gentle_adaboost),
    "mh": (3, rb.adaboost_mh),
    "mh on trees": (2, partial(rb.adaboost_mh, learner=SHALLOW)),
}
UNSAMPLED = {
    "extra trees": (0, rb.extra_trees_regressor),
    "tree": (3, lambda X, y, _, **rest: rb.tree_classifier(X, y, max_depth=3, **rest)),
    "regression tree": (0, lambda X, y, _, **rest: rb.tree_regressor(X, y, **rest)),
}
SUMS = BAGGED | BOOSTED | UNSAMPLED


def own_learner(X, y):
    """Its hypotheses are plain functions."""
    fit = SHALLOW(X, y)
    return lambda weights, seed: partial(rb.Tree.__call__, fit(weights, seed))


OWN = {"own learner": (3, partial(rb.bagging_classifier, learner=own_learner, max_features=2))}
KINDS = SUMS | OWN | {"r2": (0, rb.adaboost_r2)}


class Case(NamedTuple):
    model: rb.Model
    X: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray | None
    X_new: pd.DataFrame
    y_new: np.ndarray


def rows(random, n, n_classes, levels):
    a, b, level = random.integers(0, 6, n), random.normal(size=n), random.choice([*levels], n)
    signal = a + 2 * np.isin(level, ["p", "r"]) * b + random.normal(size=n)
    X = pd.DataFrame({"a": a, "b": b, "level": level})
    X = X.mask(random.random(X.shape) < 0.1 * (np.arange(n) > 0)[:, None])
    return X, signal.argsort().argsort() * n_classes // n if n_classes else signal.round()


def case(kind, seed=0, n=24, weighted=False):
    """The new rows have a level that training did not."""
    (n_classes, fit), random = KINDS[kind], np.random.default_rng(seed)
    (X, y), new = rows(random, n, n_classes, "pqrs"), rows(random, 7, n_classes, "pqrst")
    weights = random.integers(0, 3, n).astype(float) if weighted else None
    if weighted:
        weights[[0, *np.unique(y, return_index=True)[1][:3]]] = 1
    return Case(fit(X, y, 4, sample_weight=weights, seed=seed), X, y, weights, *new)


@st.composite
def cases(draw, kind):
    try:
        return case(
            kind, draw(st.integers(0, 10**6)), draw(st.integers(9, 30)), draw(st.booleans())
        )
    except ValueError as cause:
        assume("no edge in round 1" not in str(cause))
        raise


def share_of_examples(share):
    """Each kind has a test of its own, so they divide the usual number among them."""
    return settings(max_examples=max(3, int(settings().max_examples * share)))
