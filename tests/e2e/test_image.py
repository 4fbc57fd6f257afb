"""The controller's OCI image, and its manifest for Kubernetes.

No container engine or kubelet is here. umoci unpacks the image, and bubblewrap runs the manifest's
commands in it. The API server and etcd are real.
"""

import json
import secrets
import shutil
import ssl
import subprocess
import urllib.error
import urllib.request
from contextlib import suppress

import pytest
import yaml
from conda_tools import bin_folder
from installation import Service
from scratch_ports import free_port
from toy_project import ROOT, wait_until

pytestmark = pytest.mark.long(120)
OBJECTS = list(yaml.safe_load_all((ROOT / "configs/kubernetes.yaml").read_text()))
POD = OBJECTS[1]["spec"]["template"]["spec"]


def test_a_job_runs_against_the_unpacked_image_as_the_manifest_starts_it(toy, postgresql):
    folder = toy.user.folder
    subprocess.run(["/usr/bin/python3", "-B", ROOT / "scripts/oci_image.py", folder], check=True)
    (image,) = folder.glob("*.oci.tar")
    assert image.stat().st_size < 200e6
    for name in ("layout", "data"):
        (folder / name).mkdir()
    subprocess.run(["tar", "-xf", image, "-C", folder / "layout"], check=True)
    tag = image.name.removesuffix(".oci.tar").split("_")[1]
    unpack = ["umoci", "unpack", "--rootless", f"--image={folder}/layout:{tag}", folder / "bundle"]
    subprocess.run(unpack, check=True)
    process = json.loads((folder / "bundle/config.json").read_text())["process"]
    ports = {"GRPC_PORT": str(free_port()), "HTTP_PORT": str(free_port())}
    variables = dict(pair.split("=", 1) for pair in process["env"]) | ports
    variables["ADVERTISE"] = f"127.0.0.1:{ports['GRPC_PORT']}"
    variables["DELTA_BENCH_DATABASE"] = postgresql.url
    user = str(POD["securityContext"]["runAsUser"])
    within = [shutil.which("bwrap"), "--unshare-user", "--uid", user, "--gid", user]
    within += ["--die-with-parent", "--ro-bind", folder / "bundle/rootfs", "/", "--dev", "/dev"]
    within += ["--bind", "/proc", "/proc", "--tmpfs", "/tmp", "--bind", folder / "data", "/data"]
    within += ["--ro-bind", postgresql.folder, postgresql.folder, "--chdir", process["cwd"]]
    for name in ("proc", "dev"):
        (folder / "bundle/rootfs" / name).mkdir(exist_ok=True)

    def run(*command):
        return subprocess.check_output([*within, *command], env=variables, text=True)

    for _ in ("first start", "restart"):
        assert run(*POD["initContainers"][0]["command"]) == ""
    subprocess.run(["cp", "-r", toy.repo, ROOT / "tests/toy", folder / "data"], check=True)
    toy.configure(files="toy")
    (folder / "data/toy.yaml").write_text(toy.profile.read_text())
    with (folder / "data/site/controller.yaml").open("a") as settings:
        settings.write("projects: [../toy.yaml]\n")
    controller = subprocess.Popen([*within, *process["args"]], env=variables)
    try:
        probe = POD["containers"][0]["readinessProbe"]["httpGet"]["path"]
        wait_until(lambda: ask(f"http://127.0.0.1:{ports['HTTP_PORT']}{probe}")[0] == 200)
        run("benchctl", "runner", "add", "r1", "--out", "/data/r1")
        agent = Service(toy.user, "bench-agent", folder / "data/r1/agent.yaml")
        agent.configure(min_free_disk_gb=0.1).start()
        report = json.loads(
            run("benchctl", "--project=toy", "compare", "main", "main", "--format=json")
        )
        assert (report["outcome"], report["runner"]["name"]) == ("clear", "r1")
        run("benchctl", "archive", "run", "--all")
        assert "steady" in run("benchctl", "query", "SELECT case_name FROM results")
        assert not (folder / "data/site/state/bench.db").exists()
    finally:
        controller.kill()


def ask(url, body=None, token="", trust=None):
    """Gives the status, the body and the warnings. The status is 0 until the server listens."""
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
    with suppress(OSError):
        try:
            answer = urllib.request.build_opener(*handlers).open(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        return answer.status, answer.read().decode(), answer.headers.get_all("Warning")
    return 0, "", None


def test_a_real_api_server_takes_the_manifest_under_its_strictest_policy(tmp_path):
    tools = bin_folder(["etcd", "kubernetes-server=1.34"])
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token, key, certificate = free_port(), secrets.token_hex(), "key.pem", "server.pem"
    (tmp_path / "tokens").write_text(f"{token},admin,1,system:masters\n")
    signing = (
        f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=api -keyout {key} -out {certificate}"
    )
    subprocess.run(
        [*signing.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True
    )
    commands = [
        f"{tools}/etcd --unsafe-no-fsync --log-level=error --listen-client-urls={clients} "
        f"--advertise-client-urls={clients} --listen-peer-urls={peers}",
        f"{tools}/kube-apiserver --etcd-servers={clients} --bind-address=127.0.0.1 "
        f"--advertise-address=127.0.0.1 --endpoint-reconciler-type=none --secure-port={port} "
        f"--tls-cert-file={certificate} --tls-private-key-file={key} --token-auth-file=tokens "
        f"--service-account-key-file={key} --service-account-signing-key-file={key} "
        "--service-account-issuer=test --service-cluster-ip-range=10.0.0.0/24",
    ]
    servers = [subprocess.Popen(command.split(), cwd=tmp_path, env={}) for command in commands]
    trust = ssl.create_default_context(cafile=tmp_path / certificate)

    def call(path, body=None):
        return ask(f"https://127.0.0.1:{port}/{path}?fieldValidation=Strict", body, token, trust)

    def create(thing):
        group = "api" if thing["apiVersion"] == "v1" else "apis"
        kinds = thing["kind"].lower() + "s"
        return call(f"{group}/{thing['apiVersion']}/namespaces/bench/{kinds}", thing)

    try:
        wait_until(lambda: call("readyz")[0] == 200)
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        call("api/v1/namespaces", {"metadata": {"name": "bench", "labels": labels}})
        for thing in OBJECTS:
            status, text, warnings = create(thing)
            assert (status, warnings) == (201, None), text
        lax = json.loads(json.dumps(OBJECTS[1]).replace('"runAsNonRoot": true, ', ""))
        assert "runAsNonRoot" in create(lax | {"metadata": {"name": "lax"}})[2][0]
        kept = json.loads(call("apis/apps/v1/namespaces/bench/deployments/delta-bench")[1])["spec"]
        assert (kept["replicas"], kept["strategy"]) == (1, {"type": "Recreate"})
    finally:
        for server in servers:
            server.kill()
            server.wait()
