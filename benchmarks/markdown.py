"""Tables for the docs."""

from collections.abc import Iterable, Sequence

import numpy as np


def spread(values: Sequence[float], decimals: int) -> str:
    return f"{np.mean(values):.{decimals}f}±{np.std(values):.{decimals}f}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], n_text: int = 1) -> None:
    """Each row is printed when it is ready. After `n_text` columns come numbers."""
    print("| " + " | ".join(headings) + " |")
    print("|" + "---|" * n_text + "--:|" * (len(headings) - n_text))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
