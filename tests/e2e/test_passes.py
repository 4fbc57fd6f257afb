"""A pass is a claim: what was not ruled out never exits 0."""

import json

import pytest
from toy_project import DATA, by_name

WOBBLE = '$(od -An -N1 -tu1 /dev/urandom | tr -d " ")'


def sleeping(ms):
    """It takes as long as it says, with 1% of noise."""
    return f'sleep {ms / 1000}; answer "$(({ms} * 99 / 100 + {WOBBLE} * {ms} / 12800))"'


def test_one_settled_case_does_not_pass_six_that_the_budget_cut_short(toy):
    slow = [f"cases/slow/case_{number}" for number in range(6)]
    toy.commit("main", dict.fromkeys(slow, sleeping(300)))
    toy.commit("x", dict.fromkeys(slow, sleeping(330)))
    report = toy.compare("main", "x", "--budget=14s", "--ci", status=3)
    assert (report["outcome"], report["measuring"]["budget_ended"]) == ("incomplete", True)
    assert not any(case["cleared"] for case in report["cases"] if case["suite"] == "slow")
    assert report["summary"].startswith("Incomplete. ")
    assert f"benchctl continue {report['job']} " in report["summary"]


def test_cases_that_crash_on_both_sides_are_open(toy):
    toy.commit("main", {f"cases/quick/crash_{number}": "exit 9" for number in range(9)})
    report = toy.compare("main", "main", "--ci", status=3)
    assert (
        report["summary"]
        == "Incomplete. 9 of 10 cases are still open. More pairs would not change that."
    )
    assert [case["case"] for case in report["cases"] if case["cleared"]] == ["steady"]
    assert by_name(report)["crash_0"]["reason"] == "no try worked"
    toy.run("report", report["job"], "--ci", "--max-unsettled=8", status=3)
    toy.run("report", report["job"], "--ci", "--max-unsettled=9")


def test_a_case_whose_results_are_not_shown_to_agree_is_open(toy):
    varying = 'answer 0.001 "$(od -An -N8 -tx8 /dev/urandom | tr -d " ")"'
    toy.commit("main", {"cases/quick/varying": varying, "cases/quick/mute": "answer 0.001"})
    mute = 'if [ "$request" = check ]; then echo {}; else answer 0.001; fi'
    toy.commit("x", {"cases/quick/mute": mute})
    report = toy.compare("main", "x", "--ci", status=3)
    assert {name: case.get("reason") for name, case in by_name(report).items()} == {
        "steady": None,
        "varying": "its results vary",
        "mute": "only one side has a result",
    }


def test_the_worst_case_is_named_first(toy):
    names = ["a_doubled", "b_steady", "c_far_worse", "d_steady"]
    toy.commit("main", {f"cases/quick/{name}": "answer 0.001" for name in names})
    worse = {"cases/quick/a_doubled": "answer 0.002", "cases/quick/c_far_worse": "answer 0.12"}
    toy.commit("x", worse)
    report = toy.compare("main", "x", "--ci", status=1)
    assert report["summary"] == "Regressed. c_far_worse is 120 times slower. 1 more case regressed."
    assert [case["case"] for case in report["cases"][:2]] == ["c_far_worse", "a_doubled"]
    assert report["overall"]["ratio"] == pytest.approx(240 ** (1 / 5))


def test_a_case_that_is_worse_in_two_measures_is_settled_in_both(toy):
    def case(ms, files):
        return {"cases/quick/steady": f"""answer {ms} same '{{"files": {files}}}'"""}

    toy.commit("main", {**case(0.001, 100), "listed/steady": '"costs": ["files"]'})
    toy.commit("x", case(0.003, 108))
    (judged,) = toy.compare("main", "x")["cases"]
    for measure in (judged["time"], judged["metrics"]["files"]):
        assert (measure["verdict"], measure["low"] > 1) == ("worse", True)
    assert "files +8.0%" in toy.run("report", "1").stdout

    (early,) = toy.compare("main", "x", "--max-pairs=3")["cases"]
    for measure in (early["time"], early["metrics"]["files"]):
        assert measure["verdict"] == "inconclusive"
        assert measure["low"] <= 1 < measure["ratio"] <= measure["high"]


