"""`--command`: a case is a line of shell, timed from its start to its end."""

import os
import signal
import sys
from functools import partial

from .clock import Clock
from .protocol import Case, Requests
from .work import Work


def shell(text: str) -> tuple[float, float]:
    """Gives its nanoseconds and its CPU time in ms. Its errors are shown only if it fails."""
    errors = os.memfd_create("errors")
    streams = [
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
        (os.POSIX_SPAWN_DUP2, errors, 2),
    ]
    clock = Clock()
    pid = os.posix_spawn(
        "/bin/sh", ["sh", "-c", text], os.environ, file_actions=streams, setsigdef=[signal.SIGPIPE]
    )
    _, ending, usage = os.wait4(pid, 0)
    elapsed = clock.stop()
    if status := os.waitstatus_to_exitcode(ending):
        from .advice import advice_on

        start = max(0, os.fstat(errors).st_size - 4000)
        said = os.pread(errors, 4000, start).decode(errors="replace")
        sys.exit(f"{said}\n`{text}` exited with status {status}.\n{advice_on(said)}")
    os.close(errors)
    # The agent sees the CPU time of a child that has ended only in ticks of 10 ms.
    return elapsed, round(1e3 * (usage.ru_utime + usage.ru_stime), 3)


def serve(work: Work, text: str, requests: Requests) -> None:
    work.enter_checkout()
    for request in requests:
        if work.prepare:
            shell(work.prepare)
        nanoseconds, cpu_ms = shell(text)
        requests.answer_time(request, nanoseconds, cpu_ms=cpu_ms)


def cases(work: Work) -> list[Case]:
    return [Case("command", text, partial(serve, work, text)) for text in work.commands]
