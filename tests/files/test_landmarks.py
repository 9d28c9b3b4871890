import pytest

from facemend.errors import LandmarkError
from facemend.files.landmarks import read_landmarks

TEXT = "version: 1\nn_points: 2\n{\n1 2.5\n30.25 4\n}\n"
POINTS = [[0, 1.5], [29.25, 3]]


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\ufeff" + TEXT,
        TEXT.replace(" ", " \t ").replace("\n", "  \n\n  "),
        TEXT.rstrip(),
    ],
)
def test_points_count_from_zero_however_the_file_was_saved(tmp_path, text):
    (tmp_path / "a.pts").write_bytes(text.encode())
    assert read_landmarks(tmp_path / "a.pts").tolist() == POINTS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a .pts file"),
        (TEXT[:-3].encode(), "not a .pts file"),
        (TEXT.replace(": 2", ": 68").encode(), "68 but holds 2"),
        (TEXT.replace("30.25", "30,25").encode(), "line 5.*30,25"),
        (TEXT.replace("2.5", "nan").encode(), "line 4"),
        (TEXT.encode("utf-16"), "UTF-8"),
        (b"{\n}", "no points"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, data, message):
    (tmp_path / "a.pts").write_bytes(data)
    with pytest.raises(LandmarkError, match=message):
        read_landmarks(tmp_path / "a.pts")


@pytest.mark.parametrize("n_points", [5, 68, 84])
def test_a_file_holds_any_detectors_points(tmp_path, n_points):
    lines = "".join(f"{index + 1} {index + 1.5}\n" for index in range(n_points))
    (tmp_path / "a.pts").write_text(f"version: 1\nn_points:  {n_points}\n{{\n{lines}}}")
    assert read_landmarks(tmp_path / "a.pts").tolist() == [[n, n + 0.5] for n in range(n_points)]
