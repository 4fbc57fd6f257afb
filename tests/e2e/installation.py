"""A shared controller and its runners, as real processes on loopback, serving the toy project."""

import json
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import closing
from http.client import HTTPConnection

import grpc
from scratch_ports import free_port
from toy_project import BUILD, ROOT, wait_until


def encode(message, text):
    command = ["protoc", f"--encode=bench.v1.{message}", "proto/services.proto"]
    return subprocess.check_output(command, input=text.encode(), cwd=ROOT)


class Service:
    def __init__(self, user, program, config):
        self.user = user
        self.config = config
        self.command = [BUILD / "bin" / program, "--config", config]
        self.log_file = config.with_suffix(".log")

    def configure(self, **keys):
        with self.config.open("a") as config:
            config.writelines(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        return self

    def start(self, within=(), env=None):
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [*within, *self.command],
                env={**self.user.env, **(env or {})},
                stdout=log,
                stderr=log,
            )
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self.log_file.read_text() if self.log_file.exists() else ""

    def refusal(self, status=3):
        """Its last words."""
        assert self.process.wait(60) == status, self.log()
        return self.log().splitlines()[-1]


class Installation:
    def __init__(self, toy, *flags, name="site"):
        self.toy = toy
        self.user = toy.user
        self.folder = toy.user.folder / name
        self.grpc = f"127.0.0.1:{free_port()}"
        self.http = f"127.0.0.1:{free_port()}"
        made = self.user.run("init", name, "--grpc", self.grpc, "--http", self.http, *flags)
        self.token = made.stdout.split()[-1]
        self.env = {
            "DELTA_BENCH_CONFIG": str(self.folder / "operator.yaml"),
            "DELTA_BENCH_PROJECT": "toy",
        }
        self.controller = Service(self.user, "bench-controller", self.folder / "controller.yaml")
        self.controller.configure(projects=["../toy.yaml"])

    def start_controller(self, **options):
        starts = self.controller.log().count("listening")
        self.controller.start(**options)
        wait_until(
            lambda: (
                self.controller.process.poll() is not None
                or self.controller.log().count("listening") > starts
            )
        )
        assert self.controller.process.poll() is None, self.controller.log()
        return self

    def add_runner(self, name, *flags, **keys):
        self.run("runner", "add", name, "--out", self.folder / name, *flags)
        agent = Service(self.user, "bench-agent", self.folder / name / "agent.yaml")
        return agent.configure(**{"min_free_disk_gb": 0.1, **keys})

    def start(self, *arguments, **options):
        return self.user.start(*arguments, env=self.env, **options)

    def run(self, *arguments, **options):
        return self.user.run(*arguments, env=self.env, **options)

    def json(self, *arguments, **options):
        return self.user.json(*arguments, env=self.env, **options)

    def submit(self, *flags, candidate="main"):
        return self.json("compare", "main", candidate, "--max-pairs=1", "--detach", *flags)["job"]

    def log(self, job):
        return self.run("logs", job, "--no-follow").stdout

    def wait_for_build(self, job, count=1):
        wait_until(lambda: self.log(job).count("] building") >= count)

    def runners(self):
        return {runner["name"]: runner for runner in self.json("runner", "list")["runners"]}

    def wait_for_runner(self, name, state):
        wait_until(lambda: self.runners()[name]["state"] == state)

    def signed_in(self):
        return {"Authorization": f"Bearer {self.token}"}

    def get(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.addheaders = list(self.signed_in().items())
        try:
            with opener.open(f"http://{self.http}{path}", timeout=30) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def post(self, path, body, **headers):
        """Gives the status, JSON and headers of the answer. A header of None is left out."""
        given = {k.replace("_", "-"): v for k, v in (self.signed_in() | headers).items() if v}
        with closing(HTTPConnection(self.http, timeout=30)) as connection:
            connection.request("POST", path, body, given)
            answer = connection.getresponse()
            text = answer.read()
        return answer.status, json.loads(text) if text.startswith(b"{") else text, answer.headers

    def channel(self, config=None, anonymous=False):
        """Another maker's gRPC client, with the credentials beside `config`."""
        config = config or self.folder / "operator.yaml"
        own = (
            [] if anonymous else [config.with_suffix(end).read_bytes() for end in (".key", ".crt")]
        )
        tls = grpc.ssl_channel_credentials((self.folder / "ca.crt").read_bytes(), *own)
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        return grpc.secure_channel(self.grpc, tls, options)

    def show_logs(self):
        """pytest shows them if the test failed."""
        for log in self.folder.rglob("*.log"):
            print(f"--- {log.relative_to(self.folder)}\n{log.read_text()[-4000:]}", file=sys.stderr)
