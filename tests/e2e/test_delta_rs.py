"""Both harnesses against real releases. Their builds are kept in the developer's cache."""

import json
import os
from pathlib import Path

import pytest
from toy_project import ROOT, by_name

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "delta-bench-dev"
CRATE = "crate:1.1.2"
CATALOG = [json.loads(line) for line in (ROOT / "harness/cases.jsonl").read_text().splitlines()]
ONE_FILE = "filesMatchedFraction_0.05_rowsMatchedFraction"


@pytest.fixture
def delta_rs(user):
    """Runs the shipped profile, but with the quick Rust build."""
    profile = (ROOT / "configs/projects/delta-rs.yaml").read_text().replace("../..", str(ROOT))
    for step in ("fetch", "build"):
        profile = profile.replace(
            f'cargo_steps.py" {step}', f'cargo_steps.py" {step} --unoptimised'
        )
    (user.folder / "delta-rs.yaml").write_text(profile)
    user.home = CACHE / "home"
    user.env["DELTA_BENCH_HOME"] = str(user.home)
    return lambda *arguments: user.json(
        "--project=delta-rs.yaml", *arguments, "--timeout=1h", timeout=3600
    )


def assert_cases_do_what_their_names_say(cases, side, rows):
    def metric(case, name):
        return cases[case]["metrics"][name][side]

    assert metric("read_full_scan_narrow", "rows_processed") == rows
    assert metric("read_full_scan_narrow", "files_scanned") == 20
    assert metric("read_projection_region", "rows_processed") == 6
    assert metric("write_append_small_batches", "table_version") == 78
    assert metric("write_append_large_batches", "table_version") == 2
    for percent in (10, 50, 90):
        assert metric(f"merge_upsert_{percent}pct", "rows_updated") == rows * percent / 100
        assert metric(f"merge_upsert_{percent}pct", "rows_inserted") == rows * percent / 1000
    delete, upsert = (
        f"delete_only_{ONE_FILE}_0.05",
        f"upsert_{ONE_FILE}_0.1_rowsNotMatchedFraction_0.1",
    )
    assert metric(delete, "rows_deleted") == rows / 20 * 0.05
    assert metric(upsert, "rows_updated") == metric(upsert, "rows_inserted") == rows / 20 * 0.1
    assert metric(delete, "files_removed") == metric(upsert, "files_removed") == 1
    assert metric(upsert, "files_scanned") + metric(upsert, "files_pruned") == 20
    assert metric("metadata_table_load", "table_version") == 19
    assert metric("metadata_time_travel_v0", "table_version") == 0
    assert metric("optimize_compact_small_files", "files_removed") == 40
    assert metric("vacuum_execute_lite", "rows_processed") == 20


@pytest.mark.parametrize("ref", ["pypi:1.5.1", CRATE])
def test_each_harness_lists_the_catalog(delta_rs, ref):
    listed = delta_rs("list", "--ref", ref)["cases"]
    assert [(c["suite"], c["case"]) for c in listed] == [(c["suite"], c["case"]) for c in CATALOG]


def test_the_two_harnesses_give_the_same_results(delta_rs):
    report = delta_rs("compare", CRATE, "pypi:1.5.1", "--max-pairs=1")
    cases = by_name(report)
    assert {name: case["status"] for name, case in cases.items()} == {
        listed["case"]: "compared" for listed in CATALOG
    }
    assert not [warning for warning in report["warnings"] if "agree with itself" in warning]
    assert any("unoptimised" in warning for warning in report["warnings"])
    for side in ("base", "candidate"):
        assert_cases_do_what_their_names_say(cases, side, 10_000)
    scanned = {name: case["metrics"].get("bytes_scanned") for name, case in cases.items()}
    assert scanned["read_full_scan_narrow"]["base"] > 2 * scanned["read_projection_region"]["base"]


def test_the_oldest_wheel_works_at_a_larger_scale_with_the_same_pyarrow(delta_rs):
    report = delta_rs("compare", "pypi:0.24.0", "pypi:1.5.1", "--max-pairs=1", "--scale=sf10")
    assert {case["status"] for case in report["cases"]} == {"compared"}
    assert report["base"]["commit"].startswith("sha256:")
    assert "pyarrow" not in [change["name"] for change in report["dependency_differences"]]
    for side in ("base", "candidate"):
        assert_cases_do_what_their_names_say(by_name(report), side, 100_000)


@pytest.mark.parametrize("ref", ["pypi:1.5.99", "crate:0.31.99"])
def test_an_unknown_release_exits_2_with_a_near_one(user, ref):
    error = user.run("run", ref, status=2).stderr
    assert f"unknown ref '{ref}'" in error
    assert f"Did you mean '{ref[:-2]}" in error
