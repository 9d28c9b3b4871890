"""The page's controls, and what each of them does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr
import numpy as np

from facemend.errors import FacemendError
from facemend.methods import METHODS
from facemend.model.model import Model
from facemend.web.outcome import Outcome, write_outcome
from facemend.web.strokes import Stroke
from facemend.web.visit import Choices, Upload, Visit

MAX_UPLOAD_BYTES = 10**9  # an uncompressed 16-bit photo of 160 megapixels fits

_ASSETS = Path(__file__).with_name("assets")
CSS = (_ASSETS / "page.css").read_text()
THEME = gr.themes.Base(
    primary_hue="pink", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
)

_HEADING = """<h1>facemend</h1><p>Finds what hides a face and fills it in. <strong>The fill is a
statistical guess and cannot identify anyone.</strong> Your photos stay on this computer.</p>"""
_ALL_FACES = -1
_N_VARIANTS = 4
# Every event waits in one queue, so that strokes arrive in order and none lands during a run.
_IN_TURN: dict[str, Any] = {
    "concurrency_id": "page",
    "concurrency_limit": 1,
    "api_visibility": "undocumented",
    "show_progress": "hidden",
}

Updates = dict[Any, Any]  # by component


def build_page(model: Model, folder: Path) -> gr.Blocks:
    """Results are written under `folder`, which must be Gradio's own, or it would copy them."""
    with gr.Blocks(title="facemend", analytics_enabled=False) as blocks:
        gr.HTML(_HEADING)
        page = _Page(model, folder)
        page.connect()
        blocks.unload(page.close_tab)
    return blocks


@dataclass
class _Tab:
    """An open browser tab: its photo, the files on offer to it, and messages yet to be shown."""

    visit: Visit | None = None
    files: TemporaryDirectory | None = None
    problems: list[str] = field(default_factory=list)

    def offer(self, files: TemporaryDirectory | None) -> None:
        if self.files:
            self.files.cleanup()
        self.files = files


