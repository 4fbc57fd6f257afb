"""Who may read the pages."""

import base64
import hashlib
import subprocess
from http.client import HTTPConnection

import pytest
from installation import Installation
from namespaces import cabled_networks
from playwright.sync_api import expect
from scratch_machine import SUDO
from scratch_ports import free_port

PAGES = [
    "/",
    "/?q=main",
    "/jobs/1",
    "/jobs/1/log",
    "/history",
    "/changes",
    "/storage",
    "/api/jobs/1",
    "/api/log?job=1",
    "/api/queue",
    "/api/runners",
    "/api/runs",
    "/api/storage",
]
CURL = ["curl", "-s", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}"]


def ask(address, path="/", **headers):
    connection = HTTPConnection(address)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    return connection.getresponse()


def status_with(site, token, path="/"):
    return ask(site.http, path, Authorization=f"Bearer {token}").status


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def test_a_new_controller_wants_a_token_even_from_its_own_machine(site):
    """A bare reverse proxy's requests look just like these."""
    site.start_controller().submit()
    for path in PAGES:
        assert ask(site.http, path).status == 401, path
        reply = ask(site.http, path, Host="bench.example.org", **site.signed_in())
        assert reply.status == 200, path
        policy = reply.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; style-src 'sha256-")
    # Nor does a stranger learn which jobs exist.
    for path in ("/jobs/99", "/bisections/1", "/api/samples?job=1", "/sweep?jobs=1"):
        assert ask(site.http, path).status == 401, path
    assert (site.folder / "state").stat().st_mode & 0o077 == 0
    assert "benchctl token add" in ask(site.http).read().decode()

    digest = hashlib.sha256(site.token.encode()).hexdigest()
    for wrong in ("", "Bearer", "Bearer ", basic(":"), f"Bearer {digest}", basic("admin:")):
        assert ask(site.http, Authorization=wrong).status == 401, wrong
    token = site.token
    for given in (f"bearer  {token}", basic(f"anyone:{token} "), basic(f"{token}:")):
        assert ask(site.http, Authorization=given).status == 200, given


def test_tokens_have_names_are_kept_as_digests_and_end_at_once(site):
    site.start_controller()
    reader = site.run("token", "add", "team", "--read-only").stdout.split()[-1]
    writer = site.json("token", "add", "ci")["token"]
    assert "already exists" in site.run("token", "add", "ci", status=2).stderr
    assert "can't be a name" in site.run("token", "add", "../ca", status=2).stderr
    listed = [(t["name"], t["read_only"]) for t in site.json("token", "list")["tokens"]]
    assert listed == [("admin", False), ("ci", False), ("team", True)]
    assert [status_with(site, token) for token in (reader, writer)] == [200, 200]

    assert "Did you mean 'team'" in site.run("token", "revoke", "taem", status=2).stderr
    site.run("token", "revoke", "team")
    assert [status_with(site, token) for token in (reader, writer)] == [401, 200]
    again = site.json("token", "add", "team")["token"]
    site.controller.kill()
    site.start_controller()
    assert [status_with(site, token) for token in (reader, writer, again)] == [401, 200, 200]

    kept = [file.read_bytes() for file in site.folder.rglob("*") if file.is_file()]
    kept.append(site.run("token", "list").stdout.encode())
    for token in (site.token, reader, writer, again):
        assert not any(token.encode() in content for content in kept)

    (site.folder / "pki/tokens/ci.json").write_text("{")
    assert [status_with(site, token) for token in (writer, again)] == [401, 200]
    assert "damaged" in site.run("token", "list").stdout
    assert "shared controller" in site.user.run("token", "list", status=2).stderr


def test_the_token_of_a_file_works_beside_the_named_ones(site):
    (site.folder / "pages.token").write_bytes(b"\xef\xbb\xbfopen-sesame\r\n")
    site.controller.configure(pages_token_file="pages.token")
    site.start_controller()
    statuses = [status_with(site, token) for token in ("open-sesame", site.token, "open", "")]
    assert statuses == [200, 200, 401, 401]
    assert ask(site.http, Authorization=basic("anyone:open-sesame")).status == 200


@pytest.mark.xdist_group("browser")
def test_a_browser_signs_in_with_a_token_and_its_page_stays_live(site, browser):
    site.start_controller()
    with browser.new_page(http_credentials={"username": "me", "password": site.token}) as page:
        page.goto(f"http://{site.http}/", timeout=120_000)
        expect(page.locator("h1")).to_have_text("The queue is empty", timeout=120_000)
        site.submit()
        expect(page.locator("h1")).to_have_text("Queue: 0 running, 1 waiting", timeout=120_000)
        site.run("token", "revoke", "admin")
        assert page.request.get(f"http://{site.http}/jobs/1").status == 401


def test_the_metrics_show_a_stranger_no_ref_name_or_note(site):
    site.toy.commit("private-branch", {"other": "1"})
    site.start_controller().add_runner("private-runner").start()
    job = site.submit(candidate="private-branch")
    site.run("watch", job)
    site.run("annotate", job, "private-note")
    assert ask(site.http, "/healthz").status == 200
    metrics = ask(site.http, "/metrics").read().decode()
    assert "delta_bench_jobs_ended_total" in metrics
    for word in ("private", "toy", "steady", "admin", "main "):
        assert word not in metrics


@pytest.mark.parametrize(("pages", "status"), [("private", "401"), ("public", "200")])
def test_another_machine_needs_no_token_only_once_they_are_public(toy, pages, status):
    near, far = cabled_networks(toy.user, "10.99.0.1", "10.99.0.2")
    site = Installation(toy, "--http=10.99.0.1:7480")
    site.controller.configure(pages=pages)
    site.start_controller(within=near.within)
    assert far.run(*CURL, "-H", "Host: localhost", "http://10.99.0.1:7480/") == status


def test_serve_answers_only_its_own_user_and_no_proxy(toy):
    address = f"127.0.0.1:{free_port()}"
    assert toy.start("serve", f"--http={address}").stdout.readline()
    assert ask(address).status == 200
    assert ask(address, X_Forwarded_For="203.0.113.1").status == 403
    assert ask(address, Host="bench.example.org").status == 403
    other_user = [*SUDO, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    assert subprocess.check_output([*other_user, *CURL, f"http://{address}/"]) == b"403"
