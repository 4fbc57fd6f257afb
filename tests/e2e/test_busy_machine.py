"""Real C programs beside busy loops, which take at least half of every CPU."""

import os
import subprocess

import pytest

# Threads share MS milliseconds of CPU time. Without LASTING, each step starts its own.
WORK = r"""
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static pthread_barrier_t gate;

static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void* work(void* unused) {
  do {
    if (LASTING) pthread_barrier_wait(&gate);
    double end = now(CLOCK_THREAD_CPUTIME_ID) + (double)MS / THREADS;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
      for (volatile int i = 0; i < 10000; ++i) {}
    if (LASTING) pthread_barrier_wait(&gate);
  } while (LASTING);
  return unused;
}

int main(int count, char** words) {
  if (strcmp(words[1], "list") == 0) puts("{\"suite\": \"quick\", \"case\": \"work\"}");
  if (strcmp(words[1], "run") != 0) return 0;
  pthread_t threads[THREADS];
  pthread_barrier_init(&gate, NULL, THREADS + 1);
  for (int i = 0; LASTING && i < THREADS; ++i) pthread_create(&threads[i], NULL, work, NULL);
  for (char request[16]; fgets(request, sizeof request, stdin); fflush(stdout)) {
    double start = now(CLOCK_MONOTONIC);
    for (int i = 0; LASTING && i < 2; ++i) pthread_barrier_wait(&gate);
    for (int i = 0; !LASTING && i < THREADS; ++i) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; !LASTING && i < THREADS; ++i) pthread_join(threads[i], NULL);
    if (request[0] == 'c') puts("{\"result_hash\": \"done\"}");
    else printf("{\"elapsed_ms\": %f}\n", now(CLOCK_MONOTONIC) - start);
  }
}
"""
SERIAL = {"THREADS": 1, "MS": 35}
PARALLEL = {"THREADS": 2, "MS": 48}


@pytest.fixture
def busy():
    """Each loop has a session, since the scheduler may share a CPU out by sessions."""
    loops = []
    for cpu in os.sched_getaffinity(0):
        loop = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
        loops.append(loop)
        os.sched_setaffinity(loop.pid, {cpu})
    yield
    for loop in loops:
        loop.kill()
        loop.wait()


def compare(toy, base, candidate, *, lasting, pairs):
    toy.configure(
        build='cc -O1 -pthread $(cat flags) work.c -o "$BENCH_OUT/work"',
        harness='"$BENCH_OUT/work"',
    )
    for branch, macros in (("main", base), ("changed", candidate)):
        flags = [f"-D{name}={value}" for name, value in {**macros, "LASTING": lasting}.items()]
        toy.commit(branch, {"work.c": WORK, "flags": " ".join(flags)})
    return toy.compare("main", "changed", f"--max-pairs={pairs}")


@pytest.mark.usefixtures("busy")
@pytest.mark.parametrize("lasting", [1, 0], ids=["lasting", "short-lived"])
@pytest.mark.parametrize(
    "sides", [(SERIAL, PARALLEL), (PARALLEL, SERIAL)], ids=["made-parallel", "made-serial"]
)
def test_a_verdict_that_an_idle_machine_would_reverse_is_left_open(toy, sides, lasting):
    report = compare(toy, *sides, lasting=lasting, pairs=10)
    (case,) = report["cases"]
    time = case["time"]
    # The scheduler may give two threads two shares. The verdict is then the idle machine's.
    if time["verdict"] != "inconclusive":
        assert time["verdict"] == ("better" if sides[0] is SERIAL else "worse")
        return
    assert (report["outcome"], case["cleared"]) == ("incomplete", False)
    assert time["low"] < 1 < time["high"]
    assert "needs an idle machine" in toy.run("report", report["job"], "--format=markdown").stdout
    assert toy.json("verify", report["job"])["verified"]


@pytest.mark.usefixtures("busy")
@pytest.mark.parametrize(("threads", "lasting"), [(1, 1), (1, 0), (2, 0)])
def test_far_more_computing_is_worse_and_is_not_taken_for_waiting(toy, threads, lasting):
    report = compare(
        toy, {"THREADS": 1, "MS": 10}, {"THREADS": threads, "MS": 77}, lasting=lasting, pairs=40
    )
    assert report["cases"][0]["time"]["verdict"] == "worse"
    why = toy.run("report", report["job"], "--format=markdown").stdout
    assert "The extra time is spent computing." in why


@pytest.mark.usefixtures("busy")
def test_sides_that_want_as_many_cpus_get_their_verdict(toy):
    """With one thread each. The need of several is only sampled, which can leave a case open."""
    sides = ({"THREADS": 1, "MS": ms} for ms in (48, 60))
    assert compare(toy, *sides, lasting=0, pairs=100)["cases"][0]["time"]["verdict"] == "worse"
