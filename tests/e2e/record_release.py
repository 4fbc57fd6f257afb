"""Records a small installation and the interface of a release, for test_release.py.

It is written for the latest release. Build that in a checkout of its own. Then, as root, with the
Python of tests/requirements.txt:

    PYTHONPATH=scripts python -B tests/e2e/record_release.py COMMIT THAT_CHECKOUT/build/bin

This writes tests/data/release-COMMIT. Never record a release again to make a test pass.
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

import release_interface as interface
import scratch_stores
from buckets import THEIRS, S3Bucket
from installation import Installation
from result_files import write_result
from toy_project import DATA, ROOT, ToyProject, User, wait_until

FOLDER = Path("/srv/example")
NOISE = '$(od -An -N1 -tu1 /dev/urandom | tr -d " ")'
MEASURING = "scale noise_threshold max_pairs budget timeout"
CREDENTIALS = "controller ca certificate key"
# By file and section. No help lists them.
KEYS = {
    "controller": """grpc http lease max_running_jobs max_attempts database projects authority
        state_dir public_url github watch pages pages_token_file archive_dir archive_every
        archive_after archive_threads archive_memory_gb archive_spill_gb backup build_ahead""",
    "controller backup": "passphrase_file to options every keep",
    "controller watch": f"""projects poll_interval max_behind bisect explain large_at large_budget
        suite {MEASURING}""",
    "controller github": f"""api_url repository project webhook webhook_secret_file token_file
        app_id private_key_file poll_interval check explain announce storage_backend
        storage_options {MEASURING} runners""",
    "agent": f"""{CREDENTIALS} cache_dir min_free_disk_gb proxy storage machine_lock max_memory_gb
        max_disk_gb max_processes cpus enforce_run_mode expected_run_mode require_no_public_ipv4
        require_egress_policy expected_egress_sha256 forbidden_processes egress_policy_path
        run_mode_path mode_dir mode_state_dir pause_units scan_units snapshot_units
        log_heavy_units max_cache_gb""",
    "agent storage": "backend options allow_untrusted proxy",
    "operator": f"{CREDENTIALS} authority advertise reconnect_for",
    "profile": """name repository trusted_refs scales catalog needs files toolchain fetch build
        harness releases extends python benchmarks git_dependencies inputs""",
}


def hide_this_machine():
    """Runner facts are signed, so they can't be cleaned afterwards. Needs namespaces of its own."""
    socket.sethostname("example")
    script = """mount -t tmpfs tmpfs /srv; mkdir /srv/example /srv/proc
        echo quiet >/srv/cmdline; mount --bind /srv/cmdline /proc/cmdline
        mount -t proc proc /srv/proc  # A sandbox gets its /proc only if a whole one is in view."""
    subprocess.run(["sh", "-ec", script], check=True)
    os.environ.clear()
    os.environ.update(PATH="/usr/bin:/bin", HOME=str(FOLDER))


def steady(microseconds):
    return {"cases/quick/steady": f"answer {microseconds / 1000}"}


@contextmanager
def also_configured(site, **keys):
    settings = site.controller.config.read_text()
    site.controller.kill()
    site.controller.configure(**keys)
    site.start_controller()
    yield
    site.controller.kill()
    site.controller.config.write_text(settings)
    site.start_controller()


def watching(site):
    watch = {"projects": ["toy"], "poll_interval": "0.2s", "max_pairs": 10, "suite": "quick"}
    return also_configured(site, watch={**watch, "explain": False})


def skip_a_commit(site):
    head = site.toy.commit("main", {"unused": site.toy.git("rev-parse", "main")})
    jobs = f"SELECT job FROM runs WHERE candidate_commit = '{head}'"
    with watching(site):
        (run,) = wait_until(lambda: site.json("query", jobs))
    return str(run["job"])


def in_parts_and_explained(site):
    for name in ("r1", "r2"):
        site.wait_for_runner(name, "idle")
    report = site.json("compare", "main", "busy", "--max-pairs=10", "--runners=2")
    assert len(report["parts"]) == 2
    return [report["job"], site.json("explain", report["job"], "steady")["job"]]


