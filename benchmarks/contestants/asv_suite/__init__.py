"""The same cases for asv, which times a whole call. The contest's cases have no set-up."""

import os
import sys
from pathlib import Path
from typing import ClassVar

# The wheel and the harness lie beside this package.
sys.path.append(str(Path(__file__).parent.parent))

from delta_harness.workspace import Workspace
from planted import plant


class Cases:
    params: ClassVar = os.environ["CONTEST_CASES"].split()

    def setup(self, name: str) -> None:
        self.case = plant(Path(sys.prefix))[name]
        self.workspace = Workspace.from_environment()

    def time_case(self, name: str) -> None:
        self.case(self.workspace)
