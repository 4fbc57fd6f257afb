"""Repositories as people have them."""

import hashlib
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Thread

import pytest
from toy_project import wait_until


def git(toy, folder, *arguments):
    return toy.git("-C", folder, "-c", "protocol.file.allow=always", *arguments)


def add_library(toy, name="library"):
    """A repository with two commits, whose second has code that is twice as slow."""
    library = toy.user.folder / name
    toy.git("init", "--initial-branch=main", library)
    commits = []
    for time in ("0.001", "0.002"):
        (library / "code").write_text(f"answer {time}\n")
        git(toy, library, "add", "--all")
        git(toy, library, "commit", f"--message=Take {time}")
        commits.append(git(toy, library, "rev-parse", "HEAD"))
    return commits


def point_submodule(toy, branch, commit, url="../library", path="lib"):
    """Commits a submodule without checking it out."""
    (toy.repo / path).mkdir(exist_ok=True)
    modules = f'[submodule "{path}"]\npath = {path}\nurl = {url}'
    case = f'cd "$BENCH_OUT/{path}"; if [ -e code ]; then . ./code; else answer 0.001; fi'
    if branch != "main":
        toy.git("switch", "--force-create", branch, "main")
    toy.write({".gitmodules": modules, "cases/quick/steady": case})
    toy.git("add", ".gitmodules", "cases")
    toy.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    toy.git("commit", "--message=Move the submodule")
    toy.git("switch", "main")


def assert_clean_tree_is_its_commit(toy, folder):
    report = toy.glance("HEAD", ".", "--repo", folder)
    assert "uncommitted_edits" not in report["candidate"]
    assert report["candidate"]["build"]["digest"] == report["base"]["build"]["digest"]
    return report


def built(toy, name):
    return {
        file.read_bytes() for entry in toy.user.cache_entries("builds") for file in entry.glob(name)
    }


def test_a_shallow_clone_says_so_and_works_once_it_is_deepened(toy):
    first = toy.git("rev-parse", "HEAD")
    toy.commit("main", {"note": "x"})
    clone = toy.user.folder / "clone"
    toy.git("clone", "--depth=1", f"file://{toy.repo}", clone)
    assert_clean_tree_is_its_commit(toy, clone)
    assert "shallow" in toy.run("compare", "HEAD~1", "HEAD", "--repo", clone, status=2).stderr

    git(toy, clone, "fetch", "--unshallow")
    assert toy.glance("HEAD~1", "HEAD", "--repo", clone)["base"]["commit"] == first
    assert "shallow" not in toy.run("compare", "HEAD~2", "HEAD", "--repo", clone, status=2).stderr


def test_a_partial_clone_is_named(toy):
    toy.commit("main", {"cases/quick/steady": "answer 0.002"})
    toy.git("config", "uploadpack.allowFilter", "true")
    clone = toy.user.folder / "clone"
    toy.git("clone", "--filter=blob:none", f"file://{toy.repo}", clone)
    toy.repo.rename(toy.user.folder / "gone")
    assert "partial clone" in toy.run("compare", "HEAD~1", "HEAD", "--repo", clone, status=2).stderr


@pytest.mark.parametrize("where", ["not checked out", "checked out", "by its URL"])
def test_a_submodule_that_got_slower_is_worse(toy, where):
    fast, slow = add_library(toy)
    point_submodule(toy, "main", fast)
    point_submodule(toy, "x", slow)
    if where == "checked out":
        git(toy, toy.repo, "submodule", "update", "--init")
        shutil.rmtree(toy.user.folder / "library")
    repository = f"file://{toy.repo}" if where == "by its URL" else toy.repo
    report = toy.compare("main", "x", "--repo", repository)
    assert report["cases"][0]["time"]["verdict"] == "worse"
    assert not any("submodule" in warning for warning in report["warnings"])
    assert_clean_tree_is_its_commit(toy, toy.repo)


