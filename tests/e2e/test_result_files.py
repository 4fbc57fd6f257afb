"""`report BASE.json CANDIDATE.json`, with each fault of delta-rs-benchmarking's comparer."""

import json
import random

import pytest
from toy_project import DATA, by_name

RECORDED = [DATA / f"results-v1/{side}/read_scan.json" for side in ("base", "candidate")]


def case(name, *times, **sample):
    samples = [{"elapsed_ms": time, **sample} for time in times]
    return {"case": name, "success": True, "samples": samples, "failure": None}


def result(*cases, **context):
    context = {"schema_version": 1, "scale": "sf1", "host": "laptop", **context}
    return json.dumps({"schema_version": 1, "context": context, "cases": cases}, indent=2)


@pytest.fixture
def report(user):
    def run(base, candidate, *flags, status=0):
        (user.folder / "base.json").write_bytes(base.encode())
        (user.folder / "cand.json").write_bytes(candidate.encode())
        done = user.run("report", "base.json", "cand.json", *flags, status=status)
        if status == 2:
            return done.stderr
        return json.loads(done.stdout) if "--format=json" in flags else done.stdout

    return run


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_the_table_is_delta_rs_benchmarkings(user, output):
    lines = user.run("report", *RECORDED, "--format", output).stdout.splitlines()
    assert lines[:9] == [
        "Case | baseline | candidate | change",
        "--- | --- | --- | ---",
        "read_example_failed | 12.00 ms | - | incomparable",
        "read_example_new | - | 5.00 ms | new",
        "read_example_removed | 8.00 ms | - | removed",
        "read_filter_flag_true | 10.00 ms | 10.20 ms | no change",
        "read_full_scan_narrow | 20.00 ms | 10.00 ms | +2.00x faster",
        "read_projection_region | 30.00 ms | 45.00 ms | 1.50x slower",
        "",
    ]
    summary = "summary: faster=1 slower=1 no_change=1 incomparable=1 new=1 removed=1"
    assert lines[-1] == summary if output == "text" else "| no_change | 1 |" in lines


def test_the_json_is_unpaired_and_warns(user):
    report = user.json("report", *RECORDED, "--ci", status=1)
    assert report["paired"] is False
    assert "not paired" in report["warnings"][0]
    verdicts = {name: case["time"]["verdict"] for name, case in by_name(report).items()}
    assert verdicts["read_projection_region"] == "worse"
    assert verdicts["read_full_scan_narrow"] == "better"
    assert verdicts["read_filter_flag_true"] == "same"


def test_another_scale_is_refused_by_name(report):
    other = result(case("a", 100), scale="sf100", host="runner")
    error = report(other, result(case("a", 1)), status=2)
    assert "scale ('sf100' against 'sf1'), host ('runner' against 'laptop')" in error


def test_another_kind_of_storage_is_refused(report):
    local, remote = (result(case("a", 1), storage=kind) for kind in ("local", "s3"))
    assert "storage ('local' against 's3')" in report(local, remote, status=2)


def test_another_processor_gets_numbers_and_no_verdict(report):
    text = report(result(case("a", 211), cpu_model="X"), result(case("a", 243), cpu_model="Y"))
    assert "a | 211.00 ms | 243.00 ms | incomparable" in text
    assert "not comparable" in " ".join(text.split())


def test_a_lucky_fastest_sample_is_inconclusive(report):
    files = result(case("a", 100, 101, 102, 99, 100)), result(case("a", 100, 300, 310, 305, 320))
    assert report(*files, "--format=json")["cases"][0]["time"]["verdict"] == "inconclusive"
    text = report(*files, "--ci", status=3)
    assert "Incomplete." in text
    assert "no_change=0 incomparable=0 new=0 removed=0 inconclusive=1" in text
    lucky = result(case("a", 90, 150, 150, 150, 150))
    assert report(files[0], lucky, "--format=json")["cases"][0]["label"] == "inconclusive"


def test_equal_distributions_seldom_get_a_verdict_of_change(report):
    draw = random.Random(1)

    def noisy():
        return result(*(case(str(n), *(draw.gauss(100, 5) for _ in range(5))) for n in range(2000)))

    cases = report(noisy(), noisy(), "--format=json")["cases"]
    assert sum(case["label"] != "no change" for case in cases) > 400
    assert sum(case["time"]["verdict"] in ("worse", "better") for case in cases) <= 100


def test_a_failure_shows_its_reason_and_fails_the_gate(report):
    failed = {**case("a", 1), "success": False, "failure": {"message": "disk on fire"}}
    assert "disk on fire" in report(result(case("a", 10)), result(failed), "--ci", status=1)


