"""Verdicts, statuses and reports of whole comparisons."""

import json
import os
import pty
import re

import pytest
from toy_project import by_name

HOLD_MEMORY = '[ -n "${held:-}" ] || held=$(head -c %d /dev/zero | tr "\\0" x); answer 0.001'


def test_a_slower_hungrier_or_wrong_candidate_is_named_worst_first(toy):
    base = toy.commit(
        "main",
        {
            "cases/a/slower": "answer 0.001",
            "cases/a/faster": "answer 0.002",
            "cases/b/hungrier": HOLD_MEMORY % 1000,
            "cases/b/wrong": "answer 0.002 right",
            "cases/b/scans_more": """answer 0.001 x '{"files_scanned": 0}'""",
        },
    )
    candidate = toy.commit(
        "feature/x",
        {
            "cases/a/slower": "answer 0.0013",
            "cases/a/faster": "answer 0.001",
            "cases/b/hungrier": HOLD_MEMORY % 3_000_000,
            "cases/b/wrong": "answer 0.001 wrong",
            "cases/b/scans_more": """answer 0.001 x '{"files_scanned": 5}'""",
        },
    )
    report = toy.compare("main", "feature/x", "--ci", status=1)

    assert (report["report_version"], report["state"], report["paired"]) == (1, "succeeded", True)
    assert (report["base"]["commit"], report["candidate"]["commit"]) == (base, candidate)
    assert report["runner"]["name"] == os.uname().nodename
    assert [case["case"] for case in report["cases"]][:3] == ["wrong", "hungrier", "slower"]
    cases = by_name(report)
    assert cases["wrong"]["status"] == "mismatch"
    assert "time" not in cases["wrong"]
    assert cases["slower"]["time"]["verdict"] == "worse"
    assert cases["slower"]["time"]["ratio"] == pytest.approx(1.3)
    assert cases["faster"]["time"]["verdict"] == "better"
    assert cases["hungrier"]["memory"]["verdict"] == "worse"
    assert cases["steady"]["time"]["verdict"] == "same"
    assert cases["scans_more"]["metrics"]["files_scanned"] == {
        "base": 0,
        "candidate": 5,
        "changed": True,
    }

    job = report["job"]
    assert toy.json("report", job) == report
    text = toy.run("report", job, "--ci", "--max-allowed-regressions=3").stdout
    assert text.startswith("Regressed. wrong gives a different result. 2 more cases regressed.")
    assert "scans_more: files_scanned 0 to 5 (+5)" in text
    assert base[:12] in toy.run("report", job, "--format=markdown").stdout
    lenient = by_name(toy.json("report", job, "--noise-threshold=50%"))
    assert (lenient["slower"]["regression"], lenient["faster"]["cleared"]) == (False, True)
    assert toy.json("report", job) == report


def test_a_case_that_misbehaves_fails_alone(toy):
    faults = {
        "crashes": ("echo out of luck >&2; kill -SEGV $$", "out of luck"),
        "hangs": ("sleep 1000", "timed out"),
        "quits": ("exit 0", "without an answer"),
        "negative": ("answer -1", "no time above zero"),
        "garbled": ("""echo '{"elapsed_ms": NaN}'""", "not valid JSON"),
        "repeats": ('answer 0.001; [ "$request" = check ] || answer 9', "more answers"),
        "babbles": ("yes nonsense", "no answer"),
        "fails_late": ('n=$((${n:-0} + 1)); [ "$n" -lt 3 ] || exit 7; answer 0.001', "status 7"),
        "fails_at_exit": ("trap 'exit 9' EXIT; answer 0.001", "status 9"),
    }
    toy.commit("main", {f"cases/a/{name}": "answer 0.001" for name in faults})
    toy.commit("broken", {f"cases/a/{name}": code for name, (code, _) in faults.items()})
    cases = by_name(toy.glance("main", "broken", "--timeout=4"))

    assert cases.pop("steady")["status"] == "compared"
    for name, (_, reason) in faults.items():
        assert (cases[name]["status"], cases[name]["regression"]) == ("failed", True)
        assert cases[name]["message"].startswith("The candidate")
        assert reason in cases[name]["message"]


