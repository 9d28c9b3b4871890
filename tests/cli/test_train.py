import pytest
from PIL import Image
from typer.testing import CliRunner

from facemend import Model
from facemend.cli import app
from facemend.errors import ModelError


def test_train_shows_progress_says_what_it_keeps_and_overwrites_nothing(tmp_path, lfw_crops):
    for index, crop in enumerate(lfw_crops[:12]):
        Image.fromarray(crop).save(tmp_path / f"{index}.png")
    command = ["train", str(tmp_path), "-o", str(tmp_path / "m.npz"), "--aligned"]
    (tmp_path / "5.png").chmod(0o600)
    output = CliRunner().invoke(app, command, catch_exceptions=False).output
    assert (tmp_path / "m.npz").stat().st_mode == (tmp_path / "5.png").stat().st_mode
    assert "12 of 12" in output and "holds the faces themselves" in output
    assert Model.load(tmp_path / "m.npz").size == (25, 23)
    again = CliRunner().invoke(app, command)
    assert isinstance(again.exception, ModelError) and "12 of 12" not in again.output


@pytest.mark.parametrize("name", ["3.png", "3.pts", "link"])
def test_the_model_never_replaces_an_input(tmp_path, lfw_crops, name):
    for index, crop in enumerate(lfw_crops[:12]):
        Image.fromarray(crop).save(tmp_path / f"{index}.png")
    (tmp_path / "3.pts").write_text("points")
    (tmp_path / "link").symlink_to("3.png")
    before = (tmp_path / name).read_bytes()
    command = ["train", str(tmp_path), "-o", str(tmp_path / name), "--aligned", "--overwrite"]
    assert "the model would replace" in str(CliRunner().invoke(app, command).exception)
    assert (tmp_path / name).read_bytes() == before


def test_escape_codes_in_names_stay_text(tmp_path, lfw_crops, caplog):
    for index, crop in enumerate([*lfw_crops[:12], lfw_crops[0]]):
        Image.fromarray(crop).save(tmp_path / f"\x1b[2J{index}.png")
    command = ["train", str(tmp_path), "-o", str(tmp_path / "\x1b[2J.npz"), "--aligned"]
    output = CliRunner().invoke(app, command, catch_exceptions=False, color=True).output
    assert "\\x1b[2J.npz: a model of 12 faces" in output
    assert "\\x1b[2J12.png: it shows the same" in caplog.messages[0]
    assert "\x1b" not in output + "".join(caplog.messages)
