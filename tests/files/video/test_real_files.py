"""Videos as other programs write them: made by ffmpeg, and judged by ffprobe and exiftool."""

import json
import os
import re
import shlex
import struct
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest

from facemend.errors import PhotoError
from facemend.files.video import edit_video

N_FRAMES = 12
BLOCK = np.s_[8:24, 8:40]
RED = np.array([200, 40, 40])
SOUND = "-f lavfi -i sine=d=0.48"
H264 = "-c:v libx264 -pix_fmt yuv420p"
MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
HDR = (
    "-c:v libx265 -pix_fmt yuv420p10le -color_primaries bt2020 -color_trc smpte2084 "
    f"-x265-params log-level=error:master-display={MASTERING}:max-cll=1000,400"
)
EXACT = "-sws_flags bicubic+accurate_rnd+full_chroma_int"
ALPHA = "-vf format=rgba,geq=r=r(X\\\\,Y):g=g(X\\\\,Y):b=b(X\\\\,Y):a=2*X"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, program):
    for name in ("ffmpeg", "ffprobe", "exiftool"):
        program(name)
    monkeypatch.chdir(tmp_path)


def run(command):
    return subprocess.run(shlex.split(command), capture_output=True, check=True).stdout


def film(name, options=H264, size="96x64"):
    run(f"ffmpeg -f lavfi -i testsrc=s={size}:r=25:d=0.48,boxblur=3 {options} {name}")
    return Path(name)


def probe(path, what="streams", streams="v"):
    chosen = f"-select_streams {streams}" if streams else ""
    return json.loads(run(f"ffprobe -of json {chosen} -show_{what} {path}"))[what]


def tags(path):
    return json.loads(run(f"exiftool -j -G0 {path}"))[0]


def pixels(path, decoder=""):
    (video,) = probe(path)
    raw = run(f"ffmpeg {decoder} -i {path} -vsync 0 {EXACT} -pix_fmt rgba -f rawvideo -")
    return np.frombuffer(raw, np.uint8).reshape(-1, video["height"], video["width"], 4).astype(int)


def times(path):
    return [float(frame["best_effort_timestamp_time"]) for frame in probe(path, "frames")]


def paint(frames):
    for frame in frames:
        edited, changed = frame.copy(), np.zeros(frame.shape[:2], bool)
        edited[..., :3][BLOCK], changed[BLOCK] = RED * (np.iinfo(frame.dtype).max // 255), True
        yield edited, changed


def leave(frames):
    return ((frame, np.zeros(frame.shape[:2], bool)) for frame in frames)


def edited(source, name=None, edit=paint):
    output = Path(name or f"edited-{source}")
    assert edit_video(source, output, edit).total == N_FRAMES
    return output


def assert_only_the_block_changed(before, after):
    assert after.shape == before.shape
    assert np.abs(after[:, 12:20, 12:36, :3] - RED).mean() < 8
    assert np.abs(after - before)[:, 32:, :, :3].mean() < 6
    assert np.abs(after - before)[..., 3].mean() < 1


@pytest.mark.parametrize(
    ("name", "options", "size", "output"),
    [
        ("a.mp4", "-c:v libx264rgb", "96x64", "b.mp4"),
        ("a.avi", "-c:v rawvideo -pix_fmt bgr24", "97x63", "b.avi"),
        ("a.avi", "-c:v rawvideo -pix_fmt bgr24", "96x64", "b.webm"),
        ("a.mov", "-c:v qtrle -pix_fmt rgb24", "96x64", "b.mov"),
        ("a.mov", "-c:v png -pix_fmt rgb48be", "96x64", "b.mov"),
        ("a.avi", "-c:v png -pix_fmt pal8", "96x64", "b.mkv"),
        ("a.avi", "-c:v rawvideo -pix_fmt yuyv422", "96x64", "b.avi"),
        ("a.avi", "-c:v ffv1 -pix_fmt yuv411p", "96x64", "b.mp4"),
        ("a.mp4", "-c:v mpeg4 -q:v 2", "97x63", "b.mp4"),
        ("a.avi", "-c:v mpeg4 -q:v 2 -bf 2", "97x64", "b.avi"),
        ("a.mov", f"{ALPHA} -c:v prores_ks -pix_fmt yuva444p10le", "96x64", "b.mov"),
        ("a.mov", f"{ALPHA} -c:v qtrle", "96x64", "b.mkv"),
        ("a.mov", f"{ALPHA} -c:v png", "96x64", "b.mp4"),
    ],
)
def test_every_kind_of_pixel_comes_through(name, options, size, output):
    source = film(name, options, size)
    assert_only_the_block_changed(pixels(source), pixels(edited(source, output)))


@pytest.mark.parametrize(("codec", "output"), [("libvpx-vp9", "b.webm"), ("libvpx", "b.mov")])
def test_the_alpha_of_a_webm_is_kept(codec, output):
    source = film("a.webm", f"{ALPHA} -c:v {codec} -pix_fmt yuva420p -auto-alt-ref 0")
    before = pixels(source, f"-c:v {codec}")
    assert np.ptp(before[..., 3]) > 150
    decoder = "-c:v libvpx-vp9" if output.endswith("webm") else ""
    assert_only_the_block_changed(before, pixels(edited(source, output), decoder))


@pytest.mark.parametrize(
    ("name", "options", "output"),
    [
        ("a.avi", f"{H264} -bf 3", "b.avi"),
        ("a.avi", f"{H264} -bf 3", "b.mkv"),
        ("a.avi", "-c:v mjpeg", "b.avi"),
        ("a.mov", H264, "b.avi"),
    ],
)
def test_the_picture_stays_in_step_with_the_sound_in_avi(name, options, output):
    source = film(name, f"{SOUND} {options} -c:a pcm_s16le")
    twice = edited(edited(source, output))
    assert times(twice) == pytest.approx(np.arange(N_FRAMES) / 25)
    assert float(probe(twice, streams="a")[0]["start_time"]) == 0
    assert_only_the_block_changed(pixels(source), pixels(twice))


def test_a_late_picture_stays_late_or_is_refused():
    source = film("a.mkv", f"{SOUND} {H264} -vf setpts=PTS+0.4/TB -vsync 0 -c:a pcm_s16le")
    assert times(edited(source)) == times(source)
    with pytest.raises(PhotoError, match="different times"):
        edited(source, "b.avi")


def test_frames_that_share_a_time_are_all_kept():
    source = film("a.mkv", "-c:v mjpeg -bsf:v setts=ts=floor(N/2)*80")
    assert times(edited(source, "b.mp4")) == pytest.approx(times(source), abs=0.002)


def test_an_unknown_second_sound_track_is_named_and_left_out(caplog):
    source = film("a.mov", f"{SOUND} {H264} -map 0 -map 1 -map 1 -c:a:0 aac -c:a:1 alac")
    source.write_bytes(source.read_bytes().replace(b"alac", b"apac"))
    assert edit_video(source, Path("b.mov"), paint).dropped == ("sound track 2",)
    assert [stream["codec_name"] for stream in probe("b.mov", streams="a")] == ["aac"]
    assert "sound track 2" in caplog.text


def test_the_only_sound_track_is_never_left_out():
    source = film("a.mov", f"{SOUND} {H264} -c:a alac")
    source.write_bytes(source.read_bytes().replace(b"alac", b"apac"))
    with pytest.raises(PhotoError, match="sound"):
        edited(source)


@pytest.mark.parametrize("order", ["tff", "bff"])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", H264), ("a.mov", "-c:v prores_ks"), ("a.mkv", "-c:v mpeg2video")]
)
def test_interlaced_stays_interlaced(name, codec, order):
    source = film(name, f"{codec} -vf setfield={order} -flags +ildct+ilme")
    output = edited(source)
    fields = {(f["interlaced_frame"], f["top_field_first"]) for f in probe(output, "frames")}
    assert fields == {(1, order == "tff")}
    assert probe(output)[0]["field_order"] != "progressive"


