"""Cases that are no part of `all`, their own fixtures, and the watcher's nightly run of them."""

import json
import time

import pytest
from toy_project import by_name, wait_until

LARGE = {"set": "large", "data": "big"}
CATALOG = [{"suite": "quick", "case": "steady"}, {"suite": "heavy", "case": "steep", **LARGE}]


@pytest.fixture
def with_sets(toy):
    files = {
        "listed/steep": json.dumps(LARGE)[1:-1],
        "data": 'touch "$BENCH_FIXTURES/of-$BENCH_DATA"',
    }
    files["cases/heavy/steep"] = '[ -e "$BENCH_FIXTURES/of-big" ] && answer 0.001 || exit 1'
    files["cases/quick/steady"] = '[ ! -e "$BENCH_FIXTURES/of-big" ] && answer 0.001 || exit 1'
    toy.commit("main", files)
    (toy.user.folder / "cases.jsonl").write_text("\n".join(map(json.dumps, CATALOG)))
    toy.configure(catalog="cases.jsonl")
    return toy


def test_a_case_of_a_set_runs_only_when_named_and_then_gets_its_data(with_sets):
    for flags, name in [
        ([], "steady"),
        (["--case=st*"], "steady"),
        (["Large"], "steep"),
        (["heavy"], "steep"),
        (["--case=steep"], "steep"),
    ]:
        cases = by_name(with_sets.glance("main", "main", *flags))
        assert {found: case["status"] for found, case in cases.items()} == {name: "compared"}
    assert [case.get("set") for case in with_sets.json("list")["cases"]] == [None, "large"]
    assert "'large'" in with_sets.run("compare", "main", "main", "larg", status=2).stderr


@pytest.mark.parametrize("is_night", [True, False])
def test_the_watcher_measures_the_large_set_once_a_night(with_sets, site, is_night):
    with_sets.commit("main", {})
    start = time.strftime("%H:%M", time.gmtime(time.time() - (1 if is_night else 12) * 3600))
    site.controller.configure(
        watch={"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 1, "large_at": start}
    )
    site.start_controller().add_runner("r1").start()

    def suites():
        runs = json.loads(site.get("/api/runs")[1])["runs"]
        return sorted(site.json("report", run["job"])["settings"]["suite"] for run in runs)

    tonight = ["large"] if is_night else []
    wait_until(lambda: suites() == ["all", *tonight])
    for commits in (2, 3):
        with_sets.commit("main", {})
        wait_until(lambda: suites() == ["all"] * commits + tonight)  # noqa: B023
        site.controller.kill()
        site.start_controller()
