"""Chapter 2: stumps against the oracle, and each fast path against the plain sweep."""

import gc
import math
import multiprocessing
import os
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from strategies import Data, any_weights, classified, criteria, line, noisy

import refboost as rb
from refboost import exact
from refboost.learners.protocol import by_columns
from refboost.learners.stump import kernel, presorting, shortcuts, threads
from refboost.learners.stump import search as two_classes
from refboost.learners.stump.learner import _root_of
from refboost.learners.stump.threads import Threads
from refboost.learners.subsets import Subset
from refboost.numerics.jit import CRITERIA

EACH_CRITERION = pytest.mark.parametrize("criterion", CRITERIA)
PATHS = {  # the sizes from which blocks are used, and from which the screen and the chunks are
    "plain": (math.inf, math.inf),
    "blocks": (0, math.inf),
    "screen": (math.inf, 0),
    "both": (0, 0),
    "fine blocks": (0, math.inf),
}
random_states = st.integers(0, 2**32 - 1).map(np.random.RandomState)


def search(data, criterion, path="plain", levels=(), **options):
    rows, cells = PATHS[path]
    learner = replace(rb.stumps(criterion, **options), levels=tuple(levels))
    with (
        mock.patch.multiple(presorting, ROWS_FOR_BLOCKS=rows, CELLS_FOR_SCREEN=cells),
        mock.patch.object(presorting, "ROWS_FOR_FINE_BLOCKS", 0 if "fine" in path else math.inf),
        mock.patch.object(threads, "CELLS_FOR_THREADS", 0),
        mock.patch.multiple(two_classes, ROWS_FOR_CHUNKS=cells, FEW_STRETCHES=0),
    ):
        return learner(data.X, data.y)(data.weights, 0)


def roughly(stump):
    """Equal to stumps whose sums were taken in another order."""
    left, right = (
        tuple((label, approx(share, abs=1e-8)) for label, share in side)
        for side in (stump.left_shares, stump.right_shares)
    )
    gain, gap = approx(stump.gain, abs=1e-12), approx(stump.gap, rel=2e-7)
    shares = {"left_shares": left, "right_shares": right}
    return replace(stump, gain=gain, gap=gap, left_weight=approx(stump.left_weight), **shares)


def assert_is_the_oracles(stump, data, criterion, **options):
    (X, y, weights), present = data, data.weights > 0
    best = exact.best_stumps(X, y, weights, criterion, **options)[0]
    split, K = best.split, y.max() + 1
    left = np.array([split is None or split.goes_left(row) for row in X])
    assert (stump.left, stump.right) == (best.left, best.right)
    assert np.array_equal(stump.leaves(X)[present] == 0, left[present])
    sums = np.array([np.bincount(y, weights * (left == side), K) for side in left[present]])
    shares = stump.shares(X[present], K)
    assert shares == approx(sums / sums.sum(axis=1, keepdims=True), abs=1e-13)
    assert np.array_equal(shares > 0, sums > 0)
    assert all(share > 0 for _, share in stump.left_shares + stump.right_shares)
    if split is None:
        own = {"left_shares": stump.left_shares, "right_shares": stump.left_shares}
        assert stump == rb.Stump(None, math.inf, best.left, best.left, True, 0, **own)
        return
    assert stump.feature == split.feature
    if isinstance(split, exact.SubsetSplit):
        assert (stump.subset, stump.threshold, stump.gap) == (split[1:3], 0, 0)
    else:
        assert stump.subset is None
        assert stump.threshold == approx(float(split.threshold), rel=3e-16, abs=1e-323)
        values = X[present & ~np.isnan(X[:, split.feature]), split.feature].tolist()
        nearest = min(abs(value - stump.threshold) for value in values)
        expected = 0 if split.threshold == math.inf else nearest
        assert stump.gap == (approx(expected) if K > 2 and "levels" in options else expected)
    assert stump.left_weight == approx(weights @ left / weights.sum())
    heavier_left = weights @ left >= weights @ ~left
    assert stump.missing_left is bool(
        heavier_left if split.missing_left is None else split.missing_left
    )
    costs = [exact.impurity(y[s], weights[s], criterion) for s in (present, left, ~left)]
    assert stump.gain == approx(float(costs[0] - costs[1] - costs[2]) / weights.sum(), abs=1e-13)
    assert stump.gain == 0 or stump.gain > 1e-12


