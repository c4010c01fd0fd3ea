"""Rerun the tables of Breiman (1996, 2001) beside scikit-learn, on the same splits.

python tests/benchmarks/breiman.py FOLDER

The folder holds the UCI data sets as CSV files, each with a header and with the label last.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble

import refboost as rb

# The papers' test errors in %, for the forest and for bagging.
PUBLISHED = {
    "sonar": (18.0, None),
    "ionosphere": (7.5, 7.9),
    "glass": (21.2, 23.6),
    "breast_cancer_wisconsin": (2.7, 3.7),
    "letter": (4.7, None),
}
METHODS = {
    "Forest, 100 trees, one feature a node": (
        partial(rb.forest_classifier, max_features=1),
        partial(ensemble.RandomForestClassifier, max_features=1),
    ),
    "Bagging, 50 trees": (
        partial(rb.bagging_classifier, n_estimators=50),
        partial(ensemble.BaggingClassifier, n_estimators=50),
    ),
}


def splits(name, n):
    """50 random splits of 90 to 10. Letter has one split, so only the seed varies."""
    if name == "letter":
        return [np.split(np.arange(n), [15_000])] * 5
    return [
        np.split(np.random.RandomState(seed).permutation(n), [round(0.9 * n)]) for seed in range(50)
    ]


def main(folder):
    print("| Method | Data | Paper | refboost | scikit-learn | Within two standard errors |")
    print("|---|---|---|---|---|---|")
    for k, (method, (ours, theirs)) in enumerate(METHODS.items()):
        for name in (name for name in PUBLISHED if PUBLISHED[name][k]):
            table = pd.read_csv(Path(folder) / f"{name}.csv")
            X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
            errors = []
            for seed, (train, test) in enumerate(splits(name, len(y))):
                mine = rb.predict(ours(X[train], y[train], seed=seed), X[test])
                other = theirs(random_state=seed).fit(X[train], y[train]).predict(X[test])
                errors.append([100 * np.mean(guesses != y[test]) for guesses in (mine, other)])
            means, unsure = (
                np.mean(errors, axis=0),
                np.std(errors, axis=0, ddof=1) / len(errors) ** 0.5,
            )
            if name == "letter":  # the error of one test set, which the seeds all share
                unsure = np.sqrt(means * (100 - means) / len(test))
            cells = " | ".join(
                f"{mean:.1f} ± {error:.1f}" for mean, error in zip(means, unsure, strict=True)
            )
            agree = "yes" if abs(means[0] - means[1]) <= 2 * unsure[1] else "no"
            print(f"| {method} | {name} | {PUBLISHED[name][k]} | {cells} | {agree} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
