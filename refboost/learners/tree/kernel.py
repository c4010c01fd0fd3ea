"""Growing a CART tree, without recursion.

Each column has been replaced by the ranks of its values. At a node, `group_rows` numbers the values
that occur there, a scorer rates the cut behind each group, and `best_split` takes the first cut
that ties with the best. A score is minus the cut's cost, plus a constant of the node. Each side is
summed from its own end, so that a side of tiny weight is never a difference of large numbers.
"""

import math
from typing import NamedTuple

import numpy as np

from refboost._base import Array, Floats
from refboost.numerics.jit import (
    ENTROPY,
    GINI,
    ONE,
    SQUARED_ERROR,
    kernel,
    popcount,
    subroutine,
)


class Problem(NamedTuple):
    ranks: Array  # (features, rows): the rank among the column's distinct values
    missing_rank: Array  # (features,): the rank that missing values have, above all others
    y: Floats  # targets, or class indices
    weights: Floats  # at most 1
    criterion: int
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    min_weight_leaf: float  # below 0 for no limit
    n_drawn: int  # the features to draw at a node, or 0 to take all in order


class Nodes(NamedTuple):
    """The output. A node's children are `left` and `left + 1`."""

    links: Array  # (nodes, 5): feature, left, the rows on both sides of the cut, missing_left
    numbers: Floats  # (nodes, 3): value, weight, gain


class Scratch(NamedTuple):
    rows: Array  # the rows of positive weight; each node owns a slice
    key: Array  # for each row of the node: its rank,
    group: Array  # the number of its value among the node's values,
    label: Array  # the number of its class among the node's classes,
    weight: Floats  # its weight, relative to the node's heaviest row,
    moment: Floats  # and its weight times its target
    bits: Array  # for each group: a 64-bit set,
    offset: Array  # a running count,
    witness: Array  # one of its rows,
    sums: Floats  # its weight and moment,
    scores: Floats  # and the score of the cut behind it: (missing right or left, groups)
    cells: Array  # (cells, 2): a group and a label,
    cell_weight: Floats  # and their weight
    of_class: Floats  # a weight for each label, all 0 between uses
    label_of: Array  # for each class: 1 + its label in this node, all 0 between uses
    class_of: Array  # for each label: its class
    features: Array  # the order of the draw
    generator: Array  # one word: the state of SplitMix64
    pending: Array  # (nodes, 4): node, start, stop, depth


@subroutine
def draw_below(generator: Array, n: int) -> int:
    """The next word of the stream in draws.py, as a whole number below n.

    Spec: FOREST-DRAW
    """
    generator[0] += np.uint64(0x9E3779B97F4A7C15)
    z = generator[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53 * n)


@subroutine
def group_rows(ranks: Array, top: int, rows: Array, s: Scratch) -> int:
    """Number the node's distinct ranks 0, 1, ... in `s.group`, and give their count.

    Among many ranks, each round splits every group by the next six bits of the rank: it marks the
    digits that occur in a 64-bit set, and counts the marks below each row's own. Nothing branches.
    """
    key, group, bits, offset = s.key, s.group, s.bits, s.offset
    if top < 2 * len(rows):  # the ranks are few enough to tick off in a list
        for rank in range(top + 1):
            offset[rank] = 0
        for i in range(len(rows)):
            key[i] = ranks[rows[i]]
            offset[key[i]] = 1
        n_groups = 0
        for rank in range(top + 1):
            offset[rank], n_groups = n_groups, n_groups + int(offset[rank])
        for i in range(len(rows)):
            group[i] = offset[key[i]]
        return n_groups
    shift = 6
    while top >> shift > 2 * len(rows):
        shift += 6
    n_groups = (top >> shift) + 1
    for i in range(len(rows)):
        key[i] = ranks[rows[i]]
        group[i] = key[i] >> shift
    while shift > 0:
        shift -= 6
        for g in range(n_groups):
            bits[g] = 0
        for i in range(len(rows)):
            bits[group[i]] |= ONE << np.uint64((key[i] >> shift) & 63)
        count = 0
        for g in range(n_groups):
            offset[g] = count
            count += popcount(bits[g])
        n_groups = count
        for i in range(len(rows)):
            below = (ONE << np.uint64((key[i] >> shift) & 63)) - ONE
            group[i] = offset[group[i]] + popcount(bits[group[i]] & below)
    return n_groups


