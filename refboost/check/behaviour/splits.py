"""A small tree that says where ties leave its answer open. NaN stands for "any answer"."""

from typing import NamedTuple

import numpy as np

from refboost._base import Bools, Floats, Ints

MARGIN = 1e-3  # closer than this share counts as tied: room for float32 and for guards on ε


class Growth(NamedTuple):
    """How a tree is grown."""

    criterion: str
    depth: int = 99
    may_stop_at: int = 0  # a node with so few rows may or may not be split
    mistake: str | None = None
    nudge: int = 0  # under threshold-flip, the side whose edge value is sent the other way


@np.errstate(all="ignore")  # a mistaken loop may send any weights at all
def grown(how: Growth, points: Floats, y: Floats, weights: Floats) -> Floats:
    """The tree's answer at each point. The first len(y) points are the training rows."""
    is_regression = how.criterion == "squared_error"
    columns = [y**0, y, y**2] if is_regression else [y == label for label in np.unique(y)]
    sums = np.column_stack(columns) * weights[:, None]
    answers = np.full(len(points), np.nan)
    margin = MARGIN if np.ptp(weights) else MARGIN / 20  # equal weights have not drifted

    def grow(rows: Ints, reached: Ints, depth: int) -> None:
        total = sums[rows].sum(axis=0)
        if depth == how.depth or np.ptp(y[rows]) == 0:
            if how.mistake == "wrong-leaf" and not is_regression:
                total = np.where(total > 0, 1 / total, 0)  # the lightest class that is there
            answers[reached] = total[1] / total[0] if is_regression else _heaviest(total, y)
        elif len(rows) > how.may_stop_at and (best := _best(how, points[rows], sums[rows], margin)):
            left, edges = best
            # A threshold may lie anywhere between the values on its two sides.
            values, low, high = points[reached][:, edges[0]], edges[1], edges[2]
            sides = (
                [values < low, values >= low] if how.nudge < 0 else [values <= low, values >= high]
            )
            sides = [values <= high, values > high] if how.nudge > 0 else sides
            for side, goes in zip((left, ~left), sides, strict=True):
                grow(rows[side], reached[goes.all(axis=1)], depth + 1)

    grow(np.arange(len(y)), np.arange(len(points)), 0)
    return answers


def _heaviest(totals: Floats, y: Floats) -> float:
    is_tied = (totals >= totals.max() * (1 - MARGIN)).sum() > 1
    return np.nan if is_tied else float(np.unique(y)[totals.argmax()])


def _best(
    how: Growth, X: Floats, sums: Floats, margin: float
) -> tuple[Bools, tuple[Ints, Floats, Floats]] | None:
    """The rows that go left, and the feature and gap of each best split. None if that is open."""
    cuts = [(j, values[:-1], values[1:]) for j, values in enumerate(map(np.unique, X.T))]
    features = np.concatenate([np.full(len(low), j) for j, low, _ in cuts])
    if not len(features):
        return None
    lows, highs = (np.concatenate([cut[k] for cut in cuts]) for k in (1, 2))
    left = X.T[features] <= lows[:, None]
    (sizes, impurities), parent = (
        _impurity(how.criterion, np.stack([left @ sums, ~left @ sums])),
        np.prod(_impurity(how.criterion, sums.sum(axis=0))),
    )
    costs = (impurities if how.mistake == "unweighted-impurity" else sizes * impurities).sum(axis=0)
    is_sound = how.mistake not in ("unweighted-impurity", "worst-split")
    if is_sound and costs.min() >= parent * (1 - margin):
        return None
    costs = -costs if how.mistake == "worst-split" else costs
    best = costs <= costs.min() + margin * abs(costs.min()) + 1e-12 * parent
    if not best.any() or (left[best] != left[best][0]).any():
        return None
    return left[best][0], (features[best], lows[best], highs[best])


def _impurity(criterion: str, sums: Floats) -> tuple[Floats, Floats]:
    """The weight and the impurity of groups of rows, whose sums lie along the last axis."""
    if criterion == "squared_error":
        size = sums[..., 0]
        return size, sums[..., 2] / size - (sums[..., 1] / size) ** 2
    size = sums.sum(axis=-1)
    shares = sums / size[..., None]
    if criterion == "error":
        return size, 1 - shares.max(axis=-1)
    surprise = 1 - shares if criterion == "gini" else -np.log(np.maximum(shares, 1e-300))
    return size, (shares * surprise).sum(axis=-1)
