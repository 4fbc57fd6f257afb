"""Skipping what can't have changed, telling early, and building in advance."""

import json

import pytest
from github_site import SLOWER
from toy_project import wait_until

NOTHING = "Nothing was measured"


def test_a_change_outside_the_inputs_is_answered_without_a_runner(site):
    site.toy.configure(inputs=["cases", "src/**/*.c"])
    site.toy.commit("main", {"src/main.c": "int main;"})
    site.toy.commit("docs", {"README.md": "words", "src/notes.txt": "more words"})
    site.start_controller()
    waiting = site.submit()
    report = site.json("compare", "main", "docs", "--affected", "--ci")
    assert (report["unaffected"], report["cases"]) == (True, [])
    assert report["summary"].startswith(NOTHING)
    assert [job["job"] for job in site.json("queue")["jobs"]] == [waiting]
    assert "measured nothing" in site.run("verify", report["job"], status=3).stderr
    site.run("archive", "run", "--all")
    assert site.json("report", report["job"], "--ci") == report


@pytest.mark.parametrize(
    ("inputs", "changed"),
    [
        (["src/**/*.c"], "src/top.c"),
        (["src/*.c"], "src/deep/down.c"),
        (["./SRC/"], "src/deep/down.c"),
        (["/crates/*/src", "src"], "crates/core/src/deep/lib.rs"),
        (["misspelt"], "anything"),
        (None, "anything"),
    ],
)
def test_a_change_within_the_inputs_is_measured_however_they_are_written(toy, inputs, changed):
    toy.commit("main", {"src/main.c": "int main;"})
    toy.commit("x", {changed: "changed"})
    toy.configure(**({"inputs": inputs} if inputs else {}))
    assert toy.glance("main", "x", "--affected")["cases"][0]["status"] == "compared"


