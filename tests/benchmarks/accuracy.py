"""Every algorithm's answers beside scikit-learn's, on real tables and under ordinary settings.

Each row is a table, an algorithm and a setting, scored by 5-fold cross-validation. Ensembles have
50 members. scikit-learn gets one-hot columns, and medians in place of gaps where it takes none.
A row is behind if its mean is worse by over two standard errors of the difference of the means.
The command fails if a row is behind for which the guide's table of differences has no reason.
"""

import argparse
import csv
import re
import sys
import warnings
from collections import defaultdict
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from real_tables import TABLES, real_table
from sklearn import ensemble, metrics, model_selection, tree

import refboost as rb
from refboost.models.variant import VARIANTS, Bagging, Boosting

GUIDE = Path(__file__).parents[2] / "spec/guide/accuracy.md"
SIZE, FOLDS = 50, 5
SETTINGS = {
    "default": {},
    "depth 4": {"max_depth": 4},
    "leaf 20": {"min_samples_leaf": 20},
    "weights": {},  # that balance the classes, or that triple the rows above the median
    "half samples": {"max_samples": 0.5},
    "rate 0.1": {"learning_rate": 0.1},
}
# scikit-learn has one AdaBoost for classes, so that is the peer of all five of ours.
PEERS = {
    "tree_classifier": tree.DecisionTreeClassifier,
    "tree_regressor": tree.DecisionTreeRegressor,
    "bagging_classifier": ensemble.BaggingClassifier,
    "bagging_regressor": ensemble.BaggingRegressor,
    "forest_classifier": ensemble.RandomForestClassifier,
    "forest_regressor": ensemble.RandomForestRegressor,
    "extra_trees_classifier": ensemble.ExtraTreesClassifier,
    "extra_trees_regressor": ensemble.ExtraTreesRegressor,
    "adaboost_r2": ensemble.AdaBoostRegressor,
}


def applies(table, name, setting):
    variant, y = VARIANTS[name], real_table(table)[1]
    if variant.classifies != TABLES[table].classifies:
        return False
    if isinstance(variant, Boosting):
        fits = not variant.classifies or len(set(y)) <= variant.max_classes
        return fits and setting != "half samples"
    return setting != "rate 0.1" and (isinstance(variant, Bagging) or setting != "half samples")


def split_options(setting, takes_learner, boosts, classifies):
    """The ensemble's keywords, and those of its learner if the setting needs one."""
    options = SETTINGS[setting]
    if takes_learner and options.keys() & {"max_depth", "min_samples_leaf"}:
        depth = (1 if classifies else 3) if boosts else None
        return {}, {"max_depth": depth} | options
    return options | ({"bootstrap": True} if "max_samples" in options else {}), None


def ours(table, name, setting):
    variant = VARIANTS[name]
    boosts, classifies = isinstance(variant, Boosting), variant.classifies
    options, own = split_options(setting, boosts or "bagging" in name, boosts, classifies)
    if own:
        learner = rb.trees(**own) if classifies else rb.regression_trees(**own)
        options = {"learner": rb.resampled(learner) if boosts and not classifies else learner}
    size = (SIZE,) if isinstance(variant, Boosting | Bagging) else ()

    def answer(X, y, weights, X_test, seed):
        model = getattr(rb, name)(X, y, *size, sample_weight=weights, seed=seed, **options)
        return rb.predict(model, X_test), rb.predict_proba(model, X_test) if classifies else None

    return cross_validated(answer, real_table(table)[0], table, setting)


def theirs(table, peer, setting):
    kind, classifies = peer.__name__, TABLES[table].classifies
    boosts = "AdaBoost" in kind
    options, own = split_options(setting, boosts or "Bagging" in kind, boosts, classifies)
    if own:
        trees = tree.DecisionTreeClassifier if classifies else tree.DecisionTreeRegressor
        options = {"estimator": trees(**own)}
    options = options | ({} if "Decision" in kind else {"n_estimators": SIZE})

    def answer(X, y, weights, X_test, seed):
        if boosts:
            X, X_test = X.fillna(X.median()), X_test.fillna(X.median())
        model, rows = peer(random_state=seed, **options), X_test.to_numpy(float)
        with warnings.catch_warnings(action="ignore"):
            model.fit(X.to_numpy(float), y, sample_weight=weights)
        return model.predict(rows), model.predict_proba(rows) if classifies else None

    return cross_validated(answer, pd.get_dummies(real_table(table)[0]), table, setting)