def test_edits_and_submodules_within_a_submodule_are_measured(toy):
    add_library(toy, "inner")
    add_library(toy)
    library = toy.user.folder / "library"
    git(toy, library, "submodule", "add", "../inner", "deep")
    git(toy, library, "commit", "--message=Add a submodule")
    point_submodule(toy, "main", git(toy, library, "rev-parse", "HEAD"))
    toy.glance("main", "main")
    assert built(toy, "lib/deep/code") == {b"answer 0.002\n"}

    git(toy, toy.repo, "submodule", "update", "--init", "--recursive")
    assert_clean_tree_is_its_commit(toy, toy.repo)
    (toy.repo / "lib/deep/code").write_text("edited")
    assert toy.glance("main", ".", "--repo", toy.repo)["candidate"]["uncommitted_edits"]
    assert b"edited" in built(toy, "lib/deep/code")


@pytest.mark.parametrize("path", ["lib", "other"])
def test_a_strangers_gitmodules_chooses_nothing(toy, path):
    point_submodule(toy, "main", add_library(toy)[0])
    private = toy.user.folder / "private"
    toy.git("init", private)
    git(toy, private, "commit", "--allow-empty", "--message=Private")
    secret = git(toy, private, "rev-parse", "HEAD")
    with socket.create_server(("127.0.0.1", 0)) as bystander:
        for url in (f"git://127.0.0.1:{bystander.getsockname()[1]}/x", private, "../private"):
            point_submodule(toy, "stranger", secret, url, path)
            error = toy.run("compare", "main", "stranger", status=2).stderr
            assert f"the submodule '{path}' at {secret}" in error
        bystander.setblocking(False)
        with pytest.raises(BlockingIOError):
            bystander.accept()


def test_a_submodule_that_both_sides_lack_is_a_warning(toy):
    point_submodule(toy, "main", "1" * 40, "../nowhere")
    warnings = assert_clean_tree_is_its_commit(toy, toy.repo)["warnings"]
    assert any("lacks the submodule 'lib'" in warning for warning in warnings)


@pytest.mark.parametrize(
    "attribute", ["text eol=crlf", "ident", "filter=upper", "export-subst", "export-ignore"]
)
def test_a_clean_tree_and_its_commit_are_the_same_bytes_whatever_the_attributes(toy, attribute):
    toy.git("config", "filter.upper.smudge", "tr a-z A-Z")
    toy.git("config", "filter.upper.clean", "tr A-Z a-z")
    toy.commit("main", {".gitattributes": f"note {attribute}", "note": "$Id$ $format:%h$"})
    (toy.repo / "note").unlink()
    toy.git("restore", "note")
    warnings = assert_clean_tree_is_its_commit(toy, toy.repo)["warnings"]
    assert any("filter=upper" in warning for warning in warnings) == ("filter" in attribute)


def test_an_edit_is_measured_as_it_would_be_committed(toy):
    toy.commit("main", {".gitattributes": "note text eol=crlf", "note": "a", "folder/file": "b"})
    (toy.repo / "note").write_bytes(b"edited\r\n")
    shutil.rmtree(toy.repo / "folder")
    (toy.repo / "folder").symlink_to("cases")
    toy.git("init", "vendored")
    report = toy.glance("main", ".", "--repo", toy.repo)
    assert any("'vendored/' is left out" in warning for warning in report["warnings"])
    shutil.rmtree(toy.repo / "vendored")
    toy.commit("main", {})
    committed = toy.glance("main", "main")["base"]["build"]["digest"]
    assert committed == report["candidate"]["build"]["digest"]


def test_a_sparse_worktree_is_measured_whole(toy):
    toy.commit("x", {"far/away": "x"})
    worktree = toy.user.folder / "worktree"
    toy.git("worktree", "add", worktree, "x")
    git(toy, worktree, "sparse-checkout", "set", "cases")
    git(toy, worktree, "config", "core.fileMode", "false")
    (worktree / "cases/quick/steady").chmod(0o755)
    report = assert_clean_tree_is_its_commit(toy, worktree)
    assert report["candidate"]["commit"] == toy.git("rev-parse", "x")
    assert built(toy, "far/away") == {b"x\n"}


