"""The page in Chromium. What it downloads is checked against the library and the command."""

import base64
import gc
import io
import re
import struct
import zlib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms
from playwright.sync_api import expect
from typer.testing import CliRunner

import facemend
from facemend.cli import app
from facemend.files.photos import read_photo
from facemend.pipeline import Pipeline
from facemend.web import editor

CHIN, NOSE, LIP, BRIDGE = 8, 30, 57, 27  # landmarks


def at(mask, point):
    return mask[point[1], point[0]]


def saved(pixels, path, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


def written_by_cli(photo, *options):
    out = photo.with_stem("out")
    arguments = ["restore", photo, "-o", out, "--overwrite", *options]
    assert CliRunner().invoke(app, [str(argument) for argument in arguments]).exit_code == 0
    return out.read_bytes()


def held_by_the_server():
    gc.collect()
    return sorted(each.name for each in gc.get_objects() if type(each) is editor.Editor)


def wait_until(tab, condition):
    for _ in range(1000):
        if condition():
            return
        tab.page.wait_for_timeout(100)
    pytest.fail("it never came true")


@pytest.fixture
def large_photo(censored, tmp_path):
    """A JPEG of 2400 x 768, wider than an overview, stored sideways with EXIF and a profile."""
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "NASA"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    upright = np.pad(cv2.resize(censored, (768, 768)), ((0, 0), (800, 832), (0, 0)))
    path = tmp_path / "Zoë's <b>day & co.JPG"
    return saved(np.rot90(upright), path, quality=92, exif=exif, icc_profile=profile)


# Downloads


def test_the_download_is_what_the_command_writes(tab, large_photo):
    expect(tab.page.locator("#welcome")).to_contain_text("cannot identify anyone")
    tab.photograph("welcome")
    tab.open(large_photo)
    expect(tab.page.locator("#photos")).to_have_text(large_photo.name)
    expect(tab.note).to_have_text(re.compile(r"\d+% hidden, and filled"))
    tab.photograph("desktop")
    download = tab.download()
    assert re.fullmatch(r"Zoë's .b.day & co-restored\.JPG", download.suggested_filename)
    assert download.path().read_bytes() == written_by_cli(large_photo)
    assert Image.open(download.path()).getexif()[0x013B] == "NASA"

    tab.radio("2").check()
    assert tab.bytes() == written_by_cli(large_photo, "--seed", 2) != download.path().read_bytes()
    tab.radio("Default").check()
    tab.page.get_by_label("Method").select_option("tu-lien")
    assert tab.bytes() == written_by_cli(large_photo, "--method", "tu-lien")


def test_a_deep_grey_photo_with_no_extension_keeps_its_format(tab, censored, tmp_path):
    deep = censored[..., 1].astype(np.uint16) * 257
    tab.open(saved(deep, tmp_path / "deep", format="PNG"))
    assert np.array_equal(read_photo(tab.bytes()).pixels, facemend.restore(deep).image)


def test_the_download_never_lags_and_a_stale_picture_looks_stale(tab, pair):
    tab.open(pair.path)
    fresh = tab.screenshot()
    with tab.holding("**/faces/*"):
        tab.radio("3").check()
        expect(tab.page.get_by_text("Filling face 0…")).to_be_visible()
        x, y = tab.in_pane(pair.point(0, BRIDGE))
        fill = np.s_[y - 3 : y + 3, x - 10 : x + 10]
        assert np.ptp(tab.screenshot()[fill], axis=2).max() < 3, "the old fill is greyed"
        assert np.ptp(fresh[fill], axis=2).mean() > 15

        tab.drag("Brush", pair.point(0, LIP))
        mask = tab.mask()
        assert at(mask, pair.point(0, LIP))
        expected = pair.restored(mask=mask, seed=3).image
        assert np.array_equal(tab.photo()[pair.tile(0)], expected[pair.tile(0)])
    tab.settle()
    expect(tab.page.locator(".stale, polyline")).to_have_count(0)


def test_the_result_on_show_is_the_download(tab, pair):
    tab.open(pair.path)
    shown = tab.page.locator("#fills [data-face='1']")
    data = base64.b64decode(shown.get_attribute("href").partition(",")[2])
    layer = np.asarray(Image.open(io.BytesIO(data)))
    x, y, width, height = (int(shown.get_attribute(n)) for n in ("x", "y", "width", "height"))
    box, changed = np.s_[y : y + height, x : x + width], pair.restored(select=1).changed
    assert np.array_equal(layer[..., 3] > 0, changed[box])
    assert np.array_equal(layer[changed[box], :3], tab.photo()[changed])

    after = tab.screenshot()
    tab.tick("Show uncertainty").check()
    expect(tab.page.locator("#legend")).to_contain_text("Purple is no error")
    heated = tab.screenshot()
    tab.page.get_by_label("Compare").fill("100")
    before = tab.screenshot()
    x, y = tab.in_pane(pair.point(0, BRIDGE))
    assert before[y, x].max() < 10 < after[y, x].max()
    assert np.abs(heated[y, x] - after[y, x].astype(int)).max() > 30
    assert np.array_equal(tab.photo(), pair.automatic.image)


# Strokes


def test_a_stroke_belongs_to_the_chosen_face(tab, pair):
    tab.open(pair.path)
    beside_1, on_1 = pair.point(1, CHIN) + np.array([0, 35]), pair.point(1, LIP)
    tab.choose(1)
    tab.drag("Brush", on_1)
    tab.choose(0)
    tab.drag("Brush", beside_1, beside_1 - (20, 0))
    assert at(tab.mask(), beside_1)
    tab.tick("Restore this face").uncheck()
    assert not at(tab.mask(), beside_1), "it goes with face 0, though face 1 is nearer"

    tab.button("Undo").click()
    tab.button("Undo").click()
    before = tab.mask()
    assert (at(before, beside_1), at(before, on_1)) == (False, True)

    across_both = pair.point(0, BRIDGE), pair.point(1, BRIDGE)
    tab.drag("Eraser", *across_both)
    tab.drag("Brush", pair.point(1, 4), pair.point(1, 12))
    expect(tab.note).to_contain_text("Face 1 is spared")
    mask = tab.mask()
    assert (at(before, across_both[0]), at(mask, across_both[0])) == (True, False)
    face_1 = cv2.convexHull(pair.point(1, slice(None)).astype(np.int32))
    face_1 = cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), face_1, 1).view(bool)
    assert np.array_equal(mask[face_1], before[face_1])


