"""`--script`: a case is a function bench_NAME, some lines of the file, or all of it."""

import gc
import importlib.util
import inspect
import linecache
import sys
import threading
import traceback
import types
import zlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from .advice import advice_on
from .calls import Arguments, Calls
from .clock import Clock
from .deferred import event_loop, finish, is_deferred, run_in_loop
from .printed import Printed
from .protocol import Case, Requests, UnsupportedError
from .results import Fields, Results
from .script_folder import ScriptFolder
from .script_source import PREFIX, Script
from .work import Work

# Under this name a script leaves out its `if __name__ == "__main__"`, and the workers of a
# process pool still find its functions.
NOT_AS_MAIN = "__mp_main__"
Names = dict[str, Any]


def awaited(value: object) -> object:
    return run_in_loop(value) if inspect.iscoroutine(value) else value


def arguments_for(function: Callable[..., object], has_setup: bool, value: Any) -> Arguments:  # noqa: ANN401
    """What `setup()` has returned, spread out if the function takes several arguments."""
    signature = inspect.signature(function)
    choices: list[Arguments] = [((), {})]
    if has_setup:
        choices.insert(value is None, ((value,), {}))
        if isinstance(value, tuple | list):
            choices.append((tuple(value), {}))
        if isinstance(value, dict):
            choices.append(((), value))
        if isinstance(value, tuple) and 1 < len(value) == len(signature.parameters):
            choices.insert(0, (value, {}))
    for args, kwargs in choices:
        try:
            signature.bind(*args, **kwargs)
        except TypeError:
            continue
        return args, kwargs
    takes = f"{function.__name__} takes ({', '.join(signature.parameters)})"
    if "benchmark" in signature.parameters:
        sys.exit(f"{takes}, as a test does. Pass the file with --pytest.")
    has = "setup() returns something else" if has_setup else "the script has no setup()"
    sys.exit(f"{takes}, but {has}. Have setup() return a tuple with a value for each.")


def wait_for_the_rest(names: Names, threads_before: set[threading.Thread]) -> None:
    """As Python does at a script's end."""
    if futures := sys.modules.get("concurrent.futures"):
        for value in list(names.values()):
            if issubclass(type(value), futures.Executor):
                value.shutdown()
    for thread in set(threading.enumerate()) - threads_before:
        # The workers of a library's pool wait for more, until the process ends.
        code = getattr(thread, "_target", None) or type(thread)
        if not thread.daemon and not getattr(code, "__module__", "").startswith("concurrent."):
            thread.join()


class ScriptRun:
    def __init__(self, work: Work, script: Script, requests: Requests) -> None:
        self._work, self._script, self._requests = work, script, requests
        self.folder = ScriptFolder(work, script)
        # Tracebacks name the user's path, which the sandbox does not have.
        lines = importlib.util.decode_source(script.source).splitlines(keepends=True)
        linecache.cache[str(script.path)] = (len(script.source), None, lines, str(script.path))

    def _new_module(self, name: str) -> Names:
        module = types.ModuleType(name)
        module.__file__ = str(self.folder.file)
        sys.modules["__main__"] = sys.modules[NOT_AS_MAIN] = module
        sys.argv = [module.__file__, *self._work.script_arguments]
        if self._script.is_notebook:
            vars(module)["display"] = print
        return vars(module)

    def _answer(self, request: str, nanoseconds: float, result: Fields) -> None:
        self._work.code.prove(allowed=[str(self.folder.file), *self._script.neighbours])
        self._requests.answer_time(request, nanoseconds, result)

    def serve_function(self, name: str) -> None:
        """The top level runs once, and again after a step that has written files."""
        names: Names = {}
        results = Results()
        if b"async" in self._script.source:
            event_loop()
        for request in self._requests:
            if not names:
                awaited(eval(self._script.whole, names := self._new_module(NOT_AS_MAIN)))
                calls, files = Calls(names[name]), self.folder.snapshot()
            setup, is_check = names.get("setup"), request == "check"
            arguments = arguments_for(names[name], bool(setup), setup and awaited(setup()))
            gc.collect()
            # With a set-up, each call needs one of its own.
            timer = calls.time if setup else calls.time_enough
            elapsed, result = timer(arguments, keep=is_check)
            # A timed step keeps nothing of what an iterator gives.
            has_result = is_check or not calls.defers
            self._answer(request, elapsed, results.fields(result, is_check) if has_result else {})
            del arguments, result
            if self._work.files.copies or files.has_changed():
                names = {}
                self.folder.reset()

    def _time_statements(self, names: Names) -> float:
        script, threads = self._script, set(threading.enumerate())
        gc.collect()
        clock = Clock()
        try:
            awaited(eval(script.timed, names))
            if (outcome := eval(script.outcome, names)) is not None and is_deferred(outcome):
                finish(outcome)
        except SystemExit as end:
            if end.code not in (0, None):
                raise
        if not script.lines:
            wait_for_the_rest(names, threads)
        return clock.stop()

    def serve_statements(self) -> None:
        """Each step runs the script from its start."""
        script = self._script
        for request in self._requests:
            names = self._new_module("__main__")
            try:
                eval(script.set_up, names)
            except SystemExit as end:
                sys.exit(f"the script exits with {end.code!r} before the lines {script.lines}.")
            printed = Printed()
            with printed.in_place_of_output():
                elapsed = self._time_statements(names)
            self._answer(request, elapsed, printed.fields(is_check=request == "check"))
            # Files that it has left open are written now, and not into the next step.
            names = self._new_module("__main__")
            gc.collect()
            self.folder.reset()


def serve(work: Work, script: Script, function: str | None, requests: Requests) -> None:
    run = ScriptRun(work, script, requests)
    try:
        run.serve_function(function) if function else run.serve_statements()
    except UnsupportedError:
        raise
    except SystemExit as end:
        if end.code == 2 and "argparse" in sys.modules:
            sys.exit("The script refuses its arguments. Pass each one with --script-arg.")
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if __package__ not in frame.filename]
        said = "".join(traceback.format_exception_only(error)).replace(str(run.folder.top), "")
        advice = advice_on(said)
        if isinstance(error, IndexError) and theirs and "argv" in (theirs[-1].line or ""):
            advice = "Pass each of the script's arguments with --script-arg."
        sys.exit("".join([*traceback.format_list(theirs[:2]), said, advice]))


def cases(work: Work) -> list[Case]:
    named: list[tuple[str, Script, str | None]] = []
    for script in map(Script, work.scripts):
        functions = [(name.removeprefix(PREFIX), script, name) for name in script.functions]
        named += functions or [(script.path.stem, script, None)]
    uses = Counter(name for name, _, _ in named)
    found = []
    for name, script, function in named:
        longer = f"{script.path.stem}::{name}" if function else f"{name}:{script.lines}"
        what = script.source + "\0".join([script.lines, *work.script_arguments]).encode()
        found.append(
            Case(
                "script",
                name if uses[name] == 1 else longer.removesuffix(":"),
                partial(serve, work, script, function),
                f"{zlib.crc32(what):08x}",
            )
        )
    return found
