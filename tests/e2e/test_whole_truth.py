"""Pages say whose they are and what they leave out, and lead on from each finding, in Chromium.

test_explain.py has the flame graphs.
"""

import itertools
import json
import re

import pytest
from browsing import PHONE, assert_fits_a_phone_in_light_and_dark, paste
from github_site import SLOWER
from playwright.sync_api import expect
from result_files import write_result
from scratch_ports import free_port
from toy_project import wait_until

pytestmark = pytest.mark.xdist_group("browser-too")
WATCH = {"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 10, "explain": False}
NUMBERS = itertools.count()


def commit(toy, microseconds, **files):
    case = {"cases/quick/steady": f"answer {microseconds}e-6", "src": str(next(NUMBERS))}
    return toy.commit("main", {**case, **files})


def described(report):
    """All that makes two jobs the same."""
    sides = [(report[side]["commit"], report[side].get("env")) for side in ("base", "candidate")]
    return report["project"], report["settings"], report.get("work"), sides


@pytest.fixture
def served(toy):
    """The address of a laptop's pages."""
    address = f"127.0.0.1:{free_port()}"
    server = toy.user.start("serve", f"--http={address}")
    assert address in server.stdout.readline()
    yield f"http://{address}"
    server.kill()


@pytest.mark.long(60)
def test_p1_a_pasted_command_runs_the_same_job(toy, page, served):
    clone = toy.user.folder / "my clone"
    toy.git("clone", "--quiet", ".", clone)
    toy.repo = clone
    gate = toy.user.folder / "gate"
    gate.mkdir()
    toy.configure(toolchain=f"echo {gate}", repository="nowhere")
    toy.git("tag", "v1")
    second, third = commit(toy, 1000), commit(toy, 1000, build=f"test -e {gate}/open || exit 1")
    own = ["--repo=my clone", "--seed=7", "--warmup=2", "--margin=20%"]
    toy.compare("v1", second, *own)
    failed = toy.compare(second, third, *own, "--case=st*", status=3)

    page.goto(f"{served}/jobs/{failed['job']}")
    expect(page.locator("#facts li").first).to_contain_text(re.compile("ended with:.+", re.DOTALL))
    command = page.locator("#facts > pre").inner_text()
    (gate / "open").touch()
    again = json.loads(paste(toy.user, command + " --format json"))
    assert described(again) == described(failed)

    toy.run("delete", again["job"])
    toy.run("delete", failed["job"])
    page.goto(f"{served}/changes")
    expect(page.locator("h1")).to_contain_text("Incomplete.")
    closed = json.loads(paste(toy.user, page.locator("#gaps pre").inner_text() + " --format json"))
    assert (closed["base"]["commit"], closed["settings"]["seed"]) == (
        second,
        failed["settings"]["seed"],
    )
    commit(toy, 1000, **{"cases/quick/added": "answer 0.001"})
    toy.run("changes", "--since=v1", "--repo=my clone")
    page.reload()
    paste(toy.user, page.locator("#closing pre").inner_text())
    page.reload()
    expect(page.locator("h1")).to_contain_text("Clear.")
    expect(page.locator("#closing")).to_have_count(0)


@pytest.mark.long(60)
def test_p1_p3_a_regression_leads_to_its_rows_history_and_bisection_and_back(toy, page, served):
    good, _, culprit, bad = (commit(toy, time) for time in (100, 100, 200, 200))
    toy.user.env["HIDDEN"] = "a value that is not stored"
    open_job = toy.compare(good, bad, "--max-pairs=2", "--env=HIDDEN")
    page.goto(f"{served}/jobs/{open_job['job']}")
    assert "Regressed." in paste(
        toy.user, page.locator("#facts > pre").inner_text() + " --max-pairs 9"
    )

    job = toy.compare(good, bad)["job"]
    page.goto(f"{served}/jobs/{job}")
    page.get_by_text("What to run next").click()
    assert culprit[:7] in paste(
        toy.user, page.locator("#findings pre", has_text="bisect").inner_text()
    )
    page.locator("#findings").get_by_role("link", name="Bisection 1").click()
    expect(page.locator("#culprit")).to_contain_text(culprit[:7])
    page.get_by_role("link", name="steady").click()
    page.locator("details").first.evaluate("one => one.open = true")
    page.get_by_role("link", name=f"Job {job}", exact=True).first.click()
    expect(page.locator("#facts")).to_contain_text(f"Job {job} of toy")

    script = toy.user.folder / "rows.py"
    script.write_text("import os\nprint('same')\nprint(os.environ['ROW'])\n")
    sides = ["--script", script, "--base-env=ROW=apple", "--candidate-env=ROW=pear"]
    page.goto(f"{served}/jobs/{toy.compare(good, good, *sides)['job']}")
    expect(page.locator("#findings")).to_contain_text(re.compile("apple.*pear", re.DOTALL))
    expect(page.locator("#facts")).to_contain_text("ROW")
    expect(page.locator("#findings").get_by_role("link", name="History")).to_have_count(0)


def test_p4_a_page_stays_with_its_project_and_offers_the_others(site, page):
    toy = site.toy
    other = toy.user.folder / "zoo.yaml"
    other.write_text(toy.profile.read_text().replace('"toy"', '"zoo"'))
    settings = site.controller.config
    settings.write_text(settings.read_text().replace('toy.yaml"]', 'toy.yaml", "../zoo.yaml"]'))
    commit(toy, 1000)
    site.start_controller().add_runner("r1").start()
    for used_last in ("toy", "zoo"):
        site.json("compare", "main~", "main", f"--project={used_last}")
        page.goto(f"http://{site.http}/changes")
        expect(page.locator("main")).to_contain_text("The branch main of toy")
    page.locator("#projects").get_by_role("link", name="zoo").click()
    expect(page.locator("main")).to_contain_text("The branch main of zoo")
    page.get_by_role("link", name="History").click()
    expect(page.locator("h1")).to_have_text("History of zoo")
    page.get_by_role("link", name="steady").click()
    expect(page.locator("section h2")).to_have_text([re.compile("^zoo, ")])
    page.goto(f"http://{site.http}/history")
    expect(page.locator("h1")).to_have_text("History of toy")


@pytest.mark.long(120)
def test_p5_the_causes_of_a_drift_add_up_or_the_rest_is_named(site, page):
    toy = site.toy
    commit(toy, 10000)
    toy.git("tag", "v1", commit(toy, 10000))
    site.controller.configure(watch={**WATCH, "bisect": True, "max_behind": 20})
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: "succeeded" in site.get("/api/runs")[1])
    for step in range(1, 11):
        commit(toy, round(10000 * 1.02**step))

    def is_settled():
        moves = json.loads(site.get("/api/moves")[1])
        is_idle = json.loads(site.get("/api/queue")[1])["jobs"] == []
        return moves["commits"] == 10 and not moves["gaps"] and is_idle and moves

    wait_until(lambda: site.json("changes")["changes"])
    total = wait_until(is_settled)["cases"][0]["time"]
    named = total["rest"] or 1
    for cause in total["causes"]:
        named *= cause["ratio"]
    assert named == pytest.approx(1.02**10, abs=0.025)
    page.goto(f"http://{site.http}/changes")
    expect(page.locator("#moves")).to_contain_text("+22% worse")
    if total["rest"]:
        expect(page.locator("#moves")).to_contain_text("each too small for a verdict")
    for span in page.locator(".group", has_text="From ").all():
        expect(span).not_to_contain_text(re.compile(r"Change \d+ files|a step"))


