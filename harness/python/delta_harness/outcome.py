"""What one step of a case took and yielded, and the digest of its logical result."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from . import tables


def _lines(table: pa.Table) -> list[str]:
    columns = [column.cast(pa.string()).to_pylist() for column in table.columns]
    return [",".join(cell or "" for cell in row) for row in zip(*columns, strict=True)]


class UnsupportedError(Exception):
    """This version, or this language, can't do the case."""


@dataclass
class Outcome:
    seconds: float
    metrics: Mapping[str, float]
    rows: pa.Table | None = None
    """The rows that a query gave."""
    changed_table: str | None = None
    """The location of a table that the step changed. Only a check reads it back."""
    digest_sql: str = "SELECT * FROM sales"
    """How it is read back. A large table is summed up."""
    facts: list[str] = field(default_factory=list)
    """Whatever else belongs to the result, such as `deleted=20`."""

    def result_hash(self) -> str:
        """SHA-256 of the sorted rows and facts as text: order, layout and types play no part."""
        lines = list(self.facts)
        if self.rows is not None:
            lines += _lines(self.rows)
        if self.changed_table is not None:
            lines += _lines(tables.query(tables.load(self.changed_table), self.digest_sql))
        return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()
