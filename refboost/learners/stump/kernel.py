"""The exact search for the best two-class stump.

`sweep` and `first_best_cut` are the definition: walk along sorted rows, score every cut, and take
the first that ties with the best. Given whole columns, they are the plain sweep. On large data,
`screen` first finds the few features, and `promising_blocks` the few stretches of them, where a cut
can still win or tie. `rate_subsets` does for the levels of a category what `sweep` does for rows.

`neg` and `pos` are the weights of the two classes. Each feature has its own `totals` of them,
summed in the order of its own sweep. A side without a class is then left exactly 0 of it, and not a
remainder δ, whose entropy of δ·ln(1/δ) would be enough to break a tie.
"""

import inspect
import math
from typing import NamedTuple

from refboost._base import Array, Floats
from refboost.numerics.jit import ERROR, GINI, kernel, subroutine

# An entry of a sorted column is a row's number with two flags, so that a sweep reads only weights.
ROW = 2**30 - 1
IS_POS = 2**30
IS_LAST = 2**31  # of the rows with its value, so that a threshold fits behind it


class Stretches(NamedTuple):
    """Runs of sorted rows to sweep, in the order of the tie rule."""

    where: Array  # (stretches, 3): feature, start, stop
    before: Floats  # (stretches, 2): neg and pos of the column's rows before the start


@subroutine
def impurity(criterion: int, neg: float, pos: float) -> float:
    """The weight of one side times its Gini index or entropy.

    Spec: SPLIT-CRITERION
    """
    if neg <= 0 or pos <= 0:
        return 0.0
    if criterion == GINI:
        return 2 * neg * (pos / (neg + pos))
    return -neg * math.log(neg / (neg + pos) + 5e-324) - pos * math.log(pos / (neg + pos) + 5e-324)


@subroutine
def cost(criterion: int, left_neg: float, left_pos: float, neg: float, pos: float) -> float:
    """What a cut costs, from the class weights on its left and in all.

    Spec: SPLIT-CRITERION, STUMP-ERROR
    """
    right_neg, right_pos = neg - left_neg, pos - left_pos
    if criterion == ERROR:
        plus_left, minus_left = left_neg + right_pos, left_pos + right_neg
        return plus_left if plus_left < minus_left else minus_left
    return impurity(criterion, left_neg, left_pos) + impurity(criterion, right_neg, right_pos)


_impurity = inspect.unwrap(impurity)


def unsplit_cost(criterion: int, neg: float, pos: float) -> float:
    """What the better constant costs. Python runs this itself, which saves compiling it."""
    return min(neg, pos) if criterion == ERROR else _impurity(criterion, neg, pos)


@subroutine
def moved(entry: int, weights: Floats, neg: float, pos: float) -> tuple[float, float]:
    """A side's neg and pos, once the entry's row has joined it."""
    weight = weights[entry & ROW]
    as_pos = weight * ((entry & IS_POS) != 0)
    return neg + (weight - as_pos), pos + as_pos


@subroutine
def sweep(
    entries: Array, weights: Floats, from_neg: float, from_pos: float, neg: float, pos: float,
    criterion: int, good_enough: float,
) -> tuple[float, int, float, float]:  # fmt: skip
    """Move the entries to the left one by one. Give the least cost of a cut behind one of them.

    At a cut that is good enough, stop and give its cost, its place and the weights on its left.

    Spec: SPLIT-BEST
    """
    least = math.inf
    moved_neg = moved_pos = 0.0  # from 0, so that a block's rows sum as they did in `sum_blocks`
    for i in range(len(entries)):
        moved_neg, moved_pos = moved(entries[i], weights, moved_neg, moved_pos)
        left_neg, left_pos = from_neg + moved_neg, from_pos + moved_pos
        here = cost(criterion, left_neg, left_pos, neg, pos) if entries[i] & IS_LAST else math.inf
        least = here if here < least else least
        if here <= good_enough and moved_neg + moved_pos > 0:
            return here, i, left_neg, left_pos
    return least, -1, 0.0, 0.0


