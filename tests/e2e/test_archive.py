"""The archive as its users see it: the same answers, wherever the rows are kept."""

import csv
import json
import random
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import polars
import pytest
from release_interface import losses
from result_files import write_result
from toy_project import DATA, ROOT, User, wait_until

NOISY = 'answer "0.00$(od -An -N3 -tu4 /dev/urandom | tr -d " ")1" result "{\\"n\\": $$}"'


def import_runs(user, numbers, **options):
    for number in numbers:
        write_result(user.folder / "results", number, **options)
    return user.json("import", "results")


def parquet_files(user, kind="*"):
    return sorted((user.home / "state/archive").glob(f"{kind}/month=*/*.parquet"))


def points(user, case="scan", *flags):
    return [p for line in user.json("history", case, *flags)["lines"] for p in line["points"]]


def test_every_answer_is_the_same_before_and_after(toy):
    user = toy.user
    toy.commit("main", {"cases/quick/noisy": NOISY, "cases/quick/old": "answer 0.001"})
    toy.commit("change", {"cases/quick/old": None, "cases/quick/steady": "echo é; exit 1"})
    toy.commit("broken", {"build": "echo no luck; exit 1"})
    toy.compare("main", "change", "--max-pairs=9")
    toy.run("run", "main")
    toy.run("compare", "main", "broken", status=3)
    user.run("import", DATA / "results-v1")
    for number, suite in enumerate(["all", "read_scan"]):
        user.run("import", write_result(user.folder, 1, month=f"2025-0{number + 1}", suite=suite))

    def answers():
        commands = [("report", job, "--format=json") for job in "1245"]
        commands += [("logs", job) for job in "1234"] + [("verify", job) for job in "123"]
        commands += [("report", "1", "--noise-threshold=0.5", "--format=json")]
        commands += [("history", "noisy", "--untrusted", "--format=json")]
        commands += [
            ("query", f"FROM {view} ORDER BY ALL") for view in ("results", "runs", "series")
        ]
        audit = user.json("archive", "audit")
        del audit["files"]
        failed = user.run("report", "3", "--format=json", status=3).stdout
        return [audit, failed, *(user.run(*command).stdout for command in commands)]

    before = answers()
    assert user.json("archive", "run")["archived_jobs"] == 0  # They are not five minutes old.
    status = user.json("archive", "run", "--all")
    assert (status["hot_jobs"], status["archived_jobs"]) == (0, 7)
    assert status["archived_results"] == before[0]["results"] > 8
    assert answers() == before
    with closing(sqlite3.connect(user.home / "state/bench.db")) as database:
        for table in ("events", "reports", "specs", "packed_jobs", "hot_jobs"):
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)


def test_history_has_the_reports_values_and_no_untrusted_commit(toy):
    # Steps of wider noise can look like stalls, and the report then gives their mean.
    toy.commit("main", {"cases/quick/steady": NOISY.replace("0.00$", "0.00100$")})
    stranger = toy.commit("stranger", {"unused": "x"})
    (case,) = toy.compare("main", "stranger", "--max-pairs=3")["cases"]
    (point,) = points(toy.user, "steady")
    assert (point["ref"], point["subject"]) == ("main", "Change 1 files")
    assert (point["time_ms"], point["peak_bytes"]) == (case["time"]["base"], case["memory"]["base"])
    other = points(toy.user, "steady", "--untrusted")[1]
    assert (other["commit"], other["time_ratio"]) == (stranger, case["time"]["ratio"])
    assert "Did you mean 'steady'" in toy.run("history", "stedy", status=2).stderr


def test_only_the_side_that_failed_is_recorded_as_failed(toy):
    toy.commit("change", {"cases/quick/steady": "exit 7"})
    toy.glance("main", "change")
    base, candidate = toy.json("query", "SELECT status, message FROM results ORDER BY side")
    assert base == {"status": "worked", "message": None}
    assert candidate["status"] == "failed"
    assert "7" in candidate["message"]
    toy.user.run("import", DATA / "results-v1")
    failed = [p for p in points(toy.user, "read_example_failed") if p["status"] == "failed"]
    assert failed
    assert {point["time_ms"] for point in failed} == {None}


