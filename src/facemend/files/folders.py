"""Finding the photos in a folder."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from facemend.errors import PhotoError
from facemend.files.formats import format_named_by


def find_photos(folder: str | os.PathLike[str], *, exclude: Iterable[Path] = ()) -> list[Path]:
    """Every photo under `folder`, by extension, in sorted order.

    Hidden files and folders, links to folders and the subfolders in `exclude` are passed over.
    """
    if not Path(folder).is_dir():
        raise PhotoError(f"{folder} is not a folder")
    excluded = {path.resolve() for path in exclude}
    photos: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=_warn_unreadable):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and Path(parent, name).resolve() not in excluded
        ]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        photos += filter(format_named_by, paths)
    return sorted(photos)


def _warn_unreadable(error: OSError) -> None:
    logging.getLogger("facemend").warning("cannot list %s: %s", error.filename, error.strerror)
