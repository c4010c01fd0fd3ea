"""What a model remembers of one of our own learners, so that its choices can be judged later."""

from dataclasses import dataclass

from refboost.learners.options import TreeOptions, features_to_draw


@dataclass(frozen=True)
class Settings:
    criterion: str
    stumps: bool = False
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_features: int | None = None  # drawn at each node
    min_weight_fraction_leaf: float = 0.0
    resampled: bool = False


def require_task(settings: Settings | None, algorithm: str, *, classifies: bool) -> None:
    """Whole-number targets would pass for classes, and class indices for targets."""
    if settings and (settings.criterion == "squared_error") == classifies:
        kind, remedy = ("regressor", "trees") if classifies else ("classifier", "regression_trees")
        raise ValueError(f"learner is a {kind}, which {algorithm} cannot use. Pass {remedy}().")


def settings_of(learner: object, n_features: int) -> Settings | None:
    """None for a user's own learner."""
    inner = getattr(learner, "learner", learner)
    o = getattr(inner, "options", None)
    if not isinstance(o, TreeOptions):
        return None
    return Settings(
        o.criterion, hasattr(inner, "n_jobs"), o.max_depth and int(o.max_depth),
        int(o.min_samples_split), int(o.min_samples_leaf),
        features_to_draw(o.max_features, n_features) or None,
        float(o.min_weight_fraction_leaf), inner is not learner,
    )  # fmt: skip
