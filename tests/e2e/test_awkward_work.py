"""Work that tempts a wrong verdict. A case claims its time, so these are free of noise."""

import json
import shutil

import pytest
from toy_project import ROOT, by_name, wait_until

CASE = "cases/quick/steady"
# Once for each process: a whole number below $1.
DRAW = 'draw() { : "${drawn:=$(($(od -An -N2 -tu2 /dev/urandom) % $1))}"; }\n'
COUNT = "step=$((${step:-0} + 1))\n"
WORKERS = """
import os, sys, time
workers, megabytes = map(int, sys.argv[1:])
(ready, tell), (wait, release) = os.pipe(), os.pipe()
for _ in range(workers):
    if os.fork() == 0:
        held = b"x" * megabytes * 10**6
        os.close(release)
        os.write(tell, b".")
        os.read(wait, 1)
        os._exit(0)
for _ in range(workers):
    os.read(ready, 1)
time.sleep(0.3)
os.close(release)
for _ in range(workers):
    os.wait()
"""
STARTS_LARGE = """
import json, sys
len(b"x" * 96 * 10**6)
for request in sys.stdin:
    len(b"x" * int(sys.argv[1]) * 10**6)
    print(json.dumps({"elapsed_ms": 0.001} if request == "time\\n" else {}), flush=True)
"""
SETS_UP_LARGE = """
import json, os, socket, sys
marks = socket.socket(fileno=int(os.environ["BENCH_MARKS_FD"]))
for request in sys.stdin:
    len(b"x" * 300 * 10**6)
    marks.send(b"start"), marks.recv(1)
    len(b"x" * int(sys.argv[1]) * 10**6)
    marks.send(b"stop"), marks.recv(1)
    len(b"x" * 200 * 10**6)
    print(json.dumps({"elapsed_ms": 0.001} if request == "time\\n" else {}), flush=True)
"""
# The warm-up starts none, so nothing announces the first child.
STARTS_A_CHILD_EVERY_SECOND_STEP = """
import json, subprocess, sys
child = f"import time; held = b'x' * {sys.argv[1]} * 10**6; time.sleep(0.2)"
for step, request in enumerate(sys.stdin):
    if step % 2:
        subprocess.run([sys.executable, "-Sc", child], check=True)
    print(json.dumps({"elapsed_ms": 0.001} if request == "time\\n" else {}), flush=True)
"""


def commit(toy, microseconds, branch="main", **files):
    return toy.commit(branch, {CASE: f"answer {microseconds / 1000:.9f}", **files})


def test_crashes_of_equal_code_are_counted_and_hide_no_slowdown(toy):
    flaky = DRAW + 'draw 4; [ "$drawn" != 0 ] || kill -ABRT $$\n'
    # Enough cases that some process is sure to crash, and too many for a run of bad luck to count.
    cases = {f"cases/quick/flaky{number}": flaky + "answer 0.001" for number in range(20)}
    toy.commit("main", cases)
    toy.commit("slower", {"cases/quick/flaky0": flaky + "answer 0.002"})
    report = toy.compare("main", "slower", "--max-pairs=8")
    assert [case["case"] for case in report["cases"] if case["regression"]] == ["flaky0"]
    assert by_name(report)["flaky0"]["time"]["verdict"] == "worse"
    counted = [case["failures"] for case in report["cases"] if "failures" in case]
    assert sum(one["base"] for one in counted) > 0 < sum(one["candidate"] for one in counted)
    assert "tries, the base failed" in toy.run("report", report["job"]).stdout
    assert toy.json("verify", report["job"])["verified"]


def test_a_doubled_cost_that_wobbles_is_worse(toy):
    def counting(files):
        return DRAW + f'draw 4; answer 0.001 rows "{{\\"files_scanned\\": $(({files} + drawn))}}"'

    toy.commit("main", {CASE: counting(100), "listed/steady": '"costs": ["files_scanned"]'})
    toy.commit("more", {CASE: counting(200)})
    (case,) = toy.compare("main", "more", "--ci", status=1)["cases"]
    assert case["metrics"]["files_scanned"]["verdict"] == "worse"


