"""One copy of a fixture table on disk, which serves all steps of a process."""

import os
import shutil


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


class WorkingCopy:
    """Undoing a step costs less than copying. Links would make a timed delete cheaper."""

    def __init__(self, fixture: str, location: str) -> None:
        self.fixture = fixture
        self.location = location
        self._stamps: dict[str, tuple[int, int, int]] = {}
        self.restore()

    def move(self, location: str) -> None:
        """So that nothing that the library remembers of a location helps the next step."""
        os.rename(self.location, location)
        self.location = location

    def restore(self) -> None:
        """Removes what is new, and copies what is missing or was written to."""
        self._restore(self.fixture, self.location)

    def _restore(self, source: str, target: str) -> None:
        os.makedirs(target, exist_ok=True)
        present = set(os.listdir(target))
        for original in os.scandir(source):
            copy = f"{target}/{original.name}"
            if original.is_dir():
                self._restore(original.path, copy)
            elif original.name not in present or _stamp(copy) != self._stamps[original.path]:
                shutil.copyfile(original, copy)
                self._stamps[original.path] = _stamp(copy)
            present.discard(original.name)
        for new in (f"{target}/{name}" for name in present):
            if os.path.isdir(new):
                shutil.rmtree(new)
            else:
                os.remove(new)
