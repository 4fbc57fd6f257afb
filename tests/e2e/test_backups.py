"""Losing a file or the controller's whole machine, with scheduled backups in a real MinIO."""

import io
import json
import secrets
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest
from buckets import THEIRS, S3Bucket
from minio.credentials import AssumeRoleProvider
from result_files import write_result
from toy_project import User, wait_until

PASSPHRASE = "a passphrase of the test's"


def with_backups(site, **keys):
    (site.folder / "passphrase").write_text(PASSPHRASE + "\n")
    (site.user.folder / "kept").write_bytes(b"\xef\xbb\xbf" + PASSPHRASE.encode() + b"\r\n")
    # It replaces an earlier section, which is the file's last.
    site.controller.config.write_text(
        site.controller.config.read_text().partition("\nbackup:")[0] + "\n"
    )
    site.controller.configure(backup={"passphrase_file": "passphrase", **keys})
    return site.start_controller()


def lose_machine(site):
    site.controller.kill()
    shutil.rmtree(site.folder)


def wait_for_backups(site, count):
    """So many that began after this call."""
    sent = site.controller.log().count("sent a backup")
    wait_until(lambda: site.controller.log().count("sent a backup") > sent + count)


class Kept:
    """An installation that sends a backup each second, and keeps two."""

    def __init__(self, site, minio):
        self.site = site
        self.bucket = S3Bucket(minio)
        self.place = f"s3://{self.bucket.name}/backups"
        site.user.env["BENCH_STORAGE_OPTIONS"] = "\n".join(self.bucket.lines()[1:])
        with_backups(site, to=self.place, options=self.bucket.lines()[1:], every="1s", keep=2)

    def archive(self, *numbers, month="2025-01"):
        self.site.run(
            "import", *(write_result(self.site.user.folder, n, month=month) for n in numbers)
        )
        self.site.run("archive", "run", "--all", "--skip-damaged")

    def listed(self):
        return self.site.user.json("backup", "list", self.place)["backups"]

    def newcomer(self):
        folder = self.site.user.folder / secrets.token_hex(4)
        folder.mkdir()
        user = User(folder)
        user.env["BENCH_STORAGE_OPTIONS"] = self.site.user.env["BENCH_STORAGE_OPTIONS"]
        return user


@pytest.fixture
def kept(site, minio):
    return Kept(site, minio)


def samples(asker):
    return asker.json("query", "FROM samples ORDER BY ALL")


def test_every_job_comes_back_after_a_lost_file_has_outlasted_the_rotation(kept):
    site = kept.site
    kept.archive(1, 2)
    wait_for_backups(site, 2)
    (lost,) = site.folder.glob("state/archive/results/*/*")
    content = lost.read_bytes()
    kept.archive(3, month="2025-02")
    whole = samples(site)
    lost.unlink()
    kept.archive(4, month="2025-03")
    wait_for_backups(site, 4)
    site.controller.kill()

    listed = kept.listed()
    assert [len(backup["left_out"]) for backup in listed] == [0, 0, 1, 1]
    assert "1 file" in site.user.run("backup", "list", kept.place).stdout
    restored, earlier = kept.newcomer(), kept.newcomer()
    assert restored.json("restore", kept.place)["archived_jobs"] == 4
    everything = samples(restored)
    assert [row for row in everything if row["job"] != 4] == whole != everything
    earlier.run("restore", kept.place, "--at", listed[0]["made_at"])
    assert {1, 2} <= {row["job"] for row in samples(earlier)} <= {1, 2, 3}

    mended = site.start_controller().json("archive", "mend", kept.place)
    assert (mended["files"], lost.read_bytes(), samples(site)) == (1, content, everything)
    wait_for_backups(site, 2)
    assert [backup["left_out"] for backup in site.json("backup", "list")["backups"]] == [[], []]


