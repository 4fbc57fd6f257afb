"""The lines of cases.jsonl."""

import json
from pathlib import Path
from typing import Any

LINES = (Path(__file__).parent / "cases.jsonl").read_text().splitlines()


def entry(name: str) -> dict[str, Any]:
    return next((dict(json.loads(line)) for line in LINES if f'"case": "{name}"' in line), {})


def usual_tables() -> list[str]:
    """Those that the cases of `all` need."""
    cases = [case for case in map(json.loads, LINES) if "set" not in case]
    return [table for case in cases for table in case.get("data", "").split()]
