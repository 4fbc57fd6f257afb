"""The loops that take the place of pytest-benchmark's and pytest-codspeed's own."""

import gc
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from .calls import SHORTEST_STEP_NS, Arguments, Calls
from .protocol import Requests, UnsupportedError
from .work import Work

# In place of a request: the test runs as it would by itself, and nothing is answered.
UNTIMED = "untimed"
WALL_CLOCKS = {"perf_counter", "monotonic", "time", "default_timer"}


@dataclass
class Framework:
    """What the two differ in."""

    is_codspeed: bool
    disables_gc: bool
    # It gets the seconds of each round, for a test that reads the statistics.
    record: Callable[[float], None] = lambda _seconds: None

    @staticmethod
    def of_pytest_benchmark(fixture: Any) -> "Framework":  # noqa: ANN401
        timer = getattr(fixture._timer, "__name__", repr(fixture._timer))
        if timer not in WALL_CLOCKS:
            raise UnsupportedError(
                f"it sets pytest-benchmark's `timer` to {timer}, and Delta Bench times by the wall "
                "clock. Leave the option out: the report has the CPU time too."
            )
        return Framework(False, fixture._disable_gc, fixture._make_stats(1).update)

    @staticmethod
    def of_codspeed(_fixture: object = None) -> "Framework":
        random.seed(0)
        return Framework(True, True)

    @contextmanager
    def step(self) -> Iterator[None]:
        was_enabled = gc.isenabled()
        if self.disables_gc:
            gc.collect()
            gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.enable()


class Rounds:
    """Answers requests with the rounds of one run of a test."""

    def __init__(self, work: Work, requests: Requests) -> None:
        self._work, self._requests = work, requests
        self._is_untimed = requests.peek() == UNTIMED
        self.has_started = self._is_untimed
        # The requests have ended before the test's own rounds did.
        self.was_cut_short = False

    def _answer(self, framework: Framework, request: str, nanoseconds: float) -> None:
        self.has_started = True
        framework.record(nanoseconds / 1e9)
        self._work.code.prove()
        self._requests.answer_time(request, nanoseconds)

    def plain(
        self, framework: Framework, target: Callable[..., object], given: Arguments
    ) -> object:
        """The framework would choose how often to call it, so any number will do."""
        calls = Calls(target, times_freeing=True)
        for request in self._requests:
            with framework.step():
                nanoseconds = calls.time_enough(given)[0]
            self._answer(framework, request, nanoseconds)
            if self._work.files.copies:
                break  # The fixtures have to open the next copy.
        # Work that was finished here has been used up, and the test expects it as it came.
        return calls.held.pop() if calls.held else target(*given[0], **given[1])

    def pedantic(
        self,
        framework: Framework,
        target: Callable[..., object],
        args: tuple[object, ...] = (),
        kwargs: dict[str, object] | None = None,
        setup: Callable[..., Arguments | None] | None = None,
        teardown: Callable[..., object] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> object:
        """It makes the test's own calls and no more, since they may use something up."""
        if rounds < 1 or iterations < 1 or (iterations > 1 and setup):
            raise ValueError("pedantic() needs `rounds`, and takes no `setup` with `iterations`.")
        calls, given = Calls(target), (args, kwargs or {})
        if setup and framework.is_codspeed:
            setup = partial(setup, *args, **given[1])
        result: object = None

        def one_round(count: int = iterations, is_marked: bool = False) -> float:
            nonlocal result
            result, arguments = None, (setup and setup()) or given
            nanoseconds, result = calls.time(arguments, count, keep=True, is_marked=is_marked)
            if teardown:
                teardown(*arguments[0], **arguments[1])
            return nanoseconds

        for _ in range(warmup_rounds):
            one_round()
        while rounds > 0 and not self._is_untimed:
            if (request := self._requests.take()) is None:
                self.was_cut_short = True
                return result
            with framework.step():
                times = [one_round(is_marked=True)]
                total = times[0]
                while len(times) < rounds and total * iterations < SHORTEST_STEP_NS:
                    times.append(one_round())
                    total += times[-1]
            rounds -= len(times)
            self._answer(framework, request, total / len(times))
            if self._work.files.copies:
                break
        for _ in range(rounds):
            framework.record(one_round() / 1e9)
        # The frameworks make one more call, for its result.
        if framework.is_codspeed or iterations > 1:
            one_round(count=1)
        return result