@subroutine
def score_by_means(n: int, n_groups: int, scores: Floats, s: Scratch) -> None:
    """Squared error. With two classes as targets 0 and 1, that is half of the Gini cost.

    Spec: SPLIT-CRITERION
    """
    sums = s.sums
    for g in range(n_groups):
        sums[g, 0] = sums[g, 1] = 0.0
    for i in range(n):
        sums[s.group[i], 0] += s.weight[i]
        sums[s.group[i], 1] += s.moment[i]
    weight = moment = 0.0
    for g in range(n_groups - 1, 0, -1):
        weight, moment = weight + sums[g, 0], moment + sums[g, 1]
        scores[g - 1] = moment * (moment / weight)
    weight = moment = 0.0
    for g in range(n_groups - 1):
        weight, moment = weight + sums[g, 0], moment + sums[g, 1]
        scores[g] += moment * (moment / weight)


@subroutine
def x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@subroutine
def order_by_group(n: int, n_groups: int, n_labels: int, s: Scratch) -> int:
    """Fill `s.cells` with the rows in order of group, and give their number.

    Where groups and classes are few, the rows that share both become one cell.
    """
    offset, count = s.offset, np.uint64(0)
    if n_groups * n_labels <= n:
        for c in range(n_groups * n_labels):
            s.cell_weight[c] = 0.0
        for i in range(n):
            s.cell_weight[s.group[i] * np.uint64(n_labels) + s.label[i]] += s.weight[i]
        for g in range(n_groups):
            for k in range(n_labels):
                weight = s.cell_weight[count] = s.cell_weight[np.uint64(g * n_labels + k)]
                s.cells[count, 0], s.cells[count, 1] = g, k
                count += np.uint64(weight > 0)
        return int(count)
    for g in range(n_groups + 1):
        offset[g] = 0
    for i in range(n):
        offset[s.group[i] + ONE] += 1
    for g in range(n_groups):
        offset[g + 1] += offset[g]
    for i in range(n):
        c = offset[s.group[i]]
        offset[s.group[i]] = c + 1
        s.cells[c, 0], s.cells[c, 1], s.cell_weight[c] = s.group[i], s.label[i], s.weight[i]
    return n


@subroutine
def score_by_classes(
    n: int, n_groups: int, n_labels: int, criterion: int, scores: Floats, s: Scratch
) -> None:
    """Gini, entropy or error, at a cost per row that does not grow with the number of classes.

    Spec: SPLIT-CRITERION
    """
    n_cells, of_class = order_by_group(n, n_groups, n_labels, s), s.of_class
    for from_right in range(2):
        side = purity = 0.0  # over the classes' weights w: Σ w², Σ w ln w, or max w
        for step in range(n_cells):
            c = np.uint64(n_cells - 1 - step if from_right else step)
            weight, old = s.cell_weight[c], of_class[s.cells[c, 1]]
            new = of_class[s.cells[c, 1]] = old + weight
            side += weight
            if criterion == GINI:
                purity += weight * (old + new)
                score = purity / side
            elif criterion == ENTROPY:
                purity += x_log_x(new) - x_log_x(old)
                score = purity - x_log_x(side)
            else:
                score = purity = new if new > purity else purity
            s.sums[s.cells[c, 0], from_right] = score  # the group's last cell has the last word
        for k in range(n_labels):
            of_class[k] = 0.0
    for g in range(n_groups - 1):
        scores[g] = s.sums[g, 0] + s.sums[g + 1, 1]


@subroutine
def score_cuts(
    p: Problem, rows: Array, n_groups: int, n_labels: int, scores: Floats, s: Scratch
) -> float:
    """Score the cut behind each group but the last, and give the best score."""
    n = len(rows)
    if p.criterion == SQUARED_ERROR or (p.criterion == GINI and n_labels == 2):
        score_by_means(n, n_groups, scores, s)
    else:
        score_by_classes(n, n_groups, n_labels, p.criterion, scores, s)
    if p.min_samples_leaf > 1 or p.min_weight_leaf > 0:
        sums, total = s.sums, 0.0
        for g in range(n_groups):
            sums[g, 0] = sums[g, 1] = 0.0
        for i in range(n):
            sums[s.group[i], 0] += 1
            sums[s.group[i], 1] += p.weights[rows[i]]
            total += p.weights[rows[i]]
        count = weight = 0.0
        for g in range(n_groups - 1):
            count, weight = count + sums[g, 0], weight + sums[g, 1]
            if (
                min(count, n - count) < p.min_samples_leaf
                or min(weight, total - weight) < p.min_weight_leaf
            ):
                scores[g] = -math.inf
    best = -math.inf
    for g in range(n_groups - 1):
        if scores[g] > best:
            best = scores[g]
    return best


