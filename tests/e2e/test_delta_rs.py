"""Both harnesses against real releases. Their builds are kept in the developer's cache."""

import fnmatch
import importlib
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from buckets import THEIRS, AzureBucket, GcsBucket, S3Bucket
from scratch_cache import locked
from toy_project import ROOT, by_name

# Each group has a home, and runs on one worker. scripts/clippy builds in the first one too.
WITH_RUST = pytest.mark.xdist_group("home-rust")
WHEELS_ONLY = pytest.mark.xdist_group("home-wheels")
CRATE = "crate:1.1.2"
LISTED = (ROOT / "harness/cases.jsonl").read_text().splitlines()
CATALOG = [json.loads(line) for line in LISTED]
TIMED = [
    listed["case"] for listed in CATALOG if listed["suite"] != "memory" and "set" not in listed
]
IO_RUNTIME = [f"io_{kind}_runtime" for kind in ("shared", "dedicated", "supplied", "configured")]
RUST_ONLY = [listed["case"] for listed in CATALOG if "Rust only" in listed["description"]]
# That crate has dropped them.
NOT_IN_CRATE = [
    name for name in TIMED if name.startswith(("metadata_open_without", "metadata_log_b"))
]
ONE_FILE = "filesMatchedFraction_0.05_rowsMatchedFraction"

FAULTS = """
import os, pathlib, re, sys, deltalake, pyarrow.compute
write = deltalake.write_deltalake
def faulty(target, data, **how):
    case, folder = sys.argv[2], pathlib.Path(target)
    how["writer_properties"] = deltalake.WriterProperties(compression="UNCOMPRESSED")
    if case == "write_overwrite":
        data = data.set_column(3, data.field(3), pyarrow.compute.abs(data["value_i64"]))
    write(target, data, **how)
    if case == "write_partitioned":
        (log,) = folder.glob("_delta_log/*.json")
        log.write_text(re.sub(r'(id\\W+)9999(\\d)', r'\\g<1>1\\2', log.read_text()))
    if case == "write_wide":
        os.truncate(next(folder.glob("*.parquet")), 100)
if "FAULTY" in os.environ:
    deltalake.write_deltalake = faulty
"""


@pytest.fixture
def delta_rs(user, request):
    """Runs the shipped profile, but with the quick Rust build."""
    profile = (ROOT / "configs/projects/delta-rs.yaml").read_text().replace("../..", str(ROOT))
    for step in ("fetch", "build"):
        profile = profile.replace(
            f'cargo_steps.py" {step}', f'cargo_steps.py" {step} --unoptimised'
        )
    (user.folder / "delta-rs.yaml").write_text(profile)
    own_home = user.home
    with locked(request.node.get_closest_marker("xdist_group").args[0]) as home:
        user.home = home
        user.env["DELTA_BENCH_HOME"] = str(home)
        yield lambda *arguments, **options: user.json(
            "--project=delta-rs.yaml", *arguments, "--timeout=1h", timeout=3600, **options
        )
        # While the lock is held: later, the processes of that home are another run's.
        user.kill_leftovers()
        user.home = own_home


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


def test_both_harnesses_share_one_catalog():
    for folder in ("rust/src", "python/delta_harness"):
        assert (ROOT / "harness" / folder / "cases.jsonl").samefile(ROOT / "harness/cases.jsonl")
    assert all(listed["description"] for listed in CATALOG)


def test_a_working_copy_undoes_a_step_and_leaves_other_files_alone(tmp_path):
    def content(folder):
        return {
            path.relative_to(folder): path.is_dir() or path.read_text()
            for path in folder.rglob("*")
        }

    fixture, first, second = (tmp_path / name for name in ("fixture", "first", "second"))
    (fixture / "log").mkdir(parents=True)
    for name in ("kept", "written", "replaced", "log/deleted"):
        (fixture / name).write_text(name)
    original = content(fixture)
    module = runpy.run_path(str(ROOT / "harness/python/delta_harness/working_copy.py"))
    copy = module["WorkingCopy"](str(fixture), str(first))
    (tmp_path / "link").hardlink_to(first / "kept")

    (first / "written").write_text("in place")
    (first / "staged").write_text("REPLACED")
    (first / "staged").replace(first / "replaced")
    (first / "log").rename(first / "new folder")
    (first / "new file").touch()
    written_at = (first / "kept").stat().st_mtime_ns
    copy.restore()
    copy.move(str(second))

    assert content(second) == content(fixture) == original
    assert (second / "kept").samefile(tmp_path / "link")
    assert (second / "kept").stat().st_mtime_ns == written_at


