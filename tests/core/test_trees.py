"""Chapter 2: stumps and trees, against the oracle."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx
from strategies import (
    EXTREMES,
    HUGE,
    Data,
    any_weights,
    classified,
    criteria,
    finite,
    line,
    noisy,
    regressed,
    seeds,
    vectors,
)

import refboost as rb
from refboost import exact
from refboost.learners.protocol import by_columns
from refboost.learners.sorting import midpoint, sort_column
from refboost.learners.stump.learner import best_stump
from refboost.learners.stump.search import presort

limits = st.fixed_dictionaries(
    {},
    optional={
        "max_depth": st.integers(1, 3),
        "min_samples_split": st.integers(2, 5),
        "min_samples_leaf": st.integers(1, 3),
    },
)


def nodes_of(tree):
    columns = tree.value, tree.feature, tree.threshold, tree.missing_left, tree.left
    return [
        exact.Node(value) if f < 0 else exact.Node(value, exact.Split(f, t, side), left, left + 1)
        for value, f, t, side, left in zip(*(column.tolist() for column in columns), strict=True)
    ]


def search(data, criterion, *, use_blocks, n_threads=1):
    is_pos = data.y.astype(np.uint8)
    prepared = presort(by_columns(data.X), is_pos, use_blocks=use_blocks, n_threads=n_threads)
    return best_stump(prepared, data.weights, criterion, (0, 1), n_threads)


def assert_is_the_oracles(stump, data, criterion):
    (X, y, weights), present = data, data.weights > 0
    best = exact.best_stumps(X, y, weights, criterion)[0]
    assert (stump.left, stump.right) == (best.left, best.right)
    if best.split is None:
        assert stump == rb.Stump(None, math.inf, best.left, best.left, True, 0)
        return
    assert stump.feature == best.split.feature
    assert stump.threshold == approx(float(best.split.threshold), rel=3e-16, abs=1e-323)
    left = np.array([best.split.goes_left(row) for row in X])
    assert np.array_equal(stump.leaves(X)[present] == 0, left[present])
    heavier_left = weights @ left >= weights @ ~left
    assert stump.missing_left == (
        heavier_left if best.split.missing_left is None else best.split.missing_left
    )
    costs = [exact.impurity(y[s], weights[s], criterion) for s in (present, left, ~left)]
    assert stump.gain == approx(float(costs[0] - costs[1] - costs[2]) / weights.sum(), abs=1e-13)
    assert stump.gain == 0 or stump.gain > 1e-12


@pytest.mark.spec("SPLIT-THRESHOLD")
@given(finite | st.sampled_from(EXTREMES), finite | st.sampled_from(EXTREMES))
@example(1 + 2**-52, 1 + 2**-51)
@example(HUGE / 2, HUGE)
def test_a_threshold_lies_between_its_neighbours(a, b):
    low, high = min(a, b), max(a, b)
    if low < high:
        threshold = float(midpoint(low, high))
        assert low <= threshold < high
        assert abs(Fraction(threshold) - (Fraction(low) + Fraction(high)) / 2) <= max(
            math.ulp(threshold), 1e-323
        )
    assert midpoint(low, math.inf) == math.inf


@given(
    st.lists(st.sampled_from([*EXTREMES, math.nan, -math.nan, -1.0]) | finite, min_size=1).map(
        np.array
    )
)
def test_columns_are_sorted_stably_with_the_gaps_last(column):
    rows, values = sort_column(column)
    assert rows.tolist() == np.argsort(column, kind="stable").tolist()
    assert values.tolist() == np.sort(column[~np.isnan(column)]).tolist()


@pytest.mark.spec("SPLIT-BEST", "SPLIT-TIES", "SPLIT-CRITERION", "SPLIT-MISSING", "STUMP-ERROR")
@pytest.mark.parametrize("criterion", ["error", "gini", "entropy"])
@given(classified((2, 2, 3), zeros=True))
def test_the_stump_is_the_first_of_the_oracles(criterion, data):
    assert_is_the_oracles(rb.stumps(criterion)(data.X, data.y)(data.weights, 0), data, criterion)


@pytest.mark.spec("SPLIT-BEST", "SPLIT-TIES", "STUMP-BLOCKS", "SPLIT-MISSING")
@pytest.mark.parametrize("criterion", ["error", "gini", "entropy"])
@pytest.mark.parametrize("use_blocks", [False, True])
def test_many_tiny_tables_with_gaps_and_ties(criterion, use_blocks):
    random = np.random.RandomState(0)
    for n in [2, 3, 4, 5, 6, 7] * 25:
        X = random.choice([0, 1, 2, 3, math.nan], (n, 2), p=[0.25, 0.2, 0.2, 0.15, 0.2])
        weights = np.append(random.randint(0, 3, n - 1), 1.0)
        data = Data(X, random.permutation(np.append([0, 1], random.randint(0, 2, n - 2))), weights)
        scaled = data._replace(weights=weights * 0.1)  # so that sums round
        assert_is_the_oracles(search(scaled, criterion, use_blocks=use_blocks), data, criterion)


@pytest.mark.spec("SPLIT-BEST", "SPLIT-TIES")
@given(classified((2, 3)), criteria, st.data())
def test_under_extreme_weights_the_stump_is_within_the_band(data, criterion, draws):
    weights = draws.draw(any_weights(len(data.y)))
    stump, heavy = (
        rb.stumps(criterion)(data.X, data.y)(weights, 0),
        weights / 1e11 > weights.max() / 1e20,
    )
    best = exact.best_stumps(data.X, data.y, weights, criterion, band=2e-12)
    heavy |= weights == weights.max()
    assert stump(data.X[heavy]).tolist() in [each.predict(data.X[heavy]) for each in best]


@pytest.mark.spec("SPLIT-TIES")
@pytest.mark.parametrize("learner", [rb.stumps(), rb.trees("error", 1)])
def test_a_tie_is_measured_from_the_best_and_not_along_a_chain(learner):
    X = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 1], [0, 1, 1]])
    fitted = learner(X, np.array([0, 1, 1, 1]))(np.array([0.5, 0.5, 0.7e-12, 0.7e-12]), 0)
    assert np.ravel(fitted.feature)[0] == 1


@pytest.mark.spec("TREE-LEAF")
@pytest.mark.parametrize("learner", [rb.stumps("gini"), rb.trees(max_depth=1)])
@pytest.mark.parametrize("side", [1, -1])
def test_a_side_of_tiny_weight_takes_its_own_heaviest_class(learner, side):
    X, y = side * np.array([[0.0], [0], [1], [1]]), np.array([0, 1, 0, 1])
    for weights, expected in (
        ([2, 1, 1e-30, 2e-30], [0, 0, 1, 1]),
        ([1, 1 + 1e-12, 1e-30, 1e-30 + 3e-42], [0, 0, 1, 1]),
        ([1, 1 + 3e-12, 1e-30, 1e-30 + 1e-42], [1, 1, 0, 0]),
    ):
        assert learner(X, y)(np.array(weights), 0)(X).tolist() == expected


@st.composite
def large(draw, sizes):
    """Rows enough for blocks to matter, with long runs, copied columns, gaps and zero weights."""
    random, n = np.random.RandomState(draw(st.integers(0, 2**32 - 1))), draw(sizes)
    levels = draw(st.lists(st.sampled_from([1, 2, 7, 200, 10**9]), min_size=1, max_size=6))
    X = np.floor(random.rand(n, len(levels)) ** draw(st.sampled_from([1, 4])) * levels)
    X[random.rand(*X.shape) < draw(st.sampled_from([0, 0, 0.05, 0.7]))] = math.nan
    signal = np.nan_to_num(X[:, -1] / levels[-1]) * draw(st.sampled_from([0, 1, 30]))
    y = (signal + random.randn(n) > np.median(signal) + draw(st.sampled_from([0, 1]))).astype(int)
    weights = draw(st.sampled_from([np.ones(n), random.randint(0, 3, n), random.rand(n) ** 9]))
    return Data(np.column_stack([X, X[:, -1], -X[:, 0]]), y, weights / 3)


@pytest.mark.spec("STUMP-BLOCKS")
@given(large(st.sampled_from([300, 700])), criteria, st.sampled_from([1, 2, 3]))
def test_the_block_search_finds_the_plain_sweeps_stump(data, criterion, n_threads):
    fast = search(data, criterion, use_blocks=True, n_threads=n_threads)
    plain = search(data, criterion, use_blocks=False)
    assert fast == replace(plain, gain=approx(plain.gain, abs=1e-12))
    assert fast == search(data, criterion, use_blocks=True)


@pytest.mark.compiled
@pytest.mark.spec("STUMP-BLOCKS")
@given(large(st.sampled_from([5_000, 30_000])), criteria)
def test_the_block_search_on_large_tables(data, criterion):
    plain = search(data, criterion, use_blocks=False)
    fast = rb.stumps(criterion)(data.X, data.y)(data.weights, 0)
    assert fast == replace(plain, gain=approx(plain.gain, abs=1e-12))


@pytest.mark.spec("TREE-GROW", "TREE-STOP", "TREE-LEAF", "SPLIT-BEST", "SPLIT-CRITERION")
@pytest.mark.parametrize("criterion", ["error", "gini", "entropy"])
@given(classified((2, 3, 5), zeros=True), limits)
def test_the_oracle_accepts_each_node_of_a_classification_tree(criterion, data, limits):
    tree = rb.trees(criterion, **limits)(data.X, data.y)(data.weights, 0)
    assert exact.judge_tree(nodes_of(tree), *data, criterion, **limits) == []


@pytest.mark.spec("TREE-GROW", "TREE-UNITS", "SPLIT-CRITERION")
@given(regressed(zeros=True), limits, st.data())
def test_the_oracle_accepts_each_node_of_a_regression_tree(data, limits, draws):
    y = draws.draw(st.just(data.y) | vectors(finite | st.sampled_from(EXTREMES), len(data.y)))
    tree = rb.regression_trees(**limits)(data.X, y)(data.weights, 0)
    nodes = nodes_of(tree)
    assert (
        exact.judge_tree(nodes, data.X, y, data.weights, "squared_error", band=2e-12, **limits)
        == []
    )


def grown_from_the_spec(data, criterion, n_drawn, seed, min_samples_leaf=1):
    """Yields (rows, split, value) for each node, depth first, from the oracle and the generator."""
    X, y, weights = data
    features, n_draws, pending = list(range(X.shape[1])), 0, [np.flatnonzero(weights)]
    while pending:
        rows, drawn, best = pending.pop(), [], []
        if len(set(y[rows])) > 1:
            for k in range(len(features)):
                if n_drawn and len(drawn) == n_drawn:
                    break
                if n_drawn:
                    other = k + int(exact.uniform(seed, n_draws) * (len(features) - k))
                    features[k], features[other], n_draws = (
                        features[other],
                        features[k],
                        n_draws + 1,
                    )
                drawn += [features[k]] * (len(np.unique(X[rows, features[k]])) > 1)
            best = exact.best_splits(
                X[rows],
                y[rows],
                weights[rows],
                criterion,
                features=drawn,
                min_samples_leaf=min_samples_leaf,
            )
        is_regression = criterion == "squared_error"
        value = (
            np.average(y[rows], weights=weights[rows])
            if is_regression
            else exact.heaviest(y[rows], weights[rows])[0]
        )
        yield rows, best[0] if best else None, value
        if best:
            left = np.array([best[0].goes_left(row) for row in X[rows]])
            pending += [rows[~left], rows[left]]


def assert_is_grown_from_the_spec(tree, data, criterion, n_drawn=0, seed=0, min_samples_leaf=1):
    (X, y, weights), pending, gains = data, [0], {}
    for rows, split, value in grown_from_the_spec(data, criterion, n_drawn, seed, min_samples_leaf):
        node = pending.pop()
        assert tree.value[node] == approx(value, abs=1e-12)
        assert tree.weight[node] == approx(weights[rows].sum() / weights.sum())
        assert tree.feature[node] == (-1 if split is None else split.feature)
        if split is None:
            assert set(tree.leaves(X[rows])) == {node}
            assert (
                tree.left[node],
                tree.threshold[node],
                tree.missing_left[node],
                tree.gain[node],
            ) == (0, 0, 0, 0)
            continue
        left = np.array([split.goes_left(row) for row in X[rows]])
        heavier_left = weights[rows] @ left >= weights[rows] @ ~left
        assert tree.threshold[node] == approx(float(split.threshold), rel=3e-16, abs=1e-323)
        assert tree.missing_left[node] == (
            heavier_left if split.missing_left is None else split.missing_left
        )
        costs = [
            exact.impurity(y[s], weights[s], criterion) for s in (rows, rows[left], rows[~left])
        ]
        gains[node] = float(costs[0] - costs[1] - costs[2]) / weights.sum()
        pending += [tree.left[node] + 1, tree.left[node]]
    found, expected = tree.gain[list(gains)], np.array(list(gains.values()))
    unit = expected.sum() / found.sum() if criterion == "squared_error" and found.any() else 1
    assert found * unit == approx(expected, abs=1e-12)
    assert np.array_equal(found == 0, expected < 1e-40)


@pytest.mark.spec("SPLIT-TIES", "SPLIT-MISSING", "TREE-PREDICT", "FOREST-DRAW", "TREE-IMPORTANCE")
@pytest.mark.parametrize("criterion", ["error", "gini", "entropy", "squared_error"])
@given(
    classified((2, 3, 4), zeros=True, max_features=4), st.integers(0, 4), seeds, st.integers(1, 2)
)
def test_a_tree_can_be_rebuilt_from_the_spec(criterion, data, n_drawn, seed, leaf):
    n_drawn = min(n_drawn, data.X.shape[1])
    options = {"max_features": n_drawn or None, "min_samples_leaf": leaf}
    is_regression = criterion == "squared_error"
    learner = rb.regression_trees(**options) if is_regression else rb.trees(criterion, **options)
    tree = learner(data.X, data.y)(data.weights * 0.1, seed)
    assert_is_grown_from_the_spec(tree, data, criterion, n_drawn, seed, leaf)


@pytest.mark.spec("TREE-GROW", "SPLIT-BEST")
@pytest.mark.parametrize("criterion", ["error", "gini", "entropy", "squared_error"])
@pytest.mark.parametrize("n_absent", [0, 9000])
def test_nodes_of_many_rows_and_of_sparse_ranks(criterion, n_absent):
    """Rows of weight 0 spread the ranks of the others, as the depths of a large tree do."""
    random = np.random.RandomState(1)
    n = 36 + n_absent
    X = (
        np.column_stack([random.randint(0, 3, n), random.permutation(n), random.randint(0, 4, n)])
        * 1.0
    )
    X[random.rand(*X.shape) < 0.1] = math.nan
    data = Data(X, random.randint(0, 3, n), np.append(random.randint(1, 4, 36), np.zeros(n_absent)))
    learner = rb.regression_trees() if criterion == "squared_error" else rb.trees(criterion)
    assert_is_grown_from_the_spec(learner(X, data.y)(data.weights, 0), data, criterion)


@pytest.mark.spec("TREE-STOP")
@pytest.mark.parametrize("y", [[1, 0, 0, 0, 0], [0, 0, 0, 0, 1]])
@pytest.mark.parametrize("learner", [rb.trees, rb.regression_trees])
def test_a_leaf_has_at_least_its_share_of_the_whole_weight(learner, y):
    def lightest(share):
        fit = learner(min_weight_fraction_leaf=share)(line(5), np.array(y))
        return fit(np.array([0.1, 0.2, 0.4, 0.2, 0.1]) * 7, 0).weight.min()

    assert [*map(lightest, (0, 0.1, 0.1 + 1e-11, 0.3, 0.5))] == approx([0.1, 0.1, 0.3, 0.3, 1])


@pytest.mark.spec("TREE-UNITS")
@given(
    regressed(), st.sampled_from([2.0**-1060, 2.0**-30, 3, 2.0**900]), st.sampled_from([0, 1e12])
)
def test_units_and_offset_change_no_split(data, unit, offset):
    plain, moved = (
        rb.regression_trees()(data.X, y)(data.weights, 0)
        for y in (data.y, (data.y + offset) * unit)
    )
    assert np.array_equal(plain.feature, moved.feature)
    assert np.array_equal(plain.threshold, moved.threshold)


@pytest.mark.spec("TREE-STOP", "TREE-LEAF", "TREE-UNITS", "SPLIT-THRESHOLD", "SPLIT-MISSING")
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1700000000], [1700000010], [1700000020], [1700000030]], [0, 0, 1, 1]),
        ([[1e-310], [3e-310]], [0, 1]),
        ([[1.0000000000000002], [1.0000000000000004]], [0, 1]),
        ([[-HUGE], [HUGE / 2], [HUGE]], [0, 1, 0]),
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]),
        ([[0], [1], [math.nan], [math.nan]], [0, 0, 1, 1]),
        (line(4), [1e-09, 1e-09, 3e-09, 3e-09]),
        (line(4), [1e200, 1e200, 3e200, 3e200]),
        (line(4), [HUGE, -HUGE, 5e-324, 0]),
        (line(3), [3.3, 3.3, 3.3]),
    ],
)
def test_awkward_values_are_fitted_exactly(X, y):
    assert rb.predict(rb.tree_regressor(X, y), X).tolist() == y
    if isinstance(y[0], int):
        assert rb.predict(rb.tree_classifier(X, y), X).tolist() == y


@pytest.mark.spec("TREE-UNITS", "TREE-STOP")
def test_huge_targets_are_cut_in_the_middle_and_constant_ones_are_not():
    assert rb.tree_regressor(line(4), [1e200, 1e200, 3e200, 3e200], 1).tree.threshold[0] == 1.5
    assert len(rb.tree_regressor(line(3), [3.3] * 3).tree.feature) == 1


@pytest.mark.spec("SPLIT-TIES")
def test_the_lowest_feature_wins_a_tie():
    assert rb.predict(rb.tree_classifier([[0, 0], [1, 1]], [0, 1]), [[0, 1]]) == [0]


@pytest.mark.compiled
@pytest.mark.spec("TREE-GROW")
def test_a_tree_may_be_as_deep_as_the_data_is_long():
    X, y = line(3000), np.arange(3000) % 2
    model = rb.tree_classifier(X, y)
    assert len(model.tree.feature) == 5999
    assert np.array_equal(rb.predict(model, X), y)
    assert "more splits" in str(rb.explain(model))


@pytest.mark.spec("TREE-PREDICT")
@given(classified((2, 3), zeros=True))
def test_a_trees_probabilities_are_its_leaves_shares(data):
    X, y, weights = data
    model = rb.tree_classifier(X, y, max_depth=1, sample_weight=weights)
    leaves = model.tree.leaves(X)
    sums = (leaves[:, None] == leaves) @ ((y[:, None] == model.classes) * weights[:, None])
    assert rb.predict_proba(model, X) == approx(sums / sums.sum(axis=1, keepdims=True))


@pytest.mark.spec("TREE-IMPORTANCE")
def test_importances_weigh_each_members_shares_by_its_say():
    X, y = noisy(40)
    model = rb.adaboost(X, y, 6, rb.trees(max_depth=2))
    gains = np.array(
        [
            [t.gain[t.feature == f].sum() for f in range(4)]
            for t in (r.hypothesis for r in model.rounds)
        ]
    )
    total = [r.alpha for r in model.rounds] @ (gains / gains.sum(axis=1, keepdims=True))
    assert rb.feature_importances(model) == approx(total / total.sum())
    stumps = rb.real_adaboost(X, y, 6)
    used = np.bincount([r.hypothesis.partition.feature for r in stumps.rounds], minlength=4)
    assert rb.feature_importances(stumps) == approx(used / 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rb.stumps("best"), "criterion is 'best'"),
        (lambda: rb.stumps(n_jobs=0), "n_jobs is 0"),
        (lambda: rb.trees("squared_error"), "criterion is 'squared_error'"),
        (lambda: rb.trees(max_depth=0), "max_depth is 0"),
        (lambda: rb.trees(min_samples_split=1), "min_samples_split is 1"),
        (lambda: rb.trees(min_samples_leaf=0), "min_samples_leaf is 0"),
        (lambda: rb.trees(min_weight_fraction_leaf=0.6), "min_weight_fraction_leaf is 0.6"),
        (lambda: rb.trees(max_features="all"), "max_features is 'all'"),
        (lambda: rb.trees(max_features=2)(line(2), [0, 1]), "max_features is 2"),
        (lambda: rb.trees()(line(2), [0.5, 1]), "learner is a classifier"),
        (lambda: rb.stumps()(line(2), ["a", "b"]), "learner is a classifier"),
        (lambda: rb.regression_trees()(line(2), [0, math.nan]), "y holds nan"),
        (lambda: rb.stumps()(line(2), [0, 1, 1]), "y has shape"),
        (lambda: rb.stumps()(line(0), []), "y has shape"),
        (lambda: rb.stumps()([0, 1], [0, 1]), "X has shape"),
        (lambda: rb.stumps()(np.zeros((2, 0)), [0, 1]), "X has shape"),
        (lambda: rb.stumps()(line(2), [0, 1])([1], 0), "weights has shape"),
        (lambda: rb.trees()(line(2), [0, 1])([1], 0), "weights has shape"),
        (lambda: rb.trees()(line(2), [0, 1])([1, 1], -1), "seed is -1"),
        (lambda: rb.stumps()([[0, 0], [0, 1]], [0, 1])([1, 1], 0)(line(2)), "X has shape"),
        (lambda: rb.trees()([[0, 0], [0, 1]], [0, 1])([1, 1], 0)(line(2)), "X has shape"),
    ],
)
def test_bad_input_never_reaches_a_kernel(call, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        call()
