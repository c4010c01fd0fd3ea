"""Right implementations on a thousand generated data sets."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble, linear_model, tree
from strategies import boosted, classified, criteria, noisy, rates, regressed

import refboost as rb
from refboost.check import assert_conforms, check_implementation, check_trace, trace_of


def generated(seed):
    random = np.random.RandomState(seed)
    n, p = random.choice([3, 5, 8, 15, 40, 80]), random.randint(1, 4)
    X = np.round(random.randn(n, p) * random.choice([0.5, 2, 50])) / random.choice([1, 7])
    y = np.where(
        X.sum(axis=1) / (X.std() or 1) + random.choice([0.1, 1, 9]) * random.randn(n) > 0, 1, -1
    )
    y[:2] = -1, 1
    return X, y, random.randint(1, 9)


@pytest.mark.spec("CHECK-REPLAY")
@pytest.mark.parametrize("first", range(0, 1000, 250))
def test_refboost_and_scikit_learn_stumps(first):
    conforming = 0
    for seed in range(first, first + 250):
        X, y, rounds = generated(seed)
        learner = rb.stumps(["error", "gini", "entropy"][seed % 3])
        models = []
        with suppress(ValueError):  # both libraries refuse data with no edge in round 1
            models.append(rb.adaboost(X, y, rounds, learner))
            models.append(
                ensemble.AdaBoostClassifier(n_estimators=rounds, random_state=0).fit(X, y)
            )
        for model in models:
            report = check_trace(trace_of(model, X, y))
            assert not report.faults, (seed, report)
            conforming += report.ok
    assert conforming > 470


@given(
    classified((2, 3), zeros=True),
    st.sampled_from([rb.adaboost, rb.samme, rb.real_adaboost]),
    criteria.map(rb.stumps) | st.sampled_from([rb.trees(max_depth=2), rb.resampled(rb.stumps())]),
    rates,
)
def test_any_boosted_classifier_of_ours(data, algorithm, learner, rate):
    algorithm = rb.samme if algorithm is rb.adaboost and data.y.max() > 1 else algorithm
    model = boosted(algorithm, data, 6, learner, rate)
    assert check_trace(trace_of(model, data.X, data.y)).faults == []


@given(classified((2, 3), zeros=True), regressed(), st.sampled_from([None, 1]), st.integers(1, 2))
def test_any_other_model_of_ours(labelled, numeric, drawn, leaf):
    limits = {"max_features": drawn, "min_samples_leaf": leaf}
    for data, fit, options in (
        (labelled, rb.tree_classifier, limits),
        (labelled, rb.forest_classifier, limits | {"n_estimators": 4}),
        (
            labelled,
            rb.bagging_classifier,
            {"n_estimators": 4, "max_features": drawn, "bootstrap": leaf == 1},
        ),
        (numeric, rb.tree_regressor, limits),
        (numeric, rb.forest_regressor, limits | {"n_estimators": 4}),
        (numeric, rb.adaboost_r2, {"n_estimators": 4}),
    ):
        assert check_trace(trace_of(boosted(fit, data, **options), data.X, data.y)).faults == []


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [
        (ensemble.AdaBoostClassifier(n_estimators=300, learning_rate=1.5), 2),
        (
            ensemble.AdaBoostClassifier(
                tree.DecisionTreeClassifier(max_depth=2), learning_rate=0.3
            ),
            3,
        ),
        (ensemble.AdaBoostClassifier(linear_model.RidgeClassifier()), 2),
        (ensemble.AdaBoostRegressor(loss="exponential", n_estimators=20), None),
        (ensemble.AdaBoostRegressor(n_estimators=20), None),
        (ensemble.RandomForestClassifier(20), 3),
        (ensemble.RandomForestClassifier(20, max_depth=2, criterion="entropy"), 2),
        (ensemble.RandomForestRegressor(8, min_samples_leaf=3, max_features=2), None),
        (ensemble.ExtraTreesClassifier(20, bootstrap=True), 2),
        (ensemble.BaggingClassifier(max_samples=0.5, max_features=2, bootstrap=False), 3),
        (ensemble.BaggingRegressor(linear_model.Ridge()), None),
        (tree.DecisionTreeClassifier(min_samples_split=0.1), 3),
        (tree.DecisionTreeRegressor(max_depth=4, min_weight_fraction_leaf=0.1), None),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_models(estimator, n_classes, weighted):
    X, y = noisy(70, n_classes)
    y = y if n_classes is None else np.array(["ant", "bee", "cat"])[y]
    weights = 1.0 + np.arange(70) % 3 if weighted else None
    estimator.set_params(random_state=0).fit(X, y, sample_weight=weights)
    assert_conforms(trace_of(estimator, X, y, sample_weight=weights))


@pytest.mark.parametrize("fit", [rb.adaboost, rb.real_adaboost])
def test_runs_so_long_that_weights_underflow(fit):
    X, y = rb.datasets.wine((2, 3))
    assert_conforms(trace_of(fit(X, y, 600), X, y))


@pytest.mark.spec("CHECK-VOTE")
def test_soft_votes_without_probabilities_are_not_accused():
    X, y = noisy(200, 3)
    recorded = trace_of(
        ensemble.RandomForestClassifier(15, max_depth=1, random_state=0).fit(X, y), X, y
    )
    recorded["members"] = [{"predictions": each["predictions"]} for each in recorded["members"]]
    assert "soft votes" in check_trace(recorded).vote.notes[0]
    assert check_trace(recorded | {"voting": "hard"}).vote.fault


@pytest.mark.spec("ADA-PERFECT")
def test_scikit_learns_outvoted_perfect_learner_is_reported():
    X, y = [[2, 2], [3, 1], [3, 0], [2, 1], [0, 2], [1, 0], [1, 3]], [0, 1, 1, 0, 0, 1, 0]
    theirs = ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=2), random_state=0)
    (found,) = check_trace(trace_of(theirs.fit(X, y), X, y)).faults
    assert (found.name, found.clause, found.round) == ("outvoted-perfect-learner", "ADA-PERFECT", 2)
    assert_conforms(trace_of(rb.samme(X, y, learner=rb.trees(max_depth=2)), X, y))


@pytest.mark.spec("CHECK-DRIVE")
def test_both_libraries_conform_when_driven():
    def theirs(X, y, n):
        return trace_of(ensemble.AdaBoostClassifier(n_estimators=n, random_state=0).fit(X, y), X, y)

    assert_conforms(theirs, examples=30)
    assert_conforms(lambda X, y, n: trace_of(rb.adaboost(X, y, n), X, y), criterion="error")
    with pytest.raises(ValueError, match="criterium is not a setting"):
        check_implementation(theirs, criterium="error")
