"""pytest benchmarks give the framework's own figure, and run on each side's own code."""

import json
import subprocess
from pathlib import Path

import iniconfig
import pytest
from toy_project import by_name

# Each benchmark's work sleeps for WORK_MS, and all that must stay untimed for TRAP_MS. The tests'
# own assertions hold both runners to the same calls.
WORK_MS, TRAP_MS = 40, 400
START = f"""
import gc, time, pytest
calls = []
def work(*given):
    calls.append(given)
    time.sleep({WORK_MS / 1000})
    return given
def trap(*given):
    time.sleep({TRAP_MS / 1000})
def note_gc():
    work(gc.isenabled())
"""
OF_BOTH = """
def test_arguments(benchmark):
    assert benchmark(work, 1) == (1,)

def test_decorator(benchmark):
    @benchmark
    def result(): return work(2)
    assert result == (2,)

def test_set_up_and_teardown(benchmark):
    benchmark.pedantic(work, setup=lambda: trap() or ((3,), {}), teardown=trap, rounds=2)
    assert set(calls) == {(3,)}

def test_iterations(benchmark):
    benchmark.pedantic(work, iterations=2, rounds=2, warmup_rounds=1)
    assert len(calls) == 7

def test_used_up(benchmark):
    benchmark.pedantic(lambda: calls or work(), rounds=1)

def test_frozen_clock(benchmark):
    import freezegun
    with freezegun.freeze_time("2020-01-01"):
        benchmark(work)
"""
OF_PYTEST_BENCHMARK = """
def test_more_rounds_than_steps(benchmark):
    benchmark.pedantic(work, rounds=7)
    assert len(calls) == 7 and benchmark.stats.stats.min > 0.01

@pytest.mark.benchmark(disable_gc=True, warmup=True, warmup_iterations=1, group="marked")
def test_options(benchmark):
    benchmark.extra_info["rows"] = 1
    benchmark(note_gc)
    assert calls[0] == (False,)

@pytest.mark.benchmark(timer=time.process_time)
def test_timer(benchmark):
    benchmark.pedantic(work)
"""
OF_CODSPEED = """
@pytest.fixture
def slow_fixture():
    trap()
@pytest.mark.benchmark(max_rounds=2)
def test_marker_alone(slow_fixture):
    assert not gc.isenabled()
    work()

def test_own_fixture(codspeed_benchmark):
    codspeed_benchmark(note_gc)
    assert calls[0] == (False,)
"""


def figures_of_pytest_benchmark(run, folder):
    run("--benchmark-max-time=0.01", "--benchmark-min-rounds=2", "--benchmark-json=native.json")
    results = json.loads((folder / "native.json").read_text())["benchmarks"]
    return {one["name"]: one["stats"]["min"] * 1e3 for one in results}


def figures_of_codspeed(run, folder):
    run("--codspeed", "--codspeed-warmup-time=0.01", "--codspeed-max-rounds=2")
    (file,) = folder.glob(".codspeed/*.json")
    results = json.loads(file.read_text())["benchmarks"]
    return {one["name"]: one["stats"]["min_ns"] / 1e6 for one in results}


def compare(toy, *arguments):
    """As a user would, from within the repository, with no flag that names it."""
    folder, toy.user.folder = toy.user.folder, toy.repo
    try:
        return by_name(toy.user.json("compare", *arguments, "--max-pairs=1", timeout=1800))
    finally:
        toy.user.folder = folder


def library(seconds):
    return f"import time\ndef work(): time.sleep({seconds})"


def assert_only_the_candidate_is_slow(case):
    assert case.get("message", case["status"]) == "compared"
    assert case["time"]["base"] < 400 <= case["time"]["candidate"]


