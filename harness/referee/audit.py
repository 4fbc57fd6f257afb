"""What a table's files show, besides their rows."""

import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any

from .delta_table import DeltaTable, actions_in
from .formula import database

AGGREGATES = {"minValues": "MIN({})", "maxValues": "MAX({})", "nullCount": "COUNT(*) - COUNT({})"}


def _holds(kind: str, stated: Any, found: Any) -> bool:  # noqa: ANN401
    """A bound need not be tight, and the protocol lets a writer cut a long text short."""
    if kind == "nullCount":
        return bool(stated == found)
    if found is None:
        return True
    if isinstance(found, Decimal):
        stated, found = float(stated), float(found)
    if kind == "minValues":
        return bool(stated <= found)
    return bool(stated >= (found[: len(stated)] if isinstance(found, str) else found))


def false_statistics(table: DeltaTable) -> Iterator[str]:
    """After `load`. A reader that trusts such statistics skips rows that it should find."""
    adds = {str(table.folder / path): table.adds[path] for path in table.data_files}
    stated = {file: json.loads(add.get("stats") or "{}") for file, add in adds.items()}
    stored = set(database().table("stored").columns)
    wanted = sorted(
        {
            (kind, column)
            for stats in stated.values()
            for kind in AGGREGATES
            for column in stored.intersection(stats.get(kind) or {})
        }
    )
    aggregates = (AGGREGATES[kind].format(f'"{column}"') for kind, column in wanted)
    query = f"SELECT {', '.join(['filename', 'COUNT(*)', *aggregates])} FROM stored GROUP BY 1"
    for file, count, *values in database().execute(query).fetchall():
        if stated[file].get("numRecords", count) != count:
            yield "The log gives a file another number of rows than it has."
        if adds[file].get("size") not in (None, (table.folder / file).stat().st_size):
            yield "The log gives a file another size than it has."
        for (kind, column), found in zip(wanted, values, strict=True):
            claim = (stated[file].get(kind) or {}).get(column)
            if claim is not None and not _holds(kind, claim, found):
                yield f"The log's {kind} of {column} is false for a file."


@cache
def _chunks(table: DeltaTable) -> list[tuple[str, str, str, int]]:
    """The column, type, codec and rows of the chunks in the files that the last commit added."""
    commit = actions_in(table.log / f"{table.version:020}.json")
    added = {action["add"]["path"] for action in commit if "add" in action}
    files = [
        str(table.folder / name) for name in table.data_files if table.adds[name]["path"] in added
    ]
    query = """SELECT DISTINCT path_in_schema, type, compression, row_group_num_rows
        FROM parquet_metadata(?)"""
    return database().execute(query, [files]).fetchall() if files else []


def _codec(table: DeltaTable) -> str:
    return " and ".join(sorted({codec for _, _, codec, _ in _chunks(table)}))


def traits(table: DeltaTable) -> dict[str, str]:
    """What a writer may choose, and a user would want to hear of if it chose anew."""
    if not (chunks := _chunks(table)):
        return {}
    found = {"codec": _codec(table)}
    for column in sorted({column for column, *_ in chunks})[:50]:
        types = sorted({kind for name, kind, *_ in chunks if name == column})
        found[f"physical type of {column}"] = " and ".join(types)
    if target := table.metadata.get("configuration", {}).get("delta.targetFileSize"):
        is_kept = all(add["size"] <= 2 * int(target) for add in table.adds.values())
        found["delta.targetFileSize"] = "obeyed" if is_kept else "not obeyed"
    return found


def _compacted_files(table: DeltaTable) -> int:
    files = table.log.glob("*.compacted.json")
    return sum("add" in action for file in files for action in actions_in(file))


FACTS: dict[str, Callable[[DeltaTable], object]] = {
    "version": lambda table: table.version,
    "files": lambda table: len(table.adds),
    "commits": lambda table: len(table.commits),
    "checkpoint": lambda table: table.checkpoint,
    "compacted_files": _compacted_files,
    "unlisted_files": lambda table: len(list(table.folder.glob("*.parquet"))) - len(table.adds),
    "codec": _codec,
    "largest_row_group": lambda table: max(rows for *_, rows in _chunks(table)),
}
"""Those that an answer may ask for by name. The harness gives any other."""
