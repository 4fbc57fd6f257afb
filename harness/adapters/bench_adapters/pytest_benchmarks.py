"""`--pytest`: a case is a test that uses pytest-benchmark's fixture.

The real pytest runs the test, with its fixtures and assertions. Only the fixture's two loops are
replaced, by ones that take a round for each request.
"""

import contextlib
import gc
import io
import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from .advice import advice_on, lack_behind
from .clock import Clock, Repeater
from .protocol import Case, Requests, case_name
from .work import Work, import_from

Arguments = tuple[tuple[object, ...], dict[str, object]]
# A project's own options often leave the benchmarks out, or need plugins that are not here.
OPTIONS = ["--override-ini=addopts=", "-p", "no:cacheprovider", "-qq", "--capture=no", "--tb=short"]


class Collector:
    """Keeps the benchmarks, or only the one that is wanted."""

    def __init__(self, wanted: str | None = None) -> None:
        self._wanted = wanted
        self.names: list[str] = []
        self.errors: list[str] = []

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        found = [item for item in items if "benchmark" in getattr(item, "fixturenames", ())]
        short = [item.nodeid.partition("::")[2] for item in found]
        uses = Counter(short)
        self.names = [
            case_name(name if uses[name] == 1 else item.nodeid)
            for name, item in zip(short, found, strict=True)
        ]
        items[:] = [i for i, name in zip(found, self.names, strict=True) if name == self._wanted]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors.append(report.longreprtext)


class Runner(Collector):
    def __init__(self, wanted: str, requests: Requests) -> None:
        super().__init__(wanted)
        self._requests = requests
        self.has_started = False
        self.excuse = "the test does not call its `benchmark`"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "it must fail"
            self.excuse = f"pytest skips it: {reason.removeprefix('Skipped: ')}"
        elif report.failed:
            # The lines of the error itself, without the code around it.
            lines = report.longreprtext.splitlines()
            error = "\n".join(line[1:].strip() for line in lines if line.startswith("E "))
            lack = None if "No module named" in error else lack_behind(error)
            if lack and not self.has_started:
                self.excuse = f"it needs {lack}, which the sandbox lacks: {error.splitlines()[-1]}"
            else:
                self.errors.append(error or report.longreprtext)

    def rounds(self, fixture: Any, one_round: Callable[[], tuple[float, object]]) -> object:  # noqa: ANN401
        statistics = fixture._make_stats(1)
        result = None
        for request in self._requests:
            del result
            gc.collect()
            if fixture._disable_gc:
                gc.disable()
            nanoseconds, result = one_round()
            gc.enable()
            self.has_started = True
            statistics.update(nanoseconds / 1e9)
            self._requests.answer_time(request, nanoseconds)
        return result

    def replace_loops(self) -> None:
        def plain(
            fixture: object, target: Callable[..., object], /, *args: object, **kwargs: object
        ) -> object:
            return self.rounds(fixture, partial(Repeater().time, partial(target, *args, **kwargs)))

        def pedantic(
            fixture: object,
            target: Callable[..., object],
            args: tuple[object, ...] = (),
            kwargs: dict[str, object] | None = None,
            setup: Callable[[], Arguments | None] | None = None,
            teardown: Callable[..., object] | None = None,
            iterations: int = 1,
            **_counts_of_rounds: int,
        ) -> object:
            def one_round() -> tuple[float, object]:
                own_args, own_kwargs = (setup and setup()) or (args, kwargs or {})
                clock = Clock()
                for _ in range(iterations):
                    result = target(*own_args, **own_kwargs)
                elapsed = clock.stop(iterations)
                if teardown:
                    teardown(*own_args, **own_kwargs)
                return elapsed, result

            return self.rounds(fixture, one_round)

        BenchmarkFixture._raw = plain
        BenchmarkFixture._raw_pedantic = pedantic


def run_pytest(paths: list[str], plugin: Collector) -> None:
    """Ends the process if anything failed. A path that only the other side has is passed over."""
    import_from(Path.cwd())
    here = [os.path.abspath(path) for path in paths if os.path.exists(path.partition("::")[0])]
    if not here:
        return
    # pytest reports a conftest.py that can't be imported nowhere else.
    with contextlib.redirect_stderr(io.StringIO()) as said:
        status = pytest.main([*OPTIONS, "--benchmark-quiet", *here], plugins=[plugin])
    is_broken = status not in (
        pytest.ExitCode.OK,
        pytest.ExitCode.NO_TESTS_COLLECTED,
        pytest.ExitCode.TESTS_FAILED,
    )
    if plugin.errors or is_broken:
        error = "\n".join(plugin.errors) or said.getvalue()
        sys.exit(f"{error}\n{advice_on(error)}")


def collect(paths: list[str]) -> None:
    """For the build: it fails unless the tests can be imported."""
    run_pytest(paths, Collector())


def cases(work: Work) -> list[Case]:
    work.enter_checkout()
    run_pytest(work.pytest, collector := Collector())
    return [Case("pytest", name, partial(serve, work, name)) for name in collector.names]


def serve(work: Work, name: str, requests: Requests) -> None:
    work.enter_checkout()
    runner = Runner(name, requests)
    runner.replace_loops()
    run_pytest(work.pytest, runner)
    if not runner.has_started:
        requests.refuse(runner.excuse)
