import errno
import os
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from facemend.errors import FacemendError
from facemend.files.atomic import write_atomically
from facemend.files.masks import write_mask
from facemend.files.photos import read_photo, write_derived, write_photo


def test_the_name_appears_only_when_the_file_is_whole(tmp_path):
    path = tmp_path / "new" / ("a" * 250)
    with write_atomically(path) as file:
        file.write(b"whole")
        assert not path.exists()
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"whole"


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), FacemendError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(raised), write_atomically(path, overwrite=True) as file:
        file.write(b"half")
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    path = tmp_path / "a"
    with pytest.raises(FacemendError, match="--overwrite"), write_atomically(path):
        path.write_bytes(b"theirs")
    assert path.read_bytes() == b"theirs"


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "a"
    path.touch(mode=0o600)
    with write_atomically(path, overwrite=True) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


NOISE = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)


def write_any(path):
    if path.suffix == ".npy":  # NumPy and Pillow go for the file's descriptor
        with write_atomically(path, overwrite=True) as file:
            np.save(file, NOISE)
    elif path.suffix == ".jpeg":
        with write_atomically(path, overwrite=True) as file:
            Image.fromarray(NOISE).save(file, "JPEG")
    else:
        pixels = NOISE[:48, :48] if path.suffix in (".avif", ".heic") else NOISE
        write_photo(path, pixels, read_photo(pixels), overwrite=True)


@pytest.mark.parametrize(
    "suffix",
    [".jpg", ".png", ".tif", ".webp", ".avif", ".heic", ".bmp", ".ppm", ".npy", ".jpeg"],
)
def test_a_disk_that_fills_in_the_first_or_last_write_costs_nothing(tmp_path, full_disk, suffix):
    path = tmp_path / f"a{suffix}"
    write_any(path)
    whole = path.read_bytes()
    for size in (1, len(whole) - 1):
        with pytest.raises(FacemendError, match=r"cannot write.*too large"), full_disk(size):
            write_any(path)
        assert list(tmp_path.iterdir()) == [path]
        assert path.read_bytes() == whole


def test_a_failed_write_counts_though_the_writer_swallows_it(tmp_path, full_disk):
    with (
        pytest.raises(FacemendError, match="too large"),
        full_disk(10),
        write_atomically(tmp_path / "a") as file,
        suppress(OSError),
    ):
        file.write(bytes(1 << 20))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("replaces", [False, True])
@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o400, 0o600), (0o777, 0o644)])
def test_an_output_is_as_private_as_its_photo(tmp_path, rgb, mode, expected, replaces):
    Image.fromarray(rgb).save(tmp_path / "a.png")
    (tmp_path / "a.png").chmod(mode)
    photo = read_photo(tmp_path / "a.png")
    copy, edited, crop, mask = outputs = [tmp_path / f"{n}.png" for n in range(4)]
    umask = os.umask(0o022)
    try:
        for path in outputs * replaces:
            path.touch()
        write_photo(copy, photo.pixels, photo, overwrite=replaces)
        write_photo(edited, 255 - photo.pixels, photo, overwrite=replaces)
        write_derived(crop, photo.pixels[:8], photo, overwrite=replaces)
        write_mask(mask, rgb[..., 0] > 99, overwrite=replaces, private_as=photo.source.stat)
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in outputs} == {expected}


def test_what_one_group_may_read_goes_to_no_other(tmp_path):
    theirs = os.stat_result((0o100640, 0, 0, 1, 0, os.getgid() + 1, 0, 0, 0, 0))
    with write_atomically(tmp_path / "a", private_as=theirs):
        pass
    written = (tmp_path / "a").stat()
    assert written.st_gid == theirs.st_gid or written.st_mode & 0o077 == 0


@pytest.mark.parametrize("name", ["a" * 300, "a" * 300 + "/b", "null\0"])
def test_an_impossible_name_is_an_error(tmp_path, name):
    with pytest.raises(FacemendError, match="cannot write"), write_atomically(tmp_path / name):
        pass


@pytest.mark.skipif(
    os.name != "posix" or os.geteuid() != 0, reason="only root replaces others' files"
)
def test_a_replaced_file_keeps_its_owner(tmp_path):
    (tmp_path / "a").touch(mode=0o600)
    os.chown(tmp_path / "a", 1234, -1)
    with write_atomically(tmp_path / "a", overwrite=True):
        pass
    assert (tmp_path / "a").stat().st_uid == 1234