def send_to_a_bucket(site, server):
    """Leaves the bucket's objects in a folder."""
    bucket = S3Bucket(server)
    (site.folder / "passphrase").write_text(interface.PASSPHRASE)
    keys = {"to": f"s3://{bucket.name}/backups", "options": bucket.lines()[1:]}
    with also_configured(site, backup={"passphrase_file": "passphrase", **keys}):
        wait_until(lambda: "sent a backup" in site.controller.log())
    for name in bucket.names() - set(THEIRS):
        bucket.client.fget_object(bucket.name, name, str(FOLDER / "bucket" / name))


def fill(site, programs, store):
    """Returns what has to be known of the installation's past."""
    toy = site.toy
    agents = {name: site.add_runner(name) for name in ("r1", "r2")}
    counted = f'answer "0.001$((500 + {NOISE}))" %s \'{{"files": %d}}\''
    toy.commit(
        "main", {"cases/other/counted": counted % ("a", 2), "listed/counted": '"costs": ["files"]'}
    )
    toy.commit("slow", {**steady(2), "cases/other/counted": counted % ("a", 3)})
    toy.commit("wrong", {"cases/quick/steady": "exit 7", "cases/other/counted": counted % ("b", 2)})
    toy.commit("broken", {"build": "echo no luck; exit 1"})
    sized = {"cases/memory/flat": "answer 0.001", "listed/flat": '"input_mb": [10, 20, 40]'}
    toy.commit("sized", sized)
    spin = "n=0; while [ $((n += 1)) -lt 20000 ]; do :; done; answer 0.003"
    toy.commit("busy", {"cases/quick/steady": spin})
    site.start_controller()
    for name, agent in agents.items():
        agent.command[0] = programs / "bench-agent"
        agent.start(env={"DELTA_BENCH_MACHINE_LOCK": str(FOLDER / f"{name}.lock")})

    site.run("compare", "main", "slow", "--max-pairs=10", "--key=first")
    site.run("compare", "main", "wrong", "--max-pairs=2")
    site.run("compare", "main", "broken", status=3)
    site.run("run", "main", "--label=recorded")
    site.run("memory", "sized")
    site.run("import", write_result(FOLDER / "imported", 1))
    site.run("import", write_result(FOLDER / "imported", 2))
    site.run("annotate", "1", "A note in the archive")

    good = toy.git("rev-parse", "main")
    jobs = [*"123456", *in_parts_and_explained(site), skip_a_commit(site)]
    toy.commit("main", steady(2))
    with watching(site):
        (change,) = wait_until(lambda: site.json("changes")["changes"])
    site.run("expect", str(change["id"]), "It checks more")

    toy.commit("main", {"unused": "y"})
    bisect = ["bisect", good, "main", "--case=steady", "--max-pairs=10", "--measure=time"]
    bisected = site.json(*bisect)
    site.run("archive", "run", "--all")
    hot = site.json("compare", "main", "slow", "--max-pairs=10")["job"]
    jobs += [hot, *in_parts_and_explained(site), skip_a_commit(site)]
    site.run("annotate", "2", "A note that no file has yet")
    site.run("annotate", hot, "A note on a hot job")
    site.run("delete", "7")

    for name in agents:
        site.run("runner", "drain", name)
    cancelled = site.submit()
    site.run("cancel", cancelled)
    site.run("backup", FOLDER / "backup")
    send_to_a_bucket(site, store)
    # An upgrade may come in the middle of a bisection.
    client = site.start(*bisect)
    (waiting,) = wait_until(lambda: site.json("queue")["jobs"])
    client.kill()
    for agent in agents.values():
        agent.kill()
    site.controller.kill()
    site.start_controller()
    past = {"bisect": bisect, "bisected": bisected, "hot": hot, "waiting": waiting["job"]}
    return {**past, "jobs": jobs, "cancelled": cancelled, "first": good}


