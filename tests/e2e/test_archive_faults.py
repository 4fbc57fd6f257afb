"""Kills, a full disk, steady readers and backups, with a real controller on both databases."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import pytest
from installation import Installation
from namespaces import SmallDisk
from result_files import write_result
from toy_project import ROOT, User, wait_until


@pytest.fixture(params=["sqlite", "postgresql"])
def either(request, site):
    if request.param == "postgresql":
        site.controller.configure(database=request.getfixturevalue("postgresql").url)
    return site


def add_run(site, number):
    site.run("import", write_result(site.user.folder / "results", number))


def audit(site):
    findings = site.json("archive", "audit")
    return {key: findings[key] for key in ("jobs", "results", "samples", "checksum")}


def listed_and_present(folder):
    marker = json.loads((folder / "dataset.json").read_text())
    listed = {name for names in marker.values() if isinstance(names, list) for name in names}
    present = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    return listed | {"dataset.json"}, present


@pytest.mark.long(90)
@pytest.mark.parametrize("first", [1, 2, 3])
def test_a_kill_at_any_step_of_publication_or_compaction_loses_and_repeats_nothing(either, first):
    """Each of the three takes every third step, so that they can run side by side."""
    site, archive = either, either.folder / "state/archive"
    killer = site.folder / "kill_at.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", ROOT / "tests/fakes/kill_at.c", "-o", killer], check=True
    )
    site.env["DELTA_BENCH_RECONNECT_FOR"] = "0s"
    site.start_controller().add_runner("r1").start()
    report = site.json("watch", site.submit())
    add_run(site, 0)
    site.run("archive", "run", "--all")

    for imports, step in enumerate(count(first, 3), start=2):
        # Each round has a job to publish, a part to merge it with, and an edit to bake in.
        add_run(site, step)
        site.run("annotate", "2", f"round {step}")
        expected = audit(site)
        assert expected["results"] == 2 + 2 * imports
        site.controller.kill()
        armed = {"LD_PRELOAD": str(killer), "KILL_UNDER": str(archive), "KILL_AT": str(step)}
        site.start_controller(env=armed)
        client = site.start("archive", "run", "--all")
        wait_until(lambda c=client: (c.poll(), site.controller.process.poll()) != (None, None))
        if client.poll() == 0:
            break
        assert site.controller.process.wait(30) == -9
        client.kill()
        client.communicate()

        site.start_controller()
        assert audit(site) == expected, f"killed at step {step}"
        status = site.json("archive", "run", "--all")
        assert (status["archived_results"], status["hot_jobs"]) == (expected["results"], 0)
        assert site.json("query", "SELECT note FROM runs WHERE job = 2") == [
            {"note": f"round {step}"}
        ]
        listed, present = listed_and_present(archive)
        assert present == listed, f"killed at step {step}"
    assert step > 50
    assert audit(site) == expected
    assert site.json("report", "1") == report


def test_a_full_disk_fails_maintenance_loses_nothing_and_stops_no_job(either):
    site = either
    disk = SmallDisk(site.folder / "disk", 1)
    site.controller.configure(archive_dir=str(disk.folder))
    site.start_controller(within=disk.within).add_runner("r1").start()
    add_run(site, 1)
    site.run("archive", "run", "--all")
    add_run(site, 2)
    expected = audit(site)
    filler = disk.fill(site.controller)

    assert "No space left" in site.run("archive", "run", "--all", status=3).stderr
    wait_until(lambda: "delta_bench_archive_up 0" in site.get("/metrics")[1])
    assert "No space left" in json.loads(site.get("/api/storage")[1])["maintenance_error"]
    # With a page more each time, every write gets its turn to fail.
    for failures in count():
        assert audit(site) == expected
        with filler.open("r+b") as file:
            file.truncate(filler.stat().st_size - 4096)
        done = site.start("archive", "run", "--all")
        if done.communicate() and done.returncode == 0:
            assert failures >= 3
            break
    assert audit(site) == expected
    disk.fill(site.controller)
    assert site.json("watch", site.submit())["state"] == "succeeded"


def test_steady_readers_see_each_result_once_and_do_not_starve_compaction(either):
    site = either.start_controller()
    add_run(site, 0)
    over = Event()

    def read():
        seen = []
        while not over.is_set():
            sql = "SELECT count(*) AS n, count(DISTINCT (job, case_name)) AS once, max(job) AS last"
            (row,) = site.json("query", sql + " FROM results")
            assert row["n"] == row["once"] == 2 * row["last"]
            seen.append(row["last"])
        assert seen == sorted(seen)
        return seen

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(read) for _ in range(3)]
        try:
            for number in range(1, 9):
                add_run(site, number)
                assert site.json("archive", "run", "--all")["files"] == 4
        finally:
            over.set()
    assert all(len(set(reader.result())) > 1 for reader in readers)
    assert audit(site)["results"] == 18
    site.run("archive", "run")
    listed, present = listed_and_present(site.folder / "state/archive")
    assert present == listed


def test_maintenance_runs_by_itself_and_keeps_its_schedule_through_a_restart(site):
    def storage():
        return json.loads(site.get("/api/storage")[1])

    site.controller.configure(archive_after="0s")
    site.start_controller()
    due = wait_until(lambda: storage()["due_at"])
    add_run(site, 1)
    site.controller.kill()
    site.start_controller()
    wait_until(lambda: 'delta_bench_archive_results{state="hot"} 2' in site.get("/metrics")[1])
    assert storage()["due_at"] == due
    site.controller.kill()
    site.controller.configure(archive_every="1s")
    site.start_controller()
    wait_until(lambda: 'archive_results{state="archived"} 2' in site.get("/metrics")[1])


def test_a_backup_taken_while_running_restores_on_either_database(either, postgresql):
    site, backup = either, either.user.folder / "backup"
    site.start_controller().add_runner("r1").start()
    archived = site.json("watch", site.submit("--key=first"))
    add_run(site, 1)
    site.run("archive", "run", "--all")
    hot = site.json("watch", site.submit())
    site.run("annotate", "2", "kept")
    expected = audit(site)
    site.run("backup", backup)
    assert "is not empty" in site.run("backup", backup, status=2).stderr
    assert "would lose them" in site.run("restore", backup, status=3).stderr

    (site.user.folder / "elsewhere").mkdir()
    laptop = User(site.user.folder / "elsewhere")
    site.controller.kill()
    other = Installation(site.toy, name="other")
    if "postgresql" not in site.controller.config.read_text().split("projects")[-1]:
        other.controller.configure(database=postgresql.url)
    other.start_controller()
    for target in (laptop, other):
        for victim in (backup / "bench.db", next(backup.rglob("*.parquet"))):
            shutil.move(victim, site.folder / "aside")
            assert "missing or damaged" in target.run("restore", backup, status=2).stderr
            shutil.move(site.folder / "aside", victim)
        target.run("restore", backup)
        assert audit(target) == expected
        assert [target.json("report", job) for job in "13"] == [archived, hot]
        assert target.json("query", "SELECT note FROM runs WHERE job = 2") == [{"note": "kept"}]
    assert other.submit("--key=first") == "1"
    assert other.submit() == "4"
