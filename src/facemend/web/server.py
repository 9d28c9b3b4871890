"""Serving the page to this computer alone, and leaving nothing behind."""

import os
import signal
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from facemend.errors import MissingExtraError, OptionError
from facemend.model.model import Model

LOOPBACK = "127.0.0.1"
MAX_UPLOAD = "1gb"  # an uncompressed 16-bit photo of 150 megapixels fits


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


def _run(model: Model, folder: Path, port: int | None, open_browser: bool) -> None:
    from starlette.middleware import Middleware
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    from facemend.web.page import CSS, THEME, build_page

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
            max_file_size=MAX_UPLOAD,
            app_kwargs={"middleware": [own_name_only]},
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