def test_an_lfs_file_is_built_from_its_content_or_named(toy):
    digest = hashlib.sha256(b"large").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 5"
    toy.commit("main", {".gitattributes": "*.bin filter=lfs -text", "data.bin": pointer})
    assert any("'data.bin' is only a Git LFS" in w for w in toy.glance("main", "main")["warnings"])
    toy.write({f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": "large"})
    report = assert_clean_tree_is_its_commit(toy, toy.repo)
    assert not any("LFS" in warning for warning in report["warnings"])
    assert b"large\n" in built(toy, "data.bin")


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_a_build_can_learn_its_commit_and_is_not_reused_for_another(toy, flags):
    toy.git("tag", "--annotate", "--message=one", "v1.0")
    asks = "echo $(git describe --dirty; git rev-parse HEAD) $BENCH_DESCRIBE $BENCH_COMMIT | tee v"
    first = toy.commit("main", {"build": asks})
    second = toy.commit("main", {})
    log = toy.log(toy.glance(first, second, *flags))
    for side, commit in [("base", first), ("candidate", second)]:
        version = toy.git("describe", commit)
        assert f"{side} build] {version} {commit} {version} {commit}\n" in log
    assert "building" not in toy.log(toy.glance(first, second, *flags))
    toy.write({"build": asks + " # edited"})
    assert "-dirty " in toy.log(toy.glance("main", ".", "--repo", toy.repo, *flags))


@pytest.fixture
def stalling_remote(toy):
    """A git server that never answers its first caller. It gives the list of callers."""
    callers = []

    def serve():
        with suppress(OSError):
            while caller := server.accept()[0]:
                callers.append(caller)
                if len(callers) > 1:
                    daemon = ["git", "daemon", "--inetd", "--export-all", toy.repo]
                    with caller:
                        subprocess.run(daemon, stdin=caller, stdout=caller, check=False)

    with socket.create_server(("127.0.0.1", 0)) as server:
        toy.configure(repository=f"git://127.0.0.1:{server.getsockname()[1]}{toy.repo}")
        Thread(target=serve, daemon=True).start()
        yield callers
        server.shutdown(socket.SHUT_RDWR)


@pytest.mark.long(70)
def test_a_stalled_transfer_holds_up_nobody_and_is_given_up(toy, stalling_remote):
    first = toy.start("compare", "main", "main")
    wait_until(lambda: stalling_remote)
    assert toy.run("compare", "main", "main", "--detach").stdout.strip() == "1"
    assert first.poll() is None
    assert "stalled: nothing came for 60 s" in first.communicate(timeout=180)[1]
    assert first.returncode == 3


def test_a_fetch_ends_within_its_own_limit(toy, stalling_remote):
    error = toy.run("compare", "main", "main", "--timeout=1s", status=3).stderr
    assert "timed out after 1 s" in error
    assert len(stalling_remote) == 1


def test_submissions_may_fetch_at_the_same_time(site):
    site.start_controller()
    for _ in range(2):
        commits = [
            site.toy.commit(f"b{n}", {"note": site.toy.git("for-each-ref")}) for n in range(6)
        ]
        with ThreadPoolExecutor(6) as pool:
            jobs = list(pool.map(lambda n: site.submit(candidate=f"b{n}"), range(6)))
        assert [site.json("report", job)["candidate"]["commit"] for job in jobs] == commits


def test_the_mirror_lets_go_of_what_only_deleted_jobs_needed(toy):
    for _ in range(3):
        (toy.repo / "untracked").write_bytes(os.urandom(1_000_000))
        last = toy.glance("main", ".", "--repo", toy.repo)
    (mirror,) = (toy.user.home / "state/mirrors").iterdir()

    def megabytes():
        return sum(file.stat().st_size for file in mirror.rglob("*")) // 1_000_000

    toy.run("archive", "run", "--all")
    assert megabytes() == 3
    for job in "12":
        toy.run("delete", job)
    assert megabytes() == 1
    toy.run("delete", last["job"])
    assert megabytes() == 0
    assert git(toy, mirror, "for-each-ref", "refs/pinned") == ""

    os.utime(mirror, (0, 0))
    toy.run("archive", "run")
    assert not mirror.exists()
    toy.glance("main", "main")


def test_a_waiting_job_keeps_its_commit_through_a_force_push_and_tidying(site):
    commit = site.toy.commit("x", {"note": "one"})
    job = site.start_controller().submit(candidate="x")
    site.toy.commit("x", {"note": "two"})
    site.run("cancel", other := site.submit(candidate="x"))
    site.run("delete", other)
    site.add_runner("r1").start()
    assert site.json("watch", job)["candidate"]["commit"] == commit
