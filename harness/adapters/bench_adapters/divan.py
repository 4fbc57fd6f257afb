"""The command line and the output of divan, and of CodSpeed's copy of it."""

import re
from itertools import pairwise

from .bench_program import NANOSECONDS, Program, ProgramError, literal

# The end of a row of its table: the median, the mean, the samples and the iterations.
ROW = re.compile(r"│ *([\d.]+) (\S+) *│ *[\d.]+ \S+ *│ *\d+ *│ *\d+ *$", re.MULTILINE)
BRANCH = re.compile(r"((?:│  |   )*)[├╰]─ ")
HEADER = re.compile(r"(\w+ +)fastest +│")
UNITS = {**NANOSECONDS, "m": 6e10, "h": 3.6e12}
# The median of three leaves out a slow first call.
STEP = ["--sample-count=3", "--min-time=0.05", "--skip-ext-time=false"]


class Divan:
    has_memory = True

    def __init__(self, program: Program) -> None:
        self._program = program

    def _table(self, *filters: str) -> list[str]:
        """Only the table shows the arguments and the threads, in every version."""
        return leaves(self._program.run("--color=never", "--sample-count=0", *filters))

    def names(self) -> list[str]:
        try:
            return self._table()
        except ProgramError:
            pass  # One benchmark's set-up has failed, which must not hide the others.
        names = []
        for name in leaves(self._program.run("--color=never", "--list")):
            try:
                names += self._table(f"^{literal(name)}(::|$)")
            except ProgramError:
                names.append(name)
        return names

    def _times(self, *arguments: str) -> list[float]:
        table = self._program.run("--color=never", *STEP, *arguments)
        return [float(time) * UNITS[unit] for time, unit in ROW.findall(table)]

    def times(self, name: str) -> list[float]:
        # The table does not show the spaces at the end of an argument.
        if times := self._times(f"^{literal(name)} *$"):
            return times
        if threaded := re.fullmatch(r"(.*)::t=(\d+)", name):
            return self._times(f"--threads={threaded[2]}", f"^{literal(threaded[1])} *$")
        self._table(f"^{literal(name)}::")  # Fails again, if that is why it has no arguments.
        return []


def leaves(tree: str) -> list[str]:
    """The whole name of each benchmark in a table or a list, without those that are ignored."""
    rows: list[tuple[list[str], bool]] = []
    path: list[str] = []
    width = None
    for line in tree.split("\n"):
        if branch := BRANCH.match(line):
            # What a benchmark prints comes after the column of the names.
            end = (line + "  ").find("  ", width - 2) if width else len(line)
            name = line[branch.end() : end].removesuffix("(ignored)").rstrip(" ")
            path = [*path[: len(branch[1]) // 3 + 1], name]
            rows.append((path, "(ignored)" in line))
        elif header := HEADER.match(line):
            path, width = [header[1].rstrip()], len(header[1])
        elif line and not width and not rows:
            path = [line.strip()]
    return [
        "::".join(path)
        for (path, is_ignored), (following, _) in pairwise([*rows, ([], False)])
        if len(following) <= len(path) and not is_ignored
    ]
