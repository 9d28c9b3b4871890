import runpy
import sys
from pathlib import Path

from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples" / "clean_faces.py"


def test_the_example_keeps_the_crops_of_faces_in_view(save, started, monkeypatch, capsys):
    save("photos/ann/1.jpg", "clean")
    save("photos/ann/2.jpg", "covered")
    save("photos/wall.jpg", "faceless")
    Path("photos/bad.jpg").touch()
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), "photos", "out"])
    for _ in range(2):
        runpy.run_path(str(EXAMPLE), run_name="__main__")
        assert "kept 1 of 2 faces" in capsys.readouterr().out
    assert sorted(started) == ["1.jpg", "2.jpg", "bad.jpg", "bad.jpg", "wall.jpg"]
    (crop,) = Path("out/kept").rglob("*.png")
    assert crop == Path("out/kept/ann/1.jpg.face0.png")
    with Image.open(crop) as picture:
        assert picture.size == (112, 112)
