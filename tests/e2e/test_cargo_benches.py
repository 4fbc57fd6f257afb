"""`--cargo-bench`, with the real Cargo, criterion and divan."""

import os
import re
import subprocess
import sys

import pytest
import rust_benchmarks as table
from toy_project import ROOT, by_name

# Of criterion and of divan. The first of these criterions has no --help, and that divan lists no
# whole names. Each pair takes a minute to compile, so the others need ALL_RUST_FRAMEWORKS=1.
VERSIONS = {"0.5": ('"0.5"', '"=0.1.14"')}
if os.environ.get("ALL_RUST_FRAMEWORKS"):
    VERSIONS |= {
        "0.3": ('"0.3"', '"0.1.21"'),
        "0.4": ('"0.4"', '"=0.1.18"'),
        "0.8": ('"0.8"', '"0.1"'),
        "codspeed": tuple(
            f'{{ package = "codspeed-{name}-compat", version = "*" }}'
            for name in ("criterion", "divan")
        ),
    }
MILLISECONDS = {"ns": 1e-6, "µs": 1e-3, "us": 1e-3, "ms": 1, "s": 1e3}


def glance(toy, candidate, *flags, **options):
    arguments = ["main", candidate, "--project=any", "--repo=repo", "--max-pairs=1", *flags]
    return toy.user.json("compare", *arguments, timeout=1800, **options)


def ran_their_own(report):
    return any("each side ran its own" in warning for warning in report["warnings"])


def programs(toy, target):
    """As they were built for the sides."""
    return [file for file in toy.user.home.rglob(f"benches/{target}") if file.is_file()]


def native_figures(toy, target, pattern, *flags):
    """In ms, from a run of the base's program by itself."""
    (program,) = (p for p in programs(toy, target) if "pause(10) }\npub fn slow" in source_of(p))
    env = {**os.environ, "CRITERION_HOME": str(toy.user.folder / "criterion"), "HAS_DOCKER": "1"}
    printed = subprocess.check_output([program, "--bench", *flags], env=env, text=True)
    return [float(figure) * MILLISECONDS[unit] for figure, unit in re.findall(pattern, printed)]


def source_of(program):
    return (program.parents[1] / ".checkout/src/lib.rs").read_text()


def assert_agrees(cases, expected, native):
    assert set(cases) == set(expected)
    timed = {name: right for name, right in expected.items() if not isinstance(right, str)}
    for name in expected.keys() - timed.keys():
        assert cases[name]["status"] == "unsupported", name
        assert expected[name] in cases[name]["message"]
    for (name, right), theirs in zip(timed.items(), native, strict=True):
        for figure in (theirs, cases[name]["time"]["base"]):
            if isinstance(right, tuple):
                assert right[0] <= figure < right[1], name
            else:
                assert figure == pytest.approx(right, rel=1e-3), name


@pytest.mark.long(300)
@pytest.mark.parametrize("versions", VERSIONS)
def test_each_feature_gives_the_frameworks_own_figure_or_a_refusal(toy, versions):
    criterion, divan = VERSIONS[versions]
    manifest = table.MANIFEST.format(criterion=criterion, divan=divan)
    base = {"Cargo.toml": manifest, "benches/by-divan.rs": table.DIVAN}
    toy.commit("main", {**base, "src/lib.rs": table.LIBRARY.replace("CHANGED", "10")})
    added = {
        "Cargo.toml": manifest + table.CRITERION_TARGET,
        "benches/by_criterion.rs": table.CRITERION,
    }
    toy.commit("slow", {**added, "src/lib.rs": table.LIBRARY.replace("CHANGED", "300")})
    flags = ["--cargo-bench=by-divan", "--cargo-bench=by_criterion", "--features=asked"]
    report = glance(toy, "slow", *flags)

    cases = {"by_criterion": {}, "by_divan": {}}
    for name, case in by_name(report).items():
        target, _, benchmark = name.partition("::")
        cases[target][benchmark] = case
        if case["status"] == "compared":
            assert ("memory" in case) == (target == "by_divan")
    others = "^(ch|cu|b|s|p|t|a|g)"
    native = native_figures(toy, "by_criterion", r"time: +\[\S+ \S+ (\S+) (\S+)", "-n", others)
    assert_agrees(cases["by_criterion"], table.CRITERION_CASES, native)
    median = r"│ (\S+) (\S+) +│ \S+ \S+ +│ \d+ +│ \d+"
    flags = ["--sample-count=5", "--min-time=0", "--sort=name", "--skip=docker"]
    native = native_figures(toy, "by-divan", median, *flags)
    assert_agrees(cases["by_divan"], table.DIVAN_CASES, native)
    for changed in (cases["by_criterion"]["changed"], cases["by_divan"]["b_changed"]):
        assert changed["time"]["candidate"] >= 300

    assert not ran_their_own(report)
    log = toy.user.run("logs", report["job"]).stdout
    assert (report["candidate"]["trusted"], log.count("Compiling serde_json v")) == (False, 1)
    assert toy.user.cache_entries("intermediates") == []
    assert toy.git("status", "--porcelain") == ""


