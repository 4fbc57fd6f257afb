"""Gives a script real files to run among, as it had them on the user's machine."""

import os
import sys
from pathlib import Path

from .own_code import file_of, source_folders
from .script_source import Script
from .user_files import Snapshot, make_real_folder, remove
from .work import Work


class ScriptFolder:
    """A tree that can be written, with the script and links to the mounts at the user's paths."""

    def __init__(self, work: Work, script: Script) -> None:
        self._work, self._script = work, script
        self.top = work.scratch / "files"
        file = self.top / script.path.relative_to("/")
        self.file = file.with_name(f"{file.name}.py") if script.is_notebook else file
        # Without the sandbox, /tmp is everyone's.
        self._shared = [Path("/tmp")] if work.scratch.parts[1] == "bench" else []
        self._at_start = Snapshot([work.temporary, *self._shared])
        self._make()
        work.code.check_search_path()
        sources = []
        if checkout := work.built_checkout:
            own = [checkout / script.folder_in_repository] if script.folder_in_repository else []
            sources = [*own, *source_folders(checkout)]
        # Last, since the user's own copy of the code under test may lie beside the script.
        work.code.import_from([*sources, self.file.parent])

    def _make(self) -> None:
        self.top.mkdir()
        self._work.files.link("/", self.top, map(Path, self._script.neighbours))
        start = self.top / Path(self._work.folder or self._script.path.parent).relative_to("/")
        for folder in (start, self.file.parent):
            make_real_folder(folder, self.top)
        remove(self.file)
        self.file.write_bytes(self._script.source)
        os.chdir(start)

    def snapshot(self) -> Snapshot:
        """Leaves out what `tempfile` makes, which no later step can stumble on."""
        return Snapshot([self.top, *self._shared])

    def reset(self) -> None:
        """Takes back all that the script has written, and forgets the modules beside it."""
        self._at_start.remove_new_files()
        remove(self.top)
        self._work.files.refresh_copies()
        self._make()
        for name, module in list(sys.modules.items()):
            if file_of(module).startswith(f"{self.top}/") and self._is_beside(name):
                del sys.modules[name]

    def _is_beside(self, module: str) -> bool:
        return module.partition(".")[0] in {Path(path).stem for path in self._script.neighbours}
