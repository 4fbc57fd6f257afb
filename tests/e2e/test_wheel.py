"""The wheel, away from the checkout, and the GitHub Action that installs it.

GitHub's runner is not here, so the test runs the action's own steps, and leaves out those that
save a cache or an artifact.
"""

import json
import re
import shutil
import subprocess
import zipfile

import pytest
import yaml
from conda_tools import bin_folder
from toy_project import ROOT

pytestmark = [pytest.mark.xdist_group("wheel"), pytest.mark.long(120)]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([ROOT / "scripts/wheel", folder], check=True)
    return next(folder.iterdir())


def run_action(toy, event="pull_request", **given):
    """Gives the last step that ran."""
    inputs = {name: given.get(name, value["default"]) for name, value in ACTION["inputs"].items()}
    folder = toy.user.folder
    (folder / "event.json").write_text("{}")
    runner = {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_EVENT_NAME": event,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_OUTPUT": str(folder / "output"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_WORKSPACE": str(toy.repo),
        "RUNNER_TEMP": str(folder),
    }
    for step in filter(lambda step: "run" in step, ACTION["runs"]["steps"]):
        assert "${{" not in step["run"]
        variables = {
            name: inputs[re.fullmatch(r"\${{ inputs.(\w+) }}", value)[1]]
            for name, value in step.get("env", {}).items()
        }
        options = {"env": toy.user.env | runner | variables, "cwd": toy.repo, "text": True}
        done = subprocess.run(
            ["bash", "-ec", step["run"]], **options, capture_output=True, check=False
        )
        if done.returncode != 0:
            break
    return done


def test_the_wheel_is_small_and_has_each_librarys_licence(wheel):
    assert wheel.stat().st_size < 60e6
    assert "manylinux" in wheel.name
    names = " ".join(zipfile.ZipFile(wheel).namelist())
    for part in ("libs/libgrpc++", "licenses/libgrpc++", "licenses/duckdb", "man1/benchctl.1"):
        assert part in names
    assert "libnftables" not in names
    (about,) = (name for name in names.split() if name.endswith("/METADATA"))
    assert b"Requires-Python: >=3.11" in zipfile.ZipFile(wheel).read(about)


def test_the_action_compares_a_pull_request_and_can_fail_the_check(toy, wheel):
    toy.commit("main", {"cases/quick/steady": "answer 0.002"})
    folder = toy.user.folder
    arguments = f"--project {toy.profile} --case 'st*' --base-env 'A=$(touch ran) b' --max-pairs 9"
    assert "Use pull_request" in run_action(toy, "pull_request_target").stderr
    for fail, status in (("false", 0), ("True", 1)):
        done = run_action(toy, wheel=str(wheel), arguments=arguments, fail=fail)
        assert done.returncode == status, done.stderr
    assert "`steady` is 100% slower" in (folder / "summary").read_text()
    assert "steady" in (folder / "delta-bench/report/report.html").read_text()
    report = json.loads((folder / "delta-bench/report/report.json").read_text())
    assert "$(touch ran) b" in str(report)
    assert not (toy.repo / "ran").exists()

    (installed,) = folder.glob("delta-bench/venv/lib/*/site-packages/delta_bench/bin")
    loaded = subprocess.check_output(
        ["ldd", installed / "bench-controller", installed / "benchctl"], text=True
    )
    of_system = set(re.findall(r"(\S+)\.so\S* => /(?:usr/)?lib/", loaded))
    assert of_system <= {
        "libc",
        "libm",
        "libdl",
        "libpthread",
        "libresolv",
        "libstdc++",
        "libgcc_s",
        "libz",
    }


@pytest.mark.parametrize("name", ["benchmark.yml", "comments.yml"])
def test_the_example_workflow_fits_the_action(tmp_path, name):
    example = (ROOT / "configs/workflows" / name).read_text()
    assert len(example.splitlines()) <= 15
    assert example in (ROOT / "docs/getting-started.md").read_text()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".github/workflows/a.yml").write_text(
        example.replace("OWNER/delta-bench@main", "./")
    )
    subprocess.run([bin_folder() / "actionlint"], cwd=tmp_path, check=True)
