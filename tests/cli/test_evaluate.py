import json
import os
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import facemend
from facemend.cli import app

QUICK = "evaluate faces --model m.npz --method park --limit 2"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, lfw_crops, crop_model, crop_hole):
    monkeypatch.chdir(tmp_path)
    Path("faces").mkdir()
    for index, crop in enumerate(lfw_crops[90:94]):
        Image.fromarray(crop).save(f"faces/{index}.png")
    Image.fromarray(crop_hole).save("band.png")
    crop_model.save("m.npz")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_evaluate_gives_a_table_json_and_a_page():
    command = "evaluate faces --model m.npz --method yun-choi:solver=fast --set patch_size=2 --auto"
    command += " --occlusion eyes --limit 2 --seed 5 --json s.json --html p.html"
    table = CliRunner().invoke(app, command, catch_exceptions=False).output

    record = json.loads(Path("s.json").read_text())
    names = ["yun-choi:patch_size=2,solver=fast", "mean face", "telea", "biharmonic"]
    assert [row["method"] for row in record["summary"]] == names
    assert {score["photo"] for score in record["scores"]} == {"0.png", "2.png"}
    first = record["summary"][0]
    assert f"{first['mean']['psnr']:.2f}±{first['std']['psnr']:.2f}" in table
    assert "iou" in first["mean"] and "training set" not in table
    assert sum(gap["metric"] == "psnr" for gap in record["differences"]) == 6
    assert record["version"] == facemend.__version__
    assert (record["model"]["file"], record["model"]["faces"]) == ("m.npz", 80)
    assert (record["options"]["seed"], record["options"]["auto"]) == (5, True)
    assert record["methods"][names[0]] == vars(facemend.YunChoi(solver="fast", patch_size=2))

    page = Path("p.html").read_text("utf-8")
    assert page.count("<img") == page.count('src="data:') == 2 * 6 + 4 * 2 * 3 and "<svg" in page
    told = facemend.__version__, record["model"]["digest"], "seed=5", "PSNR rewards blur"
    assert all(text in page for text in told)


@pytest.mark.parametrize(
    "options",
    [
        "--html faces/1.png",
        "--json faces/1.pts",
        "--json faces/../m.npz",
        "--masks band.png --html band.png",
        "--json same --html same",
        "--export cases --json cases/manifest.json",
    ],
)
def test_no_report_replaces_an_input_or_another_output(options):
    before = contents()
    result = CliRunner().invoke(app, f"{QUICK} --overwrite {options}")
    assert "would replace" in str(result.exception) and contents() == before


@pytest.mark.parametrize("limit", ["first write", "last write"])
@pytest.mark.parametrize("option", ["--json", "--html", "--export", "train"])
def test_a_full_disk_is_an_error_and_damages_nothing(option, limit, lfw_crops, full_disk):
    command = f"{QUICK} --occlusion nose {option} out --overwrite"
    if option == "train":
        for index, crop in enumerate(lfw_crops[:8]):
            Image.fromarray(crop).save(f"faces/more{index}.png")
        command = "train faces --aligned -o out --overwrite"
    CliRunner().invoke(app, command, catch_exceptions=False)
    before = contents()
    largest = max(len(data) for path, data in before.items() if path.parts[0] == "out")
    # The times in a report, and so its length, differ a little from run to run.
    room = 20 if limit == "first write" else int(0.95 * largest)
    with full_disk(room):
        result = CliRunner().invoke(app, command)
    assert isinstance(result.exception, facemend.FacemendError)
    assert "cannot write out" in str(result.exception) and contents() == before
    assert ("hole PSNR" in result.output) == (option in ("--json", "--html"))


def test_escape_codes_in_names_stay_text(caplog):
    Path("faces/\x1b[2J.png").write_text("no photo")
    Path("band.png").rename("\x1b[31m.png")
    command = [*QUICK.split(), "--masks", "\x1b[31m.png", "--html", "p.html"]
    output = CliRunner().invoke(app, command, catch_exceptions=False, color=True).output
    assert "\\x1b[31m" in output and "\\x1b[2J" in caplog.messages[0]
    assert "\x1b" not in output + caplog.messages[0] + Path("p.html").read_text("utf-8")


@pytest.mark.parametrize("option", ["--json", "--export", "--cases", "--masks", "--outputs"])
def test_a_name_too_long_gives_a_message(option):
    result = CliRunner().invoke(app, f"evaluate faces --method park {option} {'n' * 300}")
    assert isinstance(result.exception, facemend.FacemendError)


@pytest.mark.parametrize("name", ["band.png", "cases/manifest.json"])
def test_a_named_pipe_is_refused(name):
    Path("cases").mkdir()
    Path(name).unlink(missing_ok=True)
    os.mkfifo(name)
    options = "--cases cases" if "manifest" in name else "--masks band.png"
    result = CliRunner().invoke(app, f"evaluate faces --model m.npz --method park {options}")
    assert isinstance(result.exception, facemend.FacemendError)
