"""No command or reply is lost or doubled, whatever the network and the fake GitHub do."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from fake_github import Refusal
from github_site import SLOWER, sign
from toy_project import wait_until


@pytest.fixture(autouse=True)
def pull_request(bot):
    bot.github.push(7, SLOWER)


def test_only_signed_deliveries_count(bot):
    bot.start(runner=False)
    payload = {"repository": {"full_name": "EXAMPLE/toy"}, **bot.write(7, "run benchmark")}
    body = json.dumps(payload).encode()
    for wrong in (
        None,
        "",
        sign(body, "other"),
        sign(body + b" "),
        sign(body)[:-1],
        sign(body)[7:],
    ):
        assert bot.post(body, **{"X-Hub-Signature-256": wrong})[0] == 401
    assert bot.post(b'{"zen": "Hi", "hook_id": 1}', "ping") == (200, "pong\n")
    for garbled in (b"", b"[]", body[:-1], b"\xff", b"[" * 100_000):
        assert bot.post(garbled)[0] == 400
    for odd in ({"comment": []}, {"issue": {"number": "7", "pull_request": {}}}, {"action": 1}):
        assert bot.deliver({**payload, **odd}) == 200
    assert "queue is empty" in bot.ask(7, "show benchmark queue")
    assert bot.post(body)[0] == 202
    bot.report(7, "Job 1 is queued")


def test_one_comment_makes_one_job_however_it_comes(bot):
    bot.start(poll_interval="0.2s")
    payload = bot.write(7, "run benchmark case=st*\n100% + more & more " + "😀" * 65000)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda n: bot.deliver(payload, form=n % 2), range(20))) == {202}
    bot.report(7, "Regressed.")
    assert bot.deliver(payload) == 202
    assert "queue is empty" in bot.ask(7, "show benchmark queue")
    assert bot.job(2) is None


def test_what_was_acknowledged_survives_a_kill(bot):
    def down(call):
        raise Refusal(503, "Unicorn")

    bot.github.faults.append(down)
    bot.start(runner=False)
    payload = bot.say(7, "run benchmark")
    bot.controller.kill()
    del bot.github.comments[payload["comment"]["id"]]  # So polling can't be what finds it.
    bot.github.faults.clear()
    bot.site.start_controller()
    bot.report(7, "Job 1 is queued")


def test_polling_alone_finds_what_came_during_downtime(bot):
    before = bot.write(7, "run benchmark")["comment"]["id"]
    bot.github.comments[before].update(
        dict.fromkeys(["created_at", "updated_at"], bot.github.stamp(-30))
    )
    bot.start(runner=False, webhook=False, webhook_secret_file=None, poll_interval="0.2s")
    assert bot.post(b"{}", "ping")[0] == 404
    wait_until(lambda: bot.github.calls[-1][2] == 304)
    bot.controller.kill()
    for number in range(230):
        bot.write(99, f"Remark {number}")
    missed = bot.write(7, "run benchmark")["comment"]["id"]
    bot.site.start_controller()
    bot.report(7, "Job 1 is queued")
    assert wait_until(lambda: bot.github.reactions) == [missed]
    bot.write(7, "cancel benchmark")
    bot.report(7, "Job 1 was cancelled")


def test_an_outage_delays_the_report_and_shows_in_the_job(bot):
    def down(call):
        if call.method != "GET":
            raise Refusal(502, "Bad Gateway")

    bot.start(runner=False).say(7, "run benchmark")
    bot.report(7, "queued")
    bot.github.faults.append(down)
    bot.start_runner()
    bot.site.run("watch", "1")
    complaint = "The comment on pull request 7 could not be posted: GitHub answered 502"
    wait_until(lambda: complaint in " ".join(bot.site.json("report", "1")["warnings"]))
    bot.restart()
    bot.github.faults.clear()
    assert "could not be posted" not in bot.report(7, "Regressed.")
    bot.status("success")
    wait_until(lambda: "could not be posted" not in str(bot.job(1)["warnings"]))


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize("header", ["retry-after", "x-ratelimit-reset"])
def test_a_rate_limit_is_waited_out(bot, status, header):
    """With neither header the wait is a minute, which the unit tests cover."""
    github = bot.github
    github.clock_ahead = 1000

    def limit(call):
        if call.path.endswith("/7/comments") and not github.quiet_until:
            github.quiet_until = time.time() + 2
            used_up = {"x-ratelimit-remaining": 0, header: int(github.now()) + 3}
            raise Refusal(status, "Slow down", {header: 2} if header == "retry-after" else used_up)

    github.faults.append(limit)
    assert "queue is empty" in bot.start(runner=False, poll_interval="0.2s").ask(
        7, "show benchmark queue"
    )
    assert github.quiet_until


@pytest.mark.parametrize("knows_itself", [True, False])
def test_a_reply_whose_answer_is_lost_is_not_posted_twice(bot, knows_itself):
    def forbid(call):
        if call.path.endswith("/user") and not knows_itself:
            raise Refusal(403, "Resource not accessible by integration")

    bot.github.faults.append(forbid)
    bot.github.loses_answer = lambda call: call.method == "POST" and call.path.endswith("/comments")
    bot.start(runner=False).ask(7, "show benchmark queue")
    bot.ask(7, "cancel benchmark")
    assert len(bot.said(7)) == 2


def test_a_locked_pull_request_holds_up_no_other(bot):
    def locked(call):
        if call.method == "POST" and call.path.endswith("/7/comments"):
            raise Refusal(403, "Unable to create comment because issue is locked.")

    bot.github.faults.append(locked)
    bot.github.push(8, {"note": "x"})
    bot.start()
    for number in (7, 8):
        bot.say(number, "run benchmark")
    bot.report(8, "Clear.")
    assert "is locked" in str(bot.job(1)["warnings"])
    bot.github.faults.clear()
    bot.report(7, "Regressed.")


def test_a_repository_that_cannot_be_fetched_is_tried_again(bot, toy):
    toy.configure(repository=f"file://{toy.user.folder}/not-yet")
    bot.start(runner=False).say(7, "run benchmark")
    wait_until(lambda: "has to wait: cannot reach the repository" in bot.controller.log())
    assert "queue is empty" in bot.ask(7, "show benchmark queue")
    bot.say(7, "cancel benchmark")
    wait_until(lambda: bot.said(7, "cancelled before it was queued"))
    bot.say(7, "run benchmark")
    wait_until(lambda: bot.controller.log().count("has to wait") == 2)
    (toy.user.folder / "not-yet").symlink_to(toy.repo)
    bot.report(7, "Job 1 is queued")


def test_a_pull_request_whose_ref_cannot_be_fetched_is_tried_again(bot, toy):
    head = bot.github.push(8, {"file": "of a fork"}, fork=True)
    blob = toy.git("rev-parse", f"{head}:file")
    stored = toy.repo / ".git/objects" / blob[:2] / blob[2:]
    hidden = stored.rename(toy.user.folder / "hidden")
    bot.start(runner=False).say(8, f"run benchmark {head}")
    wait_until(lambda: "has to wait" in bot.controller.log())
    hidden.rename(stored)
    bot.report(8, "queued")


def test_a_command_waits_while_the_token_has_no_access(bot):
    def hidden(call):
        raise Refusal(404, "Not Found")

    bot.github.faults.append(hidden)
    bot.start(runner=False).say(7, "run benchmark")
    wait_until(lambda: "has to wait" in bot.controller.log())
    bot.github.faults.clear()
    bot.report(7, "queued")


def test_an_app_follows_githubs_clock_and_renews_its_token(bot):
    github = bot.github
    github.clock_ahead = -1200
    bot.start(runner=False, app=True).ask(7, "show benchmark queue")
    assert len(github.installation_tokens) == 1
    github.clock_ahead += 3700
    bot.ask(7, "show benchmark queue")
    assert len(github.installation_tokens) == 2


def test_a_token_is_replaced_without_a_restart(bot):
    bot.start(runner=False)
    old, bot.github.token = bot.github.token, "ghp_replacement"
    bot.say(7, "run benchmark")
    wait_until(lambda: "Bad credentials: ***" in bot.controller.log())
    (bot.site.folder / "github.token").write_text(bot.github.token)
    bot.report(7, "queued")
    assert old not in bot.controller.log()


def test_redirects_are_followed_but_not_to_another_host(bot):
    def moved(call):
        if call.path.endswith("/pulls/8"):
            raise Refusal(301, "Moved", {"Location": call.path.replace("/8", "/7")})
        if call.path.endswith("/pulls/9"):
            raise Refusal(307, "Moved", {"Location": f"http://127.0.0.1:{other.getsockname()[1]}/"})

    for number in (8, 9):
        bot.github.push(number, {})
    bot.github.faults.append(moved)
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "queue is empty" in bot.start(runner=False).ask(8, "show benchmark queue")
        bot.say(9, "show benchmark queue")
        wait_until(lambda: "pointed to another host" in bot.controller.log())
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_oversized_and_slow_requests_are_cut_off_while_others_are_served(bot):
    host, port = bot.start(runner=False).site.http.split(":")
    head = b"POST /github/webhook HTTP/1.1\r\n"
    with ExitStack() as stack:

        def send(data):
            connection = stack.enter_context(socket.create_connection((host, port), timeout=30))
            connection.sendall(data)
            return connection

        assert bot.post(b" " * (5 << 20))[0] == 413
        chunks = (b"100000\r\n" + b" " * (1 << 20) + b"\r\n") * 5
        assert b" 413 " in send(head + b"Transfer-Encoding: chunked\r\n\r\n" + chunks).recv(99)
        assert b" 431 " in send(head + b"X: " + b"x" * 9000 + b"\r\n\r\n").recv(99)
        slow = [send(head + b"Content-Length: 4000000\r\n\r\n{") for _ in range(300)]
        for connection in slow[-12:]:
            connection.sendall(b" " * 400_000)
        wait_until(lambda: bot.post(b" " * 400_000)[0] == 503)
        assert "queue is empty" in bot.ask(7, "show benchmark queue")
        assert slow[0].recv(99) == b""