def test_a_cost_that_flips_gets_no_verdict_from_one_pair(toy):
    flips = DRAW + 'draw 2; answer 0.001 rows "{\\"files\\": $((10 + drawn))}"'
    files = {f"cases/flips/case{number}": flips for number in range(40)}
    toy.commit("main", files | {f"listed/case{n}": '"costs": ["files"]' for n in range(40)})
    report = toy.compare("main", "main", "flips", "--max-pairs=1")
    assert {case["metrics"]["files"]["verdict"] for case in report["cases"]} == {"inconclusive"}


def test_a_slow_tenth_step_that_doubles_the_total_is_worse(toy):
    stalls = COUNT + "if [ $((step % 10)) = 0 ]; then answer 0.011; else answer 0.001; fi"
    toy.commit("stalls", {CASE: stalls})
    report = toy.compare("main", "stalls", "--ci", status=1)
    time = report["cases"][0]["time"]
    assert (time["verdict"], time["of_total"]) == ("worse", True)
    assert time["ratio"] == pytest.approx(2, abs=0.35)
    assert "steps took far longer" in " ".join(toy.run("report", report["job"]).stdout.split())
    toy.run("archive", "run", "--all")
    assert toy.json("report", report["job"]) == report
    assert toy.json("verify", report["job"])["verified"]


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]], ids=["sandboxed", "unsandboxed"])
def test_the_memory_of_workers_adds_up(toy, flags):
    work = 'python3 -S "$BENCH_OUT/workers.py" {}; answer 0.001'
    toy.commit("main", {"workers.py": WORKERS, CASE: work.format("1 48")})
    toy.commit("six", {CASE: work.format("6 24")})
    memory = toy.compare("main", "six", *flags)["cases"][0]["memory"]
    assert memory["verdict"] == "worse"
    assert 48e6 < memory["base"] < 70e6
    assert 144e6 < memory["candidate"] < 180e6


@pytest.mark.parametrize(
    ("program", "before", "after"),
    [(STARTS_LARGE, 4, 32), (SETS_UP_LARGE, 30, 150), (STARTS_A_CHILD_EVERY_SECOND_STEP, 10, 200)],
    ids=["start-up", "set-up", "a rare child"],
)
def test_nothing_hides_what_the_timed_part_needs(toy, program, before, after):
    toy.commit("main", {"large.py": program, "megabytes": str(before)})
    toy.commit("more", {"megabytes": str(after)})
    run = 'python3 -S "$BENCH_OUT/large.py" $(cat "$BENCH_OUT/megabytes")'
    other = '"$BENCH_FILES/harness" $1'
    toy.configure(harness=f"verb() {{ if [ $1 = run ]; then {run}; else {other}; fi; }}; verb")
    memory = toy.compare("main", "more")["cases"][0]["memory"]
    assert memory["verdict"] == "worse"
    assert memory["candidate"] - memory["base"] == pytest.approx((after - before) * 1e6, rel=0.1)


@pytest.mark.parametrize(
    "noise",
    ["echo '{}'", """echo '{"level": "info", "elapsed_ms": 0.5}'""", "printf 'working... '"],
)
def test_what_the_code_prints_spoils_no_answer(toy, noise):
    toy.commit("chatty", {CASE: f"{noise}; answer 0.001"})
    report = toy.compare("main", "chatty", "--max-pairs=8")
    assert report["cases"][0]["time"]["verdict"] == "same"
    assert not [warning for warning in report["warnings"] if "not checked" in warning]


@pytest.mark.parametrize("message", [None, "Take that back"], ids=["worded by git", "reworded"])
def test_bisect_passes_over_a_reverted_slowdown(toy, message):
    good = commit(toy, 1)
    reverted = commit(toy, 2)
    for number in range(4):
        toy.commit("main", {"other": str(number)})
    toy.git("revert", "--no-edit", reverted)
    if message:
        toy.git("commit", "--amend", f"--message={message}")
    lasting = commit(toy, 2.1)
    found = toy.json("bisect", good, "main", "--case=steady", "--measure=time")
    assert (found["first_bad"], found["reverted"]) == (lasting, [reverted])


