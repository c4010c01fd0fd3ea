"""Judging a recorded tree, bagged model or forest. Seeds are never compared."""

import numpy as np

from refboost._base import Bools, Floats, Ints
from refboost.bagging.fitting import bagging_classifier, bagging_regressor
from refboost.check.judge.precision import rounding
from refboost.check.judge.samples import NO_BOOTSTRAP, has_power, sample_fault
from refboost.check.judge.trees import (
    EMPTY_CHILD,
    NOT_BEST,
    WRONG_PATH,
    Grown,
    Verdict,
    conventions_of,
    judge_trees,
)
from refboost.check.judge.votes import accepted, tie_notes, totals_of
from refboost.check.report import Cause, Finding, Report, failed, fault, not_checked, passed
from refboost.check.trace.format import Member, TraceError
from refboost.check.trace.runs import Run

WRONG_VOTE = Cause("wrong-vote", "BAG-VOTE", "The answer is the class with the most votes.")
WRONG_MEAN = Cause("wrong-mean", "BAG-MEAN", "The answer is the plain mean of the members'.")
NOT_A_NUMBER = Cause("not-a-number", "TREE-LEAF", "A leaf without rows has no mean or majority.")
UNSEEN_CLASS = Cause(
    "sample-not-used", "BAG-LOOP", "The member was not trained on the sample that is recorded."
)


@np.errstate(all="ignore")  # a faulty run may hold any numbers at all
def judge_tree(run: Run) -> Report:
    tree = Grown("", "$.nodes", run.trace.nodes or [], run.start, run.final)
    verdict = judge_trees(run, [tree])
    if found := verdict.fault:
        aspect = {NOT_BEST.name: "learner", WRONG_PATH.name: "vote", EMPTY_CHILD.name: "edge_cases"}
        findings = {aspect.get(found.name, "arithmetic"): failed(found)}
    else:
        findings = {"arithmetic": passed(), "learner": _splits(run, verdict), "vote": passed()}
    return Report("tree", verdict.n_splits, len(tree.nodes), "nodes", **findings)  # type: ignore[arg-type]


@np.errstate(all="ignore")
def judge_bagging(run: Run) -> Report:
    """Spec: CHECK-SAMPLES, CHECK-VOTE"""
    members = run.trace.members or []
    samples = {m: np.array(each.sample) for m, each in enumerate(members) if each.sample}
    if not members:
        return Report(run.trace.algorithm, 0, 0, "members")
    broken = run.outputs < 0 if run.classes else ~np.isfinite(run.outputs)
    if broken.any():
        m, row = np.argwhere(broken)[0]
        found = fault(NOT_A_NUMBER, f"member {m}", f"the prediction for row {row}", "valid", "nan")
        return Report(run.trace.algorithm, 0, len(members), "members", edge_cases=failed(found))
    sampling, weights = _sampling(run, samples)
    learner = _members(run, members, samples, weights)
    vote = _mean(run) if run.classes is None else _vote(run, members, samples)
    differ = bool((run.outputs != run.outputs[0]).any())
    informative = len(members) if differ else len(samples) * has_power(samples, len(run.y))
    notes = () if differ else ("all members predict alike, so the vote is hardly tested",)
    return Report(
        run.trace.algorithm,
        informative,
        len(members),
        "members",
        sampling,
        learner,
        vote,
        notes=notes,
    )


def _sampling(run: Run, samples: dict[int, Ints]) -> tuple[Finding, Floats]:
    """The finding, and the weight that each draw of a row carries into the learner."""
    trace, n = run.trace, len(run.y)
    if not samples:
        return not_checked("the trace has no samples"), np.ones(n)
    size = trace.max_samples * n if isinstance(trace.max_samples, float) else trace.max_samples
    found = sample_fault(samples, run.start, bootstrap=trace.bootstrap, size=size)
    if found and not sample_fault(samples, np.full(n, 1 / n), bootstrap=trace.bootstrap, size=size):
        return passed(conventions=["sample_weight goes to the learner, not the draw"]), run.start
    if found:
        return failed(found), np.ones(n)
    drawn = len(next(iter(samples.values())))
    other_size = [f"samples of {drawn} rows"] * (size is None and drawn != n)
    return passed("the samples are as chance would give them", conventions=other_size), np.ones(n)


