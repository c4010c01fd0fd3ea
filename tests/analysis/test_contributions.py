"""Shapley values, against their definition in fractions."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from fitted import BOOSTED, FORMAT_1, OLD_ROWS, SUMS, UNSEEN, case, cases, share_of_examples
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from strategies import noisy

import refboost as rb
from refboost import exact
from refboost.inputs.features import features_for
from refboost.models.records import Member
from refboost.sklearn import RandomForestClassifier

pytestmark = UNSEEN


def split_of(feature, threshold, missing_left, subset):
    if subset:
        return exact.SubsetSplit(feature, subset.levels, subset.go_left, missing_left)
    return exact.Split(feature, threshold, missing_left)


def skeleton(hypothesis, columns):
    """The oracle's nodes, with no values yet."""
    h = getattr(hypothesis, "partition", hypothesis)
    if isinstance(h, rb.Stump):
        if h.feature is None:
            return [exact.Node(0)]
        split = split_of(columns[h.feature], h.threshold, h.missing_left, h.subset)
        return [exact.Node(0, split, 1, 2), exact.Node(0), exact.Node(0)]
    return [
        exact.Node(
            0, split_of(columns[f], h.threshold[k], h.missing_left[k], h.subset(k)), c, c + 1
        )
        if f >= 0
        else exact.Node(0)
        for k, (f, c) in enumerate(zip(h.feature, h.left, strict=True))
    ]


def path(nodes, row):
    number = 0
    while split := nodes[number].split:
        yield number
        number = nodes[number].left if split.goes_left(row) else nodes[number].right
    yield number


def one_member(model, m):
    """Member m as a model, and its share of the whole model's scores."""
    if isinstance(model, rb.BoostedModel):
        return replace(model, rounds=model.rounds[m : m + 1]), 1
    if isinstance(model, rb.BaggedModel):
        return replace(model, members=model.members[m : m + 1]), 1 / len(model.members)
    return model, 1


def by_definition(model, X, weights_of_member, X_new):
    """Covers are counted here from the rows, and leaves' outputs are read from `scores`."""
    coded, new = features_for(model.columns, X), features_for(model.columns, X_new)
    n_scores = rb.scores(model, X_new).size // len(new)
    base, values = np.zeros(n_scores), np.zeros((*new.shape, n_scores))
    for m, voter in enumerate(model.voters):
        alone, share = one_member(model, m)
        outputs = rb.scores(alone, X).reshape(len(coded), -1) * share
        for k in range(n_scores):
            hypothesis = getattr(voter.hypothesis, "hypotheses", [voter.hypothesis] * n_scores)[k]
            nodes = skeleton(hypothesis, voter.features or range(coded.shape[1]))
            cover = [0] * len(nodes)
            for row, weight, output in zip(coded, weights_of_member[m], outputs, strict=True):
                for number in path(nodes, row):
                    cover[number] += Fraction(float(weight))
                nodes[number] = nodes[number]._replace(value=output[k])
            for i, row in enumerate(new):
                mean, own = exact.shapley_values(nodes, cover, row)
                values[i, :, k] += np.array(own, float)
            base[k] += mean
    return base, values


def training_weights(model, n, weights):
    weights = np.ones(n) if weights is None else weights
    if not isinstance(model, rb.BaggedModel):
        return [weights] * len(model.voters)
    factor = 1 if model.sampling.by_weight else weights
    return [np.bincount(sample, minlength=n) * factor for sample in rb.samples(model)]


def assert_equal_to(found, base, values):
    assert_allclose(np.ravel(found.base), base, atol=1e-12)
    assert_allclose(found.values.reshape(values.shape), values, atol=1e-12)


def assert_adds_up(model, X, **keywords):
    found, scores = rb.contributions(model, X, **keywords), rb.scores(model, X)
    assert found.values.shape == (len(X), model.columns.count, *scores.shape[1:])
    assert_allclose(found.base + found.values.sum(axis=1), scores, rtol=1e-11, atol=1e-11)
    return found


@pytest.mark.spec("SHAP-VALUE")
def test_the_oracle_on_the_chapters_example():
    root, second = exact.Split(0, 0.5, None), exact.Split(1, 0.5, None)
    nodes = [(0, root, 1, 2), (0,), (0, second, 3, 4), (0,), (8,)]
    nodes, cover = [exact.Node(*node) for node in nodes], [4, 2, 2, 1, 1]
    assert exact.shapley_values(nodes, cover, [1, 1, 5]) == (2, [3, 3, 0])
    assert exact.shapley_values(nodes, cover, [1, 0, 5]) == (2, [1, -3, 0])


@pytest.mark.spec("SHAP-VALUE", "SHAP-TREE", "SHAP-COVER", "SHAP-SUM")
@pytest.mark.parametrize("kind", SUMS)
@share_of_examples(0.06)
@given(data=st.data())
def test_every_sum_of_trees_has_the_values_of_the_definition(kind, data):
    model, X, _, weights, X_new, _ = data.draw(cases(kind))
    assume(getattr(model, "stop", None) != "perfect")
    covers = training_weights(model, len(X), weights)
    assert_equal_to(assert_adds_up(model, X_new[:3]), *by_definition(model, X, covers, X_new[:3]))


