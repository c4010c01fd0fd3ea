"""AdaBoost and its family."""

from collections.abc import Callable
from typing import Any

from refboost._base import Array, read_only
from refboost.boosting.loop import boost
from refboost.boosting.rules import FORMS, R2_LOSSES
from refboost.equations import init_weights, weighted_error
from refboost.inputs.arguments import one_of, real_number, valid_seed, whole_number
from refboost.inputs.labels import listing
from refboost.inputs.limits import MAX_MEMBERS
from refboost.inputs.training import Dataset, dataset
from refboost.learners.confidence import ConfidenceRated
from refboost.learners.protocol import Learner
from refboost.learners.resampling import resampled
from refboost.learners.settings import require_task, settings_of
from refboost.learners.stump.learner import stumps
from refboost.learners.tree.learner import regression_trees
from refboost.models.records import BoostedModel, Round, coded_labels, is_signed, rule_for
from refboost.models.tally import empty_tally, with_member
from refboost.numerics.ties import tie_band
from refboost.progress import tracked


def adaboost(
    X: Any,
    y: Any,
    n_estimators: int = 50,
    learner: Learner = stumps(),
    learning_rate: float = 1.0,
    form: str = "half_log",
    target_error: float | None = None,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BoostedModel:
    """AdaBoost for two classes. The first label in sorted order is −1 and the second is +1.

    `form` is "half_log" (α = ½ ln((1−ε)/ε)) or "full_log" (twice that); they predict alike.
    The run ends early once the training error is at or below `target_error`.
    """
    return _run(
        "adaboost", X, y, n_estimators, learner, learning_rate, target_error, sample_weight, seed,
        progress, form=one_of("form", form, FORMS),
    )  # fmt: skip


def samme(
    X: Any,
    y: Any,
    n_estimators: int = 50,
    learner: Learner = stumps("gini"),
    learning_rate: float = 1.0,
    target_error: float | None = None,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BoostedModel:
    """AdaBoost for any number of classes. With two, it is the full-log form."""
    return _run(
        "samme", X, y, n_estimators, learner, learning_rate, target_error, sample_weight, seed,
        progress,
    )  # fmt: skip


def real_adaboost(
    X: Any,
    y: Any,
    n_estimators: int = 50,
    learner: Learner = stumps("gini"),
    learning_rate: float = 1.0,
    target_error: float | None = None,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BoostedModel:
    """Real AdaBoost, in which each leaf gives half of its log-odds; SAMME.R for more classes."""
    return _run(
        "real_adaboost", X, y, n_estimators, learner, learning_rate, target_error, sample_weight,
        seed, progress,
    )  # fmt: skip


def adaboost_r2(
    X: Any,
    y: Any,
    n_estimators: int = 50,
    learner: Learner = resampled(regression_trees(max_depth=3)),
    learning_rate: float = 1.0,
    loss: str = "linear",
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> BoostedModel:
    """Drucker's AdaBoost.R2 for regression. `loss` is "linear", "square" or "exponential"."""
    return _run(
        "adaboost_r2", X, y, n_estimators, learner, learning_rate, None, sample_weight, seed,
        progress, loss=one_of("loss", loss, R2_LOSSES),
    )  # fmt: skip


def _run(
    algorithm: str, X: Any, y: Any, n_estimators: int, learner: Learner, learning_rate: float,
    target_error: float | None, sample_weight: Any, seed: int, progress: bool,
    form: str | None = None, loss: str | None = None,
) -> BoostedModel:  # fmt: skip
    n_rounds = whole_number("n_estimators", n_estimators, 1, MAX_MEMBERS)
    learning_rate, seed = _valid_rate(learning_rate), valid_seed(seed)
    data = dataset(X, y, sample_weight, classify=algorithm != "adaboost_r2")
    settings = settings_of(learner, data.X.shape[1])
    require_task(settings, algorithm, classifies=data.classes is not None)
    if data.classes is not None:
        _require_classes(algorithm, data.classes)
        if algorithm == "real_adaboost":
            learner = ConfidenceRated(learner, len(data.classes))
    rounds, stop = boost(
        rule_for(algorithm, data.classes, form, loss),
        learner,
        data.X,
        read_only(coded_labels(algorithm, data)),
        data.training.weights,
        tracked(range(n_rounds), n_rounds, algorithm, progress),
        learning_rate,
        seed,
        _target_test(algorithm, data, target_error),
    )
    if not rounds:
        deeper = "regression_trees(max_depth=6)" if loss else "trees(max_depth=3)"
        raise ValueError(
            f"learner has no edge in round 1: it does no better than chance, so {algorithm} cannot "
            f"start. Use a stronger learner, such as deeper trees: learner={deeper}."
        )
    return BoostedModel(
        algorithm, data.classes, data.columns, data.training, settings,
        tuple(rounds), stop, learning_rate, form, loss,
    )  # fmt: skip


def _valid_rate(learning_rate: float) -> float:
    """Spec: ADA-RATE"""
    try:
        if real_number("learning_rate", learning_rate, 0, 2) > 0:
            return float(learning_rate)
    except ValueError:
        pass
    raise ValueError(
        f"learning_rate is {learning_rate!r}. Pass a number above 0 and at most 2: "
        "above 2, the exponential loss grows every round."
    )


def _require_classes(algorithm: str, classes: Array) -> None:
    found = f"y has {len(classes)} ({listing(classes)})"
    if len(classes) == 1:
        raise ValueError(
            f"{algorithm} needs 2 classes but {found}: one class leaves nothing to learn. "
            "Add rows of another class, with a positive weight."
        )
    if algorithm == "adaboost" and len(classes) > 2:
        raise ValueError(f"adaboost needs 2 classes but {found}. Use refboost.samme.")


def _target_test(
    algorithm: str, data: Dataset, target_error: float | None
) -> Callable[[Round, Array], bool]:
    """A function that is shown each round, and says when the training error is low enough.

    Spec: ADA-TARGET
    """
    if target_error is None or data.classes is None:
        return lambda this_round, outputs: False
    n = len(data.y)
    limit = real_number("target_error", target_error, 0, 1) * (1 + tie_band(n))
    weights = init_weights(n) if data.training.weights is None else data.training.weights
    tally = empty_tally(n, len(data.classes), signed=is_signed(algorithm, data.classes))

    def is_good_enough(this_round: Round, outputs: Array) -> bool:
        nonlocal tally
        tally = with_member(tally, this_round.alpha, outputs)
        return weighted_error(weights, tally.winners() != data.y) <= limit

    return is_good_enough
