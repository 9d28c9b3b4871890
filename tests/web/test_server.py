"""The command, and what the server answers to requests that its page would never make."""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import facemend
from facemend import errors
from facemend.cli import app
from facemend.files.photos import read_photo
from facemend.web import server as serving
from facemend.web import store, wording
from facemend.web.editor import Editor
from facemend.web.edits import Edit

EDIT = {
    "method": "fusion",
    "remove": None,
    "variant": 0,
    "references": [],
    "strokes": [],
    "restoring": True,
}
EVERYWHERE = {"x": 0, "y": 0, "width": 320, "height": 200}
DOT = {"points": [[80, 130]], "width": 9, "erases": False, "within": EVERYWHERE}


def ask(port, method, path, body=None, **headers):
    body = body if isinstance(body, bytes | None) else json.dumps(body)
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        return response


def test_the_command_calls_nobody_writes_nothing_and_stops_cleanly(pair, tmp_path):
    command = [sys.executable, Path(__file__).with_name("guarded.py"), "serve", "--open"]
    environment = os.environ | {"TMPDIR": str(tmp_path), "BROWSER": "echo opened %s"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())[1])
            assert process.stdout.readline() == f"opened http://127.0.0.1:{port}/\n"
            assert ask(port, "PUT", "/photos/a?name=a.png", pair.path.read_bytes()).status == 200
            assert ask(port, "POST", "/photos/a/photo", [EDIT, EDIT]).body.startswith(b"\x89PNG")
            assert [path for path in tmp_path.rglob("*") if path.stat().st_size] == []
            process.terminate()
            assert process.wait(300) == 0
        finally:
            process.kill()


def test_without_the_extra_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "starlette", None)
    assert 'pip install ".[web]"' in str(CliRunner().invoke(app, ["serve"]).exception)


def test_a_port_in_use_is_passed_over_unless_it_was_asked_for(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = CliRunner().invoke(app, ["serve", "--port", str(port)]).exception
        assert str(error) == f"cannot listen on port {port}: choose another with --port"
        monkeypatch.setattr(serving, "USUAL_PORTS", [port, 0])
        with serving._listen(None) as listener:
            assert listener.getsockname()[1] != port


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 204),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 204),
        ({"Host": "rebound.invalid", "Origin": "http://rebound.invalid"}, 403),
        ({"Host": "localhost.rebound.invalid"}, 403),
        ({"Origin": "https://elsewhere.invalid"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_is_answered(server, headers, status):
    assert ask(server.port, "DELETE", "/photos/a", **headers).status == status


def test_nothing_is_cached_or_framed_and_only_the_assets_are_served(server):
    page = ask(server.port, "GET", "/")
    assert page.getheader("cache-control") == "no-store"
    assert "frame-ancestors 'none'" in page.getheader("content-security-policy")
    assert ask(server.port, "GET", "/../app.py").status == 404


def test_an_upload_over_the_limit_is_refused_unread(server):
    length = {"Content-Length": str(10**9 + 1)}
    refusal = ask(server.port, "PUT", "/photos/a?name=a.tif", b"", **length)
    assert json.loads(refusal.body)["problem"].startswith("a.tif is larger than 1 GB")


@pytest.mark.parametrize(
    ("path", "question", "status"),
    [
        ("faces/0", EDIT | {"strokes": [DOT]}, 200),
        ("faces/0", b"{", 400),
        ("faces/0", {}, 400),
        ("faces/2", EDIT, 400),
        ("faces/0", EDIT | {"strokes": [DOT | {"points": []}]}, 400),
        ("faces/0", EDIT | {"strokes": [DOT | {"width": float("nan")}]}, 400),
        ("faces/0", EDIT | {"method": "magic"}, 422),
        ("faces/0", EDIT | {"references": ["unsent"]}, 410),
        ("photo", [EDIT], 400),
        ("view", {"box": EVERYWHERE | {"x": 999}, "side": 99}, 400),
    ],
)
def test_a_bad_request_is_refused_in_words(server, pair, path, question, status):
    if ask(server.port, "POST", "/photos/b/faces/0", EDIT).status == 410:
        ask(server.port, "PUT", "/photos/b", pair.path.read_bytes())
    answer = ask(server.port, "POST", f"/photos/b/{path}", question)
    assert answer.status == status
    assert ("problem" in json.loads(answer.body)) == (status != 200)


def test_a_model_of_aligned_crops_takes_strokes_and_references(crop_model, lfw_crops):
    crop, reference = (Editor("crop", read_photo(lfw_crops[n]), crop_model) for n in (90, 91))
    edit = Edit.parse(EDIT | {"strokes": [DOT | {"points": [[11, 8]], "width": 4}]})
    outcome = crop.outcome(0, edit, [reference])
    mask = crop.mask([outcome.patch])
    assert mask[8, 11]
    expected = facemend.restore(crop.photo, mask=mask, model=crop_model, references=[lfw_crops[91]])
    assert np.abs(crop.image([outcome.patch]) - expected.image.astype(int)).max() <= 1
    assert wording.note(edit, outcome, crop_model) == "Filled as you corrected it."


def test_a_photo_that_nobody_uses_is_forgotten(server, pair, monkeypatch):
    monkeypatch.setattr(store, "IDLE_SECONDS", 0.0)
    assert ask(server.port, "PUT", "/photos/c", pair.path.read_bytes()).status == 200
    deadline = time.monotonic() + 60
    while ask(server.port, "POST", "/photos/c/faces/9", EDIT).status != 410:
        assert time.monotonic() < deadline


@pytest.mark.parametrize(
    "kind",
    [errors.NoFaceError, errors.MaskWithoutFaceError, errors.MaskError, errors.LandmarkError],
)
def test_advice_goes_by_an_error_s_type_and_not_its_words(kind):
    advice = wording.advice(kind("pass --box"), "a.jpg")
    assert advice == wording.advice(kind("other words"), "a.jpg")
    assert "--" not in advice
