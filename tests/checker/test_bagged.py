"""Chapter 8: trees, bagging and forests, from a trace and from outside."""

import numpy as np
import pytest
import zoo
from strategies import noisy

import refboost as rb
from refboost.check import assert_conforms, check_trace, probe_bagging, probe_forest, trace_of
from refboost.check.judge.chance import odd_one_out

X, Y = noisy(24, 2, 3)


def trace(members=40, omit=(), settings=(), y=Y, **how):
    fitted, predict = zoo.bagging(X, y, members, **how)
    kept = [{key: value for key, value in each.items() if key not in omit} for each in fitted]
    return {
        "algorithm": "forest",
        "X": X,
        "y": y,
        "members": kept,
        "predictions": predict(X),
        **dict(settings),
    }


def fitter(**how):
    return lambda X, y, n_estimators, seed: zoo.bagging(X, y, n_estimators, seed, **how)[1]


def names(report):
    return [fault.name for fault in report.faults]


@pytest.mark.spec("CHECK-SAMPLES", "CHECK-TREE")
@pytest.mark.parametrize("name", zoo.BAGGING_FAULTS)
def test_each_fault_is_named(name):
    how = {"draw": zoo.evenly} | zoo.BAGGING_FAULTS[name]
    assert names(check_trace(trace(settings={"max_features": 1}, **how))) == [name]


@pytest.mark.spec("CHECK-SAMPLES", "CHECK-VOTE")
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "splits are best under gini"),
        ({"omit": ["sample", "nodes"]}, "no samples"),
        ({"members": 4, "random_ties": True, "y": np.arange(24) % 2}, "not always go to the first"),
        ({"per_tree": True, "settings": {"max_features": 1}}, "random subspaces"),
        ({"sample": lambda n, random: random.randint(0, n, 10)}, "samples of 10 rows"),
        ({"settings": {"bootstrap": False}} | zoo.BAGGING_FAULTS["without-replacement"], ""),
        ({"max_depth": 2}, "left unsplit"),
        ({"stride": 3}, "no known criterion"),
    ],
)
def test_no_convention_is_accused(options, words):
    report = check_trace(trace(**options))
    assert_conforms(report)
    assert words in str(report)


@pytest.mark.spec("CHECK-VOTE", "CHECK-SAMPLES")
@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"voters": slice(-1, None)}, "wrong-vote"),
        ({"voters": slice(-1, None), "omit": ["sample", "nodes"]}, "wrong-vote"),
        ({"settings": {"max_samples": 12}}, "wrong-sample-size"),
        ({"settings": {"bootstrap": False}}, "with-replacement"),
        ({"settings": {"max_depth": 1}}, "limit-ignored"),
        ({"settings": {"max_depth": 3}, "max_depth": 1}, "stops-early"),
        ({"settings": {"criterion": "gini"}, "stride": 3}, "suboptimal-split"),
        ({"settings": {"max_features": 1}, "members": 150}, "biased-feature-draw"),
        (
            {"omit": ["sample", "nodes"], "y": np.arange(24) % 2}
            | zoo.BAGGING_FAULTS["no-bootstrap"],
            "no-bootstrap",
        ),
    ],
)
def test_other_faults(options, name):
    assert names(check_trace(trace(**options))) == [name]


@pytest.mark.spec("CHECK-VERDICT")
def test_members_that_all_agree_show_too_little():
    assert check_trace(trace(omit=["sample", "nodes"], one_seed=True)).exit_code == 3
    assert check_trace(trace(1, omit=["sample", "nodes"]) | {"members": []}).exit_code == 3


@pytest.mark.spec("CHECK-VOTE")
def test_a_regressors_mean_is_replayed():
    X, y = noisy(30, None)
    recorded = trace_of(rb.forest_regressor(X, y, 5), X, y)
    assert_conforms(recorded)
    median = np.median([each["predictions"] for each in recorded["members"]], axis=0)
    assert names(check_trace(recorded | {"predictions": median})) == ["wrong-mean"]


@pytest.mark.spec("CHECK-TREE")
def test_a_single_tree_is_judged_node_by_node():
    def check(change=lambda nodes: None, **how):
        nodes = zoo.tree(X, Y, np.ones(len(Y)), how, None)
        predictions = zoo.descend(nodes, X)
        change(nodes)
        return check_trace(
            {"algorithm": "tree", "X": X, "y": Y, "nodes": nodes, "predictions": predictions}
        )

    assert_conforms(check())
    assert names(check(stride=5)) == ["suboptimal-split"]
    assert names(check(lambda nodes: nodes[-1].update(value=1 - nodes[-1]["value"]))) == [
        "wrong-leaf"
    ]
    assert names(check(lambda nodes: nodes[0].update(threshold=9))) == ["empty-child"]
    assert check(max_depth=0).exit_code == 3


@pytest.mark.spec("CHECK-OUTSIDE")
@pytest.mark.parametrize("name", [*zoo.BAGGING_FAULTS, "empty-child"])
def test_probes_name_each_fault(name):
    how = {"draw": zoo.evenly} | zoo.BAGGING_FAULTS.get(name, {"empty_child": True})
    assert name in names(probe_forest(fitter(**how)))


@pytest.mark.spec("CHECK-OUTSIDE")
def test_probes_accuse_no_right_forest_and_certify_none():
    def ours(X, y, n_estimators, seed):
        model = rb.forest_classifier(X, y, n_estimators, 1, seed=seed)
        return lambda rows: rb.predict(model, rows)

    report = probe_forest(ours)
    assert (report.verdict, report.learner.status, report.arithmetic.status) == (
        "too_little",
        "pass",
        "pass",
    )
    assert probe_bagging(ours).faults == []
    assert "random subspaces" in str(probe_forest(fitter(per_tree=True)))


@pytest.mark.spec("CHECK-CHANCE")
def test_the_bound_keeps_its_false_alarm_rate():
    from scipy.stats import binom

    for trials, p in ((100, 0.63), (960, 1 / 24), (7, 0.5)):
        counts = np.arange(trials + 1)
        accused = [odd_one_out([count], [trials * p], trials) == 0 for count in counts]
        assert binom.pmf(counts[accused], trials, p).sum() < 1e-6
    assert odd_one_out([63, 30], [63, 63], 100) == 1
