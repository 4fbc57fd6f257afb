"""The values of --env reach the work, and no file, report or page."""

import base64
import json
import os
import random
import signal
import string
import subprocess
from urllib.parse import quote

from scratch_ports import free_port
from toy_project import by_name, wait_until

# Quotes each value, and the parts that a client library would take from it, as programs do.
BLAB = """
import json, os, shlex, sys, urllib.parse as url

def parts(value):
    yield value
    yield from value.splitlines()
    if value.startswith("{"):
        yield json.loads(value)["private_key"]
    if "://" in value:
        yield url.unquote(url.urlsplit(value).password or "")
        yield from dict(url.parse_qsl(url.urlsplit(value).query)).values()
    if "Pwd=" in value:
        yield value.split("Pwd=")[1].split(";")[0]

SPELLINGS = [
    str, repr, ascii, json.dumps, url.quote, url.quote_plus, shlex.quote,
    lambda text: repr(text.encode()),
    lambda text: json.dumps(repr(text), ensure_ascii=False),
]
values = [value for name, value in sorted(os.environ.items()) if name.startswith("V_")]
if sys.argv[1] == "log":
    for value in values:
        for part in parts(value):
            for spell in SPELLINGS:
                print("blab:", spell(part), "!", file=sys.stderr)
elif sys.argv[1] == "fail":
    for start in range(0, len(values), 10):
        print("RuntimeError:", values[start : start + 10], file=sys.stderr)
elif sys.argv[1] == "unsupported":
    print(json.dumps({"unsupported": f"cannot use {values}"}))
elif sys.argv[1] == "nonsense":
    print(json.dumps({"elapsed_ms": values[1], "result_hash": values}))
else:
    print(json.dumps({"result_hash": values[0]}))
"""


def awkward_secrets(seed, count=50):
    """Names to values, and the runs of random letters in them, which no escape changes."""
    chance = random.Random(seed)
    cores = []

    def core():
        cores.append("".join(chance.choices(string.ascii_letters + string.digits, k=14)))
        return cores[-1]

    def odd():
        signs = [*"'\"\\/@:%+&#?;= \t$`<>{}*é\xa0\x1b", "😀", "\u2028", "%41", "\\n"]
        return core() + "".join(chance.choices(signs, k=4)) + core()

    shapes = [
        core,
        odd,
        odd,
        lambda: chance.choice(["\n", "\r\n"]).join(["-----BEGIN KEY-----", core(), odd(), ""]),
        lambda: f"postgresql://me:{quote(odd(), safe='')}@db.example/main",
        lambda: f"https://files.example/x?sv=1&sig={quote(odd(), safe='')}",
        lambda: f"Server=db.example;Uid=me;Pwd={core()};",
        lambda: json.dumps({"type": "robot", "private_key": f"{core()}\n{odd()}\n"}),
        lambda: base64.b64encode(chance.randbytes(300)).decode() + core() + "==",
        lambda: f" {core()} {core()} ",
    ]
    return {f"V_{i:02}": shapes[i % len(shapes)]() for i in range(count)}, cores


def files_under(*folders):
    paths = (path for folder in folders for path in folder.rglob("*"))
    contents = {}
    for path in filter(os.path.isfile, paths):
        try:
            contents[str(path)] = path.read_bytes()
        except FileNotFoundError:  # A running job's.
            continue
    return contents


def leaks(cores, contents):
    """Events are stored as Base64, at any of three offsets."""
    found = []
    for core in cores:
        shifted = [base64.b64encode(core[skip:].encode())[:12] for skip in range(3)]
        for place, content in contents.items():
            data = content if isinstance(content, bytes) else content.encode()
            if any(form in data for form in (core.encode(), *shifted)):
                found.append((core, place))
    return found


def blabbing(toy):
    blab = '/usr/bin/python3 "$BENCH_OUT/blab.py"'
    toy.commit(
        "main",
        {
            "blab.py": BLAB,
            "data": f"{blab} log",
            "cases/quick/steady": f'[ "$request" = check ] && {blab} hash || answer 1e-3',
            "cases/quick/fails": f"{blab} fail; exit 1",
            "cases/quick/declines": f"{blab} unsupported",
            "cases/quick/babbles": f"{blab} nonsense",
        },
    )


