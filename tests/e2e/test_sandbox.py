"""What code under test can and can't reach. It aims only at what the test itself set up."""

import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from toy_project import BUILD, ROOT, ToyProject, User


def test_only_the_fetch_has_the_network_and_its_settings(toy):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        probe = f"""if bash -c ': </dev/tcp/127.0.0.1/{port}' 2>/dev/null
            then echo "connected ${{no_proxy:-}}"; else echo "refused ${{no_proxy:-}}"; fi"""
        toy.configure(fetch=probe)
        toy.commit("main", {"build": probe, "cases/quick/steady": probe + "; answer 0.001"})
        log = toy.log(toy.glance("main", "main", env={"no_proxy": "example.org"}))
    assert "base fetch] connected example.org\n" in log
    assert "base build] refused \n" in log
    assert "base steady] refused \n" in log


def test_the_users_files_and_variables_are_out_of_reach(toy):
    secret = toy.user.folder / "secret"
    secret.write_text("in-a-file")
    snoop = f"env; cat {secret} {toy.user.home}/state/bench.db; touch {secret}.written; true"
    toy.configure(fetch=snoop)
    toy.commit("main", {"build": snoop, "cases/quick/steady": snoop + "; answer 0.001"})
    log = toy.log(toy.glance("main", "main", env={"TOKEN": "in-a-variable"}))
    assert "BENCH_SCALE=sf1" in log
    for leak in ("in-a-file", "in-a-variable", "SQLite"):
        assert leak not in log
    assert not secret.with_suffix(".written").exists()


def test_a_case_can_write_only_to_its_empty_scratch_folder(toy):
    case = """if [ -z "${seen:-}" ]; then seen=1; ls -A "$BENCH_SCRATCH"
        for d in SCRATCH FIXTURES OUT FILES; do
          touch "$(printenv BENCH_$d)/litter" 2>/dev/null && echo "wrote $d"
        done; fi; answer 0.001"""
    toy.commit("main", {"cases/quick/steady": case})
    lines = toy.log(toy.glance("main", "main")).splitlines()
    assert {line.split("] ")[1] for line in lines if "steady]" in line} == {"wrote SCRATCH"}


def test_both_sides_get_the_same_environment(toy):
    toy.commit("main", {"cases/quick/steady": 'answer 0.001 "$( (env; pwd; id) | sort | cksum)"'})
    toy.commit("a-much-longer-branch-name", {"note": "x"})
    report = toy.glance("main", "a-much-longer-branch-name")
    assert report["cases"][0]["status"] == "compared"
    assert not [warning for warning in report["warnings"] if "agree" in warning]


def test_terminal_escapes_arrive_as_text(toy):
    toy.commit("x", {"cases/quick/steady": r"printf '\033[2J\377\000gone\n' >&2; exit 1"})
    done = toy.run("compare", "main", "x")
    for text in (done.stdout, toy.run("logs", "1").stdout):
        assert "\\x1b[2J\ufffd\\x00gone" in text
        assert "\x1b" not in text


def test_without_user_namespaces_it_says_what_to_do(toy):
    # A real bubblewrap, in which no further user namespace can be made.
    confine = ["bwrap", "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]
    toy.user.command = [*confine, *toy.user.command]
    for command in (["compare", "main", "main"], ["doctor"]):
        advice = toy.run(*command, status=3).stderr
        assert "sysctl" in advice
        assert "--no-sandbox" in advice

    report = toy.glance("main", "main", "--no-sandbox")
    assert report["settings"]["sandbox"] is False
    assert "--no-sandbox" in toy.run("report", report["job"]).stdout


def test_in_a_container_that_covers_proc_it_does_not_blame_user_namespaces(toy):
    confine = ["bwrap", "--unshare-user", "--dev-bind", "/", "/"]
    toy.user.command = [*confine, "--ro-bind", "/proc/sys", "/proc/sys", *toy.user.command]
    advice = toy.run("doctor", status=3).stderr
    assert "systempaths=unconfined" in advice
    assert "--no-sandbox" in advice
    assert "sysctl user." not in advice


@pytest.fixture
def ordinary_user():
    """Not root. Where the tests run as root, `nobody`, with programs that it can reach."""
    with tempfile.TemporaryDirectory() as folder:
        user = User(Path(folder))
        user.env["HOME"] = folder
        if os.geteuid() == 0:
            programs = shutil.copytree(BUILD / "bin", user.folder / "bin")
            drop = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
            user.command = [*drop, programs / "benchctl"]
        yield user
        user.kill_leftovers()


def test_it_works_for_a_user_who_is_not_root(ordinary_user):
    toy = ToyProject(ordinary_user)
    toy.configure(files=str(shutil.copytree(ROOT / "tests/toy", ordinary_user.folder / "files")))
    locks_itself_out = "mkdir -p a/b; chmod 0 a; answer 0.001 2>/dev/null; id -u"
    toy.commit("main", {"cases/quick/steady": locks_itself_out})
    if os.geteuid() == 0:
        for path in [ordinary_user.folder, *ordinary_user.folder.rglob("*")]:
            os.chown(path, 65534, 65534)
    report = toy.glance("main", "main")
    assert report["cases"][0]["status"] == "compared"
    assert "steady] 0\n" not in toy.log(report)
    assert not ordinary_user.cache_entries("work")


def test_a_proxy_password_is_masked_even_when_split_across_writes(toy):
    in_two_writes = "printf 'via hunter'; sleep 0.2; echo '-password'"
    across_a_cut = "head -c 65530 /dev/zero | tr '\\0' x; " + in_two_writes.replace("via ", "")
    toy.configure(fetch=f'echo "$PIP_PROXY"; {in_two_writes}; {across_a_cut}; exit 1')
    env = {"PIP_PROXY": "http://user:hunter-password@127.0.0.1:9"}
    done = toy.run("compare", "main", "main", "--retry-attempts=1", env=env, status=3)
    log = toy.run("logs", "1").stdout
    assert "http://user:***@127.0.0.1:9" in log
    assert "via ***" in log
    for text in (log, done.stdout, done.stderr):
        assert "hunter" not in text
