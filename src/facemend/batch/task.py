"""What is done to every file of a batch."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from facemend.files.formats import is_video


@dataclass(frozen=True, eq=False)
class Task:
    """`options` are keywords of `restore` or `detect`; `settings` are the method's, as text."""

    command: Literal["restore", "detect"]
    options: Mapping[str, Any]
    settings: Mapping[str, str]
    variants: int = 0
    uncertainty: bool = False
    compare: bool = False
    overwrite: bool = False
    # Shared by the copies that reach other processes, so that each loads the model only once.
    identity: bytes = field(default_factory=lambda: os.urandom(16))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and other.identity == self.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def outputs(self, output: Path) -> dict[str, Path]:
        """Every file written for one input, by its role, given the main one."""
        paths = {"main": output}
        if is_video(output):
            return paths
        for number in range(1, self.variants + 1):
            paths[f"variant{number}"] = output.with_stem(f"{output.stem}.variant{number}")
        if self.uncertainty:
            paths["uncertainty"] = output.with_name(f"{output.name}.uncertainty.png")
        if self.compare:
            paths["compare"] = output.with_name(f"{output.name}.compare.jpg")
        return paths
