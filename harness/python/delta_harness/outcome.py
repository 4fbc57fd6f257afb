"""What one step of a case took and yielded, and the digest of its logical result."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from . import storage, tables
from .lazy import pa


def _lines(table: pa.Table) -> list[str]:
    columns = [column.cast(pa.string()).to_pylist() for column in table.columns]
    return [",".join(cell or "" for cell in row) for row in zip(*columns, strict=True)]


class UnsupportedError(Exception):
    """This version, or this language, can't do the case."""


def require_parameter(function: Callable[..., object], name: str) -> None:
    if name not in inspect.signature(function).parameters:
        raise UnsupportedError(f"this version's {function.__name__} has no `{name}`")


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
    read_facts: Callable[[], list[str]] = list
    """The facts that take work to find. Only a check asks for them."""

    @staticmethod
    def of_log(seconds: float, location: str) -> Outcome:
        """For a table that has no data files, so that its result is what its log holds."""

        def read_facts() -> list[str]:
            table = tables.load(location)
            logged = sum(name.endswith(".json") for name in storage.names(location))
            return [f"version={table.version()} files={len(table.file_uris())} logged={logged}"]

        metrics = {"operations": 1, "table_version": tables.logged_version(location)}
        return Outcome(seconds, metrics, read_facts=read_facts)

    def result_hash(self) -> str:
        """SHA-256 of the sorted rows and facts as text: order, layout and types play no part."""
        lines = self.facts + self.read_facts()
        if self.rows is not None:
            lines += _lines(self.rows)
        if self.changed_table is not None:
            lines += _lines(tables.query(tables.load(self.changed_table), self.digest_sql))
        return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()
