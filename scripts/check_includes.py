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
    ["flags"],
    ["report", "security"],
    ["analysis"],
    ["base", "proto"],
]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
# These may include anything, and nothing else may include them.
OUTSIDE = ["benchmarks", "tests"]
# Within one folder, the first never includes the second.
KEPT_APART = [("controller/queue/", "controller/jobs/")]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def fault(source: str, included: str) -> str | None:
    own, other = source.split("/")[0], included.split("/")[0]
    if ".." in included.split("/"):
        return "name it by its path from the root"
    for first, second in KEPT_APART:
        if source.startswith(first) and included.startswith(second):
            return f"{first} must not depend on {second}"
    if other in OUTSIDE or (other != own and other in ROW_OF and ROW_OF[other] <= ROW_OF[own]):
        return f"{other}/ is not in a row below {own}/"
    return None


def main() -> None:
    faults = []
    for folder in sorted(Path().iterdir()):
        if folder.name in [*OUTSIDE, "build"] or folder.name.startswith("."):
            continue
        sources = sorted([*folder.rglob("*.h"), *folder.rglob("*.cc")])
        if sources and folder.name not in ROW_OF:
            faults.append(f"{folder}/ has no row. Give it one in {sys.argv[0]}.")
            continue
        for source in sources:
            for included in INCLUDE.findall(source.read_text()):
                if why := fault(str(source), included):
                    faults.append(f"{source} includes {included}: {why}.")
    if faults:
        sys.exit("\n".join([*faults, "See Folders in docs/architecture.md."]))


if __name__ == "__main__":
    main()
