"""Files that stay with a job, and the room that the volume has for them."""

import json
import os
import re
import shutil
from urllib.parse import quote

import pytest
from installation import Installation
from result_files import write_result
from toy_project import wait_until

PAGE = "<script>alert(1)</script><img src=x onerror=alert(2)>"
NAME = "plan 100% <é>.html"


def files_in(site):
    return [path for path in site.folder.glob("state/artifacts/**/*") if path.is_file()]


@pytest.fixture
def attached(site):
    site.start_controller().run("import", write_result(site.folder, 1))
    (site.user.folder / NAME).write_text(PAGE)
    site.run("attach", "1", NAME)
    return f"/jobs/1/files/{quote(NAME)}"


def test_an_attachment_outlasts_archiving_and_a_restore_and_goes_with_its_job(site, attached):
    site.run("attach", "1", NAME)
    site.run("archive", "run", "--all")
    (listed,) = site.json("report", "1")["attachments"]
    assert (listed["name"], listed["bytes"], site.get(attached)) == (NAME, len(PAGE), (200, PAGE))

    site.run("backup", "saved")
    other = Installation(site.toy, name="other").start_controller()
    other.run("restore", "saved")
    assert other.get(attached) == (200, PAGE)

    (file,) = files_in(site)
    file.write_text("rotten")
    assert site.get(attached)[0] == 503
    assert "is damaged" in site.run("backup", "lacking", status=3).stderr
    site.run("archive", "mend", "saved")
    assert site.get(attached) == (200, PAGE)

    site.run("delete", "1")
    assert (site.get(attached)[0], files_in(site)) == (404, [])
    assert "deleted" in site.run("attach", "1", NAME, status=2).stderr


def test_what_cannot_be_attached_is_refused_with_the_reason(site, attached):
    folder = site.user.folder
    (folder / "other").write_text("other")
    (folder / "empty").touch()
    (folder / "large").write_bytes(bytes(12 * 2**20 + 1))
    for arguments, words in [
        (["1", "other", "--name", NAME], "another file named"),
        (["1", "other", "--name", "../x"], "no slash"),
        (["1", "empty"], "is empty"),
        (["1", "large"], "12"),
        (["1", "missing"], "missing"),
        (["9", "other"], "no job 9"),
    ]:
        assert words in site.run("attach", *arguments, status=2).stderr
    site.run("attach", "1", "other", "--name", "log")
    assert (site.get("/jobs/1/files/log"), site.get(attached)[1]) == ((200, "other"), PAGE)
    assert site.get("/jobs/1/files/..%2F..%2Fbench.db")[0] == 404


@pytest.mark.xdist_group("browser")
def test_a_browser_saves_an_attachment_and_runs_nothing(site, attached, page):
    page.goto(f"http://{site.http}/jobs/1")
    with page.expect_download() as saving:
        page.get_by_role("link", name=NAME).click()
    assert saving.value.path().read_text() == PAGE
    headers = page.request.get(f"http://{site.http}{attached}", headers=site.signed_in()).headers
    assert headers["content-security-policy"].startswith("sandbox;")


def test_the_volumes_capacity_shows_and_the_archive_follows_the_machines_size(site):
    site.start_controller().run("import", write_result(site.folder, 1))
    total = shutil.disk_usage(site.folder).total
    storage = json.loads(site.get("/api/storage")[1])
    assert 0 < storage["volume_free_bytes"] <= storage["volume_bytes"] == total
    assert "Its volume has" in site.get("/storage")[1]
    gauge = wait_until(
        lambda: re.search(r"^\w+_volume_bytes ([1-9]\S*)", site.get("/metrics")[1], re.M)
    )
    assert float(gauge[1]) == pytest.approx(total)

    def budget():
        settings = "SELECT current_setting('threads') t, current_setting('memory_limit') m"
        threads, memory = (
            site.run("query", settings, "--format=csv").stdout.split("\n")[1].split(",")
        )
        amount, unit = memory.split()
        return int(threads), float(amount) * {"MiB": 2**20, "GiB": 2**30}[unit]

    threads, memory = budget()
    assert 1 <= threads <= os.cpu_count()
    assert 0.2e9 < memory <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 4
    site.controller.kill()
    site.controller.configure(archive_threads=7, archive_memory_gb=0.3)
    site.start_controller()
    threads, less = budget()
    assert (threads, less <= 0.3e9 < memory) == (7, True)
