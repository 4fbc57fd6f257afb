"""The scale, seed and locations that the agent gives to a harness process."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from . import storage
from .working_copy import WorkingCopy

FACTORS = {"sf1": (1, 1), "sf10": (10, 3), "sf100": (100, 10)}
Input = TypeVar("Input")


@dataclass
class Workspace:
    factor: int
    """1, 10 or 100. It multiplies rows, never files or commits."""
    large_factor: int
    """1, 3 or 10, for the tables that are large to begin with."""
    seed: int
    fixtures: Path
    locations_used: int = 0
    _input: object = None
    _copy: WorkingCopy | None = None
    _original: Path | None = None

    @staticmethod
    def from_environment() -> "Workspace":
        scale = os.environ["BENCH_SCALE"]
        if scale not in FACTORS:
            sys.exit(f"unknown scale {scale}: use sf1, sf10 or sf100")
        seed = int(os.environ["BENCH_SEED"])
        return Workspace(*FACTORS[scale], seed, Path(os.environ["BENCH_FIXTURES"]))

    @property
    def row_count(self) -> int:
        return 10_000 * self.factor

    @property
    def partitioned_count(self) -> int:
        return 100_000 * self.large_factor

    @property
    def keyed_count(self) -> int:
        return 300_000 * self.large_factor

    @property
    def large_count(self) -> int:
        return 1_000_000 * self.large_factor

    def once(self, make: Callable[[], Input]) -> Input:
        """The case's one input, which its first step makes and no step may change."""
        if self._input is None:
            self._input = make()
        return cast(Input, self._input)

    def fixture(self, table: str) -> str:
        """To read only."""
        return f"{os.environ.get('BENCH_FIXTURES_URL', self.fixtures)}/{table}"

    def _location(self) -> str:
        scratch = os.environ.get("BENCH_SCRATCH_URL") or os.environ["BENCH_SCRATCH"]
        return f"{scratch}/{self.locations_used:06}"

    def empty_location(self) -> str:
        """A location of this step's own."""
        self.locations_used += 1
        return self._location()

    def clean_up(self) -> None:
        """Takes back the last step."""
        if self._copy and self._copy.location == self._location():
            self._copy.restore()
        elif self.locations_used:
            storage.remove(self._location())

    def copy_of(self, table: str) -> str:
        """The location of a fresh, writable copy of a fixture table."""
        fixture, location = self.fixtures / table, self.empty_location()
        self._original = fixture
        if storage.is_url(location):
            storage.copy(fixture, location)
        elif self._copy and self._copy.fixture == str(fixture):
            self._copy.move(location)
        else:
            self._copy = WorkingCopy(str(fixture), location)
        return location

    def written(self, location: str) -> dict[str, int]:
        """The metrics of the Parquet files that a step has added to that table."""
        sizes = [
            size
            for name, size in storage.sizes(location).items()
            if name.endswith(".parquet")
            and not (self._original and (self._original / name).exists())
        ]
        return {"files_written": len(sizes), "bytes_written": sum(sizes)}