@pytest.mark.spec("SPLIT-BEST", "SPLIT-TIES", "SPLIT-CRITERION", "SPLIT-MISSING", "STUMP-ERROR")
@EACH_CRITERION
@given(classified((2, 2, 3, 4), zeros=True))
def test_the_stump_is_the_first_of_the_oracles(criterion, data):
    assert_is_the_oracles(rb.stumps(criterion)(data.X, data.y)(data.weights, 0), data, criterion)


@pytest.mark.spec("SPLIT-BEST", "SPLIT-TIES", "STUMP-BLOCKS", "STUMP-SCREEN", "SPLIT-MISSING")
@EACH_CRITERION
@pytest.mark.parametrize(("path", "K"), [("plain", 2), ("screen", 2), ("both", 2), ("plain", 3)])
def test_many_tiny_tables_with_gaps_and_ties(criterion, path, K):
    random = np.random.RandomState(list(PATHS).index(path))
    for n in [0, 1, 2, 3, 4, 5, 14] * 12:
        X = random.choice([0, 1, 2, 3, math.nan], (n + K, 3), p=[0.25, 0.2, 0.2, 0.15, 0.2])
        weights = np.append(random.randint(0, 3, n + K - 1), 1.0)
        data = Data(X, random.permutation(np.append(range(K), random.randint(0, K, n))), weights)
        scaled = data._replace(weights=weights * 0.1)  # so that sums round
        assert_is_the_oracles(search(scaled, criterion, path), data, criterion)


@pytest.mark.spec("SPLIT-BEST", "SPLIT-TIES")
@given(classified((2, 3)), criteria, st.sampled_from(list(PATHS)), st.data())
def test_under_extreme_weights_the_stump_is_within_the_band(data, criterion, path, draws):
    weights = draws.draw(any_weights(len(data.y)))
    stump = search(data._replace(weights=weights), criterion, path)
    heavy = (weights / 1e11 > weights.max() / 1e20) | (weights == weights.max())
    best = exact.best_stumps(data.X, data.y, weights, criterion, band=2e-12)
    assert stump(data.X[heavy]).tolist() in [each.predict(data.X[heavy]) for each in best]
    assert stump.shares(data.X, 3).sum(axis=1) == approx(1)


