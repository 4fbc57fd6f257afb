"""`--command`: a case is a line of shell, timed from its start to its end."""

import os
import signal
import sys
from functools import partial

from .clock import Clock
from .printed import MOST_BYTES_OF_TIMED_STEP, Printed, unnamed_file
from .protocol import Case, Requests
from .work import Work

PIPE_BYTES = 1 << 20
MOST_BYTES_CHECKED = 1 << 30


def shell(text: str, printed: Printed | None = None, most_bytes: int = 0) -> tuple[float, float]:
    """Gives its nanoseconds and its CPU time in ms. Its errors are shown only if it fails.

    It is timed if there is `printed`, which gets the first `most_bytes` of its output.
    Timed output goes through a pipe, since grep and others do less for /dev/null. It ends when
    the last process has closed that pipe, so work that was put in the background counts.
    """
    is_timed = printed is not None
    errors, nowhere = unnamed_file(), os.open(os.devnull, os.O_WRONLY)
    reader, writer = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writer if is_timed else nowhere, 1),
        (os.POSIX_SPAWN_DUP2, errors, 2),
    ]
    clock = Clock(is_marked=is_timed)
    pid = os.posix_spawn(
        "/bin/sh",
        ["sh", "-c", text],
        os.environ,
        file_actions=streams,
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )
    os.close(writer)
    # Unlike a read, a splice is not counted as the work's.
    while printed and most_bytes and (moved := os.splice(reader, printed.descriptor, most_bytes)):
        most_bytes -= moved
    while os.splice(reader, nowhere, PIPE_BYTES):
        pass
    _, ending, usage = os.wait4(pid, 0)
    elapsed = clock.stop()
    if status := os.waitstatus_to_exitcode(ending):
        from .advice import advice_on

        start = max(0, os.fstat(errors).st_size - 4000)
        said = os.pread(errors, 4000, start).decode(errors="replace")
        sys.exit(f"{said}\n`{text}` exited with status {status}.\n{advice_on(said)}")
    for descriptor in (errors, nowhere, reader):
        os.close(descriptor)
    # The agent sees the CPU time of a child that has ended only in ticks of 10 ms.
    return elapsed, round(1e3 * (usage.ru_utime + usage.ru_stime), 3)


def serve(work: Work, text: str, requests: Requests) -> None:
    work.enter_checkout()
    for request in requests:
        if work.prepare:
            shell(work.prepare)
        printed, is_check = Printed(), request == "check"
        most_bytes = MOST_BYTES_CHECKED if is_check else MOST_BYTES_OF_TIMED_STEP + 1
        nanoseconds, cpu_ms = shell(text, printed, most_bytes)
        requests.answer_time(request, nanoseconds, printed.fields(is_check), cpu_ms=cpu_ms)
        if work.files.copies:
            work.files.refresh_copies()
            work.enter_checkout()


def cases(work: Work) -> list[Case]:
    return [Case("command", text, partial(serve, work, text)) for text in work.commands]
