"""The harness of a job with work of its own (docs/own-work.md)."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .own_code import OwnCode, source_folders
from .protocol import Case, Requests, UnsupportedError
from .seen import versions_seen
from .work import Work


def all_cases(work: Work, wanted: str | None = None) -> Iterator[Case]:
    """Those that are quick to list come first. Each kind is imported only if the job has it."""
    if work.commands:
        from . import commands

        yield from commands.cases(work)
    if work.scripts:
        from . import scripts

        yield from scripts.cases(work)
    if work.tables:
        from . import tables

        yield from tables.cases(work)
    if work.cargo_benches:
        from . import cargo_benches

        yield from cargo_benches.cases(work, wanted)


def enter_tests(work: Work) -> None:
    """Before pytest is imported, since it may need the code under test."""
    work.code.import_from(source_folders(work.enter_checkout()))


def list_cases(work: Work, output: Requests) -> None:
    cases = list(all_cases(work))
    if work.pytest:
        enter_tests(work)
        from . import pytest_benchmarks

        cases += pytest_benchmarks.cases(work)
    output.answer({"sees": versions_seen()})
    for case in cases:
        listed = {"suite": work.suite or case.suite, "case": case.name, "version": case.version}
        output.answer({**listed, "memory": case.has_memory})


def run(work: Work, name: str, requests: Requests) -> None:
    for case in all_cases(work, name):
        if case.name == name:
            return case.serve(requests)
    enter_tests(work)
    from . import pytest_benchmarks

    return pytest_benchmarks.serve(work, name, requests)


def main() -> None:
    match sys.argv[1:]:
        case ["read-scripts", repository]:
            from . import script_check

            script_check.check(repository)
        case ["fetch" | "build" as verb]:
            from . import build_commands

            build_commands.fetch() if verb == "fetch" else build_commands.build()
        case ["collect", *paths]:
            code = OwnCode(
                Path(os.environ["BENCH_LIBRARY"]), Path(os.environ["BENCH_OUT"]), Path.cwd()
            )
            code.install()
            code.import_from(source_folders(Path.cwd()))
            from . import pytest_benchmarks

            pytest_benchmarks.collect(paths)
        case ["list"]:
            list_cases(Work(), Requests())
        case ["run", name]:
            requests = Requests()
            try:
                run(Work(), name, requests)
            except UnsupportedError as why:
                requests.refuse(str(why))
        case ["upload" | "clean" as verb]:
            from . import tables

            tables.upload(Work()) if verb == "upload" else tables.clean(Work())
        case ["data"]:
            pass  # The work brings its own data.
        case _:
            sys.exit("usage: python3 -m bench_adapters list | data | run CASE")


main()
# Tearing down the interpreter is slow, and native threads can abort the process during it.
sys.stdout.flush()
os._exit(0)
