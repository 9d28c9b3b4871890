"""Serving the page to this computer alone, and leaving nothing behind."""

import os
import signal
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from facemend.errors import MissingExtraError, OptionError
from facemend.model.model import Model

LOOPBACK = "127.0.0.1"


def serve(model: Model, *, port: int | None = None, open_browser: bool = False) -> None:
    """Serve until interrupted or terminated. Without `port`, take the first free one from 7860."""
    if find_spec("gradio") is None:
        raise MissingExtraError.naming("web", "the web page")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with TemporaryDirectory(prefix="facemend-") as name:
        folder = Path(name).resolve()
        _confine_gradio(folder)
        _run(model, folder, port, open_browser)


def _confine_gradio(folder: Path) -> None:
    """Gradio reads these as it loads. The user's own could share the page, or expose folders."""
    for name in [name for name in os.environ if name.startswith("GRADIO_")]:
        del os.environ[name]
    os.environ.update(
        GRADIO_ANALYTICS_ENABLED="False",
        GRADIO_RUN_HISTORY="False",  # it would keep every call in the browser's storage
        GRADIO_TEMP_DIR=str(folder),
        no_proxy=LOOPBACK,  # Gradio calls itself as it starts
    )


def _uncached(app: Any) -> Any:
    """ASGI middleware that keeps previews and downloads out of the browser's disk cache."""

    async def respond(scope: dict, receive: Any, send: Any) -> None:
        async def send_uncached(message: dict) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"cache-control", b"no-store")]
            await send(message)

        await app(scope, receive, send_uncached if "/file=" in scope.get("path", "") else send)

    return respond


def _run(model: Model, folder: Path, port: int | None, open_browser: bool) -> None:
    from starlette.middleware import Middleware
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    from facemend.web.page import CSS, MAX_UPLOAD_BYTES, THEME, build_page

    page = build_page(model, folder)
    # Another site can point its own name at the loopback address, and so read this one.
    own_name_only = Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    try:
        _, url, _ = page.launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            inbrowser=open_browser,
            prevent_thread_lock=True,
            quiet=True,
            enable_monitoring=False,
            max_file_size=MAX_UPLOAD_BYTES,
            app_kwargs={"middleware": [own_name_only, Middleware(_uncached)]},
            footer_links=[],
            theme=THEME,
            css=CSS,
        )
    except OSError as error:
        raise OptionError(
            f"cannot listen on port {port or '7860 or those after it'}: choose another with --port"
        ) from error
    print(f"facemend is at {url} (Ctrl-C stops it)", flush=True)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
    page.close(verbose=False)
