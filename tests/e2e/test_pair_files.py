"""`report PAIRS.jsonl`."""

import json

import pytest
from toy_project import DATA, by_name

RECORDING = (DATA / "same-build.jsonl").read_text()
GOOD = '{"case": "a", "base_ms": 10, "candidate_ms": [12]}\n'


def replay(user, text, *flags, **options):
    (user.folder / "pairs.jsonl").write_bytes(text.encode())
    return user.run("report", "pairs.jsonl", *flags, **options)


def test_recorded_noise_raises_no_alarm_and_a_planted_slowdown_leads(user):
    assert replay(user, RECORDING, "--ci").stdout.startswith("Clear. None of 12 cases")

    pairs = [json.loads(line) for line in RECORDING.splitlines()]
    planted = pairs[5]["case"]
    for pair in pairs:
        if pair["case"] == planted:
            pair["candidate_ms"] = [1.3 * time for time in pair["candidate_ms"]]
    text = "\n".join(map(json.dumps, pairs))
    report = json.loads(replay(user, text, "--ci", "--format=json", status=1).stdout)
    assert [case["case"] for case in report["cases"] if case["regression"]] == [planted]
    assert report["cases"][0]["time"]["low"] < 1.3 < report["cases"][0]["time"]["high"]


def test_a_replay_stops_where_a_live_run_would(user):
    later = GOOD.replace("12", "1")
    (case,) = json.loads(replay(user, GOOD * 20 + later * 80, "--format=json").stdout)["cases"]
    assert case["time"]["verdict"] == "worse"
    assert case["pairs"] < 20
    report = json.loads(replay(user, GOOD * 20, "--format=json", "--max-pairs=3").stdout)
    assert by_name(report)["a"]["pairs"] == 3
    assert report["summary"].endswith("still open. Raise --max-pairs.")


def test_an_untidy_file_reads_as_a_clean_one(user):
    reordered = (dict(reversed(json.loads(line).items())) for line in RECORDING.splitlines())
    untidy = "\ufeff\r\n" + "\r\n \r\n".join(map(json.dumps, reordered))
    assert replay(user, untidy).stdout == replay(user, RECORDING).stdout


@pytest.mark.parametrize("name", [" a b", "a b\t", "a b\u00a0", "a\u202fb", "\ufeffa b\u200b"])
def test_names_that_look_the_same_are_one_case(user, name):
    clean = GOOD.replace('"a"', '"a b"')
    untidy = clean * 2 + GOOD.replace('"a"', json.dumps(name)) + clean * 9
    assert (
        replay(user, untidy, "--format=json").stdout
        == replay(user, clean * 12, "--format=json").stdout
    )


@pytest.mark.parametrize(
    ("start", "filler", "lines"),
    [('{"case": [', "{},", 1), ('{"case": [', "{},", 4), ('{"case": "', "\x7f", 1)],
)
def test_a_huge_file_is_refused_within_two_gigabytes(user, start, filler, lines):
    end = '"}\n' if start.endswith('"') else "0]}\n"
    text = (start + filler * (120_000_000 // len(filler) // lines) + end) * lines
    user.command = ["prlimit", "--as=2000000000", *user.command]
    said = replay(user, text, status=2).stderr
    (user.folder / "pairs.jsonl").unlink()
    assert "pairs.jsonl:1: case" in said


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (GOOD[:25], "base_ms: parse error"),
        (GOOD.replace("10", "NaN"), "base_ms: parse error"),
        (GOOD.replace("10", "0"), "base_ms must be a time above zero"),
        (GOOD.replace("12", '12, "x"'), "candidate_ms must be a time above zero"),
        (GOOD.replace("12", ""), "candidate_ms must be a time above zero"),
        (GOOD.replace("12", "12, 13"), "base_ms has 1 timing and candidate_ms has 2"),
        (GOOD.replace('"a"', "7"), "case must be a name"),
        ("[]", "case must be a name"),
    ],
)
def test_a_bad_line_is_refused_by_number_and_field(user, line, expected):
    assert f"pairs.jsonl:3: {expected}" in replay(user, GOOD + "\n" + line, status=2).stderr


def test_a_line_deep_in_a_large_file_has_its_right_number(user):
    text = (GOOD + "\n") * 20_000 + "[]\n" + GOOD * 20_000
    assert "pairs.jsonl:40001: case" in replay(user, text, status=2).stderr


def test_an_empty_file_or_one_result_file_is_refused(user):
    assert "pairs.jsonl is empty" in replay(user, "\n", status=2).stderr
    alone = user.run("report", DATA / "results-v1/base/read_scan.json", status=2)
    assert "BASE.json CANDIDATE.json" in alone.stderr
