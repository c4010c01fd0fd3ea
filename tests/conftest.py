"""Hypothesis profiles. `quick` is seeded. Pass --hypothesis-profile=long for a real search."""

import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

from refboost.numerics.jit import JIT_IS_ON

os.environ.setdefault("MPLBACKEND", "agg")

COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=50, derandomize=True, **COMMON)
settings.register_profile("long", max_examples=1600, derandomize=False, print_blob=True, **COMMON)
settings.register_profile(
    "mutation", max_examples=25, derandomize=True, phases=[Phase.explicit, Phase.generate], **COMMON
)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("compiled") and not JIT_IS_ON:
        pytest.skip("too slow with the JIT off")


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """Run `refboost ...` in this process."""
    from refboost.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(each) for each in arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run
