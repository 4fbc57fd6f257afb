"""Completion in real shells, the manual page, and the progress bar on a terminal."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from toy_project import BUILD

# Each prints what its shell would offer at the end of the line "$1".
COMPLETE = {
    "bash": "source <(benchctl completion bash); COMP_LINE=$1 COMP_POINT=${#1} _benchctl benchctl"
    '; printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": "compdef() { :; }; compadd() { print -l -- ${(P)2}; }; source <(benchctl completion zsh)"
    '; words=("${(@s: :)1}"); CURRENT=$#words; _benchctl',
    "fish": "benchctl completion fish | source; complete --do-complete $argv[2]",
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_commands_flags_suites_and_cases_are_completed(user, shell):
    def offered(line):
        env = user.env | {"PATH": f"{BUILD}/bin:{user.env['PATH']}", "HOME": str(user.folder)}
        command = [shell, "-c", COMPLETE[shell], shell, f"benchctl {line}"]
        said = subprocess.check_output(command, env=env, cwd=user.folder, text=True)
        return {word.rpartition("=")[2] for word in said.split()} - {"home/"}

    assert offered("comp") == {"compare", "completion"}
    assert offered("runner dr") == {"drain"}
    assert offered("compare --max-p") == {"--max-pairs"}
    assert offered("compare --format m") == {"markdown"}
    assert offered("compare --ci main --scale sf1 x merge_d") == {"merge_dml"}
    for line in ("compare --case metadata_list_p", "list --case=metadata_list_p"):
        assert offered(line) == {"metadata_list_partitions"}


def test_the_manual_has_every_command_and_its_flags(user):
    roff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n"]
    page = subprocess.run(
        roff, input=user.run("manual").stdout, capture_output=True, text=True, check=True
    )
    assert page.stderr == ""
    commands = re.findall(r"^  ([a-z]+)  +[A-Z]", user.run("--help").stdout, re.MULTILINE)
    assert len(commands) > 20
    assert all(f"benchctl {command}\n" in page.stdout for command in [*commands, "runner add"])
    flags = re.findall(r"^  (--[a-z-]+)", user.run("compare", "--help").stdout, re.MULTILINE)
    assert set(flags) <= set(re.findall(r"--[a-z-]+", page.stdout))


def test_a_terminal_gets_a_bar_while_a_job_builds(toy):
    gate = toy.user.folder / "gate"
    gate.mkdir()
    toy.configure(toolchain=f"echo {gate}")
    toy.commit("main", {"build": f"until [ -e {gate}/open ]; do sleep 0.1; done"})
    ours, theirs = pty.openpty()
    client = toy.start("run", "main", stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = ""
    while not re.search(r"\[[#>-]{12}\] Job 1 \S+ building", shown):
        shown += os.read(ours, 4096).decode()
    (gate / "open").touch()
    with suppress(OSError):
        while os.read(ours, 4096):
            pass
    assert client.wait(60) == 0
