import errno

import pytest

from facemend.errors import FacemendError
from facemend.files.atomic import write_atomically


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