def commit_links(toy, links):
    for name, target in links.items():
        (toy.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (toy.repo / name).symlink_to(target)
    toy.commit("main", {"src/main.c": "int main;", "lib/deep/a.c": "1", "README.md": "words"})


def is_skipped(site, files):
    site.toy.commit("x", files)
    job = site.submit("--affected", candidate="x")
    return site.json("report", job).get("unaffected", False)


@pytest.mark.parametrize(
    ("inputs", "links"),
    [
        (["src"], {"src/cases": "../lib/deep/a.c"}),
        (["src"], {"src/cases": "../lib"}),
        (["src"], {"src/cases": "../one", "one": "two/a.c", "two": "./lib/deep"}),
        (["src"], {"src/cases": "../other", "other/on": "../lib/deep"}),
        (["src"], {"src/cases": "../two/../deep/a.c", "two": "lib/deep"}),
        (["src/*.c"], {"src/folder": "../lib"}),
    ],
)
def test_g6_what_a_link_among_the_inputs_leads_to_is_an_input(site, inputs, links):
    site.toy.configure(inputs=inputs)
    commit_links(site.toy, {**links, "docs/elsewhere": "/etc"})
    site.start_controller()
    assert not is_skipped(site, {"lib/deep/a.c": "2"})
    assert is_skipped(site, {"README.md": "other words"})


@pytest.mark.parametrize("target", ["../../repo/lib", "/lib", "..", "cases"])
def test_g6_with_a_link_that_cannot_be_followed_every_file_counts(site, target):
    site.toy.configure(inputs=["src"])
    commit_links(site.toy, {"src/cases": target})
    assert not is_skipped(site.start_controller(), {"lib/deep/a.c": "2"})


def test_g6_an_input_that_matches_nothing_is_named_and_not_trusted(toy):
    toy.commit("main", {"Makefile": "all:"})
    toy.commit("x", SLOWER)
    toy.configure(inputs=["Makefile", "csaes"])
    report = toy.compare("main", "x", "--affected", "--ci", status=1)
    assert "no file matches 'csaes' of the profile's inputs" in str(report["warnings"])
    toy.configure(inputs=["cases"], optional_inputs=["lock"])
    for name, is_unaffected in (("README.md", True), ("lock", False)):
        toy.commit("y", {name: "new"})
        assert ("unaffected" in toy.glance("main", "y", "--affected")) == is_unaffected


def test_what_else_differs_between_the_sides_is_measured(toy):
    toy.configure(inputs=["cases"])
    toy.commit("docs", {"README.md": "words"})
    for flags in ([], ["--affected", "--candidate-env=A=1"], ["--affected", "--command=true"]):
        assert "unaffected" not in toy.glance("main", "docs", *flags)
    toy.write({"cases/quick/steady": "answer 0.002"})
    assert "unaffected" not in toy.glance("main", ".", "--affected", "--repo", toy.repo)
    toy.configure(inputs=["cases", "!cases/slow"])
    assert "without !" in toy.run("compare", "main", "docs", status=2).stderr


def test_the_cases_that_a_change_bears_on_go_first_and_a_regression_is_told_at_once(toy):
    gate = toy.user.folder / "gate"
    gate.mkdir()
    names = ["a_waits", "z_merge"]
    catalog = [{"suite": "quick", "case": name, "paths": [f"src/{name}*"]} for name in names]
    (toy.user.folder / "cases.jsonl").write_text("\n".join(map(json.dumps, catalog)))
    toy.configure(catalog="cases.jsonl", toolchain=f"echo {gate}")
    waits = f"until [ -e {gate}/open ]; do sleep 0.1; done; answer 0.001"
    toy.commit("main", {"cases/quick/a_waits": waits, "cases/quick/z_merge": "answer 0.001"})
    toy.commit("x", {"cases/quick/z_merge": "answer 0.002", "src/z_merge/mod.rs": "slower"})

    client = toy.start("compare", "main", "x", "--affected", "--format=json")
    told = next(line for line in client.stderr if "regression" in line)
    assert told.endswith("regression: z_merge is 100% slower\n")
    so_far = toy.json("report", "1")
    assert (so_far["state"], so_far["cases"][0]["time"]["verdict"]) == ("running", "worse")
    (gate / "open").touch()
    output, errors = client.communicate(timeout=180)
    assert "regression" not in errors
    assert {case["status"] for case in json.loads(output)["cases"]} == {"compared"}


def test_the_bot_skips_an_unaffected_change_and_tells_of_a_regression_early(bot, toy):
    gate = toy.user.folder / "gate"
    gate.mkdir()
    catalog = [{"suite": "quick", "case": "steady", "paths": ["cases/quick/steady"]}]
    (toy.user.folder / "cases.jsonl").write_text("\n".join(map(json.dumps, catalog)))
    toy.configure(inputs=["cases"], catalog="cases.jsonl", toolchain=f"echo {gate}")
    waits = f"until [ -e {gate}/open ]; do sleep 0.1; done; answer 0.001"
    toy.commit("main", {"cases/quick/waits": waits})
    bot.github.push(6, {"README.md": "words"})
    bot.github.push(7, SLOWER)
    bot.start(runner=False, check="blocking")
    bot.say(6, "run benchmark")
    bot.report(6, NOTHING)
    bot.status("success")

    bot.start_runner()
    bot.say(7, "run benchmark")
    assert "+100%" in bot.report(7, "So far 1 case regressed: `steady` is 100% slower")
    assert "So far 1 case regressed" in bot.site.get("/jobs/2")[1]
    (gate / "open").touch()
    bot.report(7, "Regressed. `steady`")


def test_the_comment_of_a_cancelled_job_keeps_what_was_measured(bot, toy):
    gate = toy.user.folder / "gate"
    gate.mkdir()
    catalog = {"suite": "quick", "case": "steady", "paths": ["cases/quick/steady"]}
    (toy.user.folder / "cases.jsonl").write_text(json.dumps(catalog))
    toy.configure(catalog="cases.jsonl", toolchain=f"echo {gate}")
    toy.commit("main", {"cases/quick/waits": f"until [ -e {gate}/open ]; do sleep 0.1; done"})
    bot.github.push(7, SLOWER)
    bot.start(check="blocking").say(7, "run benchmark")
    bot.report(7, "So far 1 case regressed")
    bot.say(7, "cancel benchmark")
    assert "+100%" in bot.report(7, "Regressed. `steady`")
    bot.status("failure")


def test_the_watcher_finds_a_drift_across_commits_that_it_skips(site):
    toy = site.toy
    toy.configure(inputs=["cases"])
    start = toy.commit("main", {"README.md": "words"})
    watch = {"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 10, "explain": False}
    site.controller.configure(watch={**watch, "max_behind": 10})
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: NOTHING in site.get("/api/runs")[1])
    for step in (1, 2, 3):
        end = toy.commit("main", {"cases/quick/steady": f"answer {0.001 * 1.025**step:.9f}"})
        toy.commit("main", {"README.md": f"words {step}"})
    (drift,) = wait_until(lambda: site.json("changes")["changes"])
    assert (drift["kind"], drift["from_commit"], drift["to_commit"]) == ("drift", start, end)


def test_an_idle_runner_builds_the_head_and_gives_way_to_a_job(bot, toy):
    toy.commit("quick", {"note": "quick"})
    bot.config += "build_ahead: 0.2s\n"
    bot.start()
    head = toy.git("rev-parse", "main")
    wait_until(lambda: f"building {head} in advance: ended" in bot.agent.log())
    report = bot.site.json("compare", "main", "quick", "--max-pairs=1")
    assert (report["job"], report["base"]["build"]["cached"]) == ("1", True)

    endless = toy.commit("main", {"build": "sleep 1000"})
    wait_until(lambda: f"building {endless} in advance: started" in bot.agent.log())
    assert bot.site.json("compare", head, "quick", "--max-pairs=1")["state"] == "succeeded"


@pytest.mark.parametrize(
    ("ref", "mark", "is_kept"),
    [("main", "resumable", True), ("main", "other", False), ("untrusted", "resumable", False)],
)
def test_a_cancelled_build_leaves_its_cache_only_if_trusted_and_resumable(toy, ref, mark, is_kept):
    toy.commit(ref, {"build": f'touch "$BENCH_CACHE/{mark}"; echo half-way; sleep 1000'})
    job = toy.compare(ref, ref, "--detach")["job"]
    wait_until(lambda: "half-way" in toy.run("logs", job, "--no-follow").stdout)
    toy.run("cancel", job)
    toy.commit("main", {"build": 'echo "found:" $(ls "$BENCH_CACHE")'})
    assert (f"found: {mark}" in toy.log(toy.glance("main", "main"))) == is_kept
