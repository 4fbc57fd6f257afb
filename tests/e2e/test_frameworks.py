"""Existing benchmarks, run unchanged by the real pytest-benchmark."""

import pytest
from toy_project import by_name

CONFTEST = """
import time, pytest
@pytest.fixture
def size():
    time.sleep(0.3)
    return 3
"""
TESTS = """
import socket, time, pytest, library
@pytest.mark.parametrize("times", [1, 2])
def test_work(benchmark, size, times):
    assert benchmark(library.work, size * times) == size * times
def test_pedantic(benchmark):
    def setup():
        time.sleep(0.3)
        return (1,), {}
    benchmark.pedantic(library.work, setup=setup, rounds=1000)
@pytest.fixture
def container():
    raise RuntimeError("Error while fetching server API version: docker.sock")
def test_in_container(benchmark, container):
    benchmark(library.work, 1)
def test_no_benchmark():
    assert False
"""
ADDED = "def test_added(benchmark): benchmark(library.work, 1)"


def library(seconds):
    return f"import time\ndef work(size):\n    time.sleep({seconds})\n    return size"


def glance(toy, candidate, *flags):
    arguments = ["main", candidate, "--project=any", "--repo=repo", "--max-pairs=1", *flags]
    return toy.user.json("compare", *arguments, timeout=1800)


def ran_their_own(report):
    return any("each side ran its own" in warning for warning in report["warnings"])


@pytest.mark.long(90)
def test_pytest_benchmarks_are_the_candidates_and_time_only_the_call(toy):
    path = "tests/test_speed.py"
    toy.commit("main", {"library.py": library(0), "tests/conftest.py": CONFTEST, path: TESTS})
    toy.commit("slow", {"library.py": library(0.4), path: TESTS + ADDED})
    report = glance(toy, "slow", f"--pytest={path}")
    cases = by_name(report)
    assert cases["test_in_container"]["status"] == "unsupported"
    assert "needs Docker" in cases.pop("test_in_container")["message"]
    assert set(cases) == {"test_work[1]", "test_work[2]", "test_pedantic", "test_added"}
    for case in cases.values():
        assert case["time"]["base"] < 300 < 400 <= case["time"]["candidate"]
    assert not ran_their_own(report)

    needs_more = f"from library import more\n{TESTS}{ADDED}"
    toy.commit("more", {"library.py": library(0) + "\nmore = 1", path: needs_more})
    report = glance(toy, "more", f"--pytest=repo/{path}", "--case=*added", "--case=test_work[1]")
    statuses = {name: case["status"] for name, case in by_name(report).items()}
    assert statuses == {"test_added": "new", "test_work[1]": "compared"}
    assert ran_their_own(report)