@kernel
def sum_columns(
    entries: Array, where: Array, weights: Floats, missing: Floats, totals: Floats
) -> None:
    """Neg and pos of the missing rows and of all rows, for stretches that are whole columns."""
    for k in range(len(where)):
        f, neg, pos = where[k, 0], 0.0, 0.0
        for i in range(entries.shape[1]):
            if i == where[k, 2]:  # the missing rows are summed by themselves
                totals[f, 0], totals[f, 1], neg, pos = neg, pos, 0.0, 0.0
            neg, pos = moved(entries[f, i], weights, neg, pos)
        if where[k, 2] < entries.shape[1]:
            missing[f, 0], missing[f, 1] = neg, pos
        totals[f, 0] += neg
        totals[f, 1] += pos


@kernel
def first_best_cut(
    entries: Array, n_present: Array, weights: Floats, stretches: Stretches, missing: Floats,
    totals: Floats, criterion: int, least: float, band: float, costs: Floats,
) -> tuple[tuple[int, int, int, bool, float, float, float], float]:  # fmt: skip
    """The first cut within the band of the least cost, and that cost, which starts at `least`.

    A cut is its feature (−1 for none), the places of the rows on both sides, whether missing values
    go left, its cost, and neg and pos on the left. Pass 0 finds each stretch's least cost. Pass 1
    goes back for the first cut that ties.

    Spec: SPLIT-BEST, SPLIT-TIES, SPLIT-MISSING
    """
    found = (-1, 0, 0, False, 0.0, 0.0, 0.0)
    for looking_for_tie in range(2):
        good_enough = least + band if looking_for_tie else -math.inf
        for k in range(len(costs)):
            if not looking_for_tie:
                costs[k] = math.inf
            elif costs[k] > good_enough or found[0] >= 0:
                continue
            f, start, stop = stretches.where[k, 0], stretches.where[k, 1], stretches.where[k, 2]
            has_missing = missing[f, 0] + missing[f, 1] > 0
            for missing_left in range(1 if has_missing else 0, -1, -1):
                here, i, left_neg, left_pos = sweep(
                    entries[f, start:stop], weights,
                    stretches.before[k, 0] + missing_left * missing[f, 0],
                    stretches.before[k, 1] + missing_left * missing[f, 1],
                    totals[f, 0], totals[f, 1], criterion, good_enough,
                )  # fmt: skip
                costs[k] = here if here < costs[k] else costs[k]
                least = here if here < least and not looking_for_tie else least
                if i < 0:
                    continue
                low, high = start + i, start + i + 1  # rows of weight 0 give no threshold
                while weights[entries[f, low] & ROW] == 0:
                    low -= 1
                while high < n_present[f] and weights[entries[f, high] & ROW] == 0:
                    high += 1
                has_right_side = high < n_present[f] or (has_missing and not missing_left)
                if has_right_side and (found[0] < 0 or low < found[1]):
                    found = (f, low, high, missing_left == 1, here, left_neg, left_pos)
    return found, least


@kernel
def screen(
    entries: Array, skips: Array, weights: Floats, neg: float, pos: float, criterion: int,
    costs: Floats,
) -> None:  # fmt: skip
    """The least cost of each feature, up to rounding, in one pass that skips a run of equal values.

    A cut costs the same from either side. So the rows below the run are moved from the lowest up,
    and those above it from the highest down. Each row of `skips` has a feature, its run's start and
    stop, and the number of its values that are present.

    Spec: STUMP-SCREEN
    """
    for k in range(len(skips)):
        column, n_present = entries[skips[k, 0]], skips[k, 3]
        least, missing_neg, missing_pos = math.inf, 0.0, 0.0
        for entry in column[n_present:]:
            missing_neg, missing_pos = moved(entry, weights, missing_neg, missing_pos)
        for with_missing in range(2 if n_present < len(column) else 1):
            side_neg, side_pos = with_missing * missing_neg, with_missing * missing_pos
            for entry in column[: skips[k, 1]]:
                side_neg, side_pos = moved(entry, weights, side_neg, side_pos)
                if entry & IS_LAST:
                    here = cost(criterion, side_neg, side_pos, neg, pos)
                    least = here if here < least else least
            side_neg, side_pos = with_missing * missing_neg, with_missing * missing_pos
            for entry in column[skips[k, 2] - 1 : n_present][::-1]:
                if entry & IS_LAST:
                    here = cost(criterion, side_neg, side_pos, neg, pos)
                    least = here if here < least else least
                side_neg, side_pos = moved(entry, weights, side_neg, side_pos)
        costs[k] = least


