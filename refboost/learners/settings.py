"""What a model remembers of one of our own learners, so that its choices can be judged later."""

from dataclasses import dataclass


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
    describe = getattr(learner, "_settings", None)
    return describe(n_features) if describe else None