def test_no_stroke_lands_outside_the_picture_on_show(tab, pair):
    tab.open(pair.path)
    for _ in range(2):
        tab.button("Zoom in").click()
    x, y, width, height = tab.view()
    start = np.array([x + width / 2, y + 0.8 * height]).astype(int)
    tab.drag("Brush", start, start + np.array([0, height]))
    added = tab.mask() & ~pair.automatic.changed
    assert np.flatnonzero(added.any(1)).max() == np.ceil(y + height) - 1 < len(added) - 20


def test_a_dab_refills_one_face_of_eight_and_no_other(tab, eight, monkeypatch):
    tab.open(eight.path)
    assert np.array_equal(tab.photo(), eight.automatic.image)
    tab.choose(5)
    filled, mend = [], Pipeline.mend

    def counting(*arguments):
        for patch in mend(*arguments):
            filled.append(patch)
            yield patch

    monkeypatch.setattr(Pipeline, "mend", counting)
    monkeypatch.setattr(Pipeline, "locate", None)
    tab.drag("Brush", eight.point(5, LIP))
    expect(tab.note).to_contain_text("as you corrected it")
    tab.photograph("group")
    photo, mask = tab.photo(), tab.mask()
    assert len(filled) == 1
    assert np.array_equal(photo, eight.restored(mask=mask).image)
    differs = (photo != eight.automatic.image).any(2)
    assert differs[eight.tile(5)].sum() == differs.sum() > 0
    tab.choose(2)
    expect(tab.note).to_have_text(re.compile(r"\d+% hidden, and filled"))