def test_a_filter_takes_a_stored_name_and_says_what_there_is_instead(toy):
    toy.glance("main", "main")
    assert len(points(toy.user, "steady", "--project=toy")) == 2
    for flag in ("--scale=sf10", "--project=delta-rs"):
        assert (
            "results of 'toy' at 'sf1'" in toy.user.run("history", "steady", flag, status=2).stderr
        )


def test_short_pages_of_a_history_agree_with_the_whole(user):
    for number in range(6):
        import_runs(user, [number], month=f"2025-0{1 + number % 3}")
    user.run("archive", "run", "--all")
    user.run("annotate", "1", "--committed-at=2030-01-01T00:00:00Z")
    pages = [points(user, "scan", "--limit=2", f"--offset={offset}") for offset in (6, 4, 2, 0)]
    assert [point for page in pages for point in page] == points(user)
    assert len(points(user)) == 6


def test_other_fixtures_or_another_scale_start_another_series(toy):
    toy.run("run", "main")
    toy.run("run", "main")
    toy.run("run", "main", "--scale=sf10")
    toy.commit("main", {"data": 'echo other >"$BENCH_FIXTURES/rows"'})
    toy.run("run", "main")
    lines = toy.json("history", "steady")["lines"]
    assert sorted(len(line["points"]) for line in lines) == [1, 1, 2]
    assert len(points(toy.user, "steady", "--scale=SF10")) == 1


def test_any_time_comes_back_to_the_bit(user):
    draw = random.Random(8)
    times = [draw.lognormvariate(0, 12) for _ in range(500)] + [5e-7, 1e-99, 1e9, 9e99, 20.4]
    import_runs(user, [1], times={"scan": times})
    user.run("archive", "run", "--all")
    rows = user.json("query", "SELECT elapsed_ms FROM samples ORDER BY number")
    assert [row["elapsed_ms"] for row in rows] == times


def test_a_late_arrival_joins_its_month_and_zones_sort_as_utc(user):
    import_runs(user, [1], created_at="2026-11-01T01:10:00-08:00")
    user.run("archive", "run", "--all")
    import_runs(user, [2], created_at="2026-11-01T01:30:00-07:00")
    import_runs(user, [3], created_at="2026-11-01T00:30:00+09:00")
    expected = ["2026-10-31T15:30", "2026-11-01T08:30", "2026-11-01T09:10"]
    assert [point["measured_at"][:16] for point in points(user)] == expected
    months = user.json("archive", "run", "--all")["months"]
    assert [(m["month"], m["jobs"], m["files"]) for m in months] == [
        ("2026-11", 2, 4),
        ("2026-10", 1, 4),
    ]
    assert [point["measured_at"][:16] for point in points(user)] == expected


def test_an_import_is_safe_to_repeat_and_names_what_it_refuses(user):
    results = user.folder / "results"
    assert len(import_runs(user, [1, 2])["imported"]) == 2
    user.run("archive", "run", "--all")
    first = write_result(results, 1)
    first.write_bytes(b"\xef\xbb\xbf" + first.read_bytes().replace(b"\n", b"\r\n"))
    write_result(results, 2, times={"scan": [99]})
    write_result(results, 3, created_at="2026-11-01T01:30:00")
    write_result(results, 4).write_text("{")
    write_result(results, 5)
    outcome = user.json("import", "results", "absent.json", status=2)
    assert [len(outcome[key]) for key in ("imported", "known")] == [1, 1]
    reasons = {Path(r["file"]).parent.name[-1:]: r["reason"] for r in outcome["refused"]}
    assert sorted(reasons) == ["", "2", "3", "4"]
    assert "conflicts with job 2" in reasons["2"]
    assert "with its zone" in reasons["3"]
    assert len(points(user)) == 3


def test_an_import_follows_linked_folders_once(user):
    write_result(user.folder / "elsewhere", 1)
    (user.folder / "results").mkdir()
    (user.folder / "results/old").symlink_to("../elsewhere")
    (user.folder / "results/circle").symlink_to(".")
    outcome = import_runs(user, [2])
    assert [len(outcome[key]) for key in ("imported", "known", "refused")] == [2, 0, 0]


