"""From a comment to its verdict, through a real controller and agent. Only GitHub is a fake."""

import json
import re
import shlex
import sqlite3
from contextlib import closing

import pytest
from fake_github import Refusal
from github_site import SLOWER
from markdown_it import MarkdownIt
from toy_project import wait_until

REGRESSED = "Regressed."


def code_in(markdown):
    return [
        token.content.strip() for token in MarkdownIt().parse(markdown) if token.type == "fence"
    ]


@pytest.mark.parametrize("kind", ["branch, token, SQLite", "fork, App, PostgreSQL"])
def test_from_delivery_to_verdict_with_the_controller_killed(bot, toy, request, kind):
    is_fork = kind.startswith("fork")
    env = {"DELTA_BENCH_DATABASE": request.getfixturevalue("postgresql").url} if is_fork else {}
    toy.user.env.update(env)
    gate = toy.gate()
    merge_base = toy.git("rev-parse", "main")
    head = bot.github.push(7, SLOWER, fork=is_fork)
    toy.commit("main", {"cases/quick/steady": "answer 0.004"})
    bot.start(runner=False, app=is_fork)
    line = "Run Benchmark QUICK"
    if is_fork:
        (line,) = code_in(bot.ask(7, line))
        assert line == f"run benchmark quick {head}"
    payload = bot.say(7, line + "\r\nThanks!")

    assert "in place 1" in bot.report(7, "Job 1 is queued")
    assert wait_until(lambda: bot.github.reactions) == [payload["comment"]["id"]]
    bot.start_runner()
    bot.report(7, "is running: `building")
    bot.restart()
    assert bot.deliver(payload) == 202
    bot.controller.kill()
    gate.touch()
    bot.site.start_controller()

    report = bot.report(7, REGRESSED)
    assert "`steady` is 100% slower" in report.splitlines()[0]
    for part in (merge_base[:12], head[:12], "Runner: `r1`", "(https://bench.example.org/jobs/1)"):
        assert part in report
    assert "outdated" not in report
    assert bot.job(2) is None
    assert "attempt 2" not in bot.site.log("1")
    assert REGRESSED in bot.site.get("/jobs/1")[1]
    if is_fork:
        (run,) = bot.github.check_runs
        wait_until(lambda: bot.github.check_runs[run]["status"] == "completed")
        assert bot.github.check_runs[run]["conclusion"] == "neutral"
        assert bot.github.check_runs[run]["head_sha"] == head
    else:
        status = bot.status("success")
        assert (status["sha"], status["context"]) == (head, "delta-bench/quick")
        assert status["description"].startswith(f"Advisory: {REGRESSED}")

    # In a clone of one's own, the comment's command measures the same.
    command = shlex.split(code_in(report)[-1])[1:]
    command[command.index("toy")] = toy.profile
    local = toy.user.json(*command)
    for part in ("settings", "base", "candidate"):
        assert {**local[part], "ref": 0, "build": 0} == {**bot.job(1)[part], "ref": 0, "build": 0}


@pytest.mark.parametrize("fork", [False, True])
def test_a_push_while_queued_is_not_measured(bot, fork):
    asked = bot.github.push(7, SLOWER, fork=fork)
    bot.start(runner=False).say(7, f"run benchmark {asked if fork else ''}")
    bot.report(7, "queued")
    pushed = bot.github.push(7, {"other": "change"}, fork=fork)
    bot.start_runner()
    report = bot.report(7, REGRESSED)
    assert bot.job(1)["candidate"]["commit"] == asked
    assert f"outdated.** It is about `{asked[:12]}`" in report
    assert pushed[:12] in report


def test_a_push_after_the_verdict_marks_it(bot):
    head = bot.github.push(7, SLOWER)
    bot.start().say(7, "run benchmark")
    assert "outdated" not in bot.report(7, REGRESSED)
    bot.github.push(7, {"more": "work"}, onto=head)
    for number in (7, 8):
        assert bot.deliver({"action": "synchronize", "number": number}, "pull_request") == 202
    wait_until(lambda: "outdated" in bot.report(7, REGRESSED))


