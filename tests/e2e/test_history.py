"""Watching main and bisecting, with real processes. A case claims its time, free of noise."""

import json
import signal

import pytest
from toy_project import wait_until


def commit(toy, microseconds=1.0, code="", **files):
    case = f"{code}\nanswer {microseconds / 1000:.9f}"
    return toy.commit("main", {"cases/quick/steady": case, **files})


def watch(site, **keys):
    keys = {"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 10, "explain": False, **keys}
    site.controller.configure(watch=keys)
    return site.start_controller()


def runs(site):
    return json.loads(site.get("/api/runs?limit=1000")[1])["runs"][::-1]


def links(site):
    return [(run["base_commit"], run["candidate_commit"]) for run in runs(site)]


def changes(site, measure="time"):
    return [
        change for change in site.json("changes")["changes"][::-1] if change["measure"] == measure
    ]


def test_the_watcher_follows_each_commit_skips_ahead_and_gets_past_a_broken_one(site):
    toy = site.toy
    commits = [toy.git("rev-parse", "main"), commit(toy)]
    watch(site, max_behind=3, max_pairs=1).add_runner("r1").start()
    wait_until(lambda: links(site) == [tuple(commits)])

    site.run("runner", "drain", "r1")
    commits += [commit(toy, note="x"), commit(toy, build="exit 1"), commit(toy, build=None)]
    wait_until(lambda: site.json("queue")["waiting"] == 1)
    mine = site.submit()
    assert [job["job"] for job in site.json("queue")["jobs"]] == [mine, "2"]
    site.run("cancel", mine)
    site.run("delete", mine)
    site.controller.kill()
    site.start_controller().run("runner", "drain", "r1", "--lift")
    _, one, two, broken, mended = commits
    wait_until(lambda: links(site)[1:] == [(one, two), (two, broken), (two, mended)])

    site.controller.kill()
    head = [commit(toy) for _ in range(4)][-1]
    site.start_controller()
    wait_until(lambda: links(site)[4:] == [(mended, head)])
    toy.git("commit", "--amend", "--allow-empty", "--message=Rewritten")
    wait_until(lambda: links(site)[-1][1] == toy.git("rev-parse", "main"))


def test_a_run_of_broken_commits_does_not_cost_the_watcher_its_base(site):
    toy = site.toy
    good = commit(toy)
    watch(site, max_pairs=1).add_runner("r1").start()
    wait_until(lambda: links(site))
    for _ in range(4):
        commit(toy, build="exit 1")
    mended = commit(toy, build=None)
    wait_until(lambda: links(site)[-1] == (good, mended))


@pytest.mark.long(40)
def test_a_step_and_a_drift_are_found_and_a_mark_stays(site):
    toy = site.toy
    commit(toy, 1)
    watch(site).add_runner("r1").start()
    wait_until(lambda: links(site))
    step = commit(toy, 2)
    (change,) = wait_until(lambda: changes(site))
    assert (change["kind"], change["first_bad"], change["verdict"]) == ("step", step, "worse")
    assert change["ratio"] == pytest.approx(2)
    site.run("expect", str(change["id"]), "It checks more")

    small = [commit(toy, 2 * 1.025**n) for n in (1, 2, 3)]
    site.controller.kill()
    site.start_controller()
    first, drift = wait_until(lambda: len(found := changes(site)) == 2 and found)
    assert (drift["kind"], drift["from_commit"], drift["to_commit"]) == ("drift", step, small[-1])
    assert first["expected"] == "It checks more"
    assert "steady is 100% slower, a step at" in " ".join(
        site.run("changes", "steady").stdout.split()
    )
    assert "▁" in (history := site.run("history", "steady").stdout)
    assert "█" in history
    site.run("expect", "99", "no such", status=2)
    assert "steady" in site.run("changes", "stedy", status=2).stderr
    site.run("changes", "steady", "--project=other", status=2)
    assert site.get("/api/changes?case=stedy")[0] == 404
    assert site.json("changes", "steady", "--before=1")["changes"] == []


def test_a_step_is_found_across_commits_on_which_the_case_failed(site):
    toy = site.toy
    good = commit(toy, 1)
    watch(site).add_runner("r1").start()
    wait_until(lambda: links(site))
    commit(toy, code="exit 1")
    commit(toy, code="exit 2")
    slow = commit(toy, 2)
    (change,) = wait_until(lambda: changes(site))
    assert (change["from_commit"], change["to_commit"]) == (good, slow)
    assert change["ratio"] == pytest.approx(2)
    assert len(changes(site, "failure")) == 1
    assert len(site.json("changes", "--project=toy")["changes"]) >= 2
    assert json.loads(site.get("/api/changes?project=other")[1])["changes"] == []


def test_neither_a_force_push_nor_a_new_version_of_a_case_is_a_new_change(site):
    toy = site.toy
    commit(toy, 1)
    watch(site).add_runner("r1").start()
    wait_until(lambda: links(site))
    step = commit(toy, 2)
    (change,) = wait_until(lambda: changes(site))
    dropped = commit(toy, 2)
    wait_until(lambda: (step, dropped) in links(site))
    toy.git("reset", "--hard", step)
    wait_until(lambda: links(site)[-1][1] == step)
    more_work = commit(toy, 4, **{"listed/steady": '"version": "2"'})
    last = commit(toy, 4, note="x")
    wait_until(lambda: (more_work, last) in links(site))
    assert changes(site) == [change]
    newest = site.json("history", "steady")["lines"][0]
    assert newest["series"]["case_version"] == "2"
    assert {point["commit"] for point in newest["points"]} == {more_work, last}
    job = next(run["job"] for run in runs(site) if run["candidate_commit"] == more_work)
    assert site.json("report", job)["cases"][0]["status"] == "incomparable"


def test_the_watcher_bisects_what_it_skipped_over(site):
    toy = site.toy
    commit(toy)
    watch(site, max_behind=1, bisect=True, max_pairs=1).add_runner("r1").start()
    wait_until(lambda: links(site))
    site.controller.kill()
    commits = [commit(toy), commit(toy, code="exit 1"), commit(toy, code="exit 1")]
    site.start_controller()
    wait_until(lambda: [change["first_bad"] for change in changes(site, "failure")] == [commits[1]])


@pytest.mark.parametrize(("keys", "margin"), [({}, 0.05), ({"margin": "20%"}, 0.2)])
def test_the_watcher_works_at_the_threshold_unless_it_has_a_margin(site, keys, margin):
    commit(site.toy)
    watch(site, max_pairs=1, **keys).add_runner("r1").start()
    (run,) = wait_until(lambda: runs(site))
    assert site.json("report", run["job"])["settings"]["margin"] == margin


def test_a_watch_of_an_unknown_project_is_refused_at_the_start(site):
    site.controller.configure(watch={"projects": ["tooy"]})
    assert "tooy" in site.controller.start().refusal(2)


def bisect(toy, good, bad, *flags, **options):
    return toy.json("bisect", good, bad, "--case=steady", "--max-pairs=10", *flags, **options)


@pytest.mark.parametrize(
    ("measure", "bad"),
    [
        ("time", {"microseconds": 1.3}),
        ("memory", {"code": "held=$(head -c 3000000 /dev/zero | tr '\\0' x)"}),
        ("failure", {"code": "exit 1"}),
    ],
)
def test_bisect_follows_first_parents_and_skips_what_does_not_build(toy, measure, bad):
    good = commit(toy)
    commit(toy)
    commit(toy, build="exit 1")
    broken = toy.git("rev-parse", "main")
    before = commit(toy, build=None)
    toy.commit("side", {"unused": "x"})
    toy.git("switch", "side")
    toy.write(
        {"cases/quick/steady": f"{bad.get('code', '')}\nanswer {bad.get('microseconds', 1) / 1000}"}
    )
    toy.git("commit", "--all", "--message=The cause")
    toy.git("switch", "main")
    toy.git("merge", "--no-ff", "side", "--message=Merge the cause")
    merge = toy.git("rev-parse", "main")
    toy.commit("main", {"later": "x"})

    found = bisect(toy, good, "main", *(["--max-pairs=16"] if measure == "memory" else []))
    assert (found["first_bad"], found["last_good"], found["measure"]) == (merge, before, measure)
    assert found["skipped"] == [broken]
    jobs = found["jobs"]
    # After a failure, more jobs find that nothing changed before it, as many as the noise needs.
    while measure == "failure" and toy.json("report", jobs[-1])["outcome"] != "regressed":
        jobs.pop()
    last = toy.json("report", jobs[-1])
    assert (last["base"]["commit"], last["candidate"]["commit"]) == (before, merge)


def test_bisect_leaves_out_what_came_before_good_was_merged(toy):
    commit(toy, 2)
    toy.commit("side", {"cases/quick/steady": "answer 0.001"})
    good = toy.git("rev-parse", "side")
    toy.git("switch", "side")
    toy.git("commit", "--allow-empty", "--message=More")
    toy.git("switch", "main")
    for name in "ab":
        toy.commit("main", {name: "x"})
    toy.git("merge", "--no-ff", "side", "--message=Merge")
    bad = commit(toy, 2)
    assert bisect(toy, good, "main", "--measure=time")["first_bad"] == bad


def test_bisect_says_when_it_found_a_part_or_could_not_settle(toy):
    commits = [commit(toy, 1.15**n) for n in range(4)]
    found = bisect(toy, commits[0], "main", "--measure=time")
    assert "has a part of the +52% between the ends" in found["summary"]
    commit(toy, 1.15**3 * 1.12)
    found = toy.json("bisect", commits[-1], "main", "--case=steady", "--max-pairs=1")
    assert (found["outcome"], found["first_bad"]) == ("inconclusive", None)
    assert "12% slower, but that was not settled" in found["summary"]


def test_bisect_names_a_range_or_no_difference(toy):
    good = commit(toy)
    same = commit(toy)
    hidden = [commit(toy, 2, build="exit 1"), commit(toy, 2, build=None)]
    found = bisect(toy, good, "main", "--measure=time")
    assert (found["outcome"], found["first_bad"], found["range"]) == ("range", None, hidden)
    found = bisect(toy, good, same, "--measure=time")
    assert (found["outcome"], found["first_bad"], len(found["jobs"])) == ("no_difference", None, 1)
    assert "There is no difference between" in found["summary"]

    for arguments, expected in [
        (["main", good, "--case=steady"], "Name the older one first"),
        (["main", "main", "--case=steady"], "are the same"),
        ([good, "main", "--case=stedy"], "Did you mean 'steady'"),
        ([good, "main", "--case=steady", "--measure=tim", "--max-pairs=1"], "no such measure"),
    ]:
        assert expected in toy.run("bisect", *arguments, status=2).stderr


def test_bisect_goes_over_releases_in_the_order_of_their_versions(toy):
    slow = 'case $BENCH_VERSION in 1.1?) echo "answer 0.002" ;; *) echo "answer 0.001" ;; esac'
    toy.publish("1.11 1.2 1.9 1.10rc1 1.10 1.1 2.0", slow)
    found = bisect(toy, "v:1.1", "v:1.11", "--measure=time")
    assert (found["last_good"], found["first_bad"]) == ("v:1.9", "v:1.10")
    (line,) = toy.json("history", "steady")["lines"]
    versions = [int(point["ref"].removeprefix("v:1.")) for point in line["points"]]
    assert versions == sorted(versions)
    assert "of one kind" in toy.run("bisect", "v:1.1", "main", "--case=steady", status=2).stderr


def test_a_failure_at_the_bad_end_hides_no_earlier_slowdown_of_a_release(toy):
    case = (
        "case $BENCH_VERSION in 1.5.0) echo answer 0.001 ;; 1.6.*) echo 'echo No merge >&2; exit 1'"
        " ;; *) echo answer 0.008 ;; esac"
    )
    toy.publish("1.5.0 1.5.1 1.5.2 1.6.0", case)
    text = " ".join(toy.run("bisect", "v:1.5.0", "v:1.6.0", "--case=steady").stdout.split())
    assert "v:1.5.1 is the first bad one: against v:1.5.0, steady is 700% slower." in text
    assert "Later, v:1.6.0 is bad: against v:1.5.2, steady fails." in text
    assert "No merge" in text

    found = bisect(toy, "v:1.5.0", "v:1.6.0", "--measure=time")
    assert (found["first_bad"], found["ratio"]) == ("v:1.5.1", pytest.approx(8))
    assert [finding["first_bad"] for finding in found["findings"]] == ["v:1.5.1", "v:1.6.0"]
    found = bisect(toy, "v:1.5.1", "v:1.6.0")
    assert (found["first_bad"], len(found["findings"])) == ("v:1.6.0", 1)


def test_bisect_tells_a_slowdown_another_result_and_a_failure_apart(toy):
    good = commit(toy)
    slow, _ = commit(toy, 2), commit(toy, 2)
    wrong = toy.commit("main", {"cases/quick/steady": "answer 0.002 other"})
    toy.commit("main", {"later": "x"})
    failing = commit(toy, code="echo No table >&2; exit 1")
    found = bisect(toy, good, "main")
    assert (found["outcome"], found["first_bad"], found["measure"]) == ("found", failing, "failure")
    assert [(one["first_bad"], one["measure"], one["status"]) for one in found["findings"]] == [
        (slow, "time", None),
        (wrong, "failure", "mismatch"),
        (failing, "failure", "failed"),
    ]
    assert found["findings"][1]["summary"].endswith("steady gives another result.")
    assert "No table" in found["error"]


def test_bisect_finds_a_step_within_the_margin_and_a_margin_can_lower_the_threshold(toy):
    good, _, small, larger = (commit(toy, level) for level in (1, 1, 1.04, 1.04 * 1.07))
    flags = ["--case=steady", "--measure=time"]
    assert toy.json("bisect", small, larger, *flags, "--margin=20%")["first_bad"] == larger
    assert toy.json("bisect", good, small, *flags)["outcome"] == "no_difference"
    assert toy.json("bisect", good, small, *flags, "--margin=2%")["first_bad"] == small


def test_a_bisection_survives_the_controller_and_ends_with_ctrl_c(site):
    toy = site.toy
    commits = [commit(toy, 1 if n < 3 else 2) for n in range(6)]
    site.start_controller().add_runner("r1").start()
    command = ["bisect", commits[0], "main", "--case=steady", "--max-pairs=10", "--format=json"]
    client = site.start(*command)
    for jobs in (1, 2):
        wait_until(lambda jobs=jobs: len(runs(site)) >= jobs)
        site.controller.kill()
        site.start_controller()
    found = json.loads(client.communicate(timeout=120)[0])
    assert found["first_bad"] == commits[3]
    assert found["jobs"] == [run["job"] for run in runs(site)]

    site.run("runner", "drain", "r1")
    client = site.start(*command)
    wait_until(lambda: site.json("queue")["waiting"] == 1)
    client.send_signal(signal.SIGINT)
    assert client.wait(30) == 130
    assert site.json("queue")["waiting"] == 0
