"""`--command`: a case is a line of shell, timed from its start to its end."""

import os
import signal
import sys
import time
from functools import partial

from .protocol import Case, Requests
from .work import Work


def shell(text: str) -> int:
    """Gives the nanoseconds. Its output is dropped, and its errors are shown if it fails."""
    errors = os.memfd_create("errors")
    streams = [
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
        (os.POSIX_SPAWN_DUP2, errors, 2),
    ]
    start = time.perf_counter_ns()
    pid = os.posix_spawn(
        "/bin/sh", ["sh", "-c", text], os.environ, file_actions=streams, setsigdef=[signal.SIGPIPE]
    )
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    elapsed = time.perf_counter_ns() - start
    if status != 0:
        from .advice import advice_on

        start = max(0, os.fstat(errors).st_size - 4000)
        said = os.pread(errors, 4000, start).decode(errors="replace")
        sys.exit(f"{said}\n`{text}` exited with status {status}.\n{advice_on(said)}")
    os.close(errors)
    return elapsed


def serve(work: Work, text: str, requests: Requests) -> None:
    work.enter_checkout()
    for request in requests:
        if work.prepare:
            shell(work.prepare)
        requests.answer_time(request, shell(text))


def cases(work: Work) -> list[Case]:
    return [Case("command", text, partial(serve, work, text)) for text in work.commands]
