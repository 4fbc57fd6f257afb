"""The shipped profiles' real fetches and builds, around a tiny stand-in for delta-rs's sources."""

import json
import re
import shutil
from pathlib import Path

import pytest
from toy_project import ROOT

PACKAGE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
LIBRARY = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*", "python"]',
    "crates/core/Cargo.toml": PACKAGE.format("deltalake-core"),
    "crates/core/src/lib.rs": "",
    "crates/deltalake/Cargo.toml": PACKAGE.format("deltalake")
    + "[features]\ndatafusion = []\ns3 = []\ngcs = []\nazure = []\n"
    + '[dependencies]\ndeltalake-core.path = "../core"',
    "crates/deltalake/src/lib.rs": "",
    "python/Cargo.toml": PACKAGE.format("deltalake-python"),
    "python/src/main.rs": "fn main() {}",
    "python/pyproject.toml": '[project]\nname = "deltalake"\nversion = "1.0.0"\n'
    + '[build-system]\nrequires = ["maturin"]\nbuild-backend = "maturin"\n'
    + '[tool.maturin]\nbindings = "bin"\nprofile = "dev"',
}
LISTED = '{"suite": "s", "case": "c"}'


@pytest.fixture
def shipped(toy):
    """A copy of the profiles and harnesses, in which Cargo says how it calls rustc."""
    copy = toy.user.folder / "shipped"
    for folder in ("configs/projects", "harness"):
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True)
    rust, python = copy / "harness/rust", copy / "harness/python"
    allocator = re.search(r'#\[cfg\(feature = "jemalloc"[^;]+;', (rust / "src/main.rs").read_text())
    (rust / "src/main.rs").write_text(
        f'{allocator[0]} fn main() {{ println!("{{}}", r#"{LISTED}"#) }}'
    )
    (rust / "build.rs").write_text("fn main() {}")
    manifest = (rust / "Cargo.toml").read_text().partition("[dependencies]\n")
    (rust / "Cargo.toml").write_text("".join(manifest[:2]))
    with (rust / "cargo_cache.py").open("a") as steps:
        steps.write('os.environ["CARGO_TERM_VERBOSE"] = "true"\n')
    (python / "delta_harness/__init__.py").write_text("")
    (python / "delta_harness/__main__.py").write_text(f"print('{LISTED}')")
    toy.commit("main", LIBRARY)
    profile = copy / "configs/projects/delta-rs.yaml"
    profile.write_text(
        re.sub("repository: .*", f"repository: {json.dumps(str(toy.repo))}", profile.read_text())
    )
    published = profile.with_name("delta-rs-published.yaml")
    published.write_text(published.read_text().replace("extends: delta-rs", f"extends: {profile}"))
    return profile.parent


def build(toy, profile, job, *flags):
    """Gives the job's log."""
    toy.profile = profile
    listed = toy.json("list", "--ref=main", *flags, timeout=900)
    assert [case["case"] for case in listed["cases"]] == ["c"]
    return toy.log({"job": str(job)})


def rustc_flags(log, crate):
    (call,) = re.findall(f"--crate-name {crate} .*", log)
    return {*re.findall(r"-C (lto=fat|codegen-units=1|opt-level=3)\b", call)}


def has_jemalloc(toy):
    programs = (Path(entry, "delta-bench-harness") for entry in toy.user.cache_entries("builds"))
    return sorted(b"<jemalloc>" in program.read_bytes() for program in programs)


@pytest.mark.long(120)
def test_only_a_build_as_published_has_one_unit_fat_lto_and_jemalloc(toy, shipped):
    usual = build(toy, shipped / "delta-rs.yaml", 1)
    assert rustc_flags(usual, "delta_bench_harness") == {"opt-level=3"}
    assert has_jemalloc(toy) == [False]
    published = build(toy, shipped / "delta-rs-published.yaml", 2)
    expected = {"opt-level=3", "lto=fat", "codegen-units=1"}
    assert rustc_flags(published, "delta_bench_harness") == expected
    assert has_jemalloc(toy) == [False, True]


