"""`security mode`. systemctl is a fake, and all else is real."""

import fcntl
import itertools
import signal

import pytest
from toy_project import wait_until


def switch(user, mode, **options):
    return user.run("security", "mode", mode, **options)


def mode_of(user):
    return user.json("security", "mode", "status")["mode"]


def is_paused(systemd):
    return all("mask" in unit and unit["active"] != "active" for unit in systemd.units().values())


def test_status_has_the_lines_that_scripts_know(user, systemd):
    marker = user.folder / "mode/security-mode"
    status = f"mode=unknown\nmode_file={marker}\nstate_file_present=false\n"
    assert switch(user, "status").stdout == status
    switch(user, "run-mode")
    assert switch(user, "status").stdout.splitlines()[::2] == [
        "mode=run-mode",
        "state_file_present=true",
    ]
    assert (user.folder / "mode/security-mode.state").read_text().splitlines() == [
        "apt-daily.timer|enabled|active",
        "apt-daily-upgrade.timer|masked|inactive",
        "unattended-upgrades.service|disabled|active",
    ]


def test_repeats_restore_exactly_what_was_there(user, systemd):
    systemd.put("scan.service", enabled="static", active="active", mask="masked-runtime")
    systemd.put("late.timer", enabled="enabled-runtime", active="active")
    before = systemd.units()
    switch(user, "run-mode", env={"DELTA_BENCH_SCAN_UNITS": "scan.service, absent.timer"})
    switch(user, "run-mode", env={"DELTA_BENCH_PAUSE_UNITS": "late.timer"})
    assert is_paused(systemd)
    for _ in range(2):
        switch(user, "maintenance-mode")
        assert systemd.units() == before
    assert mode_of(user) == "maintenance-mode"
    assert not (user.folder / "mode/security-mode.state").exists()


@pytest.mark.parametrize("then", ["run-mode", "maintenance-mode"])
@pytest.mark.parametrize("killed", ["run-mode", "maintenance-mode"])
def test_a_switch_may_be_killed_after_any_step(user, systemd, killed, then):
    before = systemd.units()
    for steps in itertools.count(1):
        if killed == "maintenance-mode":
            switch(user, "run-mode")
        (systemd.folder / "changes-left").write_text(str(steps))
        status = user.start("security", "mode", killed).wait(60)
        (systemd.folder / "changes-left").unlink()
        if status == 0:
            break
        assert status == -signal.SIGKILL
        assert mode_of(user) == f"switching-to-{killed}"
        user.run("security", "check", "--enforce-run-mode", status=3)
        switch(user, then)
        assert is_paused(systemd) == (then == "run-mode")
        switch(user, "maintenance-mode")
        assert systemd.units() == before
    assert steps == 5


@pytest.mark.parametrize("fault", ["refuses_stop", "refuses_mask", "comes_back"])
def test_a_unit_that_will_not_stop_rolls_all_back(user, systemd, fault):
    switch(user, "maintenance-mode")
    systemd.put("unattended-upgrades.service", **{fault: ""})
    before = systemd.units()
    assert "unattended-upgrades.service" in switch(user, "run-mode", status=3).stderr
    assert systemd.units() == before
    assert mode_of(user) == "maintenance-mode"
    assert not (user.folder / "mode/security-mode.state").exists()


def test_a_unit_that_will_not_start_leaves_run_mode_whole(user, systemd):
    switch(user, "run-mode")
    systemd.put("unattended-upgrades.service", refuses_start="")
    assert "All is as it was" in switch(user, "maintenance-mode", status=3).stderr
    assert is_paused(systemd)
    user.run("security", "check", "--enforce-run-mode")


def test_without_an_answer_from_systemd_nothing_changes(user, systemd):
    (systemd.folder / "no-bus").touch()
    assert "Failed to connect to bus" in switch(user, "run-mode", status=3).stderr
    assert mode_of(user) == "unknown"


def test_a_state_file_is_read_as_people_save_it_or_refused_whole(user, systemd):
    before = systemd.units()
    switch(user, "run-mode")
    state = user.folder / "mode/security-mode.state"
    saved = state.read_bytes()
    state.write_bytes(saved + b"*|enabled|active\n")
    assert "'*|enabled|active'" in switch(user, "maintenance-mode", status=2).stderr
    assert is_paused(systemd)
    state.write_bytes(b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n\r\n"))
    switch(user, "maintenance-mode")
    assert systemd.units() == before


def test_a_second_switch_gives_up_on_the_lock(user, systemd):
    env = {"DELTA_BENCH_LOCK_FILE": "held", "DELTA_BENCH_LOCK_TIMEOUT_SECONDS": "0.1"}
    with (user.folder / "held").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another switch" in switch(user, "run-mode", env=env, status=3).stderr
    assert not is_paused(systemd)


def test_a_switch_waits_for_the_running_job_and_not_for_the_queue(site, systemd):
    opener = site.toy.gate()
    switch(site.user, "run-mode")
    site.start_controller().add_runner("r1", enforce_run_mode=True).start()
    running = site.submit()
    site.wait_for_build(running)
    waiting = site.submit("--seed=2")
    switching = site.user.start("security", "mode", "maintenance-mode")
    assert "Waiting for the running job" in switching.stderr.readline()
    assert is_paused(systemd)
    opener.touch()
    assert switching.wait(60) == 0
    assert site.json("report", running)["state"] == "succeeded"

    wait_until(lambda: "maintenance-mode" in (site.runners()["r1"]["problem"] or ""))
    assert site.json("report", waiting)["state"] == "queued"
    switch(site.user, "run-mode")
    assert site.json("watch", waiting)["state"] == "succeeded"
