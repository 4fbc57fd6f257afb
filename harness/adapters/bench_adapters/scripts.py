"""`--script`: a case is a function bench_NAME, or else the whole file."""

import ast
import base64
import gc
import importlib.util
import inspect
import linecache
import os
import shutil
import sys
import tempfile
import traceback
import types
import zlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .advice import advice_on
from .clock import Clock, Repeater
from .protocol import Case, Requests
from .result_digest import digest_of
from .work import Work, import_from

PREFIX = "bench_"


class Script:
    def __init__(self, fields: dict[str, str]) -> None:
        self.path = Path(fields["path"])
        self.source = base64.b64decode(fields.get("text", ""))
        self.code = compile(self.source, self.path, "exec", dont_inherit=True)
        defined = (
            node.name
            for node in ast.parse(self.source).body
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        )
        self.functions = [n for n in dict.fromkeys(defined) if n.startswith(PREFIX) and n != PREFIX]

    def run(self, name: str) -> dict[str, Callable[..., object]]:
        """Runs the file as the module of that name, and gives its globals."""
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(self.path)
        sys.argv = [str(self.path)]
        exec(self.code, vars(module))
        return vars(module)


def check_syntax(work: Work) -> None:
    for fields in work.scripts:
        try:
            Script(fields)
        except (SyntaxError, ValueError) as error:
            place = f"{fields['path']}:{getattr(error, 'lineno', None) or 1}"
            sys.exit(f"{place}: {''.join(traceback.format_exception_only(error)[-3:]).strip()}")


def finish(call: Callable[[], object]) -> object:
    value = call()
    if inspect.iscoroutine(value):
        import asyncio

        return asyncio.run(value)
    return value


def serve_function(work: Work, script: Script, name: str, requests: Requests) -> None:
    work.enter_folder(Path(os.environ["BENCH_SCRATCH"], "script"))
    names = script.run("bench_script")
    function, setup = names[name], names.get("setup")
    takes_argument = bool(inspect.signature(function).parameters)
    repeater = Repeater()
    for request in requests:
        value = finish(setup) if setup else None
        call = partial(function, value) if setup and takes_argument else function
        gc.collect()
        # Each call needs a set-up of its own.
        timer = Repeater() if setup else repeater
        elapsed, result = timer.time(partial(finish, call))
        requests.answer_time(request, elapsed, digest_of(result) if request == "check" else None)
        del value, call, result


def serve_whole(work: Work, script: Script, requests: Requests) -> None:
    """Each run starts with nothing that an earlier one wrote."""
    folder = Path(os.environ["BENCH_SCRATCH"], "script")
    # Without the sandbox, /tmp is everyone's.
    written = [Path(tempfile.gettempdir()), *([Path("/tmp")] if folder.parts[1] == "bench" else [])]
    before = {path for place in written for path in place.iterdir()}
    for request in requests:
        work.enter_folder(folder)
        gc.collect()
        clock = Clock()
        try:
            script.run("__main__")
        except SystemExit as end:
            if end.code not in (0, None):
                raise
        elapsed = clock.stop()
        sys.modules["__main__"] = types.ModuleType("__main__")
        for path in {folder, *(path for place in written for path in place.iterdir())} - before:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        requests.answer_time(request, elapsed)


def serve(work: Work, script: Script, function: str | None, requests: Requests) -> None:
    # The sandbox does not have the file, so a traceback could not quote it.
    lines = importlib.util.decode_source(script.source).splitlines(keepends=True)
    linecache.cache[str(script.path)] = (len(script.source), None, lines, str(script.path))
    if "BENCH_SRC" in os.environ:
        import_from(Path(os.environ["BENCH_SRC"]))
    # Last, since a mounted folder may hold the user's own copy of the code under test.
    sys.path.append(str(script.path.parent))
    try:
        if function:
            serve_function(work, script, function, requests)
        else:
            serve_whole(work, script, requests)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if __package__ not in frame.filename]
        said = "".join(traceback.format_exception_only(error))
        sys.exit("".join([*traceback.format_list(theirs[:2]), said, advice_on(said)]))


def cases(work: Work) -> list[Case]:
    scripts = [Script(fields) for fields in work.scripts]
    uses = Counter(function for script in scripts for function in script.functions)
    found = []
    for script in scripts:
        functions: list[str | None] = [*script.functions] or [None]
        for function in functions:
            name = function.removeprefix(PREFIX) if function else script.path.stem
            if function and uses[function] > 1:
                name = f"{script.path.stem}::{name}"
            version = f"{zlib.crc32(script.source):08x}"
            found.append(Case("script", name, partial(serve, work, script, function), version))
    return found
