"""A user's own scripts, commands and variables, and the profiles that name such work."""

import json

import pytest
from toy_project import by_name, wait_until

LIBRARY = """
import time
def work():
    time.sleep({seconds})
    return {result}
"""
SCRIPT = """
import library
def setup():
    return 7
def bench_work(seven):
    assert seven == 7
    print('{"elapsed_ms": 1}')
    return library.work()
"""


def library(seconds=0.002, result="{'a': 1, 'b': 2}"):
    return {"library.py": LIBRARY.format(seconds=seconds, result=result)}


@pytest.fixture
def repo(toy):
    """The toy repository as a Python library with no profile, and a script that calls it."""
    toy.commit("main", library())
    (toy.user.folder / "issue.py").write_text(SCRIPT)
    return toy


def on_any(toy, command, *arguments, **options):
    return toy.user.json(command, *arguments, "--project=any", "--repo=repo", **options)


def glance(toy, *arguments, **options):
    return on_any(toy, "compare", "main", "main", "--max-pairs=1", *arguments, **options)


def test_a_script_gets_verdicts_and_a_check_and_stays_out_of_the_history(repo):
    repo.commit("slow", library(0.1, "{'b': 2, 'a': 1}"))
    repo.commit("wrong", library(result="{'a': 1}"))
    report = on_any(repo, "compare", "main", "slow", "--script=issue.py", "--max-pairs=12")
    (case,) = report["cases"]
    assert (case["suite"], case["case"], case["time"]["verdict"]) == ("script", "work", "worse")
    assert report["work"]["scripts"] == [str(repo.user.folder / "issue.py")]
    assert repo.user.json("verify", report["job"])["verified"]
    assert repo.user.json("query", "SELECT count(*) AS n FROM results") == [{"n": 0}]
    repo.user.run("archive", "run", "--all")
    assert repo.user.json("report", report["job"]) == report
    assert repo.user.json("verify", report["job"])["verified"]

    (repo.user.folder / "issue.py").write_text(SCRIPT + "# Edited\n")
    again = on_any(repo, "compare", "main", "wrong", "--script=issue.py", "--max-pairs=1")
    assert again["cases"][0]["status"] == "mismatch"
    assert again["base"]["build"]["cached"]


@pytest.mark.parametrize(
    "text",
    [
        b"import os\nos.mkdir('made')\nos.mkdir('/tmp/made')\n",
        b"\xef\xbb\xbfimport sys\r\n\r\nsys.exit(__name__ != '__main__')\r\nassert False\r\n",
        b"# coding: latin-1\nassert len('\xe9') == 1\n",
    ],
)
def test_a_script_without_functions_is_run_whole_and_starts_clean(repo, text):
    (repo.user.folder / "my issue.py").write_bytes(text)
    (case,) = glance(repo, "--script=my issue.py")["cases"]
    assert (case["case"], case["status"]) == ("my issue", "compared")


def test_errors_teach_and_a_mount_is_only_read(repo):
    user = repo.user
    data = user.folder / "data/rows.txt"
    data.parent.mkdir()
    data.write_text("rows")
    (user.folder / "issue.py").write_text(f"""
import os
def bench_read(): return open({str(data)!r}).read()
def bench_relative(): return open("data/rows.txt").read()
def bench_write(): open({str(data)!r}, "w")
def bench_module(): import yaml
def bench_state(): assert not os.path.exists({str(user.home / "state/controller.sock")!r})
""")
    cases = by_name(glance(repo, "--script=issue.py"))
    assert f"--mount {data}" in cases["read"]["message"]
    assert "--with pyyaml" in cases["module"]["message"]

    cases = by_name(glance(repo, "--script=issue.py", "--mount=.", "--with=pyyaml"))
    assert "can only be read" in cases.pop("write")["message"]
    assert {case["status"] for case in cases.values()} == {"compared"}
    assert data.read_text() == "rows"


def test_bad_work_is_refused_before_anything_is_built(repo):
    user = repo.user
    (user.folder / "typo.py").write_text("x = 1\ndef bench_a(:\n")
    (user.folder / "huge.py").write_text("#" * 600_000)
    for flags, expected in [
        (["--script=typo.py"], "typo.py:2"),
        (["--script=absent.py"], "there is no 'absent.py'"),
        (["--script=huge.py"], "limit of 512 KiB"),
        (["--table=repo"], "no Delta table"),
        (["--command=true", "--mount=/"], "cannot mount '/'"),
        (["--command=true", "--env=hunter2"], "KEY=VALUE"),
        (["--command=true", "--env=A;B=1"], "KEY=VALUE"),
        (["--command=true", "--with=git+https://example.org/x"], "no path or URL"),
        (["--script=issue.py", "--prepare=true"], "--prepare goes with --command"),
        (["--pytest=tests/absent.py"], "has no 'tests/absent.py'"),
        (["--command= "], "--command needs"),
        ([], "Say what to measure"),
    ]:
        done = user.run("compare", "main", "main", "--project=any", "--repo=repo", *flags, status=2)
        assert expected in done.stderr
        assert "hunter2" not in done.stderr
    assert user.cache_entries("builds") == []


