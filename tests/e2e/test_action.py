"""The step of the GitHub Action that compares. test_wheel.py runs the others too.

GitHub is a fake, and so is its runner: the checkout is made with the git commands of
actions/checkout 7, and the cache is a folder that stays or goes.
"""

import itertools
import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml
from buckets import S3Bucket
from fake_github import APP_USER, REPOSITORY, FakeGithub, require
from github_site import SLOWER
from toy_project import ROOT, wait_until

STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
RUN_NUMBERS = itertools.count()


class Run:
    """One run of a workflow, on a machine of its own."""

    def __init__(self, toy, event_name, event, ref):
        self.toy = toy
        self.folder = toy.user.home / f"run-{next(RUN_NUMBERS)}"
        self.workspace = toy.user.folder / "workspace"
        self.cache = self.folder / "delta-bench/home/cache"
        (self.folder / "delta-bench/venv").mkdir(parents=True)
        (self.folder / "delta-bench/venv/bin").symlink_to(Path(toy.user.command[-1]).parent)
        default = {"default_branch": toy.git("branch", "--show-current")}
        (self.folder / "event.json").write_text(json.dumps({"repository": default, **event}))
        if ref:
            self.check_out(ref)
        self.variables = {
            **dict.fromkeys(["MARGIN", "MAX_UNSETTLED", "TOKEN"], ""),
            "ARGUMENTS": f"--project {toy.profile} --max-pairs 12",
            "BASE": "HEAD^1",
            "CANDIDATE": "HEAD",
            "FAIL": "true",
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.folder),
        }

    def check_out(self, ref):
        shutil.rmtree(self.workspace, ignore_errors=True)
        name = ref.split("/", 2)[2]
        wanted = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]
        checkout = ["-B", name, f"refs/remotes/origin/{name}"]
        if ref.startswith("refs/pull/"):
            wanted.append(f"+{self.toy.git('rev-parse', ref)}:refs/remotes/pull/{name}")
            checkout = [f"refs/remotes/pull/{name}"]
        fetch = ["fetch", "--no-tags", "--prune", "--no-recurse-submodules", "origin", *wanted]
        subprocess.run(["git", "init", "--quiet", self.workspace], check=True)
        for command in (
            ["remote", "add", "origin", self.toy.repo],
            ["-c", "protocol.version=2", *fetch],
            ["checkout", "--progress", "--force", *checkout],
        ):
            subprocess.run(["git", "-C", self.workspace, *command], check=True, capture_output=True)

    def start(self, **variables):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [ROOT / "scripts/action", "compare"],
                env={**self.toy.user.env, **self.variables, **variables},
                stdout=log,
                stderr=log,
            )
        return self

    def log(self):
        return (self.folder / "log").read_text()

    def end(self, status):
        """Gives the step's outputs."""
        assert self.process.wait(180) == status, self.log()
        return dict(line.split("=", 1) for line in (self.folder / "output").read_text().split())

    def report(self):
        return json.loads((self.folder / "delta-bench/report/report.json").read_text())


def pull_request(toy, files):
    """A run on the commit that GitHub makes by merging it."""
    default = toy.git("branch", "--show-current")
    toy.git("switch", "--force-create", "topic")
    toy.write(files)
    toy.git("add", "--all")
    toy.git("commit", "--allow-empty", "--message=Topic")
    toy.git("switch", "--detach", default)
    toy.git("merge", "--no-ff", "--message=Merge", "topic")
    toy.git("update-ref", "refs/pull/7/merge", "HEAD")
    toy.git("switch", default)
    return Run(toy, "pull_request", {}, "refs/pull/7/merge")


@pytest.fixture
def github(toy):
    github = FakeGithub(toy)
    yield github
    github.close()
    assert github.violations == []
    files = [path for path in toy.user.folder.rglob("*") if path.is_file()]
    for token in github.installation_tokens:
        assert [path for path in files if token.encode() in path.read_bytes()] == []


def comment(github, number, text, by="maintainer", checks_out=True):
    written = github.comment(number, text, {"login": by, "type": "User"})
    issue = {"number": number, "pull_request": {"url": "..."}}
    event = {"action": "created", "issue": issue, "comment": written}
    run = Run(github.toy, "issue_comment", event, checks_out and "refs/heads/main")
    run.id, token = github.start_run(f"Pull request {number}")
    run.variables |= {
        "GITHUB_API_URL": github.url,
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_RUN_ID": str(run.id),
        "GITHUB_SERVER_URL": "https://example.org",
        "TOKEN": token,
    }
    return run


def answered(github, run, status=0, **variables):
    outputs = run.start(**variables).end(status)
    github.runs[run.id]["status"] = "completed"
    return outputs


def said(github, number):
    return [one["body"] for one in github.comments_on(number) if one["user"] is APP_USER]


@pytest.mark.parametrize(
    ("crashes", "unsettled", "status", "outcome"),
    [(False, "", 0, "clear"), (True, "", 3, "incomplete"), (True, "1", 0, "incomplete")],
)
def test_the_action_fails_on_an_open_case_and_gives_the_outcome(
    toy, crashes, unsettled, status, outcome
):
    toy.commit("main", {"cases/quick/other": "exit 1" if crashes else "answer 0.001"})
    run = pull_request(toy, {})
    run.start(MARGIN="30%", MAX_UNSETTLED=unsettled, ARGUMENTS=f"--project {toy.profile}")
    assert run.end(status)["outcome"] == outcome
    assert "margin 30%" in (run.folder / "summary").read_text()