def test_an_edit_to_the_harness_is_marked_and_breaks_no_series(toy):
    files = shutil.copytree(ROOT / "tests/toy", toy.user.folder / "files")
    toy.configure(files=str(files))
    toy.run("run", "main")
    toy.run("run", "main")
    with (files / "harness").open("a") as harness:
        harness.write("# Edited.\n")
    toy.run("run", "main")
    toy.run("archive", "run", "--all")
    (line,) = toy.json("history", "steady")["lines"]
    assert [point["harness_changed"] for point in line["points"]] == [False, False, True]
    assert "Job 3: The harness changed here" in toy.run("history", "steady").stdout


def test_a_case_with_a_new_version_is_not_compared(toy):
    commit(toy, 1, **{"listed/steady": '"version": 1', "cases/quick/other": "answer 0.001"})
    toy.commit("next", {CASE: "answer 0.002 other", "listed/steady": '"version": 2'})
    flags = ["--max-pairs=8", "--noise-threshold=0.3", "--ci"]
    report = toy.compare("main", "next", *flags, status=3)
    case = by_name(report)["steady"]
    assert (case["status"], case["regression"]) == ("incomparable", False)
    assert (case["time"]["verdict"], case["time"]["candidate"]) == (None, 0.002)
    assert (report["outcome"], case["reason"]) == ("incomplete", "has a new version")


def test_the_columns_of_a_noisy_case_agree_with_its_change(user):
    # The candidate has the higher median, and is faster in most pairs.
    pairs = [(90, 85), (98, 102), (130, 120), (95, 80), (110, 104)]
    lines = [json.dumps({"case": "noisy", "base_ms": a, "candidate_ms": b}) for a, b in pairs]
    (user.folder / "pairs.jsonl").write_text("\n".join(lines))
    text = user.run("report", "pairs.jsonl", "--all-cases").stdout
    row = next(line.split() for line in text.splitlines() if line.startswith("noisy "))
    base, candidate, change = float(row[1]), float(row[3]), float(row[5].rstrip("%"))
    assert 100 * (candidate / base - 1) == pytest.approx(change, abs=0.2)


def test_the_watcher_gives_each_commit_its_own_part(site):
    toy = site.toy
    commit(toy, 1)
    site.controller.configure(
        watch={"projects": ["toy"], "poll_interval": "0.2s", "max_behind": 1, "bisect": True}
    )
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: json.loads(site.get("/api/runs")[1])["runs"])
    site.controller.kill()
    commits = [commit(toy, level) for level in (1, 1.2, 1.2, 1.2, 1.2, 1.8, 1.8, 1.8)]
    site.start_controller()

    def blamed():
        changes = [one for one in site.json("changes")["changes"] if one["measure"] == "time"]
        return {one["first_bad"]: round(one["ratio"], 2) for one in changes}

    wait_until(lambda: blamed() == {commits[5]: 1.5, commits[1]: 1.2}, seconds=600)


def test_a_new_case_is_measured(toy):
    toy.commit("more", {"cases/quick/fresh": "answer 0.003"})
    report = toy.glance("main", "more")
    case = by_name(report)["fresh"]
    assert (case["status"], case["time"]["base"], case["time"]["candidate"]) == ("new", None, 0.003)
    assert case["memory"]["candidate"] > 0
    assert "Time: 3.00 µs" in " ".join(toy.run("report", report["job"]).stdout.split())
    toy.run("archive", "run", "--all")
    assert toy.json("report", report["job"]) == report
    (line,) = toy.json("history", "fresh", "--untrusted")["lines"]
    assert [point["time_ms"] for point in line["points"]] == [0.003]


def test_the_gate_stays_shut_while_a_far_worse_case_lacks_pairs(user):
    pairs = [("calm", 10)] * 10 + [("slow", 240)] * 2
    lines = [json.dumps({"case": name, "base_ms": 10, "candidate_ms": ms}) for name, ms in pairs]
    (user.folder / "pairs.jsonl").write_text("\n".join(lines))
    done = user.run("report", "pairs.jsonl", "--ci", status=3)
    assert done.stdout.startswith("Incomplete.")
    assert "slow" in done.stdout.partition("\n\n")[0]
    assert "1 open case" in done.stderr
