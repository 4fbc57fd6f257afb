"""The packages that a Python project says it needs, read without running any of its code."""

import ast
import codecs
import configparser
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cargo_cache import read_toml
from wheel_files import plain_name

FOR_TESTS = re.compile(r"test|bench|codspeed|perf", re.IGNORECASE)
FOR_DEVELOPERS = re.compile(r"dev", re.IGNORECASE)
REQUIREMENT_FILES = ["*requirements*.txt", "requirements/*.txt", "[tb]e[sn]*/*requirements*.txt"]
# The group of what the project itself needs.
MAIN = ""


def name_in(requirement: str) -> str:
    return plain_name(re.split(r"[^\w.-]", requirement.strip())[0])


def first_of_each(requirements: Iterable[str]) -> list[str]:
    """Of those for one package, the first, with any that are for other machines than it is."""
    kept: dict[tuple[str, str], str] = {}
    for one in requirements:
        extras_and_marker = "".join(re.findall(r"\[.*?\]|;.*", one))
        kept.setdefault((name_in(one), extras_and_marker), one)
    return list(kept.values())


def text_of(file: Path) -> str:
    content = file.read_bytes()
    # PowerShell's `pip freeze >` writes UTF-16.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def poetry_requirements(table: dict[str, Any]) -> Iterator[str]:
    """Poetry has its own way to write ranges, so only an exact version is kept."""
    for name, wanted in table.items():
        details = wanted if isinstance(wanted, dict) else {"version": wanted}
        if name != "python" and not {"path", "git", "url", "optional"} & details.keys():
            version = str(details.get("version"))
            yield f"{name}=={version}" if re.fullmatch(r"[\d.]+", version) else name


class Project:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self.name = ""
        # Extras and dependency groups go by their names, and requirement files by their paths.
        self._groups: dict[str, list[Any]] = {MAIN: []}
        self._read_pyproject()
        # If the work needs one of these, pip will say what is wrong with it.
        with suppress(configparser.Error):
            self._read_setup_cfg()
        with suppress(SyntaxError, ValueError):
            self._read_setup_py()
        for file in (f for pattern in REQUIREMENT_FILES for f in sorted(self._root.glob(pattern))):
            name = str(file.relative_to(self._root))
            self._add(MAIN if name == "requirements.txt" else name, [{"file": file}])

    def needs(self) -> list[str]:
        return first_of_each(self._expand(self._groups[MAIN], {MAIN}))

    def needs_for_tests(self) -> list[str]:
        def of(pattern: re.Pattern[str]) -> list[str]:
            groups = [{"include-group": name} for name in self._groups if pattern.search(name)]
            return list(self._expand(groups, {MAIN}))

        found = of(FOR_TESTS)
        names = set(map(name_in, [*found, *self.needs()]))
        # A developer's tools are many, but they may be all that names the tests' needs.
        for_developers = [
            one
            for one in of(FOR_DEVELOPERS)
            if "pytest" not in names or name_in(one).startswith("pytest")
        ]
        return first_of_each([*found, *for_developers])

    def _add(self, group: str, entries: Iterable[Any]) -> None:
        self._groups.setdefault(group, []).extend(entries)

    def _read_pyproject(self) -> None:
        settings = read_toml(self._root / "pyproject.toml")
        project, tools = settings.get("project", {}), settings.get("tool", {})
        poetry = tools.get("poetry", {})
        self.name = plain_name(project.get("name", poetry.get("name", "")))
        self._add(MAIN, project.get("dependencies", []))
        self._add(MAIN, poetry_requirements(poetry.get("dependencies", {})))
        files = (
            tools.get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file", [])
        )
        for name in [files] if isinstance(files, str) else files:
            self._add(MAIN, [{"file": self._root / name}])
        for groups in (
            project.get("optional-dependencies", {}),
            settings.get("dependency-groups", {}),
            tools.get("pdm", {}).get("dev-dependencies", {}),
            {"dev": tools.get("uv", {}).get("dev-dependencies", [])},
            {"dev": poetry_requirements(poetry.get("dev-dependencies", {}))},
        ):
            for name, entries in groups.items():
                self._add(name, entries)
        for name, group in poetry.get("group", {}).items():
            self._add(name, poetry_requirements(group.get("dependencies", {})))

    def _read_setup_cfg(self) -> None:
        settings = configparser.ConfigParser(interpolation=None, strict=False)
        if (file := self._root / "setup.cfg").is_file() and not file.is_symlink():
            settings.read_string(text_of(file))
        self.name = self.name or plain_name(settings.get("metadata", "name", fallback=""))
        for key, group in (("install_requires", MAIN), ("tests_require", "tests")):
            self._add(group, settings.get("options", key, fallback="").splitlines())
        if settings.has_section(extras := "options.extras_require"):
            for name, lines in settings.items(extras):
                self._add(name, lines.splitlines())

    def _read_setup_py(self) -> None:
        """Only what is written out there, as an argument or in a variable."""
        if not (file := self._root / "setup.py").is_file() or file.is_symlink():
            return
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        assigned = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        for node in (node for node in nodes if isinstance(node, ast.keyword)):
            with suppress(ValueError, TypeError):
                value = ast.literal_eval(assigned.get(ast.unparse(node.value), node.value))
                if node.arg in ("install_requires", "tests_require"):
                    value = {MAIN if node.arg == "install_requires" else "tests": value}
                elif node.arg != "extras_require":
                    continue
                for name, entries in dict(value).items():
                    self._add(name, entries.splitlines() if isinstance(entries, str) else entries)

    def _expand(self, entries: Iterable[Any], seen: set[object]) -> Iterator[str]:
        for entry in entries:
            if isinstance(entry, str):
                line = re.sub(r"(^|\s)#.*|\s--\w.*", "", entry).strip()
                is_own = self.name and name_in(line) == self.name
                if is_own or re.match(r"(-e\s*|--editable[ =]*)?\.", line):
                    extras = re.findall(r"[\w.-]+", "".join(re.findall(r"\[(.*?)\]", line)))
                    yield from self._expand(({"include-group": name} for name in extras), seen)
                # What has a path or a URL would be built, which runs code.
                elif line[:1].isalnum() and not {"/", "@"} & set(line):
                    yield line
            elif (key := entry.get("file", entry.get("include-group"))) not in seen:
                seen.add(key)
                inner = self._lines_of(key) if "file" in entry else self._groups.get(key, [])
                yield from self._expand(inner, seen)

    def _lines_of(self, file: Path) -> Iterator[object]:
        # A stranger's path could lead to this machine's settings.
        if not file.is_file() or not file.resolve().is_relative_to(self._root):
            return
        for line in re.sub(r"\\\r?\n", " ", text_of(file)).splitlines():
            included = re.match(r"\s*(?:-r|--requirement)[\s=]*([^\s#]+)", line)
            yield {"file": (file.parent / included[1]).resolve()} if included else line
