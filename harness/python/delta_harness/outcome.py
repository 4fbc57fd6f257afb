"""What one step of a case took and yielded."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from . import tables
from .lazy import pa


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
    """The location of a table that the step changed. The referee reads it back."""
    facts: list[str] = field(default_factory=list)
    """Whatever else belongs to the result, such as `deleted=20`."""

    @staticmethod
    def of_log(seconds: float, location: str) -> Outcome:
        metrics = {"operations": 1, "table_version": tables.logged_version(location)}
        return Outcome(seconds, metrics, changed_table=location)
