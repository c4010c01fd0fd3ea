"""The author's line for a fault, where only one line does the step that went wrong."""

import linecache
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from refboost.check.report import Fault
from refboost.check.source.entries import own_code

# A step, by the end of its clause, and how the line that does it looks.
STEPS = {
    "ALPHA": r"\blog(1p|2|10)?\s*\(",
    "UPDATE": r"\bexp\s*\(",
    "SAMPLE": r"\b(choices?|randint|integers|randrange|permutation|resample|shuffle|sample)\s*\(",
}
# The step is there, but these are about the lines around it.
ELSEWHERE = ("stale-normaliser", "wrong-alpha-or-update", "not-a-number")


def located(found: Fault, subject: Any) -> Fault:
    """Spec: SOURCE-GRADE"""
    is_alpha = found.name == "unguarded-zero-error"  # which crashes a round after its cause
    step = "ALPHA" if is_alpha else found.clause.rpartition("-")[2]
    if (is_alpha or not found.line) and step in STEPS and found.name not in ELSEWHERE:
        lines = {
            (code.co_filename, n) for code in own_code(subject) for *_, n in code.co_lines() if n
        }
        doing = [at for at in lines if re.search(STEPS[step], linecache.getline(*at).split("#")[0])]
        if len(doing) == 1:
            found = replace(found, file=doing[0][0], line=doing[0][1])
    return replace(found, file=Path(found.file).name) if found.file else found
