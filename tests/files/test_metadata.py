"""What travels with an edited photo, and what must not."""

import base64
import struct
from xml.etree import ElementTree

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps, IptcImagePlugin, PngImagePlugin

from facemend.errors import PhotoError
from facemend.files.photos import read_photo, write_photo

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"]
SOURCE_TYPE = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}DigitalSourceType"
INPAINTED = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
Tag, Directory = ExifTags.Base, ExifTags.IFD


def packet(attributes="", body=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" '
        f"{attributes}><dc:source>Zoë's camera</dc:source>{body}</rdf:Description>"
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def source_types(path):
    root = ElementTree.fromstring(Image.open(path).info["xmp"])
    return [node.get(SOURCE_TYPE) for node in root.iter() if SOURCE_TYPE in node.attrib]


def camera_exif():
    exif = Image.Exif()
    exif[Tag.Make] = "Camera"
    exif[Directory.Exif] = {Tag.DateTimeOriginal: "2020:01:02 03:04:05"}
    exif[Directory.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    return exif


def save_with_metadata(path, rgb, profile):
    exif, info = camera_exif(), PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", packet())
    if path.suffix == ".tif":
        exif[Tag.XMLPacket] = packet()
    options = {"icc_profile": profile, "exif": exif.tobytes(), "xmp": packet(), "pnginfo": info}
    Image.fromarray(rgb).save(path, **options)


def assert_metadata(path, profile):
    image = Image.open(path)
    exif = image.getexif()
    assert image.info["icc_profile"] == profile
    assert exif[Tag.Make] == "Camera"
    assert exif.get_ifd(Directory.Exif)[Tag.DateTimeOriginal] == "2020:01:02 03:04:05"
    assert exif.get_ifd(Directory.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] == "N"
    assert "Zoë's camera".encode() in image.info["xmp"]
    assert source_types(path) == [INPAINTED]


@pytest.mark.parametrize(
    ("suffix", "output_suffix"),
    sorted(
        {
            pair
            for suffix in SUFFIXES
            for pair in [(suffix, suffix), (".png", suffix), (suffix, ".jpg")]
        }
    ),
)
def test_profile_exif_and_xmp_survive_and_the_edit_is_marked(
    tmp_path, rgb, profile, edit, suffix, output_suffix
):
    save_with_metadata(tmp_path / f"a{suffix}", rgb, profile)
    assert_metadata(edit(tmp_path / f"a{suffix}", output_suffix)[0], profile)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_metadata_survives_at_sixteen_bits(tmp_path, rgb, deep, profile, edit, suffix):
    save_with_metadata(tmp_path / "a.jpg", rgb, profile)
    write_photo(tmp_path / f"deep{suffix}", deep, read_photo(tmp_path / "a.jpg"))
    output, _ = edit(tmp_path / f"deep{suffix}")
    assert read_photo(output).pixels.dtype == np.uint16
    assert_metadata(output, profile)


def test_metadata_survives_beside_an_avifs_alpha(tmp_path, rgb, profile, edit):
    save_with_metadata(tmp_path / "a.png", np.dstack([rgb, rgb[..., 0]]), profile)
    output, pixels = edit(tmp_path / "a.png", ".avif")
    assert np.array_equal(Image.open(output), pixels)
    assert_metadata(output, profile)


def test_only_an_edit_is_marked(tmp_path, rgb, edit):
    Image.fromarray(rgb).save(tmp_path / "a.png")
    photo = read_photo(tmp_path / "a.png")
    write_photo(tmp_path / "converted.jpg", photo.pixels, photo)
    assert "xmp" not in Image.open(tmp_path / "converted.jpg").info
    assert source_types(edit(tmp_path / "a.png")[0]) == [INPAINTED]


@pytest.mark.parametrize(
    ("before", "after"),
    [("digitalCapture", INPAINTED.split("/")[-1]), ("trainedAlgorithmicMedia",) * 2],
)
def test_an_earlier_source_type_is_replaced_unless_it_says_more(tmp_path, rgb, edit, before, after):
    terms = INPAINTED.rsplit("/", 1)[0]
    namespace = 'xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"'
    xmp = packet(f'{namespace} e:DigitalSourceType="{terms}/{before}"')
    Image.fromarray(rgb).save(tmp_path / "a.jpg", xmp=xmp)
    assert source_types(edit(tmp_path / "a.jpg")[0]) == [f"{terms}/{after}"]


def exif_with_thumbnail(thumbnail, maker_note):
    """A maker note, then the thumbnail's directory, then the thumbnail."""
    second = 44 + len(maker_note)
    return b"".join(
        [
            b"Exif\0\0II*\0" + struct.pack("<L", 8),
            struct.pack("<HHHLLL", 1, Directory.Exif, 4, 1, 26, second),
            struct.pack("<HHHLLL", 1, Tag.MakerNote, 7, len(maker_note), 44, 0) + maker_note,
            struct.pack("<HHHLL", 2, Tag.JpegIFOffset, 4, 1, second + 30),
            struct.pack("<HHLLL", Tag.JpegIFByteCount, 4, 1, len(thumbnail), 0) + thumbnail,
        ]
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_picture_of_the_unedited_photo_is_left(tmp_path, rgb, thumbnail, edit, suffix):
    encoded = base64.b64encode(thumbnail).decode()
    xmp = packet(
        'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:i="http://ns.adobe.com/xap/1.0/g/img/" '
        f'xmlns:GImage="http://ns.google.com/photos/1.0/image/" GImage:Data="{encoded}"',
        f"<xmp:Thumbnails><rdf:Alt><rdf:li><i:image>{encoded}</i:image></rdf:li></rdf:Alt>"
        "</xmp:Thumbnails>",
    )
    exif = exif_with_thumbnail(thumbnail, b"lens data" + thumbnail)
    Image.fromarray(rgb).save(tmp_path / "a.jpg", exif=exif, xmp=xmp)
    assert Image.open(tmp_path / "a.jpg").getexif().get_ifd(Directory.IFD1)
    output, _ = edit(tmp_path / "a.jpg", suffix)
    assert thumbnail[-200:] not in output.read_bytes()
    assert encoded[-200:].encode() not in output.read_bytes()
    assert b"lens data" in output.read_bytes()
    assert not Image.open(output).getexif().get_ifd(Directory.IFD1)


def test_an_uncompressed_thumbnail_goes_and_the_maker_note_stays_in_place(tmp_path, rgb, edit):
    samples = rgb[::8, ::8].tobytes()
    exif = exif_with_thumbnail(samples, b"lens data")
    for jpeg_tag, strip_tag in ((513, Tag.StripOffsets), (514, Tag.StripByteCounts)):
        exif = exif.replace(struct.pack("<HH", jpeg_tag, 4), struct.pack("<HH", strip_tag, 4))
    Image.fromarray(rgb).save(tmp_path / "a.jpg", exif=exif)
    written = Image.open(edit(tmp_path / "a.jpg")[0]).info["exif"]
    assert samples not in written
    assert written.index(b"lens data") == exif.index(b"lens data")


def test_captions_stay_and_photoshops_thumbnail_goes(tmp_path, rgb, thumbnail, edit):
    caption = b"\x1c\x02\x78\x00\x06Sunday"
    body = b"Photoshop 3.0\0" + b"".join(
        struct.pack(">4sH2xL", b"8BIM", resource, len(data)) + data + bytes(len(data) % 2)
        for resource, data in ((0x0404, caption), (0x040C, thumbnail))
    )
    segment = b"\xff\xed" + struct.pack(">H", len(body) + 2) + body
    Image.fromarray(rgb).save(tmp_path / "a.jpg", extra=segment, comment="hello", dpi=(300, 300))
    output, _ = edit(tmp_path / "a.jpg")
    image = Image.open(output)
    assert IptcImagePlugin.getiptcinfo(image) == {(2, 120): b"Sunday"}
    assert (image.info["comment"], image.info["dpi"]) == (b"hello", (300, 300))
    assert thumbnail[-200:] not in output.read_bytes()


def test_a_phones_mpo_loses_its_preview_and_says_so(tmp_path, rgb, edit, caplog):
    path, preview = tmp_path / "a.jpg", Image.fromarray(rgb[::2, ::2])
    Image.fromarray(rgb).save(path, "MPO", save_all=True, append_images=[preview], quality=60)
    output, _ = edit(path)
    assert Image.open(output).quantization == Image.open(path).quantization
    assert output.read_bytes().count(b"\xff\xd8\xff") == 1
    assert "secondary pictures" in caplog.text


def test_a_stereo_mpo_is_refused(tmp_path, rgb):
    path, image = tmp_path / "a.mpo", Image.fromarray(rgb)
    image.save(path, save_all=True, append_images=[image])
    second = Image.open(path).mpinfo[0xB002][1]
    place = struct.pack("<LL", second["Size"], second["DataOffset"])
    path.write_bytes(
        path.read_bytes().replace(bytes(4) + place, struct.pack("<L", 0x20002) + place)
    )
    with pytest.raises(PhotoError, match="2 frames"):
        read_photo(path)


def test_a_heics_thumbnail_goes(tmp_path, rgb, edit):
    Image.fromarray(rgb).save(tmp_path / "a.heic", thumbnails=[32])
    assert pillow_heif.open_heif(tmp_path / "a.heic").info["thumbnails"]
    assert not pillow_heif.open_heif(edit(tmp_path / "a.heic")[0]).info["thumbnails"]


def test_a_pngs_gamma_and_text_stay(tmp_path, rgb, edit):
    info = PngImagePlugin.PngInfo()
    info.add(b"gAMA", struct.pack(">L", 100_000))
    info.add_text("Author", "Zoë")
    Image.fromarray(rgb).save(tmp_path / "a.png", pnginfo=info)
    written = Image.open(edit(tmp_path / "a.png")[0]).info
    assert (written["gamma"], written["Author"]) == (1.0, "Zoë")


def test_a_pngs_exif_is_found_after_its_pixels(tmp_path, rgb, edit):
    path, exif = tmp_path / "a.png", camera_exif()
    exif[Tag.Orientation] = 6
    Image.fromarray(rgb).save(path)
    start, end = path.read_bytes()[:-12], path.read_bytes()[-12:]
    with path.open("wb") as file:
        file.write(start)
        PngImagePlugin.putchunk(file, b"eXIf", exif.tobytes()[6:])
        file.write(end)
    assert read_photo(path).pixels.shape == (96, 64, 3)
    assert Image.open(edit(path)[0]).getexif()[Tag.Make] == "Camera"


def test_wide_colour_without_a_profile_stays_wide(tmp_path, rgb, edit):
    display_p3 = 12
    Image.fromarray(rgb).save(tmp_path / "a.heic", color_primaries=display_p3)
    heic = pillow_heif.open_heif(edit(tmp_path / "a.heic")[0])
    assert heic.info["nclx_profile"]["color_primaries"] == display_p3

    Image.fromarray(rgb).save(tmp_path / "a.avif")
    data = (tmp_path / "a.avif").read_bytes()
    at = data.index(b"colrnclx") + 8
    (tmp_path / "a.avif").write_bytes(data[:at] + struct.pack(">H", display_p3) + data[at + 2 :])
    assert b"colrnclx" + struct.pack(">H", display_p3) in edit(tmp_path / "a.avif")[0].read_bytes()


def test_a_compressed_tiff_stays_compressed_at_its_resolution(tmp_path, rgb, edit):
    Image.fromarray(rgb).save(tmp_path / "a.tif", compression="tiff_lzw", dpi=(300, 300))
    output, pixels = edit(tmp_path / "a.tif")
    assert output.stat().st_size < rgb.nbytes
    assert Image.open(output).info["dpi"] == (300, 300)
    assert np.array_equal(tifffile.imread(output), pixels)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_a_photo_whose_exif_is_damaged_still_shows_upright(tmp_path, rgb, edit, caplog, suffix):
    path, turned = tmp_path / f"a{suffix}", struct.pack("<HHLL", Tag.Orientation, 3, 1, 6)
    if suffix == ".tif":  # its EXIF directory lies beyond the end
        tifffile.imwrite(path, rgb, extratags=[(274, "H", 1, 6), (34666, "I", 1, 10**6)])
        path.write_bytes(path.read_bytes().replace(b"\x6a\x87\4\0", b"\x69\x87\4\0"))
    else:  # its thumbnail's directory is cut short
        exif = b"Exif\0\0II*\0" + struct.pack("<LH", 8, 1) + turned + struct.pack("<LH", 26, 5)
        Image.fromarray(rgb).save(path, exif=exif)
    output, pixels = edit(path)
    assert "damaged EXIF" in caplog.text
    with output.open("rb") as file:
        shown = np.asarray(ImageOps.exif_transpose(Image.open(file)), int)
    assert shown.shape == (96, 64, 3) and abs(shown - pixels).mean() < 3


def test_a_thumbnail_that_an_editor_took_out_costs_no_other_exif(tmp_path, rgb, thumbnail, edit):
    exif = exif_with_thumbnail(thumbnail, b"lens data")
    at = exif.index(struct.pack("<HHL", Tag.JpegIFOffset, 4, 1)) + 8
    exif = exif[:at] + bytes(4) + exif[at + 4 : -len(thumbnail)]
    Image.fromarray(rgb).save(tmp_path / "a.jpg", exif=exif)
    written = Image.open(edit(tmp_path / "a.jpg")[0]).getexif()
    assert written.get_ifd(Directory.Exif)[Tag.MakerNote] == b"lens data"


def test_exif_with_a_damaged_signature_makes_a_sound_tiff(tmp_path, rgb, edit):
    exif = camera_exif().tobytes().replace(b"MM\0*", b"MM\2*").replace(b"II*\0", b"II*\2")
    Image.fromarray(rgb).save(tmp_path / "a.heic", exif=camera_exif().tobytes())
    data = (tmp_path / "a.heic").read_bytes()
    (tmp_path / "a.heic").write_bytes(data.replace(camera_exif().tobytes(), exif))
    output, pixels = edit(tmp_path / "a.heic", ".tif")
    assert np.array_equal(Image.open(output), pixels)


def test_a_stray_comment_marker_among_a_jpegs_blocks_is_not_carried_over(tmp_path, rgb, edit):
    Image.fromarray(rgb).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:-40] + b"\xff\xfe\xff\xf0" + path.read_bytes()[-36:])
    output, pixels = edit(path)
    assert abs(np.asarray(Image.open(output), int) - pixels).mean() < 3


@pytest.mark.parametrize("damage", [{"exif": b"Exif\0\0nonsense"}, {"xmp": b"<x:unclosed"}])
def test_damaged_metadata_costs_only_itself(tmp_path, rgb, edit, caplog, damage):
    Image.fromarray(rgb).save(tmp_path / "a.jpg", **damage)
    assert source_types(edit(tmp_path / "a.jpg")[0]) == [INPAINTED]
    assert "damaged" in caplog.text
