"""The container: everything but the edited samples comes through."""

import importlib
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from facemend.errors import MissingExtraError, PhotoError
from facemend.files import video as video_files

UNEVEN_TIMES = [0, 40, 70, 130, 150, 200, 290, 330]  # milliseconds
BLOCK = np.s_[16:32, 16:48]
RED = np.array([200, 40, 40])
BT709, FULL_RANGE = 1, 2


def film(
    path,
    picture,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    times=UNEVEN_TIMES,
    turn=None,
    sound=None,
    options=None,
    **colour,
):
    with av.open(str(path), "w", options=options) as writer:
        writer.metadata["title"] = "Holiday"
        video = writer.add_stream(codec, 25)
        context = video.codec_context
        context.height, context.width, context.pix_fmt = *picture.shape[:2], pix_fmt
        video.time_base = context.time_base = Fraction(1, 1000)
        for name, value in colour.items():
            setattr(context, name, value)
        if turn:
            video.set_display_rotation(*turn)
        if sound:
            audio = writer.add_stream(sound, 48000, layout="mono")
            tone = np.sin(np.arange(19200, dtype=np.float32) / 9)[None] / 2
            samples = av.AudioFrame.from_ndarray(tone, "flt", "mono")
            samples.sample_rate, samples.pts = 48000, 0
            writer.mux(audio.encode(samples) + audio.encode())
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(np.roll(picture, number, axis=1))
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            writer.mux(video.encode(frame))
        writer.mux(video.encode())
    return path


def edit_video(source, path, edit_frame, **options):
    return video_files.edit_video(source, path, lambda frames: map(edit_frame, frames), **options)