def test_a_face_that_is_painted_over_is_drawn_as_a_face_and_called_made_up(tab, pair):
    tab.open(pair.path)
    tab.radio("Brush").check()
    tab.page.get_by_label("Size of the tip").fill("120")
    for side in (2, 14):
        x = (pair.point(0, side)[0] + pair.point(0, NOSE)[0]) / 2
        tab.drag("Brush", (x, pair.point(0, BRIDGE)[1] - 20), (x, pair.point(0, LIP)[1]))
    expect(tab.note).to_contain_text("made-up face")
    tab.photograph("painted-over")
    assert len(facemend.detect(tab.photo()).faces) == 2


# Choices


def test_each_kind_that_was_found_has_a_tick(tab, pair, monkeypatch):
    """The detector is told what it sees: each bar is sunglasses, a mask and clear spectacles."""
    detect = Pipeline.detect

    def in_thirds(occlusion):
        columns = np.arange(occlusion.hidden.shape[1]) - occlusion.landmarks[BRIDGE, 0]
        parts = {
            "sunglasses": columns < -10,
            "mask": abs(columns) <= 10,
            "spectacles": columns > 10,
        }
        return replace(occlusion, kinds={k: occlusion.hidden & part for k, part in parts.items()})

    monkeypatch.setattr(Pipeline, "detect", lambda *given: list(map(in_thirds, detect(*given))))
    tab.open(pair.path)
    expect(tab.page.locator("#kinds input")).to_have_count(3)
    expect(tab.tick("Sunglasses")).to_be_checked()
    expect(tab.tick("Spectacles")).not_to_be_checked()
    tab.tick("Mask").uncheck()
    photo, kept = tab.photo(), facemend.restore(pair.pixels, remove=["sunglasses"]).image
    automatic = facemend.restore(pair.pixels).image
    assert np.array_equal(photo[pair.tile(0)], kept[pair.tile(0)])
    assert np.array_equal(photo[pair.tile(1)], automatic[pair.tile(1)])
    assert not np.array_equal(photo, kept)

    tab.button("Same for all faces").click()
    assert np.array_equal(tab.photo(), kept)
    tab.tick("Sunglasses").uncheck()
    expect(tab.note).to_contain_text("Tick what to take off")
    assert not tab.mask()[pair.tile(0)].any()


def test_references_belong_to_a_face_and_go_singly(tab, pair, portrait, tmp_path):
    mirrored = np.ascontiguousarray(portrait[:, ::-1])
    first, second = saved(portrait, tmp_path / "a.png"), saved(mirrored, tmp_path / "b.png")
    tab.open(pair.path)
    with tab.holding("**/photos/*"):
        tab.page.set_input_files("#reference-files", [first, second])
        tab.choose(1)  # before they have been read
    expected = pair.restored(references={0: [portrait, mirrored]}).image
    assert np.array_equal(tab.photo(), expected)
    assert not np.array_equal(expected, pair.automatic.image)
    expect(tab.page.locator("#references li")).to_have_count(0)

    tab.refer(first)
    tab.choose(0)
    tab.button("Remove a.png").click()
    expect(tab.page.locator("#references li")).to_have_text(["b.png"])
    expected = pair.restored(references={0: [mirrored], 1: [portrait]}).image
    assert np.array_equal(tab.photo(), expected)


# No work is lost


def png_header(width, height):
    def chunk(kind, data):
        check = struct.pack(">I", zlib.crc32(kind + data))
        return struct.pack(">I", len(data)) + kind + data + check

    size = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", size) + chunk(b"IDAT", b"")


