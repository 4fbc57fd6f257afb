"""The scale, seed and folders that the agent gives to a harness process."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

FACTORS = {"sf1": 1, "sf10": 10, "sf100": 100}


@dataclass(frozen=True)
class Workspace:
    factor: int
    """1, 10 or 100. It multiplies rows, never files or commits."""
    seed: int
    fixtures: Path

    @staticmethod
    def from_environment() -> "Workspace":
        scale = os.environ["BENCH_SCALE"]
        if scale not in FACTORS:
            sys.exit(f"unknown scale {scale}: use sf1, sf10 or sf100")
        seed = int(os.environ["BENCH_SEED"])
        return Workspace(FACTORS[scale], seed, Path(os.environ["BENCH_FIXTURES"]))

    @property
    def row_count(self) -> int:
        return 10_000 * self.factor

    def fixture(self, table: str) -> str:
        return str(self.fixtures / table)

    def empty_location(self) -> str:
        """A location that holds nothing. What the last step left there is removed."""
        location = Path(os.environ["BENCH_SCRATCH"]) / "table"
        if location.exists():
            shutil.rmtree(location)
        return str(location)

    def copy_of(self, table: str) -> str:
        """The location of a fresh, writable copy of a fixture table."""
        location = self.empty_location()
        shutil.copytree(self.fixture(table), location, copy_function=shutil.copyfile)
        return location
