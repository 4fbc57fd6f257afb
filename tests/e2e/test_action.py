"""The step of the GitHub Action that compares. test_wheel.py runs the others too."""

import subprocess
from pathlib import Path

import pytest
from toy_project import ROOT


@pytest.mark.parametrize(
    ("crashes", "unsettled", "status", "outcome"),
    [(False, "", 0, "clear"), (True, "", 3, "incomplete"), (True, "1", 0, "incomplete")],
)
def test_the_action_fails_on_an_open_case_and_gives_the_outcome(
    toy, crashes, unsettled, status, outcome
):
    toy.commit("main", {"cases/quick/other": "exit 1" if crashes else "answer 0.001"})
    folder = toy.user.folder
    # Where the step looks for the wheel's programs and for their state.
    (folder / "delta-bench/venv").mkdir(parents=True)
    (folder / "delta-bench/venv/bin").symlink_to(Path(toy.user.command[-1]).parent)
    toy.user.home.mkdir(exist_ok=True)
    (folder / "delta-bench/home").symlink_to(toy.user.home)
    variables = {
        "ARGUMENTS": f"--project {toy.profile}",
        "BASE": "main",
        "CANDIDATE": "main",
        "FAIL": "true",
        "MARGIN": "30%",
        "MAX_UNSETTLED": unsettled,
        "GITHUB_OUTPUT": str(folder / "output"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_WORKSPACE": str(toy.repo),
        "RUNNER_TEMP": str(folder),
    }
    command = [ROOT / "scripts/action", "compare"]
    done = subprocess.run(command, env={**toy.user.env, **variables}, check=False)
    assert done.returncode == status
    assert f"outcome={outcome}" in (folder / "output").read_text().split()
    assert "margin 30%" in (folder / "summary").read_text()