def test_unusable_files_get_a_plain_message_and_cost_no_work(tab, pair, tmp_path):
    (tmp_path / "&lt <i>notes.jpg").write_text("no photo")
    (tmp_path / "wall.png").write_bytes(png_header(20_000, 20_000))
    (tmp_path / "cut.png").write_bytes(pair.path.read_bytes()[:5000])
    saved(np.full((200, 200), 128, np.uint8), tmp_path / "fog.png")
    with (tmp_path / "heavy.tif").open("wb") as sparse:
        sparse.truncate(10**9 + 1)
    messages = {
        "&lt <i>notes.jpg": r"^&lt <i>notes\.jpg is not a readable",
        "wall.png": r"^wall\.png has more than 200 megapixels",
        "cut.png": r"^cut\.png is damaged or cut short$",
        "heavy.tif": r"^heavy\.tif is larger than 1 GB",
        "fog.png": r"^No face found in fog\.png\. Try a photo",
    }
    tab.open(pair.path)
    tab.drag("Brush", pair.point(0, LIP))
    corrected = tab.bytes()
    tab.open(*(tmp_path / name for name in messages))
    expect(tab.problems).to_have_text([re.compile(message) for message in messages.values()])
    tab.refer(tmp_path / "fog.png")
    expect(tab.problems).to_have_text([re.compile(messages["fog.png"])])
    assert tab.bytes() == corrected


def test_work_outlives_the_server(tab, server, pair, portrait, tmp_path):
    reference = saved(portrait, tmp_path / "reference.png")
    tab.open(pair.path)
    tab.refer(reference)
    reference.unlink()
    server.stop()
    try:
        tab.drag("Brush", pair.point(0, LIP))
        expect(tab.page.locator("#offline")).to_contain_text(f"facemend serve --port {server.port}")
        expect(tab.page.get_by_text("Out of date: face 0")).to_be_visible()
        tab.button("Download photo").click()
        expect(tab.problems).to_contain_text("Nothing was downloaded")
    finally:
        server.start()
    tab.settle()
    expect(tab.page.locator("#offline")).to_be_hidden()
    mask = tab.mask()
    assert at(mask, pair.point(0, LIP))
    assert np.array_equal(tab.photo(), pair.restored(mask=mask, references={0: [portrait]}).image)


def test_a_reset_can_be_undone_and_leaving_asks_first(tab, pair):
    tab.open(pair.path)
    tab.drag("Brush", pair.point(0, LIP))
    tab.button("Reset face").click()
    assert np.array_equal(tab.photo(), pair.automatic.image)
    tab.page.keyboard.press("Control+z")

    asked, accept = [], tab.answer
    tab.answer = lambda dialog: (asked.append(dialog.type), dialog.dismiss())
    tab.button("Close pair.png").click()
    tab.page.evaluate("location.reload()")
    wait_until(tab, lambda: asked == ["confirm", "beforeunload"])
    tab.answer = accept
    assert at(tab.mask(), pair.point(0, LIP))
    tab.button("Redo").click()
    assert not at(tab.mask(), pair.point(0, LIP))


# Several photos


def drop(tab, target, *paths):
    """Returns whether the browser was left to handle the drop, which it does by opening a tab."""
    script = """(target, files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, text] of files)
            dataTransfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt())], name));
        const send = (type) => target.dispatchEvent(
            new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
        return ["dragover", "drop"].map(send).includes(true);
    }"""  # noqa: E501
    files = [(path.name, base64.b64encode(path.read_bytes()).decode()) for path in paths]
    return tab.page.locator(target).evaluate(script, files)


