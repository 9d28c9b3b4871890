"""An evaluation as one HTML page that needs no other file."""

import base64
import html
import io
from collections.abc import Iterator

from numpy.typing import NDArray
from PIL import Image

from facemend.errors import printable
from facemend.evaluation.gallery import Strip
from facemend.evaluation.plot import time_against_area
from facemend.evaluation.scores import Evaluation, Table

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>facemend evaluation</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em auto; max-width: 100em; padding: 0 1em; }
h2, h3, h4, li, dd, summary { overflow-wrap: anywhere; }
h2 { border-top: 2px solid #888; margin-top: 1.5em; padding-top: .5em; }
h4 { margin: 1em 0 .3em; }
dl { display: grid; gap: .2em 1em; grid-template-columns: max-content 1fr; }
dt { font-weight: bold; }
dd { margin: 0; }
summary { cursor: pointer; }
details table { font-size: 13px; }
.wide { margin-bottom: .5em; overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { border-bottom: 1px solid #ddd; padding: .25em .7em; text-align: right; }
th:first-child, td:first-child { text-align: left; }
.strips { display: flex; flex-wrap: wrap; gap: .5em 1.5em; }
.strip { display: flex; flex-wrap: wrap; gap: 4px; }
.strips p { contain: inline-size; font-size: 13px; margin: 0; overflow-wrap: anywhere; }
figure { margin: 0; width: min-content; }
figcaption { font-size: 12px; overflow-wrap: anywhere; text-align: center; }
img { display: block; }
svg { max-width: 820px; }
</style>
<h1>facemend evaluation</h1>
<p>Every fill is a statistical guess and cannot identify anyone.</p>
"""


def to_html(evaluation: Evaluation) -> str:
    parts = [_HEAD, "<ul>", *(_tag("li", note) for note in evaluation.notes), "</ul><dl>"]
    parts += [_tag("dt", key) + _tag("dd", _plain(value)) for key, value in evaluation.run.items()]
    parts.append("</dl>")
    for occlusion, table in evaluation.tables().items():
        parts += [_tag("h2", occlusion), _table(table), *_differences(evaluation, occlusion)]
        parts += ["<h3>First cases</h3>", _strips(evaluation.gallery.first[occlusion])]
        parts.append("<h3>Worst cases, by PSNR in the hole</h3>")
        for method in evaluation.methods:
            worst = evaluation.gallery.worst[occlusion, method]
            parts += [_tag("h4", method), _strips([strip for _, strip in worst])]
    parts += ["<h2>Time against occluded area</h2>", time_against_area(evaluation.scores)]
    return "\n".join([*parts, "</html>\n"])


def _differences(evaluation: Evaluation, occlusion: str) -> Iterator[str]:
    yield "<h3>Paired differences</h3>"
    for index, baseline in enumerate(evaluation.methods):
        table = evaluation.table_against(baseline, occlusion, evaluation.metrics)
        summary = _tag("summary", f"Against {baseline}")
        yield f"<details{'' if index else ' open'}>{summary}{_table(table)}</details>"


def _plain(value: object) -> str:
    """A setting, without the parts that were not given."""
    if isinstance(value, dict):
        given = ((key, _plain(part)) for key, part in value.items() if part not in (None, {}))
        return ", ".join(
            f"{key} ({text})" if isinstance(value[key], dict | list) else f"{key}={text}"
            for key, text in given
        )
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _escape(text: str) -> str:
    return html.escape(printable(text))


def _tag(name: str, text: str) -> str:
    return f"<{name}>{_escape(text)}</{name}>"


def _row(cell: str, texts: list[str]) -> str:
    return f"<tr>{''.join(_tag(cell, text) for text in texts)}</tr>"


def _table(table: Table) -> str:
    headings, *rows = table
    body = "".join(_row("td", row) for row in rows)
    return f'<div class="wide"><table>{_row("th", headings)}{body}</table></div>'


def _strips(strips: list[Strip]) -> str:
    return f'<div class="strips">{"".join(map(_strip, strips))}</div>'


def _strip(strip: Strip) -> str:
    figures = (
        f'<figure><img alt="{_escape(name)}" src="{_inline(rgb)}">'
        f"{_tag('figcaption', name)}</figure>"
        for name, rgb in strip.pictures
    )
    return f'<div>{_tag("p", strip.photo)}<div class="strip">{"".join(figures)}</div></div>'


def _inline(rgb: NDArray) -> str:
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, "JPEG", quality=92)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
