"""The model file: one .npz of plain arrays, named `section.array`, with a format version."""

import dataclasses
import typing
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from facemend.errors import ModelError
from facemend.files.atomic import write_atomically
from facemend.mrf.codebook import Codebook

FORMAT_VERSION = 1
_HALVED_FROM = 100_000  # a basis with more values than this is stored in float16

Record = TypeVar("Record")


def _flatten(record: Any, prefix: str = "") -> dict[str, NDArray]:
    if isinstance(record, Codebook):
        return {prefix + name: array for name, array in record.to_arrays().items()}
    arrays = {}
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if dataclasses.is_dataclass(value):
            arrays |= _flatten(value, f"{prefix}{field.name}.")
        elif field.name == "basis" and value.size > _HALVED_FROM:
            arrays[prefix + field.name] = value.astype(np.float16)
        elif value is not None:
            arrays[prefix + field.name] = np.asarray(value)
    return arrays


def _build(kind: Any, arrays: dict[str, NDArray]) -> Any:
    if kind is Codebook:
        return Codebook.from_arrays(arrays)
    values = {}
    for field in dataclasses.fields(kind):
        prefix = f"{field.name}."
        section = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
        if section:
            part = (
                field.type
                if dataclasses.is_dataclass(field.type)
                else typing.get_args(field.type)[0]
            )
            values[field.name] = _build(part, section)
        elif field.name in arrays:
            array = arrays[field.name]
            array = array.astype(np.float32) if array.dtype == np.float16 else array
            values[field.name] = array if array.ndim else array.item()
        elif field.default is dataclasses.MISSING:
            raise ValueError(f"it has no '{field.name}'")
    return kind(**values)


def write(path: Path, model: Any, *, overwrite: bool) -> None:
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, **_flatten(model)}
    with write_atomically(path, overwrite=overwrite, error=ModelError) as stream:
        np.savez(stream, **arrays)


def read(path: Path, kind: type[Record]) -> Record:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
            arrays = dict(file)
        if "format_version" not in arrays:
            raise ValueError("it has no format version")
        if (version := int(arrays["format_version"])) > FORMAT_VERSION:
            raise ModelError(f"{path} has format version {version}: upgrade facemend to open it")
        return _build(kind, arrays)
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror or error}") from error
    except (ValueError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"{path} is damaged or not a facemend model ({cause}): copy or train it again"
        ) from error
