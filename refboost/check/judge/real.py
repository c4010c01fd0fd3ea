"""One round of real AdaBoost or SAMME.R: each leaf must give its own log-odds."""

import math

import numpy as np

from refboost._base import Array, Floats
from refboost.analysis.cuts import class_weights
from refboost.check.judge.discrete import NOISE, WRONG_ERROR
from refboost.check.judge.replay import Convention, State, Step
from refboost.check.report import Cause, Fault, fault
from refboost.check.trace.runs import Run

SMOOTHING = 1.01e-6

UNSMOOTHED = Cause(
    "unsmoothed-leaf",
    "REAL-OUTPUT",
    "A pure leaf has infinite log-odds. Add a little to each weight.",
)
WRONG_OUTPUT = Cause(
    "wrong-output",
    "REAL-OUTPUT",
    "A leaf's output is half the log of its classes' ratio of weights. If round 1 is right, "
    "look at the update (REAL-UPDATE).",
)


def judge_real(run: Run, convention: Convention, m: int, state: State) -> Step | Fault:
    """Spec: CHECK-REPLAY"""
    say = 1.0 if (run.trace.rounds or [])[m].alpha is None else run.alphas.values[m]
    (errors, error_rounding), rows, K = run.errors, np.arange(len(run.y)), run.n_classes
    outputs = run.outputs[m]
    if not (np.abs(outputs) < 1e100).all() or not say > 0:
        return fault(UNSMOOTHED, m + 1, "each output", "finite", np.abs(outputs * say).max())
    own = outputs[rows, run.y]
    beaten, matched = outputs.max(axis=1) > own, (outputs >= own[:, None]).sum(axis=1) > 1
    error, guard = float(state.weights @ beaten), float(state.ghost.sum())
    unsure = error_rounding[m] + guard + NOISE + state.drift
    if errors[m] < error - unsure or errors[m] > state.weights @ matched + unsure:
        return fault(WRONG_ERROR, m + 1, "the error", error, errors[m])
    if math.isinf(say):
        if beaten[run.start > 0].any():
            return fault(UNSMOOTHED, m + 1, "α", "finite, as rows are missed", "inf")
        return Step(np.zeros(len(rows)), 0.0, flawless=True)
    unit = say / (K - 1) / convention.scale  # turns outputs into logs of class weights
    blur = 2 * unit * float(run.output_rounding[m].max())
    exponents = -convention.step * unit * (own - outputs.mean(axis=1))
    leaves, leaf_of_row = np.unique(outputs, axis=0, return_inverse=True)
    if len(leaves) > max(2, len(rows) / 2):
        note = "outputs that differ from row to row are taken as they are"
        return Step(exponents, error, slack=convention.step * blur, notes=(note,))
    terms = class_weights(run.y, state.weights, K)
    sums = np.array([np.bincount(leaf_of_row.ravel(), weights) for weights in terms]).T
    sizes = np.bincount(leaf_of_row.ravel())
    found = _leaf_fault(m, unit * leaves, sums, sizes, blur, state, convention)
    informative = bool(np.ptp(unit * leaves, axis=1).max() > 4 * (blur + NOISE + state.drift))
    return found or Step(exponents, error, informative, slack=convention.step * blur)


def _leaf_fault(
    m: int, logs: Floats, sums: Array, sizes: Array, blur: float, state: State,
    convention: Convention,
) -> Fault | None:  # fmt: skip
    """Each class's log-ratio to the leaf's heaviest lies between its plain and smoothed values."""
    top = sums.argmax(axis=1, keepdims=True)
    found, heaviest = logs - np.take_along_axis(logs, top, 1), sums.max(axis=1, keepdims=True)
    # Leaves with equal outputs look like one here, and each of them was smoothed.
    smoothing = SMOOTHING * sizes
    if convention.smoothed_by_rows:
        smoothing = np.where((sums > 0).sum(axis=1) > 1, 2, sizes) / sizes.sum()
    added = smoothing[:, None] + state.ghost.sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        plain = np.log(np.maximum(sums - state.ghost.sum(), 0) / heaviest)
    smoothed = np.log((sums + added) / (heaviest + added))
    room = blur + NOISE + 2 * state.drift + state.ghost.sum() / (heaviest + 1e-300)
    wrong = (found < plain - room) | (found > smoothed + room)
    if not wrong.any():
        return None
    leaf, k = np.argwhere(wrong)[0]
    what = f"ln(class {k}'s weight / class {top[leaf, 0]}'s), by the output on {sizes[leaf]} rows,"
    return fault(WRONG_OUTPUT, m + 1, what, max(plain[leaf, k], smoothed[leaf, k]), found[leaf, k])