@pytest.mark.parametrize("output", ["b.mp4", "b.mkv", "b.avi"])
def test_hdr_mastering_data_is_kept(output):
    def mastering(path):
        command = f"ffmpeg -i {path} -c copy -bsf:v trace_headers -f null -"
        trace = subprocess.run(command.split(), capture_output=True, text=True, check=True).stderr
        fields = r"(display_primaries\S+|white_point\S+|\S+_luminance|\S+_light_level) .* = (\d+)"
        return dict(re.findall(fields, trace))

    source = film("a.mp4", HDR)
    assert len(mastering(source)) == 12
    assert mastering(edited(source, output)) == mastering(source)
    assert probe(output)[0]["color_transfer"] == "smpte2084"


@pytest.mark.parametrize("codec", [H264, "-c:v libx265", "-c:v prores_ks", "-c:v libvpx-vp9"])
def test_what_the_header_says_of_the_pictures_is_kept(codec):
    source = film("a.mkv", f"{codec} -metadata:s:v stereo_mode=left_right")
    done = edit_video(source, Path("b.mkv"), paint)
    assert done.dropped == ()
    assert probe("b.mkv")[0]["side_data_list"] == probe(source)[0]["side_data_list"]
    assert_only_the_block_changed(pixels(source), pixels("b.mkv"))
    assert edit_video(source, Path("b.avi"), paint).dropped == ("3-D layout",)


@pytest.mark.parametrize("name", ["a.mp4", "a.mov"])
def test_xmp_goes_through_every_container_without_its_thumbnail(name):
    source = film(name)
    run(f"ffmpeg -i {source} -frames:v 1 still.jpg")
    run(f"exiftool -XMP:Description=Holiday -XMP:ThumbnailImage<=still.jpg {source}")
    assert "XMP:ThumbnailImage" in tags(source)
    for output in ("b.mkv", "c.avi", "d.mov", "e.mp4"):
        source = edited(source, output)
    for output in ("c.avi", "d.mov", "e.mp4"):
        found = tags(output)
        assert found["XMP:Description"] == "Holiday"
        assert found["XMP:DigitalSourceType"].endswith("compositeWithTrainedAlgorithmicMedia")
        assert not {"XMP:ThumbnailImage", "ExifTool:Warning"} & found.keys()


