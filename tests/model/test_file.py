import os
import zipfile

import numpy as np
import pytest

import facemend
from facemend import Model
from facemend.errors import ModelError

CORNERS = np.array([[0.0, 0.0], [1, 0], [1, 1], [0, 1]])


def version_1():
    """A model file as format 1 lays it out: a flat 8 x 8 face of level 150, on four landmarks."""
    arrays = {
        "format_version": 1,
        "refined": False,
        "fingerprints": np.arange(3, dtype=np.uint64),
        "mesh.vertices": CORNERS,
        "mesh.triangles": np.int32([[0, 1, 2], [0, 2, 3]]),
        "mesh.extension": np.eye(4),
    }
    flat = np.zeros((4, 4))
    means = {"luma": np.full((8, 8), 150), "blue": flat, "red": flat, "shape": CORNERS}
    for name, mean in means.items():
        arrays[f"{name}.mean"] = np.float32(mean)
        arrays[f"{name}.basis"] = np.full((1, mean.size), mean.size**-0.5, np.float16)
        arrays[f"{name}.variances"], arrays[f"{name}.leftover"] = np.float32([4]), 1.0
    for name, level in {"labels": 150, "detail": 0}.items():
        arrays[f"{name}.codes"] = np.zeros((1, 1, 10, 10, 2), np.uint8)
        arrays[f"{name}.offset"], arrays[f"{name}.scale"] = np.float32([[[level]], [[1]]])
        arrays[f"{name}.grid"] = np.array([8, 8, 8, 0])
    return arrays


def saved(folder, arrays):
    np.savez(folder / "m.npz", **arrays)
    return folder / "m.npz"


@pytest.mark.parametrize("method", ["fusion", "yun-choi", "tu-lien"])
def test_format_1_opens_and_restores(tmp_path, method):
    model = Model.load(saved(tmp_path, version_1()))
    hole = np.pad(np.ones((6, 6), bool), 13)
    photo = np.uint8(90) * ~hole
    result = facemend.restore(photo, mask=hole, model=model, method=method, landmarks=31 * CORNERS)
    assert abs(result.image.astype(int) - 90).max() <= 1


def test_saving_writes_format_1(tmp_path):
    Model.load(saved(tmp_path, version_1())).save(tmp_path / "again.npz")
    with np.load(tmp_path / "again.npz") as file:
        assert set(file) == set(version_1())
        for name, array in version_1().items():
            np.testing.assert_array_equal(file[name], array)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ModelError, match="version 2: upgrade"):
        Model.load(saved(tmp_path, version_1() | {"format_version": 2}))


@pytest.mark.parametrize("name", version_1())
def test_any_array_missing_misshapen_or_of_text_is_refused(tmp_path, name):
    others = version_1()
    array = np.asarray(others.pop(name))
    for change in ({}, {name: np.array([array, array])}, {name: array.astype(str)}):
        with pytest.raises(ModelError, match=r"^[^\n]* is damaged [^\n]*$"):
            Model.load(saved(tmp_path, others | change))


@pytest.mark.parametrize(
    "change",
    [
        {"mesh.triangles": np.int32([[0, 1, 4]])},
        {"mesh.triangles": np.int32([[0, 1, -1]])},
        {"luma.variances": np.float32([np.nan])},
        {"refined": True},
        {"mesh.extension": np.zeros((4, 4))},
        {"mesh.extension": np.eye(4)[::-1]},
        {"mesh.extension": np.eye(4) + np.diag([5, 0, 0, 0])},  # wrong only once a face has moved
        {"mesh.triangles": np.int32([[0, 1, 2], [0, 0, 0]])},
        {"mesh.vertices": CORNERS * 1e-30},
        {"shape.mean": np.zeros((4, 2), np.float32)},
        {"luma.basis": np.zeros((1, 64), np.float32)},
        {"luma.basis": np.full((1, 64), 1e9, np.float32)},
    ],
)
def test_values_out_of_range_are_refused(tmp_path, change):
    with pytest.raises(ModelError, match="damaged"):
        Model.load(saved(tmp_path, version_1() | change))


def test_a_refined_model_of_another_scheme_is_refused(tmp_path):
    detail = {f"detail.{name}": a for name, a in Model.bundled().detail.to_arrays().items()}
    with pytest.raises(ModelError, match="84 landmarks, not 4"):
        Model.load(saved(tmp_path, version_1() | detail | {"refined": True}))


def test_a_saved_copy_of_the_bundled_model_is_format_1_and_restores_alike(tmp_path, censored):
    Model.bundled().save(tmp_path / "copy.npz")
    with np.load(tmp_path / "copy.npz") as file:
        assert set(file) >= set(version_1()) and file["refined"] and file["format_version"] == 1
    result = facemend.restore(censored, model=Model.load(tmp_path / "copy.npz"))
    np.testing.assert_array_equal(result.image, facemend.restore(censored).image)
    assert result.uncertainty.any()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_a_folder_or_a_bad_name_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe.npz")
    for name, cause in {"pipe.npz": "a pipe", ".": "a folder", 300 * "n": "too long"}.items():
        with pytest.raises(ModelError, match=cause):
            Model.load(tmp_path / name)


def test_a_file_that_would_fill_the_memory_is_refused(tmp_path):
    np.savez_compressed(tmp_path / "m.npz", **version_1(), more=np.zeros(100 << 20, np.uint8))
    with pytest.raises(ModelError, match="unpacks to 100 MB"):
        Model.load(tmp_path / "m.npz")
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive, archive.open("a.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ModelError, match="damaged"):
        Model.load(tmp_path / "m.npz")


def test_a_cut_or_flipped_file_is_refused_or_unharmed(tmp_path):
    path = tmp_path / "good.npz"
    Model.load(saved(tmp_path, version_1())).save(path)
    data, rng = path.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(data), size=200):
        path.write_bytes(data[:place])
        with pytest.raises(ModelError):
            Model.load(path)
        flipped = bytearray(data)
        flipped[place] ^= 1 << rng.integers(8)
        path.write_bytes(flipped)
        try:
            model = Model.load(path)
        except ModelError as error:
            assert "\n" not in str(error)
        else:  # the bit was in a date, or the like
            assert len(model.frame.mean_shape) == 4 and (model.luma.mean == 150).all()