def test_fewer_rows_are_a_mismatch_not_a_speed_up(report):
    files = result(case("a", 10, rows=10_000)), result(case("a", 1, rows=0))
    text = report(*files, "--ci", status=1)
    assert "the base has 10000 rows, the candidate 0" in text
    assert "faster=0" in text


def test_times_of_zero_or_less_are_rejected_and_counts_match_rows(report):
    base = result(case("a", 0, 10), case("b", -1), case("c", 0))
    text = report(base, result(case("a", 10), case("b", 5), case("c", 0)))
    assert "a | 10.00 ms | 10.00 ms | no change" in text
    assert "no_change=1 incomparable=2" in text
    assert "Rejected: 4 samples" in text


def test_the_edge_of_the_threshold_does_not_depend_on_the_unit(report):
    text = report(result(case("a", 1.0), case("b", 100)), result(case("a", 1.05), case("b", 105)))
    assert "no_change=2" in text


def test_metrics_come_from_the_fastest_sample(report):
    fastest = {"elapsed_ms": 1, "metrics": {"files_scanned": 2, "scan_time_ms": None}}
    base = case("a", 9, metrics={"files_scanned": 9})
    base["samples"].append(fastest)
    lines = report(result(base), result(case("a", 1)), "--include-metrics").splitlines()
    assert (
        "| change | baseline_files_scanned | candidate_files_scanned | baseline_files_p" in lines[0]
    )
    assert lines[2] == "a | 1.00 ms | 1.00 ms | no change | 2" + " | -" * 9


def test_ten_thousand_rows_are_capped_with_the_worst_first(report):
    same = [case(f"case_{n}", 10) for n in range(10_000)]
    text = report(result(*same, case("z", 1)), result(*same, case("z", 9)), "--format=markdown")
    assert len(text) <= 65536
    assert text.splitlines()[2] == "z | 1.00 ms | 9.00 ms | 9.00x slower"
    assert "| no_change | 10000 |" in text


def test_an_untidy_file_reads_as_a_clean_one(report):
    clean = result(case("a", 10), case("b", 20))
    untidy = json.dumps(json.loads(clean), sort_keys=True, indent=1).replace("\n", "\r\n\r\n")
    assert report("\ufeff" + untidy, clean) == report(clean, clean)


GOOD = result(case("a", 12.5))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "the file is empty"),
        ("{}", "schema_version must be 1"),
        (GOOD.replace('"schema_version": 1', '"schema_version": 99'), "but is '99'"),
        (GOOD[: GOOD.index("12.5")], "cases[0].samples[0].elapsed_ms: parse error"),
        (GOOD.replace("12.5", "NaN"), "cases[0].samples[0].elapsed_ms"),
        (GOOD.replace("12.5", "Infinity"), "cases[0].samples[0].elapsed_ms"),
        (GOOD.replace("12.5", "1e999"), "cases[0].samples[0].elapsed_ms"),
        (GOOD.replace("12.5", "null"), "cases[0].samples[0].elapsed_ms must be a time"),
        (GOOD.replace("12.5", '1, "elapsed_ms": 2'), "elapsed_ms: the key appears twice"),
        (result(case("a", 300), case("a", 100)), "cases[1].case repeats the name 'a'"),
        (result(), "cases must be a list of at least one"),
        ("[" * 1_000_000, "nested deeper than the limit of 32"),
    ],
    ids=range(12),
)
def test_a_broken_file_is_refused_by_name_and_field(report, text, expected):
    error = report(GOOD, text, status=2)
    assert "cand.json: " in error
    assert expected in error


def test_an_oversized_file_is_refused(user):
    with open(user.folder / "huge.json", "wb") as huge:
        huge.truncate(1 << 40)
    assert "limit of 128 MiB" in user.run("report", "huge.json", "huge.json", status=2).stderr


def test_a_file_of_the_old_tool_is_not_compared_with_one_of_ours(report):
    old, ours = result(case("a", 10, 10, 10)), result(case("a", 5, 5, 5), storage="local")
    said = report(old, ours, "--ci", status=3)
    assert "a | 10.00 ms | 5.00 ms | incomparable" in said
    assert "Only one file is Delta Bench's" in said


def test_a_stray_space_makes_no_other_case_or_scale(report):
    clean, untidy = result(case("a", 1)), result(case("a\u00a0", 1), scale="sf1 ")
    assert report(clean, untidy) == report(clean, clean)
