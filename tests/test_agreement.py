"""Where there are no ties, scikit-learn and refboost agree."""

import numpy as np
import pytest
from pytest import approx
from sklearn import ensemble, tree
from strategies import noisy

import refboost as rb
from refboost import datasets

SEEDS = pytest.mark.parametrize("seed", range(4))


@SEEDS
@pytest.mark.parametrize("criterion", ["gini", "entropy", None])
def test_trees_predict_alike_on_new_rows(criterion, seed):
    X, y = noisy(900, 3 if criterion else None, 6, seed)
    weights = np.random.RandomState(seed).uniform(0.5, 2, 600)
    limits = {"max_depth": 4, "min_samples_leaf": 25} | (
        {"criterion": criterion} if criterion else {}
    )
    ours = (rb.tree_classifier if criterion else rb.tree_regressor)(
        X[:600], y[:600], **limits, sample_weight=weights
    )
    theirs = (tree.DecisionTreeClassifier if criterion else tree.DecisionTreeRegressor)(**limits)
    theirs.fit(X[:600], y[:600], weights)
    assert rb.predict(ours, X[600:]) == approx(theirs.predict(X[600:]))
    assert rb.feature_importances(ours) == approx(theirs.feature_importances_, abs=1e-9)


@SEEDS
@pytest.mark.parametrize(("n_classes", "rate"), [(2, 1.0), (3, 1.0), (4, 0.5)])
def test_samme_has_the_same_errors_and_alphas(n_classes, rate, seed):
    X, y = noisy(300, n_classes, 6, seed)
    weights = np.random.RandomState(seed).uniform(0.5, 2, 300)
    ours = rb.samme(X, y, 30, learning_rate=rate, sample_weight=weights)
    theirs = ensemble.AdaBoostClassifier(n_estimators=30, learning_rate=rate).fit(X, y, weights)
    assert [each.error for each in ours.rounds] == approx(theirs.estimator_errors_, rel=1e-9)
    assert [each.alpha for each in ours.rounds] == approx(theirs.estimator_weights_, rel=1e-9)
    assert np.array_equal(rb.predict(ours, X), theirs.predict(X))
    assert rb.feature_importances(ours) == approx(theirs.feature_importances_)


@pytest.mark.parametrize(
    ("fit", "estimator"),
    [
        (rb.adaboost_r2, ensemble.AdaBoostRegressor(random_state=0)),
        (rb.bagging_regressor, ensemble.BaggingRegressor(n_estimators=50, random_state=0)),
    ],
)
def test_the_error_on_friedman_1_is_within_a_tenth(fit, estimator):
    errors = []
    for seed in range(8):
        X, y = datasets.friedman1(1200, seed)
        guesses = (
            rb.predict(fit(X[:200], y[:200], 50), X[200:]),
            estimator.fit(X[:200], y[:200]).predict(X[200:]),
        )
        errors.append(np.mean((np.array(guesses) - y[200:]) ** 2, axis=1))
    ours, theirs = np.mean(errors, axis=0)
    assert ours == approx(theirs, rel=0.1)
