"""What the checker knows of each algorithm. It shares nothing with the library's own records."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Algorithm(NamedTuple):
    steps: Literal["rounds", "members", "nodes"]  # the field of a trace that holds the run
    task: Literal["classification", "regression"] | None  # None where it may be either
    clauses: Mapping[str, str] = {}  # its own, in place of those that the catalogue gives
    n_classes: int = 3  # of the data that it is driven with; 2 means labels of −1 and +1
    only_two_classes: bool = False
    leaf_output: Literal["log_odds", "mean"] | None = None  # where a round gives real numbers
    forms: tuple[float, ...] = (1.0, 0.5)  # α over the log-odds, the likeliest first
    losses: tuple[str, ...] = ("linear",)
    draws_features: bool = False


_REAL = {"ADA-UPDATE": "REAL-UPDATE", "ADA-VOTE": "REAL-VOTE"}
_BAGGING = {"ADA-VOTE": "BAG-VOTE", "ADA-LOOP": "BAG-LOOP", "ADA-UPDATE": "TREE-LEAF"}

ALGORITHMS = {
    "adaboost": Algorithm(
        "rounds", "classification", n_classes=2, only_two_classes=True, forms=(0.5, 1.0)
    ),
    "samme": Algorithm(
        "rounds",
        "classification",
        {"ADA-ALPHA": "SAMME-ALPHA", "ADA-UPDATE": "SAMME-UPDATE", "ADA-VOTE": "SAMME-VOTE"},
    ),
    "real_adaboost": Algorithm("rounds", "classification", _REAL, 2, leaf_output="log_odds"),
    "gentle_adaboost": Algorithm(
        "rounds", "classification", _REAL | {"REAL-OUTPUT": "GENTLE-OUTPUT"}, 2, True, "mean"
    ),
    "adaboost_r2": Algorithm(
        "rounds",
        "regression",
        {"ADA-ALPHA": "R2-ALPHA", "ADA-UPDATE": "R2-UPDATE", "ADA-ERROR": "R2-LOSS"},
        losses=("linear", "square", "exponential"),
    ),
    "tree": Algorithm("nodes", None),
    "bagging": Algorithm("members", None, _BAGGING),
    "forest": Algorithm("members", None, _BAGGING, draws_features=True),
}
