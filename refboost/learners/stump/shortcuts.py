"""Kernels that spare the two-class search most of its sweep, and change no result.

`screen` finds the few features, and `promising_blocks` the few stretches of them, where a cut can
still win or tie.
"""

import math

import numpy as np

from refboost._base import Array, Floats
from refboost.learners.stump.kernel import IS_LAST, Stretches, cost, moved, summed
from refboost.numerics.jit import kernel


@kernel
def screen(
    entries: Array, skips: Array, weights: Floats, neg: float, pos: float, criterion: int,
    costs: Floats,
) -> None:  # fmt: skip
    """The least cost of each feature, up to rounding, with no sweep of a long run of equal
    values. Behind that run, the left side holds all the weight but what is still to come.

    Each row of `skips` has a feature, the places at which its sweep pauses and resumes, and the
    number of its values that are present.

    Spec: STUMP-SCREEN
    """
    for k in range(len(skips)):
        f, pause, resume, n_present = skips[k, 0], skips[k, 1], skips[k, 2], skips[k, 3]
        missing_neg, missing_pos = summed(entries, f, n_present, entries.shape[1], weights)
        later_neg, later_pos = summed(entries, f, resume, n_present, weights)
        least = math.inf
        for missing_left in range(2 if n_present < entries.shape[1] else 1):
            left_neg, left_pos = missing_left * missing_neg, missing_left * missing_pos
            start, stop = 0, pause
            for _ in range(2):
                for i in range(np.uint64(start), np.uint64(stop)):
                    left_neg, left_pos = moved(entries[f, i], weights, left_neg, left_pos)
                    if entries[f, i] & IS_LAST:
                        least = min(least, cost(criterion, left_neg, left_pos, neg, pos))
                left_neg = neg - later_neg - (1 - missing_left) * missing_neg
                left_pos = pos - later_pos - (1 - missing_left) * missing_pos
                start, stop = resume, n_present
        costs[k] = least


@kernel
def sum_blocks(codes: Array, features: Array, weights: Floats, sums: Floats) -> None:
    """Add each row's weight to its block and class, which are one byte of `codes`.

    Four features share a pass, so that each weight is loaded once for the four.
    """
    in_fours = len(features) - len(features) % 4
    for k in range(0, in_fours, 4):
        a, b = codes[features[k]], codes[features[k + 1]]
        c, d = codes[features[k + 2]], codes[features[k + 3]]
        for row in range(len(weights)):
            weight = weights[row]
            sums[k, a[row]] += weight
            sums[k + 1, b[row]] += weight
            sums[k + 2, c[row]] += weight
            sums[k + 3, d[row]] += weight
    for k in range(in_fours, len(features)):
        a = codes[features[k]]
        for row in range(len(weights)):
            sums[k, a[row]] += weights[row]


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
