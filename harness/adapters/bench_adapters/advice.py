"""What to do about an error that the sandbox has caused."""

import os
import re
from pathlib import Path

# Where the name to import is not the name to install.
PACKAGES = {"yaml": "pyyaml", "sklearn": "scikit-learn", "dateutil": "python-dateutil"}
NOT_FOUND = r"No such file|NotFound|not exist|not found|can't open|cannot open|Invalid table loc"
LACKS = {
    r"(?i)docker|podman": "Docker",
    r"Network is unreachable|Connection refused|name resolution|not resolve": "a network",
}


def advice_on(error: str) -> str:
    """Empty if the sandbox does not seem to be the cause."""
    if missing := re.findall(r"No module named '(\w+)", error):
        name = missing[-1]
        return (
            f"To install it on both sides, pass --with {PACKAGES.get(name, name)}. "
            "For a module of your own, pass its folder with --mount."
        )
    if optional := re.search(r"(?:optional dependency|Import) [`']?(\w+)(?:'|` failed)", error):
        return f"To install it on both sides, pass --with {optional[1]}"
    is_read_only = "Read-only file system" in error or "ReadOnlyFilesystem" in error
    if not is_read_only and not re.search(NOT_FOUND, error):
        return ""
    paths = re.findall(r"(?<![\w.:/])/[^\s'\"`:,()]+", error)
    hidden = [
        path for path in paths if not os.path.exists(Path(path).parent if is_read_only else path)
    ]
    if is_read_only and not hidden:
        return "What is mounted can only be read. To write there, pass the folder with --copy."
    path = hidden[-1].replace(str(Path.home()), "~", 1) if hidden else "PATH"
    if path.startswith("/bench/"):
        path = "PATH"
    return f"The sandbox hides your files. To let the code read one, pass --mount {path}"


def lack_behind(error: str) -> str | None:
    """What the sandbox can never give, if that is what the error is about."""
    return next((what for sign, what in LACKS.items() if re.search(sign, error)), None)