@pytest.mark.long(120)
@pytest.mark.parametrize(
    ("framework", "own", "native_figures"),
    [
        ("pytest-benchmark", OF_PYTEST_BENCHMARK, figures_of_pytest_benchmark),
        ("pytest-codspeed", OF_CODSPEED, figures_of_codspeed),
    ],
    ids=["pytest-benchmark", "pytest-codspeed"],
)
def test_each_feature_gives_the_frameworks_own_figure(toy, framework, own, native_figures):
    tests = (OF_BOTH + own).split("\n\n")
    files = {f"tests/test_{number}.py": START + test for number, test in enumerate(tests)}
    files["requirements.txt"] = "-r requirements/checks.txt"
    files["requirements/checks.txt"] = f"{framework}\nfreezegun"
    toy.commit("main", files)
    flags = ["--repo=repo", "--pytest=tests", "--iters=2"]
    cases = by_name(toy.user.json("run", "main", *flags, timeout=1800))
    assert len(cases) == len(tests)
    if own == OF_PYTEST_BENCHMARK:
        assert "`timer` to process_time" in cases.pop("test_timer")["message"]
    (site,) = toy.user.home.glob("cache/v1/builds/*/site")

    def run(*options):
        # Under a frozen clock, the frameworks themselves hang or report nothing.
        command = ["/usr/bin/python3", "-BSm", "pytest", "-k", "not frozen", *options]
        subprocess.run(command, cwd=toy.repo, env={"PYTHONPATH": site}, check=True)

    native = native_figures(run, toy.repo) | {"test_frozen_clock": WORK_MS}
    for name, case in cases.items():
        assert case.get("message", case["status"]) == "measured", name
        assert WORK_MS <= case["time"]["base"] < TRAP_MS, name
        assert WORK_MS <= native[name] < TRAP_MS, name


@pytest.mark.long(60)
def test_a_project_that_pytest_needs_runs_its_own_commits_with_tests_inside_its_package(toy):
    """The project is a fork of iniconfig, which pytest imports."""
    project = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
[project]
name = "iniconfig"
version = "9"
description = ""
[project.optional-dependencies]
test = ["pytest-timeout", "iniconfig[more]"]
more = ["six"]
[tool.pytest.ini_options]
addopts = "--cov=iniconfig -n auto --benchmark-skip"
filterwarnings = ["error"]
timeout = 0.1
"""
    test = "import iniconfig, six\ndef test_work(benchmark): benchmark(iniconfig.work)"
    sources = Path(iniconfig.__file__).parent.glob("*.py")
    files = {f"src/iniconfig/{file.name}": file.read_text() for file in sources}
    package = "src/iniconfig/__init__.py"
    original = files[package]
    files |= {package: original + library(0), "src/iniconfig/tests/__init__.py": ""}
    toy.commit("main", {"pyproject.toml": project, **files})
    toy.write({package: original + library(0.4), "src/iniconfig/tests/test_b.py": test})
    assert_only_the_candidate_is_slow(compare(toy, "main", ".", "--pytest=src")["test_work"])


@pytest.mark.long(60)
def test_borrowed_benchmarks_replace_no_code_under_test(toy):
    packages = {"perf_tools": "tests/test_b.py", "perf": "test_b.py", "unit_tests": "test_b.py"}
    files = {}
    for name, path in packages.items():
        test = f"import {name}\ndef test_{name}(benchmark): benchmark({name}.work)"
        files |= {f"{name}/__init__.py": library(0), f"{name}/{path}": test}
    toy.commit("main", files)
    toy.commit("slow", {f"{name}/__init__.py": library(0.4) for name in packages})
    flags = [f"--pytest={name}/{path}" for name, path in packages.items()]
    cases = compare(toy, "main", "slow", *flags)
    assert len(cases) == 3
    for case in cases.values():
        assert_only_the_candidate_is_slow(case)


@pytest.mark.long(60)
def test_a_parameters_name_is_the_same_input_in_every_process_and_generators_are_drained(toy):
    tests = """
import random, time, pytest
WORDS = [(word,) for word in {f"word{n}" for n in range(50)}]
DRAWN = random.random()
@pytest.mark.parametrize("words", WORDS[:1])
def test_set(benchmark, words):
    print(f"input: {words} {DRAWN}")
    benchmark(len, words)
def test_generator(benchmark):
    assert list(benchmark(map, time.sleep, [0.05])) == [None]
"""
    toy.commit("main", {"test_b.py": tests})
    flags = ["--repo=repo", "--pytest=test_b.py", "--max-pairs=2"]
    report = toy.user.json("compare", "main", "main", *flags, timeout=1800)
    assert by_name(report)["test_generator"]["time"]["base"] >= 50
    log = toy.user.run("logs", report["job"]).stdout.splitlines()
    inputs = [line.partition("input: ")[2] for line in log if "input: " in line]
    assert (len(inputs) >= 4, len(set(inputs))) == (True, 1)
