"""`benchctl verify`, against changes made straight in the database."""

import base64
import random
import sqlite3
from contextlib import closing

import pytest
from installation import Installation
from toy_project import DATA


def sql(file, statement, *values):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement, values).fetchall()


def test_a_remote_result_verifies_against_its_own_ca_alone(site):
    commit = site.toy.commit("x", {"note": "x"})
    site.start_controller().add_runner("r1").start()
    report = site.json("compare", "main", "x", "--max-pairs=2")
    verified = site.json("verify", report["job"])
    assert (verified["verified"], verified["runner"]) == (True, "r1")
    digest = report["candidate"]["build"]["digest"]
    assert verified["candidate"] == {"ref": "x", "commit": commit, "build": digest}
    assert digest != report["base"]["build"]["digest"]

    other = Installation(site.toy, name="other")
    refused = site.run("verify", report["job"], "--ca", other.folder / "ca.crt", status=3)
    assert "not from this CA" in refused.stderr
    sql(
        site.folder / "state/bench.db",
        """UPDATE reports SET body = replace(body, '"r1"', '"r2"')""",
    )
    assert "'r1' signed it" in site.run("verify", report["job"], status=3).stderr


def test_a_failed_job_is_signed_and_an_unfinished_one_is_not(site):
    site.toy.commit("main", {"build": "exit 1"})
    job = site.start_controller().submit()
    assert "has no signature" in site.run("verify", job, status=3).stderr
    site.add_runner("r1").start()
    site.run("watch", job, status=3)
    site.run("verify", job)


def test_one_changed_byte_in_any_event_or_a_lost_event_fails(toy):
    toy.glance("main", "main")
    file = toy.user.home / "state/bench.db"
    events = sql(file, "SELECT sequence, body FROM events WHERE kind != 'log'")
    assert len(events) > 8
    draw = random.Random(5)
    for sequence, body in events:
        changed = bytearray(base64.b64decode(body))
        changed[draw.randrange(len(changed))] ^= 1
        update = "UPDATE events SET body = ? WHERE sequence = ?"
        sql(file, update, base64.b64encode(changed).decode(), sequence)
        toy.run("verify", "1", status=3)
        sql(file, update, body, sequence)
    toy.run("verify", "1")
    sql(file, "DELETE FROM events WHERE sequence = ?", events[-3][0])
    assert "not what was signed" in toy.run("verify", "1", status=3).stderr


@pytest.mark.parametrize("part", ["commit", "digest", "verdict", "check", "time"])
def test_a_changed_report_fails(toy, part):
    toy.commit("slow", {"cases/quick/steady": "answer 0.002"})
    report = toy.compare("main", "slow", "--max-pairs=10")
    commit, digest = report["candidate"]["commit"], report["candidate"]["build"]["digest"]
    change = {
        "commit": (commit, commit[:-1] + "x"),
        "digest": (digest, digest[:-1] + "x"),
        "verdict": ("WORSE", "SAME"),
        "check": ('"passed":true', '"passed":false'),
        "time": ('"candidate":0.002', '"candidate":0.001'),
    }[part]
    toy.run("verify", "1")
    sql(toy.user.home / "state/bench.db", "UPDATE reports SET body = replace(body, ?, ?)", *change)
    assert "does not verify" in toy.run("verify", "1", status=3).stderr


def test_a_result_with_a_signature_of_version_1_still_verifies(user):
    (user.home / "state").mkdir(parents=True)
    with closing(sqlite3.connect(user.home / "state/bench.db")) as database:
        database.executescript((DATA / "signature-1/database.sql").read_text())
    assert user.json("verify", "1", "--ca", DATA / "signature-1/ca.crt")["verified"]
