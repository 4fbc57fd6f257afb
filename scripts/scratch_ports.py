"""Loopback ports for tests that run side by side."""

import random
import socket
from collections import deque

# Far more than one test and its worker's servers need before they listen.
MOST_CLAIMS = 100
claims: deque[socket.socket] = deque()


def free_port() -> int:
    """Below the ephemeral range, so that no outgoing connection takes it during a restart.

    An abstract socket named after the port keeps other tests off it while nothing listens there.
    """
    while True:
        port = random.randrange(20000, 30000)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0delta-bench-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        claims.append(claim)
        if len(claims) > MOST_CLAIMS:
            claims.popleft().close()
        return port
