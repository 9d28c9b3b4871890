"""Pixels: formats, depth, alpha, orientation and bad files."""

import struct
import subprocess
import sys
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import skimage.data
import tifffile
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin

from facemend.errors import MissingExtraError, PhotoError
from facemend.files.photos import read_photo, write_derived, write_photo

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".bmp", ".ppm", ".heic"]


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def with_alpha(pixels):
    ramp = np.linspace(0, np.iinfo(pixels.dtype).max, pixels.shape[1]).astype(pixels.dtype)
    return np.dstack([pixels, np.broadcast_to(ramp, pixels.shape[:2])])


def png_with_header(path, width, height, depth=8, colour_type=2, rows=b""):
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        header = struct.pack(">LLBB3x", width, height, depth, colour_type)
        for name, body in ((b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")):
            PngImagePlugin.putchunk(file, name, body)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_is_read_and_written_as_itself(tmp_path, rgb, edit, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(rgb).save(path, quality=90) if suffix != ".tif" else tifffile.imwrite(path, rgb)
    assert difference(read_photo(path).pixels, rgb) < 4
    output, pixels = edit(path)
    assert Image.open(output).format == Image.open(path).format
    assert difference(np.asarray(Image.open(output)), pixels) < 2


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_unchanged_photo_is_copied_byte_for_byte(tmp_path, rgb, suffix):
    path, output = tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    Image.fromarray(rgb).save(path)
    photo = read_photo(path)
    write_photo(output, photo.pixels.copy(), photo)
    assert output.read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("suffix", "mode", "options"),
    [
        *((suffix, mode, {}) for suffix in (".png", ".tif") for mode in ("L", "LA", "RGB", "RGBA")),
        (".tif", "RGB", {"compression": "tiff_lzw"}),
        (".tif", "CMYK", {}),
        (".webp", "RGB", {"lossless": True}),
        (".webp", "RGBA", {"lossless": True, "exact": True}),
        (".heic", "RGB", {"quality": -1, "chroma": 444, "matrix_coefficients": 0}),
        (".bmp", "RGB", {}),
        (".pgm", "L", {}),
        (".ppm", "RGB", {}),
    ],
)
def test_lossless_in_gives_identical_pixels_and_mode(tmp_path, rgb, edit, suffix, mode, options):
    path = tmp_path / f"a{suffix}"
    image = Image.fromarray(with_alpha(rgb)).convert(mode)
    image.save(path, **options)
    output, pixels = edit(path)
    assert np.array_equal(read_photo(output).pixels, pixels)
    written = Image.open(output)
    assert written.mode == mode
    assert np.array_equal(np.asarray(written)[32:], np.asarray(image)[32:])


@pytest.mark.parametrize("suffix", [".bmp", ".avif"])
def test_alpha_that_pillow_would_not_keep_exactly(tmp_path, rgb, edit, suffix):
    path, rgba = tmp_path / f"a{suffix}", with_alpha(rgb)
    path.write_bytes(
        (imagecodecs.avif_encode if suffix == ".avif" else imagecodecs.bmp_encode)(rgba)
    )
    assert np.array_equal(read_photo(path).pixels, rgba)
    output, pixels = edit(path)
    assert np.array_equal(read_photo(output).pixels, pixels)


@pytest.mark.parametrize("transparency", [None, 3])
def test_a_palette_gives_way_to_the_fills_colours(tmp_path, rgb, edit, transparency):
    path = tmp_path / "a.png"
    Image.fromarray(rgb).quantize(16).save(path, transparency=transparency)
    shown = np.asarray(Image.open(path).convert("RGB" if transparency is None else "RGBA"))
    assert np.array_equal(read_photo(path).pixels, shown)
    output, pixels = edit(path)
    assert np.array_equal(np.asarray(Image.open(output)), pixels)


@pytest.mark.parametrize(
    ("suffix", "n_channels"),
    [(suffix, n) for suffix in (".png", ".tif") for n in (1, 3, 4)] + [(".pgm", 1), (".ppm", 3)],
)
def test_sixteen_bits_survive(tmp_path, deep, edit, suffix, n_channels):
    path = tmp_path / f"a{suffix}"
    original = {1: deep[..., 0], 3: deep, 4: with_alpha(deep)}[n_channels]
    order = [2, 1, 0, 3][:n_channels]
    cv2.imwrite(str(path), original if n_channels == 1 else original[..., order])
    assert np.array_equal(read_photo(path).pixels, original)
    output, pixels = edit(path)
    written = cv2.imread(str(output), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(written if n_channels == 1 else written[..., order], pixels)


@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"tile": (32, 32)}], ids=str)
def test_sixteen_bit_tiff_layouts(tmp_path, deep, edit, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, deep, photometric="rgb", **options)
    assert np.array_equal(read_photo(path).pixels, deep)
    output, pixels = edit(path)
    assert np.array_equal(tifffile.imread(output), pixels)