def test_cases_that_one_side_lacks_are_listed(toy):
    unsupported = """echo '{"unsupported": "needs 2.0"}'"""
    toy.commit(
        "main",
        {"cases/a/old": "answer 1", "cases/a/never": unsupported, "cases/a/gained": unsupported},
    )
    toy.commit(
        "x", {"cases/a/old": None, "cases/a/added": "answer 1", "cases/a/gained": "answer 1"}
    )
    report = toy.glance("main", "x", "a", "--ci", status=1)

    statuses = {name: case["status"] for name, case in by_name(report).items()}
    assert statuses == {"old": "removed", "added": "new", "gained": "new", "never": "unsupported"}
    assert "needs 2.0" in by_name(report)["never"]["message"]
    assert report["summary"] == "Regressed. old was removed."


def test_results_are_no_mismatch_if_the_base_disagrees_with_itself(toy):
    toy.commit("main", {"cases/a/random": 'answer 0.001 "$(cat /proc/sys/kernel/random/uuid)"'})
    report = toy.glance("main", "main", "a")
    assert by_name(report)["random"]["status"] == "compared"
    assert by_name(report)["random"]["reason"] == "its results vary"


def test_a_candidate_that_gives_no_hash_is_warned_of(toy):
    toy.commit(
        "x",
        {"cases/quick/steady": """if [ "$request" = check ]; then echo '{}'; else answer 1; fi"""},
    )
    assert any("only one side gave" in warning for warning in toy.glance("main", "x")["warnings"])


def test_ci_does_not_pass_when_nothing_settled(toy):
    report = toy.compare("main", "main", "--budget=0.001", "--ci", status=3)
    assert (report["cases"][0]["pairs"], report["measuring"]["budget_ended"]) == (0, True)
    assert (report["outcome"], report["cases"][0]["reason"]) == ("incomplete", "not measured yet")


def test_warm_up_and_checks_count_for_neither_time_nor_memory(toy):
    case = """
        if [ "$request" = check ]; then held=$(head -c 30000000 /dev/zero | tr "\\0" x); fi
        if [ -z "${warm:-}" ]; then answer 0.1; else answer 0.001; fi; warm=1
    """
    toy.commit("main", {"cases/quick/steady": case})
    (steady,) = toy.glance("main", "main")["cases"]
    assert steady["time"]["base"] == 0.001
    assert steady["memory"]["base"] < 10e6


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_peak_memory_is_that_of_the_harness(toy, flags):
    allocate = """python3 -c 'held = b"x" * 200_000_000'; answer 0.001"""
    toy.commit("main", {"cases/quick/steady": allocate})
    (steady,) = toy.glance("main", "main", *flags)["cases"]
    assert 200e6 < steady["memory"]["base"] < 225e6


def test_neither_side_starts_with_its_build_in_the_page_cache(toy):
    count_cached_pages = """python3 -c '
import ctypes, mmap, sys
mapped = mmap.mmap(sys.stdin.fileno(), 0, access=mmap.ACCESS_COPY)
pages = ctypes.create_string_buffer(len(mapped) // mmap.PAGESIZE)
start = ctypes.byref(ctypes.c_char.from_buffer(mapped))
assert ctypes.CDLL(None).mincore(start, ctypes.c_size_t(len(mapped)), pages) == 0
print("cached", sum(pages.raw), file=sys.stderr)' <"$BENCH_OUT/program"; answer 0.001"""
    build = 'head -c 4194304 /dev/urandom >"$BENCH_OUT/program"'
    toy.commit("main", {"build": build, "cases/quick/steady": count_cached_pages})
    toy.commit("x", {"note": "x"})
    assert "steady] cached 0\n" not in toy.log(toy.glance("main", "main"))
    for candidate in (["main", "--candidate-env=PROGRAM=other"], ["x"]):
        lines = toy.log(toy.glance("main", *candidate)).splitlines()
        assert {line.split("] ")[1] for line in lines if "steady]" in line} == {"cached 0"}


