"""An evaluation as one HTML page that needs no other file."""

import base64
import html
import io

from numpy.typing import NDArray
from PIL import Image

from facemend.evaluation.plot import time_against_area
from facemend.evaluation.scores import Evaluation, Strip, printable

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>facemend evaluation</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em auto; max-width: 100em; padding: 0 1em; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { border-bottom: 1px solid #ddd; padding: .25em .7em; text-align: right; }
th:first-child, td:first-child { text-align: left; }
h3 { font-size: 1em; margin: 1em 0 .3em; overflow-wrap: anywhere; }
.strip { display: flex; flex-wrap: wrap; gap: 4px; }
figure { margin: 0; width: min-content; }
figcaption { font-size: 12px; overflow-wrap: anywhere; text-align: center; }
img { display: block; }
svg { max-width: 820px; }
</style>
<h1>facemend evaluation</h1>
<p>Every fill is a statistical guess and cannot identify anyone.</p>
"""


def to_html(evaluation: Evaluation) -> str:
    parts = [_HEAD, "<ul>", *(_tag("li", note) for note in evaluation.notes), "</ul>"]
    for occlusion, (headings, *rows) in evaluation.tables().items():
        parts += [_tag("h2", occlusion), '<div class="wide"><table>', _row("th", headings)]
        parts += [*(_row("td", row) for row in rows), "</table></div>"]
        parts += [_strip(strip) for strip in evaluation.strips if strip.occlusion == occlusion]
    parts += ["<h2>Time against occluded area</h2>", time_against_area(evaluation.scores)]
    return "\n".join([*parts, "</html>\n"])


def _escape(text: str) -> str:
    return html.escape(printable(text))


def _tag(name: str, text: str) -> str:
    return f"<{name}>{_escape(text)}</{name}>"


def _row(cell: str, texts: list[str]) -> str:
    return f"<tr>{''.join(_tag(cell, text) for text in texts)}</tr>"


def _strip(strip: Strip) -> str:
    figures = (
        f'<figure><img alt="{_escape(name)}" src="{_inline(rgb)}">'
        f"{_tag('figcaption', name)}</figure>"
        for name, rgb in strip.pictures.items()
    )
    return f'{_tag("h3", strip.photo)}<div class="strip">{"".join(figures)}</div>'


def _inline(rgb: NDArray) -> str:
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, "JPEG", quality=92)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
