"""`restore` and `detect`, as typed."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

import facemend
from facemend.cli import main

BAR = np.s_[90:114, 88:170]  # black in `censored`


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, censored, over_eyes):
    """Runs a command line beside photo.png and mask.png; returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(censored).save("photo.png")
    Image.fromarray(over_eyes).save("mask.png")

    def run_line(line):
        monkeypatch.setattr(sys, "argv", ["facemend", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run_line


def shown(path):
    return np.asarray(ImageOps.exif_transpose(Image.open(path)))


def test_restore_writes_what_the_library_gives(run, censored):
    status, out, err = run("restore photo.png -o new/out.png --report -")
    assert status == 0
    assert "new/out.png: 1 face restored\nremoved: " in err
    assert json.loads(out)["faces"][0]["regions"]["right_eye"] > 0.9
    assert np.array_equal(shown("new/out.png"), facemend.restore(censored).image)


def test_detect_writes_a_mask_that_restore_takes_back(run, censored, over_eyes):
    assert run("detect photo.png -o found.png")[0] == 0
    found = shown("found.png") == 255
    assert found[over_eyes].all()
    assert np.array_equal(found, facemend.restore(censored).changed)
    assert run("restore photo.png -o out.png --mask found.png")[0] == 0
    assert np.array_equal(shown("out.png")[~found], censored[~found])
    assert shown("out.png")[found].mean() > 80


def test_the_empty_mask_of_a_clean_photo_is_taken_back(run, portrait):
    Image.fromarray(portrait).save("clean.jpg")
    assert run("detect clean.jpg -o found.png")[0] == 0
    status, _, err = run("restore clean.jpg -o out.jpg --mask found.png")
    assert (status, "the mask is empty" in err) == (0, True)
    assert Path("out.jpg").read_bytes() == Path("clean.jpg").read_bytes()


def test_detect_needs_no_masks_but_something_to_write(run):
    status, _, err = run("detect photo.png")
    assert (status, "--table" in err) == (2, True)
    status, out, _ = run("detect photo.png --table -")
    (row,) = csv.DictReader(out.splitlines())
    assert (status, row["file"], row["status"]) == (0, "photo.png", "occluded")
    assert json.loads(run("detect photo.png --report -")[1])["outputs"] == []
    assert sorted(path.name for path in Path().iterdir()) == ["mask.png", "photo.png"]


def test_a_printed_table_is_utf_8_whatever_the_systems_code_page(run, monkeypatch):
    Path("photo.png").rename("旅行.png")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert run("detect 旅行.png --table -")[0] == 0
    assert '"旅行.png",0,'.encode() in pipe.buffer.getvalue()


def test_what_is_left_is_named_with_the_option_that_removes_it(run, censored):
    _, out, err = run("restore photo.png -o left.png --remove spectacles --report -")
    assert np.array_equal(shown("left.png"), censored)
    assert f"found and left: {', '.join(json.loads(out)['left'])}; " in err
    advice = re.search(r"--remove \S+", err)[0]
    _, _, err = run(f"restore photo.png -o gone.png {advice}")
    assert "left" not in err
    assert shown("gone.png")[BAR].mean() > 80


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses such names")
@pytest.mark.parametrize("rest", ["-o out", "-o photo.png", "-o out --mask no{}", "-o out --no{}"])
def test_escape_codes_in_a_name_do_not_reach_the_terminal(run, rest):
    name = "\x1b[2J\x07.png"
    shutil.copy("photo.png", name)
    _, _, err = run(f"restore {name} {rest.format(name)}")
    assert err
    assert all(line.isprintable() for line in err.split("\n"))


@pytest.mark.parametrize("given", ["", "--box 82,66,92,112", "--landmarks face.pts"])
def test_masks_boxes_and_landmarks_are_in_the_upright_frame(
    run, given, portrait, censored, over_eyes, write_landmarks
):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(censored[:, :220])).save("turned.png", exif=exif)
    Image.fromarray(over_eyes[:, :220]).save("mask.png")
    truth = facemend.detect(portrait).faces[0].landmarks
    write_landmarks("face.pts", truth)
    _, out, _ = run(f"restore turned.png -o out.png --mask mask.png --report - {given}")
    error = np.abs(json.loads(out)["faces"][0]["landmarks"] - truth).mean()
    assert error < (0.1 if "pts" in given else 4)
    assert np.abs(shown("out.png")[BAR] - portrait[BAR].astype(int)).mean() < 35


def test_masks_and_landmarks_may_be_folders_of_twins(
    run, portrait, censored, over_eyes, write_landmarks
):
    Path("given").mkdir()
    Path("mask.png").rename("given/photo.png")
    points = facemend.detect(portrait).faces[0].landmarks + 2
    write_landmarks("given/photo.pts", points)
    _, out, _ = run("restore photo.png -o out --mask given --landmarks given --report -")
    assert np.allclose(json.loads(out)["faces"][0]["landmarks"], points, atol=0.1)
    assert np.array_equal(shown("out/photo.png")[~over_eyes], censored[~over_eyes])


@pytest.mark.parametrize(
    ("select", "filled"), [("all", [1, 1]), ("largest", [0, 1]), ("1", [1, 0]), ("0,1", [1, 1])]
)
def test_select_chooses_faces_by_size(run, select, filled, censored):
    pair = Image.new("RGB", (640, 384))
    pair.paste(Image.fromarray(censored))
    pair.paste(Image.fromarray(censored).resize((384, 384)), (256, 0))
    pair.save("pair.png")
    assert run(f"restore pair.png -o out.png --select {select}")[0] == 0
    changed = (shown("out.png") != shown("pair.png")).any(axis=(0, 2))
    assert [changed[:256].any(), changed[256:].any()] == filled


def test_variants_uncertainty_and_comparison_go_beside_the_output(run, censored, over_eyes):
    line = "restore photo.png -o out.png --mask mask.png --seed 4 --variants 2"
    assert run(f"{line} --uncertainty --compare")[0] == 0
    for name, seed in (("out.png", 4), ("out.variant1.png", 5), ("out.variant2.png", 6)):
        result = facemend.restore(censored, mask=over_eyes, seed=seed)
        assert np.array_equal(shown(name), result.image)
        if seed == 4:
            errors = shown("out.png.uncertainty.png") / 65535
            assert np.allclose(errors, result.uncertainty, atol=1e-4)
    before, marked, after = np.hsplit(shown("out.png.compare.jpg").astype(int), 3)
    assert np.abs(before - censored).mean() < 3
    assert np.abs(after - shown("out.png")).mean() < 3
    assert marked[BAR].mean() > 40


def test_a_reference_steers_the_fill(run, portrait, censored):
    Image.fromarray(portrait).save("clean.png")
    assert run("restore photo.png -o out.png --reference clean.png")[0] == 0
    assert np.array_equal(shown("out.png"), facemend.restore(censored, references=[portrait]).image)


def test_a_photo_with_no_face_is_copied_and_said_to_be(run):
    status, _, err = run("restore mask.png -o out.png")
    assert (status, "no face found" in err) == (0, True)
    assert Path("out.png").read_bytes() == Path("mask.png").read_bytes()


def test_a_photo_of_a_hundred_megapixels_works(run, censored):
    huge = Image.new("L", (12_000, 8_400), 128)
    huge.paste(Image.fromarray(censored).convert("L").resize((512, 512)), (11_000, 7_000))
    huge.save("huge.jpg")
    assert run("restore huge.jpg -o out.jpg --box 11164,7132,184,224")[0] == 0
    with pytest.warns(Image.DecompressionBombWarning):
        written = Image.open("out.jpg")
    assert written.size == huge.size
    assert np.asarray(written.crop((11_180, 7_180, 11_330, 7_224))).mean() > 80


def test_a_video_is_restored(run, censored):
    with av.open("clip.mp4", "w") as writer:
        stream = writer.add_stream("libx264", 30, width=256, height=256)
        for shift in range(4):
            writer.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(censored, shift, axis=1))))
        writer.mux(stream.encode())
    status, out, _ = run("restore clip.mp4 -o out.mp4 --report -")
    assert (status, json.loads(out)["frames"]) == (0, {"total": 4, "restored": 4})
    kinds = json.loads(out)["removed"]
    status, out, err = run("restore clip.mp4 -o left.mp4 --remove spectacles --report -")
    assert json.loads(out)["left"] == kinds != []
    assert "0 of 4 frames restored\nfound and left: " in err
    with av.open("out.mp4") as reader:
        fills = [frame.to_ndarray(format="rgb24")[BAR].mean() for frame in reader.decode()]
    assert len(fills) == 4
    assert min(fills) > 80


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.jpg -o out.png", "missing.jpg"),
        ("photo.png -o mask.png", "--overwrite"),
        ("photo.png -o out.txt", "extension"),
        ("photo.png -o out.mp4", "video"),
        ("photo.png -o photo.png/out.png", "cannot write"),
        ("photo.png -o out.png --mask small.png", "8 x 6 but the photo is 256 x 256"),
        ("photo.png -o out.png --remove hat", "sunglasses, spectacles"),
        ("photo.png -o out.png --report photo.png --overwrite", "would replace the input"),
        ("photo.png -o out.png --report faces.csv", "--table faces.csv"),
        ("photo.png -o out.png --report - --table -", "both be printed"),
        ("photo.png -o out.png --crops crops --crop-size 0", "size"),
        ("LONG.png -o out.png", "too long"),
        ("photo.png -o LONG.png", "too long"),
        (". -o LONG --resume --report r.jsonl --table LONG", "too long"),
        ("photo.png -o out.png --table LONG", "too long"),
        ("photo.png -o out.png --crops LONG", "too long"),
        ("photo.png -o out.png --model LONG", "does not exist"),
        ("photo.png -o out.png --model mask.png", "mask.png"),
        ("photo.png -o out.png --method magic", "fusion"),
        ("photo.png -o out.png --set magic=1", "magic"),
        ("photo.png -o out.png --set magic", "NAME=VALUE"),
        ("photo.png -o out.png --select first", "largest"),
        ("photo.png -o out.png --box 1,2,3", "X,Y,WIDTH,HEIGHT"),
        ("photo.png -o out.png --reference black.png", "reference black.png"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(run, arguments, message):
    Image.new("L", (8, 6), 255).save("small.png")
    Image.new("L", (256, 256)).save("black.png")
    before = sorted(Path().iterdir())
    status, _, err = run(f"restore {arguments}".replace("LONG", "x" * 300))
    assert status == 1
    assert err.startswith("error: ")
    assert err.count("\n") == 1
    assert message in err
    assert sorted(Path().iterdir()) == before


@pytest.mark.parametrize(
    "line",
    [
        "restore photo.png -o -",
        "detect photo.png --crops -",
        "train . -o -",
        *(f"evaluate . --{output} -" for output in ("json", "html", "export")),
    ],
)
def test_no_output_is_named_after_the_dash_that_asks_to_print_it(run, line):
    status, _, err = run(line)
    assert (status, "cannot be printed" in err, Path("-").exists()) == (2, True, False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_batch_shows_a_bar_and_its_exit_status_tells_of_a_failure(run):
    Path("bad.jpg").touch()
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "facemend", "restore", ".", "-o", "out", "--workers", "1"]
    process = subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    text = b""
    while b" files: " not in text:
        text += os.read(screen, 4096)
    assert process.wait() == 1
    os.close(screen)
    assert b"3/3" in text
    assert b"bad.jpg is empty" in text
    assert Path("out/photo.png").exists()


@pytest.mark.parametrize("command", ["", "restore", "detect"])
def test_help_has_an_example_and_says_that_the_fill_is_a_guess(run, command):
    status, out, _ = run(f"{command} --help")
    assert status == 0
    assert "guess and cannot identify anyone" in " ".join(out.split())
    assert f"facemend {command}" in out.split("Example")[1]


def test_help_and_planning_a_batch_load_nothing_heavy():
    script = (
        "import sys, facemend.batch; from facemend.cli import app;"
        "app(['restore', '--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "typer" in loaded
    assert not {"numpy", "PIL", "cv2", "numba", "rich"} & set(loaded)


def test_version(run):
    assert run("--version") == (0, f"facemend {facemend.__version__}\n", "")