def test_a_regression_is_told_while_its_other_measures_go_on(toy):
    # The cost needs some nine pairs more than the time, which take a quarter of a minute.
    counting = "sleep 0.4; answer {} same '{{\"files\": {}}}'".format
    costs = {"listed/steady": '"costs": ["files"]'}
    toy.commit("main", {"cases/quick/steady": counting(0.001, 100), **costs})
    toy.commit("x", {"cases/quick/steady": counting(0.1, 106)})
    job = toy.start("compare", "main", "x")
    told = next(line for line in job.stderr if "regression: " in line)
    assert told.endswith("steady is 100 times slower\n")
    toy.user.run("cancel", "1")
    assert job.communicate(timeout=180)[0].startswith("Regressed. steady is 100 times slower")


def test_the_margin_is_the_users(toy):
    toy.commit("x", {"cases/quick/steady": "answer 0.00104"})
    usual = toy.compare("main", "x", "--ci")
    assert (usual["outcome"], usual["settings"]["margin"]) == ("clear", 0.1)
    assert usual["summary"] == "Clear. steady is not more than 10% slower or hungrier."
    again = toy.json("report", usual["job"], "--margin=3%", "--ci", status=3)
    assert again["cases"][0]["cleared"] is False
    strict = toy.compare("main", "x", "--margin=3%", "--ci", status=1)
    assert (strict["settings"]["margin"], strict["settings"]["noise_threshold"]) == (0.03, 0.03)
    assert "such as 0.05 or 5%" in toy.run("compare", "main", "x", "--margin=3", status=2).stderr


def test_a_sweep_has_the_worst_outcome_of_its_jobs(toy):
    toy.commit("same", {"note": "x"})
    toy.commit("renewed", {"listed/steady": '"version": "2"'})
    toy.commit("slow", {"cases/quick/steady": "answer 0.002"})
    for refs, outcome, status in (
        (["same"], "clear", 0),
        (["same", "renewed"], "incomplete", 3),
        (["renewed", "slow"], "regressed", 1),
    ):
        sweep = toy.json("sweep", "main", *refs, "--ci", status=status)
        assert sweep["outcome"] == outcome
        assert sweep["summary"].lower().startswith(outcome)


def test_recorded_noise_is_cleared_and_planted_slowdowns_are_found(user):
    clear = user.json("report", DATA / "same-build.jsonl", "--ci")
    assert all(case["cleared"] for case in clear["cases"])
    assert sum(case["pairs"] for case in clear["cases"]) <= 15 * len(clear["cases"])
    assert clear["overall"]["low"] < 1 < clear["overall"]["high"]

    def verdict_if_slower(name):
        pairs = list(map(json.loads, (DATA / "same-build.jsonl").read_text().splitlines()))
        for pair in pairs:
            if pair["case"] == name:
                pair["candidate_ms"] = [1.1 * ms for ms in pair["candidate_ms"]]
        (user.folder / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
        return by_name(user.json("report", "pairs.jsonl"))[name]["time"]["verdict"]

    # One recording is one draw. The simulations in the unit tests hold the rates.
    verdicts = [verdict_if_slower(name) for name in by_name(clear)]
    assert verdicts.count("worse") >= 10
    assert verdicts.count("cleared") <= 1


def test_a_report_of_86_cases_fits_a_screen(user):
    text = user.run("report", DATA / "all-cases.jsonl").stdout
    assert text.startswith("Incomplete. ")
    assert len(text.splitlines()) <= 30
    every = user.run("report", DATA / "all-cases.jsonl", "--all-cases").stdout.splitlines()
    for case in user.json("report", DATA / "all-cases.jsonl")["cases"]:
        assert sum(line.startswith(case["case"] + "  ") for line in every) == 1
