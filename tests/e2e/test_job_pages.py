"""What regressed, where a job is, and what is wrong with the service, in real Chromium.

A number such as P4 names the fault of the pages that the test holds shut.
"""

import json
import re

import pytest
from browsing import HOSTILE, PHONE, assert_fits_a_phone_in_light_and_dark
from github_site import SLOWER
from playwright.sync_api import expect
from result_files import write_result
from toy_project import wait_until

pytestmark = pytest.mark.xdist_group("browser")


def test_p1_p5_a_live_page_shows_progress_and_verdicts_whatever_is_focused_or_selected(site, page):
    toy = site.toy
    gate = toy.user.folder / "gate"
    gate.mkdir()
    affected = {"suite": "quick", "paths": ["cases/quick/steady"]}
    catalog = [json.dumps({**affected, "case": name}) for name in ("steady", "second")]
    (toy.user.folder / "cases.jsonl").write_text("\n".join(catalog))
    toy.configure(toolchain=f"echo {gate}", catalog="cases.jsonl")
    waits = f"until [ -e {gate}/open ]; do sleep 0.1; done; answer 0.001"
    toy.commit("main", {"cases/quick/waits": waits, "cases/quick/second": "answer 0.001"})
    toy.commit("x", {**SLOWER, "cases/quick/second": "answer 0.0015"})
    site.start_controller()
    first = site.json("compare", "main", "x", "--affected", "--detach")["job"]
    second = site.submit("--case=steady")
    page.goto(f"http://{site.http}/jobs/{second}")
    expect(page.locator("#progress")).to_contain_text("It is in place 2. It can't start, because")

    page.goto(f"http://{site.http}/jobs/{first}")
    site.add_runner("r1").start()
    expect(page.locator("#progress")).to_contain_text(re.compile("On r1.*2/3 cases done"))
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "2")
    expect(page.locator("#findings")).to_contain_text("steady is 100% slower")
    expect(page.locator("#cases h2")).to_have_text("2 cases settled so far")
    page.get_by_role("searchbox").fill("ste")
    page.locator("#facts p").first.select_text()
    (gate / "open").touch()
    expect(page.locator("h1")).to_contain_text("Regressed. steady")
    expect(page.locator("#cases h2")).to_have_text("3 cases")
    expect(page.get_by_role("searchbox")).to_have_value("ste")
    expect(page.locator("#progress")).to_be_empty()
    assert "Job 1" in page.evaluate("getSelection().toString()")


@pytest.mark.long(60)
def test_p4_p10_the_first_screen_has_every_regression_of_every_kind(site, page):
    toy = site.toy
    quiet = {f"cases/quick/quiet_{number}": "answer 0.001" for number in range(8)}
    kinds = {
        f"cases/quick/{name}": "answer 0.001" for name in ("hungry", "wrong", "crashes", "gone")
    }
    counts = "answer 0.001 rows '{{\"files\": {}}}'".format
    listed = {"listed/scans": '"costs": ["files"]', "cases/quick/scans": counts(2)}
    toy.commit("main", {**quiet, **kinds, **listed})
    changes = {
        "cases/quick/hungry": 'held=$(head -c 9000000 /dev/zero | tr "\\0" x); answer 0.001',
        "cases/quick/wrong": "answer 0.001 other",
        "cases/quick/crashes": "exit 3",
        "cases/quick/gone": None,
        "cases/quick/scans": counts(8),
        "cases/quick/steady": "answer 0.0005",
    }
    toy.commit("x", changes)
    site.start_controller().add_runner("r1").start()
    site.json("compare", "main", "x", "--max-pairs=8")
    site.run("annotate", "1", HOSTILE)

    page.set_viewport_size(PHONE)
    page.goto(f"http://{site.http}/jobs/1")
    for name, text in {
        "hungry": r"uses [\d.]+ times .*memory\s+memory [\d.]+x\.\.[\d.]+x",
        "wrong": "gives a different result",
        "crashes": "fails on the candidate",
        "gone": "was removed",
        "scans": r"takes files from 2 to 8\s+files \+300%\.\.\+300%",
    }.items():
        finding = page.locator("#findings > li", has_text=re.compile(f"{name}\\s+{text}"))
        expect(finding).to_be_in_viewport(ratio=1, timeout=1000)
    hungry = page.locator("#cases tr", has_text="hungry")
    expect(hungry).to_contain_text(
        re.compile(r"Time.*\+0.0%.*Peak memory▲ [\d.]+x worse", re.DOTALL)
    )
    facts = page.locator("#facts")
    expect(facts).to_contain_text(f"Note: {HOSTILE}")
    expect(facts).to_contain_text(re.compile(r"Submitted \d{4}-.* UTC by \w+\. It ran for \d"))
    assert_fits_a_phone_in_light_and_dark(page)

    names = page.locator("#cases tbody td:first-child")
    page.get_by_label("Which cases").select_option("regressed")
    page.get_by_label("Their order").select_option("name")
    page.get_by_role("button", name="Show").click()
    expect(names).to_have_text(["crashes", "gone", "hungry", "scans", "wrong"])
    page.goto(f"http://{site.http}/jobs/1?case=QUIET_3")
    expect(names).to_have_text(["quiet_3"])