def test_which_commits_of_a_fork_may_be_named(bot, toy):
    replaced = bot.github.push(7, {"first": "try"}, fork=True)
    reviewed = bot.github.push(7, SLOWER, fork=True)
    head = bot.github.push(7, {"sneaked": "in"}, fork=True, onto=reviewed)
    bot.github.pulls[7]["head"]["repo"] = None
    bot.start(runner=False)
    line = f"run benchmark {head} scale=sf10 case=st*"
    assert code_in(bot.ask(7, f"run benchmark case=st* {head[:12]} SCALE=sf10")) == [line]
    for stranger in (replaced, "f" * 40):
        assert f"has no commit '{stranger}'" in bot.ask(7, f"run benchmark {stranger}")
    assert "nothing to compare" in bot.ask(7, f"run benchmark {toy.git('rev-parse', 'main')}")
    assert bot.job(1) is None
    bot.say(7, f"run benchmark {reviewed.upper()}")
    assert "outdated" in bot.report(7, "queued")
    assert bot.job(1)["candidate"]["commit"] == reviewed


def test_five_triggers_edit_one_comment_among_many(bot):
    github = bot.github
    github.push(7, SLOWER)
    for number in range(150):
        bot.write(7, f"Remark {number}")
    quote = bot.write(7, "As it said:\n\n<!-- delta-bench report -->")["comment"]
    # The first post takes effect, but the bot never learns its id.
    github.loses_answer = lambda call: (
        call.path.endswith("/7/comments") and len(github.edits) == 1 and call.method == "POST"
    )
    bot.start()
    for job in range(1, 6):
        bot.say(7, "run benchmark")
        wait_until(lambda: f"[Job {job}]" in bot.report(7, REGRESSED))  # noqa: B023
        if job == 2:
            bot.restart()
    assert len(bot.said(7)) == 1
    assert github.comments[quote["id"]] == quote
    assert "[Job 1](https://bench.example.org/jobs/1)" in bot.report(7, REGRESSED)
    assert bot.job(1)["cases"][0]["time"]["verdict"] == "worse"


def test_a_deleted_comment_is_posted_anew(bot):
    bot.github.push(7, SLOWER)
    bot.start(runner=False).say(7, "run benchmark")
    bot.report(7, "queued")
    del bot.github.comments[max(bot.github.comments)]
    bot.start_runner()
    bot.report(7, REGRESSED)


def test_cancel_and_the_queue(bot, toy):
    toy.gate()
    for number in (7, 8):
        bot.github.push(number, SLOWER)
    bot.start()
    assert "no job that waits or runs" in bot.ask(7, "cancel benchmark")
    bot.say(7, "run benchmark")
    bot.report(7, "running")
    bot.say(8, "run benchmark")
    assert "Expected start" in bot.report(8, "Job 2 is queued, in place 1")
    queue = bot.ask(8, "SHOW benchmark   queue")
    assert queue.startswith("**1 running, 1 waiting.**")
    assert "`main` vs `pr:8`" in queue

    # Someone else wants the same job, and keeps it.
    del toy.user.env["DELTA_BENCH_FORBIDDEN_PROCESSES"]  # It would add a check to theirs.
    joined = bot.site.json("compare", "main", "pr:8", "--max-pairs=12", "--affected", "--detach")[
        "job"
    ]
    assert joined == "2"
    bot.say(8, "cancel benchmark")
    bot.report(8, "Job 2 was cancelled")
    assert [bot.job(1)["state"], bot.job(2)["state"]] == ["running", "queued"]
    bot.say(7, "cancel benchmark")
    bot.report(7, "Job 1 was cancelled")
    assert bot.job(1)["state"] == "cancelled"
    wait_until(lambda: [status["state"] for status in bot.github.statuses].count("error") == 2)


