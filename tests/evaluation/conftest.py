import pytest
from PIL import Image


@pytest.fixture
def folder(tmp_path, lfw_crops):
    """One training face of `crop_model`, and two others."""
    (tmp_path / "in").mkdir()
    for name, index in (("a", 0), ("b", 90), ("c&lt;[red]", 91)):
        Image.fromarray(lfw_crops[index]).save(tmp_path / "in" / f"{name}.png")
    return tmp_path / "in"