def test_pip_runs_for_tpcgen_only_until_the_cache_has_it_whole(tmp_path):
    def fetch(name, **variables):
        folders = {"BENCH_CACHE": str(tmp_path / "cache"), "BENCH_DEPS": str(tmp_path / name)}
        done = subprocess.run(
            ["/usr/bin/python3", "-Bc", "from helpers import *; fetch_wheel(TPCGEN, 'tpcgen')"],
            cwd=ROOT / "harness/python",
            env={**os.environ, **folders, **variables},
            capture_output=True,
            check=True,
        )
        return bool(done.stderr), [wheel.stat().st_size for wheel in tmp_path.glob(f"{name}/*/*")]

    assert fetch("offline", PIP_NO_INDEX="1") == (True, [])
    ran_pip, (size,) = fetch("first")
    assert ran_pip
    assert fetch("second") == (False, [size])
    os.truncate(*tmp_path.glob("cache/*/*.whl"), size // 2)
    assert fetch("third") == (True, [size])


@WITH_RUST
@pytest.mark.long(1200)
def test_the_two_harnesses_give_the_same_results(delta_rs, request):
    report = delta_rs("compare", CRATE, "pypi:1.7.0", "--max-pairs=1")
    build = report["base"]["build"]
    how = "was passed over: its inputs are as when it last passed"
    if not build["cached"]:
        how = f"took {build['seconds']:.0f} s"
    request.node.user_properties.append(("note", f"The Rust build of delta-rs {how}."))
    cases = by_name(report)
    one_sided = {**dict.fromkeys(RUST_ONLY, "removed"), **dict.fromkeys(NOT_IN_CRATE, "new")}
    one_sided["metadata_log_batch_32"] = "unsupported"
    assert {
        name: case["status"] if name in one_sided else case.get("message", case["status"])
        for name, case in cases.items()
    } == {name: one_sided.get(name, "compared") for name in TIMED}
    for name, count, value in [
        ("read_pruned_by_partition", "files_scanned", 1),
        ("read_pruned_by_statistics", "files_scanned", 1),
        ("read_many_files", "files_scanned", 200),
        ("merge_text_key_few_rows", "rows_updated", 5000),
        ("merge_all_partitions", "rows_updated", 100_000),
        ("merge_two_partitions", "files_removed", 2),
        ("merge_many_partitions", "rows_updated", 20),
        ("merge_conditional_few_rows", "rows_updated", 10),
        ("merge_long_run", "table_version", 24),
        ("write_long_run", "operations", 8),
        ("read_pruned_by_in_list", "files_scanned", 30),
        ("delete_partition", "files_removed", 1),
        ("optimize_compact_partitions", "files_removed", 60),
        ("metadata_load_long_log", "table_version", 499),
        ("merge_not_matched_by_source", "files_removed", 6),
        ("delete_many_files", "files_removed", 2000),
        ("vacuum_full_deep_partitions", "rows_processed", 200),
        ("optimize_nothing_to_do", "files_removed", 0),
        ("restore_earlier_version", "table_version", 150),
        ("concurrent_appends", "operations", 20),
    ]:
        metric = cases[name]["metrics"][count]
        assert (name, metric["base"], metric["candidate"]) == (name, value, value)
    assert {name: case.get("wrong") for name, case in cases.items()} == {
        name: None if name in RUST_ONLY else [] for name in TIMED
    }
    assert cases["write_partitioned"]["metrics"]["files_written"]["base"] == 6
    assert any("unoptimised" in warning for warning in report["warnings"])
    for side in ("base", "candidate"):
        assert_cases_do_what_their_names_say(cases, side, 10_000)
    scanned = {name: case["metrics"].get("bytes_scanned") for name, case in cases.items()}
    assert scanned["read_full_scan_narrow"]["base"] > 2 * scanned["read_projection_region"]["base"]


@WHEELS_ONLY
@pytest.mark.parametrize("side", ["base", "candidate"])
def test_the_release_that_misreads_deletion_vectors_is_named(delta_rs, side):
    refs = ["pypi:1.5.1", "pypi:1.7.0"][:: 1 if side == "base" else -1]
    (case,) = delta_rs("compare", *refs, "--case=read_deletion_vectors")["cases"]
    assert (case["status"], case["wrong"]) == ("mismatch", [side])
    assert case["regression"] == (side == "candidate")
    assert len(case["difference"]["only_base"]) == len(case["difference"]["only_candidate"]) == 1


@WHEELS_ONLY
def test_a_refused_feature_is_unsupported_and_a_dropped_filter_is_wrong(delta_rs):
    flags = ["--case=read_deletion_vectors", "--case=read_pruned_by_in_list", "--iters=1"]
    cases = by_name(delta_rs("run", "pypi:1.3.1", *flags))
    assert cases["read_deletion_vectors"]["status"] == "unsupported"
    assert cases["read_pruned_by_in_list"]["status"] == "mismatch"


@WHEELS_ONLY
def test_what_a_write_leaves_behind_is_read_back(delta_rs, user):
    """The faults are planted around the real library, by a module that Python loads with it."""
    (user.folder / "faults").mkdir()
    (user.folder / "faults/faults.py").write_text(FAULTS)
    profile = user.folder / "delta-rs.yaml"
    plant = '-c \'import runpy, faults; runpy.run_module("delta_harness", run_name="__main__")\''
    profile.write_text(profile.read_text().replace("-m delta_harness", plant))
    flags = ["--mount=faults", f"--env=PYTHONPATH={user.folder}/faults", "--candidate-env=FAULTY=1"]
    names = ["overwrite", "partitioned", "wide", "with_settings", "small_target_files"]
    flags += [f"--case=write_{name}" for name in names]
    report = delta_rs("compare", "pypi:1.5.1", "pypi:1.5.1", *flags, "--max-pairs=1")
    overwrite, partitioned, wide, settings, small = (by_name(report)[f"write_{n}"] for n in names)
    assert overwrite["difference"]["columns"] == ["value_i64"]
    assert overwrite["difference"]["base_rows"] == 10_000
    assert "maxValues of id is false" in partitioned["message"]
    assert "DuckDB can't read the table" in wide["message"]
    assert "codec=ZSTD" in settings["difference"]["only_base"]
    assert [case["wrong"] for case in (overwrite, partitioned, wide, settings)] == [
        ["candidate"]
    ] * 4
    assert small["changed_traits"] == {"codec": {"base": "SNAPPY", "candidate": "UNCOMPRESSED"}}
    assert small["metrics"]["bytes_written"]["ratio"] > 1.1


def test_every_case_has_a_known_answer_or_a_reason(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", mock.Mock())  # The answers are only listed here.
    monkeypatch.syspath_prepend(ROOT / "harness")
    for name, value in {"FIXTURES": "none", "SCALE": "sf1", "SEED": "1"}.items():
        monkeypatch.setenv(f"BENCH_{name}", value)
    known = importlib.import_module("referee.known")
    assert set(known.KNOWN) == {
        listed["case"]
        for listed in CATALOG
        if "sql" not in listed and listed["suite"] not in known.WITHOUT_ANSWER
    }


@WITH_RUST
def test_the_two_harnesses_agree_on_large_cases(delta_rs):
    """Only a few, since the Rust build is unoptimised. benchmarks/scales.py runs them all."""
    names = ["tpcds_one_week", "tpcds_merge_web_returns", "large_read_in_list", "large_load_files"]
    flags = [*(f"--case={name}" for name in names), "--max-pairs=1"]
    cases = by_name(delta_rs("compare", "pypi:1.5.1", CRATE, *flags))
    assert {
        name: case.get("message", case["status"]) for name, case in cases.items()
    } == dict.fromkeys(names, "compared")
    assert cases["large_read_in_list"]["metrics"]["files_scanned"]["candidate"] == 30


@WHEELS_ONLY
@pytest.mark.long(100)
def test_the_round_trips_through_pandas_and_polars(delta_rs):
    cases = delta_rs("run", "pypi:1.5.1", "--suite=dataframes", "--iters=1")["cases"]
    assert [case.get("message", case["status"]) for case in cases] == ["measured"] * 2


def test_the_docs_name_every_kind_of_work_with_cases_that_exist():
    text = (ROOT / "docs/workloads.md").read_text()
    rows = [
        line.split("|")
        for line in text.partition("\n## Not covered")[0].splitlines()
        if line.startswith("| ")
    ]
    globs = {glob for row in rows for glob in re.findall(r"`(.+?)`", row[2])}
    names = [listed["case"] for listed in CATALOG] + ["pandas_round_trip", "polars_round_trip"]
    assert [glob for glob in globs if not fnmatch.filter(names, glob)] == []
    assert [name for name in names if not any(fnmatch.fnmatch(name, glob) for glob in globs)] == []
    large = [listed["case"] for listed in CATALOG if "set" in listed]
    for _, kind, cell, _ in rows:
        named = {
            name for glob in re.findall(r"`(.+?)`", cell) for name in fnmatch.filter(names, glob)
        }
        assert named.isdisjoint(large) or named.intersection(TIMED), f"`all` lacks{kind}"
    assert f"the {len(TIMED)} quick cases" in text


@WHEELS_ONLY
@pytest.mark.long(300)
def test_the_oldest_wheel_works_at_a_larger_scale_with_the_same_pyarrow(delta_rs):
    scaled = ["read_*_narrow", "read_*_region", "write_append_*_batches", "*Fraction*", "*pct"]
    scaled += ["metadata_t*", "*_small_files", "vacuum_*_lite", "merge_two_partitions"]
    cases = [f"--case={glob}" for glob in scaled]
    report = delta_rs(
        "compare", "pypi:0.24.0", "pypi:1.5.1", *cases, "--max-pairs=1", "--scale=sf10"
    )
    assert {case["status"] for case in report["cases"]} == {"compared"}
    assert report["base"]["commit"].startswith("sha256:")
    assert "pyarrow" not in [change["name"] for change in report["dependency_differences"]]
    for side in ("base", "candidate"):
        assert_cases_do_what_their_names_say(by_name(report), side, 100_000)


@WITH_RUST
@pytest.mark.parametrize("backend", ["s3", "azure", "gcs"])
def test_both_harnesses_work_on_each_store_and_leave_nothing(delta_rs, request, tmp_path, backend):
    names = [
        "read_projection_region",
        "write_overwrite",
        "merge_upsert_10pct",
        "vacuum_execute_lite",
    ]
    if backend == "gcs":
        bucket = GcsBucket(request.getfixturevalue("minio"), tmp_path)
    elif backend == "s3":
        bucket = S3Bucket(request.getfixturevalue("minio"))
    else:
        bucket = AzureBucket(request.getfixturevalue("azurite")).as_emulator()
    if backend != "gcs":
        names.append("concurrent_conflicting_merges")
    flags = [*(f"--case={name}" for name in names), "--max-pairs=1", *bucket.flags()]
    report = delta_rs("compare", CRATE, "pypi:1.5.1", *flags)
    assert [case.get("message", case["status"]) for case in report["cases"]] == ["compared"] * len(
        names
    )
    cases = by_name(report)
    for side in ("base", "candidate"):
        assert cases["read_projection_region"]["metrics"]["store_gets"][side] >= 40
        assert cases["read_projection_region"]["metrics"]["store_puts"][side] == 0
        # Copying the table's 40 files beforehand does not count.
        assert 2 <= cases["write_overwrite"]["metrics"]["store_puts"][side] < 10
    assert bucket.names() == set(THEIRS)
    assert bucket.secret not in json.dumps(report)
    # The base uploads and cleans up, so the other harness gets a turn at that.
    # This time its credentials come from the usual variables, and those of S3 are temporary.
    usual = bucket.temporary_credentials() if backend == "s3" else bucket.credentials
    flags = bucket.flags(**dict.fromkeys(bucket.credentials))
    variables = {name: str(value) for name, value in usual.items()}
    alone = delta_rs("run", "pypi:1.5.1", f"--case={names[0]}", "--iters=1", *flags, env=variables)
    assert max(variables.values(), key=len) not in json.dumps(alone)
    assert alone["cases"][0]["status"] == "measured"
    assert bucket.names() == set(THEIRS)


@WHEELS_ONLY
def test_a_long_log_can_be_read_from_a_distant_store(delta_rs, minio):
    """With latency, delta-rs holds a connection for each of the log's 500 commits."""
    flags = ["--case=metadata_refresh", "--storage-latency=20ms", *S3Bucket(minio).flags()]
    (case,) = delta_rs("run", "pypi:1.5.1", "--iters=1", *flags)["cases"]
    assert case.get("message", case["status"]) == "measured"


@WITH_RUST
def test_the_io_runtime_suite_reads_from_a_store_under_load(delta_rs, minio):
    report = delta_rs("run", CRATE, "io_runtime", "--iters=1", *S3Bucket(minio).flags())
    for name in IO_RUNTIME:
        metrics = by_name(report)[name]["metrics"]
        assert metrics["store_gets"]["base"] == metrics["operations"]["base"] == 20
        assert 0 < metrics["p50_ms"]["base"] <= metrics["p99_ms"]["base"]


@pytest.mark.parametrize(
    "ref", [pytest.param("pypi:1.5.1", marks=WHEELS_ONLY), pytest.param(CRATE, marks=WITH_RUST)]
)
def test_each_memory_case_gets_a_slope(delta_rs, ref):
    cases = delta_rs("memory", ref, "--input-mb=1,2")["cases"]
    assert [case.get("message", case["status"]) for case in cases] == ["measured"] * 4
    assert all(case["fit"]["slope"] is not None for case in cases)


@pytest.mark.parametrize("ref", ["pypi:1.5.99", "crate:0.31.99"])
def test_an_unknown_release_exits_2_with_a_near_one(user, ref):
    error = user.run("run", ref, status=2).stderr
    assert f"unknown ref '{ref}'" in error
    assert f"Did you mean '{ref[:-2]}" in error


@WHEELS_ONLY
@pytest.mark.long(100)
def test_a_users_table_script_and_wheel(delta_rs, user, minio):
    made = "from deltalake import write_deltalake; import pyarrow\n"
    made += "write_deltalake('sales', pyarrow.table({'n': [1, 2]}))"
    delta_rs("list", "--ref=pypi:1.5.1")
    (wheel, *_) = (user.home / "cache/v1/deps").glob("*/wheels/deltalake-1.5.1-*.whl")
    (package, *_) = (user.home / "cache/v1/builds").glob("*/deltalake-1.5.1.dist-info")
    subprocess.run(
        ["/usr/bin/python3", "-Bc", made],
        cwd=user.folder,
        env={"PYTHONPATH": package.parent},
        check=True,
    )
    before = sorted(user.folder.glob("sales/**/*"))
    (user.folder / "issue.py").write_text(
        "import deltalake, six\n"
        "def bench_rows(): return deltalake.DeltaTable('sales').to_pyarrow_table()"
    )
    flags = ["--table=sales", "--script=issue.py", "--with=six", "--max-pairs=1"]
    report = delta_rs("compare", "pypi:0.24.0", f"wheel:{wheel}", *flags)
    assert {name: case["status"] for name, case in by_name(report).items()} == dict.fromkeys(
        ["rows", "table_open", "table_list_files", "table_scan", "table_scan_sql"], "compared"
    )
    assert sorted(user.folder.glob("sales/**/*")) == before

    (user.folder / "issue.py").write_text(
        "import deltalake\n"
        "def bench_reader():\n"
        "    tables = deltalake.QueryBuilder().register('t', deltalake.DeltaTable('sales'))\n"
        "    return tables.execute('SELECT 1 / (n - n) FROM t')"
    )
    (case,) = delta_rs("run", "pypi:1.5.1", "--script=issue.py", "--mount=sales")["cases"]
    assert "Divide by zero" in case["message"], "only reading the rows raises it"

    bucket = S3Bucket(minio)
    flags = ["--table=sales", "--case=table_open", "--storage-latency=30ms", *bucket.flags()]
    (case,) = delta_rs("run", "pypi:1.5.1", "--iters=1", *flags)["cases"]
    assert (case["time"]["base"] >= 30, case["metrics"]["store_gets"]["base"] > 0) == (True, True)
    assert bucket.names() == set(THEIRS)

    for file in filter(Path.is_file, before):
        bucket.client.fput_object(bucket.name, str(file.relative_to(user.folder)), file)
    names = bucket.names()
    user.env |= {
        **bucket.credentials,
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": bucket.endpoint,
    }
    report = delta_rs("run", "pypi:1.5.1", "--iters=1", f"--table=s3://{bucket.name}/sales")
    assert {case["metrics"]["store_puts"]["base"] for case in report["cases"]} == {0}
    assert by_name(report)["table_scan"]["metrics"]["store_gets"]["base"] > 0
    assert (bucket.names(), bucket.secret in json.dumps(report)) == (names, False)

    (user.folder / "other/deltalake").mkdir(parents=True)
    (user.folder / "other/deltalake/__init__.py").touch()
    flags = ["--mount=other", f"--env=PYTHONPATH={user.folder}/other", "--case=metadata_table_load"]
    done = user.run("--project=delta-rs.yaml", "run", "pypi:1.5.1", *flags, status=3)
    assert "not from this side's build" in done.stderr
