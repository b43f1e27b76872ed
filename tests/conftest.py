import io
import os
import signal
import sys
from collections import namedtuple

import pytest
from hypothesis import HealthCheck, settings

import netgraph as ng
from netgraph import cli

Result = namedtuple("Result", "status out err")

# Property tests draw the same cases in every run.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def forget_element_classes(monkeypatch):
    """A class that one test defines must not be the latest definition in the next."""
    monkeypatch.setattr(ng.TNetElement, "classes", dict(ng.TNetElement.classes))


@pytest.fixture
def run(capsys, monkeypatch):
    """Run a command in this process."""

    def run(*arguments, stdin=""):
        if isinstance(stdin, str | bytes):
            stdin = io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin)
        monkeypatch.setattr(sys, "argv", ["netgraph", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stdin))
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return Result(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skip((yield))


def refuse_skip(report):
    """With NETGRAPH_NO_SKIPS set, as in CI, a missing program or package fails its tests."""
    is_excused = hasattr(report, "wasxfail") or "check_array_api" in report.nodeid
    if os.environ.get("NETGRAPH_NO_SKIPS") and report.skipped and not is_excused:
        report.outcome, report.longrepr = "failed", f"NETGRAPH_NO_SKIPS: {report.longrepr[2]}"
    return report