def test_sixteen_bit_grey_with_alpha_stays_so(tmp_path, deep, edit):
    path, original = tmp_path / "a.png", with_alpha(deep[..., :1])
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in original)
    png_with_header(path, 96, 64, depth=16, colour_type=4, rows=rows)
    assert np.array_equal(read_photo(path).pixels, original[..., [0, 0, 0, 1]])
    output, pixels = edit(path)
    assert output.read_bytes()[24:26] == bytes([16, 4])
    assert np.array_equal(read_photo(output).pixels, pixels)


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("suffix", [".avif", ".heic", ".ppm"])
def test_ten_and_twelve_bits_survive(tmp_path, deep, edit, suffix, bits):
    path, levels = tmp_path / f"a{suffix}", deep >> (16 - bits)
    if suffix == ".avif":
        path.write_bytes(imagecodecs.avif_encode(levels, bitspersample=bits))
    elif suffix == ".heic":
        lossless = {"quality": -1, "chroma": 444, "matrix_coefficients": 0}
        pillow_heif.encode("RGB;16", (96, 64), deep.tobytes(), path, bit_depth=bits, **lossless)
    else:
        path.write_bytes(b"P6 96 64 %d\n" % (2**bits - 1) + levels.astype(">u2").tobytes())
    assert difference(read_photo(path).pixels, deep) < 2 ** (16 - bits)
    output, pixels = edit(path)
    assert np.array_equal(read_photo(output).pixels[32:], pixels[32:])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"])
def test_every_orientation_comes_and_goes_upright(tmp_path, rgb, edit, suffix, orientation):
    path, image = tmp_path / f"a{suffix}", Image.fromarray(rgb)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    shown = np.asarray(ImageOps.exif_transpose(image))
    image.save(path, exif=image.getexif().tobytes())
    assert difference(read_photo(path).pixels, shown) < 6
    assert difference(read_photo(Image.open(path)).pixels, shown) < 6
    for output_suffix in {suffix, ".png", ".bmp"}:
        output, pixels = edit(path, output_suffix)
        with output.open("rb") as file:
            assert difference(np.asarray(ImageOps.exif_transpose(Image.open(file))), pixels) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_sixteen_bit_tiff_is_turned_once(tmp_path, deep, rgb, edit, orientation):
    path, image = tmp_path / "a.tif", Image.fromarray(rgb)
    tifffile.imwrite(path, deep, extratags=[(ExifTags.Base.Orientation, "H", 1, orientation)])
    image.getexif()[ExifTags.Base.Orientation] = orientation
    assert np.array_equal(read_photo(path).pixels >> 8, ImageOps.exif_transpose(image))
    output, pixels = edit(path)
    assert np.array_equal(read_photo(output).pixels, pixels)


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"subsampling": 0}),
        ("RGB", {"subsampling": 1}),
        ("RGB", {"subsampling": 2, "progressive": True}),
        ("L", {}),
        ("CMYK", {}),
    ],
)
def test_a_jpeg_keeps_its_tables_and_blocks(tmp_path, rgb, edit, mode, options):
    path, exif = tmp_path / "a.jpg", Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    # Sides that are no multiple of the block size: turning the picture would move every block.
    Image.fromarray(rgb[:61, :93]).convert(mode).save(path, quality=70, exif=exif, **options)
    before, after = Image.open(path), Image.open(edit(path)[0])
    assert (after.mode, after.size) == (mode, before.size)
    assert after.quantization == before.quantization
    assert JpegImagePlugin.get_sampling(after) == JpegImagePlugin.get_sampling(before)
    assert after.info.get("progressive") == before.info.get("progressive")
    assert difference(np.asarray(after)[:, 48:], np.asarray(before)[:, 48:]) < 0.4


