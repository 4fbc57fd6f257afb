"""Losing the controller's whole machine, with scheduled backups in a real MinIO."""

import json
import shutil

from buckets import THEIRS, S3Bucket
from result_files import write_result
from toy_project import wait_until

PASSPHRASE = "a passphrase of the test's"


def with_backups(site, **keys):
    (site.folder / "passphrase").write_text(PASSPHRASE + "\n")
    (site.user.folder / "kept").write_bytes(b"\xef\xbb\xbf" + PASSPHRASE.encode() + b"\r\n")
    site.controller.configure(backup={"passphrase_file": "passphrase", **keys})
    return site.start_controller()


def lose_machine(site):
    site.controller.kill()
    shutil.rmtree(site.folder)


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
    sent = site.controller.log().count("sent a backup")
    wait_until(lambda: site.controller.log().count("sent a backup") >= sent + 3)
    assert bucket.secret not in site.controller.log()
    lose_machine(site)

    def stored(name):
        return bucket.client.get_object(bucket.name, name).data

    backups = json.loads(stored("backups/backups.json"))["backups"]
    assert len(backups) == 2
    pieces = [{p["sha256"] for file in b["files"].values() for p in file} for b in backups]
    assert pieces[0] & pieces[1]
    assert len(bucket.names() - set(THEIRS)) <= len(pieces[0] | pieces[1]) + 1 + len(pieces[1])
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
