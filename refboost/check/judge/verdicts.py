"""Checking one trace."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from refboost.check.judge.bagging import judge_bagging, judge_tree
from refboost.check.judge.boosting import judge_boosting
from refboost.check.report import Report
from refboost.check.trace.format import BOOSTERS, read_trace
from refboost.check.trace.runs import run_of


def check_trace(trace: Mapping[str, Any] | str | os.PathLike[str]) -> Report:
    """Replay a recorded run, given as a mapping or as the path of a JSON file.

    A trace that cannot be read raises TraceError, a ValueError, with the path of the field.
    """
    parsed, unused = read_trace(trace)
    run = run_of(parsed)
    if parsed.algorithm in BOOSTERS:
        report = judge_boosting([run])
    else:
        report = judge_tree(run) if parsed.algorithm == "tree" else judge_bagging(run)
    notes = [f"these fields are not part of the format: {', '.join(unused[:10])}"] * bool(unused)
    return replace(report, notes=(*report.notes, *notes))
