"""The page, served by the real command and driven in Chromium."""

import http.client
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from facemend.cli import app

PATIENCE = 180  # seconds; the first restoration may have to compile
NOTES = "#notes [role=status]"
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=PATIENCE * 1000)


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    temp: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def files(self):
        """The names of what it keeps on disk, less the empty tmp files that Gradio leaves."""
        names = [name for _, _, names in os.walk(self.temp) for name in names]
        return [name for name in names if not name.startswith("tmp")]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", offline])


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    temp = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Left to itself, Gradio would obey this one and serve the folder.
    environment = os.environ | {"TMPDIR": str(temp), "GRADIO_ALLOWED_PATHS": str(Path.cwd())}
    command = [sys.executable, Path(__file__).with_name("guarded.py"), "serve", f"--port={port}"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process, port, temp)
            assert server.url in process.stdout.readline()
            yield server
        finally:
            process.kill()


@contextmanager
def open_page(browser, server, screen):
    """Fails if the page asks for anything from elsewhere, or one of its scripts throws."""
    outside, thrown = [], []
    with browser.new_context(**screen) as context:
        context.set_default_timeout(PATIENCE * 1000)
        elsewhere = re.compile(f"^(?!{re.escape(server.url)})")
        context.route(elsewhere, lambda route: (outside.append(route.request.url), route.abort()))
        page = context.new_page()
        page.on("pageerror", lambda error: thrown.append(error))
        page.goto(server.url)
        yield page
    assert outside == []
    assert thrown == []


@contextmanager
def rerun(page):
    """Waits until what is done in the block has brought a new result to the page."""
    picture = page.locator("#editor image")
    before = picture.get_attribute("href") if picture.count() else None
    yield
    expect(picture).to_have_attribute("href", re.compile(f"^(?!{re.escape(before or '$')})."))


def upload(page, path, where="#photo"):
    page.locator(f"{where} input[type=file]").set_input_files(path)


def on_screen(page, x, y):
    svg = page.locator("#editor svg")
    svg.scroll_into_view_if_needed()
    script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = svg.evaluate(script, [x, y])
    return point["x"], point["y"]


def drag(page, tool, start, end):
    page.get_by_label(tool).check()
    with rerun(page):
        page.mouse.move(*on_screen(page, *start))
        page.mouse.down()
        page.mouse.move(*on_screen(page, *end), steps=3)
        page.mouse.up()


def choose(page, label):
    with rerun(page):
        page.get_by_label(label, exact=True).click()


def press(page, name):
    with rerun(page):
        page.get_by_role("button", name=name).click()


def download(page, what):
    with page.expect_download() as started:
        page.get_by_text(f"Download {what}").click()
    return started.value


def photo_bytes(page):
    return download(page, "photo").path().read_bytes()


def mask_pixels(page):
    return np.asarray(Image.open(download(page, "mask").path())) > 0


def written_by_cli(photo, *options):
    out = photo.with_stem("out")
    arguments = ["restore", photo, "-o", out, "--overwrite", *options]
    assert CliRunner().invoke(app, [str(argument) for argument in arguments]).exit_code == 0
    return out.read_bytes()


def saved(pixels, path):
    Image.fromarray(pixels).save(path)
    return path


