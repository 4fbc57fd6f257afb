"""The harness of a job with work of its own (docs/own-work.md)."""

import json
import os
import sys
from collections.abc import Iterator

from .protocol import Case, Requests
from .work import Work, use_packages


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


def list_cases(work: Work, output: Requests) -> None:
    cases = list(all_cases(work))
    if work.pytest:
        from . import pytest_benchmarks

        cases += pytest_benchmarks.cases(work)
    for case in cases:
        listed = {"suite": work.suite or case.suite, "case": case.name, "version": case.version}
        output.answer({**listed, "memory": case.has_memory})


def run(work: Work, name: str, requests: Requests) -> None:
    for case in all_cases(work, name):
        if case.name == name:
            return case.serve(requests)
    from . import pytest_benchmarks

    return pytest_benchmarks.serve(work, name, requests)


def main() -> None:
    match sys.argv[1:]:
        case ["check-syntax"]:
            from . import scripts

            scripts.check_syntax(Work(json.load(sys.stdin)))
        case ["fetch" | "build" as verb]:
            from . import build_commands

            build_commands.fetch() if verb == "fetch" else build_commands.build()
        case ["collect", *paths]:
            use_packages(os.environ["BENCH_LIBRARY"], os.environ["BENCH_OUT"])
            from . import pytest_benchmarks

            pytest_benchmarks.collect(paths)
        case ["list"]:
            list_cases(Work.enter(), Requests())
        case ["run", name]:
            run(Work.enter(), name, Requests())
        case ["data" | "upload" | "clean"]:
            pass  # The work brings its own data.
        case _:
            sys.exit("usage: python3 -m bench_adapters list | data | run CASE")


main()
# Tearing down the interpreter is slow, and native threads can abort the process during it.
sys.stdout.flush()
os._exit(0)
