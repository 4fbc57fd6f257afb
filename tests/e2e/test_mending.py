"""`archive mend` and `restore`, from a backup's folder."""

import json
import shutil

import pytest
from result_files import write_result
from toy_project import User


def archive(user, *numbers):
    user.run("import", *(write_result(user.folder, number) for number in numbers))
    user.run("archive", "run", "--all")


def files(user, kind="*"):
    return sorted(user.home.glob(f"state/archive/{kind}/*/*.parquet"))


def contents(user):
    return [
        user.json("query", f"FROM {view} ORDER BY ALL") for view in ("runs", "samples", "series")
    ]


def stranger(user):
    (user.folder / "elsewhere").mkdir()
    return User(user.folder / "elsewhere")


def test_a_whole_folder_comes_back_as_it_was(user):
    archive(user, 1, 2)
    user.run("backup", "b")
    before = {file: file.read_bytes() for file in files(user)}
    shutil.rmtree(user.home / "state/archive")
    assert user.json("archive", "mend", "b")["files"] == 4
    assert {file: file.read_bytes() for file in files(user)} == before
    assert user.json("archive", "audit")["jobs"] == 2
    assert user.run("archive", "mend", "b").stdout == "The archive is whole.\n"


@pytest.mark.parametrize("kind", ["results", "series", "*"])
def test_the_jobs_of_a_file_that_is_newer_than_the_backup_come_back(toy, kind):
    user = toy.user
    toy.glance("main", "main")
    user.run("archive", "run", "--all")
    report = toy.glance("main", "main")
    user.run("annotate", "1", "from before the backup")
    user.run("backup", "b")
    if kind != "*":
        user.run("annotate", "2", "from after it")
    user.run("archive", "run", "--all")
    before = contents(user)
    for file in files(user, kind):
        file.write_bytes(b"damaged")

    assert user.json("archive", "mend", "b")["jobs"] == 2
    assert (contents(user), user.json("report", "2")) == (before, report)
    user.run("archive", "audit")
    user.run("verify", "2")


def test_a_job_that_no_backup_has_is_given_up_only_on_request(user):
    archive(user, 1, 2)
    user.run("backup", "b")
    archive(user, 3)
    (lost,) = files(user, "results")
    lost.unlink()
    rest = files(user)
    other = stranger(user)
    archive(other, 7, 8, 9)
    other.run("backup", "b")

    assert "--give-up" in user.run("archive", "mend", "b", status=3).stderr
    refused = user.run("archive", "mend", other.folder / "b", "--give-up", status=2)
    assert "another installation" in refused.stderr
    user.run("archive", "mend", "", "--give-up", status=2)
    user.run("archive", "run", status=3)
    assert files(user) == rest
    user.run("delete", "1")
    receipt = user.json("archive", "mend", "b", "--give-up")
    assert (receipt["jobs"], receipt["jobs_given_up"]) == (1, 1)
    assert user.json("query", "SELECT job FROM runs") == [{"job": 2}]
    assert user.json("archive", "run")["pending_edits"] == 0


@pytest.mark.parametrize("kind", ["results", "*"])
def test_a_lost_file_is_no_damage_once_its_jobs_are_deleted(user, kind):
    archive(user, 1, 2)
    for file in files(user, kind):
        file.unlink()
    user.run("delete", "1")
    user.run("query", "FROM runs", status=3)
    user.run("delete", "2")
    assert user.json("query", "FROM runs") == []


def test_any_change_to_the_list_of_a_backups_files_is_noticed(user):
    archive(user, 1)
    user.run("backup", "b")
    file, other = user.folder / "b/backup.json", stranger(user)
    sound = json.loads(file.read_text())
    changes = [{"files": {"bench.db": sound["files"]["bench.db"]}}, {"left_out": ["x"]}]
    for change in [*changes, {"dataset": "0"}, {"version": 1}, {"checksum": None}]:
        file.write_text(json.dumps(sound | change))
        assert "backup.json is damaged" in other.run("restore", file.parent, status=2).stderr
    file.write_text("\ufeff" + json.dumps(dict(reversed(sound.items())), indent=8), newline="\r\n")
    other.run("restore", file.parent)


def test_a_restored_history_knows_the_branch(toy):
    toy.git("tag", "v1")
    toy.commit("main", {"note": "a second commit"})
    toy.commit("side", {"note": "off the branch"})
    toy.glance("v1", "main")
    toy.glance("main", "side")
    commands = [["history", "steady", "--untrusted"], ["changes", "--since=v1"]]
    before = [toy.user.json(*command) for command in commands]
    assert {point["is_off_branch"] for point in before[0]["lines"][0]["points"]} == {True, False}
    user = toy.user
    for _ in range(2):
        user.run("backup", "b")
        backup, user = user.folder / "b", stranger(user)
        user.run("restore", backup)
        assert [user.json(*command) for command in commands] == before
    assert user.json("verify", "1", "--ca", toy.user.folder / "b/ca.crt")["verified"]
