"""The benchmark's jobs, and how each library runs them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import refboost


@dataclass(frozen=True)
class Job:
    kind: str
    rows: int
    features: int
    members: int
    peers: tuple[str, ...] = ()


BOOSTERS = ("lightgbm", "xgboost")
JOBS = {
    "adaboost-small": Job("adaboost", 9_600, 10, 400, BOOSTERS),
    "adaboost-wide": Job("adaboost", 100_000, 50, 100, BOOSTERS),
    "adaboost-tall": Job("adaboost", 1_000_000, 20, 100, BOOSTERS),
    "adaboost-gini": Job("gini", 100_000, 50, 100),
    "forest-small": Job("forest", 9_600, 10, 100, ("onedal",)),
    "forest-wide": Job("forest", 100_000, 50, 10, ("onedal",)),
    "forest-letter": Job("letter", 15_000, 16, 100),
    "forest-regression": Job("regression", 9_600, 10, 100),
    "samme-depth-3": Job("samme", 9_600, 10, 100),
}
TEST_ROWS = 50_000


def data(job, folder=None):
    """Training and test rows. X is standard normal and y comes from its first ten squares."""
    if job.kind == "letter":
        table = np.loadtxt(Path(folder) / "letter.csv", delimiter=",", skiprows=1, dtype=str)
        X, y = table[:, :-1].astype(float), np.unique(table[:, -1], return_inverse=True)[1]
    else:
        X = np.random.default_rng(0).standard_normal((job.rows + TEST_ROWS, job.features))
        y = np.square(X[:, :10]).sum(axis=1)
        if job.kind != "regression":
            y = np.digitize(y, [7.6, 11.3] if job.kind == "samme" else [9.34])
    return X[: job.rows], y[: job.rows], X[job.rows :], y[job.rows :]


def ours(job, threads):
    algorithm = {
        "adaboost": partial(refboost.adaboost, learner=refboost.stumps(n_jobs=threads)),
        "gini": partial(refboost.adaboost, learner=refboost.stumps("gini", n_jobs=threads)),
        "samme": partial(refboost.samme, learner=refboost.trees(max_depth=3)),
        "regression": partial(refboost.forest_regressor, n_jobs=threads),
    }.get(job.kind, partial(refboost.forest_classifier, n_jobs=threads))
    return lambda X, y: partial(refboost.predict, algorithm(X, y, job.members))


def peer(library, job, threads):
    return lambda X, y: estimator(library, job, threads).fit(X, y).predict


def estimator(library, job, threads):
    settings = {"n_estimators": job.members, "random_state": 0}
    if library == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(
            max_depth=1, num_leaves=2, learning_rate=1, n_jobs=threads, verbose=-1, **settings
        )
    if library == "xgboost":
        from xgboost import XGBClassifier

        return XGBClassifier(max_depth=1, learning_rate=1, n_jobs=threads, **settings)
    if library == "onedal":
        from sklearnex.ensemble import RandomForestClassifier

        return RandomForestClassifier(n_jobs=threads, **settings)

    from sklearn import ensemble, tree

    if job.kind in ("adaboost", "gini", "samme"):
        learner = tree.DecisionTreeClassifier(max_depth=3 if job.kind == "samme" else 1)
        return ensemble.AdaBoostClassifier(learner, **settings)
    if job.kind == "regression":
        return ensemble.RandomForestRegressor(max_features=1 / 3, n_jobs=threads, **settings)
    return ensemble.RandomForestClassifier(n_jobs=threads, **settings)
