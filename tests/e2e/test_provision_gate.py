"""Nothing is destroyed without two real approvals. OpenTofu and ssh-keygen are real."""

import json
import shutil
import signal
import subprocess

import pytest
from terraform_folder import API_KEY, TWO_MACHINES
from toy_project import wait_until

ONE_MACHINE = TWO_MACHINES.replace(', "r2"', "")


@pytest.fixture(autouse=True)
def machines(infra):
    assert "create  terraform_data.runner" in infra.write().run("apply", "-auto-approve").stdout


@pytest.fixture
def asked(infra):
    assert '! delete  terraform_data.runner["r1"]' in infra.refusal("destroy")
    return infra


def test_two_approvals_destroy_once(asked):
    backup = asked.state()
    assert "Nobody has signed yet" in asked.refusal("destroy")
    assert '! delete  terraform_data.runner["r2"]' in asked.approve("first")
    assert "takes two approvers" in asked.refusal("destroy")
    asked.approve("second")
    expected = {"DELTA_BENCH_APPROVER_1": "Second ", "DELTA_BENCH_APPROVER_2": "FIRST"}
    asked.run("destroy", env={**expected, "VULTR_API_ALLOWED_CIDRS": ""})
    assert asked.machines() == {}
    (spent,) = [entry for entry in asked.audit() if entry["event"] == "spent"]
    assert (spent["approvers"], spent["requester"]) == ("first, second", "requester")

    # Even with the very state that it was made for.
    (asked.folder / "terraform.tfstate").write_text(json.dumps(backup))
    assert "serves only once" in asked.refusal("destroy")
    assert "Nobody has signed yet" in asked.refusal("destroy")
    assert [entry["event"] for entry in asked.audit()].count("stopped") == 5


@pytest.mark.parametrize(
    ("listed", "signatures", "complaint"),
    [
        ({"first": "first", "alias": "first"}, {"first": "first", "alias": "first"}, "different"),
        ({"first": "first", "First": "second"}, {"first": "first", "First": "second"}, "different"),
        ({"first": "first", "first,b": "second"}, {"first": "first", "b": "second"}, "different"),
        (None, {"first": "first", "second": "unknown"}, "second: it is not a signature"),
        (None, {"first": "first", "unknown": "unknown"}, "unknown: it is not a signature"),
        (None, {"first": "first", "REQUESTER": "requester"}, "nobody approves their own"),
        (
            {"first": "first", "alias": "requester", "ReQuester": "requester"},
            {"first": "first", "alias": "requester"},
            "nobody approves their own",
        ),
    ],
    ids=["one key", "one name", "one person", "wrong key", "unknown", "requester", "an alias"],
)
def test_signatures_that_do_not_count(asked, listed, signatures, complaint):
    if listed:
        asked.list_approvers(**listed)
    for name, key in signatures.items():
        asked.sign(name, key)
    assert complaint in asked.refusal("destroy")


def test_a_signature_made_for_git_is_no_approval(asked):
    asked.sign("first", "first")
    asked.sign("second", "second", namespace="git")
    asked.refusal("destroy")
    asked.sign("second", "second")
    asked.run("destroy")


def test_who_runs_it_and_where(asked):
    asked.approve()
    for env, complaint in [
        ({"GITHUB_ACTOR": "FIRST"}, "nobody approves their own"),
        ({"DELTA_BENCH_APPROVER_2": "third"}, "asks for third"),
        ({"DELTA_BENCH_APPROVER_1": "first", "DELTA_BENCH_APPROVER_2": "First"}, "two people"),
        ({"CI": ""}, "belongs in CI"),
        ({"CI": "false", "DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE": "0"}, "belongs in CI"),
    ]:
        assert complaint in asked.refusal("destroy", env=env)
    local = {"CI": "", "DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE": "1"}
    assert "Warning" in asked.run("destroy", env=local).stderr
    assert asked.machines() == {}


def test_an_expired_request(asked):
    asked.approve()
    asked.user.command.insert(0, "faketime")
    asked.user.command.insert(1, "25 hours")
    late = ["approve", asked.evidence, "--as=third", "--key=third", "--yes"]
    assert "expired" in asked.run(*late, status=3).stderr
    assert "expired" in asked.refusal("destroy")


