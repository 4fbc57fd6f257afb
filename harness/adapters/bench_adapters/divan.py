"""The command line and the output of divan, and of CodSpeed's copy of it."""

import re
from itertools import pairwise

from .bench_program import NANOSECONDS, Program, ProgramError, literal

# The end of a row of its table: the median, the mean, the samples and the iterations.
ROW = re.compile(r"│ *([\d.]+) (\S+) *│ *[\d.]+ \S+ *│ *\d+ *│ *\d+ *$", re.MULTILINE)
BRANCH = re.compile(r"((?:│  |   )*)[├╰]─ ")
UNITS = {**NANOSECONDS, "m": 6e10, "h": 3.6e12}
# The median of three leaves out a slow first call.
STEP = ["--sample-count=3", "--min-time=0.05", "--skip-ext-time=false"]


class Divan:
    has_memory = True

    def __init__(self, program: Program) -> None:
        self._program = program

    def _tree(self, *filters: str) -> list[str]:
        """A test of no samples shows the arguments and the threads, as `--list` does not."""
        return leaves(self._program.writes("--test", "--sample-count=0", *filters))

    def names(self) -> list[str]:
        try:
            return self._tree()
        except ProgramError:
            pass  # One benchmark's set-up has failed, which must not hide the others.
        names = []
        for name in leaves(self._program.writes("--list")):
            try:
                names += self._tree(f"^{literal(name)}(::|$)")
            except ProgramError:
                names.append(name)
        return names

    def _times(self, *arguments: str) -> list[float]:
        table = self._program.run("--color=never", *STEP, *arguments)
        return [float(time) * UNITS[unit] for time, unit in ROW.findall(table)]

    def times(self, name: str) -> list[float]:
        if times := self._times("--exact", name):
            return times
        if threaded := re.fullmatch(r"(.*)::t=(\d+)", name):
            return self._times(f"--threads={threaded[2]}", "--exact", threaded[1])
        self._tree(f"^{literal(name)}::")  # Fails again, if that is why it has no arguments.
        return []


def leaves(writes: list[str]) -> list[str]:
    """The whole name of each benchmark in a tree, without those that are ignored.

    What a benchmark prints follows its name on the same line, but in another write.
    """
    rows: list[tuple[list[str], bool]] = []
    path: list[str] = []
    for index, text in enumerate(writes):
        if branch := BRANCH.match(text):
            path = [*path[: len(branch[1]) // 3 + 1], text[branch.end() :].removesuffix("\n")]
            rows.append((path, text.endswith("(ignored)\n")))
        elif text.strip().isidentifier() and (not rows or writes[index - 2 : index] == ["\n"] * 2):
            path = [text.strip()]  # A crate.
    return [
        "::".join(path)
        for (path, is_ignored), (following, _) in pairwise([*rows, ([], False)])
        if len(following) <= len(path) and not is_ignored
    ]
