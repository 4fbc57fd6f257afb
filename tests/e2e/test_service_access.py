"""Who may call a shared controller, tried with another maker's gRPC client too."""

import grpc
import pytest
from grpc import StatusCode
from installation import Installation, encode
from toy_project import wait_until


def code_of(channel, method, request=b"", **options):
    try:
        list(channel.unary_stream(f"/bench.v1.{method}")(request, timeout=30, **options))
    except grpc.RpcError as refusal:
        return refusal.code()
    return StatusCode.OK


def test_each_role_has_only_its_own_calls(site):
    runner = site.start_controller().channel(site.add_runner("r1").config)
    for method in (
        "Submit",
        "Continue",
        "Watch",
        "GetQueue",
        "GetReport",
        "GetLog",
        "GetPairs",
        "Cancel",
        "Withdraw",
        "DescribeProject",
        "Leave",
    ):
        assert code_of(runner, f"Jobs/{method}") == StatusCode.PERMISSION_DENIED
    for method in ("ListRunners", "Drain", "Revoke"):
        assert code_of(runner, f"Fleet/{method}") == StatusCode.PERMISSION_DENIED
    for method in ("Synchronize", "GetTree", "GetEarlierEvents"):
        assert code_of(site.channel(), f"Runners/{method}") == StatusCode.PERMISSION_DENIED
    assert code_of(site.channel(), "Jobs/GetQueue") == StatusCode.OK
    error = site.run("queue", "--config", site.folder / "r1/agent.yaml", status=2).stderr
    assert "takes an operator.yaml" in error


def test_a_runner_cannot_touch_anothers_job(site):
    opener = site.toy.gate()
    owner = site.start_controller().add_runner("owner").start()
    job = site.submit()
    site.wait_for_build(job)
    other = site.channel(site.add_runner("other").config)
    attempt = "attempt { job: 1 number: 1 }"
    tree = encode("TreeRequest", f'{attempt} tree: "{site.toy.git("rev-parse", "main^{tree}")}"')
    assert code_of(site.channel(owner.config), "Runners/GetTree", tree) == StatusCode.OK
    assert code_of(other, "Runners/GetTree", tree) == StatusCode.PERMISSION_DENIED
    forged = " ".join(f'events {{ sequence: {n} log: "forged" }}' for n in range(1, 50))
    state = encode("RunnerState", f'runner: "owner" session: "s" {attempt} {forged}')
    assert code_of(other, "Runners/Synchronize", state) == StatusCode.OK
    opener.touch()
    assert site.json("watch", job)["runner"]["name"] == "owner"
    assert "forged" not in site.log(job)
    assert "attempt" not in site.log(job)


def test_strangers_are_refused(site):
    stranger = Installation(site.toy, "--grpc", site.grpc, name="stranger")
    site.start_controller()
    client = stranger.start("queue")
    plain = grpc.insecure_channel(site.grpc, [("grpc.enable_http_proxy", 0)])
    for channel in (
        plain,
        site.channel(anonymous=True),
        site.channel(stranger.folder / "operator.yaml"),
    ):
        assert code_of(channel, "Jobs/GetQueue") == StatusCode.UNAVAILABLE
    assert client.wait(60) == 3
    assert "is from its installation" in client.stderr.read()
    assert site.json("queue")["jobs"] == []


def test_an_expired_certificate_is_refused_also_on_an_open_connection(site):
    agent = site.start_controller().add_runner("r1", "--lifetime=15s")
    channel = site.channel(agent.config)
    state = encode("RunnerState", 'session: "s" leaving: true')
    assert code_of(channel, "Runners/Synchronize", state) == StatusCode.OK
    wait_until(lambda: code_of(channel, "Runners/Synchronize", state) == StatusCode.UNAUTHENTICATED)
    assert code_of(channel, "Certificates/Renew") == StatusCode.UNAUTHENTICATED
    wait_until(
        lambda: code_of(site.channel(agent.config), "Certificates/Renew") == StatusCode.UNAVAILABLE
    )
    assert "benchctl runner add r1 --force" in agent.start().refusal()


def test_all_three_kinds_of_certificate_renew_in_time(toy):
    opener = toy.gate()
    site = Installation(toy, "--lifetime=20s").start_controller()
    agent = site.add_runner("r1", "--lifetime=20s").start()
    first_runner = site.channel(agent.config)
    client = site.start("compare", "main", "main", "--max-pairs=1")
    files = ["pki/controller.crt", "operator.crt", "r1/agent.crt"]
    before = [(site.folder / file).read_text() for file in files]
    # It is the youngest, so by then all three have expired.
    wait_until(lambda: code_of(first_runner, "Certificates/Renew") != StatusCode.OK)
    opener.touch()
    assert client.wait(60) == 0, client.stderr.read()
    assert "attempt" not in site.log("1")
    for file, old in zip(files, before, strict=True):
        assert (site.folder / file).read_text() != old


