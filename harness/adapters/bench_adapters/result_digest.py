"""A digest of what a script's case returns, which two correct versions agree on."""

import dataclasses
import datetime
import decimal
import enum
import hashlib
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from .deferred import Replay

# Two orders of adding up floats differ beyond this.
SIGNIFICANT_DIGITS = 10


class UnknownKindError(Exception):
    pass


def is_record_batch(value: object) -> bool:
    return hasattr(value, "num_rows") and hasattr(value, "__arrow_c_array__")


def rows_of(value: Any) -> Iterator[object] | None:  # noqa: ANN401
    """If it is a table of pandas, Polars or Arrow."""
    if hasattr(value, "itertuples"):
        columns = list(value.columns)
        return (dict(zip(columns, row, strict=True)) for row in value.itertuples(index=False))
    if hasattr(value, "iter_rows"):
        return (row for row in value.iter_rows(named=True))
    if hasattr(value, "__arrow_c_stream__") and hasattr(value, "schema"):
        import pyarrow

        batches = pyarrow.RecordBatchReader.from_stream(value)
        return (row for batch in batches for row in batch.to_pylist())
    # Where one batch ends, and which comes first, is no part of the result.
    if isinstance(value, list) and value and all(map(is_record_batch, value)):
        import pyarrow

        return (row for batch in value for row in pyarrow.table(batch).to_pylist())
    if isinstance(value, list) and value and all(isinstance(row, Mapping) for row in value):
        return iter(value)
    return None


def unordered(items: Iterable[object]) -> str:
    digests = (hashlib.sha256(text_of(item).encode(errors="replace")).digest() for item in items)
    return f"{{{sum(map(int.from_bytes, digests)):x}}}"


def text_of(value: Any) -> str:  # noqa: ANN401
    if value is None or isinstance(value, bool | str | bytes):
        return repr(value)
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real | decimal.Decimal):
        return f"{float(value) + 0.0:.{SIGNIFICANT_DIGITS}g}"
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return str(value.astimezone(datetime.UTC))
    if isinstance(
        value, datetime.date | datetime.time | datetime.timedelta | uuid.UUID | enum.Enum
    ):
        return str(value)
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, Replay):
        return text_of(value.items)
    if (rows := rows_of(value)) is not None:
        return unordered(rows)
    if isinstance(value, Mapping | Set):
        return unordered(value.items() if isinstance(value, Mapping) else value)
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(text_of, value)) + "]"
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return text_of(dataclasses.asdict(value))
    for plain in ("as_py", "to_pylist", "tolist", "to_list"):
        if hasattr(value, plain):
            return text_of(getattr(value, plain)())
    if type(value).__name__ == "NAType":
        return repr(None)
    raise UnknownKindError(type(value).__name__)


def digest_of(value: object) -> str | None:
    """None if there is nothing to check. An unknown object's text may hold its address."""
    try:
        return None if value is None else unordered([value]).strip("{}")
    except UnknownKindError as kind:
        print(f"The result is not checked, since it holds a {kind}.", file=sys.stderr)
        return None
