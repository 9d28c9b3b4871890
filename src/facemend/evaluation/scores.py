"""What an evaluation measured, as tables, text and JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from facemend.errors import printable
from facemend.evaluation.gallery import Gallery
from facemend.evaluation.metrics import METRICS, heading_of
from facemend.evaluation.statistics import (
    Difference,
    Score,
    Summary,
    paired_differences,
    summarise,
)

FORMAT_VERSION = 2
_DIFFERENCES_IN_TEXT = "psnr_hole", "ssim_hole"  # and the caller's own: more would not fit a line

Table = list[list[str]]  # rows of cells under a row of headings


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every score, some pictures, `notes` on how to read them, and the `run` that gave them."""

    scores: list[Score] = field(repr=False)
    gallery: Gallery = field(repr=False)
    notes: list[str]
    run: dict[str, Any] = field(repr=False)

    def summaries(self) -> list[Summary]:
        """For each occlusion and method."""
        return summarise(self.scores)

    def differences(self) -> list[Difference]:
        """For each occlusion, pair of methods and metric, with a paired confidence interval."""
        return paired_differences(self.scores)

    @cached_property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(score.method for score in self.scores))

    @cached_property
    def metrics(self) -> list[str]:
        measured = dict.fromkeys(name for score in self.scores for name in score.metrics)
        return [name for name in {**METRICS, **measured} if name in measured]

    def tables(self) -> dict[str, Table]:
        """Means and standard deviations, for each kind of occlusion."""
        headings = ["method", "n", "failed", *(heading_of(name)[0] for name in self.metrics)]
        tables: dict[str, Table] = {}
        for row in self.summaries():
            cells = (_summary_cell(row, name) for name in self.metrics)
            table = tables.setdefault(row.occlusion, [headings])
            table.append([row.method, str(row.n), str(row.failed), *cells])
        return tables

    @cached_property
    def _gaps(self) -> dict[tuple[str, str, str, str], Difference]:
        both_ways = (gap for one in self.differences() for gap in (one, one.reversed()))
        return {(gap.occlusion, gap.baseline, gap.method, gap.metric): gap for gap in both_ways}

    def table_against(self, baseline: str, occlusion: str, metrics: Sequence[str]) -> Table:
        """Each other method minus `baseline`."""
        table = [[f"minus {baseline}", *(heading_of(name)[0] for name in metrics)]]
        for method in self.methods:
            gaps = (self._gaps.get((occlusion, baseline, method, name)) for name in metrics)
            table += [[method, *map(_difference_cell, gaps)]] if method != baseline else []
        return table

    def to_text(self) -> str:
        """For a terminal: the means, and the differences from the first method."""
        shown = [n for n in self.metrics if n in _DIFFERENCES_IN_TEXT or n not in METRICS]
        lines = []
        for occlusion, table in self.tables().items():
            against = self.table_against(self.methods[0], occlusion, shown)
            lines += [printable(occlusion), *_aligned(table), "", *_aligned(against), ""]
        return "\n".join(lines + [printable(note) for note in self.notes])

    def to_json(self) -> str:
        record = {
            "format_version": FORMAT_VERSION,
            **self.run,
            "notes": self.notes,
            "summary": [asdict(row) for row in self.summaries()],
            "differences": [asdict(row) for row in self.differences()],
            "scores": [asdict(score) for score in self.scores],
        }
        # A method's options may be NumPy's numbers.
        return json.dumps(record, indent=1, allow_nan=False, default=lambda value: value.item())


def _summary_cell(row: Summary, metric: str) -> str:
    if metric not in row.mean:
        return "-"
    decimals = heading_of(metric)[1]
    return f"{row.mean[metric]:.{decimals}f}±{row.std[metric]:.{decimals}f}"


def _difference_cell(gap: Difference | None) -> str:
    if gap is None:
        return "-"
    form = f"+z.{heading_of(gap.metric)[1]}f"
    if gap.low is None or gap.high is None:
        return f"{gap.mean:{form}}"
    star = " " if gap.low <= 0 <= gap.high else "*"
    return f"{gap.mean:{form}} [{gap.low:{form}}, {gap.high:{form}}]{star}"


def _aligned(table: Table) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in table]
    first, *widths = (max(map(len, column)) for column in zip(*rows))
    padded = (["", name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in rows)
    return ["  ".join(cells).rstrip() for cells in padded]
