"""Scripts and commands behave as under plain Python or a shell, and all their work is timed."""

import json

import pytest
from buckets import S3Bucket
from toy_project import by_name

DEFERRED = """
import asyncio, concurrent.futures, dataclasses, itertools, subprocess, threading, time
pool = concurrent.futures.ThreadPoolExecutor()
def work(value=1):
    time.sleep(0.05)
    return value
@dataclasses.dataclass
class Page:
    rows: object
def bench_generator(): return (work(n) for n in [1])
def bench_map(): return map(work, [1])
def bench_yields(): yield work()
def bench_nested(): return {"pages": [Page(iter([map(work, [1])]))]}
def bench_future(): return pool.submit(work)
def bench_process(): return subprocess.Popen(["sleep", "0.05"])
async def bench_async_generator(): yield work()
async def bench_async_map(): return map(work, [1])
def bench_endless(): return itertools.count()
"""
ONE_LOOP = """
import asyncio
loops = set()
async def setup():
    loops.add(asyncio.get_running_loop())
    return asyncio.get_running_loop().create_future(), 7
async def bench_wait(future, seven):
    asyncio.get_running_loop().call_soon(future.set_result, seven)
    assert await future == 7 and loops == {asyncio.get_running_loop()}
"""
AS_A_FILE = """
import multiprocessing, pathlib, sys, helper
def square(n):
    return helper.times(n, n)
def work():
    assert sys.argv[1:] == ["--rows", "a b"]
    here = pathlib.Path(__file__)
    assert "def square" in here.read_text()
    assert (here.parent / "../data/rows.txt").read_text() == open("data/rows.txt").read() == "rows"
    (here.parent / "made").mkdir()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(square, [3]) == [9]
"""
LINES = """import time
time.sleep(1)
rows = [1]
if __name__ == "__main__":
    rows.pop()
    lazy = map(time.sleep,
               [0.05])
    raise SystemExit(1)
"""


