import pytest

from facemend.errors import PhotoError
from facemend.files.folders import find_photos, search_folder


def test_photos_are_found_at_any_depth_in_any_case(tmp_path):
    wanted = ["a.JPG", "a.png", "sub/deeper/照片.heic"]
    for name in [*wanted, "notes.txt", "._a.JPG", ".cache/b.jpg", "out/c.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    found = find_photos(tmp_path, exclude=[tmp_path / "sub" / ".." / "out"])
    assert found == [tmp_path / name for name in wanted]


def test_what_is_no_photo_is_listed_too(tmp_path):
    for name in ("a.jpg", "clip.mp4", "loop.gif", ".DS_Store"):
        (tmp_path / name).touch()
    (tmp_path / "linked").symlink_to(tmp_path)
    others = search_folder(tmp_path).others
    assert [path.name for path in others] == ["clip.mp4", "linked", "loop.gif"]


@pytest.mark.parametrize("name", ["missing", "x" * 300], ids=["missing", "too long"])
def test_a_missing_folder_is_an_error(tmp_path, name):
    with pytest.raises(PhotoError, match="not a folder"):
        find_photos(tmp_path / name)
