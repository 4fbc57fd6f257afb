"""Finishes what a case hands back undone: an iterator, a query, a coroutine or a future."""

import copy
import dataclasses
import io
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from .protocol import UnsupportedError

if TYPE_CHECKING:
    import asyncio

MOST_ITEMS = 10_000_000
# How far a result's lists, tuples, dictionaries and dataclasses are searched.
MOST_DEPTH = 4
MOST_SEARCHED = 32

Result = TypeVar("Result")
Finisher = Callable[[Any, bool], object]

# By the package and the name of a class, the method that does its work.
METHODS = {
    ("_duckdb", "DuckDBPyRelation"): "fetchall",
    ("concurrent", "Future"): "result",
    ("dask", "DaskMethodsMixin"): "compute",
    ("datafusion", "DataFrame"): "collect",
    ("deltalake", "QueryResult"): "fetchall",
    ("duckdb", "DuckDBPyRelation"): "fetchall",
    ("ibis", "Expr"): "execute",
    ("multiprocessing", "ApplyResult"): "get",
    ("multiprocessing", "BaseProcess"): "join",
    ("polars", "LazyFrame"): "collect",
    ("pyarrow", "Scanner"): "to_table",
    ("pyspark", "DataFrame"): "collect",
    ("subprocess", "Popen"): "communicate",
    ("threading", "Thread"): "join",
}
# These would write, which only the case itself may decide.
UNSAFE_METHODS = {("deltalake", "TableMerger"): "execute"}


class Replay(Iterator[object]):
    """Stands for an iterator that has been used up."""

    def __init__(self, items: list[object]) -> None:
        self.items = items
        self._rest = iter(items)

    def __next__(self) -> object:
        return next(self._rest)


@cache
def event_loop() -> "asyncio.AbstractEventLoop":
    """One for the process, since what a set-up has opened belongs to the loop that it ran in."""
    import asyncio

    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    return loop


def run_in_loop(awaitable: Awaitable[Result]) -> Result:
    import asyncio

    if asyncio._get_running_loop():
        raise UnsupportedError(
            "it hands back something to await while an event loop is running, so only its start "
            "could be timed. Benchmark a plain function that runs it to its end."
        )
    loop = awaitable.get_loop() if asyncio.isfuture(awaitable) else event_loop()
    return loop.run_until_complete(awaitable)


def endless() -> UnsupportedError:
    return UnsupportedError(
        f"it hands back an iterator with more than {MOST_ITEMS:,} items, which may never end. "
        "Take what you need from it within the function."
    )


def drain(iterator: Iterator[object], keep: bool) -> object:
    first = list(islice(iterator, 1))
    items: Iterable[object] = chain(first, islice(iterator, MOST_ITEMS - 1))
    # Looking at every item would take longer than many iterators do.
    if is_deferred(first):
        items = map(partial(finish, keep=keep), items)
    is_reader = keep and hasattr(iterator, "from_batches")
    schema = getattr(iterator, "schema", None) if is_reader else None
    kept = deque(items, maxlen=None if keep else 0)
    if list(islice(iterator, 1)):
        raise endless()
    if schema is not None:
        return type(iterator).from_batches(schema, list(kept))  # type: ignore[attr-defined]
    return Replay(list(kept))


async def drain_in_loop(iterator: AsyncIterator[object], keep: bool) -> Replay:
    kept, count = [], 0
    async for item in iterator:
        if (count := count + 1) > MOST_ITEMS:
            raise endless()
        if keep:
            kept.append(item)
    return Replay(kept)


def drain_stream(stream: object, keep: bool) -> object:
    import pyarrow

    return drain(pyarrow.RecordBatchReader.from_stream(stream), keep)


def refuse(method: str, value: object, _keep: bool) -> object:
    raise UnsupportedError(
        f"it hands back a {type(value).__name__} that has not run. Call its {method}()."
    )


def call(method: str, value: object, keep: bool) -> object:
    return finish(getattr(value, method)(), keep)


@cache
def finisher_of(kind: type) -> Finisher | None:
    for base in kind.__mro__:
        name = (str(base.__module__).partition(".")[0], base.__name__)
        if name in METHODS:
            return partial(call, METHODS[name])
        if name in UNSAFE_METHODS:
            return partial(refuse, UNSAFE_METHODS[name])
    # A file is an iterator, and a mock can pass for anything.
    if issubclass(kind, io.IOBase | Replay) or kind.__module__ == "unittest.mock":
        return None
    if issubclass(kind, Awaitable):
        return lambda value, keep: (
            done if (done := run_in_loop(value)) is value else finish(done, keep)
        )
    if issubclass(kind, Iterator):
        return drain
    if issubclass(kind, AsyncIterator):
        return lambda value, keep: run_in_loop(drain_in_loop(value, keep))
    # A table has the same method, and knows its length.
    is_stream = hasattr(kind, "__arrow_c_stream__") and not hasattr(kind, "__len__")
    return drain_stream if is_stream else None


def parts_of(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return dict.values(value)
    if isinstance(value, list | tuple):
        return value
    if dataclasses.is_dataclass(type(value)):
        return (getattr(value, field.name, None) for field in dataclasses.fields(value))  # type: ignore[arg-type]
    return ()


def is_deferred(value: object) -> bool:
    level = [value]
    for _ in range(MOST_DEPTH):
        if any(map(finisher_of, set(map(type, level)))):
            return True
        level = list(islice(chain.from_iterable(map(parts_of, level)), MOST_SEARCHED))
    return False


def finish(value: Any, keep: bool = False, depth: int = MOST_DEPTH) -> object:  # noqa: ANN401
    """Without `keep`, what an iterator gives is dropped at once, as a stream's reader would."""
    if finisher := finisher_of(type(value)):  # type: ignore[arg-type]
        return finisher(value, keep)
    if depth == 0 or not is_deferred(value):
        return value
    parts = [finish(part, keep, depth - 1) for part in parts_of(value)]
    if isinstance(value, dict):
        return dict(zip(value, parts, strict=True))
    if isinstance(value, list | tuple):
        return getattr(value, "_make", list if isinstance(value, list) else tuple)(parts)
    finished = copy.copy(value)
    for field, part in zip(dataclasses.fields(value), parts, strict=True):
        object.__setattr__(finished, field.name, part)
    return finished
