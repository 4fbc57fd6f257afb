"""The agent's side of object stores: a harness in shell and curl, against real MinIO."""

import json
import signal
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from buckets import THEIRS, S3Bucket
from scratch_ports import free_port
from toy_project import COUNTERS, wait_until

PRELUDE = """store=$(echo "$BENCH_STORAGE_OPTIONS" | sed -n 's/^AWS_ENDPOINT_URL=//p')
own=$store/${BENCH_SCRATCH_URL#s3://}
fixtures=$store/${BENCH_FIXTURES_URL:+${BENCH_FIXTURES_URL#s3://}}
bucket=$store/$(echo "$BENCH_SCRATCH_URL" | cut -d / -f 3)
ask() { curl --silent --fail --output /dev/null "$@"; }
"""
UPLOAD = PRELUDE + 'ask -X PUT --data 0123456789 "$fixtures/table"'
CLEAN = (
    PRELUDE
    + """for key in $(curl -s "$bucket?list-type=2&prefix=${own#"$bucket"/}/" |
  grep -o '<Key>[^<]*' | cut -c 6-); do ask -X DELETE "$bucket/$key"; done"""
)
WRITE = 'ask -X PUT --data abc "$own/file" || exit 9\n'


@pytest.fixture
def bucket(toy, minio):
    toy.commit("main", {"upload": UPLOAD, "clean": CLEAN})
    return S3Bucket(minio).open_to_anyone()


def case(toy, code, branch="main"):
    toy.commit(branch, {"cases/quick/steady": PRELUDE + code + "\nanswer 0.001"})


def metrics(report):
    return report["cases"][0]["metrics"]


@pytest.mark.parametrize(
    "mark",
    [
        'echo "$1" >&"$BENCH_MARKS_FD"; read -r _ <&"$BENCH_MARKS_FD"',
        """curl -s "$BENCH_METER/$1" --noproxy '*'""",
    ],
    ids=["marks", "meter"],
)
def test_requests_are_counted_by_kind_in_the_timed_part_and_get_a_verdict(toy, bucket, mark):
    step = f"""mark() {{ {mark}; }}
        mark stop; ask "$fixtures/table"
        mark start
        ask "$fixtures/table?n=[1-GETS]" >/dev/null; ask --head "$fixtures/table"
        ask -X PUT --data abc "$own/file"; ask -X DELETE "$own/file"
        mark stop; ask "$bucket?list-type=2" """
    case(toy, step.replace("GETS", "3"))
    case(toy, step.replace("GETS", "53"), "chatty")
    report = toy.compare("main", "chatty", "--ci", *bucket.flags(), status=1)
    counts = {
        name[6:]: metric["base"] for name, metric in metrics(report).items() if name not in COUNTERS
    }
    assert counts == {
        "requests": 6,
        "gets": 3,
        "heads": 1,
        "lists": 0,
        "puts": 1,
        "deletes": 1,
        "bytes_read": 30,
        "bytes_written": 3,
    }
    gets = metrics(report)["store_gets"]
    assert (gets["candidate"], gets["changed"], gets["verdict"]) == (53, True, "worse")
    assert metrics(report)["store_puts"]["ratio"] == 1
    assert report["summary"].endswith("takes store_requests from 6 to 56.")
    assert bucket.names() == set(THEIRS)
    toy.run("verify", report["job"])


@pytest.mark.parametrize("flag", ["--storage-latency=300ms", "--storage-bandwidth=1MB/s"])
def test_latency_and_bandwidth_slow_a_request_down(toy, bucket, flag):
    """A claim of 300 ms fails the case unless the wall clock bears it out."""
    put = 'head -c 300000 /dev/zero | ask -X PUT --data-binary @- "$own/file" || exit 9'
    toy.commit("main", {"cases/quick/steady": f"{PRELUDE}{put}; answer 300"})
    report = toy.json("run", "main", "--iters=1", flag, *bucket.flags())
    assert report["cases"][0]["status"] == "measured"
    (line,) = toy.json("history", "steady")["lines"]
    assert line["series"]["backend"] in ("s3, 300 ms away", "s3, 1 MB/s")


