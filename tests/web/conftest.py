"""One server in this process, one Chromium, and a `Tab` that works the page as a person does."""

import io
import os
import socket
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import cv2
import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import facemend
from facemend.web.app import build_app

PATIENCE = 120_000  # milliseconds: the first fill may have to compile, on a busy machine
DESKTOP = {"viewport": {"width": 1100, "height": 760}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=PATIENCE)


class Server:
    port = 0

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        app = build_app(facemend.Model.bundled())
        self.uvicorn = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None))
        self.thread = Thread(target=self.uvicorn.run, args=[[listener]], daemon=True)
        self.thread.start()

    def stop(self):
        self.uvicorn.should_exit = True
        self.thread.join()


class Tab:
    """Points are x, y in the photo's own pixels."""

    def __init__(self, page):
        self.page = page
        self.note = page.locator("#note")
        self.problems = page.locator("#problems .problem")

    def load(self, url):
        self.page.goto(url)
        expect(self.page.locator("body.ready")).to_be_attached()

    def settle(self):
        expect(self.page.locator("#opening")).to_be_hidden()
        expect(self.page.locator("#stage")).to_have_attribute("aria-busy", "false")

    def open(self, *files, into="#photo-files"):
        self.page.set_input_files(into, files)
        self.settle()

    def refer(self, *files):
        self.open(*files, into="#reference-files")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def radio(self, name):
        return self.page.get_by_role("radio", name=name, exact=True)

    def tick(self, name):
        return self.page.get_by_role("checkbox", name=name)

    def choose(self, face):
        """Choose a face from the list, and look at the whole photo."""
        self.radio(f"Face {face}").click()
        self.button("Whole photo").click()

    @property
    def picture(self):
        return self.page.locator(".picture:visible").first

    def on_screen(self, point):
        script = "(svg, xy) => new DOMPoint(...xy).matrixTransform(svg.getScreenCTM()).toJSON()"
        found = self.picture.evaluate(script, [float(value) for value in point])
        return np.array([found["x"], found["y"]])

    def in_pane(self, point):
        """Where `point` is in a `screenshot`."""
        pane = self.picture.bounding_box()
        return (self.on_screen(point) - (pane["x"], pane["y"])).astype(int)

    def view(self):
        """x, y, width and height of what is on show."""
        return np.array(self.picture.get_attribute("viewBox").split(), float)

    def drag(self, tool, start, end=None):
        self.radio(tool).check()
        start, end = self.on_screen(start), None if end is None else self.on_screen(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        if end is not None:
            self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def download(self, what="photo"):
        with self.page.expect_download() as started:
            self.button(f"Download {what}").click()
        return started.value

    def bytes(self, what="photo"):
        return self.download(what).path().read_bytes()

    def photo(self):
        return np.asarray(Image.open(io.BytesIO(self.bytes())))

    def mask(self):
        return np.asarray(Image.open(io.BytesIO(self.bytes("mask")))) > 0

    def screenshot(self):
        """The result as it is on the screen."""
        shot = self.page.locator("#result-pane").screenshot()
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"))

    @contextmanager
    def holding(self, pattern):
        """Keep the requests that match from the server until the block ends."""
        held, holding = [], True
        self.page.route(pattern, lambda route: held.append(route) if holding else route.fallback())
        yield
        holding = False
        for route in held:
            route.fallback()

    def photograph(self, name):
        if folder := os.environ.get("FACEMEND_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture(scope="module")
def server():
    server = Server()
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium", "chromium-browser")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", offline])


def new_page(browser, screen):
    page = browser.new_page(**screen, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE)
    return page


def watched_tab(page, server):
    """Fails if the page asks for anything from elsewhere, or one of its scripts throws."""
    faults, own = [], (server.url, f"blob:{server.url}", "data:")
    listeners = {
        "request": lambda request: request.url.startswith(own) or faults.append(request.url),
        "console": lambda line: "Security Policy" in line.text and faults.append(line.text),
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: tab.answer(dialog),
    }
    tab = Tab(page)
    tab.answer = lambda dialog: dialog.accept()
    for event, listener in listeners.items():
        page.on(event, listener)
    tab.load(server.url)
    yield tab
    page.unroute_all(behavior="ignoreErrors")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(scope="module")
def desktop_page(browser):
    """Shared, since loading the page again takes far less than a new tab does."""
    return new_page(browser, DESKTOP)


@pytest.fixture
def tab(desktop_page, server):
    yield from watched_tab(desktop_page, server)


@pytest.fixture
def phone(browser, server):
    page = new_page(browser, PHONE)
    yield from watched_tab(page, server)
    page.close()


class Group:
    """Censored faces in rows of four, each a little smaller than the last, and their file."""

    def __init__(self, censored, n_faces, path):
        tiles = [
            cv2.warpAffine(
                censored,
                cv2.getRotationMatrix2D((128, 120), 0, 1 - 0.04 * index),
                (256, 256),
                borderMode=cv2.BORDER_REPLICATE,
            )[20:220, 48:208]
            for index in range(n_faces)
        ]
        self.pixels = np.vstack([np.hstack(tiles[i : i + 4]) for i in range(0, n_faces, 4)])
        self.path = path
        Image.fromarray(self.pixels).save(path)
        self.found = facemend.detect(self.pixels)
        assert len(self.found.faces) == n_faces
        self.automatic = self.restored()

    def restored(self, **options):
        return facemend.restore(self.pixels, detection=self.found, **options)

    def point(self, face, landmark):
        return self.found.faces[face].landmarks[landmark].round().astype(int)

    def tile(self, face):
        x, y = self.point(face, 30) // (160, 200) * (160, 200)
        return np.s_[y : y + 200, x : x + 160]


@pytest.fixture(scope="module")
def pair(censored, tmp_path_factory):
    return Group(censored, 2, tmp_path_factory.mktemp("pair") / "pair.png")


@pytest.fixture(scope="module")
def eight(censored, tmp_path_factory):
    return Group(censored, 8, tmp_path_factory.mktemp("eight") / "eight.png")
