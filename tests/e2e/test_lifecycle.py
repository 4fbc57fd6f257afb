"""The embedded services: starting, sharing, interrupting, killing and ending them."""

import fcntl
import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from toy_project import BUILD, DATA, wait_until

# Leaves a daemon, and waits for ever.
STUCK = "setsid sleep 100001 & sleep 100000"


def test_the_services_end_with_the_command(toy):
    toy.glance("main", "main")
    assert toy.user.processes() == {}


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
@pytest.mark.parametrize(
    ("file", "builds"), [("build", 0), ("data", 1), ("cases/quick/steady", 1)], ids=str
)
def test_ctrl_c_leaves_no_process_and_no_half_written_entry(toy, file, builds, flags):
    toy.commit("main", {file: STUCK})
    client = toy.start("compare", "main", "main", *flags)
    wait_until(lambda: toy.user.find_process("sleep 100001"))
    client.send_signal(signal.SIGINT)
    assert client.wait(60) == 130

    assert toy.user.processes() == {}
    assert toy.user.cache_entries("work") == []
    assert len(toy.user.cache_entries("builds")) == builds
    assert toy.user.cache_entries("fixtures") == [] or file.startswith("cases")
    assert toy.json("report", "1", status=3)["state"] == "cancelled"


def test_a_detached_job_can_be_looked_at_and_watched(toy):
    opener = toy.gate()
    job = toy.run("compare", "main", "main", "--max-pairs=1", "--detach").stdout.strip()
    waiting = toy.run("compare", "main", "main", "--detach").stdout.strip()
    wait_until(lambda: "building" in toy.run("logs", job, "--no-follow").stdout)
    assert toy.json("report", job)["state"] == "running"
    assert toy.json("report", waiting)["state"] == "queued"
    assert toy.json("cancel", waiting)["state"] == "cancelled"
    opener.touch()
    assert toy.json("watch", job)["state"] == "succeeded"
    wait_until(lambda: not toy.user.processes())


def test_clients_at_once_share_the_services(toy):
    arguments = ["compare", "main", "main", "--max-pairs=1", "--format=json"]
    clients = [toy.start(*arguments, f"--seed={seed}") for seed in range(4)]
    reports = [json.loads(client.communicate(timeout=120)[0]) for client in clients]
    assert sorted(report["job"] for report in reports) == ["1", "2", "3", "4"]
    assert {report["state"] for report in reports} == {"succeeded"}
    wait_until(lambda: not toy.user.processes())


@pytest.mark.parametrize(("victim", "attempts"), [("bench-controller", 1), ("bench-agent", 2)])
def test_a_killed_service_is_started_again(toy, victim, attempts):
    opener = toy.gate()
    client = toy.start("compare", "main", "main", "--max-pairs=1", "--format=json")
    wait_until(lambda: "building" in toy.start("logs", "1", "--no-follow").communicate()[0])
    killed = toy.user.find_process(victim)
    os.kill(killed, signal.SIGKILL)
    wait_until(lambda: toy.user.find_process(victim) not in (None, killed))
    opener.touch()
    report = json.loads(client.communicate(timeout=120)[0])
    assert report["state"] == "succeeded"
    assert toy.log(report).count("] building") == attempts


def test_two_builds_in_turn_restart_the_services_and_no_job_is_lost(toy):
    other = toy.user.folder / "other"
    (other / "bin").mkdir(parents=True)
    (other / "share").symlink_to(BUILD / "share")
    for program in ("benchctl", "bench-controller", "bench-agent", "bench-launcher"):
        shutil.copy(BUILD / "bin" / program, other / "bin")
    opener = toy.gate()
    client = toy.start("compare", "main", "main", "--max-pairs=1", "--format=json")
    wait_until(lambda: toy.user.find_process("at-the-gate"))
    waiting = toy.compare("main", "main", "--max-pairs=2", "--detach")["job"]

    # More often than a job is tried.
    for turn, build in enumerate([other, BUILD] * 2, start=2):
        toy.user.command = [build / "bin/benchctl"]
        assert "Restarting the embedded services" in toy.run("queue").stderr
        assert toy.run("queue").stderr == ""
        services = toy.user.processes("--embedded").values()
        assert {os.path.dirname(line.split()[0]) for line in services} == {str(build / "bin")}
        wait_until(
            lambda n=turn: toy.run("logs", "1", "--no-follow").stdout.count("] building") == n
        )

    opener.touch()
    assert json.loads(client.communicate(timeout=120)[0])["state"] == "succeeded"
    assert toy.json("watch", waiting)["state"] == "succeeded"


def test_nothing_is_measured_while_another_job_builds(toy):
    with open(toy.user.env["DELTA_BENCH_MACHINE_LOCK"], "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        client = toy.start("compare", "main", "main", "--max-pairs=1")
        assert any("another job is using this machine" in line for line in client.stderr)
        assert toy.json("report", "1")["cases"][0]["pairs"] == 0
    assert client.wait(60) == 0


def test_a_home_too_deep_for_a_socket_path_works(toy):
    toy.user.home /= "deep folder " * 15
    toy.user.env["DELTA_BENCH_HOME"] = str(toy.user.home)
    assert toy.glance("main", "main")["state"] == "succeeded"


def test_a_database_of_schema_1_still_opens(user):
    (user.home / "state").mkdir(parents=True)
    with closing(sqlite3.connect(user.home / "state/bench.db")) as database:
        database.executescript((DATA / "schema-1.sql").read_text())
    report = user.json("report", "1")
    assert report["summary"] == "Regressed. steady is 30% slower."
    assert "building" in user.run("logs", "1").stdout
    lenient = user.json("report", "1", "--noise-threshold=0.5")
    assert lenient["cases"][0]["time"]["verdict"] == "same"


def test_a_database_from_a_newer_release_is_refused(toy):
    toy.run("doctor")
    with closing(sqlite3.connect(toy.user.home / "state/bench.db")) as database, database:
        database.execute("INSERT INTO schema_versions VALUES (999)")
    assert "newer release" in toy.run("report", "1", status=3).stderr
