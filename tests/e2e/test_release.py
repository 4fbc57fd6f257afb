"""What a release stored still opens, and what was written against it still works.

record_release.py made the data. A failure here is a broken promise: mend the code, not the data.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
import release_interface as interface
from buckets import S3Bucket
from toy_project import BUILD, DATA, ROOT, by_name, wait_until

PROGRAMS = BUILD / "bin"
# The archive's status has these from where and when the test runs.
VOLATILE = ("/output/folder", "/output/maintained_at", "/output/due_at")
# CHANGELOG.md gives the reason and the upgrade step for each.
NEW_DEFAULTS = {"--max-pairs": "100"}
# In the database, the archive or an artifact. The others only travel between the programs.
STORED = """Report Event Stacks archive.PackedJob archive.Record archive.Amendment archive.Part
    history.Watch history.Change history.Bisection github.Comment github.Order github.Errand
    github.Run github.Thread github.Reaction github.Reply github.Cursor"""


@pytest.fixture(params=sorted(DATA.glob("release-*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


def read(release, name):
    return json.loads((release / f"{name}.json").read_text())


def assert_kept(old, new, volatile=VOLATILE):
    lost = list(interface.losses(old, new, volatile))
    assert not lost, "\n".join(lost)


def assert_same_answers(asker, release, name, **options):
    recorded = read(release, name)
    ask = interface.get if name == "routes" else interface.ask
    answers = {line: ask(asker, line) for line in recorded}
    for line in answers:
        # That release gave no row, and no gap, to a case that no job of the span had compared.
        if line.startswith("changes --since"):
            output = answers[line]["output"]
            assert output["cases"].pop()["case"] == "counted"
            output["gaps"] = [gap for gap in output["gaps"] if gap["cases"] != ["counted"]]
    assert_kept(recorded, answers, **options)


def unpack(file, folder):
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", file], cwd=folder, check=True)


def unpack_project(release, toy):
    """The release's profile and harness, so that its harness protocol is held too."""
    folder = toy.user.folder
    (folder / "recorded").symlink_to(release)
    shutil.copy(release / "toy.yaml", toy.profile)
    shutil.copytree(release / "toy", folder / "toy")
    toy.git("fetch", "--update-head-ok", release / "repo.bundle", "+refs/heads/*:refs/heads/*")
    toy.git("reset", "--hard")


