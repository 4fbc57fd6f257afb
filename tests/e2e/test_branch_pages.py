"""How far main has moved, since when and by which commits, in real Chromium.

A number such as P3 names the fault of the pages that the test holds shut.
"""

import itertools
import json
import re

import pytest
from browsing import HOSTILE, PHONE, assert_fits_a_phone_in_light_and_dark
from playwright.sync_api import expect
from toy_project import wait_until

pytestmark = pytest.mark.xdist_group("browser")

WATCH = {"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 10, "explain": False}


class Main:
    """Commits whose case `steady` takes so many microseconds, times the machine's slowness."""

    def __init__(self, site):
        self.site = site
        self.toy = site.toy
        self.slowness = self.toy.user.folder / "machine/slowness"
        self.slowness.parent.mkdir()
        self.slowness.write_text("1")
        self.toy.configure(toolchain=f"echo {self.slowness.parent}", inputs=["cases", "src"])
        self.numbers = itertools.count()

    def commit(self, microseconds, branch="main", **files):
        case = f'read -r slow <{self.slowness}; answer "$(({microseconds} * slow))e-6"'
        files = {"cases/quick/steady": case, "src": str(next(self.numbers)), **files}
        return self.toy.commit(branch, files)

    def compare(self, base, candidate, *flags):
        return self.site.json("compare", base, candidate, "--max-pairs=9", *flags)


@pytest.fixture
def main(site):
    return Main(site)


def heights(plot):
    return [-int(dot.get_attribute("cy")) for dot in plot.locator("circle").all()]


def open_history(site, page, rest=""):
    page.goto(f"http://{site.http}/history?case=steady{rest}")
    return page.locator("svg").first


@pytest.mark.long(60)
def test_p3_p11_p15_a_case_moves_by_paired_ratios_in_the_order_of_main(
    main, site, page, monkeypatch
):
    toy = site.toy
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-04T10:00:00Z")
    a, b, c, d, e = (main.commit(time) for time in (100, 100, 122, 122, 122))
    toy.git("tag", "--annotate", "--message=x", "v1", a)
    docs = toy.commit("main", {"README.md": "words"})
    f = main.commit(122)
    side = main.commit(300, branch="side")
    toy.git("tag", "v2", side)
    site.start_controller().add_runner("r1").start()
    for slowness, (base, candidate) in zip(
        (3, 1, 2, 5), [(docs, f), (b, c), (a, b), (d, e)], strict=True
    ):
        main.slowness.write_text(str(slowness))
        main.compare(base, candidate)
    main.compare(e, docs, "--affected")
    main.compare(f, side)

    plot = open_history(site, page)
    expect(page.locator(".total").first).to_have_text(
        re.compile(rf"\+22% \(\+21%\.\.\+23%\) from {a[:7]}\w* to {f[:7]}\w*, without 1 commit")
    )
    low, also_low, *high = heights(plot)
    assert (low == also_low < high[0], len(high), len(set(high))) == (True, 5, 1)
    expect(plot.locator(".gap")).to_have_count(1)
    expect(plot).to_contain_text("v1")
    expect(plot).to_contain_text("2026-03-04")
    expect(page.locator("tr", has_text=side[:7])).to_contain_text("not on the default branch")
    assert_fits_a_phone_in_light_and_dark(page)
    page.get_by_role("link", name="Raw values").click()
    titles = page.locator("svg").first.locator("circle title").all_text_contents()
    assert [title[:7] for title in titles] == [commit[:7] for commit in (a, b, c, d, e, docs, f)]

    page.get_by_role("link", name="Changes").click()
    expect(page.locator("h1")).to_contain_text("over 6 commits, 1 of 1 case got worse")
    expect(page.locator("#moves")).to_contain_text(
        re.compile(rf"▲ \+22% worse.*time \+22% {c[:7]}", re.DOTALL)
    )
    command = page.locator("#gaps pre").inner_text().split()
    assert_fits_a_phone_in_light_and_dark(page)
    (gap,) = site.json("changes", "--since=v1")["gaps"]
    assert (gap["from"], gap["to"], gap["command"].split()) == (c, d, command)
    site.run(*command[1:], "--max-pairs=9")
    moves = site.json("changes", "--since=v1")
    assert (moves["gaps"], moves["cases"][0]["time"]["ratio"]) == ([], pytest.approx(1.22))
    (unmoved,) = site.json("changes", "--since", c, "--until", e)["cases"]
    assert (unmoved["time"]["verdict"], unmoved["time"]["causes"]) == ("same", [])
    notes = site.run("changes", "--since=v1", "--format=markdown").stdout
    assert f"`steady` is 22% slower since `{c[:7]}" in notes
    assert f"branched off at {f}" in site.run("changes", "--since=v2", status=2).stderr
    assert "Did you mean 'v1'" in site.run("changes", "--since=v11", status=2).stderr

    toy.git("reset", "--hard", b)
    main.compare(b, main.commit(100))
    assert len(set(heights(open_history(site, page)))) == 1


@pytest.mark.parametrize("known_by", ["a job up to the tag", "an earlier job"])
def test_g5_a_case_that_was_not_compared_has_a_row_and_keeps_the_answer_open(
    main, site, page, known_by
):
    old = main.commit(100, **{"cases/quick/other": "answer 0.001"})
    earlier, tag = main.commit(100), main.commit(100)
    site.toy.git("tag", "v1", tag)
    same = main.commit(100)
    head = main.commit(100, **{"cases/quick/other": "answer 0.002"})
    site.start_controller().add_runner("r1").start()
    main.compare(old, earlier if known_by == "an earlier job" else tag)
    main.compare(tag, head, "--case=steady", "--max-pairs=50")

    moves = site.json("changes", "--since=v1", "--ci", status=3)
    cleared = {row["case"]: row["cleared"] for row in moves["cases"]}
    assert (moves["outcome"], cleared) == ("incomplete", {"steady": True, "other": False})
    site.run("changes", "--since=v1", "--ci", "--max-unsettled=1")
    page.goto(f"http://{site.http}/changes")
    expect(page.locator("h1")).to_contain_text("The answer is not known")
    expect(page.locator("#moves tr", has_text="other")).to_contain_text("not compared")
    expect(page.locator("#moves tr", has_text="other").get_by_role("link")).to_have_count(0)

    (gap,) = moves["gaps"]
    site.run(*gap["command"].split()[1:])
    assert site.json("changes", "--since=v1", "--ci", status=1)["outcome"] == "regressed"
    until_same = ("changes", "--since=v1", "--until", same, "--ci")
    main.compare(tag, same, "--max-pairs=2")
    site.run(*until_same, status=3)
    main.compare(tag, same, "--max-pairs=50")
    assert site.json(*until_same)["outcome"] == "clear"
    site.run(*until_same, "--margin=0.01%", status=3)
    assert "Add --since" in site.run("changes", "--ci", status=2).stderr


def test_g5_narrow_jobs_alone_never_clear_a_span_and_a_cost_counts(main, site):
    counts = "answer 0.001 rows '{{\"files\": {}}}'".format
    names = [{"suite": "quick", "case": name} for name in ("steady", "scans")]
    tag = main.commit(100, **{"listed/scans": '"costs": ["files"]', "cases/quick/scans": counts(2)})
    head = main.commit(100, **{"cases/quick/scans": counts(8)})
    site.start_controller().add_runner("r1").start()
    main.compare(tag, head, "--case=steady", "--max-pairs=50")
    assert "not known" in site.run("changes", "--since", tag, "--ci", status=3).stdout
    rows = site.json("changes", "--since", tag)["cases"]
    assert [(row["case"], row["cleared"]) for row in rows] == [("scans", False), ("steady", True)]

    (site.user.folder / "cases.jsonl").write_text("\n".join(map(json.dumps, names)))
    site.toy.configure(toolchain=f"echo {main.slowness.parent}", catalog="cases.jsonl")
    moves = json.loads(site.get(f"/api/moves?since={tag}")[1])
    assert [row["case"] for row in moves["cases"]] == ["scans", "steady"]
    main.compare(tag, head, "--case=scans")
    assert "files" in site.run("changes", "--since", tag, "--ci", status=1).stdout


def test_p2_a_bisection_has_a_live_page_and_narrows_its_change(main, site, page):
    _, good = main.commit(100), main.commit(100)
    site.controller.configure(watch={**WATCH, "max_behind": 1})
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: "succeeded" in site.get("/api/runs")[1])
    site.controller.kill()
    *_, culprit, _, bad = (main.commit(time) for time in (100, 150, 150, 150))
    site.start_controller()
    (change,) = wait_until(lambda: site.json("changes", "steady")["changes"])
    assert change["first_bad"] is None

    site.run("runner", "drain", "r1")
    client = site.start("bisect", good, bad, "--case=steady", "--max-pairs=10")
    page.goto(f"http://{site.http}/")
    page.get_by_role("link", name="Bisection 1").click()
    expect(page.locator("h1")).to_contain_text("is confirming that its ends differ")
    site.run("runner", "drain", "r1", "--lift")
    expect(page.locator("h1")).to_contain_text(
        re.compile(f"{culprit[:7]}\\w* is the first bad one")
    )
    assert client.wait(120) == 0
    assert_fits_a_phone_in_light_and_dark(page)
    assert not re.search(r"\d\.\d{2,}%", page.locator("table").inner_text())
    page.get_by_role("link", name="Job").last.click()
    expect(page.locator("#facts")).to_contain_text("It is a step of bisection 1")
    open_history(site, page)
    expect(page.locator(".group")).to_contain_text(
        re.compile(f"^\\s*{culprit[:7]}.*bisection 1", re.DOTALL)
    )
    expect(page.locator(".total").first).to_contain_text("+50%")


