"""A result as the harness protocol hands it over (docs/projects.md)."""

from collections.abc import Iterable
from json import JSONEncoder
from pathlib import Path

# The Rust harness writes the same bytes, so that the agent need not read what is right.
as_line = JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def write_rows(file: Path, header: str, rows: Iterable[object]) -> None:
    file.write_text("\n".join([header, *sorted(map(as_line, rows)), ""]))
