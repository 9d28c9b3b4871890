"""Time facemend and each peer in turn, and print the ratios as Markdown."""

import argparse
from pathlib import Path

from benchmarks import batch, mrf, restore, stages
from benchmarks.markdown import print_table
from benchmarks.timing import EFFORTS, Row
from benchmarks.workload import Workload
from facemend import FacemendError

HEADINGS = "Work", "Against", "Runs", "Ours (ms)", "Theirs (ms)", "Theirs / ours"
ROWS = {
    "faces": restore.faces,
    "scenes": restore.scenes,
    "folder": batch.folder,
    "patches": mrf.patch_rows,
    "ising": mrf.ising_rows,
    "options": restore.options,
    "outputs": batch.outputs,
    "scaling": restore.scaling,
    "start": batch.start,
}
TABLES = {"stages": stages.print_stages, "memory": batch.print_memory}
USUAL = [*ROWS, "stages"]


def _cells(row: Row) -> list[object]:
    return [*row[:3], f"{row.our_ms:.1f}", f"{row.peer_ms:.1f}", f"{row.peer_ms / row.our_ms:.2f}"]


def run(work: Workload, parts: list[str]) -> None:
    if compared := [ROWS[part] for part in parts if part in ROWS]:
        print_table(HEADINGS, (_cells(row) for rows in compared for row in rows(work)), n_text=2)
    for part in filter(TABLES.__contains__, parts):
        print()
        TABLES[part](work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("data", nargs="*", type=Path, help="folders of clean photos, not the bundled samples")
    add(
        "--only", nargs="+", choices=[*ROWS, *TABLES], default=USUAL, help="default: all but memory"
    )
    add("--effort", choices=EFFORTS, default="short", help="default: short, about four minutes")
    add("--aligned", type=Path, metavar="DIR", help="64 x 64 faces in DIR/train and DIR/test")
    given = parser.parse_args()
    try:
        run(Workload(given.data, EFFORTS[given.effort], given.aligned), given.only)
    except FacemendError as error:
        parser.error(str(error))
