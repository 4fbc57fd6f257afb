"""What a release stored still opens, and what was written against it still works.

record_release.py made the data. A failure here is a broken promise: mend the code, not the data.
"""

import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
import release_interface as interface
from buckets import S3Bucket
from installation import Installation
from toy_project import BUILD, DATA, ROOT, by_name, wait_until

PROGRAMS = BUILD / "bin"
# The archive's status has these from where and when the test runs.
VOLATILE = ("/output/folder", "/output/maintained_at", "/output/due_at")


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
    assert_kept(recorded, {line: ask(asker, line) for line in recorded}, **options)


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
    assert_same_answers(site.start_controller(), release, "results")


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
    # Its peak memory means something else than it did under rule 1.
    for line in toy.json("history", "steady", "--untrusted")["lines"]:
        for job in {point["job"] for point in line["points"]} - {"6"}:  # That one was imported.
            assert line["memory_is_of_work"] == (toy.json("report", job)["rule"] > 1), job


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


def test_the_schemas_keep_every_field_value_and_method(release):
    assert_kept(read(release, "schemas"), interface.schemas(ROOT))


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


@pytest.fixture(scope="session")
def released():
    """The folder of the release's own programs."""
    return Path(subprocess.check_output([ROOT / "scripts/released-programs"], text=True).strip())


@pytest.mark.long(300)
@pytest.mark.xdist_group("released")  # Only one worker waits for their first build.
@pytest.mark.parametrize(
    ("benchctl", "agent"),
    [("released", "released"), ("current", "released"), ("released", "current")],
)
def test_released_programs_work_with_a_new_controller(toy, released, benchctl, agent):
    folders = {"released": released, "current": PROGRAMS}
    toy.commit("slow", {"cases/quick/steady": "answer 0.002"})
    # The release makes the CA, the certificates and the settings files, as before an upgrade.
    toy.user.command = [released / "benchctl"]
    site = Installation(toy)
    runner = site.add_runner("r1")
    runner.command[0] = folders[agent] / "bench-agent"
    toy.user.command = [folders[benchctl] / "benchctl"]
    try:
        site.start_controller()
        job = site.json("compare", "main", "slow", "--max-pairs=10", "--detach")["job"]
        assert [waiting["job"] for waiting in site.json("queue")["jobs"]] == [job]
        runner.start()
        site.run("watch", job)
        assert "building" in site.log(job)
        report = site.json("report", job, "--ci", status=1)
        (case,) = report["cases"]
        assert (case["time"]["verdict"], case["time"]["ratio"]) == ("worse", pytest.approx(2))
        assert case["memory"]["base"] > 0
        assert report.get("rule", 1) == 1
        assert any("agent is old" in text for text in report["warnings"]) == (benchctl == "current")
        assert site.json("verify", job)["runner"] == "r1"

        site.run("archive", "run", "--all")
        assert site.json("report", job, "--ci", status=1) == report
        assert site.json("verify", job)["verified"]
        (line,) = site.json("history", "steady", "--untrusted")["lines"]
        assert sorted(point["time_ms"] for point in line["points"]) == [0.001, 0.002]
        assert site.json("query", "SELECT count(*) AS jobs FROM runs") == [{"jobs": 1}]
        found = site.json(
            "bisect", "main", "slow", "--case=steady", "--max-pairs=10", "--measure=time"
        )
        assert found["first_bad"] == report["candidate"]["commit"]

        if (benchctl, agent) == ("current", "released"):
            too_new = site.submit("--env=A=1")
            site.run("watch", site.submit())
            (waiting,) = site.json("queue")["jobs"]
            assert (waiting["job"], "too old" in waiting["obstacle"]) == (too_new, True)
            site.run("cancel", too_new)

        toy.gate()
        stuck = site.submit()
        site.wait_for_build(stuck)
        site.run("cancel", stuck)
        site.run("watch", stuck, status=3)
        site.wait_for_runner("r1", "idle")
    finally:
        site.show_logs()
