"""Leaves, proximities, quantiles and the pruning path."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from fitted import FORMAT_1, OLD_ROWS, UNSEEN, case, cases, share_of_examples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor
from strategies import line, noisy

import refboost as rb
from refboost import sklearn as estimators

pytestmark = UNSEEN
REGRESSORS = ["subspace", "pasting", "regression forest", "extra trees", "regression tree"]
LEVELS = [Fraction(k, 12) for k in range(13)]


@pytest.mark.spec("LEAF-INDEX")
def test_a_leaf_is_the_node_that_gives_the_members_output():
    model, _, _, _, X, _ = case("subspace")
    ends = rb.leaves(model, X)
    for m, member in enumerate(model.members):
        assert (member.hypothesis.feature[ends[:, m]] < 0).all()
        alone = replace(model, members=(member,))
        assert_array_equal(member.hypothesis.value[ends[:, m]], rb.predict(alone, X))
    X, y = rb.datasets.li_hang()
    assert_array_equal(rb.leaves(rb.adaboost(X, y, 3), X), np.array([2.5, 8.5, 5.5]) < X)
    assert rb.leaves(*case("mh")[:2]).shape == (24, 4 * 3)
    with pytest.raises(ValueError, match="leaves are unknown"):
        rb.leaves(*case("own learner")[:2])


@pytest.mark.spec("LEAF-PROXIMITY")
@pytest.mark.parametrize("kind", ["forest", "bagged stumps", "real", "mh on trees", "r2", "tree"])
@share_of_examples(0.06)
@given(data=st.data())
def test_proximities_are_shares_of_equal_leaves(kind, data):
    model, X, *_ = data.draw(cases(kind))
    ends = rb.leaves(model, X)
    assert_array_equal(rb.proximities(model, X), (ends[:, None] == ends).mean(axis=2))


@pytest.mark.spec("LEAF-PROXIMITY")
def test_many_rows():
    X, y = noisy(300)
    estimator = estimators.RandomForestClassifier(2, random_state=0).fit(X, y)
    ends = rb.leaves(estimator, X)
    assert_array_equal(rb.proximities(estimator, X), (ends[:, None] == ends).mean(axis=2))
    with pytest.raises(ValueError, match="Rows × rows: 1,000,000,000,000 is above the limit"):
        rb.proximities(estimator, np.broadcast_to(0.0, (10**6, 4)))
    old = rb.load(FORMAT_1 / "bagging_classifier.json")
    assert (rb.proximities(old, OLD_ROWS).diagonal() == 1).all()


@pytest.mark.spec("QUANTILE-WEIGHTS")
@pytest.mark.parametrize("kind", REGRESSORS)
@share_of_examples(0.08)
@given(data=st.data())
def test_plain_quantiles_in_fractions(kind, data):
    model, X, y, weights, X_new, _ = data.draw(cases(kind))
    n = len(y)
    members = [np.ones(n, int) if weights is None else weights.astype(int)]
    if isinstance(model, rb.BaggedModel):
        factor = 1 if model.sampling.by_weight else members[0]
        members = [np.bincount(sample, minlength=n) * factor for sample in rb.samples(model)]
    found = rb.quantiles(model, X, y, X_new, [*map(float, LEVELS)], calibrate=False)
    ends, means = rb.leaves(model, X).T, rb.predict(model, X_new)
    for own, row, mean in zip(found, rb.leaves(model, X_new), means, strict=True):
        shared = np.array(members) * (ends == row[:, None])
        w = sum(each.astype(object) * Fraction(1, int(each.sum())) for each in shared) / len(row)
        assert float(w @ y) == pytest.approx(mean)
        assert own.tolist() == [min(t for t in y[w > 0] if w[y <= t].sum() >= q) for q in LEVELS]


@pytest.mark.spec("QUANTILE-CALIBRATION")
@pytest.mark.parametrize("kind", REGRESSORS)
@share_of_examples(0.06)
@given(data=st.data())
def test_quantiles_never_cross_or_leave_the_targets(kind, data):
    model, X, y, _, X_new, _ = data.draw(cases(kind))
    found = rb.quantiles(model, X, y, X_new, np.linspace(0, 1, 21))
    assert (np.diff(found) >= 0).all()
    assert y.min() <= found.min() <= found.max() <= y.max()
    assert_array_equal(rb.quantiles(model, X, y, X_new[2:3], 0.5), found[2:3, [10]])


@pytest.mark.spec("QUANTILE-CALIBRATION")
@pytest.mark.compiled
@pytest.mark.parametrize("fit", [rb.forest_regressor, rb.extra_trees_regressor])
@pytest.mark.parametrize("shape", ["one column", "friedman"])
@pytest.mark.slow
def test_intervals_cover_what_they_claim_where_plain_ones_do_not(fit, shape):
    X, y = rb.datasets.friedman1(7000, 0)
    if shape == "one column":
        X = X[:, :1]
    model, train, levels = (
        fit(X[:2000], y[:2000], 30),
        (X[:2000], y[:2000]),
        [0.05, 0.25, 0.75, 0.95],
    )

    def shares_below(**keywords):
        found = rb.quantiles(model, *train, X[2000:], levels, **keywords)
        return (y[2000:, None] <= found).mean(axis=0)

    assert_allclose(shares_below(), levels, atol=0.04)
    assert np.abs(shares_below(calibrate=False) - levels).max() > 0.04


@pytest.mark.spec("QUANTILE-CALIBRATION")
def test_targets_that_are_mostly_tied_keep_their_levels():
    random = np.random.default_rng(0)
    X = np.arange(1500).reshape(-1, 1) % 2
    y = 1.0 * (random.random(1500) < np.where(X[:, 0], 0.7, 0.15))
    found = rb.quantiles(rb.forest_regressor(X, y, 3), X, y, [[0], [1]], [0.2, 0.4, 0.75, 0.95])
    assert found.tolist() == [[0, 0, 0, 1], [0, 1, 1, 1]]


def test_quantiles_of_an_estimator_on_very_few_rows():
    for n in (1, 2, 3):
        estimator = estimators.RandomForestRegressor(3, random_state=0).fit(line(n), [4.0] * n)
        assert rb.quantiles(estimator, line(n), [4] * n, [[9]], [0, 1]).tolist() == [[4, 4]]


def test_what_quantiles_refuse():
    model, X, y, _, X_new, y_new = case("regression forest")
    for q in ([5, 95], [np.nan], [], "median"):
        with pytest.raises(ValueError, match="^q "):
            rb.quantiles(model, X, y, X_new, q)
    with pytest.raises(ValueError, match="rows that it was fitted on"):
        rb.quantiles(model, X_new, y_new, X_new, [0.5])
    for kind in ("forest", "r2"):
        with pytest.raises(ValueError, match="mean of regression trees"):
            rb.quantiles(*case(kind)[:3], X_new, [0.5])


@pytest.mark.spec("TREE-PRUNE")
def test_the_pruning_path_of_an_estimator_is_scikit_learns():
    X, y = noisy(40, None)
    ours = rb.pruning_path(estimators.DecisionTreeRegressor().fit(X, y))
    theirs = DecisionTreeRegressor().cost_complexity_pruning_path(X, y)
    assert_allclose(ours, [theirs.ccp_alphas, theirs.impurities], atol=1e-10)
    with pytest.raises(ValueError, match="many trees"):
        rb.pruning_path(case("forest").model)
