"""Time refboost beside its peers, and print Markdown tables. The memory figures need Linux.

python tests/benchmarks/speed.py [JOB | growth | startup | checker]... [--data FOLDER] [--quick]
"""

import argparse
import json
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from workloads import JOBS, data, ours, peer


class Result(NamedTuple):
    fit: float
    predict: float
    error: float
    extra_memory: float  # the peak above the start, less our model, in sizes of X


def best_time(action, budget):
    """The least time of up to seven runs, or of as many as start within the budget in seconds."""
    times = []
    while len(times) < 7 and sum(times) < budget:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def measure(library, job, threads, folder):
    def fitter(job):
        return ours(job, threads) if library == "refboost" else peer(library, job, threads)

    X, y, X_test, y_test = data(job, folder)
    fitter(replace(job, members=2))(X[:2000], y[:2000])(X_test[:10])  # warm the JIT and imports
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = resident("VmRSS"), time.perf_counter()
    predict = fitter(job)(X, y)
    fit, peak = time.perf_counter() - start, resident("VmHWM") - before
    if fit < 10:
        fit = min(fit, best_time(lambda: fitter(job)(X, y), budget=4))
    model_size = len(pickle.dumps(predict)) if library == "refboost" else 0
    guesses = predict(X_test)
    errors = (guesses - y_test) ** 2 if job.kind == "regression" else 100 * (guesses != y_test)
    seconds = best_time(lambda: predict(X_test), budget=1)
    return Result(fit, seconds, float(np.mean(errors)), (peak - model_size) / X.nbytes)


def in_new_process(library, job, threads, folder=None):
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, library, job, threads, folder).result()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def compare(name, folder, quick):
    job, mine = JOBS[name], {}
    for library in ("refboost", "scikit-learn", *job.peers):
        slow = library == "scikit-learn" and job.kind in ("adaboost", "gini", "samme")
        for threads in (1,) if slow or job.kind == "samme" else (1, 2):
            share = 20 if slow and quick else 1
            found = in_new_process(
                library, replace(job, members=job.members // share), threads, folder
            )
            fit, predict = found.fit * share, found.predict * share
            mine.setdefault(threads, found)
            row(
                name, library, threads, f"{fit:.3f}", f"{fit / mine[threads].fit:.2f}",
                f"{predict:.3f}", f"{predict / mine[threads].predict:.1f}",
                f"{found.error:.2f}" if share == 1 else "",
                f"{max(found.extra_memory, 0):.1f}" if library == "refboost" else "",
            )  # fmt: skip


def growth():
    header("Job", "Rows", "Members", "Fit, s", "Extra memory / X")
    for name, sizes in {
        "adaboost-tall": [(10_000, 100), (100_000, 100), (1_000_000, 100), (100_000, 2_000)],
        "forest-small": [(10_000, 10), (100_000, 10), (1_000_000, 10)],
    }.items():
        for rows, members in sizes:
            job = replace(JOBS[name], rows=rows, members=members)
            found = in_new_process("refboost", job, 1)
            label = f"{job.kind}, {job.features} features"
            row(
                label, f"{rows:,}", members, f"{found.fit:.3f}", f"{max(found.extra_memory, 0):.1f}"
            )


def startup():
    def seconds(code, cache, budget):
        env = {**os.environ, "NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-c", code]
        return best_time(lambda: subprocess.run(command, env=env, check=True), budget)

    header("Script that fits Wine", "First run, s", "Later runs, s", "scikit-learn, s")
    for function, estimator in [
        ("adaboost", "AdaBoostClassifier"),
        ("forest_classifier", "RandomForestClassifier"),
    ]:
        mine = f"import refboost as r; X, y = r.datasets.wine((2, 3)); r.{function}(X, y)"
        theirs = (
            f"from sklearn.ensemble import {estimator} as E;"
            "from sklearn.datasets import load_wine;"
            "X, y = load_wine(return_X_y=True); E().fit(X[y > 0], y[y > 0])"
        )
        with tempfile.TemporaryDirectory() as cache:
            times = seconds(mine, cache, 1e-9), seconds(mine, cache, 4), seconds(theirs, cache, 4)
        row(function, *(f"{each:.2f}" for each in times))


def checker():
    import refboost
    from refboost.check import check_trace, trace_of

    header("Trace of 1,000 rows × 20 features", "Check, s")
    X, y, _, _ = data(replace(JOBS["adaboost-tall"], rows=1000))
    for fit, target, size in [
        (refboost.adaboost, y, 400),
        (refboost.real_adaboost, y, 400),
        (refboost.forest_classifier, y, 100),
    ]:
        trace = trace_of(fit(X, target, size), X, target)
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "trace.json").write_text(json.dumps(trace))
            row(f"{fit.__name__}, {size}", f"{best_time(partial(check_trace, path), 1e-9):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*JOBS, "growth", "startup", "checker"])
    parser.add_argument("--data", help="a folder that holds letter.csv, from the UCI repository")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="time a twentieth of scikit-learn's boosting rounds, and multiply by 20",
    )
    options = parser.parse_args()
    header(
        "Job", "Library", "Threads", "Fit, s", "÷ refboost", "Predict, s", "÷ refboost",
        "Test error", "Extra memory / X",
    )  # fmt: skip
    for name in options.names:
        if name == "forest-letter" and options.data is None:
            print("forest-letter is skipped: it needs --data", file=sys.stderr)
        else:
            {"growth": growth, "startup": startup, "checker": checker}.get(
                name, lambda name=name: compare(name, options.data, options.quick)
            )()


if __name__ == "__main__":
    main()
