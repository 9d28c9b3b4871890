"""What an evaluation measured, and its summary as text and JSON."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np
from numpy.typing import NDArray

from facemend.evaluation.metrics import METRICS

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Score:
    """One method on one occluded photo. It has `metrics`, or else the `error` that stopped it."""

    photo: str
    occlusion: str
    method: str
    hidden_pixels: int
    in_training: bool
    metrics: dict[str, float]
    error: str | None = None


@dataclass(frozen=True)
class Summary:
    """One method on one kind of occlusion, over the `n` photos on which it gave a result."""

    occlusion: str
    method: str
    n: int
    failed: int
    mean: dict[str, float]
    std: dict[str, float]

    def cell(self, metric: str) -> str:
        if metric not in self.mean:
            return "-"
        decimals = METRICS[metric][1]
        return f"{self.mean[metric]:.{decimals}f}±{self.std[metric]:.{decimals}f}"


@dataclass(frozen=True, eq=False)
class Strip:
    """Small RGB pictures of one case, by caption."""

    photo: str
    occlusion: str
    pictures: dict[str, NDArray]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every score, some pictures, and `notes` on how to read them."""

    scores: list[Score] = field(repr=False)
    strips: list[Strip] = field(repr=False)
    notes: list[str]

    def summaries(self) -> list[Summary]:
        groups: dict[tuple[str, str], list[Score]] = {}
        for score in self.scores:
            groups.setdefault((score.occlusion, score.method), []).append(score)
        return [_summarise(*key, scores) for key, scores in groups.items()]

    def tables(self) -> dict[str, list[list[str]]]:
        """For each kind of occlusion, rows of cells under a row of headings."""
        summaries = self.summaries()
        shown = [name for name in METRICS if any(name in row.mean for row in summaries)]
        headings = ["method", "n", *(METRICS[name][0] for name in shown)]
        tables: dict[str, list[list[str]]] = {}
        for row in summaries:
            cells = [row.method, str(row.n), *map(row.cell, shown)]
            tables.setdefault(row.occlusion, [headings]).append(cells)
        return tables

    def to_text(self) -> str:
        """Means and standard deviations, for a terminal."""
        lines = []
        for occlusion, table in self.tables().items():
            rows = [[printable(cell) for cell in row] for row in table]
            first, *widths = (max(map(len, column)) for column in zip(*rows))
            lines.append(printable(occlusion))
            for name, *cells in rows:
                lines.append("  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]))
            lines.append("")
        return "\n".join(lines + [printable(note) for note in self.notes])

    def to_json(self) -> str:
        record = {
            "format_version": FORMAT_VERSION,
            "notes": self.notes,
            "summary": [asdict(row) for row in self.summaries()],
            "scores": [asdict(score) for score in self.scores],
        }
        return json.dumps(record, indent=1, allow_nan=False)


def printable(text: str) -> str:
    """A file's name may hold control codes, or bytes that are no character."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _summarise(occlusion: str, method: str, scores: list[Score]) -> Summary:
    columns = {name: [s.metrics[name] for s in scores if name in s.metrics] for name in METRICS}
    mean, std = (
        {name: float(statistic(values)) for name, values in columns.items() if values}
        for statistic in (np.mean, np.std)
    )
    failed = sum(score.error is not None for score in scores)
    return Summary(occlusion, method, len(scores) - failed, failed, mean, std)