def test_dropped_photos_all_open_and_none_outlasts_the_tab(tab, pair, censored, portrait, tmp_path):
    one, two = saved(censored, tmp_path / "one.png"), saved(censored[:, ::-1], tmp_path / "two.png")
    tab.open(pair.path)
    assert not drop(tab, "#result-pane .picture", one, two)
    expect(tab.page.locator("#photos div")).to_have_text(["pair.png", "one.png", "two.png"])
    expect(tab.button("one.png")).to_have_attribute("aria-current", "true")
    tab.button("two.png").click()
    assert np.array_equal(tab.photo(), facemend.restore(two).image)
    assert not drop(tab, "#add-references", saved(portrait, tmp_path / "clean.png"))
    expect(tab.page.locator("#references li")).to_have_text(["clean.png"])
    tab.settle()

    wait_until(tab, lambda: held_by_the_server() == ["clean.png", "two.png"])
    tab.page.goto("about:blank")
    wait_until(tab, lambda: held_by_the_server() == [])


def test_a_new_photo_starts_afresh_and_the_old_one_keeps_its_work(tab, pair, censored, tmp_path):
    tab.open(pair.path)
    tab.choose(1)
    tab.page.get_by_label("Method").select_option("tu-lien")
    tab.radio("2").check()
    tab.drag("Eraser", pair.point(1, BRIDGE))
    corrected = tab.bytes()
    with tab.holding("**/photos/*"):
        tab.page.set_input_files("#photo-files", saved(censored, tmp_path / "next.png"))
        expect(tab.page.get_by_text("Opening next.png…")).to_be_visible()
        tab.page.mouse.click(*tab.on_screen(pair.point(1, 36)))
    tab.settle()
    expect(tab.radio("Move")).to_be_checked()
    expect(tab.radio("Default")).to_be_checked()
    expect(tab.page.get_by_label("Method")).to_have_value("fusion")
    expect(tab.button("Undo")).to_be_disabled()
    assert np.array_equal(tab.photo(), facemend.restore(censored).image)

    tab.button("pair.png").click()
    expect(tab.radio("Face 1")).to_be_checked()
    assert tab.bytes() == corrected


# Zoom


def test_the_wheel_zooms_about_the_pointer_down_to_single_pixels(tab, large_photo):
    tab.open(large_photo)
    tab.button("Whole photo").click()
    tab.radio("Brush").check()
    lip = np.array([1180, 440])
    whole, pointer = tab.view(), tab.on_screen(lip).round()
    tab.page.mouse.move(*pointer)
    tab.page.mouse.wheel(0, -1750)
    wait_until(tab, lambda: tab.view()[2] < whole[2] / 30)
    assert np.abs(tab.on_screen(lip) - pointer).max() < 20  # half a pixel of the whole view
    x, _, width, _ = tab.view()
    tab.page.mouse.wheel(50, 0)
    wait_until(tab, lambda: tab.view()[0] > x + 5)
    assert tab.view()[2] == pytest.approx(width)
    expect(tab.button("Undo")).to_be_disabled()

    natural_width = """async (shown) => {
        const image = Object.assign(new Image(), { src: shown.getAttribute("href") });
        return image.decode().then(() => image.width == shown.getAttribute("width"), () => false);
    }"""
    wait_until(tab, lambda: tab.page.locator(".detail").first.evaluate(natural_width))

    before = tab.mask()
    tab.page.get_by_label("Size of the tip").fill("10")
    tab.drag("Brush", lip + 0.5, lip + np.array([20.5, 0.5]))
    rows, columns = np.nonzero(tab.mask() != before)
    assert np.abs(np.array([rows.min(), rows.max()]) - lip[1]).max() <= 1
    assert np.abs(np.array([columns.min(), columns.max() - 20]) - lip[0]).max() <= 1


