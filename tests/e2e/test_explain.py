"""Profiles, with the real perf on real programs. benchmarks/planted_causes.py has more causes."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect
from toy_project import wait_until

pytestmark = pytest.mark.long(90)

# After `operator`, an angle bracket is not taken for a generic argument.
HOSTILE = "x`y]]>&operator<img src=x onerror=alert>you"
# A harness in C that knows nothing of marks.
PROGRAM = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include "work.h"

static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}
__attribute__((noipa)) static void large(void) { SPIN(20); }
__attribute__((noipa)) static void* worker(void* unused) { grown(); return 0; }

int main(int count, char** words) {
  if (!strcmp(words[1], "list")) puts("{\"suite\": \"c\", \"case\": \"work\"}");
  for (char line[20]; !strcmp(words[1], "run") && fgets(line, sizeof line, stdin); fflush(stdout)) {
    set_up();
    double start = now(CLOCK_MONOTONIC);
    pthread_t thread;
    pthread_create(&thread, 0, worker, 0);
    pthread_join(thread, 0);
    hungry();
    large();
    printf("{\"elapsed_ms\": %f}\n", now(CLOCK_MONOTONIC) - start);
  }
}
"""
WORK = """
#define SPIN(n) for (long i = 0, x = 1; i < n * 1000000L; ++i) __asm__ volatile("" : "+r"(x))
__attribute__((noipa)) static void set_up(void) {{ SPIN({set_up}); }}
__attribute__((noipa)) static void grown(void) {{ SPIN({grown}); }}
__attribute__((noipa)) static void hungry(void) {{
  static char* kept;
  if (!kept) kept = memset(malloc({megabytes}000000), 1, {megabytes}000000);
}}
"""
LIBRARY = """
import threading

def spin(rounds):
    return sum(n * n for n in range(rounds))

class Table:
    def load(self):
        return [str(n) for n in range({rounds})]

def fill():
    return b"x" * {size}

def run():
    spin(100_000)
    thread = threading.Thread(target=Table().load)
    thread.start()
    thread.join()
    fill()
"""
RUST = """
use std::hint::black_box;
trait Decode {{ fn decode(&self) -> u64; }}
struct Page<T>(T);
impl<T: Copy + Into<u64>> Decode for Page<T> {{
    #[inline(never)]
    fn decode(&self) -> u64 {{
        (0..{rounds}u64).map(|n| black_box(n ^ self.0.into())).max().unwrap_or(0)
    }}
}}
fn main() {{ std::thread::spawn(|| black_box(Page(1{kind}).decode())).join().unwrap(); }}
"""


def work(**changes):
    return {"work.h": WORK.format(**{"set_up": 1, "grown": 2, "megabytes": 1, **changes})}


@pytest.fixture
def c_project(toy):
    build = 'cc -O2 -pthread $(cat flags) -o "$BENCH_OUT/app" app.c'
    toy.configure(build=build, harness='"$BENCH_OUT/app"')
    toy.commit("main", {"app.c": PROGRAM, "flags": "", **work()})
    toy.commit("worse", work(set_up=100, grown=80, megabytes=41))
    return toy


def explain(toy, *arguments, **options):
    return toy.json("explain", *arguments, timeout=600, **options)


def names(profile):
    return [function["name"] for function in profile["functions"]]


def test_growth_ranks_first_threads_count_and_the_set_up_does_not(c_project):
    # A function's name is not masked, though it is a variable's value.
    job = c_project.glance("main", "worse", "--env=THREAD=worker")["job"]
    c_project.user.env["THREAD"] = "worker"
    profile = explain(c_project, job, "work", "--folded=stacks", "--env=THREAD")
    first = profile["functions"][0]
    assert (first["name"], first["callers"], first["changed"]) == ("grown", ["worker"], True)
    assert first["candidate"] > 10 * first["base"]
    assert "set_up" not in names(profile)
    assert (profile["comparison"], profile["unit"]) == (job, "ms")
    lines = (c_project.user.folder / "stacks/candidate.folded").read_text().splitlines()
    costs = {stack: int(cost) for stack, cost in (line.rsplit(" ", 1) for line in lines)}
    assert sum(costs.values()) / 1e6 == pytest.approx(profile["candidate"], rel=0.01)
    assert any(stack.endswith("worker;grown") for stack in costs)

    memory = explain(c_project, job, "work", "--measure=Memory", "--env=THREAD")
    assert (names(memory), memory["unit"]) == (["hungry"], "MB")
    assert memory["functions"][0]["growth"] == pytest.approx(40, rel=0.3)

    assert [one["measure"] for one in c_project.json("report", job)["explanations"]] == [
        "memory",
        "time",
    ]
    assert c_project.run("verify", profile["job"]).stdout
    assert (
        "is an explanation itself"
        in c_project.run("explain", profile["job"], "work", "--env=THREAD", status=2).stderr
    )