def test_p6_new_and_removed_cases_and_a_broken_head_are_named(site, page):
    toy = site.toy
    # A shell's memory is too noisy for a chain of three to rule out the margin.
    timed_only = dict.fromkeys(["listed/steady", "listed/added"], '"memory": false')
    first = commit(toy, 1000, **timed_only, **{"cases/quick/flaky": "answer 0.001"})
    toy.git("tag", "v1")
    breaks = commit(toy, 1000, **{"cases/quick/flaky": "exit 1"})
    swaps = commit(toy, 1000, **{"cases/quick/flaky": None, "cases/quick/added": "answer 0.001"})
    head = commit(toy, 1000)
    site.start_controller().add_runner("r1").start()
    for base, candidate in itertools.pairwise([first, breaks, swaps, head]):
        site.json("compare", base, candidate, "--margin=5%")
    page.goto(f"http://{site.http}/changes")
    expect(page.locator("h1")).to_contain_text("Clear. From v1")
    expect(page.locator("h1")).to_contain_text("none of 2 cases")
    expect(page.locator("#moves tr", has_text="added")).to_contain_text(f"new since {swaps[:7]}")
    expect(page.locator("#moves tr", has_text="flaky")).to_have_text(
        re.compile(r"flaky\s*removed\s*$")
    )
    expect(page.locator("#gaps")).to_be_empty()
    page.get_by_role("link", name="History").click()
    expect(page.locator(".row", has_text="flaky")).to_contain_text("removed")

    broken = commit(toy, 1000, build="exit 1")
    job = site.json("compare", head, broken, status=3)["job"]
    page.goto(f"http://{site.http}/changes")
    expect(page.locator("h1")).to_contain_text(f"Incomplete. main does not build at {broken[:7]}")
    expect(page.locator("pre")).to_have_count(0)
    page.get_by_role("link", name=f"Job {job}").click()
    expect(page.locator("h1")).to_contain_text("failed")
    assert "does not build" in site.run("changes", "--since=v1", "--ci", status=3).stdout