def test_the_jobs_of_a_file_that_no_backup_ever_had_come_from_the_last_whole_one(kept):
    site = kept.site
    kept.archive(1)
    site.run("import", write_result(site.user.folder, 2))
    wait_for_backups(site, 1)
    whole = samples(site)
    site.controller.kill()
    settings = site.controller.config.read_text()
    with_backups(site).run("archive", "run", "--all")
    next(site.folder.glob("state/archive/records/*/*")).write_bytes(b"damaged")
    site.controller.kill()
    site.controller.config.write_text(settings)
    wait_for_backups(site.start_controller(), 2)

    assert "job" in kept.newcomer().run("restore", kept.place, status=3).stderr
    assert site.json("archive", "mend", kept.place)["jobs"] == 2
    assert samples(site) == whole


@pytest.mark.parametrize("database", ["new", "rolled back"])
def test_a_controller_that_has_lost_its_jobs_displaces_no_backup_that_has_them(kept, database):
    site, state = kept.site, kept.site.folder / "state"
    kept.archive(1)
    site.controller.kill()
    shutil.copytree(state, site.user.folder / "snapshot")
    site.start_controller()
    kept.archive(2)
    whole = samples(site)
    wait_for_backups(site, 1)
    site.controller.kill()
    last = kept.listed()[-1]
    shutil.rmtree(state)
    if database == "rolled back":
        shutil.copytree(site.user.folder / "snapshot", state)
    # Times are in whole seconds.
    wait_until(lambda: time.time() > datetime.fromisoformat(last["made_at"]).timestamp() + 1)
    wait_for_backups(site.start_controller(), 2)
    lose_machine(site)

    assert last in kept.listed()
    init = ["init", site.folder, "--from", kept.place, "--passphrase-file=kept"]
    assert "no backup is that old" in site.user.run(*init, "--at=2020-01-01", status=2).stderr
    assert "--at must be a time" in site.user.run(*init, "--at=1/2/2026", status=2).stderr
    if database == "rolled back":
        assert "goes on to job 2" in site.user.run(*init, status=2).stderr
        init += ["--at", last["made_at"][:19].replace("T", " ")]
    site.user.run(*init)
    assert samples(site.start_controller()) == whole


def test_a_backup_with_a_damaged_row_displaces_none_that_is_whole(kept):
    site = kept.site
    site.run("import", write_result(site.user.folder, 1))
    whole = samples(site)
    wait_for_backups(site, 1)
    with closing(sqlite3.connect(site.folder / "state/bench.db", timeout=60)) as database, database:
        database.execute("UPDATE packed_jobs SET body = 'damaged'")
    wait_for_backups(site, 3)
    site.controller.kill()
    restored = kept.newcomer()
    at = [backup["made_at"] for backup in kept.listed() if not backup["damage"]][-1]
    restored.run("restore", kept.place, "--at", at)
    assert samples(restored) == whole


def test_a_changed_list_of_backups_is_noticed_and_its_copy_is_used(kept):
    kept.archive(1)
    wait_for_backups(kept.site, 1)
    kept.site.controller.kill()
    client, name = kept.bucket.client, kept.bucket.name
    for key, status in {"backups/backups.json": 0, "backups/backups-copy.json": 3}.items():
        text = client.get_object(name, key).data.replace(b"bench.db", b"bench.dc")
        client.put_object(name, key, io.BytesIO(text), len(text))
        said = kept.newcomer().run("restore", kept.place, status=status).stderr
    assert "backups.json is damaged" in said


