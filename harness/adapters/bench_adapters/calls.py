"""Times calls of a Python function, together with whatever it hands back unfinished."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from .clock import Clock
from .deferred import finish, is_deferred, run_in_loop

# A shorter step is mostly the cost of waking the process.
SHORTEST_STEP_NS = 2_000_000
MOST_CALLS_IN_STEP = 100_000
# A first call that took less may have been little but a lazy import, or an empty cache.
LONGEST_COLD_CALL_NS = 100_000_000

Arguments = tuple[tuple[object, ...], Mapping[str, object]]
# The mean nanoseconds of the calls, and the last one's result.
Timed = tuple[float, object]


class Calls:
    def __init__(self, function: Callable[..., Any], times_freeing: bool = False) -> None:
        """With `times_freeing`, a result is held, and freed within the next step's time."""
        self._function = function
        self._times_freeing = times_freeing
        self.held: list[object] = []
        self._is_async = inspect.iscoroutinefunction(function)
        # Whether a result has been unfinished. Until the first, any may be.
        self.defers: bool | None = None
        self._should_rehearse: bool | None = None

    def time(
        self, arguments: Arguments, count: int = 1, keep: bool = False, is_marked: bool = True
    ) -> Timed:
        """Of exactly so many calls. See `finish` for `keep`."""
        if self._is_async and not self.defers:
            clock, elapsed, result = run_in_loop(self._await_all(arguments, count, is_marked))
        else:
            clock, elapsed, result = self._call_all(arguments, count, is_marked)
        if is_deferred(result):
            self.defers, result = True, finish(result, keep)
            elapsed = clock.nanoseconds()
        elif self._times_freeing and not self._is_async:
            self.held.append(result)
        clock.stop(count)
        self.defers = bool(self.defers)
        return elapsed / count, result

    def time_enough(self, arguments: Arguments, keep: bool = False) -> Timed:
        """Of one call, or from the second time on, of as many quick ones as fill a step."""
        count = 1
        # This also fills the processor's caches again, after the other side's turn.
        while self._should_rehearse:
            each = self.time(arguments, count, is_marked=False)[0]
            tried, count = count, max(1, min(int(SHORTEST_STEP_NS / each), MOST_CALLS_IN_STEP))
            self._should_rehearse = count > 2 * tried
        each, result = self.time(arguments, count, keep)
        is_first = self._should_rehearse is None
        self._should_rehearse = each < (LONGEST_COLD_CALL_NS if is_first else SHORTEST_STEP_NS / 2)
        return each, result

    def _call_all(
        self, arguments: Arguments, count: int, is_marked: bool
    ) -> tuple[Clock, int, object]:
        function, (args, kwargs), others = self._function, arguments, range(count - 1)
        clock = Clock(is_marked)
        self.held.clear()
        if self.defers is False:
            # The frameworks' own loop. For a quick call, anything more would show.
            for _ in others:
                function(*args, **kwargs)
        else:
            for _ in others:
                finish(function(*args, **kwargs))
        result = function(*args, **kwargs)
        return clock, clock.nanoseconds(), result

    async def _await_all(
        self, arguments: Arguments, count: int, is_marked: bool
    ) -> tuple[Clock, int, object]:
        """Entering the event loop takes longer than a small coroutine, so it is not timed."""
        function, (args, kwargs), others = self._function, arguments, range(count - 1)
        clock = Clock(is_marked)
        for _ in others:
            await function(*args, **kwargs)
        result = await function(*args, **kwargs)
        return clock, clock.nanoseconds(), result
