"""`--pytest`: a case is a benchmark of pytest-benchmark or pytest-codspeed.

The real pytest runs the test, with its fixtures and assertions. Only the framework's loops are
replaced. When the test has no rounds left, the process starts again, and runs it anew.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import pytest

from .advice import lack_behind
from .protocol import Case, Requests, UnsupportedError
from .pytest_rounds import UNTIMED, Framework, Rounds
from .pytest_session import Collector, has_fixture, run_pytest
from .work import Work

Target = Callable[..., object]


class Runner(Collector):
    def __init__(self, wanted: str, rounds: Rounds) -> None:
        super().__init__(wanted)
        self._rounds = rounds
        self.excuse = "the test does not call its `benchmark`"
        self.refusal: UnsupportedError | None = None

    def pytest_sessionstart(self) -> None:
        rounds = self._rounds

        def replace(
            kind: type, plain: str, pedantic: str, framework: Callable[[Any], Framework]
        ) -> None:
            def call(fixture: object, target: Target, /, *args: object, **kwargs: object) -> object:
                return rounds.plain(framework(fixture), target, (args, kwargs))

            def call_pedantically(fixture: object, *args: Any, **options: Any) -> object:  # noqa: ANN401
                return rounds.pedantic(framework(fixture), *args, **options)

            setattr(kind, plain, call)
            setattr(kind, pedantic, call_pedantically)

        if module := sys.modules.get("pytest_benchmark.fixture"):
            replace(module.BenchmarkFixture, "_raw", "_raw_pedantic", Framework.of_pytest_benchmark)
        if module := sys.modules.get("pytest_codspeed.plugin"):
            replace(module.BenchmarkFixture, "__call__", "pedantic", Framework.of_codspeed)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        """pytest-codspeed times the whole of a test that has only its marker."""
        if not has_fixture(item):
            whole = item.runtest
            item.runtest = lambda: self._rounds.plain(Framework.of_codspeed(), whole, ((), {}))  # type: ignore[method-assign, assignment]

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """pytest-timeout would count the time in which the process waits for its turn."""
        return True

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and isinstance(call.excinfo.value, UnsupportedError):
            self.refusal = call.excinfo.value

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "it must fail"
            self.excuse = f"pytest skips it: {reason.removeprefix('Skipped: ')}"
        elif report.failed and not self.refusal:
            # The lines of the error itself, without the code around it.
            lines = report.longreprtext.splitlines()
            error = "\n".join(line[1:].strip() for line in lines if line.startswith("E "))
            lack = None if "No module named" in error else lack_behind(error)
            if lack and not self._rounds.has_started:
                self.excuse = f"it needs {lack}, which the sandbox lacks: {error.splitlines()[-1]}"
            else:
                self.errors.append(error or report.longreprtext)


def collect(paths: list[str]) -> None:
    """For the build: it fails unless the tests can be imported."""
    run_pytest(paths, collector := Collector())
    collector.exit_on_errors()


def cases(work: Work) -> list[Case]:
    run_pytest(work.pytest, collector := Collector())
    collector.exit_on_errors()
    return [Case("pytest", name, partial(serve, work, name)) for name in collector.names]


def serve(work: Work, name: str, requests: Requests) -> None:
    rounds = Rounds(work, requests)
    run_pytest(work.pytest, runner := Runner(name, rounds))
    if runner.refusal:
        raise runner.refusal
    # The test may have counted on all of its rounds.
    if runner.errors and rounds.was_cut_short:
        requests.start_again(UNTIMED)
    runner.exit_on_errors()
    if not rounds.has_started:
        raise UnsupportedError(runner.excuse)
    if (request := requests.take()) not in (None, UNTIMED):
        requests.start_again(request)
