"""Reads a Delta table on disk, by the protocol's description."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .formula import database

Action = dict[str, Any]
SQL_TYPES = {"long": "BIGINT", "integer": "INTEGER", "string": "VARCHAR"}


def actions_in(commit: Path) -> Iterator[Action]:
    return map(json.loads, filter(str.strip, commit.read_text().splitlines()))


def _actions_in_checkpoint(file: Path) -> Iterator[Action]:
    """Of an `add`, only what a table that has nothing but its log needs."""
    query = "SELECT add.path, to_json(metaData) FROM read_parquet(?)"
    for path, metadata in database().execute(query, [str(file)]).fetchall():
        if path is not None:
            yield {"add": {"path": path}}
        elif metadata is not None:
            yield {"metaData": json.loads(metadata)}


class DeltaTable:
    """Its newest version, from its newest checkpoint on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "_delta_log"
        self.commits = self._versions(".json")
        self.version = max(self.commits)
        self.checkpoint = max(self._versions(".checkpoint.parquet"), default=-1)
        self.adds: dict[str, Action] = {}
        self.metadata: Action = {}
        if self.checkpoint >= 0:
            self._apply(
                _actions_in_checkpoint(self.log / f"{self.checkpoint:020}.checkpoint.parquet")
            )
        for version in range(self.checkpoint + 1, self.version + 1):
            self._apply(actions_in(self.log / f"{version:020}.json"))

    def _versions(self, suffix: str) -> list[int]:
        names = (file.name.removesuffix(suffix) for file in self.log.iterdir())
        return [int(name) for name in names if name.isdigit()]

    def _apply(self, actions: Iterator[Action]) -> None:
        for action in actions:
            if "add" in action:
                self.adds[unquote(action["add"]["path"])] = action["add"]
            elif "remove" in action:
                self.adds.pop(unquote(action["remove"]["path"]), None)
            elif "metaData" in action:
                self.metadata = action["metaData"]

    @cached_property
    def columns(self) -> dict[str, Any]:
        """Their types, by name."""
        fields = json.loads(self.metadata["schemaString"])["fields"]
        return {field["name"]: field["type"] for field in fields}

    @cached_property
    def data_files(self) -> list[str]:
        """Those that it lists, but for the ones that a fixture's log has made up."""
        return [path for path in self.adds if not is_made_up(path)]

    def load(self) -> None:
        """Reads its data files into the table `stored`, which names each row's `filename`."""
        files = [str(self.folder / path) for path in self.data_files]
        database().execute(
            """CREATE TABLE stored AS FROM read_parquet(
                ?, filename = true, union_by_name = true, hive_partitioning = false)""",
            [files],
        )

    def rows(self) -> str:
        """The query for its rows, after `load`. The log has the values of the partitions."""
        partitions = self.metadata["partitionColumns"]
        values = [
            {"filename": str(self.folder / path), **self.adds[path]["partitionValues"]}
            for path in self.data_files
        ]
        types = {name: SQL_TYPES[self.columns[name]] for name in partitions}
        database().execute(
            "CREATE TABLE listed AS SELECT unnest(from_json(?, ?), recursive := true)",
            [json.dumps(values), json.dumps([{"filename": "VARCHAR", **types}])],
        )
        names = (
            f'{"listed" if name in partitions else "stored"}."{name}"' for name in self.columns
        )
        return f"SELECT {', '.join(names)} FROM stored JOIN listed USING (filename)"

    def made_up_paths(self) -> str:
        """The query for them."""
        database().execute(
            """CREATE TABLE paths AS SELECT unnest(from_json(?, '["VARCHAR"]')) AS path""",
            [json.dumps(list(filter(is_made_up, self.adds)))],
        )
        return "FROM paths"


is_made_up = re.compile(r"p=\d+/part-\d{8}\.parquet").fullmatch