@pytest.mark.parametrize("field", [None, "plan_sha256", "requester", "expires_at"])
def test_a_changed_plan_or_request(infra, field):
    command = ["apply", '-replace=terraform_data.runner["r1"]']
    infra.refusal(*command)
    infra.approve()
    other = infra.user.folder / "other.json"
    infra.refusal("destroy", "--evidence", other, "--expires-in=48h", env={"GITHUB_ACTOR": "x"})
    if field in (None, "plan_sha256"):
        shutil.copy(f"{other}.plan", f"{infra.evidence}.plan")
    if field:
        request = json.loads(infra.evidence.read_text())
        infra.evidence.write_text(
            json.dumps({**request, field: json.loads(other.read_text())[field]})
        )
    assert ("not a signature" if field else "not the plan") in infra.refusal(*command)


@pytest.mark.parametrize("moved", ["serial", "lineage"])
def test_moved_state(asked, moved):
    asked.approve()
    if moved == "serial":
        asked.write(TWO_MACHINES.replace('"r2"', '"r2", "r3"')).run("apply")
    else:
        (asked.folder / "terraform.tfstate").write_text(json.dumps({**asked.state(), moved: "x"}))
    assert "state has moved" in asked.refusal("destroy")


def test_the_gate_reads_the_plan_and_not_the_command(infra):
    def asks_to(*arguments, **options):
        infra.evidence.unlink(missing_ok=True)
        return infra.refusal("apply", *arguments, **options)

    assert "! delete" in asks_to("-destroy", "-auto-approve")
    assert "! replace" in asks_to("-replace", 'terraform_data.runner["r2"]')
    infra.write("removed {\n  from = terraform_data.runner\n}\n")
    assert "! forget" in asks_to()
    infra.write(ONE_MACHINE)
    assert "! delete" in asks_to()
    assert "would need two approvals" in infra.run("plan").stdout
    for bypass in ("-state=other", "-lock=false", f"{infra.evidence}.plan"):
        assert "is not passed to Terraform" in infra.run("apply", bypass, status=2).stderr
    infra.write().run("apply", env={"TF_CLI_ARGS_plan": "-destroy", "TF_CLI_ARGS": "-destroy"})
    assert len(infra.machines()) == 2


def test_only_the_saved_plan_is_applied_and_only_by_its_command(infra):
    infra.write(ONE_MACHINE).refusal("apply")
    infra.approve()
    assert "holds a request for 'apply'" in infra.refusal("destroy")
    infra.write("").run("apply")
    assert list(infra.machines()) == ["r1"]


def test_evidence_that_is_no_request(infra):
    assert "Pass --evidence" in infra.refusal(
        "destroy", env={"DELTA_BENCH_APPROVAL_EVIDENCE_FILE": ""}
    )
    assert "is not a request" in infra.refusal("destroy", "--evidence", infra.folder)
    infra.evidence.write_text("Approved in the meeting")
    assert "is not a request" in infra.refusal("destroy")
    assert infra.evidence.read_text() == "Approved in the meeting"
    infra.evidence.write_text("\n")
    assert "The request is in" in infra.refusal("destroy")


def test_files_as_an_editor_saves_them(asked):
    asked.list_approvers(First="first", SECOND="second")
    asked.approve()
    files = [asked.folder / "approvers", asked.folder / "audit.jsonl", asked.evidence]
    for file in files:
        file.write_text(f"\n{file.read_text()}\n", encoding="utf-8-sig", newline="\r\n")
    signature = asked.user.folder / "request.json.first.sig"
    signature.write_text(signature.read_text(), newline="\r\n")
    asked.run("destroy")
    assert asked.machines() == {}


def test_approve_asks_and_refuses_what_would_not_count(asked):
    def approve(name, key, answer, **env):
        flags = [asked.evidence, "--as", name, "--key", key]
        process = asked.user.start("provision", "approve", *flags, env=env, stdin=subprocess.PIPE)
        return "".join(process.communicate(answer)), process.returncode

    for name, key, answer in [
        ("first", "first", "no\n"),
        ("first", "first", ""),
        ("first", "unknown", "yes\n"),
        ("REQUESTER", "requester", "yes\n"),
    ]:
        assert approve(name, key, answer)[1] == 3
    assert approve("../first", "first", "yes\n")[1] == 2
    assert list(asked.user.folder.glob("*.sig")) == []
    said, status = approve("First", "first", "Yes\n", VULTR_TERRAFORM_DIR="")
    assert (status, "! delete" in said) == (0, True)
    asked.approve("second")
    asked.run("destroy")


