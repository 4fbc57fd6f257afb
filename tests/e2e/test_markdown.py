"""Users' text stays text, as a real Markdown parser reads the report."""

import json

import pytest
from markdown_it import MarkdownIt

NASTY = "PWN|a\\|b `c` ``d @PWN <b>PWN</b> [PWN](http://example.org) *PWN* it's ' PWN"


def assert_only_in_code(markdown, columns):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [child for token in tokens for child in token.children or []]
    holders = [token for token in [*tokens, *inline] if "PWN" in token.content]
    assert {token.type for token in holders} - {"inline", "fence"} == {"code_inline"}
    first_row = next(line for line in markdown.splitlines() if "PWN" in line and " ms |" in line)
    assert first_row.strip("|").replace("\\|", "").count("|") == columns - 1


@pytest.mark.parametrize("name", [NASTY, "`PWN", "PWN\n# PWN\x1b\x03*PWN*", "www.PWN.org"])
def test_names_from_files(user, name):
    pair = json.dumps({"case": name, "base_ms": 10, "candidate_ms": 20})
    (user.folder / "pairs.jsonl").write_text(f"{pair}\n" * 20)
    assert_only_in_code(user.run("report", "pairs.jsonl", "--format=markdown").stdout, 6)

    failed = {"case": "b", "success": False, "failure": {"message": name}}
    cases = [{"case": name, "success": True, "samples": [{"elapsed_ms": 1}]}, failed]
    for side in ("a", "b"):
        result = {"schema_version": 1, "context": {"host": side + name}, "cases": cases}
        (user.folder / side).write_text(json.dumps(result))
    assert_only_in_code(user.run("report", "a", "b", "--format=markdown").stdout, 4)


def test_all_that_a_commit_can_say(toy):
    toy.configure(fetch='cp needs "$BENCH_DEPS/manifest"')
    working = dict.fromkeys(["crashes", "garbled", "dropped", "wrong"], "answer 0.001")
    working["<b>@PWN|*PWN*"] = "sleep 0.002; answer 2"
    toy.commit("main", {"needs": "", **{f"cases/a/{name}": code for name, code in working.items()}})
    toy.commit(
        "<b>@PWN",
        {
            "needs": NASTY,
            "nasty": f"{NASTY}\n```\n</details>{NASTY}",
            "why": json.dumps({"unsupported": NASTY}),
            "metrics": json.dumps({"elapsed_ms": 1, "metrics": {NASTY: NASTY}}),
            "cases/a/crashes": 'cat "$BENCH_OUT/nasty" >&2; exit 1',
            "cases/a/garbled": 'cat "$BENCH_OUT/metrics"',
            "cases/a/dropped": 'cat "$BENCH_OUT/why"',
            "cases/a/wrong": "answer 0.001 '@PWN'",
        },
    )
    markdown = toy.run("compare", "main", "<b>@PWN", "--all-cases", "--format=markdown").stdout
    assert_only_in_code(markdown, 6)
