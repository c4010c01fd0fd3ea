"""One line for a test suite."""

from typing import Any

from refboost.check.drive.implementation import check_implementation
from refboost.check.judge.verdicts import check_trace
from refboost.check.report import Report


def assert_conforms(subject: Any, **options: Any) -> None:
    """Fail with the whole report unless a trace, an implementation or a report conforms."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    if not isinstance(subject, Report):
        subject = (check_implementation if callable(subject) else check_trace)(subject, **options)
    if not subject.ok:
        raise AssertionError(f"\n{subject}")
