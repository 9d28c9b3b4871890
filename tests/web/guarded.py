"""The `facemend` command, stopped dead if it looks up, binds or calls any address but loopback."""

import os
import sys

from facemend.cli import main


def guard(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        print(f"{event} {host}", file=sys.stderr, flush=True)
        os._exit(1)


sys.addaudithook(guard)
main()
