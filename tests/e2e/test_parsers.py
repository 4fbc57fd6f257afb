"""Whatever the bytes, a parser ends, within its memory."""

import json
import re
import subprocess

import pytest
from result_files import write_result
from toy_project import BUILD, ROOT

TARGETS = sorted(folder.name for folder in (ROOT / "tests/fuzz/seeds").iterdir())
CAPPED = ["prlimit", f"--data={400 << 20}"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_few_seeded_seconds_of_fuzzing_find_nothing(target):
    command = [ROOT / "scripts/fuzz", target, "-seed=2026", "-runs=3000"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr
    assert "number_of_executed_units: 3000" in done.stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"version": 1, "lease": "30s"},', ":1: .*stray comma"),
        ("\n, name: x", ":2: .*stray comma"),
        ("a: 1\n---\n,", ":3: .*stray comma"),
        ("[" * 1_000_000, "brackets and commas"),
        ("- " * 500_000, "32 levels"),
        ("a: &a [*a]", "its own anchor"),
        ("a: &a " + "x" * 500_000 + "\nb: [" + "*a," * 40_000 + "]", "with aliases"),
        ("".join(f"k{n}: 1\n" for n in range(90_000)), "50000 values"),
    ],
    ids=["after", "before", "later", "brackets", "dashes", "circle", "aliases", "keys"],
)
def test_yaml_of_any_shape_is_refused_within_little_memory(user, text, expected):
    file = user.folder / "file.yaml"
    file.write_text(text)
    for command in (
        [BUILD / "bin/bench-controller", "--config", file],
        [BUILD / "bin/bench-agent", "--config", file],
        [BUILD / "bin/benchctl", "--config", file, "queue"],
    ):
        done = subprocess.run(
            [*CAPPED, *command], env=user.env, capture_output=True, text=True, check=False
        )
        assert done.returncode == 2, done.stderr
        assert re.search(f"{file}.*{expected}", done.stderr)
    assert re.search(expected, user.run("--project", file, "list", status=2).stderr)


def test_a_result_file_cannot_multiply_its_size(user):
    file = write_result(user.folder, 1)
    sound = json.loads(file.read_text())
    samples = [{"elapsed_ms": 1, "metrics": {f"m{n}": 1}} for n in range(300)]
    for change, expected in [
        ({"context": {**sound["context"], "suite": "s" * 300}}, "context.suite is longer"),
        ({"cases": [{"case": "a", "success": True, "samples": samples}]}, "names of metrics"),
    ]:
        file.write_text(json.dumps({**sound, **change}))
        assert expected in user.run("report", file, file, status=2).stderr