def photograph(page, name):
    if folder := os.environ.get("FACEMEND_SCREENSHOTS"):
        page.wait_for_function("[...document.images].every((image) => image.complete)")
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_restore_correct_and_download(browser, server, phone_photo, portrait, tmp_path):
    with open_page(browser, server, DESKTOP) as page:
        notes = page.locator(NOTES)
        expect(page.get_by_text("statistical guess and cannot identify anyone")).to_be_visible()
        with rerun(page):
            upload(page, phone_photo)
        expect(notes).to_contain_text(f"{phone_photo.name}, 1536 x 768")
        expect(notes).to_contain_text(re.compile(r"Face 0: \d+% hidden, and filled"))
        expect(page.locator("#editor rect")).to_have_count(1)
        expect(page.locator("#slider img")).to_have_count(2)
        assert phone_photo.name not in server.files()
        assert download(page, "photo").suggested_filename == f"{phone_photo.stem}-restored.JPG"
        preview = page.request.get(page.locator("#slider img").first.evaluate("img => img.src"))
        assert preview.headers["cache-control"] == "no-store"
        automatic = photo_bytes(page)
        assert automatic == written_by_cli(phone_photo)
        photograph(page, "desktop")

        choose(page, "2")
        assert automatic != photo_bytes(page) == written_by_cli(phone_photo, "--seed", 2)
        choose(page, "Likeliest")

        reference = saved(portrait, tmp_path / "reference.png")
        with rerun(page):
            upload(page, reference, "#references")
        expect(notes).to_contain_text("guided by reference.png")
        guided = written_by_cli(phone_photo, "--reference", reference)
        assert automatic != photo_bytes(page) == guided
        press(page, "Remove references")

        choose(page, "Show uncertainty")
        expect(notes).to_contain_text("Uncertainty runs from")
        assert photo_bytes(page) == automatic

        found = mask_pixels(page)
        drag(page, "Brush", (630, 440), (720, 440))
        choose(page, "Close-up")
        drag(page, "Eraser", (570, 270), (570, 330))
        corrected = mask_pixels(page)
        brushed, erased = np.s_[410:470, 600:750], np.s_[235:365, 535:605]
        assert (found[440, 675], found[300, 570]) == (False, True)
        assert (corrected[440, 675], corrected[300, 570]) == (True, False)
        differs = corrected != found
        differs[brushed] = differs[erased] = False
        assert not differs.any()
        mask = saved(corrected, tmp_path / "mask.png")
        assert photo_bytes(page) == written_by_cli(phone_photo, "--mask", mask)
        photograph(page, "corrected")

        press(page, "Undo stroke")
        assert mask_pixels(page)[[440, 300], [675, 570]].all()
        press(page, "Reset mask")
        assert photo_bytes(page) == automatic

    deadline = time.monotonic() + PATIENCE
    while server.files() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert server.files() == [], "closing the tab deletes its results"


def test_a_phone_chooses_a_face_and_a_method(browser, server, pair, tmp_path):
    photo = saved(pair, tmp_path / "pair.png")
    with open_page(browser, server, PHONE) as page:
        with rerun(page):
            upload(page, photo)
        expect(page.locator("#editor rect")).to_have_count(2)
        choose(page, "Face 1")
        assert photo_bytes(page) == written_by_cli(photo, "--select", 1)
        photograph(page, "phone")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

        choose(page, "tu-lien")
        assert photo_bytes(page) == written_by_cli(photo, "--select", 1, "--method", "tu-lien")
        choose(page, "Show uncertainty")
        expect(page.locator("#notes")).to_contain_text("Only fusion")

        assert not mask_pixels(page)[118, 384]
        with rerun(page):
            page.touchscreen.tap(*on_screen(page, 384, 118))
        assert mask_pixels(page)[118, 384]


def png_header(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    size = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", size) + chunk(b"IDAT", b"")


def test_unusable_files_get_a_plain_message(browser, server, censored, tmp_path):
    (tmp_path / "&lt _notes_.jpg").write_text("no photo")
    (tmp_path / "wall.png").write_bytes(png_header(20_000, 20_000))
    saved(np.full((200, 200), 128, np.uint8), tmp_path / "fog.png")
    with (tmp_path / "<u>heavy.tif").open("wb") as sparse:
        sparse.truncate(10**9 + 1)
    with open_page(browser, server, DESKTOP) as page:
        with rerun(page):
            upload(page, saved(censored, tmp_path / "photo.png"))
        for name, message in {
            "&lt _notes_.jpg": r"^&lt _notes_\.jpg is not a readable",
            "wall.png": r"^wall\.png has more than 200 megapixels",
            "<u>heavy.tif": r"^<u>heavy\.tif is larger than 1 GB",
            "fog.png": r"^No face found in fog\.png",
        }.items():
            upload(page, tmp_path / name)
            expect(page.locator(NOTES)).to_have_text(re.compile(message))
            expect(page.get_by_text("Download photo")).to_be_hidden()
            assert server.files() == []
        photograph(page, "refused")


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/", "localhost", 200),
        ("/", "rebound.invalid", 400),
        (f"/gradio_api/file={Path('pyproject.toml').resolve().as_posix()}", "localhost", 403),
    ],
    ids=["the page", "under another name", "a file of the user's"],
)
def test_what_the_server_answers(server, path, host, status):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", path, headers={"Host": host})
    assert connection.getresponse().status == status
    connection.close()


def test_stopping_the_server_deletes_everything(browser, server, censored, tmp_path):
    """This ends the server that the others share, so it comes last."""
    with open_page(browser, server, DESKTOP) as page:
        with rerun(page):
            upload(page, saved(censored, tmp_path / "photo.png"))
        assert "photo-restored.png" in server.files()
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0
    assert list(server.temp.iterdir()) == []
