"""Reads the scripts of a submission for the controller, outside any sandbox. It runs none."""

import ast
import json
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .pytest_files import is_test_name
from .script_source import Script

MOST_NEIGHBOURS = 200


def imported_by(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            yield node.module.partition(".")[0]


def is_under_test(path: Path, repository: Path | None) -> bool:
    """Then each side has its own."""
    if repository is None or not path.is_relative_to(repository):
        return False
    if any(map(is_test_name, path.relative_to(repository).parent.parts)):
        return False
    command = ["git", "-C", str(repository), "ls-files", "--error-unmatch", "--", str(path)]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def neighbours_of(script: Script, repository: Path | None) -> list[Path]:
    """The modules beside it that it imports, and those that they import."""
    found: list[Path] = []
    names = list(imported_by(script.tree))
    seen = set(sys.stdlib_module_names)
    while names and len(found) < MOST_NEIGHBOURS:
        if (name := names.pop()) in seen:
            continue
        seen.add(name)
        module, package = script.path.with_name(f"{name}.py"), script.path.with_name(name)
        is_module = module.is_file() and not (package / "__init__.py").is_file()
        path, files = (module, [module]) if is_module else (package, [*package.glob("*.py")])
        if not files or path == script.path or is_under_test(path.resolve(), repository):
            continue
        found.append(path)
        for file in files if is_module else package.rglob("*.py"):
            with suppress(OSError, SyntaxError, ValueError):
                names += imported_by(ast.parse(file.read_bytes()))
    return sorted(found)


def check(repository_path: str) -> None:
    """Takes a Work on standard input. Prints one whose scripts say what lies around them."""
    repository = Path(repository_path).resolve() if repository_path.startswith("/") else None
    surroundings = []
    for fields in json.load(sys.stdin)["scripts"]:
        try:
            script = Script(fields)
        except SyntaxError as error:
            said = "".join(traceback.format_exception_only(error)[-3:]).strip()
            sys.exit(f"{fields['path']}:{error.lineno or 1}: {said}")
        except (ValueError, LookupError, TypeError, RecursionError, MemoryError) as error:
            sys.exit(f"{fields['path']}: {error or 'it is nested too deeply.'}")
        around: dict[str, object] = {"neighbours": [*map(str, neighbours_of(script, repository))]}
        if repository and (folder := script.path.parent.resolve()).is_relative_to(repository):
            within = folder.relative_to(repository)
            if not any(map(is_test_name, within.parts)):
                around["folder_in_repository"] = str(within)
        surroundings.append(around)
    json.dump({"scripts": surroundings}, sys.stdout)
