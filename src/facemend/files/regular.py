"""Opening a file that a user named, without waiting for ever on a pipe or a device."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from facemend.errors import FacemendError


def open_regular(
    path: str | os.PathLike[str], *, error: type[FacemendError] = FacemendError
) -> BinaryIO:
    """Open a regular file to read. Anything else, a missing file or a bad name raises `error`."""
    try:
        mode = Path(path).stat().st_mode
        if stat.S_ISREG(mode):
            return Path(path).open("rb")
    except (OSError, ValueError) as cause:  # a name with a null in it is a ValueError
        raise error(f"cannot read {path}: {getattr(cause, 'strerror', None) or cause}") from cause
    kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
    raise error(f"{path} is {kind}: give the name of a file")
