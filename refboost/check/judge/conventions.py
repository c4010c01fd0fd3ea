"""Inferring one convention for the scale of α and the rate, from all the runs together."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from refboost.check.judge.discrete import judge_discrete, log_odds, losses_of
from refboost.check.judge.real import judge_real
from refboost.check.judge.replay import Convention, Replay, replay
from refboost.check.trace.runs import Run

USUAL_RATES = (0.5, 0.1, 0.01, 0.05, 0.2, 0.25, 0.3, 0.4, 0.6, 0.7, 0.75, 0.8, 0.9, 1.5)


class Inference(NamedTuple):
    convention: Convention
    replays: list[Replay]

    @property
    def evidence(self) -> int:
        """Rounds with the same error say the same thing, so they count once."""
        steps = (step for each in self.replays for step in each.steps)
        return len({round(step.error, 9) for step in steps if step.informative})

    @property
    def fits(self) -> bool:
        return not any(each.fault for each in self.replays)


def infer(runs: Sequence[Run], rate: float | None) -> Inference:
    """The simplest convention that fits, or else the one that explains the most beyond its freedom.

    Spec: CHECK-CONVENTIONS
    """
    largest = sorted(runs, key=lambda run: run.outputs.size, reverse=True)[:6]
    if len(largest) < len(runs):  # the large runs tell conventions apart, and the rest must agree
        convention = infer(largest, rate).convention
        return Inference(convention, [_replay(run, convention) for run in runs])
    best, best_credit = None, -math.inf
    for convention in _candidates(runs, rate):
        found = Inference(convention, [_replay(run, convention) for run in runs])
        if found.fits and (convention.n_free < 2 or found.evidence > convention.n_free):
            return found
        credit = sum(sum(step.informative for step in each.steps) for each in found.replays)
        # A free parameter can fit a round of every run for nothing, so it is charged as much.
        credit -= convention.n_free * len(runs)
        if credit > best_credit and not found.fits:
            best, best_credit = found, credit
    assert best is not None
    return best


def describe(convention: Convention, run: Run) -> tuple[str, list[str]]:
    """The form in words, and each way in which it departs from the textbooks."""
    scale, step = convention.scale, convention.step
    declared, is_real = run.trace.learning_rate, run.trace.algorithm == "real_adaboost"
    forms = {1.0: "half log-odds", 2.0: "whole log-odds"} if is_real else {0.5: "½ ln", 1.0: "ln"}
    form = forms.get(round(scale / step, 6))
    named = []
    if convention.alphas_sum_to_1:
        named.append("the α are divided by their sum, which changes no prediction")
    elif form is None and scale in forms:
        named.append("α is recorded before the rate is applied")
    elif form is None:
        named.append("α is shrunk in the vote but not in the update, which changes no prediction")
    if declared is None and step != 1:
        mixed = ", or one form's α with the other form's update" if step in (0.5, 2) else ""
        named.append(f"an undeclared learning rate of {step:.4g}{mixed}")
    if convention.smoothed_by_rows:
        named.append("leaves are smoothed by about 1/N")
    details = [
        f"{'outputs' if is_real else 'α'} on the scale of {form or forms.get(scale, 'its own')}"
    ]
    details += [f"{convention.loss} loss"] if run.classes is None else []
    return ", ".join([*details, f"rate {step:.4g}"]), named


def _replay(run: Run, convention: Convention) -> Replay:
    if run.trace.algorithm == "real_adaboost":
        return replay(run, partial(judge_real, run, convention))
    if convention.alphas_sum_to_1:
        scale, slack = _first_scale([run], convention.loss) or (1, 0)
        convention = convention._replace(scale=scale, slack=slack)
    return replay(run, partial(judge_discrete, run, convention))


def _candidates(runs: Sequence[Run], rate: float | None) -> Iterator[Convention]:
    trace = runs[0].trace
    if trace.algorithm == "real_adaboost":
        pairs = [(rate, rate, 0), (1, rate, 0), (2 * rate, rate, 0)] if rate else [
            (1, 1, 0), (2, 1, 0), (2, 2, 0),
            *((scale, nu, 1) for nu in USUAL_RATES for scale in (nu, 1)),
        ]  # fmt: skip
        for by_rows, (scale, step, n_free) in product((False, True), pairs):
            yield Convention(scale, step, n_free, smoothed_by_rows=by_rows)
        return
    losses = ["linear", "square", "exponential"] if trace.algorithm == "adaboost_r2" else ["linear"]
    forms = [0.5, 1.0] if trace.algorithm == "adaboost" else [1.0, 0.5]
    forms = {"half_log": [0.5], "full_log": [1.0], None: forms}[trace.form]
    for family in (_declared, _undeclared) if rate is None else (_declared,):
        for loss in [trace.loss] if trace.loss else losses:
            for convention in family(runs, forms, rate or 1.0, loss):
                yield convention._replace(loss=loss)


def _declared(
    runs: Sequence[Run], forms: list[float], rate: float, loss: str
) -> Iterator[Convention]:
    scales = [form * rate for form in forms] + forms
    yield from (Convention(scale, rate) for scale in dict.fromkeys(scales))
    alphas = [run.alphas.values for run in runs]
    sum_to_1 = (not a.any() or abs(np.abs(a).sum() - 1) < 1e-4 * len(a) for a in alphas)
    if max(map(len, alphas)) > 1 and all(sum_to_1):
        yield Convention(1, rate, n_free=1, alphas_sum_to_1=True)


def _undeclared(
    runs: Sequence[Run], forms: list[float], rate: float, loss: str
) -> Iterator[Convention]:
    yield from (Convention(*pair) for pair in ((0.5, 0.5), (1, 2)) if pair[0] in forms)
    if first := _first_scale(runs, loss):
        scale, slack = first
        simple = [c for c in (float(f"{scale:.2g}"), float(f"{2 * scale:.2g}") / 2)
                  if abs(c / scale - 1) <= slack + 1e-6]  # fmt: skip
        for value, unsure in [*((c, 0.0) for c in simple[:1]), (scale, slack + 1e-6)]:
            for step in (value / form for form in forms):
                if step <= 2 and not _is_another_base(step):
                    yield Convention(value, step, 1, unsure)
        if simple and simple[0] < 0.5:
            yield Convention(simple[0], 1, 1)
    # The first α says nothing of a rate that only the update has, so that costs one more round.
    yield from (Convention(form, nu, 2) for form, nu in product(forms, USUAL_RATES))


def _is_another_base(step: float) -> bool:
    """Nobody picks a rate of 1/ln 10 or 1/ln 2. It is a wrong logarithm."""
    return any(abs(step * math.log(b) / k - 1) < 1e-3 for b in (2, 10) for k in (0.5, 1, 2))


def _first_scale(runs: Sequence[Run], loss: str) -> tuple[float, float] | None:
    """α over the log-odds in the clearest first round, and the relative uncertainty of that."""
    found = []
    for run in runs:
        alphas, unsure = run.alphas
        if len(alphas) and np.isfinite(run.outputs[0]).all():
            losses = losses_of(run, 0, loss)
            odds = log_odds(
                float(run.start @ losses), float(run.start @ (1 - losses)), run.n_classes
            )
            if abs(odds) > 1e-6 and 0 < alphas[0] / odds < math.inf:
                found.append(
                    (abs(odds), float(alphas[0] / odds), float(unsure[0] / abs(alphas[0])))
                )
    return max(found)[1:] if found else None