@pytest.mark.long(60)
def test_p7_only_releases_start_a_span_and_only_its_change_points_are_listed(site, page):
    toy = site.toy
    commit(toy, 100)
    toy.git("tag", "v1.0", before := commit(toy, 100))
    site.controller.configure(watch=WATCH)
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: "succeeded" in site.get("/api/runs")[1])
    toy.git("tag", "nightly-2026.01.02", step := commit(toy, 150))
    (change,) = wait_until(lambda: site.json("changes")["changes"])
    commit(toy, 150)
    wait_until(lambda: json.loads(site.get("/api/moves")[1])["commits"] == 2)

    def points(query=""):
        page.goto(f"http://{site.http}/changes{query}")
        return page.locator(".group")

    expect(points()).to_contain_text(step[:7])
    expect(page.locator("h1")).to_contain_text("From v1.0 to")
    expect(points("?since=nightly-2026.01.02")).to_have_count(0)
    expect(page.locator("main")).to_contain_text("Left out: 1 change point of other commits")

    jobs = [
        run["job"] for run in json.loads(site.get("/api/runs")[1])["runs"] if run["regressions"]
    ]
    assert change["job"] in jobs
    for job in jobs:
        site.run("annotate", job, "--case=steady", "--exclude")
    site.run("archive", "run", "--all")
    assert site.json("changes")["changes"] == []
    expect(points()).to_have_count(0)
    expect(page.locator("h1")).to_contain_text("Incomplete.")
    history = site.json("history", "steady")
    assert sorted(history["excluded_jobs"]) == sorted(jobs)
    assert not {point["job"] for line in history["lines"] for point in line["points"]} & {*jobs}
    assert (
        "Did you mean"
        in site.run("annotate", jobs[0], "--case=stedy", "--include", status=2).stderr
    )
    for job in jobs:
        site.run("annotate", job, "--case=steady", "--include")
    expect(points()).to_have_count(1)
    expect(page.locator("h1")).to_contain_text("Regressed.")

    toy.git("reset", "--hard", before)
    commit(toy, 100)
    wait_until(lambda: json.loads(site.get("/api/moves")[1])["commits"] == 1)
    expect(points()).to_have_count(0)
    page.goto(f"http://{site.http}/")
    expect(page.locator(".group")).to_have_count(0)


def test_p7_the_profile_says_which_tags_are_releases(toy):
    toy.configure(release_tags=["stable-*"])
    for tag in ("stable-a", "v2.0", "head"):
        toy.git("tag", tag, commit(toy, 100))
    assert toy.json("changes", "--until=main")["since"]["tag"] == "stable-a"


def test_p8_a_sweep_names_its_steps_and_links_to_its_jobs_and_back(site, page):
    for tag, time in zip("abcd", (16000, 10000, 16000, 16000), strict=True):
        site.toy.git("tag", tag, commit(site.toy, time))
    site.start_controller().add_runner("r1").start()
    assert "steady is 60% slower from b to c." in site.run("sweep", *"abcd").stdout
    page.goto(f"http://{site.http}/jobs/2")
    page.get_by_role("link", name="a sweep").click()
    steps = page.locator("h2:text('Steps between neighbours') + ul li")
    expect(steps).to_have_text(
        [re.compile("faster from a to b"), re.compile("60% slower from b to c")]
    )
    colour = "cell => getComputedStyle(cell).color"
    better, same = (page.locator("td", has_text=word).first for word in ("better", "0%"))
    assert better.evaluate(colour) != same.evaluate(colour)
    assert_fits_a_phone_in_light_and_dark(page)
    page.locator("#jobs").get_by_role("link", name="Job 3").click()
    expect(page.locator("#facts")).to_contain_text("Job 3 of toy: a")