@pytest.mark.long(90)
def test_p12_p13_p14_p15_each_measure_and_failure_shows_and_changes_go_by_commit(main, site, page):
    toy = site.toy
    many = [f"cases/quick/many_{number}" for number in range(6)]
    counts = "answer 0.001 rows '{{\"files\": {}}}'".format
    files = {"listed/scans": '"costs": ["files"]', "cases/quick/scans": counts(2)}
    main.commit(100, **files, **dict.fromkeys(many, "answer 0.001"))
    base = main.commit(100)
    site.controller.configure(watch=WATCH)
    site.start_controller().add_runner("r1").start()
    wait_until(lambda: "succeeded" in site.get("/api/runs")[1])
    hungry = 'held=$(head -c 9000000 /dev/zero | tr "\\0" x); '
    slower = dict.fromkeys(many, "answer 0.0013") | {many[5]: "answer 0.003"}
    changed = main.commit(200, **slower, **{"cases/quick/scans": hungry + counts(8)})
    wait_until(lambda: len(site.json("changes")["changes"]) >= 9)

    page.goto(f"http://{site.http}/")
    expect(page.locator("#changes .group")).to_have_count(1)
    times = page.locator("#changes li", has_text="slower")
    expect(times.first).to_contain_text("many_5 ▲ is 200% slower")
    expect(page.locator("#changes summary")).to_contain_text("4 more")
    expect(page.get_by_role("link", name="All changes")).to_be_visible()

    page.set_viewport_size(PHONE)
    page.goto(f"http://{site.http}/history?case=scans")
    row = page.locator("tr", has_text=changed[:7]).filter(has_text="against").first
    for text in (r"memory ▲ [\d.]+x worse", r"files ▲ \+300% worse", f"against {base[:7]}"):
        expect(row).to_contain_text(re.compile(text))
    assert row.locator(".worse").first.bounding_box()["x"] < PHONE["width"] / 2

    main.compare(base, changed, "--scale=sf10", "--case=steady")
    open_history(site, page)
    expect(page.locator("section", has_text="sf10").locator(".change")).to_have_count(0)
    expect(page.locator("section", has_text="sf1,").locator(".change")).to_have_count(1)

    broken = toy.commit("main", {"cases/quick/steady": "exit 1"})
    wait_until(lambda: "failing now" in site.get("/history")[1])
    open_history(site, page)
    expect(page.get_by_text(f"Failing now, since {broken[:7]}")).to_be_visible()
    expect(page.locator("section", has_text="sf1,").locator(".failure").first).to_be_visible()


