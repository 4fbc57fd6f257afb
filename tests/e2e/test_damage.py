"""A changed byte in the database stays with its job."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from result_files import write_result
from toy_project import User, wait_until

LISTINGS = [
    ["history", "steady"],
    ["query", "FROM runs"],
    ["changes"],
    ["jobs"],
    ["archive", "status"],
    ["archive", "run", "--all"],
]


def sql(file, statement, *values):
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        database.text_factory = bytes
        return database.execute(statement, values).fetchall()


def damage(file, table, column, where, draw):
    """Changes one byte of one row. Half of the time it still looks like what was there."""
    rows = sql(file, f"SELECT rowid, {column} FROM {table} WHERE {where}")
    row, value = draw.choice([row for row in rows if row[1]])
    changed = bytearray(value)
    place = draw.randrange(len(changed) * 3 // 4 + 1) % len(changed)
    changed[place] = draw.choice([0xFF, ord("B" if changed[place] == ord("A") else "A")])
    update = f"UPDATE {table} SET {column} = CAST(? AS TEXT) WHERE rowid = ?"
    sql(file, update, bytes(changed), row)
    return lambda: sql(file, update, value, row)


def said(done):
    return done.stdout + done.stderr


@pytest.mark.parametrize("end", ["by itself", "cancelled"])
def test_a_damaged_event_fails_its_running_job_alone(site, end):
    opener = site.toy.gate()
    site.start_controller().add_runner("r1").start()
    first, second = site.submit(), site.submit("--seed=2")
    site.wait_for_build(first)
    database = site.folder / "state/bench.db"
    damage(database, "events", "body", "kind = 'result'", random.Random(1))
    if end == "cancelled":
        site.run("cancel", first)
    opener.touch()

    assert "job 1 is damaged" in site.run("watch", first, status=3).stdout
    assert site.json("watch", second)["state"] == "succeeded"
    assert site.get("/healthz")[0] == 200
    for page in ("/", "/history?case=steady", "/storage", "/api/runs", "/jobs/1"):
        status, text = site.get(page)
        assert (status, "job 1 is damaged" in text) == (503 if "api" in page else 200, True), page
    site.run("delete", first)
    site.run("archive", "audit")


@pytest.mark.parametrize(("table", "column"), [("specs", "body"), ("jobs", "state")])
def test_a_waiting_job_with_a_damaged_row_fails_and_the_next_one_runs(site, table, column):
    site.start_controller()
    first, second = site.submit(), site.submit("--seed=2")
    site.controller.kill()
    damage(site.folder / "state/bench.db", table, column, "rowid = 1", random.Random(2))
    site.start_controller().add_runner("r1").start()
    assert site.json("watch", second)["state"] == "succeeded"
    assert "job 1 is damaged" in site.json("report", first, status=3)["message"]


@pytest.mark.parametrize("table", ["events", "reports", "packed_jobs", "lost event"])
def test_a_damaged_job_that_has_ended_is_named_everywhere_and_can_be_deleted(toy, table):
    user = toy.user
    if table == "packed_jobs":
        user.run("import", write_result(user.folder, 1))
    else:
        toy.glance("main", "main")
    sound = toy.glance("main", "main")
    database = user.home / "state/bench.db"
    if table == "lost event":
        sql(database, "DELETE FROM events WHERE job = 1 AND sequence = 2")
    else:
        damage(database, table, "body", "job = 1", random.Random(3))

    for command in [["backup", "backup"], *LISTINGS]:
        assert "job 1 is damaged" in user.run(*command, status=3).stderr, command
    assert "job 1 is damaged" in user.run("archive", "audit", status=3).stdout
    assert user.json("query", "SELECT DISTINCT job FROM results", status=3) == [{"job": 2}]
    assert user.json("report", "2") == sound
    (user.folder / "elsewhere").mkdir()
    restored = User(user.folder / "elsewhere")
    assert "job 1 is damaged" in restored.run("restore", user.folder / "backup", status=3).stdout

    user.run("delete", "1")
    for command in [*LISTINGS, ["archive", "audit"]]:
        assert "is damaged" not in said(user.run(*command)), command
    assert sql(database, "SELECT count(*) FROM hot_jobs") == [(0,)]


def test_a_damaged_job_is_kept_until_its_row_is_mended(toy):
    report = toy.glance("main", "main")
    mend = damage(toy.user.home / "state/bench.db", "reports", "body", "1", random.Random(4))
    assert "job 1 is damaged" in toy.run("report", "1", status=3).stderr
    assert toy.json("archive", "run", "--all", status=3)["hot_jobs"] == 1
    mend()
    status = toy.json("archive", "run", "--all")
    assert (status["hot_jobs"], status["damage"]) == (0, [])
    assert toy.json("report", "1") == report


def test_a_lost_file_fails_each_listing_and_route_unless_it_is_skipped(site):
    site.start_controller().add_runner("r1").start()
    site.run("import", write_result(site.user.folder, 1))
    site.run("archive", "run", "--all")
    (lost,) = site.folder.glob("state/archive/results/*/*")
    site.run("watch", site.submit())
    lost.write_bytes(b"damaged")

    for command in [*LISTINGS, ["changes", "--since=main"], ["history", "steady", "--format=csv"]]:
        partial = site.run(*command, status=3)
        assert partial.stdout, command
        assert "job 1 can't be read" in partial.stderr, command
        assert "job 1 can't be read" in site.run(*command, "--skip-damaged").stderr, command
    assert site.json("backup", "partial", status=3)["damage"]
    assert site.json("backup", "accepted", "--skip-damaged")["damage"]
    for route in (
        "runs?",
        "changes?",
        "moves?since=main&",
        "cases?",
        "history?case=steady&",
        "storage?",
    ):
        status, text = site.get(f"/api/{route}")
        assert (status, "job 1 can't be read" in json.loads(text)["damage"][0]) == (503, True)
        assert site.get(f"/api/{route}skip_damaged=true")[0] == 200
    assert site.get("/api/jobs/2")[0] == site.get("/history?case=steady")[0] == 200


def test_maintenance_finds_what_a_disk_changes_silently(user):
    user.run("import", write_result(user.folder, 1))
    user.run("archive", "run", "--all")
    (file,) = user.home.glob("state/archive/records/*/*")
    file.write_bytes(file.read_bytes().replace(b"DuckDB", b"DuckDC"))
    # No program can keep a file's change time, so the database is told the new one.
    database, facts = user.home / "state/bench.db", file.stat()
    part = json.loads(sql(database, "SELECT body FROM archive_parts")[0][0])
    (listed,) = (one for one in part["files"] if one["kind"] == "records")
    listed["stamp"] = "{} {} {}.{}".format(
        facts.st_size, facts.st_ino, *divmod(facts.st_ctime_ns, 10**9)
    )
    sql(database, "UPDATE archive_parts SET body = ?, checksum = 0", json.dumps(part))

    user.run("history", "scan")
    user.run("archive", "run", status=3)
    assert f"{file} is damaged" in user.run("history", "scan", status=3).stderr


@pytest.mark.long(120)
def test_damage_in_each_table_in_turn_stops_nothing(bot):
    """The installation has rows of every kind. Each round starts from a copy of it."""
    site, toy, draw = bot.site, bot.site.toy, random.Random(16)
    state = site.folder / "state"
    database = state / "bench.db"
    resolve = "echo 1.0 sha256:aaa"
    release = {"resolve": resolve, "build": "true", "harness": '"$BENCH_FILES/harness"'}
    toy.configure(releases={"pkg": release})
    bot.config += "watch: {projects: [toy]}\n"
    bot.start(runner=False)
    site.add_runner("gone")
    site.run("runner", "revoke", "gone")
    site.add_runner("r1").start()
    wait_until(lambda: sql(database, "SELECT 1 FROM jobs"))
    site.run("watch", "1")
    site.run("archive", "run", "--all")
    cancelled = site.json("compare", "pkg:1.0", "pkg:1.0", "--runners=2", "--detach")["job"]
    site.run("cancel", cancelled)
    job = site.json("watch", site.submit("--key=once"))["job"]
    site.run("annotate", job, "a note")
    site.run("attach", job, write_result(site.folder, 1))
    site.run("import", write_result(site.folder, 1))
    site.controller.kill()
    # These need a long story to come about, so they are written as the controller writes them.
    for number in (0, 1):
        part = "?, ?, 'CANCELLED', 0, 0, 'r1', 0, 0, 0, 0"
        sql(database, f"INSERT INTO parts VALUES ({part})", cancelled, number)
    sql(database, "INSERT INTO changes VALUES (1, 'toy', 'steady', ?, 0)", '{"id": "1"}')
    sql(database, "INSERT INTO bisections VALUES (1, 0, ?, 0)", '{"id": "1"}')
    sql(database, "INSERT INTO notices VALUES (?, 'comment', 'It was not posted.')", job)
    sql(database, "INSERT INTO damage VALUES ('1', 1, 'its report')")
    sql(database, "INSERT INTO exclusions VALUES (?, 'steady')", job)
    sql(database, "INSERT INTO sweeps VALUES ('releases', ?)", job)
    shutil.copytree(state, site.folder / "sound")

    tables = [
        name.decode()
        for (name,) in sql(database, "SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    assert len(tables) > 20
    for table in tables:
        columns = sql(
            database, f"SELECT name FROM pragma_table_info('{table}') WHERE type = 'TEXT'"
        )
        filled = [
            c.decode()
            for (c,) in columns
            if sql(database, f"SELECT 1 FROM {table} WHERE {c.decode()} != ''")
        ]
        assert filled or not columns, f"{table} has no row to damage"
        if not filled:
            continue
        column = "body" if "body" in filled else draw.choice(filled)
        damage(database, table, column, "1", draw)
        site.start_controller()
        print(f"{table}.{column} is damaged")
        assert site.json("watch", site.submit("--seed=7"))["state"] == "succeeded"
        assert site.get("/healthz")[0] == site.get("/")[0] == 200
        # That row ties the database to the archive's folder, so its damage is no one job's.
        if table != "archive":
            audit = site.start("archive", "audit", "--format=json")
            problems = json.loads(audit.communicate()[0])["problems"]
            sealed = sql(
                database, f"SELECT 1 FROM pragma_table_info('{table}') WHERE name = 'checksum'"
            )
            is_rewritten = table in (
                "watches",
                "github_records",
                "releases",
                "runners",
                "changes",
                "bisections",
            )
            assert problems or not sealed or is_rewritten
            for command in LISTINGS:
                site.run(*command, "--skip-damaged")
            assert len(list(state.rglob("*.parquet"))) >= 4
        site.controller.kill()
        shutil.rmtree(state)
        shutil.copytree(site.folder / "sound", state)
