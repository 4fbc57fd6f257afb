"""A harness that sends the mark `wait` sets up beside the other side, and is still timed alone."""

import re

import pytest

CASE = "cases/quick/steady"
# Each phase logs when it began and ended.
PHASES = """
mark() { echo "$1" >&"$BENCH_MARKS_FD"; read -r _ <&"$BENCH_MARKS_FD"; }
phase() { began=$(date +%s%N); sleep "$2"; echo "$1 $began $(date +%s%N)" >&2; }
step=$((${step:-0} + 1))
phase set-up 0.25; WAIT; mark start
if [ "$step" = 1 ] || [ "$request" = check ]; then phase untimed 0; else phase timed 0.02; fi
mark stop; WAIT; phase clean-up 0.02
answer 0.001
"""


def overlapping_phases(toy, wait, *flags):
    toy.commit("main", {CASE: PHASES.replace("WAIT", wait)})
    log = toy.log(toy.glance("main", "main", *flags))
    spans = {
        side: re.findall(rf"{side} steady\W+([a-z-]+) (\d+) (\d+)", log)
        for side in ("base", "candidate")
    }
    assert all(any(phase == "timed" for phase, *_ in found) for found in spans.values())
    # Without the check, which both sides may do at once in any case.
    return {
        (phase, other)
        for phase, began, ended in spans["base"][:-3]
        for other, other_began, other_ended in spans["candidate"][:-3]
        if int(began) < int(other_ended) and int(other_began) < int(ended)
    }


def test_untimed_work_overlaps_and_timed_work_never_does(toy):
    overlaps = overlapping_phases(toy, "mark wait")
    assert ("set-up", "set-up") in overlaps
    assert not [phases for phases in overlaps if "timed" in phases]


@pytest.mark.parametrize(("wait", "flags"), [(":", []), ("mark wait", ["--no-sandbox"])])
def test_nothing_overlaps_without_the_mark_or_without_a_sandbox(toy, wait, flags):
    assert overlapping_phases(toy, wait, *flags) == set()


def test_a_step_that_leaves_out_its_mark_fails_its_try(toy):
    quick = PHASES.replace("0.25", "0")
    toy.commit("main", {CASE: quick.replace("WAIT", "mark wait")})
    toy.commit("forgets", {CASE: quick.replace("WAIT", '[ "$step" != 1 ] || mark wait')})
    (case,) = toy.glance("main", "forgets")["cases"]
    assert "left out a mark `wait`" in case["failures"]["last_of_candidate"]
