"""The exact search for the best two-class stump.

`sweep` and `first_best_cut` are the definition: walk along sorted rows, score every cut, and take
the first that ties with the best. Given whole columns, they are the plain sweep. On large data,
`sum_blocks` and `promising_blocks` first find the few stretches where a cut can still win or tie.

`neg` and `pos` are the weights of the two classes. Each feature has its own `totals` of them,
summed in the order of its own sweep. A side without a class is then left exactly 0 of it, and not a
remainder δ, whose entropy of δ·ln(1/δ) would be enough to break a tie.
"""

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
        weight = weights[entries[i] & ROW]
        as_pos = weight * ((entries[i] & IS_POS) != 0)
        moved_neg, moved_pos = moved_neg + (weight - as_pos), moved_pos + as_pos
        left_neg, left_pos = from_neg + moved_neg, from_pos + moved_pos
        here = cost(criterion, left_neg, left_pos, neg, pos) if entries[i] & IS_LAST else math.inf
        least = here if here < least else least
        if here <= good_enough and moved_neg + moved_pos > 0:
            return here, i, left_neg, left_pos
    return least, -1, 0.0, 0.0


@kernel
def first_best_cut(
    entries: Array, n_present: Array, weights: Floats, stretches: Stretches, missing: Floats,
    totals: Floats, criterion: int, band: float, costs: Floats,
) -> tuple[int, int, int, bool, float, float, float]:  # fmt: skip
    """The first cut within the band of the cheapest stump, or feature −1 if that is a constant.

    Gives the feature, the places of the rows on both sides, whether missing values go left, the
    gain, and neg and pos on the left. Pass 0 finds each stretch's least cost. Pass 1 goes back for
    the first cut that ties.

    Spec: SPLIT-BEST, SPLIT-TIES, SPLIT-MISSING
    """
    least = unsplit = cost(criterion, 0.0, 0.0, totals[0, 0], totals[0, 1])  # the better constant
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
                    found = (f, low, high, missing_left == 1, unsplit - here, left_neg, left_pos)
    return found


@kernel
def sum_blocks(codes: Array, weights: Floats, sums: Floats) -> None:
    """Add each row's weight to its block and class, which are one byte of `codes`.

    Four features share a pass, so that each weight is loaded once for the four.
    """
    in_fours = len(codes) - len(codes) % 4
    for f in range(0, in_fours, 4):
        for row in range(len(weights)):
            weight = weights[row]
            sums[f, codes[f, row]] += weight
            sums[f + 1, codes[f + 1, row]] += weight
            sums[f + 2, codes[f + 2, row]] += weight
            sums[f + 3, codes[f + 3, row]] += weight
    for f in range(in_fours, len(codes)):
        for row in range(len(weights)):
            sums[f, codes[f, row]] += weights[row]


@kernel
def promising_blocks(
    sums: Floats, edges: Array, has_cuts: Array, criterion: int, band_share: float,
    totals: Floats, found: Stretches, bounds: Floats,
) -> int:  # fmt: skip
    """List the blocks that may hold a cut within the band of the best, and give their number.

    Each block's end is a real candidate, so the cheapest end is a cost to beat. Inside a block, the
    left side's (neg, pos) stays in a rectangle. Every cost is concave, so a corner bounds it.

    Spec: STUMP-BLOCKS
    """
    for f in range(len(sums)):
        for block in range(sums.shape[1]):
            totals[f, 0] += sums[f, block, 0]
            totals[f, 1] += sums[f, block, 1]
    band = band_share * (totals[0, 0] + totals[0, 1])
    to_beat = cost(criterion, 0.0, 0.0, totals[0, 0], totals[0, 1])
    count, last = 0, sums.shape[1] - 1  # the last block holds the missing values
    for f in range(len(sums)):
        neg, pos, left_neg, left_pos = totals[f, 0], totals[f, 1], 0.0, 0.0
        for block in range(last):
            block_neg, block_pos = sums[f, block, 0], sums[f, block, 1]
            if block_neg + block_pos == 0:
                continue
            bound = math.inf
            for missing_left in range(2 if sums[f, last, 0] + sums[f, last, 1] > 0 else 1):
                from_neg = left_neg + missing_left * sums[f, last, 0]
                from_pos = left_pos + missing_left * sums[f, last, 1]
                to_neg, to_pos = from_neg + block_neg, from_pos + block_pos
                at_end = cost(criterion, to_neg, to_pos, neg, pos)
                to_beat, bound = min(to_beat, at_end), min(bound, at_end)
                if has_cuts[f, block]:
                    bound = min(bound, cost(criterion, from_neg, from_pos, neg, pos))
                    bound = min(bound, cost(criterion, from_neg, to_pos, neg, pos))
                    bound = min(bound, cost(criterion, to_neg, from_pos, neg, pos))
            if bound <= to_beat + 2 * band:  # the second band allows for rounding in the bound
                found.where[count, 0] = f
                found.where[count, 1], found.where[count, 2] = edges[f, block], edges[f, block + 1]
                found.before[count, 0], found.before[count, 1] = left_neg, left_pos
                bounds[count] = bound
                count += 1
            left_neg += block_neg
            left_pos += block_pos
    kept = 0  # `to_beat` fell as the list grew, so some early entries can go
    for k in range(count):
        if bounds[k] <= to_beat + 2 * band:
            for j in range(3):
                found.where[kept, j] = found.where[k, j]
            found.before[kept, 0], found.before[kept, 1] = found.before[k, 0], found.before[k, 1]
            kept += 1
    return kept
