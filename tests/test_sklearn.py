"""The scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from strategies import line, noisy

import refboost as rb
from refboost import sklearn as ours

CLASSIFIERS = [
    ours.AdaBoostClassifier(n_estimators=10),
    ours.AdaBoostClassifier(n_estimators=10, algorithm="real"),
    ours.DecisionTreeClassifier(),
    ours.BaggingClassifier(),
    ours.RandomForestClassifier(10),
]
REGRESSORS = [
    ours.AdaBoostRegressor(n_estimators=10),
    ours.DecisionTreeRegressor(),
    ours.BaggingRegressor(),
    ours.RandomForestRegressor(10),
]


@pytest.mark.parametrize("estimator", CLASSIFIERS + REGRESSORS, ids=repr)
def test_check_estimator(estimator):
    draws = hasattr(estimator, "bootstrap") or isinstance(estimator, ours.AdaBoostRegressor)
    exempt = (
        {"check_sample_weight_equivalence_on_dense_data": "weights set the draw"} if draws else {}
    )
    results = check_estimator(estimator, expected_failed_checks=exempt, on_skip=None, on_fail=None)
    assert [
        (each["check_name"], each["exception"]) for each in results if each["status"] == "failed"
    ] == []
    assert len(results) > 40


@pytest.mark.parametrize("name", [name for name in ours.__all__ if name[0].isupper()])
def test_the_defaults_are_scikit_learns(name):
    theirs = getattr(tree if "Tree" in name else ensemble, name)().get_params()
    mine = getattr(ours, name)().get_params()
    shared = mine.keys() - {"algorithm", "max_samples"}
    assert {key: mine[key] for key in shared} == {key: theirs[key] for key in shared}


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("separable", [False, True])
def test_the_tools_of_scikit_learn(estimator, separable):
    X, y = noisy(60)
    X[:, 3] += 9 * y * separable
    pipeline = make_pipeline(StandardScaler(), clone(estimator).set_params(random_state=0))
    probabilities = CalibratedClassifierCV(pipeline, cv=3).fit(X, y).predict_proba(X)
    assert np.mean(probabilities.argmax(axis=1) == y) > 0.8
    drops = permutation_importance(pipeline.fit(X, y), X, y, n_repeats=2, random_state=0)
    assert drops.importances_mean[3] > 0.05


def test_a_grid_search_in_two_processes():
    X, y = noisy(90, 3)
    grid = {"estimator__max_depth": [1, 3], "algorithm": ["SAMME", "SAMME.R"]}
    search = GridSearchCV(
        ours.AdaBoostClassifier(tree.DecisionTreeClassifier(), random_state=0), grid, cv=3
    )
    scores = [
        clone(search).set_params(n_jobs=n).fit(X, y).cv_results_["mean_test_score"] for n in (1, 2)
    ]
    assert np.array_equal(*scores)
    assert scores[0].min() > 0.4


@pytest.mark.parametrize(
    "learner",
    [
        None,
        tree.DecisionTreeClassifier(max_depth=1, criterion="entropy"),
        tree.DecisionTreeClassifier(max_depth=1, class_weight={"c0": 1.5}),
        tree.DecisionTreeClassifier(max_leaf_nodes=3, min_samples_leaf=0.1),
        LogisticRegression(C=1000, tol=1e-12, solver="newton-cholesky"),
    ],
)
def test_a_script_moves_over_by_changing_its_imports(learner):
    X, codes = noisy(200, 3)
    y, weights = np.char.add("c", codes.astype(str)), np.linspace(1, 2, 200)
    mine, theirs = (
        module.AdaBoostClassifier(learner, n_estimators=4, learning_rate=0.5, random_state=0).fit(
            X, y, weights
        )
        for module in (ours, ensemble)
    )
    assert mine.estimator_errors_ == approx(theirs.estimator_errors_)
    assert mine.estimator_weights_ == approx(theirs.estimator_weights_)
    assert np.array_equal(list(mine.staged_predict(X)), list(theirs.staged_predict(X)))
    assert np.array_equal(mine.estimators_[1].predict(X), theirs.estimators_[1].predict(X))
    assert hasattr(mine, "feature_importances_") == hasattr(theirs, "feature_importances_")


def test_any_estimator_is_a_learner_in_any_ensemble():
    X, y = noisy(80)
    for fit in (rb.adaboost, rb.real_adaboost, rb.bagging_classifier):
        for estimator in (KNeighborsClassifier(), LogisticRegression(C=1000)):
            first, second = (
                rb.scores(fit(X, y, 5, ours.from_estimator(estimator)), X) for _ in range(2)
            )
            assert np.array_equal(first, second)
            assert np.mean((first > 0 if first.ndim == 1 else first.argmax(axis=1)) == y) > 0.7


def test_the_wrappers_hold_the_librarys_models():
    X, y = noisy(60)
    frame = pd.DataFrame(X).rename(columns=str).assign(colour=["red", "blue", None] * 20)
    forest = ours.RandomForestClassifier(30, oob_score=True, random_state=4).fit(frame, y)
    assert forest.model_ == rb.forest_classifier(frame, y, 30, seed=4)
    assert forest.oob_score_ == approx(1 - rb.out_of_bag(forest.model_, frame, y).error)
    assert list(forest.feature_names_in_) == list(frame)
    weighted = ours.DecisionTreeClassifier(class_weight={0: 9}).fit([[0], [0], [0]], [0, 1, 1])
    assert weighted.predict_proba([[0]])[0] == approx([9 / 11, 2 / 11])
    deep = ours.DecisionTreeRegressor().fit(line(4), [0, 1, 2, 3])
    assert (deep.get_depth(), deep.get_n_leaves(), len(set(deep.apply(line(4))))) == (2, 4, 4)


def test_a_class_of_weight_zero_keeps_its_column():
    model = ours.AdaBoostClassifier().fit(line(3), ["a", "b", "c"], [0, 1, 1])
    assert model.predict_proba(line(3)) == approx(np.array([[0, 1, 0], [0, 1, 0], [0, 0, 1]]))
    assert model.decision_function(line(3)).argmax(axis=1).tolist() == [1, 1, 2]
