"""Who and what the bot answers, and the settings that it refuses. Only GitHub is a fake."""

import json

import pytest
from fake_github import Refusal
from github_site import SLOWER
from markdown_it import MarkdownIt
from toy_project import wait_until

USAGE = "run benchmark [SUITE] [COMMIT]"


@pytest.fixture(autouse=True)
def pull_request(bot):
    bot.github.push(7, SLOWER)


def test_other_text_edits_bots_and_issues_get_nothing(bot):
    bot.configure(poll_interval="0.2s").site.start_controller()
    for text in ("Looks good", "Thanks!\nrun benchmark", "> run benchmark", "Ran benchmarks, fine"):
        bot.say(7, text)
    bot.say(7, "run benchmark", by="helper[bot]", kind="Bot")
    bot.say(99, "run benchmark")
    with bot.github.lock:
        edited = bot.write(7, "run benchmark")
        bot.github.comments[edited["comment"]["id"]]["updated_at"] = bot.github.stamp(5)
    assert bot.deliver({**edited, "action": "edited"}) == 200
    assert bot.deliver({**edited, "repository": {"full_name": "example/other"}}) == 200
    assert bot.deliver(edited, event="pull_request_review_comment") == 200

    bot.write(7, "show benchmark queue")  # Polling finds it, and so has seen all of the above.
    (reply,) = wait_until(lambda: bot.said(7))
    assert "The queue is empty" in reply
    reactions = wait_until(lambda: bot.github.reactions)
    assert (bot.said(99), len(reactions), bot.job(1)) == ([], 1, None)


def test_permission_is_asked_each_time_and_a_refusal_is_given_once(bot):
    bot.start(runner=False)
    assert "`stranger` needs write, maintain or admin" in bot.ask(7, "run benchmark", by="stranger")
    for text in ("run benchmark", "cancel benchmark", "run benchmarks"):
        bot.say(7, text, by="stranger")
    assert "needs write" in bot.ask(7, "show benchmark queue", by="triager")
    assert "queue is empty" in bot.ask(7, "show benchmark queue", by="owner")
    bot.github.roles.update(owner="read", stranger="write")
    assert "needs write" in bot.ask(7, "run benchmark", by="owner")
    assert (len(bot.said(7)), bot.job(1)) == (4, None)
    bot.say(7, "run benchmark", by="stranger")
    bot.report(7, "queued")


def test_a_permission_that_cannot_be_checked_runs_nothing(bot):
    def forbid(call):
        if call.path.endswith("/permission"):
            raise Refusal(403, "Must have push access to view collaborator permission.")

    bot.github.faults.append(forbid)
    assert "could not be checked" in bot.start(runner=False).ask(7, "run benchmark")
    assert "Must have push access" in bot.controller.log()
    assert bot.job(1) is None


def test_near_misses_get_the_usage(bot, toy):
    (toy.user.folder / "cases.jsonl").write_text(json.dumps({"suite": "quick", "case": "steady"}))
    toy.configure(catalog="cases.jsonl")
    bot.start(runner=False)
    for text, complaint in {
        "run benchmarks": "there is no command",
        "run benchmark quik": "Did you mean 'quick'?",
        "run benchmark scale=huge": "unknown scale 'huge'",
        "run benchmark latency=30": "with a unit, as in latency=30ms",
        "run benchmark case=none*": "no case in suite",
        "run benchmark @PWN ```[PWN](x)": "given twice",
    }.items():
        reply = bot.ask(7, text)
        assert complaint in reply
        assert USAGE in reply
        assert "`all`, `quick`" in reply
    assert {t.type for t in MarkdownIt().parse(reply) if "pwn" in t.content.lower()} == {"fence"}
    bot.github.pulls[7]["state"] = "closed"
    assert "is closed" in bot.ask(7, "run benchmark")
    assert bot.job(1) is None


def test_a_latency_asks_for_a_store(bot):
    bot.start(runner=False).say(7, "run benchmark Latency=30ms")
    settings = wait_until(lambda: bot.job(1))["settings"]
    assert (settings["storage_is_started"], settings["storage_latency_seconds"]) == (True, 0.03)


def test_without_a_catalog_the_job_finds_the_unknown_suite(bot):
    bot.start().say(7, "run benchmark quik")
    report = bot.report(7, "failed")
    assert "The suites are: all, quick" in report
    assert USAGE in report


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"webhook_secret_file": None}, "'webhook_secret_file' is required"),
        ({"webhook_secret_file": "blank"}, "blank is empty"),
        ({"token_file": None}, "either token_file, or app_id"),
        ({"token_file": "two-lines"}, "the token alone"),
        ({"token_file": None, "app_id": 1, "private_key_file": "operator.key"}, "not an RSA key"),
        ({"repository": "toy"}, "OWNER/NAME"),
        ({"project": "tyo"}, "Did you mean 'toy'?"),
        ({"api_url": "http://127.example.invalid"}, "an https URL"),
        ({"api_url": "https://me:hunter2@127.0.0.1"}, "with no password"),
        ({"tokenfile": "x"}, "'github.tokenfile' is an unknown key. Did you mean 'token_file'?"),
        ({"storage_options": ["AWS_SECRET_ACCESS_KEY=hunter2"]}, "looks like a credential"),
        ({"storage_options": ["hunter2"]}, "must be KEY=VALUE"),
    ],
)
def test_the_controller_refuses_to_start(bot, keys, complaint):
    (bot.site.folder / "blank").write_text("\ufeff \r\n")
    (bot.site.folder / "two-lines").write_text("hunter2\nX-Other: 1\n")
    assert complaint in bot.configure(**keys).controller.start().refusal(2)
    assert "hunter2" not in bot.controller.log()


def test_secrets_as_an_editor_saves_them(bot):
    bot.configure(app=True)
    for name in ("webhook.secret", "app.pem", "controller.yaml"):
        file = bot.site.folder / name
        file.write_text(file.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    bot.site.start_controller()
    assert "queue is empty" in bot.ask(7, "show benchmark queue")