class _Page:
    def __init__(self, model: Model, folder: Path) -> None:
        self.model, self.folder = model, folder
        # Not `gr.State`, which would hold a closed tab's photo for another hour.
        self.tabs: dict[str | None, _Tab] = {}

        self.photo = gr.File(label="Photo", elem_id="photo", elem_classes="drop")
        with gr.Row(visible=False) as pictures:
            with gr.Column(min_width=300):
                self._add_editor()
            with gr.Column(min_width=300):
                self._add_result()
        # Below the editor, which a note that comes or goes would otherwise move under the brush.
        self.notes = gr.HTML(
            html_template='<div role="status">${value}</div>',
            js_on_load=(_ASSETS / "oversize.js").read_text(),
            max_bytes=MAX_UPLOAD_BYTES,
            elem_id="notes",
        )
        with gr.Column(visible=False) as choices:
            self._add_choices()
        self.workbench = pictures, choices

    def _add_editor(self) -> None:
        self.editor = gr.HTML(
            html_template=(_ASSETS / "editor.html").read_text(),
            js_on_load=(_ASSETS / "editor.js").read_text(),
            apply_default_css=False,
            elem_id="editor",
        )
        with gr.Row():
            self.undo = gr.Button("Undo stroke", min_width=100)
            self.reset = gr.Button("Reset mask", min_width=100)

    def _add_result(self) -> None:
        with gr.Row(elem_id="viewing"):
            self.zoomed = gr.Checkbox(True, label="Close-up", container=False, min_width=100)
            self.uncertainty = gr.Checkbox(label="Show uncertainty", container=False)
        self.slider = gr.ImageSlider(
            label="Before and after", interactive=False, buttons=[], elem_id="slider"
        )
        with gr.Row():
            self.downloads = (
                gr.DownloadButton("Download photo", variant="primary", min_width=100),
                gr.DownloadButton("Download mask", min_width=100),
            )

    def _add_choices(self) -> None:
        variants = [("Likeliest", 0), *((str(n), n) for n in range(1, _N_VARIANTS + 1))]
        with gr.Row():
            self.face = gr.Radio(_face_choices(0), value=_ALL_FACES, label="Face", min_width=260)
            self.method = gr.Radio(
                list(METHODS), value=Choices.method, label="Method", min_width=260
            )
            self.variant = gr.Radio(variants, value=0, label="Variant", min_width=260)
        self.references = gr.File(
            label="References: clean photos of the same person",
            file_count="multiple",
            elem_id="references",
            elem_classes="drop",
        )
        self.forget = gr.Button("Remove references", interactive=False)

    def connect(self) -> None:
        controls: list[Any] = [self.method, self.face, self.variant, self.zoomed, self.uncertainty]
        shown = [
            *self.workbench,
            self.notes,
            self.editor,
            self.slider,
            self.forget,
            *self.downloads,
        ]
        show = _IN_TURN | {
            "fn": self.show,
            "inputs": controls,
            "outputs": shown,
            "trigger_mode": "always_last",
            "show_progress": "minimal",
            "show_progress_on": self.slider,
        }
        gr.on([control.input for control in controls], **show)
        visibly: dict[str, Any] = _IN_TURN | {"show_progress": "full"}
        opened = [self.photo, self.face, self.variant]
        for change in (
            self.photo.upload(self.open, self.photo, opened, **visibly),
            self.references.upload(self.refer, self.references, self.references, **_IN_TURN),
            self.notes.oversize(self.refuse, **_IN_TURN),
            self.forget.click(self.forget_references, **_IN_TURN),
            self.editor.stroke(self.draw, trigger_mode="multiple", **_IN_TURN),
            self.undo.click(self.undo_stroke, self.face, trigger_mode="multiple", **_IN_TURN),
            self.reset.click(self.reset_mask, self.face, **_IN_TURN),
        ):
            change.then(**show)

    def _tab(self, request: gr.Request) -> _Tab:
        return self.tabs.setdefault(request.session_hash, _Tab())

    def _take(self, path: str, tab: _Tab) -> Upload | None:
        try:
            return Upload.take(Path(path), self.model)
        except FacemendError as error:
            tab.problems.append(str(error))
            return None

    def open(self, path: str, request: gr.Request) -> Updates:
        tab = self._tab(request)
        upload = self._take(path, tab)
        tab.visit = Visit(self.model, upload) if upload else None
        faces = _face_choices(len(upload.faces) if upload else 0)
        return {
            self.photo: None,
            self.face: gr.update(choices=faces, value=_ALL_FACES),
            self.variant: 0,
        }

    def refer(self, paths: list[str], request: gr.Request) -> None:
        tab = self._tab(request)
        uploads = [upload for path in dict.fromkeys(paths) if (upload := self._take(path, tab))]
        if tab.visit:
            tab.visit.references += uploads

    def refuse(self, file: gr.EventData, request: gr.Request) -> None:
        limit = f"{MAX_UPLOAD_BYTES / 1e9:g} GB"
        self._tab(request).problems.append(
            f"{file.name} is larger than {limit}: scale it down, or use facemend restore."
        )

    def forget_references(self, request: gr.Request) -> None:
        if visit := self._tab(request).visit:
            visit.references.clear()

    def draw(self, drawn: gr.EventData, request: gr.Request) -> None:
        if visit := self._tab(request).visit:
            visit.strokes.append(Stroke(np.array(drawn.points, float), drawn.width, drawn.erases))

    def undo_stroke(self, face: int, request: gr.Request) -> None:
        if visit := self._tab(request).visit:
            visit.undo(_chosen(face))

    def reset_mask(self, face: int, request: gr.Request) -> None:
        if visit := self._tab(request).visit:
            visit.reset(_chosen(face))

    def close_tab(self, request: gr.Request) -> None:
        self.tabs.pop(request.session_hash, _Tab()).offer(None)

    def show(
        self,
        method: str,
        face: int,
        variant: int,
        zoomed: bool,
        uncertainty: bool,
        request: gr.Request,
    ) -> Updates:
        tab = self._tab(request)
        visit, problems, tab.problems = tab.visit, tab.problems, []
        layout = {part: gr.update(visible=visit is not None) for part in self.workbench}
        if visit is None:
            tab.offer(None)
            return {**layout, self.notes: _as_html(problems, [])}
        files = TemporaryDirectory(dir=self.folder)
        choices = Choices(method, _chosen(face), variant)
        outcome = write_outcome(
            Path(files.name), visit, choices, zoomed=zoomed, uncertainty=uncertainty
        )
        tab.offer(files)
        return {
            **layout,
            self.notes: _as_html(problems, [_title(visit), *outcome.notes]),
            self.editor: _scene(visit, outcome),
            self.slider: (outcome.before, outcome.after),
            self.forget: gr.update(interactive=bool(visit.references)),
        } | {
            button: gr.update(value=path and str(path), interactive=bool(path))
            for button, path in zip(self.downloads, outcome.downloads or (None, None))
        }


def _face_choices(n_faces: int) -> list[tuple[str, int]]:
    return [("All", _ALL_FACES), *((f"Face {index}", index) for index in range(n_faces))]


def _chosen(face: int) -> int | None:
    return None if face == _ALL_FACES else face


def _title(visit: Visit) -> str:
    height, width = visit.upload.photo.pixels.shape[:2]
    names = ", ".join(reference.name for reference in visit.references)
    return f"{visit.upload.name}, {width} x {height}" + (f", guided by {names}" if names else "")


def _as_html(problems: Sequence[str], notes: Sequence[str]) -> str:
    lines = [f'<p class="problem">{escape(problem)}</p>' for problem in problems]
    return "".join(lines + [f"<p>{escape(note)}</p>" for note in notes])


def _scene(visit: Visit, outcome: Outcome) -> dict[str, Any]:
    """What editor.js draws. `view` and `boxes` are x, y, width, height in the full-size photo."""
    rows, columns = outcome.view
    return {
        "picture": gr.FileData(path=str(outcome.tinted)).model_dump(),
        "view": [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start],
        "boxes": [face.box for face in visit.upload.faces],
    }
