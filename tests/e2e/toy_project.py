"""Real benchctl processes, on a small real git repository whose cases are shell code."""

import json
import os
import secrets
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / (os.environ.get("DELTA_BENCH_TEST_BUILD") or "build")
DATA = ROOT / "tests/data"
COUNTERS = {
    "cpu_ms",
    "cpu_wait_ms",
    "page_faults",
    "io_read_calls",
    "io_bytes_read",
    "io_bytes_written",
}
PROFILE = {
    "name": "toy",
    "repository": "repo",
    "files": str(ROOT / "tests/toy"),
    "build": 'echo building; if [ -e build ]; then . ./build; fi; cp -r . "$BENCH_OUT"',
    "harness": '"$BENCH_FILES/harness"',
}


def wait_until(condition, seconds=600):
    """The limit only ends a test that hangs. Looks grow rarer, since many start a process."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
        pause = min(1.2 * pause, 0.25)
    return value


def by_name(report):
    return {case["case"]: case for case in report["cases"]}


class User:
    """Someone with a folder to work in, and a DELTA_BENCH_HOME of their own."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.command = [BUILD / "bin/benchctl"]
        ours = ("DELTA_", "BENCH_", "COLUMNS", "AWS_", "AZURE_", "GOOGLE_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env["DELTA_BENCH_HOME"] = str(self.home)
        self.env["DELTA_BENCH_MACHINE_LOCK"] = str(folder / "machine.lock")
        # So that no test depends on this machine's mode, or on whether its apt is running.
        self.env["DELTA_BENCH_MODE_DIR"] = str(folder / "mode")
        self.env["DELTA_BENCH_STATE_DIR"] = str(folder / "mode")
        # Every test sees the processes of the others, so each has a name of its own to forbid.
        self.unwanted_program = f"unwanted-{secrets.token_hex(4)}"
        self.env["DELTA_BENCH_FORBIDDEN_PROCESSES"] = self.unwanted_program

    def start(self, *arguments, env=None, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*self.command, *arguments],
            env={**self.env, **(env or {})},
            cwd=self.folder,
            text=True,
            **{**pipes, **options},
        )

    def run(self, *arguments, status=0, env=None, timeout=180):
        process = self.start(*arguments, env=env)
        out, err = process.communicate(timeout=timeout)
        assert process.returncode == status, f"status {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(arguments, status, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format=json", **options).stdout)

    def processes(self, text=""):
        """Process ids to command lines that have `text`, of all that runs on this user's behalf."""
        table = {}
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                line = Path("/proc", pid, "cmdline").read_bytes().replace(b"\0", b" ")
                traces = (Path("/proc", pid, name) for name in ("cmdline", "environ", "mountinfo"))
                is_wanted = line and text.encode() in line
                if is_wanted and any(bytes(self.home) in trace.read_bytes() for trace in traces):
                    table[int(pid)] = line.decode(errors="replace")
        return table

    def find_process(self, text):
        return next(iter(self.processes(text)), None)

    def kill_leftovers(self):
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def start_script(self, name, *before):
        """A shell script of that name, which runs until it is killed."""
        script = self.folder / name
        script.write_text("#!/bin/sh\necho; read -r _\n")
        script.chmod(0o755)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen([*before, script], env=self.env, **pipes)
        assert process.stdout.readline()
        return process

    def cache_entries(self, kind):
        return list((self.home / "cache/v1" / kind).glob("*"))


class ToyProject:
    """Starts with one case, `quick/steady`, on main."""

    def __init__(self, user):
        self.user = user
        self.repo = user.folder / "repo"
        self.profile = user.folder / "toy.yaml"
        self.repo.mkdir()
        self.git("init", "--initial-branch=main")
        self.commit("main", {"cases/quick/steady": "answer 0.001"})
        self.configure()

    def configure(self, **keys):
        lines = (f"{key}: {json.dumps(value)}\n" for key, value in {**PROFILE, **keys}.items())
        self.profile.write_text("".join(lines))

    def publish(self, versions, print_case):
        """Makes the releases `v:VERSION`. A build runs `print_case` for the text of `steady`."""
        cases = "$BENCH_OUT/cases/quick"
        release = {
            "resolve": f"for v in {versions}; do echo $v digest-$v; done",
            "build": f'mkdir -p "{cases}"; {print_case} >"{cases}/steady"',
            "harness": '"$BENCH_FILES/harness"',
        }
        self.configure(releases={"v": release})

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", "-C", self.repo, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        """A file whose text is None is removed."""
        for name, text in files.items():
            path = self.repo / name
            if text is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text + "\n")

    def commit(self, branch, files):
        """Commits to main, or to a branch that starts anew from main."""
        if branch != "main":
            self.git("switch", "--force-create", branch, "main")
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", f"--message=Change {len(files)} files")
        commit = self.git("rev-parse", "HEAD")
        self.git("switch", "main")
        return commit

    def gate(self):
        """Makes builds wait until the test makes the file that this returns."""
        folder = self.user.folder / "gate"
        folder.mkdir()
        self.configure(toolchain=f"echo {folder}")
        wait = f"sh -c 'until [ -e {folder}/open ]; do sleep 0.1; done' at-the-gate"
        self.commit("main", {"build": wait})
        return folder / "open"

    def run(self, *arguments, **options):
        return self.user.run("--project", self.profile, *arguments, **options)

    def start(self, *arguments, **options):
        return self.user.start("--project", self.profile, *arguments, **options)

    def json(self, *arguments, **options):
        return self.user.json("--project", self.profile, *arguments, **options)

    def compare(self, *arguments, **options):
        return self.json("compare", *arguments, **options)

    def glance(self, *arguments, **options):
        """A comparison of one pair, where verdicts don't matter."""
        return self.compare(*arguments, "--max-pairs=1", **options)

    def log(self, report):
        return self.run("logs", report["job"]).stdout