def test_a_key_outlasts_archiving_and_other_content_under_it_is_a_conflict(toy):
    job = toy.glance("main", "main", "--key=nightly")["job"]
    toy.run("archive", "run", "--all")
    toy.commit("main", {"moved": "on"})
    assert toy.glance("main", "main", "--key=nightly")["job"] == job
    conflict = toy.run("compare", "main", "main", "--key=nightly", status=2).stderr
    assert f"was used for job {job}" in conflict


@pytest.mark.parametrize("archived_first", [False, True])
def test_edits_apply_before_filters_and_pages_and_survive_compaction(user, archived_first):
    import_runs(user, range(1, 5))
    if archived_first:
        user.run("archive", "run", "--all")
    user.run("delete", "4")
    user.run("annotate", "2", "first")
    assert user.json("annotate", "2", "=1+1")["version"] == 3
    user.run("annotate", "1", "--commit=abc", "--committed-at=2030-01-01T00:00:00Z")
    for _ in range(2):
        assert [(p["job"], p["commit"][-3:]) for p in points(user, "scan", "--limit=2")] == [
            ("3", "003"),
            ("1", "abc"),
        ]
        assert [p["note"] for p in points(user, "scan", "--offset=2")] == ["=1+1"]
        assert user.json("query", "SELECT DISTINCT job FROM results WHERE note NOTNULL") == [
            {"job": 2}
        ]
        assert user.json("archive", "audit")["jobs"] == 3
        user.run("report", "4", status=2)
        user.run("annotate", "4", "too late", status=2)
        status = user.json("archive", "run", "--all")
    assert (status["pending_edits"], status["archived_jobs"]) == (0, 3)
    table = csv.DictReader(user.run("history", "scan", "--format=csv").stdout.splitlines())
    assert [row["note"] for row in table] == ["'=1+1", "", ""]


def test_a_deleted_job_leaves_nothing_in_the_files(toy):
    toy.glance("main", "main")
    toy.run("delete", "1")
    for _ in range(2):
        for command in ("report", "logs"):
            assert "job 1 was deleted" in toy.run(command, "1", status=2).stderr
        assert toy.json("query", "FROM series") == []
        assert toy.json("archive", "run")["hot_jobs"] == 0
    assert parquet_files(toy.user) == []


def test_failed_maintenance_shows_until_a_run_succeeds(user):
    import_runs(user, [1])
    (in_the_way := user.home / "state/archive/results").parent.mkdir(exist_ok=True)
    in_the_way.touch()
    user.run("archive", "run", "--all", status=3)
    wait_until(lambda: not user.processes())
    assert str(in_the_way) in user.json("archive", "status")["maintenance_error"]
    in_the_way.unlink()
    assert user.json("archive", "run", "--all")["maintenance_error"] is None


def test_a_correction_rewrites_the_catalog_alone(user):
    import_runs(user, [1, 2])
    user.run("archive", "run", "--all")
    before = set(parquet_files(user))
    user.run("annotate", "1", "--subject=Fix the scan")
    user.run("archive", "run")
    assert {file.parts[-3] for file in before ^ set(parquet_files(user))} == {"runs"}
    assert points(user)[0]["subject"] == "Fix the scan"


@pytest.mark.parametrize("kind", ["results", "records", "runs", "series"])
@pytest.mark.parametrize("harm", ["missing", "damaged"])
def test_a_missing_or_damaged_file_costs_only_its_own_jobs_until_it_is_back(user, kind, harm):
    import_runs(user, [1])
    user.run("archive", "run", "--all")
    (file,) = parquet_files(user, kind)
    content = file.read_bytes()
    file.unlink() if harm == "missing" else file.write_bytes(content[:9] + b"\xff" + content[10:])
    named = f"job 1 can't be read: the archive's file {file} is {harm}"
    for command in ("history scan", "report 1", "archive audit", "archive status"):
        assert named in user.run(*command.split(), status=3).stderr

    import_runs(user, [2])
    for command in (
        ["archive", "run", "--all"],
        ["history", "scan"],
        ["query", "FROM runs"],
        ["backup", "b"],
    ):
        assert named in user.run(*command, status=3).stderr
    assert [point["job"] for point in points(user, "scan", "--skip-damaged")] == ["2"]
    (user.folder / "elsewhere").mkdir()
    restored = User(user.folder / "elsewhere")
    restored.run("restore", user.folder / "b", status=3)
    assert [point["job"] for point in points(restored, "scan", "--skip-damaged")] == ["2"]
    restored.run("delete", "1")
    restored.run("archive", "audit")

    file.write_bytes(content)
    assert len(points(user)) == 2


