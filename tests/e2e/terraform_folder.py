"""A folder for the real OpenTofu, with real SSH keys. Its resources are terraform_data."""

import json
import subprocess

from conda_tools import bin_folder
from scratch_machine import make_key

API_KEY = "VULTRKEYOFTHETEST0123456789"
TWO_MACHINES = """
variable "api_allowed_cidrs" {
  type    = list(string)
  default = []
}
resource "terraform_data" "runner" {
  for_each = toset(["r1", "r2"])
}
output "networks" { value = var.api_allowed_cidrs }
"""


class TerraformFolder:
    def __init__(self, user):
        self.user = user
        self.folder = user.folder / "infra"
        self.folder.mkdir()
        self.evidence = user.folder / "request.json"
        names = ("first", "second", "third", "requester", "unknown")
        self.keys = {name: make_key(user.folder / name) for name in names}
        self.list_approvers(**{name: name for name in names[:4]})
        theirs = ("TF_", "VULTR_", "GITHUB_")
        user.env = {name: v for name, v in user.env.items() if not name.startswith(theirs)}
        user.env |= {
            "PATH": f"{bin_folder()}:{user.env['PATH']}",
            "CI": "true",
            "GITHUB_ACTOR": "Requester",
            "TF_CLI_CONFIG_FILE": "/dev/null",
            "VULTR_API_ALLOWED_CIDRS": "203.0.113.0/24",
            "VULTR_API_KEY": API_KEY,
            "VULTR_API_URL": "http://127.0.0.1:1",
            "VULTR_TERRAFORM_DIR": str(self.folder),
            "DELTA_BENCH_APPROVAL_EVIDENCE_FILE": str(self.evidence),
        }

    def list_approvers(self, **keys):
        lines = (f"{name} {self.keys[key]}" for name, key in keys.items())
        (self.folder / "approvers").write_text("".join(lines))

    def write(self, text=TWO_MACHINES):
        (self.folder / "main.tf").write_text(text)
        return self

    def run(self, *arguments, **options):
        return self.user.run("provision", *arguments, **options)

    def refusal(self, *arguments, **options):
        """What it says as it exits 3, having changed no machine."""
        before = self.machines()
        said = self.run(*arguments, status=3, **options).stderr
        assert self.machines() == before
        return said

    def approve(self, *names):
        for name in names or ("first", "second"):
            done = self.run("approve", self.evidence, "--as", name, "--key", name, "--yes")
        return done.stdout

    def sign(self, name, key, namespace="delta-bench-provision"):
        """As someone would who skips the checks of `approve`."""
        command = ["ssh-keygen", "-q", "-Y", "sign", "-n", namespace, "-f", self.user.folder / key]
        signature = subprocess.check_output(command, input=self.evidence.read_bytes())
        self.evidence.with_name(f"request.json.{name}.sig").write_bytes(signature)

    def tofu(self, *arguments):
        options = {"cwd": self.folder, "env": self.user.env, "text": True}
        return subprocess.check_output(["tofu", *arguments], **options)

    def state(self):
        return json.loads((self.folder / "terraform.tfstate").read_text())

    def machines(self):
        return {
            instance.get("index_key", resource["name"]): instance["attributes"]["id"]
            for resource in self.state()["resources"]
            for instance in resource["instances"]
        }

    def audit(self):
        return [json.loads(line) for line in (self.folder / "audit.jsonl").read_text().splitlines()]
