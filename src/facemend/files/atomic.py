"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from facemend.errors import FacemendError

_PARTIAL = ".facemend-{}.partial"


@contextmanager
def write_atomically(
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    error: type[FacemendError] = FacemendError,
) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the name `path` once the block ends without an exception.

    Missing folders are made. An existing file, a full disk and the like raise `error`.
    """
    path = Path(path)
    partial = path.with_name(_PARTIAL.format(os.urandom(8).hex())) if path.name else path
    try:
        check_free(path, overwrite=overwrite, error=error)
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb+") as file:
            yield file
            if path.exists():
                check_free(path, overwrite=overwrite, error=error)
                shutil.copymode(path, partial)
                # The old contents are about to go, so the new ones must outlive a power cut.
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as cause:
        raise error(f"cannot write {path}: {cause.strerror or cause}") from cause
    finally:
        with suppress(OSError):
            partial.unlink()


def check_free(path: Path, *, overwrite: bool, error: type[FacemendError] = FacemendError) -> None:
    """Raise `error` unless a file may be written at `path`."""
    if not path.exists():
        return
    if not path.is_file():
        raise error(f"{path} is a folder or a device: give the name of a file")
    if not overwrite:
        raise error(f"{path} exists: choose another name, or pass --overwrite (overwrite=True)")


def remove_partials(folder: Path) -> None:
    """Delete what killed processes left half-written in `folder`."""
    for partial in folder.glob(_PARTIAL.format("*")):
        partial.unlink(missing_ok=True)
