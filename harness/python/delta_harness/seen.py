"""What this process runs with, for the line `sees` of the harness protocol."""

import os
import sys
from pathlib import Path


def versions_seen() -> dict[str, str]:
    """Of each package, the one that an import finds first."""
    found = {}
    for folder in reversed(sys.path):
        for info in Path(folder).glob("*.dist-info"):
            name, _, version = info.stem.partition("-")
            found[name.lower().replace(".", "_")] = version
    found.pop("deltalake", None)
    return {
        **found,
        "python": sys.version.split()[0],
        "interpreter": os.path.realpath(sys.executable),
    }