def test_a_folder_and_a_database_that_do_not_belong_together_are_refused(user):
    state = user.home / "state"
    import_runs(user, [1])
    shutil.copy(state / "bench.db", user.folder / "older.db")
    user.run("archive", "run", "--all")
    files = parquet_files(user)
    (state / "bench.db").rename(user.folder / "right.db")
    for expected in ("is of the dataset", "the database is older"):
        for command in (["history", "scan"], ["archive", "run", "--all"]):
            assert expected in user.run(*command, status=3).stderr
        shutil.copy(user.folder / "older.db", state / "bench.db")
    assert parquet_files(user) == files
    shutil.copy(user.folder / "right.db", state / "bench.db")
    shutil.rmtree(state / "archive")
    assert "dataset.json is missing" in user.run("history", "scan", status=3).stderr


def test_clean_up_takes_our_orphans_and_spill_and_nothing_else(user):
    import_runs(user, [1])
    dataset = user.json("archive", "run", "--all")["dataset"]
    archive, month = user.home / "state/archive", parquet_files(user)[0].parent
    ours = [month / f"{dataset}-{'0' * 16}.parquet", archive / f"spill-{dataset}/left"]
    theirs = [month / f"{'a' * 16}-{'0' * 16}.parquet", month / f"{dataset}-copy.parquet"]
    theirs += [archive / "notes.txt", archive / f"spill-{'a' * 16}/left"]
    for file in ours + theirs:
        file.parent.mkdir(exist_ok=True)
        file.write_text("x")
    user.run("archive", "run")
    assert [file for file in ours + theirs if file.exists()] == theirs
    assert len(points(user)) == 1


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM read_text('SECRET')",
        "SELECT * FROM 'SECRET'",
        "SELECT (SELECT count(*) FROM glob('/*'))",
        "WITH t AS (FROM query('FROM read_csv(''SECRET'')')) FROM t",
        "DESCRIBE FROM read_csv('SECRET')",
        "FROM enable_logging(storage = 'file', storage_path = 'OUT')",
        "COPY results TO 'OUT'",
        "ATTACH 'OUT'",
        "SELECT 1; COPY results TO 'OUT'",
        "DELETE FROM hot_results",
        "FROM main.HOT_runs",
        "SET enable_external_access = true",
        "INSTALL json",
        "SELECT nothing FROM results",
        "SELEC",
        "PIVOT (FROM read_csv('SECRET', header = false)) ON column0 USING count(*)",
        "PIVOT runs ON kind USING count(*); COPY results TO 'OUT'",
        "FROM runs); COPY results TO 'OUT'; SELECT (1",
        "",
        "SELECT " + "(" * 20000 + "1" + ")" * 20000,
    ],
    ids=lambda sql: sql[:40],
)
def test_a_query_can_only_read_the_views(user, sql):
    secret, out = user.folder / "secret.csv", user.folder / "out.csv"
    secret.write_text("hunter2")
    done = user.run("query", sql.replace("SECRET", str(secret)).replace("OUT", str(out)), status=2)
    assert "hunter2" not in done.stdout + done.stderr
    assert not out.exists()


def test_a_query_keeps_types_nulls_and_order(user):
    import_runs(user, [1, 2])
    sql = """SELECT job, median_ms, note, samples_ms, metrics.rows_processed AS "rows", measured_at,
        sum(job) OVER () AS total, '' AS empty
        FROM results WHERE case_name = 'scan' ORDER BY job DESC LIMIT 1; -- the last\r\n"""
    assert user.json("query", sql) == [
        {
            "job": 2,
            "median_ms": 11.875,
            "note": None,
            "samples_ms": [12.5, 11.25],
            "rows": 7,
            "measured_at": "2025-01-02 00:02:00.123456+00",
            "total": 3,
            "empty": "",
        }
    ]
    assert user.run("query", "SELECT job FROM runs LIMIT 0", "--format=csv").stdout == "job\n"
    assert "median_ms" in user.run("query", "DESCRIBE results").stdout
    assert "\x1b" not in user.run("query", "SELECT chr(27) AS c").stdout
    assert len(user.json("query", "FROM range(100000)")) == 100000


