"""Hands over what a case returns as rows, on which two correct versions agree."""

import dataclasses
import datetime
import decimal
import enum
import hashlib
import math
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain
from json import JSONEncoder
from pathlib import Path
from typing import Any

from .deferred import Replay

Fields = dict[str, object]
Table = tuple[list[str], Iterable[Iterable[object]]]

# The limits of docs/projects.md.
MOST_BYTES = 256 << 20
MOST_BYTES_IN_ROW = 64 << 10
# A larger result would take as long as a step, and is left to the check.
MOST_BYTES_OF_TIMED_STEP = 16 << 10
# A longer part of a result gets a row for each of its own parts.
MOST_PARTS_IN_ROW = 32

as_json = JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


class UnknownKindError(Exception):
    pass


def is_record_batch(value: object) -> bool:
    return hasattr(value, "num_rows") and hasattr(value, "__arrow_c_array__")


def is_arrow(value: object) -> bool:
    # Where one batch ends, and which comes first, is no part of the result.
    is_batches = isinstance(value, list) and bool(value) and all(map(is_record_batch, value))
    return is_batches or (hasattr(value, "__arrow_c_stream__") and hasattr(value, "schema"))


def arrow_table(value: Any) -> Table:  # noqa: ANN401
    import pyarrow

    streams = map(pyarrow.table, value) if isinstance(value, list) else [value]
    readers = list(map(pyarrow.RecordBatchReader.from_stream, streams))
    pieces = (
        batch.slice(start, 1024)
        for batch in chain(*readers)
        for start in range(0, batch.num_rows, 1024)
    )
    columns = ([column.to_pylist() for column in piece.columns] for piece in pieces)
    return readers[0].schema.names, chain.from_iterable(zip(*one, strict=True) for one in columns)


def table_in(value: Any) -> Table | None:  # noqa: ANN401
    """If it is one of pandas, Polars or Arrow, or a list of dictionaries with the same keys."""
    if hasattr(value, "itertuples"):
        return list(map(str, value.columns)), value.itertuples(index=False, name=None)
    if hasattr(value, "iter_rows"):
        return list(value.columns), value.iter_rows()
    if is_arrow(value):
        return arrow_table(value)
    if isinstance(value, list) and value and all(isinstance(row, Mapping) for row in value):
        if all(row.keys() == value[0].keys() for row in value):
            keys = list(value[0])
            return list(map(str, keys)), ([row[key] for key in keys] for row in value)
        return ["row"], ([row] for row in value)
    return None


def in_order(table: Table) -> Table:
    """The order of the columns is no part of the result."""
    names, rows = table
    places = sorted(range(len(names)), key=names.__getitem__)
    cells = (list(map(plain, row)) for row in rows)
    return sorted(names), ([row[place] for place in places] for row in cells)


def exact(number: decimal.Decimal | numbers.Rational | int) -> int | str:
    """As text, unless every reader of JSON takes it for what it is."""
    if not isinstance(number, decimal.Decimal) or number.is_finite():
        if number == (whole := math.trunc(number)):
            return int(whole) if abs(int(whole)) < 2**63 else hex(whole)
        if isinstance(number, decimal.Decimal):
            return f"{number:f}".rstrip("0")
    return str(number)


def unwrapped(value: Any) -> Any:  # noqa: ANN401
    """An array, a scalar of a library or a dataclass, as Python's own kinds."""
    if isinstance(value, Replay):
        return value.items
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not hasattr(value, "schema"):
        for method in ("as_py", "to_pylist", "tolist", "to_list"):
            if hasattr(value, method):
                return getattr(value, method)()
    return value


def plain(value: Any) -> object:  # noqa: ANN401
    """As JSON can hold it."""
    kind = type(value)
    if kind is str or kind is bool or value is None or (kind is int and abs(value) < 2**63):
        return value
    if isinstance(value, numbers.Rational | decimal.Decimal):
        return exact(value)
    if isinstance(value, numbers.Real):
        return float(value) + 0.0 if math.isfinite(value) else str(float(value))
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return str(value.astimezone(datetime.UTC))
    if isinstance(value, bytes | bytearray):
        return repr(bytes(value))
    if isinstance(
        value, str | datetime.date | datetime.time | datetime.timedelta | uuid.UUID | enum.Enum
    ):
        return str(value)
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    if (inner := unwrapped(value)) is not value:
        return plain(inner)
    if table := table_in(value):
        names, rows = in_order(table)
        return [names, *sorted(rows, key=as_json)]
    if isinstance(value, Mapping):
        return {name_of(key): plain(part) for key, part in value.items()}
    if isinstance(value, Set):
        return sorted(map(plain, value), key=as_json)
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    if kind.__name__ == "NAType":
        return None
    raise UnknownKindError(kind.__name__)


def name_of(key: object) -> str:
    return key if isinstance(key, str) else as_json(plain(key))


def parts_in(value: Any, place: str) -> Iterator[list[object]]:  # noqa: ANN401
    """Each with the place where it stands."""
    value = unwrapped(value)
    is_container = isinstance(value, Mapping | Set | list | tuple | range)
    if table := table_in(value):
        names, rows = in_order(table)
        yield [f"{place}.columns", names]
        for row in rows:
            yield [place, row]
    elif not is_container or not value or (place and len(value) <= MOST_PARTS_IN_ROW):
        yield [place, plain(value)]
    elif isinstance(value, Set):
        yield from ([place, plain(item)] for item in value)
    else:
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from parts_in(part, f"{place}[{name_of(key)}]")


def rows_of(value: object) -> Table:
    value = unwrapped(value)
    if table := table_in(value):
        return in_order(table)
    if isinstance(value, Mapping | Set | list | tuple | range):
        return ["at", "value"], parts_in(value, "")
    return ["result"], [[plain(value)]]


def hand_over(lines: Iterable[object], is_check: bool) -> Fields:
    """The first line names the columns. Gives nothing if a timed step has too many."""
    total = size = 0
    with Path(os.environ["BENCH_SCRATCH"], ".result").open("wb") as file:
        for text in map(as_json, lines):
            line = text.encode(errors="backslashreplace")
            digest = hashlib.blake2b(line, digest_size=16).digest()
            total += int.from_bytes(digest)
            if len(line) >= MOST_BYTES_IN_ROW:
                line = as_json(
                    [text[:100].encode(errors="replace").decode(), digest.hex()]
                ).encode()
            size += len(line) + 1
            if size > MOST_BYTES_OF_TIMED_STEP and not is_check:
                return {}
            if size <= MOST_BYTES:
                file.write(line + b"\n")
    return {
        "result_hash": f"{total:x}",
        **({"result_rows": ".result"} if size <= MOST_BYTES else {}),
    }


class Results:
    """Of one case's steps."""

    def __init__(self) -> None:
        self._is_cheap = True
        self._has_had_one = False

    def fields(self, value: object, is_check: bool) -> Fields:
        """Empty if there is nothing to check. An unknown object's text may hold its address."""
        self._has_had_one |= value is not None
        # Importing pyarrow would add to the memory of the steps that follow.
        self._is_cheap &= "pyarrow" in sys.modules or not is_arrow(value)
        if not self._has_had_one or not (is_check or self._is_cheap):
            return {}
        try:
            names, rows = rows_of(value)
            fields = hand_over(chain([names], rows), is_check)
        except (UnknownKindError, RecursionError) as kind:
            if is_check:
                print(f"The result is not checked, since it holds a {kind}.", file=sys.stderr)
            fields = {}
        self._is_cheap &= bool(fields)
        return fields