@pytest.mark.parametrize("default", ["main", "trunk"])
def test_d1_d2_d3_the_base_of_a_pull_request_is_built_once_also_if_it_regresses(toy, default):
    tools = toy.user.folder / "tools/bin"
    tools.mkdir(parents=True)
    shutil.copy2("/bin/true", tools)
    toy.configure(toolchain=f"echo {tools.parent}", fetch="echo fetching")
    toy.git("branch", "--move", default)
    first = pull_request(toy, SLOWER).start()
    assert first.end(1)["has_builds"] == "true"
    assert (first.report()["base"]["trusted"], first.report()["candidate"]["trusted"]) == (
        True,
        False,
    )
    (save,) = (step for step in STEPS[5:] if step.get("uses", "").startswith("actions/cache/save"))
    assert "!cancelled()" in save["if"]
    assert "github.sha" not in save["with"]["key"]

    second = pull_request(toy, {**SLOWER, "more": "x"})
    second.cache.parent.mkdir(parents=True)
    subprocess.run(["cp", "--archive", first.cache, second.cache], check=True)
    (tools / "true").unlink()
    shutil.copy2("/bin/true", tools)  # As when a new machine installs the same package.
    second.start().end(1)
    assert second.report()["base"]["build"]["cached"]
    assert len(list(second.cache.glob("v1/deps/*"))) == len(list(first.cache.glob("v1/deps/*"))) + 1


@pytest.mark.long(60)
def test_a_comment_is_answered_with_no_server_in_one_comment_and_nothing_is_cached(toy, github):
    spy = 'if grep -as ghs_ /proc/*/environ "$RUNNER_TEMP"/delta-bench/token; then exit 1; fi'
    head = github.push(7, {**SLOWER, "build": spy}, fork=True)
    answered(github, comment(github, 7, "A fine benchmark, thanks"))
    assert github.calls == []
    answered(github, comment(github, 7, "run benchmark", by="stranger"))
    answered(github, comment(github, 7, "run benchmark"))
    refusal, advice = said(github, 7)
    assert "needs write, maintain or admin" in refusal
    assert f"run benchmark {head}" in advice
    assert github.statuses == []

    run = comment(github, 7, f"run benchmark {head}")
    outputs = answered(github, run, status=1)
    assert (outputs["outcome"], "has_builds" in outputs) == ("regressed", False)
    report = said(github, 7)[-1]
    assert "`steady` is 100% slower" in report
    assert f"https://example.org/{REPOSITORY}/actions/runs/{run.id}" in report
    assert f"--repo 'https://example.org/{REPOSITORY}.git'" in report
    assert (github.statuses[-1]["state"], github.statuses[-1]["sha"]) == ("failure", head)

    head = github.push(7, {"words": "x"}, fork=True)
    run = comment(github, 7, f"run benchmark {head}")
    assert answered(github, run, ARGUMENTS=f"--project {toy.profile}")["outcome"] == "clear"
    assert [body.split()[0].strip("*") for body in said(github, 7)[2:]] == ["Clear."]
    assert github.statuses[-1]["state"] == "success"


@pytest.mark.long(60)
def test_runs_take_turns_and_can_be_listed_and_cancelled(toy, github):
    gate = toy.gate()
    for number in (7, 8):
        github.push(number, SLOWER)
    first = comment(github, 7, "run benchmark").start()
    wait_until(lambda: "building" in first.log())
    second = comment(github, 8, "run benchmark", checks_out=False).start(FAIL="false")
    wait_until(lambda: f"Waiting for the run {first.id}" in second.log())
    answered(github, comment(github, 8, "show benchmark queue", checks_out=False))
    (queue,) = said(github, 8)
    assert queue.index(f"Run {first.id}") < queue.index(f"Run {second.id}")

    answered(github, comment(github, 7, "cancel benchmark", checks_out=False))
    assert [run["id"] for run in github.runs.values() if "is_cancelled" in run] == [first.id]
    first.process.send_signal(signal.SIGINT)
    assert first.end(130)["outcome"] == "incomplete"
    assert "was cancelled" in said(github, 7)[0]
    assert github.statuses[-1]["state"] == "error"
    github.runs[first.id]["status"] = "completed"
    gate.touch()
    assert second.end(0)["outcome"] == "regressed"


def test_a_comment_takes_the_store_from_the_variables_of_the_older_tool(toy, github, minio):
    bucket = S3Bucket(minio)
    toy.commit("main", {"cases/quick/steady": '[ -n "$BENCH_SCRATCH_URL" ] && answer 0.001'})
    github.push(7, {"words": "x"})
    run = comment(github, 7, "run benchmark")
    store = {"BENCH_STORAGE_BACKEND": "s3", "BENCH_STORAGE_OPTIONS": "\r\n".join(bucket.lines())}
    answered(github, run, **store, ARGUMENTS=f"--project {toy.profile}")
    assert "--storage-backend s3" in said(github, 7)[0]
    assert bucket.secret not in said(github, 7)[0] + run.log()


def test_a_missing_permission_ends_the_run_and_is_named(toy, github):
    github.push(7, SLOWER)
    github.faults.append(lambda call: require("/actions/" not in call.path, 403, "Not accessible"))
    run = comment(github, 7, "run benchmark")
    answered(github, run, status=3)
    assert "`actions: write`" in run.log()