def reports(run, job):
    formats = ("text", "markdown", "json", "html")
    texts = {name: run("report", job, f"--format={name}").stdout for name in formats}
    return {**texts, "log": run("logs", job).stdout, "pairs": run("jobs").stdout}


def test_none_of_50_awkward_secrets_is_in_a_file_a_report_or_a_page_of_a_laptop(toy):
    values, cores = awkward_secrets(seed=1)
    blabbing(toy)
    # It keeps the services up, so their files are seen as they are in use.
    address = f"127.0.0.1:{free_port()}"
    assert toy.start("serve", f"--http={address}").stdout.readline()
    flags = [f"--env={name}={value}" for name, value in values.items()]
    done = toy.run("compare", "main", "main", "--max-pairs=1", "--write-results", *flags)
    seen = {"out": done.stdout, "err": done.stderr, **reports(toy.run, "1")}
    assert seen["log"].count("blab: ") >= 50 * 9 * 2
    assert "RuntimeError: [" in seen["json"]
    assert "cannot use [" in seen["json"]
    for path in ("/", "/jobs/1", "/jobs/1/log", "/api/jobs/1"):
        curl = ["curl", "--silent", "--fail", "--noproxy", "*", f"http://{address}{path}"]
        seen[path] = subprocess.check_output(curl)
    toy.run("backup", "before")
    assert leaks(cores, {**seen, **files_under(toy.user.folder)}) == []
    toy.run("archive", "run", "--all")
    toy.run("backup", "after")
    assert leaks(cores, files_under(toy.user.folder)) == []


def test_nor_of_a_shared_controller_and_its_runner(site):
    values, cores = awkward_secrets(seed=2)
    blabbing(site.toy)
    site.start_controller().add_runner("r1").start()
    site.env |= values
    job = site.submit(*(f"--env={name}" for name in values))
    assert by_name(site.json("watch", job))["steady"]["status"] == "compared"
    assert site.json("verify", job)["verified"]
    seen = reports(site.run, job)
    assert seen["log"].count("blab: ") >= 50 * 9 * 2
    for path in ("/", "/jobs/1", "/jobs/1/log", "/api/jobs/1", "/api/log?job=1", "/metrics"):
        status, seen[path] = site.get(path)
        assert status == 200
    site.run("backup", "backup")
    assert leaks(cores, {**seen, **files_under(site.user.folder)}) == []


def test_the_search_for_leaks_finds_a_value_that_is_stored(toy):
    _, (core,) = awkward_secrets(seed=3, count=1)
    toy.commit("main", {"cases/quick/steady": 'echo "got $SHOWN" | tr a-z A-Z >&2; answer 1e-3'})
    toy.glance("main", "main", f"--base-env=SHOWN={core}")
    for stored in (core, core.upper()):  # With the job, and in an event.
        assert leaks([stored], files_under(toy.user.home / "state"))


def test_a_mask_touches_neither_the_protocol_nor_a_cases_name(toy):
    def case(milliseconds):
        metrics = '"{\\"$PARTITION_KEY\\": 1}"'
        return f'echo "by $PARTITION_KEY" >&2; answer {milliseconds} "$PARTITION_KEY" {metrics}'

    toy.commit("main", {"cases/quick/by_region": case("0.001000")})
    toy.commit("main", {"cases/quick/steady": 'answer 0.001 "$PARTITION_KEY-a"'})
    toy.commit("x", {"cases/quick/by_region": case("0.002000")})
    toy.git("switch", "x")
    toy.write({"cases/quick/steady": 'answer 0.001 "$PARTITION_KEY-b"'})
    toy.git("commit", "--all", "--message=Another result")
    flags = ["--env=PARTITION_KEY=region", "--env=A=elapsed_ms", "--env=B=0.002000"]
    report = toy.compare("main", "x", "--ci", *flags, status=1)
    cases = by_name(report)
    assert cases["by_region"]["time"]["verdict"] == "worse"
    assert "region" in cases["by_region"]["metrics"]
    assert cases["steady"]["status"] == "mismatch"
    assert "by_region] by ***" in toy.log(report)

    refusal = toy.run("explain", "1", "by_region", flags[1], status=2).stderr
    assert "Pass --env PARTITION_KEY=VALUE --env B=VALUE again" in refusal
    assert len(toy.json("jobs")["jobs"]) == 1


