"""Time against occluded area, as SVG."""

from html import escape
from itertools import cycle

import numpy as np

from facemend.errors import printable
from facemend.evaluation.statistics import Score

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 820, 380, 64, 560, 16, 330
_N_BINS = 8
# Okabe and Ito's colours, which stay apart for colour-blind readers; then the same, dashed.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_STYLES = [(colour, dashes) for dashes in ("none", "6 4") for colour in _COLOURS]


def time_against_area(scores: list[Score]) -> str:
    """A line for each method, through its median time in each band of areas."""
    timed = [score for score in scores if "ms" in score.metrics]
    areas = np.array([score.hidden_pixels for score in timed])
    decades = np.log10([max(score.metrics["ms"], 1e-3) for score in timed])
    methods = np.array([score.method for score in timed])
    low, high = int(np.floor(decades.min())), int(np.floor(decades.max())) + 1
    unit = 10 ** max(int(np.log10(areas.max())) - 1, 0)
    step = unit * int(np.ceil(areas.max() / (5 * unit)))

    def x(area: float) -> float:
        return round(float(_LEFT + (_RIGHT - _LEFT) * area / (5 * step)), 1)

    def y(decade: float) -> float:
        return round(float(_BOTTOM - (_BOTTOM - _TOP) * (decade - low) / (high - low)), 1)

    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>']
    for decade in range(low, high + 1):
        parts.append(f'<path d="M{_LEFT} {y(decade)}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(_text(_LEFT - 8, y(decade) + 4, f"{10.0**decade:g} ms", "end"))
    parts += [_text(x(n * step), _BOTTOM + 20, f"{n * step:,}", "middle") for n in range(6)]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, "hidden pixels", "middle"))
    bands = _N_BINS * (areas - areas.min()) // (np.ptp(areas) + 1)
    for row, (method, (colour, dashes)) in enumerate(zip(dict.fromkeys(methods), cycle(_STYLES))):
        groups = [(methods == method) & (bands == band) for band in range(_N_BINS)]
        points = [(x(areas[g].mean()), y(np.median(decades[g]))) for g in groups if g.any()]
        line, level = " ".join(f"{a} {b}" for a, b in points), _TOP + 10 + 20 * row
        style = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts.append(f'<path d="M{line} M{_RIGHT + 20} {level}h24" {style}/>')
        parts += [f'<circle cx="{a}" cy="{b}" r="3" fill="{colour}"/>' for a, b in points]
        parts.append(_text(_RIGHT + 52, level + 4, str(method), "start"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        'font-family="sans-serif" font-size="13"><title>Time against occluded area</title>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(printable(text))}</text>'
