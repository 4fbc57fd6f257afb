"""The sides can differ in a package, the interpreter or their dependencies, and share a store."""

import json
import subprocess

import conda_tools
import pytest
from test_history import watch
from toy_project import by_name, wait_until

SEES = """import os, sys, six
def bench_look():
    assert f"{six.__version__} {sys.version_info[1]}" == os.environ["EXPECTED"]
"""
SIGNED = """eval "$(echo "$BENCH_STORAGE_OPTIONS" | grep ^AWS_)"
ask() {
  curl --silent --output /dev/null --write-out '%{http_code}' --aws-sigv4 aws:amz:us-east-1:s3 \\
    --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' \\
    --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$@"
}
own=$AWS_ENDPOINT_URL/${BENCH_SCRATCH_URL#s3://}
"""


def differences(report):
    return {
        one["name"]: (one["base"], one["candidate"]) for one in report["dependency_differences"]
    }


@pytest.mark.long(60)
def test_each_side_runs_with_its_own_package_and_python(toy):
    python = conda_tools.bin_folder(["python=3.13", "pip"]) / "python3"
    (toy.user.folder / "issue.py").write_text(SEES)
    ask = ["/usr/bin/python3", "-c", "import sys; print(sys.version_info[1])"]
    minor = int(subprocess.check_output(ask))
    flags = ["--repo=repo", "--script=issue.py", "--max-pairs=1", "--with=six==1.16.0"]
    flags += ["--candidate-with=six==1.17.0", f"--candidate-interpreter={python}"]
    flags += ["--command=python3 -c 'import sys; print(sys.prefix)'"]
    flags += [f"--base-env=EXPECTED=1.16.0 {minor}", "--candidate-env=EXPECTED=1.17.0 13"]
    report = toy.user.json("compare", "main", "main", *flags, timeout=900)
    command, script = report["cases"]
    assert script.get("message", script["status"]) == "compared"
    assert command["difference"]["only_candidate"][-1] == f'line="{python.parents[1].resolve()}"'
    assert differences(report).keys() == {"six", "python", "interpreter"}
    assert differences(report)["six"] == ("1.16.0", "1.17.0")
    assert report["candidate"]["interpreter"]["version"] == differences(report)["python"][1]
    text = toy.user.run("report", report["job"]).stdout
    assert "six: 1.16.0 in the base, 1.17.0 in the candidate" in text


def test_what_could_have_no_effect_on_a_side_is_refused(toy):
    for flags, message in [
        (["--candidate-interpreter=/bin/true"], "is not Python 3.11 or later"),
        (["--interpreter=/no/python"], "the path of a Python program"),
        (["--interpreter=/usr/bin/python3"], "does not say that it runs with"),
        (["--candidate-patch=arrow"], "CRATE=PATH, CRATE=VERSION or CRATE=URL@REF"),
        (["--candidate-patch=arrow=no/folder"], "is no folder, no version"),
        (["--candidate-patch=arrow=https://me:hunter2@example.org/a@main"], "may have no login"),
        (["--candidate-patch=arrow=1.2.3"], "is not built by Cargo"),
        (["--base-with=./wheel"], "no path or URL"),
        (["--table=ftp://host/table"], "starts with s3://"),
    ]:
        said = toy.run("compare", "main", "main", *flags, status=2).stderr
        assert message in " ".join(said.split()), flags
        assert "hunter2" not in said


@pytest.mark.long(60)
def test_a_latency_alone_starts_a_store_that_has_conditional_puts(toy):
    step = """put() { ask -X PUT --header 'If-None-Match: *' --data x "$own/$count"; }
        count=$((${count:-0} + 1)); start=$(date +%s%N)
        [ "$(put) $(put)" = '200 412' ] || exit 9
        answer $((($(date +%s%N) - start) / 1000000))"""
    toy.commit("main", {"cases/quick/steady": SIGNED + step})
    report = toy.glance("main", "main", "--storage-latency=50ms", timeout=900)
    (case,) = report["cases"]
    assert case.get("message", case["status"]) == "compared"
    assert (case["time"]["base"] >= 100, case["metrics"]["store_puts"]["base"]) == (True, 2)
    assert report["settings"]["storage_is_started"]
    wait_until(lambda: not toy.user.find_process("minio"))
    again = toy.glance("main", "main", "--storage-bandwidth=1MB/s", env={"PIP_NO_INDEX": "1"})
    assert again["cases"][0]["status"] == "compared"


def test_the_watcher_compares_a_commits_old_and_new_dependencies(site):
    toy, month = site.toy, site.user.folder / "month"
    month.mkdir()
    (month / "lock").write_text("rustc 1\narrow 1\ntokio 1\n")
    toy.configure(
        toolchain=f"echo {month}",
        fetch=f"""if [ -e .patches/manifest ]; then echo rustc 1 | cat - .patches/manifest
            else cat {month}/lock; fi > "$BENCH_DEPS/manifest" """,
        build='cp -r . "$BENCH_DEPS/manifest" "$BENCH_OUT"',
    )
    case = 'answer 0.00$(sed -n "s/^arrow //p" "$BENCH_OUT/manifest")'
    toy.commit("main", {"cases/quick/steady": case})
    toy.git("tag", "v1")
    head = toy.commit("main", {"a": "1"})
    watch(site).add_runner("r1").start()
    wait_until(lambda: json.loads(site.get("/api/runs")[1])["runs"])

    (month / "lock").write_text("rustc 1\narrow 2\ntokio 1\n")
    toy.commit("main", {"a": "2"})
    (change,) = wait_until(lambda: site.json("changes")["changes"])
    assert (change["kind"], change["to_commit"], change["ratio"]) == ("dependency update", head, 2)
    assert change["subject"] == "New dependencies: arrow 1 to 2"
    moved = site.json("changes", "--since=v1")
    time = by_name(moved)["steady"]["time"]
    assert (moved["outcome"], time["ratio"]) == ("regressed", pytest.approx(2))
    assert "arrow 1 to 2" in site.run("changes", "--since=v1").stdout
    assert "+100%" in site.get("/history?case=steady")[1]