def ink_profile():
    """A CMYK profile whose inks are all grey: lightness falls with the first of them alone."""

    def table(n_in, n_out, grid):
        identity = struct.pack(">9l", *(np.eye(3, dtype=int).ravel() << 16))
        ramp = bytes(range(256))
        head = struct.pack(">4s4xBBBx", b"mft1", n_in, n_out, 2)
        return head + identity + ramp * n_in + bytes(grid) + ramp * n_out

    to_lab = table(4, 3, [255, 128, 128] * 8 + [0, 128, 128] * 8)
    to_inks = table(3, 4, [255, 0, 0, 0] * 4 + [0, 0, 0, 0] * 4)
    tags = struct.pack(">L4sLL", 2, b"A2B0", 156, len(to_lab))
    tags += struct.pack(">4sLL", b"B2A0", 156 + len(to_lab), len(to_inks))
    size = 156 + len(to_lab) + len(to_inks)
    header = struct.pack(">L4xL12s12x4s88x", size, 0x02100000, b"prtrCMYKLab ", b"acsp")
    return header + tags + to_lab + to_inks


def test_cmyk_goes_through_its_profile_and_keeps_its_inks(tmp_path, rgb, edit):
    path, inks = tmp_path / "a.tif", with_alpha(rgb)
    Image.frombytes("CMYK", (96, 64), inks).save(path, icc_profile=ink_profile())
    assert np.ptp(read_photo(path).pixels, axis=2).max() <= 2
    output, pixels = edit(path)
    assert Image.open(output).info["icc_profile"] == ink_profile()
    assert np.array_equal(np.asarray(Image.open(output))[32:], inks[32:])
    assert difference(read_photo(output).pixels[16:32, 16:32], pixels[16:32, 16:32]) < 2
    assert "icc_profile" not in Image.open(edit(path, ".png")[0]).info


@pytest.mark.parametrize("name", ["A.JPG", "really a png.jpg", "Ünï/照片 صورة.Png", "bare"])
def test_any_name_keeps_the_files_real_format(tmp_path, rgb, edit, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(rgb).save(path, "JPEG" if name == "A.JPG" else "PNG")
    assert Image.open(edit(path)[0]).format == Image.open(path).format


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".avif", ".heic", ".bmp"])
def test_depth_is_never_dropped(tmp_path, deep, suffix):
    with pytest.raises(PhotoError, match=r"depth.*\.png"):
        write_photo(tmp_path / f"a{suffix}", deep, read_photo(deep))
    assert list(tmp_path.iterdir()) == []


def test_transparency_is_never_dropped_but_opaque_alpha_may_be(tmp_path, rgb):
    rgba = with_alpha(rgb)
    with pytest.raises(PhotoError, match="transparency"):
        write_photo(tmp_path / "a.jpg", rgba, read_photo(rgba))
    rgba[..., 3] = 255
    write_photo(tmp_path / "a.jpg", rgba, read_photo(rgba))
    assert difference(read_photo(tmp_path / "a.jpg").pixels, rgb) < 3


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".avif", ".heic"])
def test_frames_are_never_dropped(tmp_path, rgb, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(rgb).save(path, save_all=True, append_images=[Image.fromarray(255 - rgb)])
    with pytest.raises(PhotoError, match="2 frames"):
        read_photo(path)


def test_a_tiffs_preview_is_no_frame_and_no_photo(tmp_path, rgb, edit):
    for name, kinds in (("a.tif", (0, 1)), ("raw.tif", (1, 0))):
        with tifffile.TiffWriter(tmp_path / name) as writer:
            for kind in kinds:
                writer.write(rgb[:: 1 + kind, :: 1 + kind], subfiletype=kind)
    written = Image.open(edit(tmp_path / "a.tif")[0])
    assert (written.size, written.n_frames) == ((96, 64), 1)
    with pytest.raises(PhotoError, match="preview"):
        read_photo(tmp_path / "raw.tif")


@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.uint32])
def test_unusual_samples_are_refused(tmp_path, rgb, dtype):
    tifffile.imwrite(tmp_path / "a.tif", rgb[..., 0].astype(dtype))
    with pytest.raises(PhotoError, match="16-bit"):
        read_photo(tmp_path / "a.tif")


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
def test_sixteen_bit_planes(tmp_path, deep, edit, compression):
    path, planes = tmp_path / "a.tif", np.moveaxis(deep, 2, 0)
    tifffile.imwrite(
        path, planes, photometric="rgb", planarconfig="separate", compression=compression
    )
    assert np.array_equal(read_photo(path).pixels, deep)
    output, pixels = edit(path)
    assert np.array_equal(cv2.imread(str(output), cv2.IMREAD_UNCHANGED)[..., ::-1], pixels)


