"""The pages in real Chromium."""

import json
import signal

import pytest
from browsing import HOSTILE, assert_fits_a_phone_in_light_and_dark, tab_to
from playwright.sync_api import expect
from result_files import write_result
from scratch_ports import free_port
from toy_project import wait_until


@pytest.mark.long(60)
@pytest.mark.xdist_group("browser")
def test_the_queue_and_a_job_are_live_and_text_stays_text(site, page):
    opener = site.toy.gate()
    name = HOSTILE.replace("/", " ")
    site.toy.commit("main", {f"cases/quick/{name}": "answer 0.001"})
    site.toy.commit(HOSTILE, {f"cases/quick/{name}": f'echo "{HOSTILE}</pre>" >&2; answer 0.002'})
    site.start_controller()
    page.goto(f"http://{site.http}/")
    expect(page.locator("h1")).to_have_text("The queue is empty")
    site.submit("--max-pairs=13", candidate=HOSTILE)
    site.add_runner("r1").start()
    expect(page.locator("h1")).to_have_text("Queue: 1 running, 0 waiting")
    expect(page.locator("#queue")).to_contain_text(f"main → {HOSTILE}")
    expect(page.locator("#runners")).to_contain_text("All pass")
    assert_fits_a_phone_in_light_and_dark(page)

    tab_to(page, "Job 1")
    expect(page.locator("#log")).to_contain_text("building")
    opener.touch()
    expect(page.locator("h1")).to_contain_text(f"Regressed. {name} is 100% slower")
    expect(page.locator("#log")).to_contain_text(f"{HOSTILE}</pre>")
    expect(page.get_by_text("▲ +100% worse")).to_be_visible()
    expect(page.get_by_role("img", name="samples, from 1.00 µs to 2.00 µs")).to_be_visible()
    expect(page.get_by_text("Runner: r1")).to_be_visible()
    assert_fits_a_phone_in_light_and_dark(page)
    tab_to(page, name)
    expect(page.locator("h1")).to_have_text(name)

    file = site.user.folder / "job.html"
    file.write_text(site.run("report", "1", "--format=html").stdout)
    page.goto(file.as_uri())
    expect(page.get_by_text("▲ +100% worse")).to_be_visible()
    expect(page.locator("#log")).to_contain_text(f"{HOSTILE}</pre>")
    assert page.locator("a:not([href^='#']), [src], link:not([rel=icon])").count() == 0
    assert_fits_a_phone_in_light_and_dark(page)


