"""A shared controller in everyday use: setting it up, the queue, and the runners."""

import json
import signal
import socket

import pytest
from installation import Installation, Service
from toy_project import wait_until


def test_three_commands_give_a_working_service(site):
    site.toy.commit("slow", {"cases/quick/steady": "answer 0.002"})
    agent = site.add_runner("r1").start()
    wait_until(lambda: "cannot reach the controller" in agent.log())
    site.start_controller()
    done = site.run(
        "compare",
        "main",
        "slow",
        "--remote-runner=r1",
        "--remote-root=/x",
        "--ci",
        "--format=json",
        status=1,
    )
    report = json.loads(done.stdout)
    assert report["runner"]["name"] == "r1"
    assert report["cases"][0]["time"]["verdict"] == "worse"
    assert "--remote-root isn't needed" in done.stderr
    assert site.json("run", "main", "--label=x")["state"] == "succeeded"
    assert json.loads((site.user.folder / "results/x/all.json").read_text())["cases"][0]["samples"]

    assert site.get("/healthz") == (200, "ok\n")
    wait_until(
        lambda: 'delta_bench_jobs_ended_total{state="succeeded"} 2' in site.get("/metrics")[1]
    )
    assert 'delta_bench_runners{state="idle"} 1' in site.get("/metrics")[1]
    for key in site.folder.rglob("*.key"):
        assert key.stat().st_mode & 0o077 == 0


def test_the_queue_shows_place_phase_and_expected_start(site):
    site.start_controller().add_runner("r1").start()
    site.run("watch", site.submit())
    opener = site.toy.gate()
    running = site.submit()
    site.wait_for_build(running)
    background, person = site.submit("--seed=1", "--background"), site.submit("--seed=2")
    assert site.submit("--seed=2") == person

    jobs = site.json("queue")["jobs"]
    assert [(job["job"], job["place"]) for job in jobs] == [
        (running, None),
        (person, 1),
        (background, 2),
    ]
    assert jobs[0]["phase"].startswith("building the base")
    assert jobs[2]["expected_start"].endswith("Z")
    assert jobs[1]["expected_start"] <= jobs[2]["expected_start"]
    lines = site.run("queue").stdout.splitlines()
    assert lines[0] == "1 running, 2 waiting."
    assert max(map(len, lines)) <= 80
    opener.touch()
    site.run("watch", background)
    assert site.run("queue").stdout == "The queue is empty.\n"


def test_ctrl_c_spares_a_job_that_another_has_joined(site):
    client = site.start_controller().start("compare", "main", "main", "--max-pairs=1")
    assert any("queued" in line for line in client.stderr)
    assert site.submit() == "1"
    client.send_signal(signal.SIGINT)
    assert client.wait(60) == 130
    assert "Job 1 goes on" in client.stderr.read()
    assert site.json("report", "1")["state"] == "queued"


def test_cancel_kills_a_build_that_ignores_signals_and_tells_the_client(site):
    site.toy.commit("stuck", {"build": "trap '' TERM INT HUP; sleep 100003"})
    site.start_controller().add_runner("r1").start()
    client = site.start("compare", "stuck", "main")
    wait_until(lambda: site.user.find_process("sleep 100003"))
    site.run("cancel", "1")
    assert client.wait(60) == 3
    assert "job 1 was cancelled" in client.stderr.read()
    wait_until(lambda: not site.user.find_process("sleep 100003"))
    assert site.json("watch", site.submit())["state"] == "succeeded"


def test_a_grandchild_that_keeps_the_output_open_holds_up_nothing(site):
    site.toy.commit("main", {"build": "setsid sleep 100004 &"})
    site.start_controller().add_runner("r1").start()
    assert site.json("watch", site.submit())["state"] == "succeeded"
    assert not site.user.find_process("sleep 100004")


def test_a_drained_runner_finishes_its_job_and_takes_no_other(site):
    opener = site.toy.gate()
    site.start_controller().add_runner("r1").start()
    first = site.submit()
    site.wait_for_build(first)
    second = site.submit()
    site.run("runner", "drain", "r1")
    assert site.runners()["r1"]["state"] == "draining"
    opener.touch()
    site.run("watch", first)
    assert site.runners()["r1"]["state"] == "drained"
    assert site.json("queue")["jobs"][0]["obstacle"] == "no runner takes jobs just now"
    site.run("runner", "drain", "r1", "--lift")
    site.run("watch", second)


def test_a_broken_commit_is_not_tried_again(site):
    site.toy.commit("main", {"build": "echo 'no such type: No space left on device'; exit 1"})
    site.start_controller().add_runner("r1").start()
    assert "no such type" in site.run("compare", "main", "main", status=3).stderr
    assert site.log("1").count("] building") == 1


@pytest.mark.parametrize("lacking", ["bubblewrap", "lock"])
def test_a_runner_that_lacks_something_takes_no_job(site, lacking):
    env = (
        {"PATH": "/nowhere"}
        if lacking == "bubblewrap"
        else {"DELTA_BENCH_MACHINE_LOCK": "/dev/null/lock"}
    )
    job = site.start_controller().submit()
    site.add_runner("broken").start(env=env)
    site.wait_for_runner("broken", "unhealthy")
    assert lacking in site.runners()["broken"]["problem"]
    site.add_runner("sound").start()
    assert site.json("watch", job)["runner"]["name"] == "sound"
    assert "attempt" not in site.log(job)


