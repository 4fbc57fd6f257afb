import shutil

import pytest
import scratch_stores
from fake_systemd import FakeSystemd
from github_site import GithubSite
from installation import Installation
from namespaces import Network
from playwright.sync_api import expect, sync_playwright
from scratch_machine import ScratchMachine
from scratch_postgresql import scratch_server
from terraform_folder import TerraformFolder
from toy_project import ToyProject, User


def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no worker is left with one at the end."""

    def seconds(item):
        marker = item.get_closest_marker("long")
        return marker.args[0] if marker else 0

    items.sort(key=seconds, reverse=True)


def pytest_terminal_summary(terminalreporter):
    """Shows what tests have recorded as a `note`, such as a build that was passed over."""
    for report in terminalreporter.getreports("passed"):
        for name, text in report.user_properties:
            if name == "note":
                terminalreporter.write_line(text)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.kill_leftovers()


@pytest.fixture
def toy(user):
    return ToyProject(user)


@pytest.fixture
def site(toy):
    """An installation whose services have not been started."""
    site = Installation(toy)
    yield site
    site.show_logs()


@pytest.fixture
def bot(site):
    """An installation with a fake GitHub. Its services have not been started."""
    bot = GithubSite(site)
    yield bot
    bot.github.close()
    assert bot.github.violations == []
    files = [path for path in site.user.folder.rglob("*") if path.is_file()]
    for token in (bot.github.token, *bot.github.installation_tokens):
        holders = {path.name for path in files if token.encode() in path.read_bytes()}
        assert holders <= {"github.token"}


@pytest.fixture
def postgresql():
    with scratch_server() as server:
        yield server


@pytest.fixture
def systemd(user):
    systemd = FakeSystemd(user)
    systemd.put("apt-daily.timer", enabled="enabled", active="active")
    systemd.put("apt-daily-upgrade.timer", enabled="disabled", active="inactive", mask="masked")
    systemd.put("unattended-upgrades.service", enabled="disabled", active="active")
    return systemd


@pytest.fixture
def network(user):
    """From now on, the user's commands run in a network namespace of their own."""
    network = Network(user)
    user.command = [*network.within, *user.command]
    return network


@pytest.fixture
def machine(tmp_path):
    machine = ScratchMachine(tmp_path / "machine")
    yield machine
    machine.shut_down()


@pytest.fixture
def infra(user):
    """An empty Terraform folder with approvers, in CI."""
    return TerraformFolder(user)


@pytest.fixture(scope="session")
def minio():
    with scratch_stores.minio() as server:
        yield server


@pytest.fixture(scope="session")
def minio_with_tls(tmp_path_factory):
    with scratch_stores.minio(tmp_path_factory.mktemp("certificates")) as server:
        yield server


@pytest.fixture(scope="session")
def azurite():
    with scratch_stores.azurite() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser, request):
    """The test fails on any script error, breach of the policy, or request to another host."""
    page = browser.new_page()
    if "site" in request.fixturenames:
        page.set_extra_http_headers(request.getfixturevalue("site").signed_in())
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    faults = []
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    local = ("http://127.0.0.1:", "file://")
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []
