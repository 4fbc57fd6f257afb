"""Nothing measured is lost: cancelling, budgets, and `benchctl continue`."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from buckets import S3Bucket
from test_parts import CASES, SLOWER, gates, start_runners
from test_release import unpack_project, unpack_state
from toy_project import DATA, by_name, wait_until

# Its lines in the log show that a process was started for it.
TALKING = "echo working >&2; answer 0.001"


def pairs(report):
    return {case["case"]: case["pairs"] for case in report["cases"]}


def stuck_after_a_regression(toy):
    """`early` is so much slower on x that it is settled before `late`, which waits for the file."""
    folder, wait_for = gates(toy)
    toy.configure(toolchain=f"echo {folder}")
    late = wait_for("open") + "; answer 0.001"
    cases = {"cases/quick/steady": None, "cases/quick/early": TALKING, "cases/quick/late": late}
    toy.commit("main", cases)
    toy.commit("x", {"cases/quick/early": "answer 0.05"})
    return folder / "open"


@pytest.mark.parametrize("how", ["ctrl-c", "cancel"])
def test_a_cancelled_job_keeps_its_verdicts_and_goes_on(toy, how):
    opener = stuck_after_a_regression(toy)
    client = toy.start("compare", "main", "x", "--format=json")
    assert any("regression: early" in line for line in client.stderr)
    if how == "ctrl-c":
        client.send_signal(signal.SIGINT)
    else:
        assert "benchctl continue 1" in toy.run("cancel", "1").stderr
    first = json.loads(client.stdout.read())
    assert client.wait(60) == (130 if how == "ctrl-c" else 3)
    assert (first["state"], first["outcome"]) == ("cancelled", "regressed")
    assert [case["status"] for case in first["cases"]] == ["compared", "pending"]

    for command in ("watch", "report"):
        assert toy.json(command, "1", "--ci", status=1) == first
    assert toy.json("jobs")["jobs"][0]["summary"] == first["summary"]
    assert toy.json("archive", "run", "--all")["archived_results"] == 0
    assert toy.json("report", "1", status=3) == first

    opener.touch()
    second = toy.json("continue", "1", "--ci", status=1)
    assert (second["job"], second["state"]) == ("2", "succeeded")
    assert by_name(second)["early"] == by_name(first)["early"]
    assert by_name(second)["late"]["cleared"]
    assert "early" not in toy.log(second)
    assert toy.json("report", "1", status=3) == first
    carried = {"job": "1", "pairs": pairs(first)["early"]}
    assert toy.json("verify", "2")["unverified"] == carried

    toy.run("delete", "1")
    assert toy.json("archive", "run", "--all")["archived_results"] == 4
    assert toy.json("report", "2") == second
    assert "job 1, which was deleted" in toy.run("verify", "2").stdout


def test_limits_cases_and_margins_through_a_chain_of_jobs(toy):
    toy.commit("main", {"cases/quick/other": TALKING})
    first = toy.compare("main", "main", "--max-pairs=2", "--ci", status=3)
    assert "benchctl continue 1" in first["summary"]

    second = toy.json("continue", "1", "--max-pairs=3", "--case=st*", "--key=once")
    assert pairs(second) == {"other": 2, "steady": 3}
    assert "other" not in toy.log(second)
    again = ["continue", "1", "--max-pairs=3", "--case=st*", "--key=once", "--detach"]
    assert toy.json(*again) == {"job": "2"}
    assert pairs(toy.json("continue", "2", "--max-pairs=1")) == pairs(second)

    fourth = toy.json("continue", "3", "--margin=3%", "--ci")
    assert fourth["outcome"] == "clear"
    assert "3%" in fourth["summary"]
    assert "unverified" not in toy.json("verify", "4")
    done = toy.run("continue", "4", "--format=json")
    assert "Job 4 left nothing open" in done.stderr
    assert json.loads(done.stdout)["cases"] == fourth["cases"]
    assert toy.json("query", "SELECT max(job) AS job FROM results") == [{"job": 5}]


def test_cases_that_cannot_be_compared_are_not_tried_again(toy):
    names = ["broken", "wrong", "gone"]
    toy.commit("main", {f"cases/quick/{name}": TALKING for name in names})
    changes = {"broken": "exit 1", "wrong": "answer 0.001 other", "gone": None, "new": TALKING}
    toy.commit("x", {f"cases/quick/{name}": text for name, text in changes.items()})
    first = toy.glance("main", "x")
    second = toy.json("continue", "1")
    assert by_name(second)["steady"]["cleared"]
    assert all(by_name(second)[name] == by_name(first)[name] for name in changes)
    assert "working" not in toy.log(second)


def test_a_job_that_was_cancelled_before_it_measured_loses_nothing(toy):
    toy.commit("x", {"note": "x"})
    toy.compare("main", "x", "--max-pairs=2")
    opener = toy.gate()
    blocker = toy.compare("main", "main", "--max-pairs=1", "--detach")["job"]
    queued = toy.json("continue", "1", "--max-pairs=3", "--detach")["job"]
    assert "has not ended" in toy.run("continue", queued, status=2).stderr
    for job in (queued, blocker):
        toy.run("cancel", job)
    opener.touch()
    assert pairs(toy.json("continue", blocker)) == {"steady": 1}
    report = toy.json("continue", queued, "--budget=0.001s", "--max-pairs=9")
    assert pairs(report) == {"steady": 2}


def test_what_cannot_be_continued_is_refused_with_the_mend(toy):
    toy.commit("broken", {"build": "exit 1"})
    toy.run("compare", "main", "broken", status=3)
    toy.run("run", "main")
    toy.glance("main", "main")
    for arguments, words in [
        (["1"], "job 1 failed"),
        (["2"], "did not build and compare"),
        (["3", "--case=stedy"], "steady"),
        (["3", "--env=MORE=1"], "its work can't change"),
        (["3", "--detach", "--ci"], "can't go with --detach"),
        (["99"], "there is no job 99"),
    ]:
        assert words in toy.run("continue", *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("keys", "files", "cause"),
    [
        ({}, {"build": "date +%N > stamp"}, "had to be built again"),
        ({"fetch": 'date "+lib %N" > "$BENCH_DEPS/manifest"'}, {}, "other dependencies"),
        ({}, {"data": 'date +%N > "$BENCH_FIXTURES/table"'}, "had to be written again"),
    ],
    ids=["build", "dependencies", "fixtures"],
)
def test_pairs_of_different_things_are_never_mixed(toy, keys, files, cause):
    toy.configure(**keys)
    toy.commit("main", files)
    toy.glance("main", "main")
    toy.run("continue", "1", "--max-pairs=2")
    shutil.rmtree(toy.user.home / "cache")
    assert cause in toy.run("continue", "2", status=2).stderr


def test_a_working_tree_and_own_work_go_on_as_they_were_with_their_secrets(toy):
    secret = "correct horse battery"
    toy.write({"cases/quick/steady": f'[ "${{#MY_TOKEN}}" = {len(secret)} ] && answer "$COST"'})
    flags = ["--env=COST=0.05", f"--env=MY_TOKEN={secret}"]
    toy.glance("main", ".", "--repo", toy.repo, *flags)
    toy.write({"cases/quick/steady": "exit 1"})
    assert "Pass --env MY_TOKEN=VALUE again" in toy.run("continue", "1", flags[0], status=2).stderr
    (case,) = toy.json("continue", "1", *flags)["cases"]
    assert case["time"]["verdict"] == "worse"
    wait_until(lambda: not toy.user.processes())
    files = [path for path in toy.user.home.rglob("*") if path.is_file()]
    assert [path for path in files if secret.encode() in path.read_bytes()] == []


def test_a_stores_credentials_are_given_again(toy, minio):
    flags = S3Bucket(minio).flags()
    toy.glance("main", "main", *flags)
    assert "credentials were not kept" in toy.run("continue", "1", status=2).stderr
    assert pairs(toy.json("continue", "1", "--max-pairs=2", *flags)) == {"steady": 2}


def test_verify_notices_that_the_earlier_job_is_not_what_was_taken_over(toy):
    toy.commit("x", {"cases/quick/steady": "answer 0.002"})
    toy.glance("main", "main")
    toy.glance("main", "x")
    toy.run("continue", "1")
    assert "unverified" not in toy.json("verify", "3")
    with closing(sqlite3.connect(toy.user.home / "state/bench.db")) as database, database:
        database.execute("DELETE FROM events WHERE job = 1")
        database.execute("UPDATE events SET job = 1, checksum = 0 WHERE job = 2")
    assert "is not what job 1 has" in toy.run("verify", "3", status=3).stderr


def test_a_job_in_parts_is_cancelled_and_goes_on_on_one_runner_of_its_type(site):
    toy = site.toy
    folder, wait_for = gates(toy)
    toy.configure(toolchain=f"echo {folder}")
    # By their names, the first part has case_4, and the second has case_1.
    toy.commit("main", {**CASES, "cases/quick/case_1": wait_for("open") + "; answer 0.001"})
    toy.commit("x", SLOWER)
    site.start_controller()
    start_runners(site, "r1", "r2")
    client = site.start("compare", "main", "x", "--runners=2", "--format=json")
    assert any("regression: case_4" in line for line in client.stderr)
    client.send_signal(signal.SIGINT)
    first = json.loads(client.stdout.read())
    assert by_name(first)["case_4"]["regression"]
    (folder / "open").touch()
    for name in ("r1", "r2"):
        site.wait_for_runner(name, "idle")

    second = site.json("continue", "1")
    assert "parts" not in second
    assert second["runner"]["name"] == first["runner"]["name"]
    assert by_name(second)["case_4"] == by_name(first)["case_4"]
    assert [name for name, case in by_name(second).items() if not case["cleared"]] == ["case_4"]
    assert site.json("verify", "2")["unverified"]["pairs"] == sum(pairs(first).values())

    for name in ("r1", "r2"):
        site.run("runner", "drain", name)
    start_runners(site, "pinned", cpus="0")
    assert "once its own runner takes jobs" in site.run("continue", "1", status=2).stderr


def upgrade_from(release, site):
    unpack_project(DATA / f"release-{release}", site.toy)
    unpack_state(DATA / f"release-{release}", site.folder / "state")
    site.start_controller()


def test_a_job_of_rule_1_is_refused(site):
    upgrade_from("5c32e4a", site)
    assert "measured memory in another way" in site.run("continue", "1", status=2).stderr


def test_a_job_of_rule_2_is_accepted(site):
    """It is not measured, since that takes the type of machine on which it was recorded."""
    upgrade_from("630a90b", site)
    report = site.json("report", site.json("continue", "1", "--detach")["job"])
    assert report["state"] == "queued"
    assert report["base"]["commit"] == site.json("report", "1")["base"]["commit"]


SLOW = "sleep 0.4; answer 400"
# What the base and the candidate do with each request.
SLOW_WORK = {
    "steps": (SLOW, SLOW),
    "checks": ("sleep 0.4; answer 1", "sleep 0.4; answer 1 other"),
    "crashes": (SLOW, "sleep 0.4; exit 1"),
    "hangs": (SLOW, "sleep 100000"),
    "new": (None, SLOW),
}


@pytest.mark.parametrize("kind", [*SLOW_WORK, "calibrate"])
@pytest.mark.parametrize("budget", [0.1, 1])
def test_a_budget_ends_with_the_try_that_spends_it_and_fails_no_slow_step(toy, kind, budget):
    for branch, code in zip(("main", "x"), SLOW_WORK.get(kind, (SLOW, SLOW)), strict=True):
        files = {f"cases/quick/slow_{n}": f"echo request >&2; {code}" for n in range(3) if code}
        toy.commit(branch, files)
    command = ["calibrate", "main"] if kind == "calibrate" else ["compare", "main", "x"]
    timeout = ["--timeout=5s"] if kind == "hangs" else []
    report = toy.json(*command, "--case=slow_*", f"--budget={budget}s", *timeout)
    assert report["measuring"]["budget_ended"]
    assert not any(case["regression"] for case in report["cases"])
    # The last try starts within the budget, and has at most a warm-up and a step on each side.
    assert 0 < toy.log(report).count("] request") <= budget // 0.4 + 4
    if kind not in ("crashes", "hangs"):
        assert "failed" not in {case["status"] for case in report["cases"]}