def package(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{rest}'


TARGET = '[[bench]]\nname = "speed"\nharness = false\n'


def printed_by_sides(toy):
    return sorted(subprocess.check_output([one], text=True) for one in programs(toy, "speed"))


def test_a_published_copy_of_the_crate_is_not_measured_in_its_place(toy):
    apart = package("speed", f'[workspace]\n[dependencies]\nitoa = "1"\n{TARGET}')
    files = {"Cargo.toml": package("itoa"), "src/lib.rs": "", "speed/Cargo.toml": apart}
    toy.commit("main", {**files, "speed/benches/speed.rs": "fn main() {}"})
    toy.commit("next", {"src/lib.rs": "// Changed."})
    (case,) = glance(toy, "next", "--cargo-bench=speed", "--ci", status=3)["cases"]
    assert "built on a published itoa 1." in case["message"]


@pytest.mark.parametrize(
    ("folder", "library", "changed", "is_own"),
    [
        ("perf_tools", "pub const N: u8 = 1;", "src/lib.rs", False),
        ("bench-tools", "pub const N: u8 = 1;", "src/lib.rs", False),
        ("core", 'include!("../benches/shared.rs");', "benches/shared.rs", True),
    ],
)
def test_borrowed_benchmarks_replace_none_of_the_crate(toy, folder, library, changed, is_own):
    files = {
        "Cargo.toml": package("tools", TARGET),
        "src/lib.rs": library,
        "benches/speed.rs": 'fn main() { print!("{}", tools::N) }',
        changed: "pub const N: u8 = 1;",
    }
    toy.commit("main", {f"{folder}/{name}": text for name, text in files.items()})
    toy.commit("next", {f"{folder}/{changed}": "pub const N: u8 = 2;"})
    report = glance(toy, "next", "--cargo-bench=speed", "--ci", status=3)
    assert printed_by_sides(toy) == ["1", "2"]
    assert ran_their_own(report) == is_own
    assert "not that of criterion or divan" in report["cases"][0]["message"]


def test_a_package_of_benchmarks_is_borrowed_whole_and_a_wrong_feature_is_named(toy):
    uses = '[dependencies]\ntools = { path = "../tools" }\n'
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["tools", "benchmarks"]\nresolver = "2"',
        "tools/Cargo.toml": package("tools"),
        "tools/src/lib.rs": "pub const N: u8 = 1;",
        "benchmarks/Cargo.toml": package("cases", uses + TARGET),
        "benchmarks/src/lib.rs": "pub const N: u8 = 10 + tools::N;",
        "benchmarks/benches/speed.rs": 'fn main() { print!("{}", cases::N) }',
    }
    toy.commit("main", files)
    both = {"tools/src/lib.rs": "2", "benchmarks/src/lib.rs": "20 + tools::N"}
    toy.commit("next", {name: f"pub const N: u8 = {value};" for name, value in both.items()})
    assert not ran_their_own(glance(toy, "next", "--cargo-bench=speed", "--ci", status=3))
    assert printed_by_sides(toy) == ["21", "22"]
    flags = ["--project=any", "--repo=repo", "--cargo-bench=speed", "--features=simd"]
    failed = toy.user.run("compare", "main", "next", *flags, status=3)
    assert "has no feature simd" in failed.stdout + failed.stderr


def test_each_member_with_the_target_gets_a_case_that_names_what_is_in_the_way(toy):
    """The criterion here is a stand-in with the version and a flag of the real one."""
    mains = {
        "old": "criterion::FLAG",
        "starts": 'env!("CARGO_BIN_EXE_starts")',
        "writes": 'env!("CARGO_TARGET_TMPDIR")',
    }
    files = {
        "Cargo.toml": f'[workspace]\nmembers = {[*mains]}\nresolver = "2"',
        "criterion/Cargo.toml": package("criterion").replace("0.1.0", "0.3.2"),
        "criterion/src/lib.rs": 'pub const FLAG: &str = "save-baseline";',
    }
    for name, text in mains.items():
        uses = '[dev-dependencies]\ncriterion.path = "../criterion"\n'
        files[f"{name}/Cargo.toml"] = package(name, uses + TARGET)
        files[f"{name}/src/main.rs"] = "fn main() {}"
        files[f"{name}/benches/speed.rs"] = f'fn main() {{ print!("{{}}", {text}) }}'
    toy.commit("main", files)
    cases = by_name(glance(toy, "main", "--cargo-bench=speed", "--ci", status=3))
    assert "criterion 0.3.2, and 0.3.3 or later is needed" in cases["old/speed"]["message"]
    assert "CARGO_BIN_EXE_starts" in cases["starts/speed"]["message"]
    assert "CARGO_TARGET_TMPDIR" in cases["writes/speed"]["message"]


@pytest.mark.parametrize("is_new_layout", ["false", "true"])
@pytest.mark.parametrize("profile", ["dev", "own"])
def test_a_crate_is_compiled_again_even_if_its_files_look_old(tmp_path, is_new_layout, profile):
    """The new layout of Cargo's folder is the default from 1.100 on."""
    checkout, deps = tmp_path / "checkout", tmp_path / "deps"
    for folder in (checkout / "src", deps, tmp_path / "cache"):
        folder.mkdir(parents=True)
    (checkout / "Cargo.toml").write_text(package("app", '[profile.own]\ninherits = "dev"'))
    env = {
        **os.environ,
        "PYTHONPATH": str(ROOT / "harness/rust"),
        "BENCH_CACHE": str(tmp_path / "cache"),
        "BENCH_DEPS": str(deps),
        "BENCH_SRC": str(checkout),
        "RUSTC_BOOTSTRAP": "1",
        "CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT": is_new_layout,
    }
    steps = (
        "import cargo_cache as c, pathlib; m = pathlib.Path('Cargo.toml').absolute();"
        "c.fetch_workspace(m); c.prepare_offline(m);"
        f"print(c.cargo('run', '--profile={profile}', cwd=m.parent), end='')"
    )
    for number in "12":
        (checkout / "src/main.rs").write_text(f'fn main() {{ print!("{number}") }}')
        os.utime(checkout / "src/main.rs", (1e9, 1e9))
        command = [sys.executable, "-Bc", steps]
        assert subprocess.check_output(command, cwd=checkout, env=env, text=True) == number
