"""Runs pytest so that it finds the same benchmarks, with the same inputs, in every process."""

import contextlib
import importlib.machinery
import io
import os
import random
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

from .advice import advice_on
from .protocol import case_name
from .pytest_files import is_test_file, is_test_name

OPTIONS = ["-qq", "--capture=no", "--tb=short", "--override-ini=required_plugins="]
# They would write to the checkout, trace the work, or draw other random numbers on each side.
BLOCKED = ["cacheprovider", "pytest_cov", "randomly"]
# Of a project's own options, these bear on what is measured. The others often leave the benchmarks
# out, or need plugins that are not here.
KEPT_SWITCHES = ["--benchmark-disable-gc"]
KEPT_OPTIONS = ["--import-mode", "--benchmark-timer", "--asyncio-mode", "--override-ini", "-o"]


def has_fixture(item: pytest.Item) -> bool:
    return bool({"benchmark", "codspeed_benchmark"} & set(getattr(item, "fixturenames", ())))


def is_benchmark(item: pytest.Item) -> bool:
    is_marked = any(map(item.get_closest_marker, ["benchmark", "codspeed_benchmark"]))
    return has_fixture(item) or (is_marked and "pytest_codspeed.plugin" in sys.modules)


class Collector:
    """Keeps the benchmarks, or only the one that is wanted."""

    def __init__(self, wanted: str | None = None) -> None:
        self._wanted = wanted
        self.arguments: list[str] = []
        self.names: list[str] = []
        self.errors: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, args: list[str]) -> None:
        kept = [word for word in args if word in KEPT_SWITCHES]
        for word, following in pairwise(args):
            if word.partition("=")[0] in KEPT_OPTIONS:
                kept += [word] if "=" in word else [word, following]
        if "pytest_benchmark.plugin" not in sys.modules:
            kept = [word for word in kept if not word.startswith("--benchmark")]
        args[:] = [*kept, *shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *self.arguments]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        found = [item for item in items if is_benchmark(item)]
        short = [item.nodeid.partition("::")[2] for item in found]
        uses = Counter(short)
        self.names = [
            case_name(name if uses[name] == 1 else item.nodeid)
            for name, item in zip(short, found, strict=True)
        ]
        items[:] = [i for i, name in zip(found, self.names, strict=True) if name == self._wanted]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors.append(report.longreprtext)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.errors.append(f"pytest can't start: {excinfo.exconly()}")

    def exit_on_errors(self) -> None:
        if error := "\n".join(self.errors):
            sys.exit(f"{error}\n{advice_on(error)}")


class TestsOfCheckout:
    """An import finder for tests within a package. The rest of that package is as installed."""

    def __init__(self, checkout: Path) -> None:
        self._checkout = str(checkout)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        *parents, last = name.split(".")
        if path is None or not re.search("test|bench|perf", last):
            return None
        tops = [top for top in sys.path if top.startswith(self._checkout)]
        folders = [os.path.join(top, *parents) for top in tops]
        if set(folders) & set(path):
            return None
        found = importlib.machinery.PathFinder.find_spec(name, folders)
        if found is None or found.origin is None:
            return None
        file = Path(found.origin)
        is_folder = found.submodule_search_locations is not None
        holds_tests = is_folder and any(map(is_test_file, file.parent.rglob("*.py")))
        return found if is_test_name(last) or holds_tests or is_test_file(file) else None


def order_sets() -> None:
    """The order of a set of objects follows their addresses, whatever the hash seed."""
    parametrize = pytest.Metafunc.parametrize

    def in_order(
        metafunc: pytest.Metafunc,
        argnames: str | Sequence[str],
        argvalues: Iterable[object],
        *args: Any,  # noqa: ANN401
        **kwargs: Any,  # noqa: ANN401
    ) -> None:
        if isinstance(argvalues, set | frozenset):
            argvalues = sorted(argvalues, key=text_to_sort_by)
        parametrize(metafunc, argnames, argvalues, *args, **kwargs)

    pytest.Metafunc.parametrize = in_order  # type: ignore[method-assign, assignment]


def text_to_sort_by(value: object) -> str:
    return re.sub(r"0x[0-9a-f]+", "", f"{value!r} {getattr(value, '__dict__', '')}")


def run_pytest(paths: list[str], plugin: Collector) -> None:
    """In the checkout. A path that only the other side has is passed over."""
    here = [os.path.abspath(path) for path in paths if os.path.exists(path.partition("::")[0])]
    if not here:
        return
    sys.meta_path.insert(0, TestsOfCheckout(Path.cwd()))
    order_sets()
    random.seed(os.environ.get("BENCH_SEED", ""))
    plugin.arguments = [*OPTIONS, *(f"-pno:{name}" for name in BLOCKED), *here]
    # pytest reports a conftest.py that can't be imported nowhere else.
    with contextlib.redirect_stderr(io.StringIO()) as said:
        status = pytest.main(list(plugin.arguments), plugins=[plugin])
    codes = pytest.ExitCode
    if not plugin.errors and status not in (codes.OK, codes.NO_TESTS_COLLECTED, codes.TESTS_FAILED):
        plugin.errors.append(said.getvalue() or f"pytest exited with status {status}.")
