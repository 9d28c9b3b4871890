"""The photos that the server holds, in memory and only while they are in use."""

import asyncio

from facemend.web.editor import Editor

IDLE_SECONDS = 600.0  # for tabs that crash; the page sends a forgotten photo again


class ForgottenError(Exception):
    """The server does not hold the photo with this `id`."""

    def __init__(self, id: str) -> None:
        self.id = id


class Store:
    """Editors by id. It is used from the event loop alone."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[Editor, asyncio.TimerHandle]] = {}

    def keep(self, id: str, editor: Editor) -> None:
        self.forget(id)
        expiry = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.forget, id)
        self._held[id] = editor, expiry

    def use(self, id: str) -> Editor:
        if id not in self._held:
            raise ForgottenError(id)
        editor, _ = self._held[id]
        self.keep(id, editor)
        return editor

    def forget(self, id: str) -> None:
        if id in self._held:
            _, expiry = self._held.pop(id)
            expiry.cancel()
