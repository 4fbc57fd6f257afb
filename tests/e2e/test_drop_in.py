"""delta-rs-benchmarking's commands, flags, variables and files."""

import json
import re

import pytest
from toy_project import COUNTERS

METRICS = """answer 0.001 x '{"rows_processed": 6, "files_scanned": 3}'"""


def read(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize(
    ("arguments", "env"),
    [
        ("--label l --results-dir out --git-sha abc run --target quick --iterations 3", {}),
        (
            "run --suite quick --iters 3 --git-sha abc --storage-backend local",
            {"DELTA_BENCH_LABEL": "l", "DELTA_BENCH_RESULTS": "out"},
        ),
    ],
)
def test_run_writes_schema_v1_under_both_spellings(toy, arguments, env):
    toy.commit("main", {"cases/quick/steady": METRICS, "cases/other/skipped": "exit 1"})
    marker = toy.user.folder / "marker"
    marker.write_text("run-mode\r\n")
    env = {**env, "DELTA_BENCH_IMAGE_VERSION": "7", "DELTA_BENCH_RUN_MODE_PATH": str(marker)}
    toy.run(*arguments.split(), env=env)

    result = read(toy.user.folder / "out/l/quick.json")
    context = result["context"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z", context["created_at"])
    assert context.keys() >= {"host", "kernel", "boot_params", "cpu_steal_pct"}
    expected = {"schema_version": 1, "label": "l", "git_sha": "abc", "suite": "quick"}
    expected |= {"scale": "sf1", "iterations": 3, "warmup": 1}
    expected |= {"image_version": "7", "run_mode": "run-mode"}
    assert context.items() >= expected.items()
    metrics = {"rows_processed": 6, "files_scanned": 3}
    metrics |= dict.fromkeys(["bytes_processed", "operations", "table_version"])
    sample = {"elapsed_ms": 0.001, "rows": 6, "bytes": None, "metrics": metrics}
    for taken in result["cases"][0]["samples"]:
        assert all(taken["metrics"].pop(name) >= 0 for name in COUNTERS)
    assert result["cases"] == [
        {"case": "steady", "success": True, "samples": [sample] * 3, "failure": None}
    ]


def test_a_failed_case_keeps_its_samples_and_the_run_goes_on(toy):
    third_fails = 'n=$((${n:-0} + 1)); [ "$n" -lt 3 ] || { echo boom >&2; exit 1; }; answer 0.001'
    commit = toy.commit("main", {"cases/a/flaky": third_fails})
    toy.run("run", "--warmup=0")
    result = read(toy.user.folder / "results/local/all.json")
    flaky, steady = result["cases"]
    assert (flaky["success"], len(flaky["samples"])) == (False, 2)
    assert "boom" in flaky["failure"]["message"]
    assert (steady["success"], len(steady["samples"])) == (True, 5)
    assert result["context"]["git_sha"] == commit


def test_run_measures_the_checkout_or_the_branch_that_the_variables_name(toy):
    toy.commit("x", {"cases/quick/steady": "answer 0.002"})
    toy.write({"cases/quick/steady": "answer 0.003"})
    for env, elapsed in [
        ({}, 0.001),
        ({"DELTA_RS_BRANCH": "x", "DELTA_RS_REPO_URL": f"file://{toy.repo}"}, 0.002),
        ({"DELTA_RS_DIR": "repo"}, 0.003),
    ]:
        assert toy.json("run", env=env)["cases"][0]["time"]["base"] == elapsed


def test_data_writes_once_mends_damage_and_sets_the_seed_for_run(toy):
    toy.commit("main", {"data": 'echo "$BENCH_SEED" >"$BENCH_FIXTURES/table"'})
    folder = toy.user.folder / "fixtures/sf1"
    assert toy.json("data", "--seed=7")["written"]
    manifest = read(folder / "manifest.json")
    assert manifest.items() >= {"schema_version": 1, "seed": 7, "scale": "sf1"}.items()
    assert not toy.json("data", "--seed=7")["written"]
    assert toy.json("data", "--seed=7", "--force")["written"]
    (folder / "table").unlink()
    assert toy.json("data", "--seed=7")["written"]
    assert (folder / "table").read_text() == "7\n"
    assert toy.json("run")["settings"]["seed"] == 7


def test_data_does_not_replace_a_folder_of_the_users(toy):
    precious = toy.user.folder / "mine/sf1/precious"
    precious.parent.mkdir(parents=True)
    precious.touch()
    assert "--force" in toy.run("data", status=2, env={"DELTA_BENCH_FIXTURES": "mine"}).stderr
    assert precious.exists()


def test_compare_writes_result_files_on_request(toy):
    toy.commit("feature/+x", {"cases/quick/steady": "answer 0.002"})
    toy.glance("main", "feature/+x")
    assert not (toy.user.folder / "results").exists()
    toy.glance("main", "feature/+x", "--write-results")
    files = ["results/base-main/all.json", "results/cand-feature_x/all.json"]
    assert "| 2.00x slower" in toy.run("report", *files).stdout


@pytest.mark.parametrize(
    ("code", "reason"), [("exit 7", "status 7"), ("answer 1 other", "results differ")]
)
def test_written_files_blame_the_side_that_broke(toy, code, reason):
    toy.commit("x", {"cases/quick/steady": code})
    toy.glance("main", "x", "--write-results")
    files = ["results/base-main/all.json", "results/cand-x/all.json"]
    (case,) = toy.json("report", *files, "--ci", status=1)["cases"]
    assert case["message"].startswith("The candidate failed")
    assert reason in case["message"]


def test_a_checkout_variable_that_names_nothing_is_pointed_out(toy):
    assert "DELTA_RS_DIR is ignored: 'typo'" in toy.run("run", env={"DELTA_RS_DIR": "typo"}).stderr


def test_list_gives_suites_then_cases_without_building(user):
    listed = user.run("list", "metadata").stdout.splitlines()
    assert listed[:3] == ["suites: metadata", "metadata_table_load", "metadata_time_travel_v0"]
    assert len(listed) == 22
    assert len(user.json("list")["cases"]) == 130
    assert not user.cache_entries("builds")


def test_doctor_prints_keys_and_values_and_says_what_is_missing(toy):
    toy.configure(needs={"unicorn": {"check": "false", "mend": "catch one"}})
    done = toy.run("--results-dir=out", "doctor", env={"DELTA_RS_DIR": "repo"})
    findings = dict(line.split("=", 1) for line in done.stdout.splitlines())
    expected = {"results_dir": "out", "delta_rs_checkout_present": "true", "sandbox": "ok"}
    assert findings.items() >= {**expected, "unicorn": "missing"}.items()
    assert "hardening_state" in findings
    assert "catch one" in done.stderr
