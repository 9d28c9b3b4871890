"""Finding the photos in a folder."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from facemend.errors import PhotoError
from facemend.files.formats import format_named_by


class Contents(NamedTuple):
    photos: list[Path]
    others: list[Path]  # files of other kinds, links to folders, and folders that cannot be listed


def find_photos(folder: str | os.PathLike[str], *, exclude: Iterable[Path] = ()) -> list[Path]:
    """Every photo under `folder`, by extension, in sorted order."""
    return search_folder(folder, exclude=exclude).photos


def search_folder(folder: str | os.PathLike[str], *, exclude: Iterable[Path] = ()) -> Contents:
    """What lies under `folder`, sorted, apart from what is hidden and the folders in `exclude`."""
    if not is_folder(folder):
        raise PhotoError(f"{folder} is not a folder")
    excluded = {os.path.realpath(path) for path in exclude}
    photos: list[Path] = []
    others: list[Path] = []

    def pass_over(error: OSError) -> None:
        logging.getLogger("facemend").warning("cannot list %s: %s", error.filename, error.strerror)
        others.append(Path(error.filename))

    for parent, folders, files in os.walk(folder, onerror=pass_over):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and os.path.realpath(Path(parent, name)) not in excluded
        ]
        others += filter(os.path.islink, (Path(parent, name) for name in folders))
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            (photos if format_named_by(path) else others).append(path)
    return Contents(sorted(photos), sorted(others))


def is_folder(path: object) -> bool:
    """False, and no error as from `Path.is_dir`, for a name that is too long or out of reach."""
    return isinstance(path, str | os.PathLike) and os.path.isdir(path)  # noqa: PTH112