def cross_validated(answer, X, table, setting):
    """For each measure, its value in each fold. A test row counts by its weight."""
    y, classifies = real_table(table)[1], TABLES[table].classifies
    weights = np.ones(len(y))
    if classifies:
        y = np.unique(y, return_inverse=True)[1]
    if setting == "weights":
        weights = 1 / np.bincount(y)[y] if classifies else 1 + 2 * (y > np.median(y))
        weights = weights / weights.mean()
    folds = model_selection.StratifiedKFold if classifies else model_selection.KFold
    found = defaultdict(list)
    for seed, (train, test) in enumerate(folds(FOLDS, shuffle=True, random_state=0).split(X, y)):
        given = weights[train] if setting == "weights" else None
        guesses, shares = answer(X.iloc[train], y[train], given, X.iloc[test], seed)
        for measure, value in measured(y[test], guesses, shares, weights[test]).items():
            found[measure].append(value)
    return dict(found)


def measured(y, guesses, shares, weights):
    if shares is None:
        return {"R²": metrics.r2_score(y, guesses, sample_weight=weights)}
    aucs = [metrics.roc_auc_score(y == k, shares[:, k]) for k in range(shares.shape[1])]
    own = shares[np.arange(len(y)), y]
    return {
        "accuracy": np.average(guesses == y, weights=weights),
        "AUC": np.mean(aucs),
        # A probability of 0 would make the mean infinite, and a tiny floor would make it a lottery.
        "log loss": np.average(-np.log(np.maximum(own, 1e-3)), weights=weights),
    }


def compared(table, name, setting, peer_results):
    mine = ours(table, name, setting)
    other = peer_results(table, PEERS.get(name, ensemble.AdaBoostClassifier), setting)
    rows = []
    for measure in mine:
        a, b = np.array(mine[measure]), np.array(other[measure])
        lead = (a.mean() - b.mean()) * (-1 if measure == "log loss" else 1)
        error = np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / FOLDS)
        rows.append((table, name, setting, measure, a.mean(), b.mean(), lead, error))
    return rows


def has_reason(row):
    """The guide's table starts each line with patterns of algorithm, setting, measure and table."""
    table, *rest = row[:4]
    for line in GUIDE.read_text(encoding="utf-8").splitlines():
        cells = [re.findall("`(.*?)`", cell) or ["*"] for cell in line.split("|")[1:5]]
        pairs = zip((*rest, table.split("/")[1]), cells, strict=False)
        if line.startswith("| `") and all(any(fnmatch(v, p) for p in each) for v, each in pairs):
            return True
    return False


def report(rows):
    columns = ["table", "name", "setting", "measure", "ours", "theirs", "lead", "error"]
    frame = pd.DataFrame(rows, columns=columns)
    frame["ahead"], frame["behind"] = (s * frame.lead > 2 * frame.error + 1e-9 for s in (1, -1))
    print("| Algorithm | Measure | Rows | refboost | scikit-learn | Ahead | Behind |")
    print("|---" * 7 + "|")
    for (name, measure), own in frame.groupby(["name", "measure"], sort=False):
        means = f"{own.ours.mean():.3f} | {own.theirs.mean():.3f}"
        counts = f"{own.ahead.sum()} | {own.behind.sum()}"
        print(f"| {name} | {measure} | {len(own)} | {means} | {counts} |")
    print("\n| Behind | Algorithm | Setting | Measure | refboost | scikit-learn | Reason given |")
    print("|---" * 7 + "|")
    behind = [rows[k] for k in np.flatnonzero(frame.behind)]
    for row in behind:
        figures = f"{row[4]:.3f} | {row[5]:.3f}"
        print(f"| {' | '.join(row[:4])} | {figures} | {'yes' if has_reason(row) else 'NO'} |")
    print(f"\n{len(rows)} rows: {frame.ahead.sum()} ahead, {len(behind)} behind")
    return all(map(has_reason, behind))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that 'table algorithm setting' holds")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--cache", help="a folder that keeps scikit-learn's results for reruns")
    parser.add_argument("--csv", type=Path, help="write every row to this file")
    options = parser.parse_args()
    cases = [
        case
        for case in product(TABLES, sorted(VARIANTS), SETTINGS)
        if re.search(options.only, " ".join(case)) and applies(*case)
    ]
    peer_results = Memory(options.cache, verbose=0).cache(theirs)
    results = Parallel(options.jobs)(delayed(compared)(*case, peer_results) for case in cases)
    rows = sorted((row for result in results for row in result), key=lambda row: row[1])
    if options.csv:
        with options.csv.open("w", newline="", encoding="utf-8") as out:
            header = "table", "algorithm", "setting", "measure", "refboost", "scikit-learn"
            csv.writer(out).writerows([(*header, "lead", "standard error"), *rows])
    return not report(rows)


if __name__ == "__main__":
    sys.exit(main())
