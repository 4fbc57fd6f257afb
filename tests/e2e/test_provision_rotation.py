"""rotate-runner with a real controller and agent, and rotate-key with a fake of Vultr's API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from installation import Service
from terraform_folder import API_KEY, TWO_MACHINES

ROTATE = ["rotate-runner", "--runner=r1", "--address=terraform_data.runner", "--out=successor"]
SETTINGS = 'output "agent_settings" { value = "min_free_disk_gb: 0.1\\n" }\n'


@pytest.fixture
def old(site, infra):
    """The agent of r1, whose rotation is approved."""
    infra.write(TWO_MACHINES + SETTINGS).run("apply")
    agent = site.start_controller().add_runner("r1").start()
    site.wait_for_runner("r1", "idle")
    infra.user.env.update(site.env)
    infra.refusal(*ROTATE)
    assert site.runners()["r1"]["state"] == "idle"
    infra.approve()
    return agent


def assert_handed_over(site, old):
    assert "revoked" in old.refusal()
    Service(site.user, "bench-agent", site.user.folder / "successor/agent.yaml").start()
    assert site.json("watch", site.submit())["runner"]["name"] == "r1"


def test_a_runner_finishes_its_job_and_is_succeeded(site, toy, infra, old):
    before, gate = infra.machines(), toy.gate()
    job = site.submit()
    site.wait_for_build(job)
    rotation = infra.user.start("provision", *ROTATE)
    site.wait_for_runner("r1", "draining")
    assert infra.machines() == before
    gate.touch()
    out, err = rotation.communicate(timeout=60)
    assert rotation.returncode == 0, err
    assert "runner install" in out
    assert site.json("report", job)["state"] == "succeeded"
    assert [name for name in before if infra.machines()[name] != before[name]] == ["r1"]
    assert_handed_over(site, old)
    assert "serves only once" in infra.refusal(*ROTATE)


def test_a_rotation_that_broke_off_is_finished_without_another_machine(site, infra, old):
    before = infra.machines()
    (infra.user.folder / "successor").write_text("in the way")
    assert "successor" in infra.run(*ROTATE, status=3).stderr
    replaced = infra.machines()
    assert replaced != before
    (infra.user.folder / "successor").unlink()
    infra.run(*ROTATE)
    assert infra.machines() == replaced
    assert_handed_over(site, old)


def test_a_runner_that_was_revoked_first_is_rotated_too(site, infra, old):
    site.run("runner", "revoke", "r1")
    infra.run(*ROTATE)
    assert_handed_over(site, old)


def test_rotation_by_address_without_a_controller(infra):
    infra.write().run("apply")
    assert "has no 'vultr_instance.runner'" in infra.run("rotate-runner", status=2).stderr
    for flags in ([], ["--runner=r3"]):
        done = infra.run("rotate-runner", "--address=terraform_data.runner", *flags, status=2)
        assert 'terraform_data.runner["r2"]' in done.stderr
    infra.user.env["VULTR_RUNNER_RESOURCE_ADDR"] = 'terraform_data.runner["r2"]'
    assert "the runner of" in infra.run("rotate-runner", "--runner=r1", status=2).stderr
    before = infra.machines()
    infra.refusal("rotate-runner")
    infra.approve()
    assert "runner revoke" in infra.run("rotate-runner").stdout
    assert [name for name in before if infra.machines()[name] != before[name]] == ["r2"]


class FakeVultr(BaseHTTPRequestHandler):
    def serve(self):
        keys = self.server.keys
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = self.headers["Authorization"].removeprefix("Bearer ")
        status, body = 404, {"error": "Not found"}
        if key not in keys.values() or key in self.server.blocked:
            status, body = 401, {"error": f"Invalid API token {key}"}
        elif (self.command, self.path) == ("POST", "/v2/apikeys"):
            self.server.made += 1
            made = {"id": f"id-{self.server.made}", "api_key": f"NEWKEY{self.server.made}"}
            keys[made["id"]] = made["api_key"]
            status, body = 201, {"api_key": made}
        elif self.command == "GET" and self.path.startswith("/v2/instances"):
            status, body = 200, {"instances": []}
        elif self.command == "DELETE" and keys.pop(self.path.removeprefix("/v2/apikeys/"), None):
            status, body = 200, {}
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_DELETE = serve


@pytest.fixture
def vultr(infra):
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeVultr) as server:
        server.keys, server.blocked, server.made = {"old": API_KEY}, set(), 0
        infra.user.env["VULTR_API_URL"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def test_the_old_key_goes_only_once_the_new_one_works_and_is_stored(infra, vultr):
    said = []

    def rotate(*flags, **options):
        done = infra.run("rotate-key", *flags, **options)
        said.append(done.stdout + done.stderr)
        return said[-1]

    assert "--new-key-file" in rotate()
    assert vultr.made == 0
    new, store = "--new-key-file=new.key", "--store-with=tee stored"
    vultr.blocked.add("NEWKEY1")
    assert "new key does not work" in rotate(new, store, "--old-key-id=old", status=3)
    vultr.blocked.clear()
    assert "Then delete the old key" in rotate(new, "--old-key-id=old")
    assert "old key stays" in rotate(new, "--store-with=false", "--old-key-id=old", status=3)
    assert "still works" in rotate(new, store, "--old-key-id=mistyped", status=3)
    assert "would be retired" in rotate(new, store, "--old-key-id=id-1", status=2)
    assert vultr.keys == {"old": API_KEY, "id-1": "NEWKEY1"}
    for _ in range(2):
        assert "Retired the old key" in rotate(new, store, "--old-key-id=old")
    assert vultr.keys == {"id-1": (infra.user.folder / "stored").read_text()}
    assert (infra.user.folder / "new.key").stat().st_mode & 0o077 == 0

    # The next time, the audit log knows the id, even once the new key is the one in use.
    rotate("--new-key-file=next.key", env={"VULTR_API_KEY": "NEWKEY1"})
    rotate("--new-key-file=next.key", store, env={"VULTR_API_KEY": "NEWKEY2"})
    rotate("--new-key-file=next.key", store, env={"VULTR_API_KEY": "NEWKEY2"}, status=2)
    assert vultr.keys == {"id-2": "NEWKEY2"}
    for key in (API_KEY, "NEWKEY"):
        assert key not in str(said) + str(infra.audit())