@pytest.mark.long(90)
def test_p9_a_long_series_is_one_plot_whose_steps_all_have_a_label(site, page):
    toy = site.toy
    commit(toy, 100)
    commit(toy, 100)
    site.controller.configure(watch={**WATCH, "max_behind": 20})
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: "succeeded" in site.get("/api/runs")[1])
    for time in (150, 150, 150, 150, 225, 225, 225, 225, 300):
        commit(toy, time)
    wait_until(lambda: len(site.json("changes")["changes"]) == 3)
    page.set_viewport_size(PHONE)
    for rest in ("", "&offset=4"):
        page.goto(f"http://{site.http}/history?case=steady&limit=4{rest}")
        expect(page.locator(".total").first).to_contain_text("+200%")
        expect(page.locator("tbody tr")).to_have_count(4)
    expect(page.locator(".steps").first.locator("a")).to_have_text(
        [re.compile(rf"▲ \+{size}% at ") for size in (33, 50, 50)]
    )
    labels = page.locator("svg").first.locator("text.flag").filter(has_text=re.compile("."))
    boxes = sorted((label.bounding_box() for label in labels.all()), key=lambda box: box["x"])
    assert all(a["x"] + a["width"] <= b["x"] for a, b in itertools.pairwise(boxes))
    assert sum(int(text[0]) if "steps" in text else 1 for text in labels.all_text_contents()) == 3

    for number in range(470):
        write_result(site.folder / "old", number, {"long": [10.0 + 5 * (number >= 100)]})
    site.run("import", site.folder / "old")
    page.goto(f"http://{site.http}/history?case=long")
    expect(page.locator("svg").first.locator("circle")).to_have_count(470)
    expect(page.locator("tbody tr")).to_have_count(300)


def test_releases_are_plotted_and_bisected_by_their_versions(toy, page, served):
    time = 'case $BENCH_VERSION in 1.0) echo "answer 0.001" ;; *) echo "answer 0.002" ;; esac'
    toy.publish("1.0 1.1 1.2", time)
    toy.run("bisect", "v:1.0", "v:1.2", "--case=steady", "--measure=time")
    page.goto(f"{served}/bisections/1")
    expect(page.locator("h1")).to_contain_text("v:1.1 is the first bad one")
    expect(page.locator("#culprit")).to_be_empty()
    page.get_by_role("link", name="steady").click()
    axis = page.locator("svg").first.locator("text[y='190']")
    expect(axis).to_have_text(["1.2", "1.1", "1.0"])


def test_p10_a_long_remark_leaves_the_names_their_column(toy, page, served):
    cost = "bytes_written_by_all_of_the_writers_of_this_table"
    counts = "answer 0.001 rows '{{\"{}\": {}}}'".format
    listed = {"listed/steady": f'"costs": ["{cost}"]'}
    toy.commit("main", {**listed, "cases/quick/steady": counts(cost, 196660500)})
    toy.commit("more", {"cases/quick/steady": counts(cost, 196660599)})
    toy.glance("main", "more")
    page.goto(f"{served}/jobs/1")
    cells = page.locator("#cases tbody td")
    expect(cells.last).to_contain_text(cost)
    for width in (820, 1100):
        page.set_viewport_size({"width": width, "height": 800})
        assert cells.first.bounding_box()["width"] > 200
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_p10_small_things_are_as_a_user_expects(site, page):
    toy = site.toy
    toy.commit("main", {"cases/quick/a_calm_one": "answer 0.001", "cases/quick/broken": "exit 1"})
    toy.commit("1234", SLOWER)
    site.start_controller().add_runner("r1").start()
    site.json("compare", "main", "1234")
    page.goto(f"http://{site.http}/?q=1234")
    page.get_by_role("link", name="Job 1").click()
    page.set_viewport_size(PHONE)
    time, memory = (page.locator("#cases tbody td").nth(n).bounding_box() for n in (1, 2))
    assert (time["y"], time["width"]) == (memory["y"], pytest.approx(memory["width"], abs=1))
    names = page.locator("#cases tbody tr:visible td:first-child")
    page.goto(f"http://{site.http}/jobs/1?show=inconclusive")
    expect(names).to_have_text(["broken"])

    saved = toy.user.folder / "report.html"
    saved.write_text(site.run("report", "1", "--format=html").stdout)
    page.goto(saved.as_uri())
    expect(names).to_have_text(["steady", "broken", "a_calm_one"])
    page.get_by_label("Their order").select_option("name")
    expect(names).to_have_text(["a_calm_one", "broken", "steady"])
    page.get_by_label("Which cases").select_option("regressed")
    expect(names).to_have_text(["steady"])
    page.get_by_label("Which cases").select_option("")
    page.get_by_label("Part of a name").fill("CALM")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["a_calm_one"])


def test_p10_a_typo_keeps_the_form_and_a_stranger_is_told_how_to_sign_in(site, browser):
    """Without the fixture `page`, which takes a 404 or a 401 for a fault."""
    site.toy.git("tag", "v1")
    commit(site.toy, 1000)
    site.start_controller().submit()
    page = browser.new_page(http_credentials={"username": "", "password": site.token})
    page.goto(f"http://{site.http}/changes?since=v11")
    expect(page.get_by_role("alert").filter(has_text="v11")).to_contain_text("Did you mean 'v1'")
    page.get_by_label("Since").fill("v1")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("From v1 to")
    stranger = browser.new_page(http_credentials={"username": "", "password": "wrong"})
    stranger.goto(f"http://{site.http}/")
    expect(stranger.locator("main")).to_contain_text("give it as the password")
