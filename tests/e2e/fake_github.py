"""A fake of GitHub's REST API, at an Enterprise Server's path, that refuses what GitHub refuses.

GitHub itself can't be reached from the tests. Pull requests are refs of the real toy repository.
"""

import base64
import hashlib
import itertools
import json
import re
import secrets
import subprocess
import threading
import time
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

REPOSITORY = "example/toy"
APP_ID = "4242"
TOKEN_USER = {"login": "bench-account", "type": "User"}
APP_USER = {"login": "delta-bench[bot]", "type": "Bot"}
REACTIONS = {"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}
CONCLUSIONS = {"action_required", "cancelled", "failure", "neutral", "success", "skipped"}


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.answer = status, {"message": message}, headers or {}


def require(condition, status=422, message="Validation Failed"):
    if not condition:
        raise Refusal(status, message)


def from_base64(text):
    return base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict
    user: dict = field(default_factory=dict)


class FakeGithub:
    def __init__(self, toy):
        self.toy = toy
        self.lock = threading.RLock()
        self.ids = itertools.count(3_000_000_000)
        self.token = "ghp_" + secrets.token_hex(18)
        self.installation_tokens = {}  # To their expiry.
        self.public_key = toy.user.folder / "app.pub"
        self.clock_ahead = 0
        self.roles = {"maintainer": "maintain", "owner": "admin", "triager": "triage"}
        self.pulls = {}
        self.comments = {}
        self.reactions = []
        self.statuses = []
        self.check_runs = {}
        self.runs = {}  # Of one workflow.
        self.edits = []  # Each body that the bot has posted or edited, in order.
        self.calls = []  # With the status of each answer.
        self.writes = []
        self.faults = []  # Functions of a call, which may raise a Refusal.
        self.loses_answer = lambda call: False
        self.quiet_until = 0
        self.violations = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.github = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/api/v3"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def now(self):
        return time.time() + self.clock_ahead

    def stamp(self, later=0):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.now() + later))

    # What people do.

    def push(self, number, files, fork=False, onto=None):
        """Opens the pull request if need be. Without `onto`, it is a force-push."""
        branch = f"topic-{number}"
        self.toy.git("switch", "--force-create", branch, onto or "main")
        self.toy.write(files)
        self.toy.git("add", "--all")
        self.toy.git("commit", "--allow-empty", f"--message=Change {next(self.ids)}")
        head = self.toy.git("rev-parse", "HEAD")
        self.toy.git("switch", "main")
        self.toy.git("update-ref", f"refs/pull/{number}/head", head)
        if fork:
            self.toy.git("branch", "--delete", "--force", branch)
        home = {"full_name": "contributor/toy" if fork else REPOSITORY}
        self.pulls[number] = {
            "number": number,
            "state": "open",
            "head": {"sha": head, "ref": branch, "repo": home},
            # Neither the merge base nor today's tip.
            "base": {"sha": "0" * 40, "ref": "main", "repo": {"full_name": REPOSITORY}},
        }
        return head

    def merge(self, number, subject):
        """Squashes it into main, and gives that commit."""
        pull = self.pulls[number]
        self.toy.git("merge", "--squash", pull["head"]["sha"])
        self.toy.git("commit", f"--message={subject}")
        commit = self.toy.git("rev-parse", "HEAD")
        pull.update(state="closed", merged_at=self.stamp(), merge_commit_sha=commit)
        return commit

    def comment(self, number, body, user):
        with self.lock:
            comment_id = next(self.ids)
            kind = "pull" if number in self.pulls else "issues"
            self.comments[comment_id] = {
                "id": comment_id,
                "body": body,
                "user": user,
                "author_association": "MEMBER",
                "issue_url": f"{self.url}/repos/{REPOSITORY}/issues/{number}",
                "html_url": f"https://example.org/{REPOSITORY}/{kind}/{number}#issuecomment-1",
                "created_at": self.stamp(),
            }
            self.comments[comment_id]["updated_at"] = self.comments[comment_id]["created_at"]
            return self.comments[comment_id]

    def comments_on(self, number):
        with self.lock:
            return [c for c in self.comments.values() if c["issue_url"].endswith(f"/{number}")]

    def start_run(self, title):
        """Gives the id of a run of the workflow, and the token that it gets."""
        run = {"id": next(self.ids), "workflow_id": 5, "display_title": title}
        self.runs[run["id"]] = {**run, "status": "in_progress"}
        return run["id"], self.make_token(Call("", "", {}, {}, {}))[1]["token"]

    # The API.

    def answer(self, method, target, headers, body):
        url = urlsplit(target)
        call = Call(method, url.path, dict(parse_qsl(url.query)), headers, {})
        with self.lock:
            try:
                self.admit(call, body)
                status, reply, *more = self.route(call)
                answer = status, reply, more[0] if more else {}
            except Refusal as refusal:
                answer = refusal.answer
            self.calls.append((method, call.path.removeprefix("/api/v3"), answer[0]))
            if answer[0] in (400, 422) or "User-Agent" not in headers:
                self.violations.append(f"{method} {target}: {answer}")
            return None if self.loses_answer(call) else answer

    def admit(self, call, body):
        require("User-Agent" in call.headers, 403, "Send a User-Agent header")
        version = call.headers["X-GitHub-Api-Version"]
        require(version in ("2022-11-28", "2026-03-10", None), 400, "Unknown version")
        require(call.headers["Accept"] == "application/vnd.github+json", 400, "Unknown media type")
        if time.time() < self.quiet_until:
            self.violations.append(f"{call.method} {call.path} came while it was told to wait")
        for fault in self.faults:
            fault(call)
        if call.method == "GET":
            return
        self.writes = [at for at in self.writes if at > time.time() - 60] + [time.time()]
        if len(self.writes) > 80:
            self.violations.append("more than 80 writes in a minute")
            raise Refusal(403, "You have exceeded a secondary rate limit.")
        try:
            call.body = json.loads(body)
        except ValueError:
            raise Refusal(400, "Problems parsing JSON") from None

    def route(self, call):
        repo = f"/repos/{REPOSITORY}"
        bearer = call.headers.get("Authorization", "").removeprefix("Bearer ")
        for method, pattern, action in [
            ("GET", f"{repo}/installation", self.get_installation),
            ("POST", "/app/installations/77/access_tokens", self.make_token),
            ("GET", "/user", self.get_user),
            ("GET", rf"{repo}/pulls/(\d+)", self.get_pull),
            ("GET", f"{repo}/commits/([0-9a-f]{{40}})/pulls", self.list_pulls_of),
            ("GET", rf"{repo}/collaborators/([\w-]+)/permission", self.get_permission),
            ("GET", rf"{repo}/issues/(?:(\d+)/)?comments", self.list_comments),
            ("POST", rf"{repo}/issues/(\d+)/comments", self.post_comment),
            ("PATCH", rf"{repo}/issues/comments/(\d+)", self.edit_comment),
            ("POST", rf"{repo}/issues/comments/(\d+)/reactions", self.react),
            ("POST", f"{repo}/statuses/([0-9a-f]{{40}})", self.post_status),
            ("GET", rf"{repo}/actions/runs/(\d+)", self.get_run),
            ("GET", f"{repo}/actions/workflows/5/runs", self.list_runs),
            ("POST", rf"{repo}/actions/runs/(\d+)/cancel", self.cancel_run),
            ("POST", f"{repo}/check-runs", self.put_check_run),
            ("PATCH", rf"{repo}/check-runs/(\d+)", self.put_check_run),
        ]:
            if call.method != method or not (match := re.fullmatch(f"/api/v3{pattern}", call.path)):
                continue
            if action in (self.get_installation, self.make_token):
                self.check_claim(bearer)
            else:
                is_app = self.installation_tokens.get(bearer, 0) > self.now()
                require(is_app or bearer == self.token, 401, f"Bad credentials: {bearer}")
                call.user = APP_USER if is_app else TOKEN_USER
            return action(call, *match.groups())
        self.violations.append(f"no such route: {call.method} {call.path}")
        raise Refusal(404, "Not Found")

    def check_claim(self, jwt):
        require(jwt.count(".") == 2, 401, "A JSON web token could not be decoded")
        header, claim, signature = map(from_base64, jwt.split("."))
        file = self.public_key.with_suffix(".signature")
        file.write_bytes(signature)
        verify = ["openssl", "dgst", "-sha256", "-verify", self.public_key, "-signature", file]
        signed = jwt.rpartition(".")[0].encode()
        verified = subprocess.run(verify, input=signed, capture_output=True, check=False)
        require(verified.returncode == 0 and json.loads(header)["alg"] == "RS256", 401, "Bad JWT")
        claim = json.loads(claim)
        require(str(claim["iss"]) == APP_ID, 401, "Unknown issuer")
        require(claim["iat"] <= self.now(), 401, "'Issued at' claim ('iat') is in the future")
        require(0 < claim["exp"] - self.now() <= 600, 401, "'Expiration time' claim ('exp')")

    def get_installation(self, call):
        return 200, {"id": 77, "app_slug": "delta-bench"}

    def make_token(self, call):
        require(call.body.get("repositories", ["toy"]) == ["toy"])
        token = f"ghs_{APP_ID}_" + ".".join(secrets.token_urlsafe(128) for _ in range(3))
        self.installation_tokens[token] = self.now() + 3600
        return 201, {"token": token, "expires_at": self.stamp(3600)}

    def get_user(self, call):
        require(call.user is TOKEN_USER, 403, "Resource not accessible by integration")
        return 200, TOKEN_USER

    def get_pull(self, call, number):
        require(int(number) in self.pulls, 404, "Not Found")
        return 200, self.pulls[int(number)]

    def list_pulls_of(self, call, commit):
        return 200, [pull for pull in self.pulls.values() if pull.get("merge_commit_sha") == commit]

    def get_permission(self, call, login):
        role = self.roles.get(login, "read")
        level = {"maintain": "write", "triage": "read"}.get(role, role)
        return 200, {"permission": level, "role_name": role}

    def list_comments(self, call, number):
        since = call.query.get("since", "")
        require(re.fullmatch(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)?", since))
        every = self.comments_on(number) if number else self.comments.values()
        found = [comment for comment in every if comment["updated_at"] >= since]
        size, page = min(int(call.query.get("per_page", 30)), 100), int(call.query.get("page", 1))
        shown = found[(page - 1) * size : page * size]
        headers = {"ETag": f'"{hashlib.sha256(json.dumps(shown).encode()).hexdigest()}"'}
        if call.headers.get("If-None-Match") == headers["ETag"]:
            return 304, None, headers
        url = self.url.removesuffix("/api/v3") + call.path
        links = {"prev": page - 1, "next": page + 1 if len(found) > page * size else 0}
        headers["Link"] = ", ".join(
            f'<{url}?{urlencode({**call.query, "page": to})}>; rel="{name}"'
            for name, to in links.items()
            if to
        )
        return 200, shown, headers

    def body_of(self, call):
        require(0 < len(call.body.get("body", "")) <= 65536, message="Body is too long")
        self.edits.append(call.body["body"])
        return call.body["body"]

    def post_comment(self, call, number):
        return 201, self.comment(int(number), self.body_of(call), call.user)

    def edit_comment(self, call, comment_id):
        """As on GitHub, write access allows editing anyone's comment."""
        require(int(comment_id) in self.comments, 404, "Not Found")
        self.comments[int(comment_id)].update(body=self.body_of(call), updated_at=self.stamp())
        return 200, self.comments[int(comment_id)]

    def react(self, call, comment_id):
        require(int(comment_id) in self.comments, 404, "Not Found")
        require(call.body.get("content") in REACTIONS)
        is_new = int(comment_id) not in self.reactions
        self.reactions += [int(comment_id)] * is_new
        return 201 if is_new else 200, {"content": call.body["content"], "user": call.user}

    def post_status(self, call, commit):
        description = call.body.get("description", "")
        require(call.body.get("state") in ("error", "failure", "pending", "success"))
        require(len(description) <= 140 and max(description, default="") <= "\uffff")
        self.statuses.append({**call.body, "sha": commit})
        return 201, self.statuses[-1]

    def get_run(self, call, run_id):
        return 200, self.runs[int(run_id)]

    def list_runs(self, call):
        runs = [run for run in self.runs.values() if run["status"] == call.query["status"]]
        return 200, {"total_count": len(runs), "workflow_runs": runs[::-1]}

    def cancel_run(self, call, run_id):
        require(self.runs[int(run_id)]["status"] != "completed", 409, "It has ended")
        self.runs[int(run_id)]["is_cancelled"] = True
        return 202, {}

    def put_check_run(self, call, run_id=None):
        require(call.user is APP_USER, 403, "You must authenticate via a GitHub App.")
        require(run_id is None or int(run_id) in self.check_runs, 404, "Not Found")
        run = {**(self.check_runs[int(run_id)] if run_id else {"id": next(self.ids)}), **call.body}
        require(run.get("name") and re.fullmatch("[0-9a-f]{40}", run.get("head_sha", "")))
        require(run.get("status", "queued") in ("queued", "in_progress", "completed"))
        require((run.get("status") == "completed") == (run.get("conclusion") in CONCLUSIONS))
        require(run["output"]["title"] and 0 < len(run["output"]["summary"]) <= 65535)
        self.check_runs[run["id"]] = run
        return 200 if run_id else 201, run


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        github = self.server.github
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = github.answer(self.command, self.path, self.headers, body)
        if answer is None:
            self.close_connection = True
            return
        status, reply, headers = answer
        text = b"" if reply is None else json.dumps(reply).encode()
        self.send_response_only(status)
        usual = {"Date": formatdate(github.now(), usegmt=True), "Content-Length": len(text)}
        for name, value in {**usual, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PATCH = serve
