"""Serving the page to this computer alone."""

import signal
import socket
import webbrowser
from contextlib import suppress
from importlib.util import find_spec
from threading import Thread

from facemend.errors import MissingExtraError, OptionError
from facemend.model.model import Model

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(7860, 7960)
_STOPPING_SECONDS = 3  # for an upload or a download under way


def serve(model: Model, *, port: int | None = None, open_browser: bool = False) -> None:
    """Serve until interrupted or terminated. Without `port`, take the first free one from 7860."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise MissingExtraError.naming("web", "the web page")
    import uvicorn

    from facemend.web.app import build_app

    config = uvicorn.Config(
        build_app(model),
        ws="none",
        log_level="error",
        proxy_headers=False,
        timeout_graceful_shutdown=_STOPPING_SECONDS,
    )
    # Uvicorn stops on SIGTERM and then raises it again, which would end the command as a failure.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"facemend is at {url} (Ctrl-C stops it)", flush=True)
        if open_browser:  # in a thread, since `open` waits for some browsers to close
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    for candidate in [port] if port else USUAL_PORTS:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, candidate))
    ports = port or f"{USUAL_PORTS[0]} or those after it"
    raise OptionError(f"cannot listen on port {ports}: choose another with --port")