def _members(run: Run, members: list[Member], samples: dict[int, Ints], weights: Floats) -> Finding:
    subspaces = ["features are drawn for each member: that is random subspaces"]
    subspaces *= any(each.features for each in members)
    for m, sample in samples.items() if run.classes else ():
        if (unseen := np.setdiff1d(run.outputs[m], run.y[sample])).size:
            what, label = "each predicted class", run.label(unseen[0])
            return failed(fault(UNSEEN_CLASS, f"member {m}", what, "in the sample", label))
    if _saw_every_row(run):
        cause, what = UNSEEN_CLASS if samples else NO_BOOTSTRAP, "the number of flawless members"
        cause = cause._replace(name=NO_BOOTSTRAP.name)
        return failed(fault(cause, "member 0 onwards", what, "near 0 on these rows", len(members)))
    trees = [
        Grown(
            f"member {m}, ", f"$.members[{m}].nodes", each.nodes,
            weights * np.bincount(samples[m], minlength=len(weights)),
            run.outputs[m], each.features,
        )
        for m, each in enumerate(members)
        if each.nodes is not None and m in samples and weights[samples[m]].any()
    ]  # fmt: skip
    if not trees:
        unjudged = "a member needs its sample and its nodes to be judged"
        return passed(unjudged, conventions=subspaces) if subspaces else not_checked(unjudged)
    verdict = judge_trees(run, trees)
    if verdict.fault and verdict.fault.name == NOT_BEST.name and not run.trace.criterion:
        return passed(conventions=["the splits are best under no known criterion"])
    return failed(verdict.fault) if verdict.fault else _splits(run, verdict, *subspaces)


def _splits(run: Run, verdict: Verdict, *more: str) -> Finding:
    summary = f"{verdict.n_splits} splits are best under {verdict.reading.criterion}"
    return passed(summary, conventions=[*conventions_of(verdict, run), *more])


def _saw_every_row(run: Run) -> bool:
    """Whether every member is flawless on rows so irregular that bagged trees never are."""
    if not run.trace.bootstrap or len(run.outputs) < 5 or (run.outputs != run.y).any():
        return False
    bag = bagging_regressor if run.classes is None else bagging_classifier
    missed = np.array([member(run.X) != run.y for member in bag(run.X, run.y, 100).members])
    if run.classes is None:
        return bool(missed.any(axis=1).all())
    # A smoother learner may be flawless where trees are not, so the labels must also be noisy.
    return bool(missed.any(axis=1).all() and missed.mean() > 0.06)


def _mean(run: Run) -> Finding:
    mean = (run.outputs / len(run.outputs)).sum(axis=0)
    room = rounding(run.final) + run.output_rounding.mean(axis=0)
    wrong = ~(np.abs(run.final / 2 - mean / 2) <= room / 2 + 1e-6 * np.abs(run.outputs).max(axis=0))
    if not wrong.any():
        return passed()
    row = int(np.argmax(wrong))
    what = f"the prediction for row {row}"
    return failed(fault(WRONG_MEAN, "the final vote", what, mean[row], run.final[row]))


def _vote(run: Run, members: list[Member], samples: dict[int, Ints]) -> Finding:
    votes = totals_of(run.outputs, np.ones(len(members)), run.n_classes)
    winners = votes == votes.max(axis=1, keepdims=True)
    soft = _soft_winners(run, members)
    voting = run.trace.voting
    if accepted(winners, run.final).all() and not (voting == "soft" and soft is not None):
        return passed(conventions=tie_notes(run, winners))
    if voting != "hard" and soft is not None:
        winners = soft
        if accepted(soft, run.final).all():
            return passed(conventions=["soft votes: the members' probabilities are averaged"])
    elif voting != "hard" and _may_be_soft(run, votes, samples, ~accepted(winners, run.final)):
        note = "soft votes, it seems; record each member's probabilities to have that verified"
        return passed(conventions=[note])
    row = int(np.argmin(accepted(winners, run.final)))
    labels = run.label(winners[row].argmax()), run.label(run.final[row])
    return failed(fault(WRONG_VOTE, "the final vote", f"the prediction for row {row}", *labels))


def _soft_winners(run: Run, members: list[Member]) -> Bools | None:
    if any(each.probabilities is None for each in members):
        return None
    for m, each in enumerate(members):
        for i, shares in enumerate(each.probabilities or ()):
            if len(shares) != run.n_classes or not all(0 <= share <= 1.001 for share in shares):
                path = f"$.members[{m}].probabilities[{i}]"
                raise TraceError(f"`{path}` must be {run.n_classes} numbers from 0 to 1.")
    table = np.array([each.probabilities for each in members], dtype=np.float64)
    mean = table.mean(axis=0)
    return np.asarray(mean >= mean.max(axis=1, keepdims=True) - 2 * rounding(table).max() - 1e-6)


def _may_be_soft(run: Run, votes: Floats, samples: dict[int, Ints], differs: Bools) -> bool:
    """Whether averaged probabilities could explain the rows that go against the plurality."""
    n_members = len(run.outputs)
    pure_leaves = [(run.outputs[m, rows] == run.y[rows]).all() for m, rows in samples.items()]
    unanimous = votes[differs].max(axis=1) == n_members
    if sum(pure_leaves) == n_members or unanimous.any() or (run.final < 0).any():
        return False
    are_varied = len(np.unique(run.outputs, axis=0)) > 0.8 * n_members
    is_one_member = (run.outputs[[0, -1]] == run.final).all(axis=1).any() and differs.sum() >= 2
    is_plausible = differs.mean() <= 0.25 * (run.n_classes - 1) and not (
        are_varied and is_one_member
    )
    return run.trace.voting == "soft" or bool(is_plausible)
