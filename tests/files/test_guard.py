from pathlib import Path

import pytest

from facemend.errors import OptionError
from facemend.files.guard import Guard


@pytest.mark.parametrize("hard_linked", [False, True])
def test_a_file_is_known_under_each_of_its_names(tmp_path, monkeypatch, hard_linked):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/a.jpg").touch()
    Path("folder").symlink_to("in")
    Path("link.jpg").symlink_to("in/a.jpg")
    Path("other.jpg").hardlink_to("in/a.jpg") if hard_linked else Path("other.jpg").touch()
    guard = Guard()
    guard.protect("the input", [Path("in/a.jpg"), Path("in/later.jpg")])
    for name in ("in/../in/a.jpg", "folder/a.jpg", "link.jpg", "folder/later.jpg"):
        for path in (Path(name), Path(name).absolute()):
            with pytest.raises(OptionError, match="the report would replace the input"):
                guard.check(path, "the report")
    for name in ("other.jpg", "in/b.jpg", "x" * 300):
        guard.check(Path(name), "the report")