def test_a_page_says_which_cases_are_open_and_why(site, page):
    site.toy.commit("main", {"cases/quick/crashes": "exit 1"})
    site.start_controller().add_runner("r1").start()
    site.json("compare", "main", "main", "--margin=30%")
    site.json("compare", "main", "main", "--case=steady", "--max-pairs=2")
    page.goto(f"http://{site.http}/")
    expect(page.locator("#runs tbody td:nth-child(2)")).to_contain_text(["Incomplete."] * 2)
    page.goto(f"http://{site.http}/jobs/2")
    expect(page.locator("#facts pre")).to_have_text("benchctl continue 2")
    page.goto(f"http://{site.http}/jobs/1")
    expect(page.locator("h1.incomplete")).to_contain_text("1 of 2 cases is still open")
    expect(page.locator("#cases")).to_contain_text(re.compile("Overall, time.*less than 30% worse"))
    expect(page.locator("#cases tr", has_text="crashes")).to_contain_text("open: ")
    assert_fits_a_phone_in_light_and_dark(page)
    for label, name in (("Open", "crashes"), ("Cleared", "steady")):
        page.get_by_label("Which cases").select_option(label=label)
        page.get_by_role("button", name="Show").click()
        expect(page.locator("#cases tbody td:first-child")).to_have_text([name])


def test_p6_a_stale_page_a_stuck_watcher_and_a_damaged_file_say_so(site, browser):
    toy = site.toy
    last = toy.commit("main", {"note": "x"})
    watch = {"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 1}
    site.controller.configure(watch=watch)
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: "succeeded" in site.get("/api/runs")[1])
    site.run("archive", "run", "--all")
    # Not the fixture, which takes a failed request for a fault.
    with browser.new_page(extra_http_headers=site.signed_in()) as page:
        page.goto(f"http://{site.http}/")
        alerts = page.locator("#alerts")
        expect(alerts).to_be_empty()
        toy.repo.rename(toy.user.folder / "moved")
        expect(alerts).to_contain_text("The watcher of toy has been stuck since", timeout=120_000)
        expect(alerts).to_contain_text(f"Its last commit is {last[:7]}")
        expect(alerts).to_contain_text(re.compile("Its error is: .*repo"))
        (file,) = (site.folder / "state/archive/results").rglob("*.parquet")
        file.write_bytes(b"damaged")
        expect(alerts).to_contain_text(file.name, timeout=120_000)
        site.controller.kill()
        expect(page.locator("#stale")).to_contain_text("Not updated since", timeout=120_000)
        expect(page.locator("#stale")).to_be_in_viewport()
        site.start_controller()
        expect(page.locator("#stale")).to_be_hidden(timeout=120_000)


def test_an_open_page_says_that_its_job_was_deleted(site, browser):
    site.start_controller()
    site.run("compare", "main", "main", "--detach")
    with browser.new_page(extra_http_headers=site.signed_in()) as page:
        page.goto(f"http://{site.http}/jobs/1")
        expect(page.locator("h1")).to_contain_text("is queued")
        # A refresh between the two commands would end the page's life.
        page.context.set_offline(True)
        site.run("cancel", "1")
        site.run("delete", "1")
        page.context.set_offline(False)
        expect(page.locator("h1")).to_have_text("There is nothing here", timeout=120_000)
        expect(page.locator("#stale")).to_be_hidden()
        expect(page.locator("[data-live]")).to_have_count(0)


