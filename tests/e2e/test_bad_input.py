"""Flags, refs and profiles that are wrong, or merely untidy."""

import re

import pytest


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("compare mian main", "unknown ref 'mian'.*Did you mean 'main'"),
        ("compare main pr:9", "unknown ref 'pr:9'"),
        ("compare main pipy:1", "unknown ref 'pipy:1'"),
        ("compare main main quik", "unknown suite 'quik'. Did you mean 'quick'"),
        ("compare main main --case stedy", "'stedy'. Did you mean 'steady'"),
        ("compare main main --scale sf2", "unknown scale 'sf2'. Did you mean 'sf1'"),
        ("compare main main --max-pair 3", "unknown flag '--max-pair'. Did you mean '--max-pairs'"),
        ("compare main main --expected-egress-sha256 abc", "must be 64 hex digits"),
        ("security mode run", "MODE must be one of .*Did you mean"),
        ("runner install a;b", r"HOST must be \[USER@\]HOST"),
        ("compare main main all extra", "unexpected argument 'extra'"),
        ("compare main", "CANDIDATE is required"),
        ("--format=json list", "Put it after the command's name"),
        ("compar", "unknown command 'compar'. Did you mean 'compare'"),
        ("compare main main --format jsno", "Did you mean 'json'"),
        ("compare main main --max-pairs 0", "--max-pairs must be a whole number from 1 to 500"),
        ("compare main main --budget soon", "--budget must be a time"),
        ("compare main main --noise-threshold 5", "--noise-threshold must be a share"),
        ("compare main main --noise-threshold -1", "--noise-threshold must be a share"),
        ("compare main main --noise-threshold nan", "--noise-threshold must be a share"),
        ("compare main main --repo missing", "missing is not a git repository"),
        ("compare main main --storage-backend s3", "needs the option table_root"),
        ("compare main main --storage-backend floppy", "unknown storage backend 'floppy'"),
        ("compare main main --storage-backend local --storage-latency 20ms", "can't be slowed"),
        ("run --label ..", "--label must be"),
        ("report 99", "there is no job 99"),
        ("logs x", "JOB must be a job's number"),
        ("--project delta-sr list", "unknown project 'delta-sr'.*Did you mean 'delta-rs'"),
        ("--project delta-rs compare a b merge", "Did you mean 'merge_dml'"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(toy, arguments, expected):
    done = toy.run(*arguments.split(), status=2)
    assert done.stdout == ""
    assert re.search(expected, done.stderr), done.stderr


def test_an_error_names_the_variable_that_gave_the_value(toy):
    env = {"BENCH_NOISE_THRESHOLD": "5"}
    assert "BENCH_NOISE_THRESHOLD must" in toy.run("compare", "a", "b", status=2, env=env).stderr
    report = toy.glance("main", "main", "--noise-threshold=0.1", env=env)
    assert report["settings"]["noise_threshold"] == 0.1


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda text: text + "biuld: x\n", ":6: 'biuld' is an unknown key. Did you mean 'build'?"),
        (lambda text: text + "Name: again\n", "'name' appears twice"),
        (lambda text: text + "releases: {pypi: {bild: x}}", "'releases.pypi.bild' is an unknown"),
        (lambda text: text.replace("harness:", "#"), "'harness' is required"),
        (lambda text: text + "fetch: [a, b]\n", "'fetch' must be text"),
        (lambda text: text + "fetch: [a\n", "not valid YAML"),
        (lambda text: text + "---\n" + text, "must be one YAML document"),
        (lambda text: text + "fetch: " + "[" * 100_000, "nested deeper than the limit"),
        (lambda text: text + "#" * 2_000_000, "larger than the limit of 1 MiB"),
        (lambda text: "\n\n", "is empty"),
    ],
)
def test_a_bad_profile_is_refused_by_file_and_key(toy, change, expected):
    toy.profile.write_text(change(toy.profile.read_text()))
    error = toy.run("list", status=2).stderr
    assert "toy.yaml" in error
    assert expected in error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_as_windows_saves_it_reads_the_same(toy, encoding):
    clean = toy.json("list")
    lines = [line for line in toy.profile.read_text().splitlines() if "build" not in line]
    lines = ["Build: |", "  true", "", '  cp -r . "$BENCH_OUT"', "", *reversed(lines), ""]
    toy.profile.write_bytes("\r\n".join(lines).encode(encoding))
    assert toy.json("list") == clean


def test_every_command_has_help_with_examples(user):
    overview = user.run("--help").stdout
    listing = overview.split("Everyday commands:")[1].split("Options:")[0]
    commands = [line for line in listing.splitlines() if line.startswith("  ")]
    assert commands[0].split()[0] == "compare"
    assert len(commands) >= 30
    for command in (line.split()[0] for line in commands):
        assert f"Examples:\n  benchctl {command}" in user.run(command, "--help").stdout


def test_help_is_a_command_too(user):
    for words in ([], ["compare"], ["runner", "add"]):
        assert user.run("help", *words).stdout == user.run(*words, "--help").stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("frobnicate", "See `benchctl --help`"),
        ("compare main main --verbose", "See `benchctl compare --help`"),
        ("compare main /home/me/delta-rs", "pass it as --repo"),
        ("compare main something-else", "no such branch"),
    ],
)
def test_nothing_far_is_suggested(toy, command, expected):
    toy.git("branch", "dependabot/cargo/some-very-long-name-of-a-branch-1.2.3")
    error = toy.run(*command.split(), status=2).stderr
    assert expected in error
    assert "Did you mean" not in error


def test_an_exact_case_name_wins_over_its_reading_as_a_glob(toy):
    toy.commit("main", {f"cases/quick/{name}": "answer 0.001" for name in ("scan[1]", "scan1")})
    for glob, expected in [("scan[1]", ["scan[1]"]), ("scan[12]", ["scan1"])]:
        assert [c["case"] for c in toy.glance("main", "main", "--case", glob)["cases"]] == expected