def test_revoking_a_runner_stops_it_at_once_and_moves_its_job(site):
    opener = site.toy.gate()
    first = site.start_controller().add_runner("r1").start()
    job = site.submit()
    site.wait_for_build(job)
    channel = site.channel(first.config)
    assert code_of(channel, "Certificates/Renew") == StatusCode.OK
    site.run("runner", "revoke", "r1")
    assert code_of(channel, "Certificates/Renew") == StatusCode.PERMISSION_DENIED
    assert "was revoked" in first.refusal()
    assert not site.user.find_process("at-the-gate")
    assert site.runners()["r1"]["state"] == "revoked"

    site.controller.kill()
    site.start_controller()
    assert "was revoked" in first.start().refusal()
    site.add_runner("r2").start()
    opener.touch()
    assert site.json("watch", job)["runner"]["name"] == "r2"
    site.run("runner", "add", "r1", "--out", first.config.parent, "--force")
    first.start()
    site.wait_for_runner("r1", "idle")


def test_a_revocation_outlasts_the_database_and_spares_the_names_next_holder(site):
    old = site.start_controller().add_runner("r1")
    site.run("runner", "drain", "r1")
    site.run("runner", "revoke", "r1")
    site.run("runner", "add", "r1", "--out", site.folder / "new")
    assert site.runners()["r1"]["state"] == "offline"
    site.controller.kill()
    site.controller.configure(database="another.db")
    site.start_controller()
    assert code_of(site.channel(old.config), "Certificates/Renew") == StatusCode.PERMISSION_DENIED
    assert (
        code_of(site.channel(site.folder / "new/agent.yaml"), "Certificates/Renew") == StatusCode.OK
    )


def test_renewal_takes_up_replaced_credentials_and_does_not_overwrite_them(site):
    agent = site.start_controller().add_runner("r1", "--lifetime=20s").start()
    first = site.channel(agent.config)
    site.wait_for_runner("r1", "idle")
    site.run("runner", "add", "r1", "--force", "--out", agent.config.parent)
    replaced = agent.config.with_suffix(".crt").read_text()
    wait_until(lambda: code_of(first, "Certificates/Renew") != StatusCode.OK)
    site.run("compare", "main", "main", "--max-pairs=1")
    assert agent.config.with_suffix(".crt").read_text() == replaced


def test_revoking_an_operator_ends_what_they_are_watching(site):
    job = site.start_controller().submit()
    site.run("operator", "add", "visitor", "--out=visitor")
    watcher = site.start("watch", job, "--config=visitor/operator.yaml")
    assert any("queued" in line for line in watcher.stderr)
    site.run("operator", "revoke", "visitor")
    assert watcher.wait(60) == 3
    assert "was revoked" in watcher.stderr.read()
    error = site.run("runner", "add", "r", "--out=r", "--config=visitor/operator.yaml", status=2)
    assert "needs the CA's key" in error.stderr


def test_oversized_and_malformed_messages_leave_the_service_up(site):
    runner = site.start_controller().channel(site.add_runner("r1").config)
    assert code_of(runner, "Runners/Synchronize", bytes(17 << 20)) == StatusCode.RESOURCE_EXHAUSTED
    assert code_of(runner, "Runners/Synchronize", b"\xff\xff\xff") == StatusCode.INTERNAL
    for text in ("", 'session: "a\\0b"', f'session: "{"x" * 1000}"'):
        assert (
            code_of(runner, "Runners/Synchronize", encode("RunnerState", text))
            == StatusCode.INVALID_ARGUMENT
        )
    for text in ("", 'project { project: "toy" } settings { max_pairs: -1 }'):
        assert (
            code_of(site.channel(), "Jobs/Submit", encode("Submission", text))
            == StatusCode.INVALID_ARGUMENT
        )
    assert site.json("queue")["jobs"] == []


@pytest.mark.parametrize(
    ("method", "protocol", "program"),
    [
        ("Jobs/GetQueue", "1", "this benchctl"),
        ("history.History/GetMoves", "1", "this benchctl"),
        ("Runners/Synchronize", "1", "this agent"),
        ("Jobs/GetQueue", "999", "the controller"),
        ("Runners/Synchronize", "999", "the controller"),
    ],
)
def test_a_caller_of_another_protocol_is_told_what_to_upgrade(site, method, protocol, program):
    site.start_controller()
    config = site.add_runner("r1").config if "Runners" in method else None
    with pytest.raises(grpc.RpcError, match=f"Upgrade {program}") as refusal:
        site.channel(config).unary_unary(f"/bench.v1.{method}")(
            b"", metadata=[("delta-bench-protocol", protocol)]
        )
    # Neither benchctl nor an agent tries again after this code.
    assert refusal.value.code() == StatusCode.PERMISSION_DENIED


def test_health_and_reflection_answer(site):
    channel = site.start_controller().channel()
    serving, list_services = b"\x08\x01", b"\x3a\x00"
    assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == serving
    reflect = channel.stream_stream(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    )
    assert b"bench.v1.Jobs" in next(reflect(iter([list_services])))