@kernel
def promising_blocks(
    features: Array, sums: Floats, edges: Array, has_cuts: Array, criterion: int, band_share: float,
    totals: Floats, found: Stretches, bounds: Floats,
) -> tuple[int, float]:  # fmt: skip
    """List blocks with a lower bound on their cuts. Give their number, and the highest bound at
    which a cut may still tie with the best.

    Each block's end is a real candidate, so the cheapest end is a cost to beat. Inside a block, the
    left side's (neg, pos) stays in a rectangle. Every cost is concave, so a corner bounds it.

    Spec: STUMP-BLOCKS
    """
    count, last = 0, sums.shape[1] - 1  # the last block holds the missing values
    to_beat, room = math.inf, 0.0
    for k in range(len(features)):
        f, neg, pos, left_neg, left_pos = features[k], 0.0, 0.0, 0.0, 0.0
        for block in range(last + 1):
            neg, pos = neg + sums[k, block, 0], pos + sums[k, block, 1]
        totals[f, 0], totals[f, 1] = neg, pos
        if k == 0:  # the second band allows for rounding in the bound
            to_beat, room = cost(criterion, 0.0, 0.0, neg, pos), 2 * band_share * (neg + pos)
        for block in range(last):
            block_neg, block_pos = sums[k, block, 0], sums[k, block, 1]
            if block_neg + block_pos == 0:
                continue
            bound = math.inf
            for missing_left in range(2 if sums[k, last, 0] + sums[k, last, 1] > 0 else 1):
                from_neg = left_neg + missing_left * sums[k, last, 0]
                from_pos = left_pos + missing_left * sums[k, last, 1]
                to_neg, to_pos = from_neg + block_neg, from_pos + block_pos
                at_end = cost(criterion, to_neg, to_pos, neg, pos)
                to_beat, bound = min(to_beat, at_end), min(bound, at_end)
                if has_cuts[f, block]:
                    bound = min(bound, cost(criterion, from_neg, from_pos, neg, pos))
                    bound = min(bound, cost(criterion, from_neg, to_pos, neg, pos))
                    bound = min(bound, cost(criterion, to_neg, from_pos, neg, pos))
            if bound <= to_beat + room:
                found.where[count, 0] = f
                found.where[count, 1], found.where[count, 2] = edges[f, block], edges[f, block + 1]
                found.before[count, 0], found.before[count, 1] = left_neg, left_pos
                bounds[count] = bound
                count += 1
            left_neg += block_neg
            left_pos += block_pos
    return count, to_beat + room


@kernel
def rate_subsets(
    sums: Floats, starts: Array, one_by_one: Array, criterion: int, costs: Floats
) -> None:
    """The cost of sending each level left: with all that come before it, or else alone.

    `sums` has neg and pos for the levels of one feature after another, and `starts` parts them.

    Spec: SPLIT-SUBSET
    """
    for k in range(len(one_by_one)):
        neg = pos = left_neg = left_pos = 0.0
        for level in range(starts[k], starts[k + 1]):
            neg, pos = neg + sums[level, 0], pos + sums[level, 1]
        for level in range(starts[k], starts[k + 1]):
            first = level if one_by_one[k] else starts[k]
            if level == first:
                left_neg = left_pos = 0.0
            left_neg, left_pos = left_neg + sums[level, 0], left_pos + sums[level, 1]
            takes_all = first == starts[k] and level + 1 == starts[k + 1]
            costs[level] = math.inf if takes_all else cost(criterion, left_neg, left_pos, neg, pos)
