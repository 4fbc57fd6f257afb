"""The lines of cases.jsonl."""

import json
import os
from pathlib import Path
from typing import Any

LINES = (Path(__file__).parent / "cases.jsonl").read_text().splitlines()


def listed() -> list[str]:
    """An older agent would run the large cases as part of `all`, and without their data."""
    return [line for line in LINES if "BENCH_DATA" in os.environ or "data" not in json.loads(line)]


def entry(name: str) -> dict[str, Any]:
    return next((dict(json.loads(line)) for line in LINES if f'"case": "{name}"' in line), {})
