"""`benchctl memory` on cases whose growth is known, and verdicts on counters."""

import pytest
from toy_project import by_name

SIZES = '"input_mb": [10, 20, 40]'
HOLD = "python3 -c \"held = bytearray(b'x') * int({megabytes} * 1e6)\"; answer 0.001"
CASES = {
    "flat": HOLD.format(megabytes=20),
    "double": HOLD.format(megabytes='2 * $(cat "$BENCH_FIXTURES/size")'),
    "leaky": "calls=$((${calls:-0} + 1)); " + HOLD.format(megabytes="2 * $calls"),
    "hog": '[ "$BENCH_INPUT_MB" = 10 ] || python3 -c "x = b\'x\' * 10**9; input()"; answer 0.001',
}


@pytest.fixture
def sized(toy):
    files = {f"cases/memory/{name}": code for name, code in CASES.items()}
    files |= {f"listed/{name}": SIZES for name in CASES}
    toy.commit("main", {**files, "data": 'echo "${BENCH_INPUT_MB:-}" >"$BENCH_FIXTURES/size"'})
    return toy


def test_each_kind_of_growth_is_told_apart_and_the_runner_lives_on(sized):
    report = sized.json("memory", "main", "--memory-cap-gb=0.2", "--ci", status=1)
    fits = {name: case["fit"] for name, case in by_name(report).items()}
    assert {name for name, fit in fits.items() if fit["passed"]} == {"flat"}
    assert fits["flat"]["slope"] == pytest.approx(0, abs=0.05)
    assert fits["double"]["slope"] == pytest.approx(2, abs=0.05)
    assert {name for name, fit in fits.items() if fit["keeps_growing"]} == {"leaky"}
    assert fits["leaky"]["bytes_per_call"] == pytest.approx(2e6, rel=0.05)
    sizes = [(p["input_mb"], p["stopped"]) for p in fits["hog"]["points"] if p["calls"] == 1]
    assert sizes == [(10, False), (20, True)]

    sized.run("verify", report["job"])
    text = sized.run("report", report["job"]).stdout
    assert text.startswith("1 of 4 cases is within the memory budget")
    assert "█ stopped" in text
    flags = ["--case=double", "--budget-ratio=2.5", "--input-mb=5,25", "--ci"]
    assert len(sized.json("memory", "main", *flags)["cases"][0]["fit"]["points"]) == 5


def test_memory_cases_and_timed_ones_keep_apart(sized):
    assert list(by_name(sized.glance("main", "main"))) == ["steady"]
    assert "`benchctl memory`" in sized.run("compare", "main", "main", "memory", status=2).stderr
    for flag in ("--input-mb=5", "--input-mb=0,5", "--input-mb=a,b", "--budget-ratio=nan"):
        assert flag.split("=")[0] in sized.run("memory", "main", flag, status=2).stderr


def test_only_a_counter_that_is_listed_as_a_cost_gets_a_verdict(toy):
    answer = 'answer 0.001 result \'{"files": %d, "rows": %d}\''
    toy.commit(
        "main", {"cases/quick/steady": answer % (2, 2), "listed/steady": '"costs": ["files"]'}
    )
    toy.commit("more", {"cases/quick/steady": answer % (3, 3)})
    report = toy.compare("main", "more", "--ci", status=1)
    assert report["summary"] == "Regressed. steady takes files from 2 to 3."
    assert "verdict" not in report["cases"][0]["metrics"]["rows"]
    assert toy.compare("more", "main")["cases"][0]["metrics"]["files"]["verdict"] == "better"
