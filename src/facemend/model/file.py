"""The model file: one .npz of plain arrays, named `section.array`, with a format version."""

import dataclasses
import io
import os
import typing
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from facemend.errors import ModelError
from facemend.files.atomic import write_atomically
from facemend.files.regular import open_regular
from facemend.model.checks import check_model
from facemend.model.parts import Parts
from facemend.mrf.codebook import Codebook

AnyParts = TypeVar("AnyParts", bound=Parts)

FORMAT_VERSION = 1
_HALVED_FROM = 100_000  # a basis with more values than this is stored in float16
_PACKINGS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
# What the zip reader, NumPy and `check_model` raise on a file that is not what it should be.
_DAMAGE = ValueError, OSError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error
# Statistics hardly compress. A file that unpacks to more than this is not read into memory.
_MAX_GROWTH, _ALWAYS_FITS = 100, 64 << 20


def _flatten(record: Any, prefix: str = "") -> dict[str, NDArray]:
    if isinstance(record, Codebook):
        return {prefix + name: array for name, array in record.to_arrays().items()}
    arrays: dict[str, NDArray] = {}
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if dataclasses.is_dataclass(value):
            arrays |= _flatten(value, f"{prefix}{field.name}.")
        elif field.name == "basis" and value.size > _HALVED_FROM:
            arrays[prefix + field.name] = value.astype(np.float16)
        elif value is not None:
            arrays[prefix + field.name] = np.asarray(value)
    return arrays


def _build(kind: Any, arrays: dict[str, NDArray], prefix: str = "") -> Any:
    if kind is Codebook:
        return Codebook.from_arrays({k.removeprefix(prefix): v for k, v in arrays.items()})
    values = {}
    for field in dataclasses.fields(kind):
        name = prefix + field.name
        kinds = field.type, *typing.get_args(field.type)
        part = next(filter(dataclasses.is_dataclass, kinds), None)
        section = {k: v for k, v in arrays.items() if k.startswith(f"{name}.")}
        if part and section:
            values[field.name] = _build(part, section, f"{name}.")
        elif not part and name in arrays:
            array = arrays[name]
            array = array.astype(np.float32) if array.dtype == np.float16 else array
            values[field.name] = array if array.ndim else array.item()
        elif field.default is dataclasses.MISSING:
            raise ValueError(f"it has no '{name}'")
    return kind(**values)


def write(
    path: Path, model: Parts, *, overwrite: bool, private_as: os.stat_result | None = None
) -> None:
    # The version goes last, so that a listing cut short cannot pass for a model with no mesh.
    arrays: dict[str, Any] = {**_flatten(model), "format_version": FORMAT_VERSION}
    with write_atomically(
        path, overwrite=overwrite, error=ModelError, private_as=private_as
    ) as stream:
        np.savez(stream, **arrays)


def read(path: Path, kind: type[AnyParts]) -> AnyParts:
    stream = open_regular(path, error=ModelError)
    try:
        with stream:
            arrays = _read_arrays(stream)
        version = arrays.get("format_version")
        if version is None or version.shape or version.dtype.kind not in "iu" or version < 1:
            raise ValueError("it has no format version")
        if version > FORMAT_VERSION:
            raise ModelError(f"{path} has format version {version}: upgrade facemend to open it")
        refined = arrays.get("refined")
        if refined is None or refined.shape or refined.dtype != bool:
            raise ValueError("refined must be one boolean")
        model = _build(kind, arrays)
        check_model(model)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"{path} is damaged or not a facemend model ({cause}): copy or train it again"
        ) from error
    return model


def _read_arrays(stream: BinaryIO) -> dict[str, NDArray]:
    """Each member is read whole, which checks its CRC, before NumPy trusts its header."""
    with zipfile.ZipFile(stream) as archive:
        if any(member.compress_type not in _PACKINGS for member in archive.infolist()):
            raise ValueError("it is compressed as no .npz is")
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > _MAX_GROWTH * os.fstat(stream.fileno()).st_size + _ALWAYS_FITS:
            raise ValueError(f"it unpacks to {unpacked >> 20} MB")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(
                io.BytesIO(archive.read(name)), allow_pickle=False
            )
            for name in archive.namelist()
        }
