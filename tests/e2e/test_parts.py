"""One job on several runners. Each has a machine lock of its own, as if on its own machine."""

import json
import sqlite3
from contextlib import closing

from toy_project import by_name, wait_until

CASES = {f"cases/quick/case_{number}": "answer 0.001" for number in range(6)}
SLOWER = {"cases/quick/case_4": "answer 0.002"}


def start_runners(site, *names, **keys):
    agents = {name: site.add_runner(name, **keys) for name in names}
    for name, agent in agents.items():
        agent.start(env={"DELTA_BENCH_MACHINE_LOCK": str(site.folder / f"{name}.lock")})
    for name in names:
        site.wait_for_runner(name, "idle")
    return agents


def gates(toy):
    """Gives a folder that the sandbox sees, and shell code that waits for a file there."""
    folder = toy.user.folder / "gates"
    folder.mkdir()
    return folder, lambda name: f"until [ -e {folder}/{name} ]; do sleep 0.1; done"


def runner_of_attempt(site, attempt):
    return site.controller.log().split(f"attempt {attempt}: given to ")[1].split()[0]


def test_the_sides_are_built_once_and_at_once_and_every_part_is_verified(site):
    toy = site.toy
    folder, wait_for = gates(toy)
    # Each fetch of the base finds another version, which the candidate must start from.
    fetch = 'cat "$BENCH_BASE_DEPS/manifest" || echo "lib $(od -An -N4 -tu4 /dev/urandom)"'
    toy.configure(toolchain=f"echo {folder}", fetch=f'({fetch}) > "$BENCH_DEPS/manifest"')
    toy.commit("main", {**CASES, "build": wait_for("open")})
    toy.commit("x", SLOWER)
    site.start_controller()
    start_runners(site, "r1", "r2", "r3")
    job = site.json("compare", "main", "x", "--runners=4", "--detach")["job"]
    site.wait_for_build(job, count=2)
    assert len(site.json("queue")["jobs"]) == 1
    (folder / "open").touch()

    report = site.json("watch", job, "--ci", status=1)
    assert sorted(part["runner"] for part in report["parts"]) == ["r1", "r2", "r3"]
    assert [name for name, case in by_name(report).items() if case["regression"]] == ["case_4"]
    assert {case["status"] for case in report["cases"]} == {"compared"}
    assert report["dependency_differences"] == []
    log = site.run("logs", job).stdout
    assert [log.count(f"{side} build] building") for side in ("base", "candidate")] == [1, 1]
    # What a runner received is in no cache, and the controller keeps none of it either.
    assert len(list(toy.user.home.glob("cache/runners/*/v1/builds/*"))) == 2
    wait_until(lambda: not list((site.folder / "state/shared-builds").iterdir()))

    assert sorted(site.json("verify", job)["runners"]) == ["r1", "r2", "r3"]
    site.run("archive", "run", "--all")
    assert site.json("report", job) == report
    assert site.json("verify", job)["verified"]
    stored = site.json("query", "SELECT count(*) AS n FROM results WHERE median_ms IS NOT NULL")
    assert stored == [{"n": 14}]


def test_a_part_that_is_missing_or_changed_fails_verification(site):
    site.toy.commit("main", CASES)
    site.start_controller()
    start_runners(site, "r1", "r2")
    site.json("compare", "main", "main", "--runners=2", "--max-pairs=2")
    site.run("verify", "1")
    with closing(sqlite3.connect(site.folder / "state/bench.db", isolation_level=None)) as database:
        swap = "UPDATE parts SET attempt = 3 - attempt"
        database.execute(swap)
        assert "does not verify" in site.run("verify", "1", status=3).stderr
        database.execute(swap)
        database.execute("DELETE FROM parts WHERE number = 1")
        assert "names 2 parts" in site.run("verify", "1", status=3).stderr


def test_a_lost_runner_costs_only_its_part(site):
    toy = site.toy
    folder, wait_for = gates(toy)
    toy.configure(toolchain=f"echo {folder}")
    # By their names, the first part has case_0, and the second has case_1.
    toy.commit("main", {**CASES, "cases/quick/case_1": wait_for("open") + "; answer 0.001"})
    toy.commit("x", SLOWER)
    site.start_controller()
    agents = start_runners(site, "r1", "r2")
    job = site.json("compare", "main", "x", "--runners=2", "--detach")["job"]
    wait_until(lambda: "attempt 2: given" in site.controller.log())
    site.wait_for_runner(runner_of_attempt(site, 1), "idle")
    assert (
        "So far 1 case regressed: case_4" in json.loads(site.get(f"/api/jobs/{job}")[1])["summary"]
    )
    site.controller.kill()
    site.start_controller()
    agents[runner_of_attempt(site, 2)].process.terminate()
    wait_until(lambda: "attempt 3: given" in site.controller.log())
    (folder / "open").touch()

    report = site.json("watch", job)
    assert {part["runner"] for part in report["parts"]} == {runner_of_attempt(site, 1)}
    assert {case["status"] for case in report["cases"]} == {"compared"}
    assert "attempt 4" not in site.controller.log()
    assert site.log(job).count("] building") == 2
    assert site.json("verify", job)["verified"]


def test_another_runner_takes_over_the_build_of_a_lost_one(site):
    toy = site.toy
    folder, wait_for = gates(toy)
    toy.configure(toolchain=f"echo {folder}", fetch=f"echo fetching; {wait_for('open')}")
    toy.commit("main", CASES)
    toy.commit("x", SLOWER)
    site.start_controller()
    agents = start_runners(site, "r1", "r2")
    job = site.submit("--runners=2", candidate="x")
    wait_until(lambda: "base fetch] fetching" in site.log(job))
    (checkout,) = toy.user.home.glob("cache/runners/*/v1/work/*/.git")
    fetcher = checkout.parents[3].name.split("-")[0]
    agents[fetcher].process.terminate()
    wait_until(lambda: site.log(job).count("base fetch] fetching") == 2)
    (folder / "open").touch()
    assert site.json("watch", job)["state"] == "succeeded"


def test_only_runners_of_one_type_share_a_job_and_a_broken_build_ends_all_parts(site):
    site.toy.commit("broken", {"build": "echo no such header; exit 1"})
    site.start_controller()
    start_runners(site, "r1")
    start_runners(site, "pinned", cpus="0")
    assert "parts" not in site.json("compare", "main", "main", "--runners=2", "--max-pairs=1")

    site.run("runner", "drain", "pinned")
    start_runners(site, "r2")
    failed = site.json("compare", "main", "broken", "--runners=2", status=3)
    assert "no such header" in failed["message"]
    assert "no such header" in site.get(f"/jobs/{failed['job']}")[1]
    assert "2 parts, and has not succeeded" in site.run("verify", failed["job"], status=3).stderr
    for name in ("r1", "r2"):
        site.wait_for_runner(name, "idle")
    refused = site.run("compare", "main", "main", "--runners=2", "--remote-runner=r1", status=2)
    assert "can't go with --runners" in refused.stderr
