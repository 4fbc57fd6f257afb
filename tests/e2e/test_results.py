"""A wrong result is caught, blamed on the right side, and shown as rows."""

import json

import pytest
from toy_project import by_name

LIBRARY = """
import itertools
from decimal import Decimal
calls = itertools.count()
def rows(): return [{{"id": n, "name": f"row {{n}}"}} for n in range(3)] + {extra}
def money(): return Decimal("{money}")
def large(): return {large}
def total(): return sum({order}([0.1, 0.2, 0.3]))
def stale(): return {stale}
"""
SCRIPT = "import library\n" + "".join(
    f"def bench_{name}(): return library.{name}()\n"
    for name in ("rows", "money", "large", "total", "stale")
)
HOSTILE = "<img src=x onerror=alert(1)> @someone ``` \\x1b[2J"


def own_work(toy, *flags, **options):
    return toy.user.json("compare", "main", "x", "--repo=repo", "--max-pairs=1", *flags, **options)


def giving(*rows):
    """A toy case whose known answer is the rows 1 and 2."""
    return f"""
        printf '%s\\n' '["n"]' '[1]' '[2]' > right
        printf '%s\\n' '["n"]' {" ".join(f'"[{row}]"' for row in rows)} > mine
        echo '{{"elapsed_ms": 0.001, "result_rows": "mine", "right_rows": "right"}}'
    """


def test_what_a_script_returns_is_compared_exactly_but_for_floats(toy):
    right = {"extra": [], "money": "1234567890.12", "large": 2**70, "order": "list", "stale": 1}
    wrong = {
        "extra": f'[{{"id": 9, "name": "{HOSTILE}"}}]',
        "money": "1234567890.49",
        "large": 2**70 + 1,
        "order": "reversed",
        "stale": "1 if next(calls) == 0 else 2",
    }
    toy.commit("main", {"library.py": LIBRARY.format(**right)})
    toy.commit("x", {"library.py": LIBRARY.format(**wrong)})
    (toy.user.folder / "issue.py").write_text(SCRIPT)
    report = own_work(toy, "--script=issue.py")
    cases = by_name(report)
    assert cases.pop("total")["status"] == "compared"
    assert {(case["status"], case["regression"]) for case in cases.values()} == {("mismatch", True)}
    assert cases["money"]["difference"]["only_candidate"] == ['result="1234567890.49"']
    assert "the candidate varying results" in cases["stale"]["message"]
    difference = cases["rows"]["difference"]
    assert (difference["base_rows"], difference["candidate_rows"]) == (3, 4)
    assert (difference["only_base"], len(difference["only_candidate"])) == ([], 1)

    def shown(kind):
        return toy.user.run("report", report["job"], "--all-cases", f"--format={kind}").stdout

    assert 'id=9, name="<img' in shown("text")
    assert "\x1b" not in shown("text")
    assert "````text" in shown("markdown")
    assert "id=9, name=&quot;&lt;img" in shown("html")


def test_steady_output_is_compared_and_the_report_names_what_is_unchecked(toy):
    printing = "import time\nfor n in range({}): print('row', n)\n"
    timing = "print('deltalake {}'); print('It took {}'); print('in', {}, 'ms')"
    toy.commit("main", {"rows.py": printing.format(10), "times.py": timing.format("1.5.0", 1.5, 3)})
    toy.commit("x", {"rows.py": printing.format(9), "times.py": timing.format("1.6.0", 2.5, 4)})
    (toy.user.folder / "whole.py").write_text("import runpy; runpy.run_module('rows')")
    commands = {
        "cat rows.py": "mismatch",
        "seq 20000; cat rows.py": "mismatch",
        "/usr/bin/python3 times.py": "compared",
        "head -c 9 /dev/urandom": "unchecked",
        "true": "unchecked",
    }
    report = own_work(toy, "--script=whole.py", *(f"--command={text}" for text in commands))
    cases = by_name(report)
    assert {
        name: "unchecked" if case.get("unchecked") else case["status"]
        for name, case in cases.items()
    } == {**commands, "whole": "mismatch"}
    assert cases["whole"]["difference"]["only_base"][-1] == 'line="row 9"'
    (warning,) = (text for text in report["warnings"] if "were not checked" in text)
    assert "'true'" in warning
    assert "cat" not in warning


def test_a_known_answer_says_which_side_is_wrong(toy):
    sides = {
        "broken": (giving(2, 1), giving(1, 3)),
        "mended": (giving(1), giving(1, 2)),
        "steadied": (giving("$(od -An -N4 -tu4 /dev/urandom)"), giving(1, 2)),
        "both": (giving(1), giving(1)),
        "right": (giving(2, 1), giving(1, 2)),
    }
    for branch, side in (("main", 0), ("x", 1)):
        toy.commit(branch, {f"cases/known/{name}": code[side] for name, code in sides.items()})
    report = toy.glance("main", "x", "known")
    cases = by_name(report)
    assert {
        name: (case["status"], case["wrong"], case["regression"]) for name, case in cases.items()
    } == {
        "broken": ("mismatch", ["candidate"], True),
        "mended": ("mismatch", ["base"], False),
        "steadied": ("mismatch", ["base"], False),
        "both": ("compared", ["base", "candidate"], False),
        "right": ("compared", [], False),
    }
    assert report["summary"] == "Regressed. broken gives a wrong result."
    assert cases["broken"]["difference"]["only_base"] == ["n=2"]
    assert "varying results, and the candidate the right" in cases["steadied"]["message"]
    assert cases["both"]["against_answer"]["missing"] == ["n=2"]
    toy.run("verify", report["job"])
    fix = toy.run("compare", "main", "x", "--case=mended", "--ci", status=3).stdout
    assert "in mended the base was wrong" in " ".join(fix.split())

    alone = by_name(toy.json("run", "main", "known", "--iters=1", "--label=alone"))
    assert [name for name in sides if alone[name]["wrong"]] == ["mended", "steadied", "both"]
    written = json.loads((toy.user.folder / "results/alone/known.json").read_text())
    assert {case["case"] for case in written["cases"] if case["success"]} == {"broken", "right"}


def test_bisect_follows_a_wrong_result_and_shows_its_rows(toy):
    good, _, bad, _ = (
        toy.commit("main", {"cases/quick/steady": giving(1, last), "number": str(number)})
        for number, last in enumerate([2, 2, 7, 7])
    )
    said = toy.run("bisect", good, "main", "--measure=failure").stdout
    assert said.startswith(bad[:7])
    assert "n=7" in said


@pytest.mark.parametrize(
    ("make", "name"), [("ln -s /etc/passwd r", "r"), ("mkfifo r", "r"), ("true", "../r")]
)
def test_rows_come_only_from_a_plain_file_of_the_process(toy, make, name):
    answer = json.dumps({"elapsed_ms": 0.001, "result_rows": name})
    toy.commit("x", {"cases/quick/steady": f"{make}; echo '{answer}'"})
    (case,) = toy.glance("main", "x")["cases"]
    assert (case["status"], "$BENCH_SCRATCH" in case["message"]) == ("failed", True)


def test_a_secret_in_a_row_is_masked(toy):
    toy.commit("main", {"cases/quick/steady": giving(1, 2)})
    toy.commit("x", {"cases/quick/steady": giving('\\"$PASS\\"')})
    report = toy.glance("main", "x", "--env=PASS=correct-horse")
    assert report["cases"][0]["difference"]["only_candidate"] == ['n="***"']
    assert "correct-horse" not in json.dumps(report)