def test_p17_a_long_series_is_readable(main, site, page):
    commits = [main.commit(100 if number < 8 else 110) for number in range(12)]
    site.start_controller().add_runner("r1").start()
    for number, (base, candidate) in enumerate(itertools.pairwise(commits)):
        main.slowness.write_text("1000" if number == 3 else "1")
        main.compare(base, candidate, "--max-pairs=1")
    site.toy.configure(repository="https://example.org/toy.git")

    plot = open_history(site, page, "&view=raw")
    dots = heights(plot)
    assert dots[-1] - dots[0] > 50
    expect(plot.locator("circle.open")).to_have_count(1)
    assert not any(text.startswith("0.00") for text in plot.locator("text").all_text_contents())
    expect(plot).to_contain_text(re.compile(r"\d{4}-\d\d-\d\d"))
    assert page.locator(f"a[href='https://example.org/toy/commit/{commits[5]}']").count() > 0
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("img", name="+10%").locator("line")).to_have_count(11)
    assert_fits_a_phone_in_light_and_dark(page)


@pytest.mark.parametrize("announce", [True, None])
def test_the_bot_tells_the_pull_request_of_a_confirmed_regression_once(bot, toy, announce):
    toy.commit("main", {"cases/quick/other": "answer 0.001"})
    bot.config += "watch: {projects: [toy], poll_interval: 0.2s, max_pairs: 10, explain: false}\n"
    bot.start(announce=announce)
    wait_until(lambda: "succeeded" in bot.site.get("/api/runs")[1])
    slower = {"cases/quick/steady": "answer 0.002", "cases/quick/other": "answer 0.003"}
    bot.github.push(7, slower)
    commit = bot.github.merge(7, HOSTILE)
    wait_until(lambda: len(bot.site.json("changes")["changes"]) == 2)
    if announce:
        (told,) = wait_until(lambda: bot.said(7))
        assert re.search(f"`{commit[:7]}\\w*` has 2 regressions", told)
        assert re.search(
            r"`other` is 200% slower, from 1.00 µs to 3.00 µs.*`steady` is 100%", told, re.DOTALL
        )
        assert "https://bench.example.org/jobs/" in told

    # A later regression shows that the bot has been over the first again.
    bot.restart()
    bot.github.push(8, {"cases/quick/steady": "answer 0.004"})
    bot.github.merge(8, "Slower still")
    wait_until(lambda: bot.said(8) if announce else len(bot.site.json("changes")["changes"]) == 3)
    assert len(bot.said(7)) == (1 if announce else 0)