def test_on_a_phone_two_fingers_never_paint_and_a_tap_chooses_a_face(phone, pair):
    touchscreen = phone.page.context.new_cdp_session(phone.page)

    def touch(*steps):
        """Each step is where the fingers are."""
        for before, fingers in zip([[], *steps], [*steps, []]):
            kind = "Start" if len(fingers) > len(before) else "Move" if fingers else "End"
            points = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(fingers)]
            event = {"type": f"touch{kind}", "touchPoints": points}
            touchscreen.send("Input.dispatchTouchEvent", event)

    def choose(name):
        """Chromium spends a tap that follows a swipe closely on stopping its fling."""
        radio = phone.radio(name)
        wait_until(phone, lambda: radio.tap() or radio.is_checked())

    phone.open(pair.path)
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 375
    phone.photograph("phone")
    nose, step = phone.on_screen(pair.point(1, NOSE)), np.array([20, 0])
    touch(
        [nose], [nose + step[::-1]], [nose + 3 * step[::-1]]
    )  # a scroll, before any tool is taken
    choose("Brush")
    touch([nose])
    expect(phone.radio("Face 1")).to_be_checked()

    width = phone.view()[2]
    pinch = [[nose - n * step, nose + n * step] for n in (1, 2, 3)]
    away = np.array([40, 50])
    touch([nose - step], *pinch, [finger - away for finger in pinch[-1]])
    wait_until(phone, lambda: phone.view()[2] == pytest.approx(width / 3, rel=0.05))
    assert np.abs(phone.on_screen(pair.point(1, NOSE)) - (nose - away)).max() < 3
    expect(phone.button("Undo")).to_be_disabled()

    lip = phone.on_screen(pair.point(1, LIP))
    touch([lip], [lip + step])
    expect(phone.button("Undo")).to_be_enabled()
    assert at(phone.mask(), pair.point(1, LIP))
    choose("Mask")
    expect(phone.page.locator("#mask-pane")).to_be_visible()
    expect(phone.page.locator("#result-pane")).to_be_hidden()


# Legibility


def test_each_number_lies_in_its_own_box(tab, eight):
    tab.open(eight.path)
    boxes = """(groups) => groups.map((group) => [".outline", ".tag"].map((part) => {
        const { x, y, width, height } = group.querySelector(part).getBBox();
        return [x, y, x + width, y + height];
    }))"""
    outlines, tags = np.swapaxes(tab.page.locator("#boxes g").evaluate_all(boxes), 0, 1)
    assert np.allclose(outlines[:, :2], [face.box[:2] for face in eight.found.faces])
    assert (tags[:, :2] >= outlines[:, :2]).all() and (tags[:, 2:] < outlines[:, 2:]).all()
    expect(tab.page.locator("#boxes text")).to_have_text([str(n) for n in range(8)])


def contrast(*colours):
    """As WCAG 2 defines it."""
    levels = np.array([re.findall(r"[\d.]+", colour)[:3] for colour in colours], float) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    luminance = linear @ (0.2126, 0.7152, 0.0722) + 0.05
    return luminance.max() / luminance.min()


def test_text_is_legible_and_errors_are_marked_in_light_and_dark(tab, pair, tmp_path):
    (tmp_path / "notes.txt").write_text("no photo")
    tab.open(pair.path, tmp_path / "notes.txt")
    texts = """(all) => Object.fromEntries(all.flatMap((element) => {
        const text = [...element.childNodes].find((node) => node.data?.trim())?.data;
        if (!text || !element.checkVisibility() || element.closest("svg")) return [];
        let under = element;
        while (getComputedStyle(under).backgroundColor.startsWith("rgba")) under = under.parentNode;
        return [[text, [getComputedStyle(element).color, getComputedStyle(under).backgroundColor]]];
    }))"""
    for scheme in ("dark", "light"):
        tab.page.emulate_media(color_scheme=scheme)
        tab.photograph(scheme)
        colours = tab.page.locator("body *").evaluate_all(texts)
        assert "Download photo" in colours
        assert [text for text, both in colours.items() if contrast(*both) < 4.5] == []
        for colour in colours[tab.problems.inner_text().strip()]:
            red, green, blue = map(int, re.findall(r"\d+", colour))
            assert red > max(green, blue) + 15