def answers(site, past):
    """Those under `results` are the same wherever the rows are kept, and after a restore."""
    jobs, hot, deleted = past["jobs"], past["hot"], 7
    of_results = [f"report {job}" for job in [*jobs, deleted, past["cancelled"]]]
    of_results += [f"changes --since {past['first']}"]
    of_results += [f"verify {job} --ca=recorded/ca.crt" for job in jobs]
    of_results += [f"logs {job} --no-follow" for job in ("3", hot)]
    of_results += ["report 1 --ci", "report 1 --noise-threshold=0.5", "changes", "archive audit"]
    of_results += ["history steady", "history counted --untrusted", "history scan"]
    of_results += ["query 'FROM results ORDER BY job, side, case_name'"]
    of_results += ["query 'FROM runs ORDER BY job'", "query 'FROM series ORDER BY id'"]
    of_results += ["query 'FROM samples WHERE job = 4 ORDER BY case_name, number'"]
    of_results += ["report recorded/result.json recorded/result.json"]
    routes = f"""queue runners runs runs?limit=2 changes cases storage jobs/1 jobs/{hot} jobs/999
        samples?job=1 samples?job={hot} log?job=3 history?case=steady"""
    pages = ["/", "/jobs/1", "/history", "/history?case=steady", "/storage", "/healthz"]
    return {
        "results": {line: interface.ask(site, line) for line in of_results},
        "state": {
            line: interface.ask(site, line) for line in ("queue", "runner list", "archive status")
        },
        "routes": {
            path: interface.get(site, path)
            for path in [*(f"/api/{route}" for route in routes.split()), *pages]
        },
    }


def commands(user, programs):
    found = {}

    def visit(program, *words):
        text = interface.help_of(user, programs / program, *words)
        found[" ".join([program, *words])] = interface.syntax(text)
        for heading, entry in interface.help_entries(text):
            # Flags and positional arguments start with a dash or a capital.
            if heading.endswith(":") and re.match(r"[a-z][a-z-]* ", entry):
                visit(program, *words, entry.split()[0])

    for program in ("benchctl", "bench-agent", "bench-controller"):
        visit(program)
    return found


def save(file, entries):
    """An entry on each line keeps it small, and easy to search."""
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}"
        for key, value in entries.items()
    )
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def pack(folder, out):
    with tarfile.open(out / f"{folder.name}.tar.gz", "w:gz") as tar:
        tar.add(folder, folder.name)


def record(commit, programs, store):
    user = User(FOLDER)
    user.env |= interface.VARIABLES
    user.command = [programs / "benchctl"]
    out, source = FOLDER / "recorded", FOLDER / "source"
    source.mkdir()
    tree = subprocess.check_output(["git", "archive", commit, "proto", "tests/toy"], cwd=ROOT)
    subprocess.run(["tar", "--extract"], input=tree, cwd=source, check=True)
    shutil.copytree(source / "tests/toy", out / "toy")
    shutil.copytree(source / "tests/toy", FOLDER / "toy")
    toy = ToyProject(user)
    toy.configure(files="toy", inputs=["build", "cases", "listed"])
    site = Installation(toy)
    site.controller.command[0] = programs / "bench-controller"
    past = fill(site, programs, store)

    state = site.folder / "state"
    shutil.copy(site.folder / "ca.crt", out)
    shutil.copy(toy.profile, out)
    shutil.copy(FOLDER / "results/recorded/all.json", out / "result.json")
    for name, entries in answers(site, past).items():
        save(out / f"{name}.json", entries)
    past["metrics"] = interface.metrics(site)
    site.controller.kill()
    save(out / "past.json", past)
    save(out / "commands.json", commands(user, programs))
    save(out / "schemas.json", interface.schemas(source))
    save(out / "keys.json", {place: keys.split() for place, keys in KEYS.items()})
    pack(FOLDER / "backup", out)
    pack(FOLDER / "bucket", out)
    pack(state / "artifacts", out)
    shutil.copytree(state / "archive", out / "archive")
    with closing(sqlite3.connect(state / "bench.db")) as database:
        (out / "database.sql").write_text("\n".join(database.iterdump()) + "\n")
    toy.git("bundle", "create", out / "repo.bundle", "--all")
    pack(state / "mirrors", out)
    shutil.copytree(out, DATA / f"release-{commit}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if os.getpid() != 1:
        # Its end also ends all that it started.
        unshare = ["unshare", "--uts", "--pid", "--fork", "--mount-proc"]
        os.execvp("unshare", [*unshare, sys.executable, "-B", *sys.argv])
    with scratch_stores.minio() as minio:
        hide_this_machine()
        record(sys.argv[1], Path(sys.argv[2]).resolve(), minio)
