"""Runs the examples of the manual and of the docstrings, and follows the manual's links."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import facemend

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE = Path(facemend.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if b">>> " in path.read_bytes()
]


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def folder(tmp_path, portrait, portraits, censored, over_eyes, write_landmarks):
    """The files that the examples name."""
    for name in ("photos", "faces", "crops"):
        (tmp_path / name).mkdir()
    for name in ("photo.jpg", "photos/a.jpg", "photos/b.png"):
        Image.fromarray(censored).save(tmp_path / name, quality=95)
    Image.fromarray(portrait).save(tmp_path / "clean.jpg", quality=95)
    Image.fromarray(over_eyes).save(tmp_path / "mask.png")
    points, rng = facemend.detect(portrait).faces[0].landmarks, np.random.default_rng(0)
    write_landmarks(tmp_path / "photo.pts", points)
    for index, face in enumerate(map(Image.fromarray, portraits)):
        face.save(tmp_path / f"faces/{index}.jpg")
        write_landmarks(tmp_path / f"faces/{index}.pts", points + rng.normal(0, 0.5, points.shape))
        crop = face.crop((80, 75, 176, 171)).resize((64, 64)).convert("L")
        crop.save(tmp_path / f"crops/{index}.png")
    with av.open(str(tmp_path / "clip.mp4"), "w") as clip:
        stream = clip.add_stream("h264", rate=25, width=256, height=256)
        for frame in [*(av.VideoFrame.from_ndarray(censored.copy()) for _ in range(4)), None]:
            clip.mux(stream.encode(frame))
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in examples(page):
        (folder / "example").write_text(code)
        command = ["sh", "-e", "example"] if language == "sh" else [sys.executable, "example"]
        done = subprocess.run(
            command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_docstrings_examples_run(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
