"""The linter that holds the folders to their rows."""

import subprocess
import sys

import pytest
from toy_project import ROOT


@pytest.mark.parametrize(
    ("source", "included", "fault"),
    [
        ("cli/jobs/a.cc", '"client/session.h"', None),
        ("agent/a.cc", '"agent/store/proxy.h"', None),
        ("base/a.cc", "<sys/wait.h>", None),
        ("client/a.cc", '"cli/output.h"', "cli/ is not in a row below client/"),
        ("report/a.h", "<security/pki/authority.h>", "security/ is not in a row below report/"),
        ("analysis/a.h", '"flags/command_line.h"', "flags/ is not in a row below analysis/"),
        ("base/a.cc", '"../cli/output.h"', "path from the root"),
        ("cli/a.cc", '"tests/check.h"', "tests/ is not in a row below cli/"),
        ("controller/main.cc", '"controller/rpc/gate.h"', None),
        ("controller/archive/a.cc", '"controller/store/store.h"', None),
        ("controller/backup/a.cc", '"backup/files.h"', None),
        ("controller/queue/a.cc", '"controller/jobs/mirror.h"', "jobs/ is not in a row below"),
        ("controller/store/a.cc", '"controller/queue/board.h"', "queue/ is not in a row below"),
        ("controller/rpc/a.cc", '"controller/settings.h"', "controller/ is not in a row below"),
        ("controller/helpers/a.cc", '"base/text.h"', "controller/helpers/ has no row"),
        ("helpers/a.cc", '"base/text.h"', "helpers/ has no row"),
    ],
)
def test_an_include_may_only_point_down(tmp_path, source, included, fault):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f"#include {included}\n")
    command = [sys.executable, ROOT / "scripts/check_includes.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == (1 if fault else 0)
    assert (fault or "") in done.stderr