@subroutine
def best_split(
    p: Problem, rows: Array, n_labels: int, band: float, link: Array, s: Scratch
) -> float:
    """Write the first cut that ties with the best into `link`, and give its score (−inf if none).

    Spec: SPLIT-BEST, SPLIT-TIES, SPLIT-MISSING, FOREST-DRAW
    """
    n, features = len(rows), s.features
    top = chosen = -math.inf
    k = drawn = usable = 0
    while k < len(features) and (usable < p.n_drawn or p.n_drawn == 0):
        if p.n_drawn > 0 and k == drawn:
            other = k + draw_below(s.generator, len(features) - k)
            features[k], features[other] = features[other], features[k]
            drawn += 1
        f = features[k]
        k += 1
        n_groups = group_rows(p.ranks[f], p.missing_rank[f], rows, s)
        if n_groups == 1:
            continue
        usable += 1
        for i in range(n):
            s.witness[s.group[i]] = rows[i]
        has_missing = p.ranks[f, s.witness[n_groups - 1]] == p.missing_rank[f]
        best = -math.inf
        for missing_left in range(2 if has_missing else 1):
            if missing_left:  # make the missing values the first group
                for i in range(n):
                    s.group[i] = s.group[i] + 1 if s.group[i] + 1 < n_groups else 0
            score = score_cuts(p, rows, n_groups, n_labels, s.scores[missing_left], s)
            best = score if score > best else best
        if best > top:
            overtaken = chosen < best - band <= top
            top = best
            if overtaken:  # a cut that was passed over may now be the first that ties
                k = usable = 0
                continue
        if chosen < top - band <= best:
            g, side = 0, 0
            while True:
                if has_missing and g + 2 < n_groups and s.scores[1, g + 1] >= top - band:
                    side = 1
                if side == 1 or s.scores[0, g] >= top - band or g + 2 == n_groups:
                    break
                g += 1
            chosen = s.scores[side, g + side]
            link[0], link[2], link[3] = f, s.witness[g], s.witness[g + 1]
            link[4] = side if has_missing else -1
    return chosen


@subroutine
def summarise_classes(p: Problem, rows: Array, band: float, s: Scratch) -> tuple[float, ...]:
    """The node's label; the score of not splitting; its weight (0 if pure); its number of classes.

    The classes are numbered afresh in `s.label`, so that those which are absent cost nothing.

    Spec: TREE-LEAF
    """
    n_labels = 0
    for i in range(len(rows)):
        k = np.uint64(p.y[rows[i]])
        if s.label_of[k] == 0:
            s.class_of[n_labels] = k
            s.label_of[k] = n_labels = n_labels + 1
        s.label[i] = s.label_of[k] - 1
        s.moment[i] = s.weight[i] * s.label[i]
        s.of_class[s.label[i]] += s.weight[i]
    total = heaviest = purity = 0.0
    for j in range(n_labels):
        total += s.of_class[j]
        heaviest = s.of_class[j] if s.of_class[j] > heaviest else heaviest
        purity += s.of_class[j] * s.of_class[j] if p.criterion == GINI else x_log_x(s.of_class[j])
    label, second = math.inf, s.of_class[1]
    for j in range(n_labels):
        if s.of_class[j] >= heaviest - band * total and s.class_of[j] < label:
            label = float(s.class_of[j])
        s.of_class[j] = s.label_of[s.class_of[j]] = 0
    if p.criterion == GINI:
        unsplit = second * (second / total) if n_labels == 2 else purity / total
    else:
        unsplit = purity - x_log_x(total) if p.criterion == ENTROPY else heaviest
    return label, unsplit, total if n_labels > 1 else 0.0, float(n_labels)