@pytest.mark.parametrize("alpha", ["assocalpha", "unassalpha"])
@pytest.mark.parametrize("photometric", ["minisblack", "rgb"])
@pytest.mark.parametrize("bits", [8, 16])
def test_a_tiff_keeps_its_kind_of_alpha(tmp_path, rgb, deep, edit, bits, photometric, alpha):
    path, white = tmp_path / "a.tif", 2**bits - 1
    straight = with_alpha((rgb if bits == 8 else deep)[..., : 3 if photometric == "rgb" else 1])
    stored, opacity = straight.copy(), straight[..., -1:] / white
    if alpha == "assocalpha":
        stored[..., :-1] = np.rint(straight[..., :-1] * opacity)
    tifffile.imwrite(path, stored, photometric=photometric, extrasamples=[alpha], compression="lzw")
    assert difference(read_photo(path).pixels[:, 48:, [0, -1]], straight[:, 48:, [0, -1]]) < 1
    with tifffile.TiffFile(edit(path)[0]) as file:
        written, kinds = file.asarray(), file.pages[0].extrasamples
    assert kinds == (tifffile.EXTRASAMPLE[alpha.upper()],)
    assert np.array_equal(written[32:], stored[32:])
    paint = white // 3 * (opacity[20, 20, 0] if alpha == "assocalpha" else 1)
    assert written[20, 20, 0] == round(paint)


@pytest.mark.parametrize(("mode", "compression"), [("P", None), ("1", "group4"), ("YCbCr", "jpeg")])
def test_a_tiff_of_palette_bits_or_luma_is_turned_once(tmp_path, rgb, edit, mode, compression):
    path, image = tmp_path / "a.tif", Image.fromarray(rgb).convert(mode)
    image.save(path, compression=compression, tiffinfo={ExifTags.Base.Orientation: 8})
    shown = np.rot90(image.convert("L" if mode == "1" else "RGB"))
    assert difference(read_photo(path).pixels, shown) < 5
    output, pixels = edit(path)
    assert np.array_equal(np.rot90(tifffile.imread(output)), pixels)


def assert_one_line_error(path, capfd, match=None):
    with pytest.raises(PhotoError, match=match) as caught:
        read_photo(path)
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("share", [0.02, 0.6])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_one_line(tmp_path, rgb, capfd, suffix, share):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(rgb).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert_one_line_error(path, capfd)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_a_truncated_sixteen_bit_file_is_one_line(tmp_path, deep, capfd, suffix):
    path = tmp_path / f"a{suffix}"
    write_photo(path, deep, read_photo(deep))
    path.write_bytes(path.read_bytes()[:9000])
    assert_one_line_error(path, capfd)


def test_empty_missing_and_other_files_are_one_line(tmp_path, capfd):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("<html>404</html>")
    assert_one_line_error(tmp_path / "empty.jpg", capfd, "is empty")
    assert_one_line_error(tmp_path / "text.jpg", capfd, "not a readable JPEG")
    assert_one_line_error(tmp_path / "missing.jpg", capfd, "No such file")
    assert_one_line_error(tmp_path, capfd, "folder")


def test_heic_without_the_extra_names_it(tmp_path, rgb, monkeypatch):
    Image.fromarray(rgb).save(tmp_path / "a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(MissingExtraError, match=r"\[heic\]"):
        read_photo(tmp_path / "a.heic")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_too_many_pixels_are_refused_from_the_header_under_a_memory_cap(tmp_path):
    png_with_header(tmp_path / "a.png", 60_000, 60_000)
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30));"
        "from facemend.files.photos import read_photo; read_photo(sys.argv[1])"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.png"]
    assert (
        "more than 200 megapixels" in subprocess.run(command, capture_output=True).stderr.decode()
    )