def write(toy, files):
    for name, text in files.items():
        (toy.user.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (toy.user.folder / name).write_text(text)


def run(toy, *flags):
    """Each case's time in ms, or else its message."""
    process = toy.user.start("run", "main", "--repo=repo", "--iters=3", "--format=json", *flags)
    output, errors = process.communicate(timeout=600)
    assert output, errors
    return {
        name: case["time"]["base"] if case["status"] == "measured" else case["message"]
        for name, case in by_name(json.loads(output)).items()
    }


def failures(times):
    return {name: said for name, said in times.items() if isinstance(said, str)}


def notebook(*sources):
    cells = [{"cell_type": "markdown", "source": ["Not Python."]}]
    for source in sources:
        outputs = [{"data": {"image/png": "A" * 600_000}}]
        cells.append({"cell_type": "code", "source": source.splitlines(True), "outputs": outputs})
    return json.dumps({"nbformat": 4, "cells": cells})


def test_what_a_function_hands_back_unfinished_is_finished_in_the_timed_part(toy):
    write(toy, {"issue.py": DEFERRED})
    times = run(toy, "--script=issue.py")
    assert "may never end" in times.pop("endless")
    assert (failures(times), len(times)) == ({}, 8)
    assert min(times.values()) >= 50


def test_what_was_deferred_is_the_result_that_the_sides_must_agree_on(toy):
    toy.commit("main", {"library.py": "def rows(): yield from (1, 2)"})
    toy.commit("wrong", {"library.py": "def rows(): yield from (1, 3)"})
    write(toy, {"issue.py": "import library\ndef bench_rows(): return library.rows()"})
    flags = ["--repo=repo", "--script=issue.py", "--max-pairs=8"]
    assert toy.user.json("compare", "main", "wrong", *flags)["cases"][0]["status"] == "mismatch"


def test_set_up_and_calls_share_one_event_loop_and_a_tuple_is_spread(toy):
    odd = "def setup(): return 1\ndef bench_odd(table, rows): pass"
    write(toy, {"issue.py": ONE_LOOP, "odd.py": odd})
    failed = failures(run(toy, "--script=issue.py", "--script=odd.py"))
    assert list(failed) == ["odd"]
    assert "bench_odd takes (table, rows)" in failed["odd"]


def test_the_work_cannot_replace_the_clock(toy):
    frozen = "import freezegun, time\nfreezegun.freeze_time('2020-01-01').start()\n"
    write(toy, {"issue.py": frozen + "def bench_frozen(): time.sleep(0.05)"})
    assert run(toy, "--script=issue.py", "--with=freezegun")["frozen"] >= 50


def test_a_script_is_a_file_with_neighbours_arguments_and_children_and_is_fresh_each_step(toy):
    files = {
        "tools/whole.py": AS_A_FILE + "if __name__ == '__main__': work()",
        "tools/cases.py": AS_A_FILE + "def bench_function(): work()",
        "tools/helper.py": "from further import times",
        "tools/further/__init__.py": "from operator import mul as times",
        "data/rows.txt": "rows",
    }
    write(toy, files)
    flags = ["--script=tools/whole.py", "--script=tools/cases.py", "--mount=data"]
    times = run(toy, *flags, "--script-arg=--rows", "--script-arg", "a b")
    assert (failures(times), set(times)) == ({}, {"whole", "function"})
    assert not (toy.user.folder / "tools/made").exists()


def test_lines_notebooks_and_threads_are_timed_as_they_are_meant(toy):
    cells = [
        "%pip install absent\n%matplotlib inline\nimport asyncio\nrest = (7\n% 2)",
        "%%time\n!true\n%time await asyncio.sleep(0.05)\ndisplay(rest)",
    ]
    thread = "import threading, time\nthreading.Thread(target=time.sleep, args=[0.05]).start()"
    write(toy, {"lines.py": LINES, "book.ipynb": notebook(*cells), "thread.py": thread})
    times = run(toy, "--script=lines.py:5-7", "--script=book.ipynb", "--script=thread.py")
    assert (failures(times), set(times)) == ({}, {"lines", "book", "thread"})
    assert min(times.values()) >= 50
    assert times["lines"] < 1000


@pytest.mark.parametrize("more", [[], ["--mount=."]], ids=["alone", "within a mount"])
def test_each_step_gets_a_fresh_copy_and_the_original_stays(toy, more):
    folder = toy.user.folder
    script = f"""
import os
def change():
    os.remove("{folder}/table/part")
    os.mkdir("table/new")
    with open("log.txt", "r+") as log:
        assert log.read() == "old"
        log.write("er")
"""
    files = {"whole.py": script + "change()", "cases.py": script + "def bench_f(): change()"}
    write(toy, {**files, "table/part": "", "log.txt": "old"})
    work = ["--script=whole.py", "--script=cases.py", "--command=rm table/part"]
    times = run(toy, *work, "--copy=table", "--copy=log.txt", *more)
    assert (failures(times), len(times)) == ({}, 3)
    assert [path.name for path in (folder / "table").iterdir()] == ["part"]
    assert (folder / "log.txt").read_text() == "old"


def test_a_commands_output_is_read_to_its_end(toy):
    commands = ["test -p /dev/stdout && head -c 1000000 /dev/zero", "sleep 0.05 &"]
    times = run(toy, *(f"--command={text}" for text in commands))
    assert failures(times) == {}
    assert times["sleep 0.05 &"] >= 50


def test_no_copy_of_the_code_under_test_runs_in_place_of_the_sides_own(toy):
    toy.commit("main", {"library.py": "where = 'commit'", "tools/part.py": "where = 'commit'"})
    check = "\nassert found.where == 'commit'"
    edited = "where = 'working copy'"
    toy.write({"library.py": edited, "tools/part.py": edited})
    toy.write({"tools/inside.py": "import part as found" + check})
    files = {
        "library.py": edited,
        "beside.py": "import library as found" + check,
        "pushed.py": "import sys\nsys.path.insert(0, 'repo')\nimport library as found" + check,
        "by_path.py": "import repo.library",
    }
    write(toy, files)
    scripts = ["beside.py", "pushed.py", "by_path.py", "repo/tools/inside.py"]
    failed = failures(run(toy, *(f"--script={name}" for name in scripts), "--mount=repo"))
    assert list(failed) == ["by_path"]
    assert "not from this side's build" in failed["by_path"]


def test_pythonpath_takes_effect_unless_it_hides_the_code_under_test(toy):
    toy.commit("main", {"library.py": ""})
    script = "import library, six\nassert six.mine"
    write(toy, {"issue.py": script, "other/six.py": "mine = True", "stale/library.py": ""})
    flags = ["--script=issue.py", "--with=six", "--mount=other", "--mount=stale"]
    assert failures(run(toy, *flags, f"--env=PYTHONPATH={toy.user.folder}/other")) == {}
    assert "in place of this side's own" in run(toy, *flags, "--env=PYTHONPATH=stale")["issue"]


def test_the_sides_of_a_pair_share_a_hash_seed(toy):
    write(toy, {"issue.py": "def bench_hash(): return hash('text')"})
    flags = ["--repo=repo", "--script=issue.py", "--max-pairs=1"]
    assert toy.user.json("compare", "main", "main", *flags)["cases"][0]["status"] == "compared"


def test_work_that_never_asks_the_store_is_not_said_to_have_run_on_it(toy, minio):
    ask = 'curl -s "$(echo "$BENCH_STORAGE_OPTIONS" | sed -n "s/^AWS_ENDPOINT_URL=//p")"'
    flags = ["--command=true", f"--command={ask}", *S3Bucket(minio).flags()]
    failed = failures(run(toy, *flags, "--storage-latency=30ms"))
    assert list(failed) == ["true"]
    assert "sends nothing to the store" in failed["true"]


def test_fixtures_are_written_again_when_a_mounted_file_has_changed(toy):
    cost = toy.user.folder / "data/cost"
    toy.commit("main", {"cases/quick/steady": 'answer "$(cat "$BENCH_FIXTURES/cost")"'})
    data = f'cp {cost} "$BENCH_FIXTURES"'
    toy.configure(
        harness=f'f() {{ if [ $1 = data ]; then {data}; else "$BENCH_FILES/harness" "$@"; fi; }}; f'
    )
    for milliseconds in ("0.001", "0.002"):
        write(toy, {"data/cost": milliseconds})
        (case,) = toy.json("run", "main", "--mount=data")["cases"]
        assert case["time"]["base"] == float(milliseconds)


def test_what_could_not_take_effect_is_refused(toy):
    write(toy, {"lines.py": LINES, "shell.ipynb": notebook("%%bash\nls"), "torn.ipynb": "{"})
    for flags, expected in [
        (["--script=lines.py:5-6"], "only part of the statement on the lines 6-7"),
        (["--script=lines.py:20-30"], "no statement on the lines 20-30"),
        (["--script=lines.py:7-5"], "as FILE.py:5-7"),
        (["--script=shell.ipynb"], "code cell 1 has `%%bash`"),
        (["--script=torn.ipynb"], "is no notebook"),
        (["--command=true", "--script-arg=1"], "--script-arg goes with --script"),
        (["--command=true", "--features=a"], "--features goes with --cargo-bench"),
        (["--command=true", "--copy=repo", "--no-sandbox"], "the original would be written"),
        (["--command=true", "--base-env=PYTHONPATH=/opt/other"], "pass that to --mount"),
        (["--command=true", "--env=LD_PRELOAD=/opt/a.so"], "pass that to --mount"),
    ]:
        done = toy.user.run("compare", "main", "main", "--repo=repo", *flags, status=2)
        assert expected in done.stderr