@subroutine
def summarise_targets(p: Problem, rows: Array, anchor: float, s: Scratch) -> tuple[float, ...]:
    """The node's mean; the score of not splitting; its squared error; and the scale of the targets.

    Targets are scaled by a power of two, which is exact, and measured from the heaviest row's. So
    no square overflows, an offset costs no digits, and a pure leaf gives its target exactly.

    Spec: TREE-LEAF, TREE-UNITS
    """
    low = high = anchor
    for i in range(len(rows)):
        target = s.moment[i] = p.y[rows[i]]
        low, high = target if target < low else low, target if target > high else high
    if low == high:
        return anchor, 0.0, 0.0, 1.0
    exponent = math.frexp(high if high > -low else -low)[1]
    scale = math.ldexp(1.0, -exponent if exponent > -1000 else 1000)
    total = shift = squared_error = 0.0
    for i in range(len(rows)):
        s.moment[i] = s.moment[i] * scale - anchor * scale
        total += s.weight[i]
        shift += s.weight[i] * s.moment[i]
    shift /= total
    for i in range(len(rows)):
        deviation = s.moment[i] - shift
        s.moment[i] = s.weight[i] * deviation
        squared_error += s.moment[i] * deviation
    return (anchor * scale + shift) / scale, 0.0, squared_error + 5e-324, scale


@subroutine
def partition(p: Problem, rows: Array, link: Array, s: Scratch) -> tuple[int, float]:
    """Move the rows that go left to the front, in order. Give their count and weight."""
    ranks, spill = p.ranks[link[0]], s.key
    last_left = ranks[link[2]]
    also_left = p.missing_rank[link[0]] if link[4] == 1 else -1
    n_left = n_right = np.uint64(0)
    weight = 0.0
    for i in range(len(rows)):
        row = rows[i]
        goes_left = np.uint64((ranks[row] <= last_left) | (ranks[row] == also_left))
        rows[n_left] = spill[n_right] = row  # writing both avoids a branch that cannot be predicted
        n_left, n_right = n_left + goes_left, n_right + (ONE - goes_left)
        weight += s.weight[i] * int(goes_left)
    on_right = rows[n_left:]
    for i in range(len(on_right)):
        on_right[i] = spill[i]
    return len(rows) - len(on_right), weight


@kernel
def grow(p: Problem, nodes: Nodes, s: Scratch) -> int:
    """Grow the tree depth first, left before right, and give its number of nodes.

    Spec: TREE-GROW, TREE-STOP
    """
    pending, root_scale = s.pending, 1.0
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, len(s.rows), 0
    n_nodes = n_pending = 1
    while n_pending > 0:
        n_pending -= 1
        node, depth = pending[n_pending, 0], pending[n_pending, 3]
        start, stop = pending[n_pending, 1], pending[n_pending, 2]
        rows, link = s.rows[start:stop], nodes.links[node]
        heaviest = total = anchor = 0.0
        for i in range(len(rows)):
            s.weight[i] = p.weights[rows[i]]
            total += s.weight[i]
            if s.weight[i] > heaviest:
                heaviest, anchor = s.weight[i], p.y[rows[i]]
        for i in range(len(rows)):
            s.weight[i] /= heaviest
        band = len(rows) * 2.0**-52 if len(rows) * 2.0**-52 > 1e-12 else 1e-12  # ties.tie_band
        if p.criterion == SQUARED_ERROR:
            value, unsplit, size, scale = summarise_targets(p, rows, anchor, s)
            root_scale = scale if node == 0 else root_scale
            unit, n_labels = (root_scale / scale) * (root_scale / scale), 0.0
        else:
            value, unsplit, size, n_labels = summarise_classes(p, rows, band, s)
            unit = 2.0 if p.criterion == GINI and n_labels == 2 else 1.0  # see score_by_means
            size /= unit
        link[0], link[1], link[2], link[3], link[4] = -1, 0, 0, 0, 0
        nodes.numbers[node, 0], nodes.numbers[node, 1], nodes.numbers[node, 2] = value, total, 0.0
        if size == 0 or depth == p.max_depth or len(rows) < p.min_samples_split:
            continue
        score = best_split(p, rows, int(n_labels), band * size, link, s)
        if score == -math.inf:
            continue
        if score - unsplit > band * size:
            nodes.numbers[node, 2] = (score - unsplit) * heaviest * unit
        n_left, on_left = partition(p, rows, link, s)
        if link[4] == -1:  # no value was missing here, so any later one joins the heavier child
            link[4] = 2 * on_left >= total / heaviest * (1 - band)
        link[1] = n_nodes
        for is_left in range(2):
            pending[n_pending, 0], pending[n_pending, 3] = n_nodes + 1 - is_left, depth + 1
            pending[n_pending, 1] = start if is_left else start + n_left
            pending[n_pending, 2] = start + n_left if is_left else stop
            n_pending += 1
        n_nodes += 2
    return n_nodes
