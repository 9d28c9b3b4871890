"""Keeping other sites away from the server, and the page away from other sites."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def own_page_only(app: ASGIApp) -> ASGIApp:
    """ASGI middleware that refuses what another site asks, and sets the headers of every answer."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        foreign = scope["type"] == "http" and _is_foreign(Request(scope))
        answer = PlainTextResponse("facemend answers only its own page", 403) if foreign else app
        await answer(scope, receive, send_with_headers)

    return guarded


def _is_foreign(request: Request) -> bool:
    # Another site can point its own name at the loopback address, and so pass for this one.
    host = request.headers.get("host", "")
    name, _, port = host.partition(":")
    if name not in _OWN_NAMES or (port and not port.isdecimal()):
        return True
    # Browsers name the origin of all but plain GETs, which here give only the page's own files.
    return request.headers.get("origin", f"http://{host}") != f"http://{host}"