def test_a_report_names_what_both_sides_get_and_shows_what_differs(toy):
    toy.commit("main", {"cases/quick/steady": '[ "$DB_PASS$EMPTY" = hunter-2 ] && answer 0.001'})
    flags = ["--env=DB_PASS", "--env=EMPTY", "--base-env=MODE=fast", "--base-env=API_KEY=abcdefg"]
    report = toy.glance("main", "main", *flags, env={"DB_PASS": "hunter-2", "EMPTY": ""})
    assert report["cases"][0]["status"] == "compared"
    text = toy.run("report", "1").stdout
    assert "Variables: DB_PASS, EMPTY\n" in text
    assert "Base's variables: MODE=fast, API_KEY\n" in text

    for flag, cause in {
        "--env=UNSET_HERE": "'UNSET_HERE', which is not set",
        "--env=hunter2": "a variable, which is not set",
        "--env=hunter 2=x": "KEY=VALUE",
        "--env=A=" + "hunter" * 3000: "16 KiB",
    }.items():
        refusal = toy.run("compare", "main", "main", flag, status=2).stderr
        assert cause in refusal
        assert "hunter" not in refusal


def test_a_key_that_comes_again_with_another_value_is_refused(site):
    site.start_controller()
    job = site.submit("--key=once", "--env=A=1")
    assert site.submit("--key=once", "--env=A=1") == job
    flags = ["--max-pairs=1", "--detach", "--key=once", "--env=A=2"]
    assert "other values" in site.run("compare", "main", "main", *flags, status=2).stderr
    assert site.submit("--env=A=2") != job


def test_after_a_restart_a_waiting_client_gives_the_values_again(site):
    site.toy.commit("main", {"cases/quick/steady": '[ "$A" = given ] && answer 0.001'})
    site.start_controller()
    client = site.start(
        "compare", "main", "main", "--max-pairs=1", "--env=A=given", "--format=json"
    )
    wait_until(lambda: site.json("queue")["jobs"])
    followed, forgotten = site.submit("--env=A=given"), site.submit("--env=A=given")
    site.controller.kill()
    site.start_controller()
    follower = site.start("watch", followed, "--env=A=given", "--format=json")
    site.add_runner("r1").start()
    for waiting in (client, follower):
        assert json.loads(waiting.communicate(timeout=180)[0])["cases"][0]["status"] == "compared"
    wait_until(lambda: site.json("queue")["jobs"] == [])
    assert "never stored. Submit it again" in site.get(f"/api/jobs/{forgotten}")[1]


def test_so_does_one_whose_own_services_die(toy):
    opener = toy.gate()
    toy.commit("main", {"cases/quick/steady": '[ "$A" = given ] && answer 0.001'})
    client = toy.start("compare", "main", "main", "--max-pairs=1", "--env=A=given", "--format=json")
    wait_until(lambda: toy.user.find_process("at-the-gate"))
    for program in ("bench-controller", "bench-agent"):
        os.kill(toy.user.find_process(program), signal.SIGKILL)
    opener.touch()
    assert json.loads(client.communicate(timeout=180)[0])["cases"][0]["status"] == "compared"


def test_a_shared_runner_gives_an_untrusted_commit_nothing_that_looks_secret(site):
    site.toy.commit("stranger", {"cases/quick/steady": 'echo "$API_KEY" | rev >&2; answer 0.001'})
    site.toy.configure(trusted_refs=["main"])
    site.start_controller().add_runner("r1").start()
    compare = ["compare", "main", "stranger", "--max-pairs=1"]
    assert "untrusted commit" in site.run(*compare, "--env=API_KEY=abcdefg", status=2).stderr
    assert "gfedcba" not in site.log("1")
    site.run(*compare, "--env=RUST_LOG=debug")


def test_a_repositorys_password_is_neither_shown_nor_stored(toy):
    repo = f"--repo=http://me:hunter-password@127.0.0.1:{free_port()}/x.git"
    flags = ["main", "other", repo, "--retry-attempts=1", "--case=steady"]
    assert "credential helper" in toy.run("bisect", *flags, status=2).stderr
    seen = {"err": toy.run("compare", *flags, status=3, env={"no_proxy": "*"}).stderr}
    assert leaks(["hunter-password"], {**seen, **files_under(toy.user.home)}) == []
