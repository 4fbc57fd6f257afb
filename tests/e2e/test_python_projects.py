"""What the adapter reads from a Python project: its requirements, and which files are tests."""

import importlib

import pytest
from toy_project import ROOT

TEST = "def test_a(benchmark): pass"


@pytest.fixture
def adapter(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "harness/adapters")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setenv("BENCH_CACHE", "unused")
    return lambda name: importlib.import_module(f"bench_adapters.{name}")


def project(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {
            "requirements.txt": "\ufeffa>=1  # Why\r\n-e .\r\n--index-url x\r\nc @ https://x/c\r\n",
            "requirements-test.txt": "-r requirements.txt\n--requirement=more/b.txt",
            "more/b.txt": "b==2 \\\n    --hash=sha256:0\n-r b.txt".encode("utf-16"),
            "requirements-docs.txt": "sphinx",
        },
        {
            "pyproject.toml": """
project = {name = "My.Own", dependencies = ["a>=1"], optional-dependencies = {x = ["b==2"]}}
dependency-groups = {tests = [{include-group = "base"}], base = ["my-own[x]"], docs = ["sphinx"]}"""
        },
        {
            "setup.cfg": "[options]\ninstall_requires =\n  a>=1\n"
            "[options.extras_require]\ndev = b==2"
        },
        {"setup.py": "A = ['a>=1']\nsetup(install_requires=A, extras_require={'bench': ['b==2']})"},
        {
            "pyproject.toml": "[tool.poetry.group.test.dependencies]\npython = '3'\nb = '2'",
            "requirements.txt": "a>=1\n-r ../outside.txt",
            "../outside.txt": "private",
        },
    ],
    ids=["files", "pyproject.toml", "setup.cfg", "setup.py", "poetry"],
)
def test_requirements_are_found_wherever_a_project_keeps_them(adapter, tmp_path, files):
    read = adapter("requirements").Project(project(tmp_path / "repo", files))
    assert read.needs() == ["a>=1"]
    assert set(read.needs_for_tests()) - {"a>=1"} == {"b==2"}


def test_only_the_test_requirements_that_cannot_be_had_are_left_out(adapter):
    def fit(names):
        return "no wheel" not in names and not {"a", "against a"} <= set(names)

    more = ["b", "no wheel", "c", "against a", "d"]
    assert adapter("python_build").those_that_fit(["a"], more, fit) == ["b", "c", "d"]


@pytest.mark.parametrize(
    ("path", "borrowed", "kept"),
    [
        ("tests/speed", ["tests/speed/test_a.py", "tests/helper.py"], ["lib.py"]),
        ("benchmarks/a.py", ["benchmarks/a.py", "benchmarks/data.csv"], ["lib.py"]),
        ("bench", ["bench/test_a.py"], ["bench/core.py"]),
        ("lib", ["lib/tests/helper.py", "lib/test_a.py"], ["lib/core.py", "lib/bench_tools.py"]),
        ("lib/testing", ["lib/testing/test_a.py"], ["lib/testing/__init__.py", "lib/core.py"]),
        ("benchmark.py", ["benchmark.py"], ["lib.py"]),
    ],
)
def test_only_benchmark_code_is_borrowed(adapter, tmp_path, path, borrowed, kept):
    root = project(tmp_path, dict.fromkeys(borrowed, TEST) | dict.fromkeys(kept, ""))
    found = adapter("pytest_files").pytest_files(root, path)
    assert {str(file.relative_to(root)) for file in found} == set(borrowed)