def test_a_command_runs_in_each_built_checkout_which_is_never_the_users(toy):
    makefile = "app: app.sh\n\tcp app.sh app && chmod +x app"
    app = '#!/bin/sh\nrm ready && cat "$1" && sleep {}'
    toy.commit("main", {"Makefile": makefile, "input.txt": "1", "app.sh": app.format(0)})
    toy.write({"app.sh": app.format(0.15)})
    flags = ["--build=make", "--command=./app input.txt", "--prepare=touch ready", "--max-pairs=12"]
    report = toy.user.json("compare", "main", ".", "--repo=repo", *flags)
    assert by_name(report)["./app input.txt"]["time"]["verdict"] == "worse"
    assert report["project"] == "any"
    assert toy.git("status", "--porcelain") == "M app.sh"


def test_a_command_finds_what_the_profile_has_built(toy):
    toy.commit("main", {"build": "touch built"})
    cases = by_name(toy.glance("main", "main", "--command=test -e built", "--command=exit 5"))
    assert cases["test -e built"]["status"] == "compared"
    assert "status 5" in cases["exit 5"]["message"]


def test_variables_reach_their_side_and_secrets_reach_no_file(toy):
    secret = "correct horse battery"
    case = 'echo "$MY_TOKEN" >&2; answer "0.00$COST" "${#MY_TOKEN}" "{\\"length\\": ${#MY_TOKEN}}"'
    toy.commit("main", {"cases/quick/steady": case})
    flags = ["--env=COST=1", "--candidate-env=COST=3", f"--env=MY_TOKEN={secret}"]
    report = toy.compare("main", "main", *flags, "--max-pairs=10")
    (case,) = report["cases"]
    assert case["time"]["ratio"] == pytest.approx(3)
    assert case["metrics"]["length"]["base"] == len(secret)
    assert report["candidate"]["env"] == {"COST": "3", "MY_TOKEN": "***"}
    assert "Candidate's variables: COST=3" in toy.run("report", report["job"]).stdout
    assert "***" in toy.log(report)
    wait_until(lambda: not toy.user.processes())
    files = [path for path in toy.user.home.rglob("*") if path.is_file()]
    assert [path for path in files if secret.encode() in path.read_bytes()] == []


def test_bisect_needs_a_case_only_if_there_are_several(repo):
    good = repo.git("rev-parse", "main")
    repo.commit("main", {"other": "1"})
    bad = repo.commit("main", library(0.1))
    repo.commit("main", {"other": "2"})
    flags = ["--script=issue.py", "--max-pairs=12", "--measure=time"]
    assert on_any(repo, "bisect", good, "main", *flags)["first_bad"] == bad
    flags += ["--command=true", "--project=any", "--repo=repo"]
    refusal = repo.user.run("bisect", good, "main", *flags, status=2).stderr
    assert "with --case. There are 2: true, work." in refusal


def test_a_sweep_pairs_each_version_with_the_first_and_gets_past_a_broken_one(toy):
    toy.commit("equal", {"other": "1"})
    toy.commit("broken", {"build": "exit 1"})
    toy.commit("slow", {"cases/quick/steady": "answer 0.002"})
    sweep = toy.json("sweep", "main", "equal", "slow", "--max-pairs=12")
    (case,) = sweep["cases"]
    assert (sweep["jobs"], case["case"]) == (["1", "2"], "steady")
    assert [point["ref"] for point in case["points"]] == ["main", "equal", "slow"]
    first, equal, slow = (point["time"] for point in case["points"])
    assert (first, equal["verdict"], slow["verdict"]) == (None, "same", "worse")

    text = toy.run("sweep", "main", "broken", "slwo", "slow", "--max-pairs=10", status=3).stdout
    assert "failed failed +100% worse" in " ".join(text.split())
    assert "Did you mean 'slow'" in text
    assert "name 2 to 100 versions" in toy.run("sweep", "main", status=2).stderr


