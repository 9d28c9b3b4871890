"""The ways to name or hand over a photo, a mask or landmarks."""

import io
import os
from functools import partial

import numpy as np
import pytest
from PIL import Image

from facemend.errors import LandmarkError, MaskError, PhotoError
from facemend.files.landmarks import read_landmarks
from facemend.files.masks import read_mask
from facemend.files.photos import read_photo, write_photo


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        if self.values is None:
            raise TypeError("it is on a GPU")
        return self.values


class Download:
    """Can be read once, and nothing else."""

    def __init__(self, data):
        self.read = io.BytesIO(data).read


def forms(path, pixels):
    data, just_written = path.read_bytes(), io.BytesIO()
    just_written.write(data)
    yield from (data, bytearray(data), memoryview(data), just_written, Download(data))
    yield Tensor(pixels)
    with path.open("rb") as file:
        yield file
        assert not file.closed


def test_a_photo_may_be_bytes_a_file_or_a_tensor(tmp_path, rgb):
    Image.fromarray(rgb).save(tmp_path / "a.png")
    for source in forms(tmp_path / "a.png", rgb):
        assert np.array_equal(read_photo(source).pixels, rgb)


def test_so_may_a_mask(tmp_path):
    hole = np.eye(8, dtype=bool)
    Image.fromarray(hole).save(tmp_path / "a.png")
    for source in forms(tmp_path / "a.png", hole):
        assert np.array_equal(read_mask(source, hole.shape), hole)


def test_bytes_are_saved_as_their_file_would_be(tmp_path, rgb):
    Image.fromarray(rgb).save(tmp_path / "a.jpg", comment="hello")
    for name, source in (
        ("b.jpg", tmp_path / "a.jpg"),
        ("c.jpg", (tmp_path / "a.jpg").read_bytes()),
    ):
        write_photo(tmp_path / name, rgb // 2, read_photo(source))
    assert (tmp_path / "b.jpg").read_bytes() == (tmp_path / "c.jpg").read_bytes()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "empty"),
        (b"<html>", "not a readable"),
        (io.StringIO("text"), '"rb"'),
        (Tensor(None), "Tensor.*GPU"),
    ],
)
def test_what_cannot_be_read_is_explained(source, message):
    with pytest.raises(PhotoError, match=message):
        read_photo(source)


@pytest.mark.parametrize(
    ("read", "error"),
    [
        (read_photo, PhotoError),
        (partial(read_mask, shape=(8, 8)), MaskError),
        (read_landmarks, LandmarkError),
    ],
)
def test_pipes_devices_and_impossible_names_are_refused_at_once(tmp_path, read, error):
    os.mkfifo(tmp_path / "pipe")
    for name, message in (
        (tmp_path / "pipe", "a pipe"),
        (os.devnull, "a device"),
        (tmp_path, "a folder"),
        (tmp_path / ("a" * 300), "too long"),
        ("a\0", "null"),
    ):
        with pytest.raises(error, match=message):
            read(name)
