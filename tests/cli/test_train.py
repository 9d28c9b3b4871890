from PIL import Image
from typer.testing import CliRunner

from facemend import Model
from facemend.cli import app
from facemend.errors import ModelError


def test_train_shows_progress_says_what_it_keeps_and_overwrites_nothing(tmp_path, lfw_crops):
    for index, crop in enumerate(lfw_crops[:12]):
        Image.fromarray(crop).save(tmp_path / f"{index}.png")
    command = ["train", str(tmp_path), "-o", str(tmp_path / "m.npz"), "--aligned"]
    output = CliRunner().invoke(app, command, catch_exceptions=False).output
    assert "12 of 12" in output and "holds the faces themselves" in output
    assert Model.load(tmp_path / "m.npz").size == (25, 23)
    again = CliRunner().invoke(app, command)
    assert isinstance(again.exception, ModelError) and "12 of 12" not in again.output
