"""Tables for the docs."""

from collections.abc import Iterable, Sequence

import numpy as np


def spread(values: Sequence[float], decimals: int) -> str:
    return f"{np.mean(values):.{decimals}f}±{np.std(values):.{decimals}f}"


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