def test_the_sandbox_reaches_only_the_store_and_writes_only_under_its_prefix(toy, bucket):
    with socket.create_server(("127.0.0.1", 0)) as bystander:
        other = f"127.0.0.1:{bystander.getsockname()[1]}"
        delete = "<Delete><Object><Key>other</Key></Object></Delete>"
        attempts = [
            f"http://{other}/",
            f"https://{other}/",
            f"--noproxy '*' http://{other}/",
            "--noproxy '*' \"$fixtures/table\"",
            '-X DELETE "$bucket/other"',
            '-X PUT --data x "$bucket/tables/theirs"',
            '-X PUT --data x "$fixtures/table"',
            '-X PUT --data x "$own-neighbour/file"',
            '-X PUT --data x --path-as-is "$own/%2e%2e/%2e%2e/theirs"',
            f"--data '{delete}' \"$bucket?delete\"",
            '-X DELETE "$bucket"',
        ]
        code = "".join(f"ask {attempt} && exit {10 + n}\n" for n, attempt in enumerate(attempts))
        case(toy, WRITE + code)
        (result,) = toy.json("run", "main", "--iters=1", *bucket.flags())["cases"]
        assert result["status"] == "measured", result["message"]
        bystander.setblocking(False)
        with pytest.raises(BlockingIOError):
            bystander.accept()
    assert bucket.names() == set(THEIRS)


@pytest.mark.parametrize("end", ["crash", "ctrl-c", "killed agent"])
def test_what_a_job_wrote_is_removed_however_it_ends(toy, bucket, end):
    case(toy, WRITE + ("kill -SEGV $$" if end == "crash" else "read -r _"))
    client = toy.start("run", "main", *bucket.flags())
    if end != "crash":
        wait_until(lambda: any(name.endswith("/file") for name in bucket.names()))
    if end == "killed agent":
        client.kill()
        toy.user.kill_leftovers()
        assert bucket.names() > set(THEIRS)
        toy.run("cancel", "1")
        case(toy, "")
        toy.run("run", "main", "--iters=1", *bucket.flags())
    if end == "ctrl-c":
        client.send_signal(signal.SIGINT)
    client.communicate(timeout=60)
    wait_until(lambda: bucket.names() == set(THEIRS))


def test_a_prefix_that_cannot_be_removed_is_named_in_the_report(toy, bucket):
    toy.commit("main", {"clean": "exit 1"})
    report = toy.json("run", "main", "--iters=1", *bucket.flags())
    assert f"'s3://{bucket.name}/tables/delta-bench-" in " ".join(report["warnings"])
    toy.run("verify", report["job"])


def test_flags_that_would_mean_something_else_than_they_seem_to_are_pointed_out(toy, bucket):
    for flag in ("--storage-latency=5", "--storage-bandwidth=100Mb/s"):
        assert flag.split("=")[0] in toy.run("run", "main", flag, *bucket.flags(), status=2).stderr
    assert "--storage-option is ignored" in toy.run("run", "main", *bucket.flags()[1:]).stderr


def test_data_leaves_its_tables_under_the_scale(toy, bucket):
    assert toy.json("data", "main", *bucket.flags())["url"] == f"s3://{bucket.name}/tables/sf1"
    assert bucket.names() == {*THEIRS, "tables/sf1/table"}


def holders(user, secret):
    files = (path for path in user.folder.rglob("*") if path.is_file())
    return {path.name for path in files if secret.encode() in path.read_bytes()}