def test_metadata_that_cannot_be_written_is_named():
    source = film("a.mp4")
    run(f"exiftool -UserData:Author=Ann {source}")
    manifest = struct.pack(">I4s", 24, b"uuid") + bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
    source.write_bytes(source.read_bytes() + manifest)
    assert edit_video(source, Path("b.mp4"), paint).dropped == ("user data 'auth'", "C2PA manifest")


@pytest.mark.parametrize("name", ["a.mov", "a.mkv"])
def test_chapters_timecode_subtitles_and_fonts_are_kept(name):
    Path("chapters").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=4\ntitle=One")
    Path("words.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nHello\n")
    own = "-attach chapters -metadata:s:t mimetype=font/ttf" if "mkv" in name else "-c:s mov_text"
    source = film(name, f"-i chapters -i words.srt {H264} -timecode 01:00:00:00 {own}")
    output = Path(f"b-{name}")
    assert edit_video(source, output, paint).dropped == ()
    before, after = ([s["codec_type"] for s in probe(p, streams="")] for p in (source, output))
    assert sorted(before) == sorted(after)
    assert probe(output, "chapters")[0]["tags"]["title"] == "One"
    assert b"Hello" in run(f"ffmpeg -i {output} -f srt -")
    assert b"01:00:00:00" in run(f"ffprobe -show_streams -show_format {output}")


@pytest.mark.parametrize("output", ["b.mkv", "b.mov", "b.avi", "b.webm"])
def test_a_clean_video_in_another_container_is_not_marked(output):
    source = film("a.mp4")
    assert b"Algorithmic" not in edited(source, output, leave).read_bytes()
    assert times(output) == times(source)
    loss = np.abs(pixels(output) - pixels(source)).mean()
    assert loss == 0 if output in ("b.mkv", "b.mov") else loss < 3


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mkv", H264), ("a.webm", ""), ("a.avi", H264), ("a.mp4", f"{H264} -movflags faststart")],
)
def test_a_video_without_its_last_frame_is_refused(name, options):
    source = film(name, options)
    last = probe(source, "packets")[-1]
    source.write_bytes(source.read_bytes()[: int(last["pos"])])
    with pytest.raises(PhotoError, match="cut short"):
        edited(source)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", "-f matroska"),
        ("a.avi", "-f avi"),
        ("a.mp4", "-f mp4 -movflags frag_keyframe+empty_moov"),
    ],
)
def test_a_live_recording_which_states_no_length_is_whole(name, options):
    source = Path(name)
    source.write_bytes(run(f"ffmpeg -f lavfi -i testsrc=s=96x64:r=25:d=0.48 {H264} {options} -"))
    assert_only_the_block_changed(pixels(source), pixels(edited(source)))


@pytest.mark.parametrize("edit", [paint, leave])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_full_disk_leaves_the_video_as_it_was(name, edit, full_disk):
    source = film(name, f"{SOUND} {H264} -c:a aac")
    original, size = source.read_bytes(), edited(source, edit=edit).stat().st_size
    for limit in (16, size // 2, size - 1):
        with pytest.raises(PhotoError, match=r"cannot write .*too large"), full_disk(limit):
            edit_video(source, source, edit, overwrite=True)
        assert source.read_bytes() == original
        assert len(list(Path().iterdir())) == 2


@pytest.mark.parametrize("edit", [paint, leave])
def test_the_source_is_closed_when_it_is_replaced(monkeypatch, edit):
    source, replace, still_open = film("a.mp4"), os.replace, []

    def watched(*names):
        still_open.append([f.path for f in psutil.Process().open_files() if "a.mp4" in f.path])
        replace(*names)

    monkeypatch.setattr(os, "replace", watched)
    edit_video(source, source, edit, overwrite=True)
    assert still_open == [[]]


def test_a_named_pipe_is_refused_at_once():
    os.mkfifo("a.mp4")
    with pytest.raises(PhotoError, match="pipe"):
        edited(Path("a.mp4"))


@pytest.mark.parametrize("name", ["10:30 100%d.mp4", "pipe:0.mp4", os.fsdecode(b"f\xeate.mp4")])
def test_any_name_is_just_a_name_and_a_private_video_stays_private(name):
    source = film("a.mp4").rename(name)
    source.chmod(0o600)
    assert edited(source).stat().st_mode & 0o777 == 0o600


def test_a_clip_that_was_trimmed_without_encoding_shows_no_more_than_it_did():
    film("whole.mp4", f"{SOUND} {H264}")
    run("ffmpeg -ss 0.2 -i whole.mp4 -c copy a.mp4")
    for output, edit in (("b.mp4", paint), ("c.mov", leave), ("d.mkv", leave)):
        edit_video(Path("a.mp4"), Path(output), edit)
        assert len(times(output)) == len(times("a.mp4")) < N_FRAMES
        assert times(output)[0] < 0.05


def test_an_edit_may_read_ahead():
    source = film("a.mp4", f"{SOUND} {H264}")
    output = edited(source, edit=lambda frames: paint(list(frames)))
    assert times(output) == times(source)
    assert_only_the_block_changed(pixels(source), pixels(output))