def test_a_failure_says_why_and_its_log_stays_text(bot):
    nasty = "@PWN [PWN](http://example.org) <img src=PWN> ``` | </details>"
    build = f"seq 500; echo {shlex.quote(nasty)}; printf '\\033[2J'; exit 1"
    bot.github.push(7, {"build": build})
    bot.start().say(7, "run benchmark")
    report = bot.report(7, "Job 1 failed")
    assert "The end of the log" in report
    assert re.search(r"\b500\n", report)
    assert not re.search(r"\b400\n", report)
    assert "\x1b" not in report
    tokens = MarkdownIt().parse(report)
    assert {token.type for token in tokens if "PWN" in token.content} == {"fence"}
    bot.status("error")


@pytest.mark.parametrize("app", [False, True])
def test_a_blocking_check_fails_on_a_regression_and_passes_when_clear(bot, app):
    def outcomes():
        ended = [*bot.github.statuses, *bot.github.check_runs.values()]
        return {
            (run.get("sha") or run["head_sha"], run.get("state") or run.get("conclusion"))
            for run in ended
        }

    slower, same = bot.github.push(7, SLOWER), bot.github.push(8, {"note": "x"})
    bot.start(app=app, check="Blocking")
    for number in (7, 8):
        bot.say(number, "run benchmark")
    wait_until(lambda: {(slower, "failure"), (same, "success")} <= outcomes())
    assert "Cleared: 1 case" in bot.report(8, "Clear.")


def checks(bot):
    """By name, the latest state of each status or check run."""
    posted = [*bot.github.statuses, *bot.github.check_runs.values()]
    return {
        one.get("context") or one["name"]: one.get("state") or one.get("conclusion", "pending")
        for one in posted
    }


@pytest.mark.parametrize(
    ("app", "mode", "state"),
    [
        (False, "advisory", "error"),
        (False, "blocking", "error"),
        (True, "advisory", "action_required"),
        (True, "blocking", "failure"),
    ],
)
def test_an_open_case_never_passes_the_check_nor_does_a_narrow_command(bot, toy, app, mode, state):
    toy.commit("main", {"cases/quick/crashes": "exit 1"})
    bot.github.push(7, {"note": "x"})
    bot.start(app=app, check=mode, margin="30%").say(7, "run benchmark")
    assert "To measure again, comment `run benchmark`." in bot.report(7, "Incomplete.")
    wait_until(lambda: checks(bot) == {"delta-bench": state})
    bot.say(7, "run benchmark case=steady")
    assert "Only a plain `run benchmark`" in bot.report(7, "is not more than 30% slower")
    wait_until(lambda: checks(bot) == {"delta-bench": state, "delta-bench/some-cases": "success"})


def with_unaffected_usual_build(toy):
    build = 'cp -r python/. "$BENCH_OUT"'
    python = {"paths": ["python"], "build": build, "harness": '"$BENCH_FILES/harness"'}
    toy.configure(inputs=["cases"], python=python)
    toy.commit("main", {"python/cases/quick/steady": "answer 0.001"})


@pytest.mark.parametrize("app", [False, True])
@pytest.mark.parametrize(
    ("case", "headline", "states"),
    [
        ("answer 0.002", REGRESSED, {"failure"}),
        ("answer 0.001 # As before.", "Clear.", {"success"}),
    ],
)
def test_g7_one_check_waits_for_the_python_job(bot, toy, app, case, headline, states):
    with_unaffected_usual_build(toy)
    bot.github.push(7, {"python/cases/quick/steady": case})
    bot.start(app=app, runner=False, check="blocking").say(7, "run benchmark")
    bot.report(7, "Job 2 is queued")
    assert bot.job(1)["unaffected"]
    assert wait_until(lambda: checks(bot)) == {"delta-bench": "pending"}
    bot.restart()
    bot.start_runner()
    assert "so there is a second job" in bot.report(7, headline)
    wait_until(lambda: set(checks(bot).values()) == states)
    assert list(checks(bot)) == ["delta-bench"]
    assert {status["state"] for status in bot.github.statuses} <= {"pending", *states}