def test_equal_builds_name_no_function_and_a_stripped_one_says_so(c_project):
    c_project.commit("main", {"flags": "-s"})
    job = c_project.glance("main", "main")["job"]
    text = c_project.run("explain", job, "work", timeout=600).stdout
    assert text.startswith("In the time of work, no function stands out.")
    assert "app is stripped" in text
    assert explain(c_project, job, "work", "--measure=memory")["stripped"]
    assert c_project.run("report", job).stdout.count("app is stripped") == 1


def test_rust_functions_match_in_spite_of_hashes_closures_and_generics(toy):
    toy.commit("main", {"app.rs": RUST.format(rounds=10_000_000, kind="u8")})
    toy.commit("worse", {"app.rs": RUST.format(rounds=100_000_000, kind="u16")})
    flags = ["--project=any", "--repo", toy.repo, "--build=rustc -O app.rs", "--command=./app"]
    job = toy.user.json("compare", "main", "worse", "--max-pairs=1", *flags)["job"]
    first = explain(toy, job, "./app")["functions"][0]
    assert (first["name"], first["changed"]) == ("app::Page::decode", True)
    assert first["base"] > 0


def test_python_frames_in_time_and_memory_and_the_verdict_comes_with_them(toy):
    toy.commit("main", {"library.py": LIBRARY.format(rounds=10_000, size=10**6)})
    toy.commit("worse", {"library.py": LIBRARY.format(rounds=600_000, size=10**8)})
    (toy.user.folder / "work.py").write_text("import library\ndef bench_run(): library.run()\n")
    flags = ["--project=any", "--repo", toy.repo, "--script=work.py", "--explain", "--ci"]
    report = toy.user.json("compare", "main", "worse", *flags, status=1, timeout=600)
    profiles = {one["measure"]: one for one in report["explanations"]}
    profiles |= {
        m: explain(toy, "1", "run", "--measure", m) for m in {"time", "memory"} - {*profiles}
    }
    found = {one["name"]: one for one in profiles["time"]["functions"]}
    assert (found["Table.load"]["file"], found["Table.load"]["changed"]) == ("library.py", True)
    first = profiles["memory"]["functions"][0]
    assert (first["name"], first["callers"]) == ("fill", ["run", "bench_run"])


def test_two_real_wheels_get_python_frames_and_the_command_for_their_tags(toy, user):
    """The toy's repository stands in for delta-rs's, with its tags."""
    toy.git("tag", "python-v1.3.1")
    likely = toy.commit("main", {"crates/core/src/kernel/snapshot/mod.rs": ""})
    toy.commit("main", {"README.md": ""})
    toy.git("tag", "python-v1.3.2")
    case = "metadata_list_partitions"
    flags = ["--repo=repo", "--case", case, "--max-pairs=1"]
    report = user.json("compare", "pypi:1.3.1", "pypi:1.3.2", *flags, timeout=900)
    reads = report["cases"][0]["metrics"]["io_read_calls"]
    assert reads["base"] < 10
    assert reads["candidate"] > 1000
    profile = user.json("explain", report["job"], case, timeout=900)
    first = profile["functions"][0]
    assert first["name"] == "RawDeltaTable.get_active_partitions"
    assert first["callers"][0] == "DeltaTable.partitions"
    assert profile["commits"] == [f"{likely[:7]} Change 1 files"]
    (command,) = re.findall("benchctl (compare python-v1.3.1 .*)", "\n".join(profile["notes"]))
    said = user.run(*shlex.split(command), "--retry-attempts=1", status=3).stderr
    assert "has no python/pyproject.toml" in said, "it got as far as fetching for that tag"


def test_what_cannot_be_explained_is_refused_and_without_perf_the_verdict_stands(toy):
    toy.commit("slow", {"cases/quick/steady": "answer 0.002", "cases/quick/new": "answer 0.001"})
    tools = toy.user.folder / "tools"
    tools.mkdir()
    for program in Path("/usr/bin").iterdir():
        if program.name != "perf":
            (tools / program.name).symlink_to(program)
    env = {"PATH": str(tools)}
    done = toy.run("compare", "main", "slow", "--explain", "--ci", status=1, env=env)
    assert "steady is 100% slower" in done.stdout
    assert re.search("the verdict stands.*apt-get install linux-perf", done.stderr)
    doctor = toy.run("doctor", env=env)
    assert "sampling=missing" in doctor.stdout
    assert "linux-perf" in doctor.stderr
    assert "sampling=ok" in toy.run("doctor").stdout
    assert "There is no explanation" in toy.run("report", "1").stdout

    for arguments, message in [
        (["1", "stedy"], "Did you mean 'steady'?"),
        (["1", "new"], "runs on both sides"),
        (["1", "steady", "--measure=speed"], "time"),
        (["9", "steady"], "no job 9"),
    ]:
        assert message in toy.run("explain", *arguments, status=2).stderr
    assert (
        "--detach" in toy.run("compare", "main", "slow", "--explain", "--detach", status=2).stderr
    )


def test_code_under_test_may_not_sample(toy):
    call = "import ctypes; c = ctypes.CDLL(None, use_errno=True); c.syscall({}, 0, 0, 0, 0, 0)"
    number = {"x86_64": 298, "aarch64": 241}[os.uname().machine]
    probe = f"python3 -c '{call.format(number)}; print(\"errno\", ctypes.get_errno())'"
    toy.commit("main", {"build": probe})
    assert "errno 1\n" in toy.log(toy.glance("main", "main"))


