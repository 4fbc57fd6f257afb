"""Existing benchmarks, run unchanged by the real pytest-benchmark, criterion and divan."""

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


MANIFEST = """
[package]
name = "small"
version = "0.1.0"
edition = "2021"
[profile.bench]
opt-level = 0
[dev-dependencies]
divan = "0.1"
criterion = { version = "0.5", default-features = false }
[[bench]]
name = "by_divan"
harness = false
"""
DIVAN = """
fn main() { divan::main() }
#[divan::bench(args = [1, 2])]
fn work(bencher: divan::Bencher, times: u64) {
    bencher.with_inputs(|| small::pause(300)).bench_values(|()| small::work(times));
}
"""
CRITERION = """
fn all(c: &mut criterion::Criterion) {
    c.bench_function("work (once)", |b| b.iter(|| small::work(1)));
}
criterion::criterion_group!(benches, all);
criterion::criterion_main!(benches);
"""


def crate(milliseconds):
    return f"""
pub fn pause(ms: u64) {{ std::thread::sleep(std::time::Duration::from_millis(ms)) }}
pub fn work(_times: u64) {{ pause({milliseconds}) }}"""


@pytest.mark.long(200)
def test_criterion_and_divan_targets_run_on_both_sides_even_if_one_is_new(toy):
    toy.commit(
        "main", {"Cargo.toml": MANIFEST, "src/lib.rs": crate(1), "benches/by_divan.rs": DIVAN}
    )
    added = {
        "Cargo.toml": MANIFEST + '[[bench]]\nname = "by_criterion"\nharness = false',
        "benches/by_criterion.rs": CRITERION,
    }
    toy.commit("slow", {"src/lib.rs": crate(400), **added})
    report = glance(toy, "slow", "--cargo-bench=by_divan", "--cargo-bench=by_criterion")
    cases = by_name(report)
    assert set(cases) == {"by_divan::work::1", "by_divan::work::2", "by_criterion::work (once)"}
    for case in cases.values():
        assert 1 <= case["time"]["base"] < 300 < 400 <= case["time"]["candidate"]
    assert [name for name, case in cases.items() if "memory" not in case] == [
        "by_criterion::work (once)"
    ]
    assert not ran_their_own(report)
    log = toy.user.run("logs", report["job"]).stdout
    assert (report["candidate"]["trusted"], log.count("Compiling criterion v")) == (False, 1)
    assert toy.user.cache_entries("intermediates") == []
    assert toy.git("status", "--porcelain") == ""
