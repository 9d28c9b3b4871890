"""Writing a file so that it appears whole or not at all."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from facemend.errors import FacemendError

_PARTIAL = ".facemend-{}.partial"
_OWNER = 0o600
_ANYONE = 0o666  # less the umask
_staging: ContextVar[tuple[str, dict[Path, Path]] | None] = ContextVar("staging", default=None)


class _WatchedFile(io.FileIO):
    """A file that sees every write, since encoders overlook short ones and swallow errors."""

    failure: OSError | None = None

    def fileno(self) -> int:
        """Given the descriptor, Pillow and NumPy would write to it behind this object's back."""
        raise io.UnsupportedOperation("fileno")

    def descriptor(self) -> int:
        return super().fileno()

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            raise


@contextmanager
def write_atomically(
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    error: type[FacemendError] = FacemendError,
    private_as: os.stat_result | None = None,
) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the name `path` once the block ends and all is written.

    Missing folders are made. An existing file, a full disk and the like raise `error`. Nobody may
    read the file who could not read the one that it replaces, or the input `private_as`.
    """
    path = Path(path)
    check_free(path, overwrite=overwrite, error=error)
    prefix, staged = _staging.get() or ("", None)
    partial = path.with_name(_PARTIAL.format(prefix + os.urandom(8).hex()))
    raw = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replaced = path.stat() if path.exists() else None
        raw = _create(partial, replaced, private_as)
        with io.BufferedRandom(raw) as file:
            yield file
            file.flush()
            if raw.failure:
                raise raw.failure
            if replaced:  # the old contents are about to go, so the new must outlive a power cut
                os.fsync(raw.descriptor())
        if staged is None:
            publish(partial, path, overwrite=overwrite, error=error)
        else:
            staged[path] = partial
    except Exception as raised:
        cause = (raw and raw.failure) or raised
        if not isinstance(cause, OSError):
            raise
        raise error(f"cannot write {path}: {cause.strerror or cause}") from raised
    finally:
        if not staged or staged.get(path) != partial:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def staging(tag: str) -> Iterator[dict[Path, Path]]:
    """Within the block, finished files keep their temporary names, which carry `tag`.

    Yields those names by path, for the caller to `publish`. An exception deletes the files.
    """
    staged: dict[Path, Path] = {}
    token = _staging.set((f"{tag}.", staged))
    try:
        yield staged
    except BaseException:
        for partial in staged.values():
            partial.unlink(missing_ok=True)
        raise
    finally:
        _staging.reset(token)


def publish(
    partial: Path, path: Path, *, overwrite: bool, error: type[FacemendError] = FacemendError
) -> None:
    """Give a finished file its name. Without `overwrite`, one of two racing writers is refused."""
    if not overwrite:
        with suppress(OSError):  # the name is taken, or the file system has no links
            path.hardlink_to(partial)
            partial.unlink()
            return
    check_free(path, overwrite=overwrite, error=error)
    partial.replace(path)


def check_free(path: Path, *, overwrite: bool, error: type[FacemendError] = FacemendError) -> None:
    """Raise `error` unless a file may be written at `path`."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    except (OSError, ValueError) as cause:  # a name with a null in it is a ValueError
        raise error(f"cannot write {path}: {getattr(cause, 'strerror', None) or cause}") from cause
    if not stat.S_ISREG(mode):
        raise error(f"{path} is a folder or a device: give the name of a file")
    if not overwrite:
        raise error(f"{path} exists: choose another name, or pass --overwrite (overwrite=True)")


def find_partials(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """The temporary files in `folder`, each with its tag if it was staged."""
    for partial in folder.glob(_PARTIAL.format("*")):
        yield partial, partial.stem.partition("-")[2].rpartition(".")[0] or None


def _create(
    path: Path, replaced: os.stat_result | None, source: os.stat_result | None
) -> _WatchedFile:
    """A new file that is private from its first byte."""
    mode = stat.S_IMODE(replaced.st_mode) if replaced else _ANYONE
    if source:
        mode &= source.st_mode | stat.S_IRWXU
    file = _WatchedFile(path, "xb+", opener=lambda name, flags: os.open(name, flags, mode | _OWNER))
    if os.name == "posix" and (model := replaced or source):
        if replaced:
            with suppress(OSError):  # only root can, and would otherwise lock the owner out
                os.fchown(file.descriptor(), replaced.st_uid, -1)
        with suppress(OSError):  # FAT and some network drives have no permissions
            _set_access(file.descriptor(), mode if replaced else None, model)
    return file


def _set_access(descriptor: int, exact_mode: int | None, model: os.stat_result) -> None:
    """Where the group may do more than others, it must be `model`'s group."""
    created = os.fstat(descriptor)
    mode = stat.S_IMODE(created.st_mode) if exact_mode is None else exact_mode
    group_only = mode & stat.S_IRWXG & ~(model.st_mode << 3)
    if group_only and created.st_gid != model.st_gid:
        try:
            os.fchown(descriptor, -1, model.st_gid)
        except OSError:
            mode &= ~group_only
    os.fchmod(descriptor, mode)
