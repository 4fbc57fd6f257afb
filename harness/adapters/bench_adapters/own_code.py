"""Where imports come from, and the proof that the code under test is this side's own."""

import importlib.machinery
import os
import site
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from .pytest_files import is_test_name

# Folders of the adapter's build: the project itself, and the packages that the work needs.
OWN = "own"
SITE = "site"


def modules_in(folder: Path) -> set[str]:
    """The modules and packages at its top that could be code under test."""
    files = [path for ending in ("*.py", "*.so") for path in folder.glob(ending)]
    names = {path.name.partition(".")[0] for path in files}
    names |= {path.parent.name for path in folder.glob("*/__init__.py")}
    return names - {"setup", "conftest", "__init__", "__main__"} - sys.stdlib_module_names


def source_folders(checkout: Path) -> list[Path]:
    return [checkout, checkout / "src"]


def names_under_test(library: Path, added: Path, checkout: Path | None) -> set[str]:
    sources = source_folders(checkout) if checkout else []
    names = {name for folder in sources for name in modules_in(folder) if not is_test_name(name)}
    return names | modules_in(added / OWN) | ({"deltalake"} & modules_in(library))


class OwnCode:
    """As an import finder, it keeps any change to `sys.path` from bringing in another copy.

    pytest makes such a change: it puts the tests' parent folder first, where a package may lie
    that was not built.
    """

    def __init__(self, library: Path, added: Path, checkout: Path | None) -> None:
        self._library, self._added, self._checkout = library, added, checkout
        self._names = names_under_test(library, added, checkout)
        self._installed = [str(f) for f in (added / OWN, added / SITE, library) if f.is_dir()]
        # The `adapter` script has moved it out of the way.
        self._wanted = [f for f in os.environ.pop("BENCH_PYTHONPATH", "").split(":") if f]
        self._sources: list[str] = []
        self._checked: set[str] = set()

    def install(self) -> None:
        """Makes the builds importable, here and in child processes."""
        sys.path += [folder for folder in self._wanted if os.path.isabs(folder)]
        for folder in self._installed:
            site.addsitedir(folder)
        sys.meta_path.insert(0, self)
        os.environ["PYTHONPATH"] = ":".join([*self._wanted, *self._installed])
        programs = [f"{folder}/bin" for folder in self._installed]
        os.environ["PATH"] = ":".join([*programs, os.environ["PATH"]])

    def check_search_path(self) -> None:
        """To be called in the folder in which the work starts."""
        for folder in self._wanted:
            if not os.path.exists(folder):
                sys.exit(f"PYTHONPATH has {folder}, which the sandbox lacks. Pass --mount {folder}")
            is_foreign = not self._is_of_side(os.path.realpath(folder))
            if is_foreign and (shadowed := modules_in(Path(folder)) & self._names):
                sys.exit(
                    f"PYTHONPATH has {folder}, whose {min(shadowed)} would run in place of this "
                    "side's own. Name a folder that has only the other packages."
                )
        self._wanted = [os.path.abspath(folder) for folder in self._wanted]
        sys.path += [folder for folder in self._wanted if folder not in sys.path]

    def import_from(self, folders: Iterable[Path]) -> None:
        """For what the project has not installed."""
        self._sources = [str(folder) for folder in folders]
        sys.path += self._sources
        os.environ["PYTHONPATH"] = ":".join([*self._wanted, *self._installed, *self._sources])

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if path is not None or name in sys.stdlib_module_names:
            return None
        folders = [*self._wanted, *self._installed, *(self._sources if name in self._names else [])]
        found = importlib.machinery.PathFinder.find_spec(name, folders)
        return found if found and found.loader else None

    def prove(self, allowed: Sequence[str] = ()) -> None:
        """Ends the process if any code under test came from elsewhere than this side's build.

        `allowed` are the user's files that belong to the benchmark.
        """
        for name in sys.modules.keys() - self._checked:
            self._checked.add(name)
            if not (file := file_of(sys.modules.get(name))):
                continue
            if name.partition(".")[0] in self._names:
                self._require_of_side(name, file)
            elif not file.startswith(("/usr/", *self._installed)):
                real = Path(os.path.realpath(file))
                if not any(map(real.is_relative_to, allowed)) and self._is_in_a_clone(real):
                    self._require_of_side(name, file)

    def _require_of_side(self, name: str, file: str) -> None:
        if not self._is_of_side(real := os.path.realpath(file)):
            sys.exit(
                f"{name} was loaded from {real}, and not from this side's build, so both sides "
                "would run the same code. Import it by its name, and mount only data."
            )

    def _is_of_side(self, real: str) -> bool:
        copy = Path(os.environ.get("BENCH_SCRATCH", os.getcwd()), "checkout")
        own = [self._library, self._added / OWN, copy, *filter(None, [self._checkout])]
        return any(Path(real).is_relative_to(os.path.realpath(folder)) for folder in own)

    def _is_in_a_clone(self, file: Path) -> bool:
        """Whether it is code of the user's working copy of the project."""
        top = next((folder for folder in file.parents if (folder / ".git").exists()), None)
        if top is None or not any(modules_in(f) & self._names for f in source_folders(top)):
            return False
        parts = file.relative_to(top).with_suffix("").parts
        return "site-packages" not in parts and not any(map(is_test_name, parts))


def file_of(module: object) -> str:
    if not issubclass(type(module), type(sys)):
        return ""
    # Asking a lazy module for an attribute would load it.
    return str(object.__getattribute__(module, "__dict__").get("__file__") or "")
