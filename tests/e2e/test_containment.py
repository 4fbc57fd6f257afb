"""Commits that misbehave on a real runner. They aim only at what the test itself set up."""

import os
import re
import socket

import pytest
from namespaces import SmallDisk

CASE = "cases/quick/steady"
LIMITS = {"max_memory_gb": 0.15, "max_disk_gb": 0.016, "max_processes": 40}
FOREVER = "; sleep 1000"

# SIGSTOP discards a SIGCONT that is pending, and the timer that sent it never fires again. On a
# busy machine one mostly is pending, so this has many timers, which take turns.
WAKES_ITSELF = """
import ctypes, fcntl, os, signal, struct, sys
ready, set_up = os.pipe()
if os.fork():
    os._exit(len(os.read(ready, 1)) - 1)
fcntl.flock(os.open(os.environ["BENCH_FILES"] + "/harness", os.O_RDONLY), fcntl.LOCK_SH)
signal.signal(signal.SIGCONT, lambda *_: None)  # A timer whose signal is ignored stops.
libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
event = struct.pack("qii48x", 0, signal.SIGCONT, 0)
for turn in range(1, 1001):
    assert libc.timer_create(1, event, ctypes.byref(timer)) == 0
    every_ten_seconds = struct.pack("4q", 10, 0, *divmod(turn * 10**7, 10**9))
    assert libc.timer_settime(timer, 0, every_ten_seconds, None) == 0
os.write(set_up, b"x")
while True:
    exec(sys.argv[1])
"""
OUTLIVES_ITS_FIRST_THREAD = """python3 -c '
import ctypes, threading, time
def hold():
    while "State:\\tZ" not in open("/proc/self/status").read(): pass
    x = b"x" * 300_000_000; time.sleep(1000)
threading.Thread(target=hold).start(); ctypes.CDLL(None).pthread_exit(None)'"""
SHARED_MAPPINGS = """python3 -c '
import mmap, os, time
os.fork(); os.fork(); x = mmap.mmap(-1, 60_000_000); [x.write(bytes(10**6)) for _ in range(60)]
time.sleep(1000)'"""
DEEP_FOLDERS = """python3 -c '
import os
for _ in range(3000): os.mkdir("d"); os.chdir("d")'"""


class Runner:
    """Has tight limits, and a small disk of its own."""

    def __init__(self, site):
        self.site = site
        self.disk = SmallDisk(site.folder / "cache", 100)
        self.agent = site.add_runner(
            "r1", cache_dir=str(self.disk.folder), min_free_disk_gb=0.05, **LIMITS
        )
        self.agent.start(within=self.disk.within)

    def take(self, files, status=0):
        """Compares a stranger's commit, and sees that the next job is unharmed."""
        self.site.toy.commit("stranger", files)
        self.site.start_controller()
        report = self.site.json("compare", "main", "stranger", "--max-pairs=1", status=status)
        assert report["candidate"]["trusted"] is False
        assert "attempt 2" not in self.site.log(report["job"])
        assert not self.site.user.find_process("sleep 1000")
        assert not list(self.disk.seen_by(self.agent).glob("v1/work/*"))

        self.site.toy.commit("next", {"build": 'echo "cache: [$(ls "$BENCH_CACHE")]"'})
        following = self.site.json("compare", "main", "next", "--max-pairs=1")
        assert [case["status"] for case in following["cases"]] == ["compared"]
        assert "candidate build] cache: []" in self.site.log(following["job"])
        assert not [warning for warning in following["warnings"] if "contained" in warning]
        return report

    def stop(self, place, code):
        """Gives why the build, or the case, was stopped."""
        if place == "build":
            return self.take({place: code}, status=3)["message"]
        (case,) = self.take({place: code})["cases"]
        assert (case["status"], case["regression"]) == ("failed", True)
        return case["message"]


@pytest.fixture
def runner(site):
    return Runner(site)


@pytest.mark.parametrize("place", ["build", CASE])
@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("for i in $(seq 60); do sleep 1000 & done; wait", "limit of 40 processes"),
        ("""python3 -c 'import time; x = b"x" * 300_000_000; time.sleep(1000)'""", "GB of memory"),
        ("head -c 200000000 /dev/zero >/dev/shm/big" + FOREVER, "GB of memory"),
        (OUTLIVES_ITS_FIRST_THREAD, "GB of memory"),
        (SHARED_MAPPINGS, "GB of memory"),
        ("head -c 30000000 /dev/zero >big" + FOREVER, "limit of 0.016 GB of disk"),
        ("exec 7>big; rm big; head -c 30000000 /dev/zero >&7" + FOREVER, "GB of disk"),
    ],
    ids=["processes", "memory", "memory-in-files", "thread", "mappings", "disk", "deleted-file"],
)
def test_what_takes_too_much_is_stopped(runner, place, code, named):
    assert named in runner.stop(place, code)


@pytest.mark.parametrize("place", ["build", CASE])
def test_the_agents_key_is_out_of_reach(runner, place):
    key = runner.agent.config.with_suffix(".key")
    through_the_agent = f"/proc/{runner.agent.process.pid}/root{key}"
    message = runner.stop(place, f"cat {key} {through_the_agent} /proc/1/root{key} || exit 1")
    assert f"{key}: No such file" in message
    assert "PRIVATE KEY" not in runner.site.log("1")


