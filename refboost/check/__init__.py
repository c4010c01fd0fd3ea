"""The cross-checker: whether another implementation is right, and where it goes wrong."""

from refboost.check.assertion import assert_conforms
from refboost.check.command import check_command
from refboost.check.format import TraceError, trace_schema
from refboost.check.implementation import check_implementation
from refboost.check.parts import check_function, check_learner
from refboost.check.predictor import check_predictor
from refboost.check.probes import probe_bagging, probe_forest
from refboost.check.recorder import Recorder
from refboost.check.report import Fault, Finding, Report
from refboost.check.sources import trace_of
from refboost.check.vectors import vectors, write_vectors
from refboost.check.verdicts import check_trace

__all__ = [
    "Fault",
    "Finding",
    "Recorder",
    "Report",
    "TraceError",
    "assert_conforms",
    "check_command",
    "check_function",
    "check_implementation",
    "check_learner",
    "check_predictor",
    "check_trace",
    "probe_bagging",
    "probe_forest",
    "trace_of",
    "trace_schema",
    "vectors",
    "write_vectors",
]