def test_a_variable_beats_the_settings_file(site, postgresql):
    site.controller.configure(database="unused.db")
    site.start_controller(env={"DELTA_BENCH_DATABASE": postgresql.url}).submit()
    assert not list(site.folder.rglob("*.db"))
    config = site.folder / "operator.yaml"
    config.write_text(config.read_text().replace(site.grpc, site.http))
    site.env["DELTA_BENCH_CONTROLLER"] = site.grpc
    assert len(site.json("queue")["jobs"]) == 1


def test_the_mirror_follows_a_force_push_and_keeps_what_was_pinned(site):
    before = site.toy.commit("x", {"note": "before"})
    pinned = site.start_controller().submit(candidate="x")
    after = site.toy.commit("x", {"note": "after"})
    moved = site.submit(candidate="x")
    for repository in [site.toy.repo, *(site.folder / "state/mirrors").iterdir()]:
        site.toy.git("-C", repository, "reflog", "expire", "--expire=now", "--all")
        site.toy.git("-C", repository, "gc", "--prune=now")
    site.add_runner("r1").start()
    assert site.json("watch", pinned)["candidate"]["commit"] == before
    assert site.json("watch", moved)["candidate"]["commit"] == after
    assert site.json("watch", site.submit(candidate=before))["candidate"]["commit"] == before


def test_a_flood_of_log_is_cut_and_says_where(site):
    site.toy.commit("main", {"build": "head -c 9000000 /dev/zero | tr '\\0' x | fold -w 1000"})
    site.start_controller().add_runner("r1").start()
    job = site.submit()
    assert site.run("logs", job).stdout.endswith(
        "x\n[the log is cut here, at its limit of 8 MiB]\n"
    )
    assert site.json("report", job)["state"] == "succeeded"


def test_a_shared_controller_refuses_what_needs_your_machine(site):
    site.start_controller().add_runner("runner-1")
    for flags, words in {
        ("main", "--project=./toy.yaml"): "takes neither --project FILE nor --repo",
        ("main", "--repo=repo"): "takes neither --project FILE nor --repo",
        ("main", "--project=tyo"): "Did you mean 'toy'",
        ("main", "--no-sandbox"): "only on an embedded controller",
        ("main", "--remote-runner=runer-1"): "Did you mean 'runner-1'",
        (".",): "can't see your working tree",
    }.items():
        assert words in site.run("compare", "main", *flags, status=2).stderr
    assert site.json("queue")["jobs"] == []


def test_setting_up_twice_overwrites_nothing(site):
    agent = site.add_runner("r1")
    files = {path: path.read_bytes() for path in site.folder.rglob("*") if path.is_file()}
    assert "already exists" in site.run("init", "site", status=2).stderr
    for name, out in [("r1", "elsewhere"), ("r2", "site/r1")]:
        assert "--force" in site.run("runner", "add", name, "--out", out, status=2).stderr
    assert "can't be a name" in site.run("runner", "add", "../r", "--out=r", status=2).stderr
    assert files == {path: path.read_bytes() for path in files}
    site.run("runner", "add", "r1", "--out=site/r1", "--force")
    assert agent.config.read_bytes() == files[agent.config]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("max_runing_jobs: 2", "Did you mean 'max_running_jobs'"),
        ("lease: soon", "must be a time"),
        ("max_attempts: 0", "from 1 to 1000"),
        ("database: mysql://host/db", "postgresql://"),
    ],
)
def test_a_bad_setting_is_named(site, line, words):
    site.controller.config.write_text(site.controller.config.read_text() + line)
    assert words in site.controller.start().refusal(status=2)


def test_settings_files_read_alike_however_they_were_saved(site):
    agent = site.add_runner("r1")
    for file in (site.controller.config, agent.config, site.folder / "operator.yaml"):
        file.write_bytes(b"\xef\xbb\xbf\r\n" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    agent.start()
    site.start_controller().wait_for_runner("r1", "idle")


def test_a_settings_file_from_a_newer_release_is_refused(site):
    config = site.controller.config
    config.write_text(config.read_text().replace("version: 1", "version: 2\nnovelty: 1"))
    assert "upgrade Delta Bench" in site.controller.start().refusal(status=2)


def test_a_second_controller_or_agent_refuses_to_start(site):
    agent = site.start_controller().add_runner("r1").start()
    site.wait_for_runner("r1", "idle")
    twins = {
        "another controller": Service(
            site.user, "bench-controller", site.controller.config
        ).start(),
        "another agent": Service(site.user, "bench-agent", agent.config).start(),
    }
    for words, twin in twins.items():
        assert words in twin.refusal()

    neighbour = Installation(site.toy, "--grpc", site.grpc, name="neighbour")
    assert "cannot listen for gRPC" in neighbour.controller.start().refusal()
    assert site.json("watch", site.submit())["state"] == "succeeded"


def test_odd_http_requests_leave_the_service_up(site):
    host, port = site.start_controller().http.split(":")
    idle = [socket.create_connection((host, port)) for _ in range(300)]
    for request, status in {
        b"\x16\x03\x01 not http\r\n\r\n": b"400",
        b"GET /nothing HTTP/1.1\r\n\r\n": b"404",
        b"DELETE /metrics HTTP/1.1\r\n\r\n": b"405",
        b"POST /healthz HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n": b"413",
        b"HEAD /healthz?x=1 HTTP/1.0\r\n\r\n": b"200",
    }.items():
        with socket.create_connection((host, port)) as connection:
            connection.sendall(request)
            assert connection.recv(100).split()[1] == status
    for connection in idle:
        connection.close()