@pytest.mark.xdist_group("browser")
def test_the_flame_graph_zooms_and_searches_and_names_stay_text(c_project, site, page):
    symbol = json.dumps(json.dumps(HOSTILE))
    renamed = f"static void grown(void) __asm__({symbol});\n" + work(grown=80)["work.h"]
    c_project.commit("worse", {"work.h": renamed})
    site.start_controller().add_runner("r1").start()
    job = site.json("compare", "main", "worse", "--max-pairs=1")["job"]
    markdown = site.run(
        "explain", job, "work", "--flamegraph=why.svg", "--format=markdown", timeout=600
    ).stdout
    assert "<img" not in MarkdownIt().render(markdown)
    (site.user.folder / "job.html").write_text(site.run("report", job, "--format=html").stdout)

    files = [(site.user.folder / file).as_uri() for file in ("why.svg", "job.html")]
    for address in (*files, f"http://{site.http}/jobs/{job}"):
        page.goto(address)
        grown, large = (page.locator(f'.frame[data-name$="{end}"]') for end in ("you", "large"))
        assert grown.get_attribute("data-name") == HOSTILE
        assert grown.locator("text").text_content().startswith("▲")
        assert grown.locator("rect").get_attribute("fill").startswith("url(#grew")
        page.locator(".flame input").fill("LARGE")
        expect(page.locator(".found")).to_contain_text("1 found")
        large.click()
        expect(grown).to_be_hidden()
        assert float(large.get_attribute("width").rstrip("%")) == pytest.approx(100)
        page.locator('.frame[data-name="all"]').press("Enter")
        expect(grown).to_be_visible()
        assert page.locator("img").count() == 0

    (stacks,) = site.folder.rglob("artifacts/v1/2/*")
    stacks.write_bytes(b"damaged")
    assert "a file of job 2 is damaged" in site.get(f"/jobs/{job}")[1]
    site.run("delete", "2")
    assert not stacks.exists()
    assert "explanations" not in site.json("report", job)


def test_the_bot_adds_the_cause_to_its_comment_after_the_verdict(c_project, bot):
    bot.github.push(7, work(grown=400))
    bot.start(explain=None, max_pairs=40, budget="10m")
    bot.say(7, "run benchmark")
    bot.report(7, "Regressed.")
    cause = re.compile(r"`work` spends .* more in `grown`.*touched.*`worker`")
    wait_until(lambda: cause.search(bot.said(7, "delta-bench report")[0]), seconds=600)
    assert bot.job(2)["kind"] == "explain"
    assert bot.job(3) is None


def test_the_watcher_explains_a_commit_that_is_worse(c_project, site):
    c_project.commit("main", work(grown=400))
    site.controller.configure(watch={"projects": ["toy"], "poll_interval": "0.2s"})
    site.start_controller().add_runner("r1").start()

    def causes():
        status, text = site.get("/api/jobs/1")
        profiles = json.loads(text).get("explanations", []) if status == 200 else []
        return [name for profile in profiles for name in names(profile)]

    assert wait_until(causes, seconds=600)[0] == "grown"


@pytest.mark.xdist_group("browser")
def test_p2_p3_a_flame_graph_arrives_on_an_open_page_one_click_from_its_regression(
    c_project, site, page
):
    site.start_controller()
    agent = site.add_runner("r1").start()
    site.json("compare", "main", "worse", timeout=600)
    page.goto(f"http://{site.http}/jobs/1")
    page.get_by_text("What to run next").click()
    command = page.locator("#findings pre", has_text="explain").inner_text()
    site.run("runner", "drain", "r1")
    explaining = site.start(*command.split()[1:])
    expect(page.locator("#findings")).to_contain_text("Job 2, which makes it, is queued")
    site.run("runner", "drain", "r1", "--undo")
    page.locator("#findings").get_by_role("link", name="Flame graph of time").click()
    frame = page.locator(".frame[data-name=grown]")
    expect(page.locator(":target h2")).to_be_in_viewport()
    frame.click()
    expect(frame).to_have_attribute("width", re.compile(r"^(100|99\.9)"))
    page.get_by_role("link", name="Back to the regression").click()
    expect(page.locator("#findings")).to_be_in_viewport()
    assert explaining.wait(60) == 0
    agent.kill()
    page.close()  # It is still live, and would ask for the job once that is deleted.

    (name,) = (one["name"] for one in site.json("report", "1")["attachments"])
    for file in site.folder.rglob("artifacts/v1/2"):
        os.utime(file, (0, 0))  # Once, that would have made it expire.
    site.run("archive", "run", "--all")
    assert "grown" in site.get(f"/jobs/1/files/{name}")[1]
    site.run("backup", "saved")
    assert len(list((site.user.folder / "saved/attachments/2").iterdir())) == 1
    site.run("delete", "1")
    assert list(site.folder.rglob("artifacts/v1/*")) == []