def test_a_stored_run_with_a_check_of_its_own_decides_the_one_check_too(bot, toy):
    with_unaffected_usual_build(toy)
    bot.github.push(7, {"python/cases/quick/steady": "answer 0.002"})
    bot.start(runner=False, check="blocking").say(7, "run benchmark")
    bot.report(7, "Job 2 is queued")
    bot.controller.kill()
    # As release 630a90b leaves them: the first is closed, and the second has a name.
    with closing(sqlite3.connect(bot.site.folder / "state/bench.db")) as database, database:
        runs = "SELECT id, body FROM github_records WHERE kind = 'Run' ORDER BY id"
        (first, _), (second, body) = database.execute(runs)
        named = json.dumps({**json.loads(body), "check_name": "delta-bench/python"})
        update = "UPDATE github_records SET {} WHERE kind = 'Run' AND id = ?"
        database.execute(update.format("is_open = 0"), [first])
        database.execute(update.format("body = ?, checksum = 0"), [named, second])
    bot.site.start_controller()
    bot.start_runner()
    wait_until(lambda: checks(bot) == {"delta-bench": "failure", "delta-bench/python": "failure"})


@pytest.mark.long(30)
def test_a_long_report_leaves_its_other_rows_to_the_page(bot):
    """The cases that the candidate lacks need no measuring, and each is a regression."""
    names = [f"{'ü' * 30}{'x' * 46}{number:04}" for number in range(250)]
    bot.toy.commit("main", {f"cases/quick/{name}": "answer 0.001" for name in names})
    bot.github.push(7, {f"cases/quick/{name}": None for name in names})
    bot.start().say(7, "run benchmark")
    report = bot.report(7, "249 more cases regressed")
    omitted = int(re.search(r"And (\d+) more", report)[1])
    assert sum(name in report for name in names) == 250 - omitted
    assert "/jobs/1" in report
    assert all(name in bot.site.get("/api/jobs/1")[1] for name in names)


def test_storage_settings_reach_the_job(bot):
    bot.github.push(
        7, {"data": "", "cases/quick/steady": 'echo "got $BENCH_STORAGE_OPTIONS" >&2; answer 0.002'}
    )
    env = {"BENCH_STORAGE_BACKEND": "LOCAL", "BENCH_STORAGE_OPTIONS": "a=1\r\n\r\n b = x=y\n"}
    bot.start(env=env).say(7, "run benchmark")
    bot.report(7, REGRESSED)
    assert bot.job(1)["settings"]["storage_options"] == ["a=1", "b=x=y"]
    assert "got a=1" in bot.site.log("1")

    bot.controller.kill()
    bot.site.start_controller(env={"BENCH_STORAGE_BACKEND": "s3"})
    assert "the storage backend s3 needs the option" in bot.ask(7, "run benchmark")


def test_the_rerun_button_measures_the_checks_commit_again_once(bot):
    head = bot.github.push(7, SLOWER)
    bot.start(app=True).say(7, "run benchmark")

    def completed(count):
        runs = [run for run in bot.github.check_runs.values() if run["status"] == "completed"]
        return len(runs) == count and runs

    def press(event, check, login="maintainer"):
        payload = {"action": "rerequested", event: check, "sender": {"login": login}}
        assert bot.deliver(payload, event) == 202

    (first,) = wait_until(lambda: completed(1))
    bot.github.push(7, {"note": "x"}, onto=head)
    for _ in range(2):
        press("check_run", first)
    wait_until(lambda: completed(2))
    press("check_suite", {"head_sha": head})
    runs = wait_until(lambda: completed(3))
    assert {(run["name"], run["head_sha"]) for run in runs} == {("delta-bench", head)}
    press("check_run", runs[-1], "stranger")
    wait_until(lambda: bot.said(7, "needs write, maintain or admin"))
    assert bot.job(4) is None


def test_the_bot_outlives_its_version_of_githubs_api(bot):
    def has_ended(call):
        if "X-GitHub-Api-Version" in call.headers:
            raise Refusal(410, "Gone")

    bot.github.faults.append(has_ended)
    bot.github.push(7, {})
    assert "queue" in bot.start(app=True, runner=False).ask(7, "show benchmark queue").lower()
    assert [status for *_, status in bot.github.calls].count(410) == 1