def test_sides_take_turns_and_the_waiting_one_is_stopped(toy):
    case = """
        if [ "$request" = time ] && [ -z "${ticking:-}" ]; then
          ticking=1
          setsid sh -c 'while :; do date "+tick %s%N" >&2; : >"$BENCH_SCRATCH/ticked"; done' &
          until [ -e "$BENCH_SCRATCH/ticked" ]; do sleep 0.01; done
        fi
        start=$(date +%s%N); sleep 0.03; echo "$request $start $(date +%s%N)" >&2; answer 30
    """
    toy.commit("main", {"cases/quick/steady": case})
    kinds = ("time", "check", "tick")
    events = {(kind, side): [] for kind in kinds for side in ("base", "candidate")}
    for line in toy.log(toy.glance("main", "main")).splitlines():
        source, _, text = line.partition(" steady] ")
        if text:
            kind, *times = text.split()
            events[kind, source.split()[-1]].append([int(time) for time in times])

    for side, other in [("base", "candidate"), ("candidate", "base")]:
        timed_steps = events["time", side][1:]  # After the warm-up.
        assert len(timed_steps) == len(events["time", other][1:]) > 0
        assert events["tick", other]
        for start, end in timed_steps:
            # A signal takes a moment to arrive, so leave out the first part of the step.
            assert not [tick for (tick,) in events["tick", other] if (start + end) / 2 < tick < end]


def test_fixtures_are_written_once_by_the_base(toy):
    toy.commit(
        "main",
        {
            "data": 'echo writing; echo "base $BENCH_SCALE $BENCH_SEED" >"$BENCH_FIXTURES/f"',
            "cases/quick/steady": 'echo "read $(cat "$BENCH_FIXTURES/f")"; answer 0.001',
        },
    )
    toy.commit("x", {"data": "exit 1"})
    first = toy.log(toy.glance("main", "x", "--scale=sf10", "--seed=7"))
    assert first.count("writing") == 1
    assert "candidate steady] read base sf10 7" in first
    assert "writing" not in toy.log(toy.glance("main", "x", "--scale=sf10", "--seed=7"))
    assert "read base sf1 42" in toy.log(toy.glance("main", "x"))


def test_calibrate_gives_each_cases_noise(toy):
    noisy = 'answer "0.00$(shuf -i 1000-1200 -n 1)"'
    toy.commit("main", {"cases/a/noisy": noisy})
    report = toy.json("calibrate", "main")
    cases = by_name(report)
    assert cases["steady"]["time"]["noise"] == 0
    assert 0 < cases["noisy"]["time"]["smallest_change"] < 0.1
    assert "can show a change in time of" in toy.run("report", report["job"]).stdout


def test_progress_is_plain_lines_in_a_pipe_and_one_line_on_a_terminal(toy):
    toy.commit("main", {"cases/quick/steady": "sleep 0.25; answer 250"})
    done = toy.run("compare", "main", "main", "--max-pairs=3", "--format=json")
    assert json.loads(done.stdout)["state"] == "succeeded"
    assert "measuring, about 0:" in done.stderr
    assert "\x1b" not in done.stderr

    screen, terminal = pty.openpty()
    arguments = ["compare", "main", "main", "--max-pairs=2"]
    toy.start(*arguments, stderr=terminal, env={"TERM": "xterm"}).communicate()
    drawn = os.read(screen, 65536).decode()
    assert drawn.count("\n") == 1
    assert re.search(r"\r\x1b\[K\[[#>-]{12}\] Job 2 ", drawn)
    assert drawn.endswith("\r\x1b[K")