def test_temporary_keys_work_and_a_missing_right_is_named(site, minio):
    bucket = S3Bucket(minio)
    place = f"s3://{bucket.name}/backups"

    def options(*rights):
        rule = {"Effect": "Allow", "Action": rights, "Resource": [f"arn:aws:s3:::{bucket.name}*"]}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
        keys = AssumeRoleProvider(
            sts_endpoint=bucket.endpoint,
            access_key=minio.user,
            secret_key=minio.secret,
            policy=policy,
        ).retrieve()
        return [
            *bucket.lines()[1:3],
            f"AWS_ACCESS_KEY_ID={keys.access_key}",
            f"AWS_SECRET_ACCESS_KEY={keys.secret_key}",
            f"AWS_SESSION_TOKEN={keys.session_token}",
        ]

    def refusal(lines):
        env = {"BENCH_STORAGE_OPTIONS": "\n".join(lines)}
        return site.user.run("backup", "list", place, env=env, status=3).stderr

    said = refusal(options("s3:PutObject"))
    assert "403 AccessDenied" in said
    assert "s3:GetObject and s3:ListBucket" in said
    assert "AWS_SESSION_TOKEN" in refusal(options("s3:*")[:-1])
    with_backups(site, to=place, options=options("s3:GetObject", "s3:ListBucket"))
    wait_until(lambda: "needs the right s3:PutObject" in site.controller.log())
    site.controller.kill()
    with_backups(site, to=place, options=options("s3:GetObject", "s3:ListBucket", "s3:PutObject"))
    wait_until(lambda: site.json("backup", "list")["backups"])


def test_a_new_controller_from_the_bucket_knows_its_runners_results_and_revocations(
    site, minio_with_tls
):
    bucket = S3Bucket(minio_with_tls)
    place = f"s3://{bucket.name}/backups"
    site.user.env["SSL_CERT_FILE"] = str(minio_with_tls.authority)
    with_backups(site, to=place, options=bucket.lines()[1:], every="2s", keep=2)
    agent = site.add_runner("r1")
    shutil.move(agent.config.parent, site.user.folder / "r1")
    type(agent)(site.user, "bench-agent", site.user.folder / "r1/agent.yaml").start()
    site.add_runner("stolen")
    site.run("runner", "revoke", "stolen")
    report = site.json("watch", site.submit())
    site.run("archive", "run", "--all")
    wait_for_backups(site, 2)
    assert bucket.secret not in site.controller.log()
    lose_machine(site)

    def stored(name):
        return bucket.client.get_object(bucket.name, name).data

    backups = json.loads(stored("backups/backups.json"))["backups"]
    assert len(backups) == 2
    pieces = [{p["sha256"] for file in b["files"].values() for p in file} for b in backups]
    assert pieces[0] & pieces[1]
    assert len(bucket.names() - set(THEIRS)) <= len(pieces[0] | pieces[1]) + 2 + len(pieces[1])
    for secret in (b"PRIVATE KEY", bucket.secret.encode(), b"ca.key"):
        assert not any(secret in stored(name) for name in bucket.names())

    init = ["init", site.folder, "--from", place, "--passphrase-file"]
    options = {"BENCH_STORAGE_OPTIONS": "\n".join(bucket.lines())}
    assert "does not open" in site.user.run(*init, "toy.yaml", env=options, status=2).stderr
    site.user.run(*init, "kept", env=options)
    site.start_controller()
    assert site.json("report", "1") == report
    site.run("verify", "1")
    assert site.json("watch", site.submit())["runner"]["name"] == "r1"
    assert site.runners()["stolen"]["state"] == "revoked"


def test_a_backups_folder_has_the_ca_only_with_a_passphrase(site):
    site.start_controller().run("import", write_result(site.user.folder, 1))
    assert "It has no CA" in site.run("backup", "bare").stderr
    site.controller.kill()
    assert with_backups(site).run("backup", "whole").stderr == ""
    lose_machine(site)
    init = ["init", site.folder, "--passphrase-file=kept", "--from"]
    assert "`benchctl restore`" in site.user.run(*init, "bare", status=2).stderr
    site.user.run(*init, "whole")
    assert site.start_controller().json("report", "1")["cases"]
    assert not (site.folder / "backup-to-load").exists()


def test_a_backup_that_fails_shows_on_every_page(site, minio):
    with_backups(site, to="s3://missing/backups", options=S3Bucket(minio).lines()[1:])
    wait_until(lambda: "The scheduled backup failed: the store answered 404" in site.get("/")[1])
