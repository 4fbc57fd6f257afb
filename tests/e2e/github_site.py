"""An installation with the GitHub bot, and the deliveries that GitHub would send to it."""

import hmac
import http.client
import json
import subprocess
from urllib.parse import urlencode

from fake_github import APP_ID, APP_USER, REPOSITORY, TOKEN_USER, FakeGithub
from toy_project import wait_until

SECRET = "a secret of the test's"
SLOWER = {"cases/quick/steady": "answer 0.002"}


def sign(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


class GithubSite:
    def __init__(self, site):
        self.site = site
        self.toy = site.toy
        self.controller = site.controller
        self.github = FakeGithub(site.toy)
        self.config = site.controller.config.read_text()
        (site.folder / "webhook.secret").write_text(SECRET + "\n")
        (site.folder / "github.token").write_text(self.github.token + "\n")

    def configure(self, app=False, **keys):
        """A key whose value is None is left out. By default the bot polls only as it starts."""
        section = {
            "api_url": self.github.url,
            "repository": REPOSITORY,
            "project": "toy",
            "webhook_secret_file": "webhook.secret",
            "poll_interval": "1h",
            "max_pairs": 12,
            "explain": False,
            **(self.make_app() if app else {"token_file": "github.token"}),
            **keys,
        }
        lines = [f"  {key}: {json.dumps(v)}\n" for key, v in section.items() if v is not None]
        public = "public_url: https://bench.example.org/\n"
        self.controller.config.write_text(self.config + public + "github:\n" + "".join(lines))
        return self

    def make_app(self):
        key = self.site.folder / "app.pem"
        for command in (
            ["genrsa", "-traditional", "-out", key, "2048"],
            ["rsa", "-in", key, "-pubout", "-out", self.github.public_key],
        ):
            subprocess.run(["openssl", *command], check=True, capture_output=True)
        return {"app_id": int(APP_ID), "private_key_file": "app.pem"}

    def start(self, runner=True, env=None, **keys):
        self.configure(**keys).site.start_controller(env=env)
        wait_until(lambda: self.github.calls)
        if runner:
            self.start_runner()
        return self

    def start_runner(self):
        self.agent = self.site.add_runner("r1").start()

    def restart(self):
        self.controller.kill()
        self.site.start_controller()

    def post(self, body, event="issue_comment", **headers):
        """Gives the status and the text of the answer."""
        usual = {"Content-Type": "application/json", "X-Hub-Signature-256": sign(body)}
        every = {**usual, "X-GitHub-Event": event, "X-GitHub-Delivery": "1", **headers}
        connection = http.client.HTTPConnection(self.site.http, timeout=30)
        try:
            given = {name: value for name, value in every.items() if value is not None}
            connection.request("POST", "/github/webhook", body, given)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
        finally:
            connection.close()

    def deliver(self, payload, event="issue_comment", form=False):
        text = json.dumps({"repository": {"full_name": REPOSITORY}, **payload})
        if not form:
            return self.post(text.encode(), event)[0]
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.post(urlencode({"payload": text}).encode(), event, **kind)[0]

    def write(self, number, text, by="maintainer", kind="User"):
        """Comments, and gives the payload of the delivery, which is not sent."""
        comment = self.github.comment(number, text, {"login": by, "type": kind})
        pull = {"pull_request": {"url": "..."}} if number in self.github.pulls else {}
        return {"action": "created", "issue": {"number": number, **pull}, "comment": dict(comment)}

    def say(self, number, text, **author):
        payload = self.write(number, text, **author)
        assert self.deliver(payload) in (200, 202)
        return payload

    def said(self, number, marker="<!-- delta-bench"):
        """The bodies of the bot's comments."""
        ours = [c for c in self.github.comments_on(number) if c["user"] in (APP_USER, TOKEN_USER)]
        return [comment["body"] for comment in ours if marker in comment["body"]]

    def ask(self, number, text, **author):
        """Gives the reply."""
        marker = f"reply {self.say(number, text, **author)['comment']['id']} "
        return wait_until(lambda: self.said(number, marker))[0]

    def report(self, number, start):
        """The one comment, once its first line has that text."""

        def bodies():
            found = self.said(number, "delta-bench report")
            return found if found and start in found[0].splitlines()[0] else None

        (body,) = wait_until(bodies)
        return body

    def status(self, state):
        statuses = self.github.statuses
        return wait_until(lambda: statuses and statuses[-1]["state"] == state and statuses[-1])

    def job(self, number):
        status, text = self.site.get(f"/api/jobs/{number}")
        return json.loads(text) if status == 200 else None
