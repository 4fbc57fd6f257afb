"""Git dependencies that the controller sends along, with the real Cargo and local repositories.

The sandbox can't see those repositories, so a build that works has not asked them.
"""

import os
import shutil
import subprocess

import pytest
from toy_project import ROOT

MANIFEST = """
[package]
name = "app"
version = "0.1.0"
edition = "2021"
[workspace]
[workspace.dependencies]
# old = {{ git = "{url}", branch = "commented-out" }}
kernel = {{ package = "real_kernel", git = "{url}", {pin} }}
[dependencies]
kernel = {{ workspace = true }}
"""
START = 'import cargo_cache as c, pathlib; m = pathlib.Path("Cargo.toml").absolute()'
STEPS = f"PYTHONPATH=$BENCH_FILES /usr/bin/python3 -Bc '{START}; {{}}'"
FETCH = '(c.deps() / "manifest").write_text(str([*c.manifest_lines(c.fetch_workspace(m))]))'
BUILD = 'c.prepare_offline(m); print(c.cargo("run", "--frozen", "--quiet", cwd=m.parent))'
HARNESS = """serve() { echo '{"suite": "s", "case": "c"}'; echo '{"unsupported": "-"}'; }; serve"""


class Kernel:
    """A workspace whose one crate tells on which day it was committed."""

    def __init__(self, folder):
        self.folder = folder
        self.url = f"file://{folder}"
        (folder / "kernel/src").mkdir(parents=True)
        (folder / "Cargo.toml").write_text(
            '[workspace]\nmembers = ["kernel"]\n[workspace.package]\nversion = "0.2.0"'
        )
        (folder / "kernel/Cargo.toml").write_text(
            '[package]\nname = "real_kernel"\nversion.workspace = true'
        )
        self.git("init", "--initial-branch=moving/main")
        self.commits = {day: self.commit(day) for day in (10, 20, 28)}
        self.git("tag", "v2", self.commits[20])

    def git(self, *arguments, day=1):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        env = {**os.environ, "GIT_COMMITTER_DATE": date(day)}
        command = ["git", "-C", self.folder, *identity, *arguments]
        return subprocess.check_output(command, env=env, text=True).strip()

    def commit(self, day):
        (self.folder / "kernel/src/lib.rs").write_text(f"pub const DAY: u8 = {day};")
        self.git("add", "--all")
        self.git("commit", f"--message=Day {day}", day=day)
        return self.git("rev-parse", "HEAD")


def date(day):
    return f"2025-03-{day:02}T12:00:00Z"


@pytest.fixture
def kernel(toy):
    kernel = Kernel(toy.user.folder / "kernel")
    toy.configure(
        files=str(ROOT / "harness/rust"),
        toolchain='"$BENCH_FILES/toolchain"',
        fetch=STEPS.format(FETCH),
        build=STEPS.format(BUILD),
        harness=HARNESS,
        git_dependencies={
            "allow": [kernel.url + "/"],
            "manifests": ["Cargo.toml", "absent/Cargo.toml"],
            "list": '/usr/bin/python3 -B "$BENCH_FILES/git_sources.py"',
        },
    )
    return kernel


def build(toy, monkeypatch, url, pin, day=15, status=0):
    """Gives the job's report and its log."""
    monkeypatch.setenv("GIT_COMMITTER_DATE", date(day))
    program = 'fn main() { println!("the kernel of day {}.", kernel::DAY) }'
    toy.commit("main", {"Cargo.toml": MANIFEST.format(url=url, pin=pin), "src/main.rs": program})
    report = toy.json("run", "main", "--retry-attempts=1", status=status)
    return report, toy.log(report)


@pytest.mark.long(60)
def test_a_branch_is_pinned_by_the_commits_date_and_a_tag_or_revision_exactly(
    toy, kernel, monkeypatch
):
    for pin, day, expected in [
        ('branch = "moving/main"', 15, 10),
        ('branch = "moving/main"', 25, 20),
        (f'rev = "{kernel.commits[28]}"', 15, 28),
        ('tag = "v2", version = "0.2"', 15, 20),
    ]:
        assert f"the kernel of day {expected}." in build(toy, monkeypatch, kernel.url, pin, day)[1]

    shutil.rmtree(kernel.folder)
    assert "day 28." in build(toy, monkeypatch, kernel.url, 'branch = "moving/main"', 29)[1]


def test_only_what_the_profile_allows_is_fetched_and_what_is_missing_is_named(
    toy, kernel, monkeypatch
):
    other = Kernel(toy.user.folder / "kernel-of-a-stranger")
    report, _ = build(toy, monkeypatch, other.url, 'branch = "moving/main"', status=3)
    assert report["state"] == "failed"
    assert not list(toy.user.home.glob("state/mirrors/*/refs/dependencies"))

    for pin in (
        'branch = "gone"',
        f'rev = "{toy.git("rev-parse", "main")}"',
        'branch = "--upload-pack=false"',
    ):
        report, _ = build(toy, monkeypatch, kernel.url, pin, status=3)
        assert any("is missing, so the runner had to try" in line for line in report["warnings"])
