"""Fails on an include that breaks the rows of docs/architecture.md.

Usage: check_includes.py, from the root of a checkout.
"""

import re
import sys
from pathlib import Path

# A folder includes only itself, and those of the rows below it.
ROWS = [
    ["cli"],
    ["agent", "client", "controller", "provisioning"],
    ["backup", "flags"],
    ["report", "security"],
    ["analysis"],
    ["base", "proto"],
]
# The same, for the folders within controller/. Its own files stand above all of them.
CONTROLLER_ROWS = [
    ["github", "rpc"],
    ["history", "web"],
    ["backup", "explain"],
    ["archive"],
    ["jobs", "queue"],
    ["store"],
]
# These may include anything, and nothing else may include them.
OUTSIDE = ["benchmarks", "tests"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def row_of(folder: str, rows: list[list[str]]) -> int | None:
    return next((number for number, row in enumerate(rows) if folder in row), None)


def points_down(own: str, other: str, rows: list[list[str]]) -> bool:
    own_row, other_row = row_of(own, rows), row_of(other, rows)
    return own == other or (own_row is not None and other_row is not None and own_row < other_row)


def fault(source: Path, included: Path) -> str | None:
    own, other = source.parts[0], included.parts[0]
    if ".." in included.parts:
        return "name it by its path from the root"
    is_ours = other in OUTSIDE or row_of(other, ROWS) is not None
    if is_ours and not points_down(own, other, ROWS):
        return f"{other}/ is not in a row below {own}/"
    is_within_controller = own == other == "controller" and len(source.parts) > 2
    if is_within_controller and not points_down(
        source.parts[1], included.parts[1], CONTROLLER_ROWS
    ):
        return f"{included.parent}/ is not in a row below {source.parent}/"
    return None


def folder_without_row(source: Path) -> Path | None:
    top, inner, *rest = source.parts
    if row_of(top, ROWS) is None:
        return Path(top)
    if top == "controller" and rest and row_of(inner, CONTROLLER_ROWS) is None:
        return Path(top, inner)
    return None


def main() -> None:
    faults = []
    for folder in sorted(Path().iterdir()):
        if folder.name in [*OUTSIDE, "build"] or folder.name.startswith("."):
            continue
        for source in sorted([*folder.rglob("*.h"), *folder.rglob("*.cc")]):
            if rowless := folder_without_row(source):
                faults.append(f"{rowless}/ has no row. Give it one in {sys.argv[0]}.")
                continue
            for included in INCLUDE.findall(source.read_text()):
                if why := fault(source, Path(included)):
                    faults.append(f"{source} includes {included}: {why}.")
    if faults:
        sys.exit("\n".join([*dict.fromkeys(faults), "See Folders in docs/architecture.md."]))


if __name__ == "__main__":
    main()
