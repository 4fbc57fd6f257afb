"""Restarts, outages, partitions, full disks and wrong clocks, with real processes."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from installation import Installation
from namespaces import SmallDisk, cabled_networks
from toy_project import wait_until

FAKETIME = {
    "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
}


def test_a_controller_restart_repeats_no_work_and_clients_resume(site):
    opener = site.toy.gate()
    site.start_controller().add_runner("r1").start()
    client = site.start("compare", "main", "main", "--max-pairs=1", "--format=json")
    wait_until(lambda: site.json("queue")["jobs"])
    reader = site.start("logs", "1")
    first_line = reader.stdout.readline()
    site.controller.kill()
    opener.touch()
    wait_until(lambda: list(site.user.home.glob("cache/runners/*/v1/fixtures/*")))
    site.start_controller()
    assert json.loads(client.communicate(timeout=60)[0])["state"] == "succeeded"
    log = first_line + reader.stdout.read()
    assert log == site.log("1")
    assert log.count("] building") == 1


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_lost_runners_job_is_tried_a_bounded_number_of_times(site, how):
    site.toy.gate()
    site.controller.configure(lease="8s" if how == "kill" else "1h", max_attempts=2)
    job = site.start_controller().submit()
    for attempt in (1, 2):
        agent = site.add_runner(f"r{attempt}").start()
        site.wait_for_build(job, attempt)
        getattr(agent.process, how)()
    cause = "went silent" if how == "kill" else "was stopped"
    assert f"the runner r2 {cause}, in attempt 2 of 2" in site.run("watch", job, status=3).stderr
    wait_until(lambda: not site.user.find_process("at-the-gate"))


def test_a_database_outage_pauses_the_service_and_loses_nothing(site, postgresql):
    opener = site.toy.gate()
    site.controller.configure(database=postgresql.url, lease="2s")
    site.start_controller().add_runner("r1").start()
    running = site.submit()
    site.wait_for_build(running)
    postgresql.crash()
    opener.touch()
    wait_until(lambda: site.get("/healthz")[0] == 503)
    assert "delta_bench_database_up 0" in site.get("/metrics")[1]
    health = site.channel().unary_unary("/grpc.health.v1.Health/Check")
    wait_until(lambda: health(b"") == b"\x08\x02")
    watcher = site.start("watch", running)
    assert any("Waiting, because" in line for line in watcher.stderr)

    postgresql.start()
    assert watcher.wait(60) == 0
    assert site.log(running).count("] building") == 1
    wait_until(lambda: site.get("/healthz")[0] == 200)


def test_a_full_disk_pauses_the_controller_and_loses_nothing(site):
    opener = site.toy.gate()
    disk = SmallDisk(site.folder / "state", 8)
    site.start_controller(within=disk.within).add_runner("r1").start()
    job = site.submit()
    site.wait_for_build(job)
    filler = disk.fill(site.controller)
    opener.touch()
    wait_until(lambda: site.get("/healthz")[0] == 503)
    filler.unlink()
    assert site.json("watch", job)["cases"][0]["pairs"] == 1
    assert site.log(job).count("] building") == 1


def test_a_runner_short_of_disk_trims_its_cache_or_takes_no_job(site):
    disk = SmallDisk(site.folder / "cache", 16)
    agent = site.add_runner("r1", cache_dir=str(disk.folder), min_free_disk_gb=0.008)
    agent.start(within=disk.within)
    site.start_controller()
    builds = disk.seen_by(agent) / "v1/builds"
    for branch in ("one", "two", "three"):
        site.toy.commit(branch, {"build": f"head -c 3500000 /dev/zero >{branch}"})
        site.run("compare", branch, branch, "--max-pairs=1")
    wait_until(lambda: not list(builds.glob("*/one")))
    assert list(builds.glob("*/three"))

    def is_unhealthy():
        disk.fill(agent)
        return site.runners()["r1"]["state"] == "unhealthy"

    wait_until(is_unhealthy)
    job = site.submit()
    assert "min_free_disk_gb" in site.json("queue")["jobs"][0]["obstacle"]
    disk.fill(agent).unlink()
    site.run("watch", job)


def test_a_disk_that_fills_during_a_build_is_the_runners_fault(site):
    site.toy.commit("main", {"build": 'head -c 99000000 /dev/zero >"$BENCH_OUT/big" || exit 1'})
    disk = SmallDisk(site.folder / "cache", 8)
    agent = site.add_runner("r1", cache_dir=str(disk.folder), min_free_disk_gb=0.001)
    agent.start(within=disk.within)
    report = site.start_controller().json("compare", "main", "main", status=3)
    assert report["cases"] == []
    assert site.log("1").count("No space left on device") >= 3
    assert "[attempt 3]" in site.log("1")
    assert not list(disk.seen_by(agent).glob("v1/builds/*")) + list(
        disk.seen_by(agent).glob("v1/work/*")
    )


@pytest.mark.parametrize("outlasts_the_lease", [False, True])
def test_a_partition_loses_nothing_and_mixes_no_attempts(toy, outlasts_the_lease):
    opener = toy.gate()
    near, far_side = cabled_networks(toy.user, "10.99.0.1", "10.99.0.2")
    toy.user.command = [*near.within, *toy.user.command]
    site = Installation(toy, "--grpc=10.99.0.1:7443")
    site.controller.configure(lease="8s" if outlasts_the_lease else "1h")
    site.start_controller(within=near.within)
    far = site.add_runner("far").start(within=far_side.within)
    job = site.submit()
    site.wait_for_build(job)

    near.ip("link set dev cable down")
    opener.touch()
    wait_until(lambda: list(toy.user.home.glob("cache/runners/far-*/v1/fixtures/*")))
    assert "is built" not in site.log(job)
    if outlasts_the_lease:
        site.add_runner("near").start(within=near.within)
        site.run("watch", job)
    near.ip("link set dev cable up")
    wait_until(lambda: "attempt 1: ended" in far.log())

    report = site.json("watch", job)
    assert report["runner"]["name"] == ("near" if outlasts_the_lease else "far")
    assert report["cases"][0]["pairs"] == 1
    assert site.log(job).count("the base is built") == 1
    site.wait_for_runner("far", "idle")


def test_times_are_utc_and_a_wrong_clock_costs_only_a_warning(site):
    opener = site.toy.gate()
    site.toy.commit(
        "main",
        {
            "build": None,
            "cases/quick/steady": f"until [ -e {opener} ]; do sleep 0.1; done; answer 0.001",
        },
    )
    offset = site.folder / "offset"
    offset.write_text("-20m")
    slow_clock = {
        "TZ": "America/Los_Angeles",
        **FAKETIME,
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
    }
    before = datetime.now(UTC)
    site.start_controller(env={"TZ": "Asia/Tokyo"}).add_runner("r1").start(env=slow_clock)
    job = site.submit("--timeout=10m")
    wait_until(lambda: site.user.find_process("run steady"))
    assert "20m behind" in site.run("runner", "list").stdout
    offset.with_suffix(".new").write_text("+0")
    offset.with_suffix(".new").replace(offset)
    wait_until(lambda: abs(site.runners()["r1"]["clock_skew_seconds"]) < 60)
    opener.touch()

    report = site.json("watch", job)
    assert report["cases"][0]["status"] == "compared"
    assert any("20m behind" in warning for warning in report["warnings"])
    assert "attempt" not in site.log(job)
    elapsed = datetime.now(UTC) - before
    assert 0 <= report["measuring"]["seconds"] <= elapsed.total_seconds()
    assert report["submitted_at"].endswith("Z")
    assert before <= datetime.fromisoformat(report["submitted_at"]) <= before + elapsed


def test_a_clock_too_wrong_for_tls_is_named(site):
    agent = site.start_controller().add_runner("r1").start(env={**FAKETIME, "FAKETIME": "-2d"})
    wait_until(lambda: "clock is skewed" in agent.log())
    assert agent.process.poll() is None
