"""Which files are the code of pytest benchmarks, as opposed to the code that they test.

Both sides run the candidate's benchmark code. So where there is doubt, a file is code under test.
"""

import re
from pathlib import Path

TESTS = re.compile(r"tests?")
BENCHMARKS = re.compile(r"bench(es|marks?|marking)?")
# Libraries have packages with these names too, such as numpy.testing and pytest_benchmark.
MAYBE_TESTS = re.compile(r".*[_-](tests?|bench(es|marks?)?)|testing|perf")
TEST_FILE = re.compile(r"(tests?|bench(es|marks?)?|perf)(_.*)?|.*_(tests?|bench(es|marks?)?)")
DEFINES_TESTS = re.compile(rb"^\s*(async )?def (test\w*\(|\w+\([^)]*benchmark\b)", re.MULTILINE)
SETTINGS = ["conftest.py", "pytest.ini", "tox.ini"]


def is_test_name(name: str) -> bool:
    """Of a folder, or of a module."""
    patterns = (TESTS, BENCHMARKS)
    return name.startswith(("test_", "conftest")) or any(p.fullmatch(name) for p in patterns)


def files_in(folder: Path) -> list[Path]:
    """A stranger's link could lead to this machine's settings."""
    return [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink()]


def is_test_file(file: Path) -> bool:
    has_the_name = file.suffix == ".py" and TEST_FILE.fullmatch(file.stem.lower())
    return file.name == "conftest.py" or bool(
        has_the_name and DEFINES_TESTS.search(file.read_bytes())
    )


def has_code_outside(root: Path, folder: Path) -> bool:
    return any(
        not file.is_relative_to(folder) and file.name not in ("setup.py", "conftest.py")
        for ending in ("*.py", "*.pyx", "*.rs", "*.c")
        for file in root.rglob(ending)
    )


def folder_of_tests(root: Path, folders: list[Path]) -> Path | None:
    """Among `folders`, from the innermost on, the one that holds only tests and their helpers."""
    if tests := [folder for folder in folders if TESTS.fullmatch(folder.name.lower())]:
        return tests[0]
    for folder in folders:
        name, is_package = folder.name.lower(), (folder / "__init__.py").exists()
        if BENCHMARKS.fullmatch(name) or (MAYBE_TESTS.fullmatch(name) and not is_package):
            return folder if has_code_outside(root, folder) else None
    return None


def pytest_files(root: Path, path: str) -> list[Path]:
    wanted = root / path.partition("::")[0]
    if not wanted.exists():
        raise SystemExit(
            f"the candidate has no {path}. Give --pytest a path from the repository's top."
        )
    folder = wanted if wanted.is_dir() else wanted.parent
    folders = [above for above in [folder, *folder.parents] if above.is_relative_to(root)]
    if whole := folder_of_tests(root, folders[:-1]):
        files = files_in(whole)
    else:
        files = [
            file
            for file in files_in(folder)
            if is_test_file(file) or any(map(TESTS.fullmatch, file.relative_to(folder).parts[:-1]))
        ]
    settings = (above / name for above in folders for name in SETTINGS)
    return [*files, *(file for file in settings if file.is_file() and not file.is_symlink())]
