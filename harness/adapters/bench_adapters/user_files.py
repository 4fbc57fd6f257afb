"""The user's files as the work finds them: what is mounted, and what each step gets a copy of."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_real_folder(folder: Path, top: Path) -> None:
    """So that it can be written. A link on the way becomes a folder of links."""
    for step in [*reversed(folder.parents), folder]:
        if not step.is_relative_to(top):
            continue
        if step.is_symlink():
            target = step.resolve()
            step.unlink()
            step.mkdir()
            for entry in target.iterdir():
                (step / entry.name).symlink_to(entry)
        step.mkdir(exist_ok=True)


def copy_writable(source: Path | str, target: Path | str) -> None:
    shutil.copy2(source, target)
    os.chmod(target, os.stat(target).st_mode | stat.S_IWUSR)


class UserFiles:
    def __init__(self, mounts: list[str], copies: list[str]) -> None:
        self._mounts = sorted(map(Path, mounts))
        # See SandboxAdditions::AddCopies. The sandbox shows each of these at the user's path too.
        self.copies = {
            Path(path): Path(os.environ["BENCH_SCRATCH"], ".copies", str(number), Path(path).name)
            for number, path in enumerate(copies)
        }

    def link(self, outside: str, inside: Path, more: Iterable[Path] = ()) -> None:
        """Makes what lies under the user's folder `outside` appear under `inside`."""
        if not outside:
            return
        for mount in [*self._mounts, *more]:
            if Path(outside).is_relative_to(mount):
                targets = list(Path(outside).iterdir()) if os.path.isdir(outside) else []
            else:
                targets = [mount] if mount.is_relative_to(outside) else []
            for target in targets:
                if not os.path.lexists(link := inside / target.relative_to(outside)):
                    make_real_folder(link.parent, inside)
                    link.symlink_to(target)
        for path, copy in self.copies.items():
            if path == Path(outside):
                places = [(inside / entry.name, entry) for entry in copy.iterdir()]
            elif path.is_relative_to(outside):
                places = [(inside / path.relative_to(outside), copy)]
            else:
                continue
            for link, target in places:
                make_real_folder(link.parent, inside)
                remove(link)
                link.symlink_to(target)

    def refresh_copies(self) -> None:
        """Each is mounted, so it has to stay the same file or folder."""
        for number, copy in enumerate(self.copies.values()):
            original = Path(os.environ[f"BENCH_ORIGINAL_{number}"])
            for left in (
                copy.iterdir() if original.is_dir() else set(copy.parent.iterdir()) - {copy}
            ):
                remove(left)
            if not original.is_dir():
                copy_writable(original, copy)
                continue
            shutil.copytree(
                original, copy, symlinks=True, copy_function=copy_writable, dirs_exist_ok=True
            )
            for folder, _, _ in os.walk(copy):
                os.chmod(folder, os.stat(folder).st_mode | stat.S_IRWXU)


class Snapshot:
    """The files in some folders, to tell later what has been written there."""

    def __init__(self, folders: list[Path]) -> None:
        self._folders = folders
        self._files = self._look()

    def has_changed(self) -> bool:
        return self._look() != self._files

    def remove_new_files(self) -> None:
        for path in sorted(self._look().keys() - self._files.keys()):
            remove(Path(path))

    def _look(self) -> dict[str, int]:
        return dict(one for top in self._folders for one in self._walk(top, top.stat().st_dev))

    def _walk(self, folder: Path | str, device: int) -> Iterator[tuple[str, int]]:
        for entry in list(os.scandir(folder)):
            status = entry.stat(follow_symlinks=False)
            # Neither a mount, nor what multiprocessing keeps for as long as the process lives.
            if status.st_dev != device or entry.name.startswith("pymp-"):
                continue
            is_folder = stat.S_ISDIR(status.st_mode)
            yield entry.path, 0 if is_folder else status.st_mtime_ns
            if is_folder:
                yield from self._walk(entry.path, device)