def paint(frame):
    edited, changed = frame.copy(), np.zeros(frame.shape[:2], bool)
    edited[..., :3][BLOCK], changed[BLOCK] = RED * (np.iinfo(frame.dtype).max // 255), True
    return edited, changed


def frames_of(path):
    with av.open(str(path)) as reader:
        return list(reader.decode(video=0))


def sound_of(path):
    with av.open(str(path)) as reader:
        packets = [packet for packet in reader.demux(audio=0) if packet.size]
        return [(round(float(p.pts * p.time_base), 3), bytes(p)) for p in packets]


@pytest.mark.parametrize(
    ("suffix", "codec", "sound"),
    [
        (".mp4", "libx264", "aac"),
        (".MOV", "libx265", "aac"),
        (".mkv", "libx264", "flac"),
        (".webm", "libvpx-vp9", "libopus"),
    ],
)
def test_sound_uneven_timing_codec_and_tags_are_kept(tmp_path, rgb, suffix, codec, sound):
    source = film(tmp_path / f"a{suffix}", rgb, codec=codec, sound=sound)
    output, heard = tmp_path / f"b{suffix}", []
    counts = edit_video(source, output, paint, on_frame=lambda done, total: heard.append(done))
    assert (counts.total, counts.restored, heard) == (8, 8, list(range(1, 9)))
    assert [f.time for f in frames_of(output)] == [f.time for f in frames_of(source)]
    assert sound_of(output) == sound_of(source)
    with av.open(str(source)) as before, av.open(str(output)) as after:
        assert after.streams.video[0].name == before.streams.video[0].name
        tags = {name.lower(): value for name, value in after.metadata.items()}
        assert abs(after.duration - before.duration) < 0.02 * av.time_base
    assert tags["title"] == "Holiday"
    assert tags["digitalsourcetype"].endswith("compositeWithTrainedAlgorithmicMedia")


def test_a_tag_that_is_not_utf8_is_kept(tmp_path, rgb):
    source = film(tmp_path / "a.mkv", rgb)
    source.write_bytes(source.read_bytes().replace(b"Holiday", b"F\xeate 99"))
    edit_video(source, tmp_path / "b.mkv", paint)
    assert b"F\xeate 99" in (tmp_path / "b.mkv").read_bytes()


def test_an_old_codec_gives_way_to_h264(tmp_path, rgb):
    times = range(0, 320, 40)
    source = film(tmp_path / "a.avi", rgb, codec="mjpeg", pix_fmt="yuvj420p", times=times)
    for name in ("b.avi", "b.mp4"):
        edit_video(source, tmp_path / name, paint)
        frames = frames_of(tmp_path / name)
        assert len(frames) == 8
        assert np.abs(frames[0].to_ndarray(format="rgb24")[40:] - rgb[40:].astype(int)).mean() < 6


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_the_edit_is_upright_and_the_rotation_is_kept(tmp_path, rgb, degrees, mirrored):
    def shown(frame):
        turned = np.rot90(frame.to_ndarray(format="rgb24"), degrees // 90)
        return turned[:, ::-1] if mirrored else turned

    source, seen = film(tmp_path / "a.mp4", rgb, turn=(degrees, mirrored)), []
    edit_video(source, tmp_path / "b.mp4", lambda frame: paint(seen.append(frame.copy()) or frame))
    before, after = frames_of(source)[0], frames_of(tmp_path / "b.mp4")[0]
    assert np.abs(seen[0] - shown(before).astype(int)).mean() < 2
    assert np.abs(shown(after)[BLOCK] - RED).mean() < 8
    matrices = [frame.side_data.get("DISPLAYMATRIX") for frame in (before, after)]
    assert len({matrix and bytes(matrix) for matrix in matrices}) == 1


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p10le", "yuva420p", "gray"])
@pytest.mark.parametrize("colour", [{}, {"colorspace": BT709, "color_range": FULL_RANGE}])
def test_depth_colour_and_all_other_samples_are_kept(tmp_path, rgb, pix_fmt, colour):
    source = film(tmp_path / "a.mkv", rgb, codec="ffv1", pix_fmt=pix_fmt, **colour)
    edit_video(source, tmp_path / "b.mkv", paint)
    before, after = frames_of(source)[3], frames_of(tmp_path / "b.mkv")[3]
    for name in ("colorspace", "color_range"):
        assert getattr(after, name) == getattr(before, name)
    assert after.format.name == pix_fmt
    old, new = (frame.to_ndarray(format="rgb48le") for frame in (before, after))
    assert np.array_equal(old[40:], new[40:])
    if pix_fmt != "gray":
        assert np.abs(new[22:26, 24:40] / 257 - RED).max() < 4


def test_a_fill_is_no_darker_than_its_surroundings(tmp_path, rgb):
    source = film(tmp_path / "a.mkv", rgb, codec="ffv1")
    edit_video(source, tmp_path / "b.mkv", lambda frame: (frame, np.ones(frame.shape[:2], bool)))
    before, after = (frames_of(path)[0].to_ndarray()[:64] for path in (source, tmp_path / "b.mkv"))
    assert abs(after.mean() - before.mean()) < 0.2


def test_frames_are_written_while_others_are_still_to_be_read(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)
    source = film(tmp_path / "a.avi", noise, codec="ffv1", times=range(0, 2400, 40))
    written = []

    def watch(frame):
        written.append(sum(path.stat().st_size for path in (tmp_path / "out").iterdir()))
        return paint(frame)

    edit_video(source, tmp_path / "out" / "b.avi", watch)
    assert written[-10] > source.stat().st_size / 4


def test_an_unchanged_video_is_copied(tmp_path, rgb):
    source = film(tmp_path / "a.mp4", rgb, sound="aac")
    counts = edit_video(source, tmp_path / "b.mp4", lambda f: (f, np.zeros(f.shape[:2], bool)))
    assert counts.restored == 0
    assert (tmp_path / "b.mp4").read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    ("suffix", "options"), [(".mp4", None), (".mp4", {"movflags": "faststart"}), (".mkv", None)]
)
def test_a_video_cut_short_is_an_error_and_leaves_nothing(tmp_path, rgb, suffix, options):
    source = film(tmp_path / f"a{suffix}", rgb, times=range(0, 9000, 100), options=options)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 3 // 4])
    with pytest.raises(PhotoError, match=source.name):
        edit_video(source, tmp_path / f"b{suffix}", paint)
    assert list(tmp_path.iterdir()) == [source]


def test_what_the_output_cannot_hold_is_an_error(tmp_path, rgb):
    source = film(tmp_path / "a.mp4", rgb, sound="aac")
    with pytest.raises(PhotoError, match=r"aac.*extension"):
        edit_video(source, tmp_path / "b.webm", paint)
    with pytest.raises(PhotoError, match="names no video"):
        edit_video(source, tmp_path / "b.jpg", paint)
    with pytest.raises(PhotoError, match="--overwrite"):
        edit_video(source, source, paint)
    assert list(tmp_path.iterdir()) == [source]


def test_a_playlist_is_not_followed(tmp_path, rgb):
    film(tmp_path / "other.mp4", rgb)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(PhotoError, match="as a video"):
        edit_video(tmp_path / "a.mp4", tmp_path / "b.mp4", paint)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    for name in [name for name in sys.modules if name.startswith("facemend.files.video")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(MissingExtraError, match=r"\[video\]"):
        importlib.import_module("facemend.files.video")