def unpack_state(release, state):
    shutil.copytree(release / "archive", state / "archive")
    for folder in ("mirrors", "artifacts"):
        for file in release.glob(f"{folder}.tar.gz"):
            unpack(file, state)
    with closing(sqlite3.connect(state / "bench.db")) as database, database:
        database.executescript((release / "database.sql").read_text())
        # Maintenance is long due, and would archive the hot jobs before anyone has asked.
        database.execute("UPDATE archive SET maintained_us = ?", [time.time_ns() // 1000])


@pytest.fixture
def upgraded(release, site):
    unpack_project(release, site.toy)
    unpack_state(release, site.folder / "state")
    return site


def test_an_installation_gives_the_recorded_answers(release, upgraded):
    upgraded.start_controller()
    for runner in read(release, "state")["runner list"]["output"]["runners"]:
        upgraded.add_runner(runner["name"])  # The recorded CA's key was not kept.
    for name in ("results", "state", "routes"):
        assert_same_answers(upgraded, release, name)
    assert set(read(release, "past")["metrics"]) <= set(interface.metrics(upgraded))

    assert upgraded.json("archive", "run", "--all")["hot_jobs"] == 0
    assert_same_answers(upgraded, release, "results", volatile=("audit/output/files",))


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_backup_restores(release, site, database, request):
    if database == "postgresql":
        site.controller.configure(database=request.getfixturevalue("postgresql").url)
    unpack_project(release, site.toy)
    unpack(release / "backup.tar.gz", site.user.folder)
    site.start_controller().run("restore", "backup")
    assert_same_answers(site, release, "results")


def test_a_new_controller_starts_from_the_recorded_bucket(site, minio):
    release, folder = DATA / "release-630a90b", site.user.folder
    unpack_project(release, site.toy)
    unpack(release / "bucket.tar.gz", folder)
    bucket = S3Bucket(minio)
    for file in filter(Path.is_file, (folder / "bucket").rglob("*")):
        bucket.client.fput_object(bucket.name, str(file.relative_to(folder / "bucket")), str(file))
    (folder / "passphrase").write_text(interface.PASSPHRASE)
    settings = site.controller.config.read_text()
    shutil.rmtree(site.folder)
    source = ["--from", f"s3://{bucket.name}/backups", "--passphrase-file=passphrase"]
    options = {"BENCH_STORAGE_OPTIONS": "\n".join(bucket.lines())}
    site.user.run("init", site.folder, *source, env=options)
    assert (site.folder / "ca.crt").read_text() == (release / "ca.crt").read_text()
    # The recorded settings name ports that may be taken here.
    site.controller.config.write_text(settings)
    site.env["DELTA_BENCH_CONTROLLER"] = site.grpc
    site.token = site.start_controller().json("token", "add", "upgraded")["token"]
    assert_same_answers(site, release, "results")


def test_a_bisection_goes_on_with_its_waiting_job(release, upgraded):
    past = read(release, "past")
    upgraded.env |= interface.VARIABLES
    client = upgraded.start_controller().start(*past["bisect"], "--format=json")
    # It must have joined first. After the bisection's end, it would start another.
    assert client.stderr.readline()
    upgraded.add_runner("new").start()
    found = json.loads(client.communicate(timeout=180)[0])
    assert found["jobs"][0] == past["waiting"]
    assert_kept(past["bisected"], found, volatile=("/bisection", "/jobs"))


def test_a_job_that_was_running_goes_on_even_from_its_last_attempt(release, upgraded):
    job = read(release, "past")["waiting"]
    with closing(sqlite3.connect(upgraded.folder / "state/bench.db")) as database, database:
        database.execute(
            "UPDATE jobs SET state = 'RUNNING', attempt = 3, runner = 'r1' WHERE id = ?", [job]
        )
    upgraded.start_controller().add_runner("new").start()
    report = upgraded.json("watch", job)
    assert (report["state"], report["rule"]) == ("succeeded", 3)
    assert upgraded.json("verify", job)["verified"]


@pytest.mark.parametrize("release", [DATA / "release-630a90b"])
def test_the_pages_of_hot_and_archived_jobs_lead_to_their_bisections(release, upgraded):
    past = read(release, "past")
    upgraded.start_controller()
    archived, waiting = past["bisected"]["jobs"][0], past["waiting"]
    for job, bisections in {archived: ["1"], waiting: ["2"], past["hot"]: []}.items():
        status, page = upgraded.get(f"/jobs/{job}")
        assert (status, set(re.findall(r'href="/bisections/(\d+)"', page))) == (
            200,
            set(bisections),
        )


def test_the_watcher_goes_on_from_its_last_commit(release, upgraded):
    results = read(release, "results")
    (change,) = results["changes"]["output"]["changes"]
    runs = results["query 'FROM runs ORDER BY job'"]["output"]
    skipped = [
        run["candidate_commit"] for run in runs if run["summary"].startswith("Nothing was m")
    ]
    head = upgraded.toy.commit("main", {"cases/other/added": "answer 0.001"})
    watch = {"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 1, "max_behind": 1}
    upgraded.controller.configure(watch=watch)
    upgraded.start_controller().add_runner("new").start()
    newest = f"SELECT base_commit FROM runs WHERE candidate_commit = '{head}'"
    (run,) = wait_until(lambda: upgraded.json("query", newest))
    assert run["base_commit"] == [change["to_commit"], *skipped][-1]


def test_a_new_job_runs_on_an_old_home(release, toy):
    unpack_project(release, toy)
    unpack_state(release, toy.user.home / "state")
    assert_same_answers(toy.user, release, "results")
    report = toy.compare("slow~1", "slow", "--max-pairs=10")
    assert int(report["job"]) > int(read(release, "past")["waiting"])
    assert by_name(report)["steady"]["time"]["verdict"] == "worse"
    assert toy.json("verify", report["job"])["verified"]
    # Its peak memory means something else than it did under each earlier rule.
    for line in toy.json("history", "steady", "--untrusted")["lines"]:
        for job in {point["job"] for point in line["points"]} - {"6"}:  # That one was imported.
            rule = toy.json("report", job)["rule"]
            assert (line["memory_is_of_work"], line["memory_is_marked"]) == (rule > 1, rule > 2), (
                job
            )


def test_every_command_keeps_its_flags_arguments_variables_and_defaults(release, user):
    recorded = read(release, "commands")
    current = {}
    for command in recorded:
        program, *words = command.split()
        text = interface.help_of(user, PROGRAMS / program, *words)
        # An unknown command would get its parent's help.
        assert f"Usage: {command} " in text
        current[command] = interface.syntax(text)
        for name, facts in current[command].items():
            was = recorded[command].get(name)
            if was and name in NEW_DEFAULTS:
                was["default"] = NEW_DEFAULTS[name]
            if was is None:
                assert not facts["required"], f"{command} now requires {name}"
            elif was["required"]:
                facts["required"] = True  # It may become optional.
    assert_kept(recorded, current)


def test_every_key_of_the_settings_files_is_still_known(release, site):
    agent = site.add_runner("r1")
    readers = {
        "controller": (site.controller.config, site.controller.command),
        "agent": (agent.config, agent.command),
        "operator": (site.folder / "operator.yaml", [*site.user.command, "queue"]),
        "profile": (site.toy.profile, [*site.user.command, "list", "--project=toy.yaml"]),
    }
    for place, keys in read(release, "keys").items():
        name, *section = place.split()
        file, command = readers[name]
        before = file.read_text()
        # The first unknown key is refused, so it must be the last one here.
        settings = json.dumps(dict.fromkeys([*keys, "never_a_key"], "x"))
        file.write_text(f"{before}{section[0]}: {settings}\n" if section else settings)
        env = {**site.user.env, **(site.env if name == "operator" else {})}
        done = subprocess.run(
            command, env=env, cwd=site.user.folder, capture_output=True, timeout=60, check=False
        )
        assert (done.returncode, b"never_a_key" in done.stderr) == (2, True), done.stderr
        file.write_text(before)


def stored_part(schemas):
    """The fields and values of the stored messages, and of all that those hold."""
    types = {f"bench.v1.{name}" for name in STORED.split()}
    while True:
        part = {name: facts for name, facts in schemas.items() if name.rpartition(".")[0] in types}
        held = set(re.findall(r"type_name=\.(\S+)", " ".join(part.values())))
        if held <= types:
            return part
        types |= held


def test_the_stored_messages_keep_every_field_and_value(release):
    stored = stored_part(read(release, "schemas"))
    assert {"bench.v1.Sample.elapsed_ms", "bench.v1.Submission.key"} <= set(stored)
    assert_kept(stored, interface.schemas(ROOT))


@pytest.mark.parametrize(
    "later",
    [
        {"summary": "Slow.", "cases": [{"ratio": 2.0000001, "ok": True}]},
        {"summary": "Slow.", "cases": [{"ratio": 2, "ok": 1}]},
        {"summary": "Slow.", "cases": [{"ratio": 2}]},
        {"summary": "Slow.", "cases": []},
        {"summary": None, "cases": [{"ratio": 2, "ok": True}]},
    ],
)
def test_a_changed_or_dropped_value_is_a_loss_and_a_new_key_or_wording_is_not(later):
    old = {"summary": "Slow.", "cases": [{"ratio": 2, "ok": True}]}
    assert_kept(old, {"summary": "Slower.", "cases": [{"ratio": 2.0, "ok": True, "new": 1}]})
    assert len(list(interface.losses(old, later))) == 1
