"""From what a user calls a version to the commit that is measured."""

import subprocess

import pytest

SHOW_VERSION = {
    "resolve": "echo 1.0 sha256:aaa; echo 1.1 sha256:bbb",
    "build": """mkdir -p "$BENCH_OUT/cases/a"
        echo "answer 0.001 $BENCH_VERSION" >"$BENCH_OUT/cases/a/b" """,
    "harness": '"$BENCH_FILES/harness"',
}


@pytest.mark.parametrize(
    "name",
    ["größe/表", "$(touch${IFS}pwned);`id`'\"&|<b>", "-x", "@", "deadbeef", "a\udcff", "list"],
)
def test_any_legal_branch_name_works(toy, name):
    commit = toy.commit("temporary", {"note": "x"})
    toy.git("update-ref", f"refs/heads/{name}", commit)
    done = toy.run("compare", "--max-pairs=1", "--", "main", name)
    assert commit[:12] in done.stdout
    assert not list(toy.user.folder.rglob("pwned"))


def test_tags_commits_and_revisions_resolve(toy):
    first = toy.git("rev-parse", "HEAD")
    toy.git("tag", "--annotate", "--message=one", "v1")
    second = toy.commit("main", {"note": "x"})
    for ref, commit in [("v1", first), (first[:8], first), ("HEAD~1", first), ("HEAD", second)]:
        assert toy.glance(ref, "main")["base"]["commit"] == commit


def test_a_name_that_is_both_branch_and_tag_is_refused(toy):
    toy.git("tag", "x")
    toy.commit("other", {"note": "x"})
    toy.git("branch", "x", "other")
    assert "refs/tags/x" in toy.run("compare", "main", "x", status=2).stderr


def test_a_pull_request_is_compared_with_its_merge_base(toy):
    fork_point = toy.git("rev-parse", "HEAD")
    head = toy.commit("docs", {"README": "words"})
    toy.git("update-ref", "refs/pull/7/head", head)
    toy.git("branch", "--delete", "--force", "docs")
    toy.commit("main", {"cases/quick/steady": "answer 0.0001"})
    report = toy.glance("main", "pr:7", "--repo", f"file://{toy.repo}")
    assert (report["base"]["commit"], report["candidate"]["commit"]) == (fork_point, head)
    assert (report["base"]["trusted"], report["candidate"]["trusted"]) == (True, False)
    assert report["cases"][0]["time"]["ratio"] == 1


def test_a_force_pushed_branch_is_followed(toy):
    toy.commit("x", {"note": "one"})
    toy.glance("main", "x")
    rewritten = toy.commit("x", {"note": "two"})
    assert toy.glance("main", "x")["candidate"]["commit"] == rewritten


def test_the_working_tree_is_measured_with_its_edits_and_left_alone(toy):
    toy.commit("main", {".gitignore": "ignored*", "cases/a/deleted": "answer 1"})
    toy.write(
        {
            "cases/quick/steady": "answer 0.002",
            "cases/a/untracked": "answer 1",
            "cases/a/ignored": "answer 1",
            "cases/a/deleted": None,
        }
    )
    snapshot = ["find", toy.repo, "-printf", "%p %s %T@\n"]
    before = subprocess.check_output(snapshot)
    report = toy.glance("main", ".", "--repo", "repo")
    assert subprocess.check_output(snapshot) == before

    statuses = {case["case"]: case["status"] for case in report["cases"]}
    assert statuses == {"steady": "compared", "untracked": "new", "deleted": "removed"}
    assert (report["candidate"]["uncommitted_edits"], report["candidate"]["trusted"]) == (
        True,
        False,
    )


def test_attributes_do_not_change_what_is_built(toy):
    toy.commit("main", {".gitattributes": "cases export-ignore\n* eol=crlf"})
    assert toy.glance("main", "main")["cases"][0]["status"] == "compared"


def test_trust_follows_the_profile_not_what_is_checked_out(toy):
    toy.commit("release/1", {"note": "x"})
    toy.git("switch", "release/1")
    assert not toy.glance("main", "release/1")["candidate"]["trusted"]
    toy.configure(trusted_refs=["release/*"])
    assert toy.glance("main", "release/1")["candidate"]["trusted"]


def test_releases_are_pinned_to_digests_without_the_repository(toy):
    toy.configure(repository="nowhere", releases={"pkg": SHOW_VERSION})
    report = toy.glance("pkg:1.0", "pkg:1.1")
    assert (report["base"]["commit"], report["candidate"]["commit"]) == ("sha256:aaa", "sha256:bbb")
    assert report["cases"][0]["status"] == "mismatch"
    assert "Did you mean 'pkg:1.1'?" in toy.run("compare", "pkg:1.0", "pkg:1.11", status=2).stderr