@pytest.mark.xdist_group("browser")
def test_a_history_shows_its_change_point_and_links_each_point(site, page):
    toy = site.toy
    toy.commit("main", {"unused": "x"})
    site.controller.configure(watch={"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 10})
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: site.get("/api/jobs/1")[0] == 200)
    toy.write({"cases/quick/steady": "answer 0.002"})
    toy.git("commit", "--all", f"--message={HOSTILE}")
    page.goto(f"http://{site.http}/")
    expect(page.locator("#changes")).to_contain_text("steady ▲ is 100% slower")
    expect(page.locator("#changes")).to_contain_text(HOSTILE)
    change = next(c for c in site.json("changes")["changes"] if c["measure"] == "time")
    site.run("expect", str(change["id"]), HOSTILE)
    site.run("archive", "run", "--all")

    tab_to(page, "Storage")
    expect(page.get_by_role("columnheader", name="Size")).to_be_visible()
    expect(page.get_by_text("Maintenance ran at")).to_be_visible()
    assert_fits_a_phone_in_light_and_dark(page)
    toy.configure(repository="https://example.org/toy.git", name="toy")
    tab_to(page, "History")
    tab_to(page, "steady")
    expect(page.locator("svg").first).to_contain_text("▲ +100% expected")
    expect(page.get_by_text(f"Expected: {HOSTILE}")).to_be_visible()
    assert (
        page.locator(f"a[href='https://example.org/toy/commit/{change['to_commit']}']").count() > 0
    )
    assert_fits_a_phone_in_light_and_dark(page)
    page.locator("svg").first.locator("a[href]").last.click()
    expect(page.locator("h1")).to_contain_text("steady is 100% slower")


@pytest.mark.xdist_group("browser")
def test_serve_shows_a_laptops_own_history(toy, page):
    toy.glance("main", "main")
    assert "loopback" in toy.run("serve", "--http=0.0.0.0:7480", status=2).stderr
    server = toy.start("serve", f"--http=127.0.0.1:{free_port()}")
    page.goto(server.stdout.readline().split()[4])
    page.get_by_role("link", name="Job 1").click()
    expect(page.get_by_role("heading", name="Samples")).to_be_visible()
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 130
    wait_until(lambda: not toy.user.processes())


def test_the_json_comes_in_pages(site):
    site.start_controller().add_runner("r1").start()
    site.run("watch", site.submit("--max-pairs=3"))
    site.run("import", *(write_result(site.user.folder, number) for number in range(5)))

    def walk(path, items, onward):
        found, rest = [], ""
        while rest is not None:
            answer = json.loads(site.get(f"{path}limit=2&{rest}")[1])
            found += items(answer)
            rest = onward(answer)
        return found

    def by(key, name):
        return lambda answer: answer[key] and f"{name}={answer[key]}"

    def by_place(answer):
        return answer["next"] and "attempt={attempt}&sequence={sequence}".format(**answer["next"])

    assert walk(
        "/api/runs?", lambda a: [r["job"] for r in a["runs"]], by("next_before", "before")
    ) == list("654321")
    assert walk("/api/cases?", lambda a: a["cases"], by("next_offset", "offset")) == [
        "merge",
        "scan",
        "steady",
    ]
    points = walk(
        "/api/history?case=scan&", lambda a: a["lines"][0]["points"], by("next_offset", "offset")
    )
    assert sorted(point["job"] for point in points) == list("23456")
    assert len(walk("/api/samples?job=1&", lambda a: a["pairs"], by_place)) == 3
    assert "".join(walk("/api/log?job=1&", lambda a: a["log"], by_place)) == site.log("1")
    site.run("runner", "drain", "r1")
    waiting = [site.submit(f"--max-pairs={pairs}") for pairs in range(1, 6)]
    jobs = walk("/api/queue?", lambda a: a["jobs"], by("next_offset", "offset"))
    assert [job["job"] for job in jobs] == waiting
    assert len(walk("/api/runners?", lambda a: a["runners"], by("next_offset", "offset"))) == 1
    assert "by its number" in site.get("/api/log")[1]
    for path, status in {
        "/api/runs?limit=0": 400,
        "/?before=x": 400,
        "/jobs/99": 404,
        "/jobs/x": 404,
        "/history?case=%00%ff'": 404,
        "/jobs/2": 200,
        "/api/changes": 200,
        "/api/runners": 200,
    }.items():
        assert site.get(path)[0] == status, path


def test_a_sweep_is_plotted_as_a_file_and_as_a_served_page(toy, site, page):
    toy.commit("main", {f"cases/quick/{HOSTILE.replace('/', ' ')}": "answer 0.001"})
    toy.commit("equal", {"other": "1"})
    toy.commit("slow", {"cases/quick/steady": "answer 0.002"})
    site.start_controller().add_runner("r1").start()
    saved = toy.user.folder / "sweep.html"
    saved.write_text(
        site.run("sweep", "main", "equal", "slow", "--max-pairs=10", "--format=html").stdout
    )
    for address in (saved.as_uri(), f"http://{site.http}/sweep?jobs=1,2"):
        page.goto(address)
        expect(page.get_by_role("cell", name="+100% worse")).to_be_visible()
        dots = page.get_by_role("img", name="Time of steady").locator("circle").all()
        first, equal, slow = (int(dot.get_attribute("cy")) for dot in dots)
        assert slow < equal == first
        assert_fits_a_phone_in_light_and_dark(page)
    assert [site.get(f"/sweep?jobs={jobs}")[0] for jobs in ("", "1,99")] == [400, 404]
