"""The textbooks' equations, one function each. Every algorithm is composed from them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from refboost._base import Array, Floats, Ints
from refboost.inputs.arguments import (
    LARGEST,
    number_vector,
    real_number,
    relative_weights,
    require_between,
    valid_seed,
    weight_vector,
    weights_and_largest,
    whole_number,
)
from refboost.inputs.limits import MAX_ROWS
from refboost.numerics.ballots import count_votes, read_ballots, say_of_members, table_of_members
from refboost.numerics.exponentials import exp_of_product, log_tilted
from refboost.numerics.generator import uniforms
from refboost.numerics.ties import first_heaviest, tie_band


def init_weights(n: int) -> Floats:
    """n equal weights that sum to 1.

    Spec: ADA-INIT
    """
    n = whole_number("n", n, 1, MAX_ROWS)
    return np.full(n, 1 / n)


def weighted_error(weights: ArrayLike, losses: ArrayLike) -> float:
    """ε = Σ w·loss / Σ w. A loss is a miss (True) or a number from 0 to 1.

    Spec: ADA-ERROR
    """
    weights = relative_weights("weights", weights)
    losses = number_vector("losses", losses, len(weights))
    if losses.dtype != np.bool_:
        require_between("losses", losses, 0, 1, "Pass misses (booleans) or losses from 0 to 1.")
    return float((weights * losses).sum() / weights.sum())


def alpha(error: float) -> float:
    """α = ½ ln((1 − ε) / ε), a learner's say. It is +inf at ε = 0 and −inf at ε = 1.

    Spec: ADA-ALPHA
    """
    error = real_number("error", error, 0, 1)
    if error in (0, 1):
        return math.inf if error == 0 else -math.inf
    return (math.log(1 - error) - math.log(error)) / 2


def update_weights(weights: ArrayLike, alpha: float, margins: ArrayLike) -> Floats:
    """w·exp(−α·margin) / Z. In AdaBoost a row's margin is y·G(x): +1 if right, −1 if missed.

    Spec: ADA-UPDATE
    """
    weights, largest = weights_and_largest("weights", weights)
    alpha, margins = _exponent(alpha, margins, len(weights))
    with np.errstate(over="ignore", invalid="ignore"):
        tilted = weights * exp_of_product(-alpha, margins)
        z = tilted.sum()
    if not 1e-6 * max(largest, 1) < z < math.inf:
        # A product may have left the range of float64, so take the same ratios from logarithms.
        tilted = np.exp(log_tilted(weights, alpha, margins)[0])
        z = tilted.sum()
    tilted /= z
    return tilted


def normalizer(weights: ArrayLike, alpha: float, margins: ArrayLike) -> float:
    """Z = Σ w·exp(−α·margin), by which `update_weights` divides.

    Spec: ADA-NORMALIZER
    """
    weights = weight_vector("weights", weights)
    logs, shift = log_tilted(weights, *_exponent(alpha, margins, len(weights)))
    with np.errstate(over="ignore"):
        return float(np.exp(shift + np.log(np.exp(logs).sum())))


def bootstrap_sample(
    n: int, seed: int, *, size: int | None = None, weights: ArrayLike | None = None
) -> Ints:
    """`size` (by default n) row indices, drawn with replacement in proportion to the weights.

    Spec: BAG-SAMPLE
    """
    n = whole_number("n", n, 1, MAX_ROWS)
    size = n if size is None else whole_number("size", size, 1, MAX_ROWS)
    u = uniforms(valid_seed(seed), size)
    if weights is None:
        return (u * n).astype(np.int64)
    weights = weight_vector("weights", weights, n)
    cumulative = np.cumsum(weights / weights.max())  # so equal weights draw as no weights do
    return np.asarray(np.searchsorted(cumulative, u * cumulative[-1], side="right"))


def vote(
    predictions: ArrayLike, weights: ArrayLike | None = None, *, classes: ArrayLike | None = None
) -> Array:
    """Each row's label with the most weight behind it, from labels of shape (members, rows).

    A tie goes to the first of `classes`, which by default are the labels in sorted order.

    Spec: ADA-VOTE, BAG-VOTE, SAMME-VOTE, VOTE-TIES
    """
    ballots, labels = read_ballots(predictions, classes)
    says = say_of_members(weights, len(ballots))
    band = tie_band(len(says)) * float(np.abs(says).sum())
    winners = [first_heaviest(totals, band) for totals in count_votes(ballots, says, len(labels))]
    return np.asarray(labels[np.concatenate(winners)])


def weighted_median(predictions: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """Each row's lowest prediction with at least half of the weight at or below it.

    Spec: R2-MEDIAN
    """
    values = table_of_members(predictions, numeric=True)
    says = relative_weights("weights", say_of_members(weights, len(values)))
    order = np.argsort(values, axis=0, kind="stable")
    reached = np.cumsum(says[order], axis=0) >= (0.5 - tie_band(len(says))) * says.sum()
    rows = np.arange(values.shape[1])
    return np.asarray(values[order[reached.argmax(axis=0), rows], rows])


def _exponent(alpha: float, margins: ArrayLike, n: int) -> tuple[float, Array]:
    margins = number_vector("margins", margins, n)
    if margins.dtype == np.float64:
        require_between("margins", margins, -LARGEST, LARGEST, "Pass finite margins.")
    return real_number("alpha", alpha, -math.inf, math.inf), margins