def test_a_secret_reaches_the_harness_and_no_job_log_or_file(toy, bucket):
    case(toy, 'echo "$BENCH_STORAGE_OPTIONS" >&2; exit 1')
    variable = {
        "BENCH_STORAGE_OPTIONS": "\r\n".join(bucket.lines()).replace("AWS_SECRET", "aws_secret")
    }
    done = toy.run("run", "main", "--storage-backend=S3", "--format=json", env=variable)
    assert "aws_secret_ACCESS_KEY=***" in done.stdout
    assert bucket.secret not in done.stdout + done.stderr + toy.run("logs", "1").stdout
    assert holders(toy.user, bucket.secret) == set()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"table_root": None}, "needs the option table_root=s3://"),
        ({"table_root": "az://bucket/tables"}, "needs the option table_root=s3://"),
        ({"table_root": "s3://bucket/../x"}, "in plain names"),
        ({"table_root": "s3://bucket/v1..v2"}, "in plain names"),
        ({"table_root": "s3://bucket/données"}, "in plain names"),
        ({"table_root": "s3://bucket/pr[1]"}, "in plain names"),
        ({"AWS_ENDPOINT_URL": "localhost"}, "must be a URL"),
        ({"AWS_REGION": None}, "needs the option AWS_REGION"),
        ({"AWS_SECRET_ACCESS_KEY": None}, "needs static keys"),
        ({"AWS_FORCE_CREDENTIAL_LOAD": "1"}, "needs another host"),
    ],
)
def test_a_store_without_an_endpoint_and_static_keys_is_refused_before_anything_starts(
    toy, bucket, changes, expected
):
    assert expected in toy.run("run", "main", *bucket.flags(**changes), status=2).stderr
    assert not toy.user.home.exists()


@pytest.mark.parametrize(("backend", "scheme"), [("azure", "az"), ("gcs", "gs")])
def test_the_other_stores_need_static_keys_too(toy, backend, scheme):
    flags = [f"--storage-backend={backend}", f"--storage-option=table_root={scheme}://b/t"]
    assert "static key" in toy.run("run", "main", *flags, status=2).stderr
    assert not toy.user.home.exists()


def test_a_store_that_is_down_fails_the_job_with_the_reason(toy, bucket):
    toy.commit("main", {"upload": PRELUDE + 'curl -s --fail-with-body "$fixtures/table"'})
    flags = bucket.flags(AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}")
    assert (
        "cannot reach the store at 127.0.0.1"
        in toy.json("run", "main", *flags, status=3)["message"]
    )


def test_a_store_behind_tls_is_verified_counted_and_guarded(toy, minio_with_tls):
    bucket = S3Bucket(minio_with_tls).open_to_anyone()
    toy.commit("main", {"upload": UPLOAD, "clean": CLEAN})
    case(toy, WRITE + 'ask "$fixtures/table" || exit 8; ask -X DELETE "$bucket/other" && exit 7')

    def run(*flags, status=0, **changes):
        return toy.run(
            "run", "main", "--format=json", *flags, *bucket.flags(**changes), status=status
        )

    assert "`upload`" in run(status=3).stderr
    unverified = run(allow_invalid_certificates="true")
    toy.user.env["SSL_CERT_FILE"] = str(minio_with_tls.authority)
    for done in (unverified, run("--storage-latency=1ms")):
        counts = metrics(json.loads(done.stdout))
        assert [counts[f"store_{kind}"]["base"] for kind in ("gets", "puts", "deletes")] == [
            1,
            1,
            0,
        ]
    assert bucket.names() == set(THEIRS)

    toy.commit("main", {"upload": None, "clean": None})
    case(toy, 'curl -s "$store" >&2; exit 1')
    misnamed = bucket.endpoint.replace("127.0.0.1", "localhost")
    (refused,) = json.loads(run(AWS_ENDPOINT_URL=misnamed).stdout)["cases"]
    assert "certificate verify failed" in refused["message"]

    case(toy, 'ask --insecure "$bucket/other" || exit 9')
    (result,) = json.loads(run(tunnel_tls="true").stdout)["cases"]
    assert (result["status"], set(result["metrics"])) == ("measured", COUNTERS)
    assert "tunnel_tls" in run("--storage-latency=1ms", status=2, tunnel_tls="true").stderr


