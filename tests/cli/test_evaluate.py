import json

from PIL import Image
from typer.testing import CliRunner

from facemend.cli import app


def test_evaluate_gives_a_table_json_and_a_page(tmp_path, monkeypatch, lfw_crops, crop_model):
    monkeypatch.chdir(tmp_path)
    for index, crop in enumerate(lfw_crops[90:94]):
        Image.fromarray(crop).save(f"{index}.png")
    crop_model.save("m.npz")
    command = "evaluate . --model m.npz --method yun-choi:solver=fast --set patch_size=2 --auto"
    command += " --occlusion eyes --limit 2 --json s.json --html p.html"
    table = CliRunner().invoke(app, command, catch_exceptions=False).output

    record = json.loads((tmp_path / "s.json").read_text())
    names = ["yun-choi:patch_size=2,solver=fast", "mean face", "telea", "biharmonic"]
    assert [row["method"] for row in record["summary"]] == names
    assert {score["photo"] for score in record["scores"]} == {"0.png", "2.png"}
    first = record["summary"][0]
    assert f"{first['mean']['psnr']:.2f}±{first['std']['psnr']:.2f}" in table
    assert "iou" in first["mean"] and "training set" not in table
    page = (tmp_path / "p.html").read_text("utf-8")
    assert page.count("<img") == page.count('src="data:') == 12 and "<svg" in page