def test_a_query_may_pivot(user):
    import_runs(user, [1, 2])
    user.run("archive", "run", "--all")
    rows = "SELECT case_name, job, median_ms FROM results WHERE case_name = 'scan'"
    assert user.json("query", f"PIVOT ({rows}) ON job USING first(median_ms);") == [
        {"case_name": "scan", "1": 11.375, "2": 11.875}
    ]


def test_the_project_flag_holds_for_queries_and_edits(toy):
    toy.glance("main", "main")
    import_runs(toy.user, [1])
    for view in ("runs", "results", "series", "samples"):
        sql = f"SELECT DISTINCT project FROM {view}"
        assert toy.json("query", sql) == [{"project": "toy"}]
        assert len(toy.user.json("query", sql, env={"DELTA_BENCH_PROJECT": "toy"})) == 2
    for command in (["delete", "1"], ["annotate", "1", "note"], ["cancel", "1"]):
        error = toy.user.run(*command, "--project=delta-rs", status=2).stderr
        assert "job 1 is of the project 'toy'" in error
    toy.run("delete", "1")


def test_a_hungry_query_ends_alone(site):
    site.controller.configure(archive_memory_gb=0.25)
    site.start_controller()
    assert "memory" in site.run("query", "SELECT len(range(200000000))", status=3).stderr
    status = Path(f"/proc/{site.controller.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 250_000
    assert site.json("query", "SELECT 1 AS one") == [{"one": 1}]


@pytest.mark.parametrize("end", ["ctrl-c", "killed controller"])
def test_a_query_stops_even_within_one_long_call(site, end):
    site.start_controller()
    query = site.start("query", "SELECT levenshtein(repeat('a', 3000000), repeat('b', 3000000))")
    pid = wait_until(lambda: site.user.find_process("--run-query"))
    wait_until(lambda: int(Path(f"/proc/{pid}/stat").read_text().split()[13]) > 50)
    if end == "ctrl-c":
        query.send_signal(signal.SIGINT)
        assert query.wait(30) == 130
    else:
        site.controller.kill()
    wait_until(lambda: not site.user.find_process("--run-query"))


def test_the_documented_ways_to_read_the_files_work_in_a_folder_of_any_name(tmp_path):
    (folder := tmp_path / "it's [a] *").mkdir()
    user = User(folder)
    import_runs(user, [1, 2])
    user.run("archive", "run", "--all")
    assert len(points(user)) == 2
    shutil.copytree(user.home / "state/archive", tmp_path / "archive")
    blocks = (ROOT / "docs/history.md").read_text().split("```")
    sql, script = (next(b for b in blocks if b.startswith(t))[len(t) :] for t in ("sql", "python"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path / "archive")
        names = {}
        exec(script.replace("merge_upsert_10pct", "scan"), names)
        rows = duckdb.sql(sql.replace("merge_upsert_10pct", "scan")).fetchall()
    assert [row[-1] for row in rows] == [11.375, 11.875]
    assert isinstance(names["times"], polars.DataFrame)
    assert names["times"]["median_ms"].to_list() == [11.375, 11.875]


def test_an_archive_of_the_first_format_opens(user):
    shutil.copytree(DATA / "archive-1", user.home / "state")
    with closing(sqlite3.connect(user.home / "state/bench.db")) as database:
        database.executescript((DATA / "archive-1/database.sql").read_text())
    expected = json.loads((DATA / "archive-1/expected.json").read_text())
    assert user.json("archive", "audit")["checksum"] == expected["checksum"]
    for job, cases in expected["cases"].items():
        assert list(losses(cases, user.json("report", job)["cases"])) == []
    user.run("verify", "1", "--ca", DATA / "archive-1/ca.crt")