@pytest.mark.filterwarnings("error")
def test_the_limit_is_200_megapixels_and_pillows_own_is_left_alone(tmp_path):
    limit = Image.MAX_IMAGE_PIXELS
    png_with_header(tmp_path / "over.png", 20_001, 10_000, colour_type=0)
    (tmp_path / "at.pgm").write_bytes(b"P5 20000 10000 255\n")
    with pytest.raises(PhotoError, match="more than 200 megapixels"):
        read_photo(tmp_path / "over.png")
    with pytest.raises(PhotoError, match="cut short"):
        read_photo(tmp_path / "at.pgm")
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 1), (4, 5, 2), (4, 5, 3), (4, 5, 4)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_an_array_is_taken_as_it_is_and_can_be_saved(tmp_path, shape, dtype):
    array = np.ones(shape, dtype)
    photo = read_photo(array)
    assert photo.pixels is array
    assert read_photo(photo) is photo
    write_photo(tmp_path / "a.png", array, photo)
    assert (
        read_photo(tmp_path / "a.png").pixels == (65535 if array.dtype.kind == "f" else 1)
    ).all()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((3, 8, 8), np.uint8), r"\(3, 8, 8\)"),
        (np.zeros(8, np.uint8), r"\(8,\)"),
        (np.zeros((0, 8), np.uint8), "empty"),
        (np.zeros((8, 8), np.int64), "int64"),
        (np.full((8, 8), np.nan), "NaN"),
        (np.full((8, 8), 255.0), "255"),
        (np.full((8, 8), -np.inf), "-inf"),
        (None, "NoneType"),
    ],
)
def test_a_bad_array_is_named(source, message):
    with pytest.raises(PhotoError, match=message):
        read_photo(source)


def test_pil_images_keep_their_depth(deep, rgb):
    assert np.array_equal(read_photo(Image.fromarray(deep[..., 0])).pixels, deep[..., 0])
    assert np.array_equal(read_photo(Image.fromarray(rgb)).pixels, rgb)
    floats = rgb[..., 0] / np.float32(255)
    assert np.array_equal(read_photo(Image.fromarray(floats)).pixels, floats)


def test_an_unknown_extension_is_refused(tmp_path, rgb):
    with pytest.raises(PhotoError, match="extension"):
        write_photo(tmp_path / "a.txt", rgb, read_photo(rgb))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_pillows_limit_has_no_say_at_any_step(tmp_path, rgb, edit, monkeypatch, suffix):
    path = tmp_path / f"a{suffix}"
    if suffix == ".tif":
        with tifffile.TiffWriter(path) as writer:
            writer.write(rgb)
            writer.write(rgb[::2, ::2], subfiletype=1)
    else:
        Image.fromarray(rgb).save(path)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_photo(edit(path)[0]).pixels.shape == rgb.shape
    assert Image.MAX_IMAGE_PIXELS == 100


def test_a_heic_grows_by_less_than_half(tmp_path, edit):
    path, photo = tmp_path / "a.heic", np.tile(skimage.data.astronaut(), (2, 2, 1))
    Image.fromarray(photo).save(path, quality=50, enc_params={"preset": "ultrafast"})
    output, pixels = edit(path)
    assert 1 < output.stat().st_size / path.stat().st_size < 1.5
    assert difference(read_photo(output).pixels, pixels) < 1.5


def test_a_ppm_in_text_keeps_sixteen_bits():
    pixels = read_photo(b"P3\n# by hand\n2 1\n65535\n1 2 3\n65535 500 0\n").pixels
    assert pixels.tolist() == [[[1, 2, 3], [65535, 500, 0]]]


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "I;16"])
def test_a_lossy_heic_keeps_its_channels(tmp_path, rgb, deep, edit, mode):
    image = (
        Image.fromarray(deep[..., 0])
        if mode == "I;16"
        else Image.fromarray(with_alpha(rgb)).convert(mode)
    )
    image.save(tmp_path / "a.heic", quality=90)
    output, pixels = edit(tmp_path / "a.heic")
    assert difference(read_photo(output).pixels, pixels) < np.iinfo(pixels.dtype).max / 100


def test_a_comparison_of_a_grey_photo_warns_of_nothing(tmp_path, rgb, caplog):
    profile = imagecodecs.cms_profile("gray", gamma=2.2)
    Image.fromarray(rgb[..., 0]).save(tmp_path / "a.png", icc_profile=profile)
    write_derived(tmp_path / "b.png", rgb, read_photo(tmp_path / "a.png"))
    assert caplog.text == ""