def test_p7_p9_a_cancelled_and_a_failed_job_say_what_comes_next(bot, toy, page, postgresql):
    toy.user.env["DELTA_BENCH_DATABASE"] = postgresql.url
    head = bot.github.push(7, SLOWER)
    toy.commit("broken", {"build": "seq 1 30000; echo no such header; exit 1"})
    site = bot.start(runner=False).site
    bot.say(7, "run benchmark")
    bot.report(7, "is queued")
    page.goto(f"http://{site.http}/")
    expect(page.locator("#queue")).to_contain_text("toy, by maintainer")
    bot.say(7, "cancel benchmark")
    bot.report(7, "was cancelled")
    page.goto(f"http://{site.http}/?q=@Maintainer+%237+cancelled")
    page.get_by_role("link", name="Job 1").click()
    facts = page.locator("#facts")
    expect(facts).to_contain_text("cancelled by maintainer, in a comment on pull request 7.")
    expect(facts).to_contain_text(re.compile(r"and cancelled \d{4}-"))
    expect(facts.locator("pre")).to_contain_text(re.compile(f"benchctl compare \\w+ {head} all"))

    bot.start_runner()
    site.run("compare", "main", "broken", status=3)
    page.goto(f"http://{site.http}/jobs/2")
    expect(facts).to_contain_text("no such header")
    expect(facts).to_contain_text("To see it again on your own machine, run:")
    page.get_by_role("link", name="All of it").click()
    assert page.evaluate("document.contentType") == "text/plain"
    assert page.locator("pre").text_content() == site.log("2")
    assert "] 1\n" in site.log("2")


def test_p8_a_job_is_found_by_branch_commit_person_or_state(site, page):
    commit = site.toy.commit("feature/Needle", {"note": "x"})
    site.start_controller().add_runner("r1").start()
    site.run("watch", site.submit(candidate="feature/Needle"))
    site.run("import", *(write_result(site.user.folder, number) for number in range(70)))
    site.run("archive", "run", "--all")
    site.run("runner", "drain", "r1")
    waiting = site.submit(candidate="feature/Needle")

    def found(text):
        return [job["job"] for job in site.json("jobs", text)["jobs"]]

    owner = site.json("jobs")["jobs"][0]["owner"]
    for text in ("needle", commit[:9], owner):
        assert found(text) == [waiting, "1"]
    assert [found(text) for text in ("needle queued", "1", "%", "' OR 1=1")] == [
        [waiting],
        ["1"],
        [],
        [],
    ]
    assert "main → feature/Needle. It is queued." in " ".join(
        site.run("jobs", "queued").stdout.split()
    )
    assert "up to 8 words" in site.run("jobs", "a " * 9, status=2).stderr

    jobs = page.locator("#runs tbody td:first-child")
    page.goto(f"http://{site.http}/")
    page.get_by_label("Find a job").fill("needle")
    page.keyboard.press("Enter")
    expect(jobs).to_have_text([f"Job {waiting}", "Job 1"])
    assert_fits_a_phone_in_light_and_dark(page)
    page.goto(f"http://{site.http}/")
    for link, first in (("Older", 56), ("Older", 6), ("Newer", 56), ("Newer", 71)):
        page.get_by_role("link", name=f"{link} jobs").click()
        expect(jobs.first).to_have_text(f"Job {first}")


def test_p16_an_empty_or_unknown_page_says_where_to_go(site, browser):
    site.start_controller()
    with browser.new_context(
        java_script_enabled=False, extra_http_headers=site.signed_in()
    ) as context:
        page = context.new_page()

        def text_of(path):
            page.goto(f"http://{site.http}{path}")
            expect(page.get_by_role("link", name="History", exact=True)).to_be_visible()
            return page.locator("main").inner_text()

        assert "benchctl compare main feature/x" in text_of("/")
        assert "benchctl import" in text_of("/history")
        assert "A job with your own work" in text_of("/history")
        assert "add watch: to controller.yaml" in text_of("/changes")
        expect(page.locator("main code").first).to_have_text("benchctl compare main~ main")
        assert "There is no job 99" in text_of("/jobs/99")
        assert "benchctl bisect" in text_of("/bisections/1")
        site.run("import", write_result(site.user.folder, 1))
        assert "no more cases" in text_of("/history?offset=500")
        assert "no results as old as that" in text_of("/history?case=scan&offset=500")
        page.get_by_role("link", name="The newest results").click()
        expect(page.get_by_text("1 result, the newest first")).to_be_visible()
