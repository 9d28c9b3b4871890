"""The photos that one run times. Each kind is made when it is first needed.

One photo of each kind is restored at once, to load and compile before any call is timed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from numpy.typing import NDArray

import facemend
from benchmarks import cases, scenes
from benchmarks.timing import Effort


@dataclass(frozen=True)
class Workload:
    folders: Sequence[Path]
    effort: Effort
    aligned: Path | None = None  # faces for the patch MRF

    @cached_property
    def sets(self) -> list[cases.Faces]:
        """The smallest faces first."""
        sets = cases.face_sets(self.folders, self.effort.n_faces)
        for faces in sets:
            facemend.restore(faces.cases[-1].covered)
        return sets

    @cached_property
    def scenes(self) -> list[tuple[NDArray, NDArray]]:
        """The largest faces in 12-megapixel scenes, with their masks."""
        some = self.sets[-1].cases[: self.effort.n_scenes]
        made = [scenes.cluttered(case, seed) for seed, case in enumerate(some)]
        facemend.restore(made[-1][0])
        return cases.to_fill("scenes", made, [photo for photo, _ in made])
