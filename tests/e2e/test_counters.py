"""What the agent counts in every step, whatever the harness, and what a report makes of it."""

import pytest
from toy_project import COUNTERS

START = 'echo start >&"$BENCH_MARKS_FD"; read -r _ <&"$BENCH_MARKS_FD"'
STOP = 'echo stop {} >&"$BENCH_MARKS_FD"; read -r _ <&"$BENCH_MARKS_FD"'
SCRIPT = """
import os, time

def read(times):
    with open("/dev/zero", "rb", buffering=0) as zeros:
        for _ in range(times):
            zeros.read(1000)

def setup():
    read(5000)

def bench_work():
    read(int(os.environ.get("READS", 2)))
    time.sleep(float(os.environ.get("SLEEP", 0.01)))
    end = time.thread_time() + float(os.environ.get("SPIN", 0))
    while time.thread_time() < end:
        pass
"""


def copy(blocks):
    return f"dd if=/dev/zero of=/dev/null bs=1000 count={blocks} status=none"


def write(blocks):
    """By the shell itself, so that both sides have the same memory."""
    return f"n=0; while [ $((n += 1)) -le {blocks} ]; do printf %01000d 0; done >/dev/null"


def metrics(report):
    return report["cases"][0]["metrics"]


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_a_harness_without_marks_gets_the_whole_step_with_its_children(toy, flags):
    toy.commit("main", {"cases/quick/steady": f"{copy(1)}; answer 0.001"})
    toy.commit("more", {"cases/quick/steady": f"{copy(601)}; answer 0.001"})
    counted = metrics(toy.glance("main", "more", *flags))
    assert set(counted) == COUNTERS
    growth = {name: metric["candidate"] - metric["base"] for name, metric in counted.items()}
    assert growth["io_read_calls"] == pytest.approx(600, abs=10)
    assert growth["io_bytes_written"] == 600_000
    assert counted["page_faults"]["base"] > 10
    assert counted["cpu_ms"]["base"] > 0


def test_marks_leave_out_the_set_up_and_divide_by_the_calls(toy):
    case = f"{copy(9000)}; {START}; {copy(400)}; {STOP.format(4)}; {copy(9000)}; answer 0.001"
    toy.commit("main", {"cases/quick/steady": case})
    written = metrics(toy.glance("main", "main"))["io_bytes_written"]
    assert written["base"] == pytest.approx(100_000, abs=10)


def test_a_counter_fails_the_gate_only_as_a_cost_and_a_harness_may_give_its_own(toy):
    own = "answer 0.001 result '{\"page_faults\": 7}'"
    toy.commit("main", {"cases/quick/steady": f"{write(1)}; {own}"})
    toy.commit("more", {"cases/quick/steady": f"{write(601)}; {own}"})
    text = toy.run("compare", "main", "more", "--ci").stdout
    assert "io_bytes_written" in text.partition("Counters that changed")[2]

    toy.commit("main", {"listed/steady": '"costs": ["io_bytes_written"]'})
    toy.commit("more", {"cases/quick/steady": f"{write(601)}; {own}"})
    counted = metrics(toy.compare("main", "more", "--ci", status=1))
    assert counted["io_bytes_written"]["verdict"] == "worse"
    assert counted["page_faults"] == {"base": 7, "candidate": 7}


@pytest.mark.parametrize(
    ("variable", "sentence"),
    [("SLEEP=0.5", "The extra time is spent waiting."), ("SPIN=0.1", "spent computing.")],
)
def test_a_report_tells_computing_from_waiting_and_which_counters_moved(toy, variable, sentence):
    (toy.user.folder / "work.py").write_text(SCRIPT)
    flags = ["--script=work.py", "--candidate-env=READS=602", f"--candidate-env={variable}"]
    report = toy.compare("main", "main", *flags, "--budget=10m", timeout=600)
    why = toy.run("report", report["job"], "--format=markdown").stdout.partition("### Why")[2]
    assert sentence in why
    assert "read calls from 2 to 602" in why
    assert "bytes written" not in why