def test_a_shared_runner_keeps_its_credentials_for_its_own_store_and_trusted_commits(site, bucket):
    toy = site.toy
    case(toy, WRITE + 'echo "$BENCH_STORAGE_OPTIONS" >&2')
    toy.commit("stranger", {"unused": "x"})
    site.start_controller()
    grant = {"backend": "s3", "options": bucket.lines()}
    site.add_runner("careful", storage=grant).start()
    site.add_runner("open", storage={**grant, "allow_untrusted": True}).start()
    site.add_runner("bare").start()

    def compare(candidate, runner, root="tables/pr", *flags, status=0):
        storage = ["--storage-backend=s3", f"--storage-option=table_root=s3://{bucket.name}/{root}"]
        job = ["compare", "main", candidate, "--max-pairs=1", f"--remote-runner={runner}"]
        done = site.run(*job, *storage, *flags, "--format=json", status=status)
        return done.stdout + done.stderr

    assert (
        metrics(json.JSONDecoder().raw_decode(compare("main", "careful"))[0])["store_puts"]["base"]
        == 1
    )
    assert "AWS_SECRET_ACCESS_KEY=***" in site.log("1")
    assert "to no untrusted commit" in compare("stranger", "careful", status=3)
    assert "building" not in site.log("2")
    compare("stranger", "open")
    assert "has no s3 store" in compare("main", "bare", status=2)
    assert "table_root within" in compare("main", "open", "elsewhere", status=2)
    elsewhere = f"--storage-option=AWS_ENDPOINT_URL=http://127.0.0.1:{free_port()}"
    assert "only for its own endpoint" in compare("main", "open", "tables", elsewhere, status=2)
    assert "agent.yaml" in compare("main", "open", "tables", *bucket.flags(), status=2)
    login = f"--storage-option=AWS_ENDPOINT_URL=http://user:{bucket.secret}@127.0.0.1"
    assert "agent.yaml" in compare("main", "open", "tables", login, status=2)
    assert holders(site.user, bucket.secret) == {"agent.yaml"}
    assert bucket.names() == set(THEIRS)


def test_d6_a_client_that_waits_to_send_its_body_is_told_to_go_on(toy, bucket):
    expecting = "-H 'Expect: 100-continue' --expect100-timeout 500"
    case(toy, f'ask {expecting} -X PUT --data abc "$own/file" || exit 9')
    report = toy.json("run", "main", "--iterations=1", "--timeout=60s", *bucket.flags())
    assert report["cases"][0]["status"] == "measured"


def test_d6_a_connection_that_fails_at_first_is_tried_again(toy, bucket):
    port = free_port()
    toy.commit("main", {"upload": PRELUDE + 'exec curl -sf "$bucket/other?first-request"'})
    flags = bucket.flags(AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}")
    job = toy.start("run", "main", "--iterations=1", *flags)
    wait_until(lambda: toy.user.find_process("first-request"))
    (toy.user.folder / bucket.name).mkdir()
    (toy.user.folder / bucket.name / "other").touch()
    files = partial(SimpleHTTPRequestHandler, directory=toy.user.folder)
    with ThreadingHTTPServer(("127.0.0.1", port), files) as late:
        threading.Thread(target=late.serve_forever, daemon=True).start()
        assert job.wait(120) == 0, job.stderr.read()
        late.shutdown()


def test_the_older_tools_example_of_s3_is_accepted_as_typed(toy, network):
    """In a network of its own, so nothing reaches Amazon."""
    toy.commit("main", {"upload": PRELUDE + 'curl -s --fail-with-body "$fixtures/table"'})
    typed = "--storage-backend s3 --storage-option table_root=s3://bench-bucket/delta-bench "
    typed += "--storage-option AWS_REGION=us-east-1"
    keys = {"AWS_ACCESS_KEY_ID": "AKIAEXAMPLE", "AWS_SECRET_ACCESS_KEY": "an example's secret"}
    toy.user.env = {k: v for k, v in toy.user.env.items() if not k.lower().endswith("_proxy")}
    done = toy.run("run", "main", *typed.split(), env=keys, status=3)
    assert "s3.us-east-1.amazonaws.com" in done.stdout + done.stderr