@pytest.mark.spec("TREE-LEAF")
@pytest.mark.parametrize("light", [1e-30, 1e-11, 1e-7, 1e-4])
def test_the_shares_of_a_light_side_keep_their_digits(light):
    data = Data(line(4) // 2, np.array([0, 1, 0, 1]), np.array([0.7, 0.1, light, 2 * light]))
    assert search(data, "gini").right_shares == ((0, approx(1 / 3, 1e-11)), (1, approx(2 / 3)))


@st.composite
def large(draw, sizes, n_classes=2):
    """Rows enough for blocks to matter, with long runs, copied columns, gaps and zero weights."""
    random, n = draw(random_states), draw(sizes)
    levels = draw(st.lists(st.sampled_from([1, 2, 7, 200, 10**9]), min_size=1, max_size=6))
    X = np.floor(random.rand(n, len(levels)) ** draw(st.sampled_from([1, 4, 40])) * levels)
    X *= random.choice([-1, 1], X.shape) if draw(st.booleans()) else 1
    X[random.rand(*X.shape) < draw(st.sampled_from([0, 0, 0.05, 0.7]))] = math.nan
    signal = np.nan_to_num(X[:, -1] / levels[-1]) * draw(st.sampled_from([0, 1, 30]))
    shares = np.arange(1, n_classes) / n_classes
    y = np.digitize(signal + random.randn(n), np.quantile(signal, shares) + shares - random.rand())
    weights = draw(st.sampled_from([np.ones(n), random.randint(0, 3, n), random.rand(n) ** 9]))
    return Data(np.column_stack([X, X[:, -1], -X[:, 0]]), y, weights / 3)


@pytest.mark.spec("STUMP-BLOCKS", "STUMP-SCREEN")
@given(large(st.sampled_from([40, 300])), criteria, st.sampled_from([1, 2, 3]))
def test_the_fast_paths_find_the_plain_sweeps_stump(data, criterion, n_jobs):
    plain, blocks = search(data, criterion), search(data, criterion, "blocks")
    assert blocks == roughly(plain)
    assert search(data, criterion, "screen", n_jobs=n_jobs) == plain
    assert search(data, criterion, "both", n_jobs=n_jobs) == blocks


@pytest.mark.compiled
@pytest.mark.spec("STUMP-BLOCKS", "STUMP-SCREEN")
@given(large(st.sampled_from([5_000, 30_000])), criteria)
def test_the_fast_paths_on_large_tables(data, criterion):
    fast = rb.stumps(criterion)(data.X, data.y)(data.weights, 0)
    assert fast == roughly(search(data, criterion))


@pytest.mark.spec("STUMP-CLASSES")
@given(
    st.sampled_from([3, 9]).flatmap(lambda K: large(st.just(90), K)), criteria, st.integers(1, 3)
)
def test_a_stump_of_many_classes_is_the_tree_of_depth_1(data, criterion, n_jobs):
    data.y[:3] = 2, 0, 1
    stump = search(data, criterion, n_jobs=n_jobs)
    root = _root_of(rb.trees(criterion, 1)(data.X, data.y)(data.weights, 0))
    assert stump == roughly(root)
    assert stump.gain == root.gain or not data.weights.all()


def problem(X, y, criterion="error"):
    arguments = by_columns(X), y, CRITERIA[criterion], np.zeros(X.shape[1], int), "auto"
    return two_classes.two_class_problem(*arguments, Threads(1))


@pytest.mark.spec("STUMP-BLOCKS")
@EACH_CRITERION
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_block_search_sweeps_few_rows(criterion, digits):
    X, y = noisy(1500)
    prepared = problem(np.round(X[:, ::-1] * 3, digits), y, criterion)
    where = two_classes._candidates(prepared, np.full(1500, 7.0), 1e-12)[0].where
    assert len(where) <= (1 if digits == 0 else 20)
    assert set(where[:, 0]) == {0}


@pytest.mark.spec("STUMP-BLOCKS")
@EACH_CRITERION
@pytest.mark.parametrize("seed", range(3))
def test_chunks_bound_a_stretch_closely_from_both_sides(criterion, seed):
    random = np.random.RandomState(seed)
    X, weights = np.round(random.randn(499, 3) * [1e6, 1e6, 9]), random.rand(499)
    y = (X[:, 0] / 1e6 + X[:, 2] / 9 + random.randn(499) > 0).astype(int)
    X[random.rand(499, 3) < np.outer(y ^ seed % 2, [0.2, 0, 0.2])] = math.nan
    prepared, (bounds, to_beat) = problem(X, y, criterion), np.empty((2, 3))
    weights.flags.writeable = False
    stretches, *sums = found = two_classes._candidates(prepared, weights, 1e-12)
    arguments = prepared.ordered.entries, weights, stretches, *sums, prepared.criterion
    shortcuts.tighten_bounds(*arguments, bounds, to_beat)
    gains = np.array([search(Data(X[:, [f]], y, weights), criterion).gain for f in range(3)])
    least = kernel.unsplit_cost(prepared.criterion, *sums[1][0]) - gains * weights.sum()
    assert ((least - 20 < bounds) & (bounds < least + 1e-9) & (least < to_beat + 1e-9)).all()
    assert (to_beat < least + 6)[:2].all()
    kept = two_classes._tightened(prepared, found, weights, 1e-12).stretches.where[:, 0]
    assert (gains.argmax() in kept, 1 in kept) == (True, False)


@pytest.mark.spec("STUMP-BLOCKS")
def test_blocks_are_even_and_end_where_a_value_ends():
    X = np.column_stack([np.arange(1270.0), np.repeat([0.0, 1, 2], [4, 1262, 4])])
    blocks = problem(X, np.arange(1270) % 2).ordered.blocks
    assert set(np.diff(blocks.edges[0])) == {10}
    assert np.unique(blocks.edges[1], return_counts=True)[1].tolist() == [1, 63, 63, 1]
    assert blocks.has_cuts.sum(axis=1).tolist() == [127, 0]
    assert blocks.codes.dtype == np.uint8


def test_a_stumps_gain_goes_to_its_own_feature():
    assert rb.Stump(1, 0.5, -1, 1, gain=0.25).gains(3).tolist() == [0, 0.25, 0]


@pytest.mark.spec("STUMP-BLOCKS")
def test_every_block_and_every_feature_can_hold_the_best_cut():
    for cut in (1, 2, 3, 300, 506, 507):
        data = Data(line(508), (np.arange(508) >= cut).astype(int), np.ones(508))
        for path in ("blocks", "fine blocks"):
            assert search(data, "error", path).threshold == cut - 0.5
    X = np.random.RandomState(0).rand(127, 9)
    for f in range(9):
        data = Data(X, (X[:, f] > 0.5).astype(int), np.ones(127))
        assert search(data, "error", "blocks").feature == f


@pytest.mark.spec("STUMP-BLOCKS", "STUMP-SCREEN")
@pytest.mark.parametrize(
    ("rows", "zeros", "features", "blocks", "screened"),
    [
        (499, 0, 61, False, 0),
        (499, 0, 62, False, 61),
        (500, 0, 62, True, 0),
        (500, 251, 61, True, 60),
        (3000, 2401, 11, True, 0),
        (3000, 2402, 11, True, 10),
    ],
)
def test_when_blocks_and_the_screen_are_used(rows, zeros, features, blocks, screened):
    column = np.maximum(line(rows) - zeros + 1, 0)
    data = problem(np.tile(column, features), np.arange(rows) % 2).ordered
    assert (data.blocks is not None, len(data.skips)) == (blocks, screened)
    assert len(data.unscreened) == features - screened


@pytest.mark.spec("STUMP-SCREEN")
@EACH_CRITERION
def test_the_screen_gives_each_features_least_cost_and_keeps_only_the_best(criterion):
    random = np.random.RandomState(0)
    X = random.choice([-2, -1, 0, 1, 2, math.nan], (20, 12), p=[0.1, 0.1, 0.45, 0.1, 0.1, 0.15])
    y, weights = random.randint(0, 2, 20), random.rand(20)
    with mock.patch.object(presorting, "CELLS_FOR_SCREEN", 0):
        prepared = problem(X, y, criterion)
    data, costs, totals = prepared.ordered, np.empty(11), np.bincount(y, weights)
    weights.flags.writeable = False
    shortcuts.screen(data.entries, data.skips, weights, *totals, prepared.criterion, costs)
    gains = [search(Data(X[:, [f]], y, weights), criterion).gain for f in range(1, 12)]
    unsplit = kernel.unsplit_cost(prepared.criterion, *totals)
    assert np.maximum(unsplit - costs, 0) / weights.sum() == approx(gains)
    stretches = two_classes._candidates(prepared, weights, 1e-12)[0]
    assert stretches.where[:, 0].tolist() == [0, 1 + np.argmax(gains)]


@pytest.mark.parametrize(
    ("count", "n_items", "n_cells", "sizes"),
    [(1, 5, 10**9, [5]), (2, 5, 399_999, [5]), (2, 5, 400_000, [2, 3]), (9, 3, 10**9, [1] * 3)],
)
def test_threads_share_large_work_and_end_with_their_owner(count, n_items, n_cells, sizes):
    team, seen, together = Threads(count), [], threading.Barrier(len(sizes), timeout=60)

    def work(items):
        together.wait()
        seen.append((range(n_items)[items], threading.current_thread()))

    for _ in range(2):
        team.share(work, n_items, n_cells)
    slices = sorted({items for items, _ in seen}, key=min)
    assert ([len(s) for s in slices], [i for s in slices for i in s]) == (sizes, [*range(n_items)])
    others = {thread for _, thread in seen} - {threading.current_thread()}
    assert len(sizes) - 1 <= len(others) <= count - 1
    del team
    gc.collect()
    for thread in others:
        thread.join(60)
        assert not thread.is_alive()


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Threads(2).share(lambda items: 1 / (items.start - 1), 2, 10**9)


def test_minus_one_job_is_a_thread_for_each_core(monkeypatch):
    for cores, expected in ((3, 3), (None, 1)):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        assert (rb.stumps(n_jobs=-1).n_jobs, rb.stumps().n_jobs) == (expected, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_one_prepared_search_serves_several_callers_and_a_fork(monkeypatch, n_classes):
    monkeypatch.setattr(threads, "CELLS_FOR_THREADS", 0)
    X, y = noisy(500, n_classes)
    alone, shared = (rb.stumps("gini", n_jobs=n_jobs)(X, y) for n_jobs in (1, 2))
    weights = np.random.RandomState(0).rand(4, 500) ** 9
    expected = [alone(each, 0) for each in weights]
    with ThreadPoolExecutor(2) as callers:
        assert list(callers.map(shared, weights, range(4))) == expected
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(shared(weights[0], 0) != expected[0]), daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0


@st.composite
def categorical(draw, n_classes):
    """Data and its levels. A column of 9 levels is guarded, however few of them occur."""
    random, n, K = draw(random_states), draw(st.integers(4, 14)), draw(n_classes)
    levels = draw(st.lists(st.sampled_from([0, 1, 2, 5, 8, 9]), min_size=1, max_size=3).filter(any))
    X = np.column_stack([random.choice(random.choice(k or 3, 5), n) for k in levels]).astype(float)
    y = np.where(
        random.rand(n) < draw(st.sampled_from([0, 0.9])), X[:, -1], random.randint(9, size=n)
    )
    X[random.rand(*X.shape) < draw(st.sampled_from([0, 0.3]))] = math.nan
    weights = draw(st.sampled_from([np.ones(n), random.randint(0, 4, n) * 1.0]))
    y[:K], weights[0] = range(K), 1
    return Data(X, y.astype(int) % K, weights), levels


@pytest.mark.spec("SPLIT-SUBSET", "SPLIT-GUARD", "SPLIT-TIES", "SPLIT-MISSING")
@EACH_CRITERION
@pytest.mark.parametrize("categories", ["auto", "subsets"])
@given(categorical(st.sampled_from([2, 2, 2, 3])))
def test_a_stump_on_categories_is_the_first_of_the_oracles(criterion, categories, case):
    data, options = case[0], {"levels": case[1], "categories": categories}
    stump = search(data._replace(weights=data.weights * 0.1), criterion, **options)
    assert_is_the_oracles(stump, data, criterion, **options)


@pytest.mark.spec("SPLIT-SUBSET")
@given(categorical(st.sampled_from([2, 3])), criteria, random_states)
def test_renaming_levels_changes_no_prediction_without_a_tie(case, criterion, random):
    data, levels = case
    data = data._replace(weights=random.rand(len(data.y)))
    new = np.column_stack([random.randint(-1, k or 3, 40) for k in levels]).astype(float)
    tables = np.vstack([data.X, new]), np.vstack([data.X, new])
    for f in np.flatnonzero(levels):
        is_level = tables[0][:, f] >= 0
        tables[1][is_level, f] = random.permutation(levels[f])[tables[0][is_level, f].astype(int)]
    one, other = (
        search(data._replace(X=X[: len(data.y)]), criterion, levels=levels)(X) for X in tables
    )
    if len(exact.best_stumps(*data, criterion, levels=levels, band=1e-9)) == 1:
        assert one.tolist() == other.tolist()


@pytest.mark.spec("SPLIT-SUBSET")
def test_a_stump_sends_a_set_of_levels_one_way_and_the_unseen_to_the_heavier_side():
    data = Data(line(4), np.array([0, 1, 0, 1]), np.array([1, 2, 1, 1.0]))
    stump = search(data, "error", levels=[5])
    assert stump.subset == Subset((0, 2), go_left=True)
    assert stump([[0], [1], [2], [3], [4], [-1], [math.nan]]).tolist() == [0, 1, 0, 1, 1, 1, 1]
    only_gaps = rb.Stump(0, 0.0, 5, 7, False, subset=Subset((), go_left=False))
    assert only_gaps([[0], [-1], [math.nan]]).tolist() == [5, 5, 7]
    for levels in ((-1,), (1, 1), (2, 1)):
        with pytest.raises(ValueError, match="^A stump's subset needs"):
            replace(stump, subset=Subset(levels, go_left=True))


@pytest.mark.spec("SPLIT-GUARD")
@pytest.mark.parametrize(
    ("first", "n_levels", "categories", "listed"),
    [
        (1, 9, "auto", 2),
        (1 + 1e-6, 9, "auto", 2),  # the ratio is 2 less a quarter of a band,
        (1 + 1e-5, 9, "auto", 1),  # and here less 25 quarters
        (2, 8, "auto", 2),
        (2, 9, "subsets", 2),
    ],
)
def test_the_guard_lets_subsets_through_from_a_ratio_of_2(first, n_levels, categories, listed):
    data = Data(line(8) // 2, np.array([0, 0, 1, 1] * 2), np.array([first] + [1] * 7) * 0.1)
    stump = search(data, "gini", levels=[n_levels], categories=categories)
    assert len(stump.subset.levels) == listed


@pytest.mark.spec("SPLIT-TIES", "SPLIT-SUBSET")
@pytest.mark.parametrize("scale", [0.001, 1000])
@pytest.mark.parametrize("levels", [(2, 0), (0, 2), (2, 2)])
def test_the_band_holds_between_the_two_kinds_of_feature(levels, scale):
    X, y = np.array([[0, 0], [1, 1], [0, 1], [1, 1]]), np.array([0, 1, 1, 1])
    for gap, feature in ((0.9e-12, 0), (1.1e-12, 1)):
        data = Data(X, y, scale * np.array([0.5, 0.25, gap, 0.25]))
        assert search(data, "error", levels=levels).feature == feature


@pytest.mark.parametrize("cell", [-1, 0.5, 2, math.inf])
def test_a_training_cell_must_be_a_level(cell):
    with pytest.raises(ValueError, match="level"):
        search(Data(np.array([[0], [cell]]), np.arange(2), np.ones(2)), "gini", levels=[2])


def test_a_stump_without_shares_gives_all_to_each_sides_label():
    assert rb.Stump(0, 0.5, 1, -1).shares(line(2), 2).tolist() == [[0, 1], [1, 0]]


@pytest.mark.compiled
@pytest.mark.spec("SPLIT-SUBSET")
def test_memory_does_not_grow_with_rows_times_levels():
    x = np.random.RandomState(0).randint(0, 20_000, 200_000)
    X, y, learner = x[:, None] * 1.0, x % 3 // 2, replace(rb.stumps(), levels=(20_000,))
    learner(X[:9], y[:9])(np.ones(9), 0)  # compiling has its own memory
    tracemalloc.start()
    predictions = learner(X, y)(np.ones(len(y)), 0)(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(predictions, y)
    assert peak < 8 * X.nbytes
