"""The server's routes. Slow work runs in threads, so that one request holds up no other."""

import io
import json
import mimetypes
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from facemend.errors import FacemendError
from facemend.files.photos import Photo, encode_photo, read_photo
from facemend.geometry import regions
from facemend.methods import METHODS
from facemend.model.model import Model
from facemend.web import previews, wording
from facemend.web.editor import Editor, Patch
from facemend.web.edits import Edit, parse_box
from facemend.web.guard import own_page_only
from facemend.web.store import ForgottenError, Store

MAX_UPLOAD_BYTES = 10**9  # an uncompressed 16-bit photo of 160 megapixels fits
_MAX_QUESTION_BYTES = 10**8  # millions of a stroke's points
_ASSETS = Path(__file__).with_name("assets")

T = TypeVar("T")


def build_app(model: Model) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text
    app = Starlette(
        routes=[
            Route("/setup", _setup),
            Route("/photos/{id}", _open, methods=["PUT"]),
            Route("/photos/{id}", _forget, methods=["DELETE"]),
            Route("/photos/{id}/view", _view, methods=["POST"]),
            Route("/photos/{id}/faces/{index:int}", _preview, methods=["POST"]),
            Route("/photos/{id}/photo", _download_photo, methods=["POST"]),
            Route("/photos/{id}/mask", _download_mask, methods=["POST"]),
            Mount("/", StaticFiles(directory=_ASSETS, html=True)),
        ],
        exception_handlers=dict.fromkeys([HTTPException, ForgottenError, Exception], _problem),
    )
    app.state.model, app.state.store = model, Store()
    return own_page_only(app)


async def _setup(request: Request) -> Response:
    return JSONResponse(
        {
            "methods": list(METHODS),
            "maxBytes": MAX_UPLOAD_BYTES,
            "tooLarge": wording.TOO_LARGE,
            "legend": wording.LEGEND,
            "noUncertainty": wording.NO_UNCERTAINTY,
        }
    )


async def _open(request: Request) -> Response:
    name, model = request.query_params.get("name") or "photo", request.app.state.model
    file = await _body(request, MAX_UPLOAD_BYTES, f"{name} {wording.TOO_LARGE}")
    file.name = name
    editor = await _work(name, lambda: Editor(name, read_photo(file), model))
    if not await request.is_disconnected():  # or nobody would ask for it to be forgotten
        request.app.state.store.keep(request.path_params["id"], editor)
    height, width = editor.photo.pixels.shape[:2]
    boxes = [dict(zip(("x", "y", "width", "height"), face.box)) for face in editor.faces]
    return JSONResponse(
        {"width": width, "height": height, "boxes": boxes, "downloads": _download_names(name)}
    )


async def _forget(request: Request) -> Response:
    request.app.state.store.forget(request.path_params["id"])
    return Response(status_code=204)


async def _view(request: Request) -> Response:
    box, side = await _question(request, lambda sent: (parse_box(sent["box"]), int(sent["side"])))
    editor = _editor(request)
    if not editor.photo.pixels[box].size:
        raise HTTPException(400, wording.NOT_UNDERSTOOD)
    picture = await _work(editor.name, lambda: previews.view(editor.photo, box, side))
    return Response(picture, media_type="image/jpeg")


async def _preview(request: Request) -> Response:
    edit = await _question(request, Edit.parse)
    editor, index = _editor(request), request.path_params["index"]
    references = _references(request, edit)
    if index >= len(editor.faces):
        raise HTTPException(400, wording.NOT_UNDERSTOOD)

    def preview() -> dict[str, Any]:
        outcome = editor.outcome(index, edit, references)
        found = editor.detection(edit.method).faces[index]
        return {
            "note": wording.note(edit, outcome, editor.model),
            "kinds": {} if found.status == "skipped" else wording.kinds(found),
            "automatic": found.removed,
            "patch": outcome.patch and previews.layers(editor.photo, outcome.patch),
        }

    return JSONResponse(await _work(editor.name, preview))


async def _download_photo(request: Request) -> Response:
    editor, patches = await _patches(request)
    # Under its own name, whatever that is, a photo keeps its format.
    return await _download(editor, lambda: (editor.name, editor.image(patches), editor.photo))


async def _download_mask(request: Request) -> Response:
    editor, patches = await _patches(request)
    mask = await _work(editor.name, lambda: regions.levels(editor.mask(patches)))
    return await _download(editor, lambda: ("mask.png", mask, Photo(mask)))


async def _download(editor: Editor, contents: Callable[[], tuple[str, Any, Photo]]) -> Response:
    data, dropped = await _work(editor.name, lambda: encode_photo(*contents()))
    headers = {"x-dropped": json.dumps(dropped)}
    return Response(data, media_type="application/octet-stream", headers=headers)


def _download_names(name: str) -> dict[str, str]:
    path = PurePath(name)
    return {"photo": f"{path.stem}-restored{path.suffix}", "mask": f"{path.stem}-mask.png"}


async def _patches(request: Request) -> tuple[Editor, list[Patch | None]]:
    """The patch of every face, for the edits in the request."""
    edits = await _question(request, lambda sent: [Edit.parse(each) for each in sent])
    editor = _editor(request)
    if len(edits) != len(editor.faces):
        raise HTTPException(400, wording.NOT_UNDERSTOOD)
    calls = [(index, edit, _references(request, edit)) for index, edit in enumerate(edits)]
    return editor, await _work(editor.name, lambda: [editor.outcome(*c).patch for c in calls])


def _editor(request: Request) -> Editor:
    return request.app.state.store.use(request.path_params["id"])


def _references(request: Request, edit: Edit) -> list[Editor]:
    return [request.app.state.store.use(id) for id in edit.references]


async def _body(request: Request, limit: int, too_large: str) -> io.BytesIO:
    if int(request.headers.get("content-length", 0)) > limit:
        raise HTTPException(413, too_large)
    body = io.BytesIO()
    with suppress(ClientDisconnect):
        async for chunk in request.stream():
            if body.tell() + len(chunk) > limit:
                raise HTTPException(413, too_large)
            body.write(chunk)
        return body
    raise HTTPException(400, wording.NOT_UNDERSTOOD)  # which nobody is left to read


async def _question(request: Request, parse: Callable[[Any], T]) -> T:
    body = await _body(request, _MAX_QUESTION_BYTES, wording.NOT_UNDERSTOOD)
    try:
        return parse(json.loads(body.getvalue()))
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise HTTPException(400, wording.NOT_UNDERSTOOD) from error


async def _work(name: str, work: Callable[[], T]) -> T:
    """Do `work`, on the photo called `name`, in a thread."""
    try:
        return await run_in_threadpool(work)
    except FacemendError as error:
        raise HTTPException(422, wording.advice(error, name)) from error
    except MemoryError as error:
        raise HTTPException(422, wording.OUT_OF_MEMORY) from error


async def _problem(request: Request, error: Exception) -> Response:
    match error:
        case ForgottenError():
            return JSONResponse({"problem": wording.FAULT, "forgotten": error.id}, 410)
        case HTTPException():
            return JSONResponse({"problem": error.detail}, error.status_code)
    return JSONResponse({"problem": wording.FAULT}, 500)
