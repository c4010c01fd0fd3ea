"""Chapter 8: trees, bagging and forests, from a trace and from outside."""

import numpy as np
import pytest
import zoo
from strategies import noisy

import refboost as rb
from refboost.check import assert_conforms, check_trace, trace_of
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
        ({"omit": ["nodes"], "settings": {"algorithm": "bagging"}}, "better than chance"),
        ({}, "that is bagging"),
        ({"draw": zoo.evenly}, "best under gini"),
        ({"per_tree": True}, "best under gini"),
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
        ({"voters": slice(-1, None)}, "last-learner-only"),
        ({"voters": slice(-1, None), "omit": ["sample", "nodes"]}, "last-learner-only"),
        ({"voters": slice(3, 5)}, "wrong-vote"),
        ({"unweighted": True}, "unweighted-impurity"),
        ({"settings": {"max_leaf_nodes": 2}}, "limit-ignored"),
        ({"settings": {"max_samples": "balanced"}}, "wrong-sample-size"),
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
def test_nothing_conforms_unless_its_defining_steps_were_seen():
    bagging = {"algorithm": "bagging"}
    noise = trace(omit=["nodes"], settings=bagging)
    labels = np.random.RandomState(0).randint(0, 2, (40, len(Y)))
    for member, predictions in zip(noise["members"], labels, strict=True):
        member["predictions"] = predictions
    noise["predictions"] = 1 * (labels.mean(axis=0) > 0.5)
    for unseen, words in (
        (trace(omit=["sample", "nodes"], settings=bagging), "no samples"),
        (trace(omit=["sample", "nodes"], one_seed=True), "predict alike"),
        (trace(omit=["nodes"]), "draws of features"),
        (trace(1, sample=lambda n, random: random.randint(0, n, 9)), "too few draws"),
        (trace(draw=lambda features, random: features[0]), "no even draw"),
        (trace(1) | {"members": []}, "0 of 0"),
        (noise, "nothing shows that the members learnt"),
    ):
        report = check_trace(unseen)
        assert (report.grade, words in str(report)) == ("too_little", True), report


@pytest.mark.spec("CHECK-TREE")
@pytest.mark.parametrize(("settings", "faults"), [({"categories": "auto"}, 1), ({}, 0)])
def test_a_set_of_noise_levels_is_a_fault_only_under_a_declared_guard(settings, faults):
    y = np.array([0, 1, 1, 0, 1, 0, 0, 0, 1, 1])
    root = {"feature": 0, "subset": np.flatnonzero(y), "subset_left": False, "left": 1, "right": 2}
    tree = {"X": np.arange(10)[:, None], "y": y, "nodes": [root, {"value": 0}, {"value": 1}]}
    tree |= {"algorithm": "tree", "levels": [10], "predictions": y} | settings
    assert names(check_trace(tree)) == ["limit-ignored"] * faults


@pytest.mark.spec("CHECK-TREE", "CHECK-LEARNER")
def test_a_threshold_on_categories_is_beaten_by_a_subset():
    X, y = np.repeat([0, 1, 2, 3], 3)[:, None], np.repeat([0, 1, 0, 1], 3)
    given = {"X": X, "y": y, "predictions": 1 * (X[:, 0] > 0), "criterion": "gini"}
    nodes = [{"feature": 0, "threshold": 0.5, "left": 1, "right": 2}, {"value": 0}, {"value": 1}]
    rounds = [{"predictions": given["predictions"], "alpha": np.log(3)}]
    for run, name in (
        ({"algorithm": "tree", "nodes": nodes}, "suboptimal-split"),
        ({"algorithm": "samme", "rounds": rounds}, "suboptimal-learner"),
    ):
        assert_conforms(given | run)
        assert names(check_trace(given | run | {"levels": [4]})) == [name]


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


@pytest.mark.spec("CHECK-CHANCE")
def test_the_bound_keeps_its_false_alarm_rate():
    from scipy.stats import binom

    for trials, p in ((100, 0.63), (960, 1 / 24), (7, 0.5)):
        counts = np.arange(trials + 1)
        accused = [odd_one_out([count], [trials * p], trials) == 0 for count in counts]
        assert binom.pmf(counts[accused], trials, p).sum() < 1e-6
    assert odd_one_out([63, 30], [63, 63], 100) == 1