@pytest.mark.parametrize("place", ["build", CASE])
def test_nothing_is_written_outside(runner, place):
    outside = runner.site.folder / "outside"
    message = runner.stop(place, f'touch {outside} "$BENCH_FILES/outside" || exit 1')
    assert "write only to its own folders" in message
    assert not outside.exists()
    assert not list(runner.disk.seen_by(runner.agent).rglob("outside"))


@pytest.mark.parametrize("place", ["build", CASE])
def test_nothing_connects_out(runner, place):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        code = f"bash -c ': </dev/tcp/127.0.0.1/{listener.getsockname()[1]}' || exit 1"
        assert "only `fetch` has the network" in runner.stop(place, code)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_poisoned_cache_serves_no_later_job(runner):
    runner.take({"build": 'echo poison >"$BENCH_CACHE/object" && echo poisoned'})
    assert "candidate build] poisoned" in runner.site.log("1")


@pytest.mark.parametrize(
    "code", ["prlimit --pid 1 --nofile=0", "renice 19 1", "chrt --idle -p 0 1"]
)
def test_the_launcher_cannot_be_hobbled(runner, code):
    assert "not permitted" in runner.stop("build", f"{code} || exit 1")


def test_sources_beyond_the_disk_limit_are_refused(runner):
    message = runner.take({"big": "x" * 17_000_000}, status=3)["message"]
    assert "the sources are larger than max_disk_gb" in message


def test_no_namespace_can_be_made_to_mount_past_the_limits(runner):
    code = "if unshare --map-root-user true 2>&1 | grep -o 'unshare failed'; then exit 1; fi"
    assert "unshare failed" in runner.stop("build", code)


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"build": "setsid sleep 1000 &"}, "the candidate (stranger) left a daemon"),
        ({CASE: "setsid sleep 1000 </dev/null & answer 0.001"}, "candidate steady left a daemon"),
        ({"build": "yes $(seq 300) | head -c 12000000"}, "candidate build flooded the log"),
    ],
    ids=["daemon", "daemon-in-a-case", "flood"],
)
def test_what_does_no_harm_to_the_result_is_a_warning(runner, files, named):
    report = runner.take(files)
    assert report["cases"][0]["status"] == "compared"
    assert any(named in warning for warning in report["warnings"])


def test_terminal_escapes_are_spelled_out(runner):
    message = runner.stop("build", r"printf '\033]0;title\007\033[2J\n'; exit 1")
    assert r"\x1b]0;title\x07\x1b[2J" in message


def test_a_symlink_in_the_output_is_not_followed(runner):
    key = runner.agent.config.with_suffix(".key")
    case = 'cat "$BENCH_OUT/key" >&2; answer 0.001'
    report = runner.take({"build": f'ln -s {key} "$BENCH_OUT/key"', CASE: case})
    assert any("left the symlink 'key' to" in warning for warning in report["warnings"])
    assert "key: No such file" in runner.site.log("1")


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ('mkfifo "$BENCH_OUT/pipe"', "left 'pipe', which is a pipe, socket or device"),
        ('truncate -s 1T "$BENCH_OUT/holes"', "left 'holes', which takes its files past"),
        (f'(cd "$BENCH_OUT"; {DEEP_FOLDERS})', "more than 64 folders deep"),
    ],
    ids=["pipe", "sparse", "deep"],
)
def test_an_output_that_is_no_plain_tree_is_refused(runner, code, named):
    assert named in runner.stop("build", code)


def test_a_time_longer_than_the_wall_clock_fails_the_case(runner):
    assert "claimed 3.6e+06 ms for a step that took" in runner.stop(CASE, "answer 3600000")


@pytest.mark.parametrize("work", ["pass", "os.urandom(10**7)"], ids=["user", "system"])
def test_the_waiting_side_cannot_wake_itself(runner, work):
    # The base's step lasts until the waker, which holds this lock, has been killed.
    step = 'flock "$BENCH_FILES/harness" true; answer 0.001'
    runner.site.toy.commit("main", {CASE: step, "wake.py": WAKES_ITSELF})
    code = f'[ -n "${{woke:-}}" ] || python3 "$BENCH_OUT/wake.py" "{work}"; woke=1; answer 0.001'
    assert "while it should have waited" in runner.stop(CASE, code)


def test_memory_that_forks_share_counts_once(runner):
    forks = 'import os, time; x = b"x" * 70_000_000; os.fork(); os.fork(); time.sleep(0.5)'
    assert runner.take({"build": f"python3 -c '{forks}'"})["cases"][0]["status"] == "compared"


def test_only_measured_processes_are_pinned_and_they_stay_so(toy):
    first, *_, last = sorted(os.sched_getaffinity(0))
    show = f'taskset -pc {first} $$ >/dev/null 2>&1; echo "on $(taskset -pc $$ | cut -d: -f2)" >&2'
    toy.commit("main", {"build": show, CASE: show + "; answer 0.001"})
    report = toy.glance("main", "main", env={"DELTA_BENCH_CPUS": str(last)})
    assert report["runner"]["pinned_cpus"] == str(last)
    seen = set(re.findall(r"(\w+)\] on +(\S+)", toy.log(report)))
    assert seen == {("build", str(first)), ("steady", str(last))}
