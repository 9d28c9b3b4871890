import runpy
from pathlib import Path

import numpy as np
from PIL import Image

DEMO = Path(__file__).parents[1] / "examples" / "demo.py"


def test_the_demo_fills_each_face_of_the_readme_and_leaves_the_rest(tmp_path):
    demo = runpy.run_path(str(DEMO))
    demo["main"](tmp_path / "demo.png")
    with Image.open(tmp_path / "demo.png") as picture:
        photos = [np.array(picture.crop(demo["place"](index))) for index in range(8)]
    for before, after in ((0, 4), (1, 5), (2, 6), (2, 7)):
        assert 0.05 < (photos[before] != photos[after]).any(2).mean() < 0.5
    assert (photos[6] != photos[7]).any()