def test_a_changed_audit_log_stops_everything(asked):
    asked.approve()
    log = asked.folder / "audit.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    for changed in (
        lines[1:],
        lines[:2] + lines[3:],
        [*lines[:-1], lines[-1].replace("done", "x")],
    ):
        log.write_text("".join(changed))
        assert "chain of hashes is broken" in asked.refusal("destroy")


def test_the_allowed_networks(infra):
    def plan(networks, status):
        return infra.run("plan", env={"VULTR_API_ALLOWED_CIDRS": networks}, status=status).stderr

    for wide in ("0.0.0.0/0", "::/0", "0.0.0.0/1,128.0.0.0/1", "192.0.2.1/0", "8.8.0.0/16,9.9.9.9"):
        assert "too wide" in plan(wide, 3)
    for private in ("10.0.0.0/24", "192.168.1.1", "fd00::/48", "::ffff:203.0.113.1"):
        assert "private" in plan(private, 3)
    for garbled in ("banana", "203.0.113.0/33", "203.0.113.7/24", "203.0.113.0/", "203.0.113"):
        assert garbled in plan(garbled, 2)
    assert "set VULTR_API_ALLOWED_CIDRS" in plan(" , ", 3)
    assert "unchecked" in infra.refusal("apply", '-var=api_allowed_cidrs=["0.0.0.0/0"]')

    given = "2001:DB8::/48, 203.0.113.128/25,203.0.113.7\n203.0.113.64/26 203.0.113.0/26,192.0.2.1,"
    done = infra.run("apply", env={"VULTR_API_ALLOWED_CIDRS": given})
    assert "api_acl_allowlist_ok=true" in done.stdout
    merged = ["192.0.2.1/32", "203.0.113.0/24", "2001:db8::/48"]
    assert infra.state()["outputs"]["networks"]["value"] == merged


def with_script(script):
    provisioner = f'provisioner "local-exec" {{\n    command = "{script}"\n  }}'
    return TWO_MACHINES + f'resource "terraform_data" "scripted" {{\n  {provisioner}\n}}\n'


@pytest.mark.parametrize("meanwhile", ["nothing", "a new machine", "another module"])
def test_a_destroy_that_stopped_half_way_finishes_only_what_was_approved(infra, meanwhile):
    """The gateway goes last, and is refused at first, as on Vultr."""
    gateway = """resource "terraform_data" "gateway" {
      provisioner "local-exec" {
        when    = destroy
        command = "test -e released"
      }
    }
    resource "terraform_data" "behind" { depends_on = [terraform_data.gateway] }
    """
    infra.write(TWO_MACHINES + gateway).run("apply")
    infra.refusal("destroy")
    infra.approve()
    for _ in range(2):
        assert "same approvals cover" in infra.run("destroy", status=3).stderr
    assert set(infra.machines()) == {"gateway"}
    (infra.folder / "released").touch()
    if meanwhile == "nothing":
        assert "what is left of the saved plan" in infra.run("destroy").stderr
        assert infra.machines() == {}
        return
    if meanwhile == "a new machine":
        infra.run("apply")
    else:
        infra.write(TWO_MACHINES + gateway.replace("test -e", "rm"))
    assert "need two approvals" in infra.refusal("destroy")


def test_the_api_key_shows_nowhere(infra):
    done = infra.write(with_script("echo key=$VULTR_API_KEY")).run("apply")
    assert "key=***" in done.stderr
    said = infra.refusal("destroy") + infra.run("plan", "-var", f"k={API_KEY}", status=2).stderr
    assert "may run any command, are on: terraform_data.scripted" in infra.approve()
    assert API_KEY not in said + done.stdout + infra.evidence.read_text() + str(infra.audit())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_apply_keeps_its_state_and_can_be_repeated(infra, stop):
    infra.write(with_script("touch begun; until [ -e go ]; do echo waiting; sleep 0.05; done"))
    process = infra.user.start("provision", "apply")
    wait_until((infra.folder / "begun").exists)
    process.send_signal(stop)
    process.communicate(timeout=60)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    again = infra.user.start("provision", "apply")
    if stop == signal.SIGKILL:
        assert "Waiting for another run" in again.stderr.readline()
    (infra.folder / "go").touch()
    said = again.communicate(timeout=60)[1]
    # What was cut off half made is tainted, and replacing it is a matter for the approvers.
    assert again.returncode == (3 if stop == signal.SIGINT else 0), said
    assert set(infra.machines()) == {"r1", "r2", "scripted"}