@pytest.mark.spec("SHAP-COVER")
@pytest.mark.parametrize("kind", ["regression tree", "bagged stumps", "mh on trees"])
def test_a_background_sets_the_cover_even_where_it_leaves_nodes_empty(kind):
    model, X, _, _, X_new, _ = case(kind)
    found = assert_adds_up(model, X_new, background=X[:3])
    covers = [np.arange(len(X)) < 3] * len(model.voters)
    assert_equal_to(found, *by_definition(model, X, covers, X_new))


@pytest.mark.spec("SHAP-COVER")
@pytest.mark.parametrize("kind", BOOSTED)
def test_a_boosted_models_base_is_its_mean_score_even_from_a_file(kind, tmp_path):
    model, X, _, weights, _, _ = case(kind, n=60, weighted=True)
    rb.save(model, tmp_path / "model.json")
    found = rb.contributions(rb.load(tmp_path / "model.json"), X)
    assert_array_equal(found.values, rb.contributions(model, X).values)
    assert_allclose(found.base, np.average(rb.scores(model, X), 0, weights), atol=1e-12)


@pytest.mark.spec("SHAP-COVER")
@pytest.mark.parametrize("name", sorted({p.stem for p in FORMAT_1.glob("*")} - {"adaboost_r2"}))
def test_files_of_format_1(name):
    model = rb.load(FORMAT_1 / f"{name}.json")
    found = assert_adds_up(model, OLD_ROWS, background=OLD_ROWS)
    assert_allclose(found.base, rb.scores(model, OLD_ROWS).mean(axis=0), atol=1e-12)
    if name in ("adaboost", "samme", "real_adaboost", "bagging_classifier"):
        with pytest.warns(UserWarning, match="background=X_train"):
            assert_adds_up(model, OLD_ROWS)
    else:
        assert assert_adds_up(model, OLD_ROWS).names == ("size", "colour")


@pytest.mark.spec("SHAP-TREE")
@pytest.mark.compiled
def test_a_path_through_hundreds_of_columns_keeps_its_digits():
    """Only the row of all zeros has the target 1, so by symmetry its columns get equal parts."""
    n = 300
    X = np.vstack([np.eye(n), np.zeros(n)])
    model = rb.tree_regressor(X, np.arange(n + 1) == n)
    halves = replace(model.tree, weight=0.5 ** np.ceil(np.arange(2 * n + 1) / 2))
    found = assert_adds_up(replace(model, tree=halves), X)
    assert_allclose(found.values[n], 1 / n, rtol=1e-10)


@pytest.mark.spec("SHAP-TREE")
@pytest.mark.compiled
def test_a_rows_values_do_not_depend_on_the_other_rows_or_the_workers():
    X, y = noisy(700, 4, 7)
    estimator = RandomForestClassifier(3, random_state=0).fit(np.c_[X, 0 * y], y)
    X = np.c_[X, y]
    found = assert_adds_up(estimator.model_, X)
    assert_array_equal(rb.contributions(estimator, X, n_jobs=2).values, found.values)
    assert_array_equal(rb.contributions(estimator, X[699:]).values, found.values[699:])
    assert not found.values[:, -1].any()


@pytest.mark.spec("SHAP-SUM")
@pytest.mark.parametrize("fit", [rb.adaboost, rb.samme, rb.real_adaboost, rb.forest_classifier])
def test_a_perfect_first_round_and_a_constant_model(fit):
    X, y = np.arange(8.0).reshape(4, 2), [0, 0, 0, 1]
    assert_adds_up(fit(X, y, 3), X)
    assert not assert_adds_up(fit(0 * X, y, 3), X).values.any()


@pytest.mark.spec("SHAP-SUM")
def test_what_is_no_sum_is_refused():
    for kind, cause in (("r2", "median"), ("own learner", "your own learner")):
        model, X, *_ = case(kind)
        with pytest.raises(ValueError, match=cause):
            rb.contributions(model, X)
    model, X, *_ = case("real")
    ending = replace(model.rounds[-1], alpha=math.inf)
    with pytest.raises(ValueError, match="perfect round.*n_estimators=3"):
        rb.contributions(replace(model, rounds=(*model.rounds[:-1], ending)), X)
    with pytest.raises(ValueError, match="cover that does not fit"):
        rb.contributions(replace(model, rounds=(replace(model.rounds[0], cover=(1.0,)),)), X)


@pytest.mark.parametrize("stump", [rb.Stump(5, 0.0, 0, 1), rb.Stump(0, 0.0, 0, 9)])
def test_a_learners_stump_that_does_not_fit_the_table_is_refused(stump):
    model = replace(rb.bagging_classifier([[0], [1]], [0, 1], 1), members=(Member(stump),))
    with pytest.raises(ValueError, match="columns or classes that the model lacks"):
        rb.contributions(model, [[0]])


def test_a_result_too_large_is_refused():
    X = np.zeros((2000, 200))
    model = rb.tree_classifier(X, np.arange(2000))
    with pytest.raises(ValueError, match="Rows × columns × classes: 800,000,000"):
        rb.contributions(model, X)