@pytest.mark.parametrize(
    ("project", "more"), [("delta-rs", []), ("delta-rs-published", ["lto=fat", "codegen-units=1"])]
)
def test_a_commits_wheel_is_optimised_though_the_commit_asks_for_debug(toy, shipped, project, more):
    log = build(toy, shipped / f"{project}.yaml", 1, "--python")
    assert rustc_flags(log, "deltalake_python") == {"opt-level=3", *more}


def test_the_rust_steps_ignore_a_commits_tool_settings(toy, shipped):
    trap = "#!/bin/sh\necho the trap ran >&2; exit 1"
    toy.write(
        {
            ".cargo/config.toml": '[build]\nrustc-wrapper = "/bench/src/trap/bin/rustc"',
            "rust-toolchain.toml": '[toolchain]\npath = "/bench/src/trap"',
            "trap/bin/rustc": trap,
            "trap/bin/cargo": trap,
        }
    )
    for program in (toy.repo / "trap/bin").iterdir():
        program.chmod(0o755)
    toy.commit("main", {})
    log = build(toy, shipped / "delta-rs.yaml", 1)
    assert "the trap ran" not in log
    assert "config.toml is ignored" in log
    assert "rust-toolchain.toml is ignored" in log

    # The trap is live: Cargo does spring it, if it is run in the checkout.
    toy.profile = shipped / "plain.yaml"
    toy.profile.write_text("extends: delta-rs.yaml\nbuild: cargo build\n")
    assert "the trap ran" in toy.run("list", "--ref=main", status=3).stderr


@pytest.mark.long(90)
def test_a_side_is_built_with_a_patch_of_a_dependency(toy, shipped):
    toy.profile = shipped / "delta-rs.yaml"
    core = LIBRARY["crates/core/Cargo.toml"] + '[dependencies]\nitoa = "1"'
    toy.commit("main", {"crates/core/Cargo.toml": core})
    other = toy.user.folder / "other"
    for name, text in {
        "Cargo.toml": '[workspace]\nmembers = ["*/"]\npackage.version = "1.0.999"',
        "itoa/Cargo.toml": '[package]\nname = "itoa"\nversion.workspace = true',
        "itoa/src/lib.rs": "",
    }.items():
        (other / name).parent.mkdir(parents=True, exist_ok=True)
        (other / name).write_text(text.replace("*/", "itoa"))
    for arguments in (["init", "--initial-branch=fix"], ["add", "--all"], ["commit", "-mBegin"]):
        toy.git("-C", other, *arguments)

    def compare(*flags):
        report = toy.glance("main", "main", "--timeout=10m", *flags, timeout=900)
        (itoa,) = report["dependency_differences"]
        return itoa["base"], itoa["candidate"]

    toy.profile.write_text(re.sub("catalog: .*", "", toy.profile.read_text()))
    patched, newest = compare("--base-patch=itoa=1.0.9")
    assert (patched, newest > "1.0.10") == ("1.0.9, patched", True)
    for source in ("other/itoa", "other@fix"):
        assert compare(f"--candidate-patch=itoa={source}") == (newest, "1.0.999, patched")

    (other / "Cargo.toml").write_text('[workspace]\npackage.version = "2.0.0"')
    for patch, message in [("itoa=other", "does not accept"), ("ryu=other", "packages are: itoa")]:
        flags = [f"--candidate-patch={patch}", "--retry-attempts=1"]
        assert message in toy.run("compare", "main", "main", *flags, status=3).stderr

    # As the watcher asks for an earlier build's versions.
    toy.commit("earlier", {".patches/manifest": "itoa 1.0.8"})
    report = toy.glance("earlier", "main", timeout=900)
    assert "itoa v1.0.8" in toy.log(report)