def test_a_profile_extends_another_and_names_work_that_is_history(repo):
    child = repo.user.folder / "more/child.yaml"
    child.parent.mkdir()
    child.write_text("Extends: ../toy.yaml\nbenchmarks:\n  Mine: {script: ../issue.py}\n")
    arguments = ["--project", child, "compare", "main", "main", "--max-pairs=1"]
    assert list(by_name(repo.user.json(*arguments))) == ["steady"]
    (case,) = repo.user.json(*arguments, "mine")["cases"]
    assert (case["suite"], case["case"], case["status"]) == ("mine", "work", "compared")
    assert repo.json("history", "work")["lines"]

    child.write_text("extends: child.yaml\n")
    assert "in a circle" in repo.user.run(*arguments, status=2).stderr


def test_a_profile_of_releases_needs_no_build_and_a_file_can_be_a_release(user):
    harness = """f() { case $1 in list) echo '{"suite": "s", "case": "c"}';; run)
      while read -r _; do echo "{\\"elapsed_ms\\": $(cat "$BENCH_OUT/cost")}"; done;; esac; }; f"""
    releases = {
        "v": {"build": 'echo "$BENCH_VERSION" > "$BENCH_OUT/cost"', "harness": harness},
        "file": {
            "is_file": True,
            "build": 'cp "$BENCH_VERSION" "$BENCH_OUT/cost"',
            "harness": harness,
        },
    }
    (user.folder / "only.yaml").write_text(json.dumps({"name": "only", "releases": releases}))
    for cost in (2, 3):
        (user.folder / "built").write_text(f"0.00{cost}")
        report = user.json(
            "--project=only.yaml", "compare", "v:0.001", "file:built", "--max-pairs=1"
        )
        assert report["cases"][0]["time"]["candidate"] == pytest.approx(cost / 1000)
    assert not report["candidate"]["trusted"]
    for ref, expected in [("main", "has no repository"), ("file:absent", "there is no file")]:
        assert expected in user.run("--project=only.yaml", "compare", "v:1", ref, status=2).stderr


def test_a_shared_controller_runs_only_the_work_that_its_profile_names(repo, site):
    repo.configure(benchmarks={"mine": {"script": "issue.py"}})
    site.start_controller().add_runner("r1").start()
    for flag in (
        "--script=issue.py",
        "--command=true",
        "--mount=repo",
        "--with=six",
    ):
        assert "`benchmarks:`" in site.run("compare", "main", "main", flag, status=2).stderr
    report = site.json("compare", "main", "main", "mine", "--max-pairs=1", "--env=A=1")
    assert by_name(report)["work"]["status"] == "compared"
    assert site.json("verify", report["job"])["verified"]


def with_python_package(toy):
    """Its build takes the cases of python/, which the usual build does not see."""
    python = {
        "paths": ["python"],
        "build": 'cp -r python/. "$BENCH_OUT"',
        "harness": '"$BENCH_FILES/harness"',
    }
    toy.configure(python=python)
    return toy.commit("main", {"python/cases/quick/steady": "answer 0.001"})


def test_the_bot_adds_a_python_job_when_the_package_changes(bot, toy):
    with_python_package(toy)
    bot.github.push(7, {"python/cases/quick/steady": "answer 0.002"})
    bot.github.push(8, {"other": "1"})
    bot.start(check="blocking").say(7, "run benchmark")
    report = bot.report(7, "Regressed.")
    assert "so there is a second job" in report
    assert "--python" in report
    bot.status("failure")
    assert {one["context"] for one in bot.github.statuses} == {"delta-bench"}

    bot.say(8, "run benchmark")
    wait_until(lambda: (bot.job(3) or {}).get("state") == "succeeded")
    assert bot.job(4) is None


def test_the_watcher_builds_the_python_package_only_where_it_changed(toy, site):
    with_python_package(toy)
    toy.commit("main", {"other": "1"})
    site.controller.configure(watch={"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 10})
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: json.loads(site.get("/api/runs")[1])["runs"])
    toy.commit("main", {"other": "2"})
    slow = toy.commit("main", {"python/cases/quick/steady": "answer 0.002"})
    (change,) = wait_until(
        lambda: [c for c in site.json("changes")["changes"] if c["measure"] == "time"]
    )
    assert change["first_bad"] == slow
    jobs = [json.loads(site.get(f"/api/jobs/{n}")[1]) for n in range(1, int(change["job"]) + 1)]
    assert {job["candidate"]["commit"] for job in jobs if "work" in job} == {slow}
