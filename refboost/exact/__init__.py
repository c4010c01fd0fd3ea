"""The oracle: the same mathematics in fractions, by other algebra, from the standard library alone.

It is a judge. Where several answers are right it gives them all, in the order of the tie rule.
It is slow by design, and meant for tables of up to a few hundred cells.
"""

from .arithmetic import (
    alpha,
    heaviest,
    normalized,
    odds,
    rebalanced,
    tilted,
    vote,
    weighted_error,
    weighted_medians,
)
from .boosting import Round, adaboost, all_runs, samme, winners
from .generator import bootstrap_sample, uniform, word
from .rows import Split, SubsetSplit, impurity
from .shapley import shapley_values
from .splits import Stump, all_splits, best_splits, best_stumps
from .subsets import guard_ratio
from .trees import Node, judge_tree

__all__ = [
    "Node",
    "Round",
    "Split",
    "Stump",
    "SubsetSplit",
    "adaboost",
    "all_runs",
    "all_splits",
    "alpha",
    "best_splits",
    "best_stumps",
    "bootstrap_sample",
    "guard_ratio",
    "heaviest",
    "impurity",
    "judge_tree",
    "normalized",
    "odds",
    "rebalanced",
    "samme",
    "shapley_values",
    "tilted",
    "uniform",
    "vote",
    "weighted_error",
    "weighted_medians",
    "winners",
    "word",
]
