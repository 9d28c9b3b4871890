import os
import shutil
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
import skimage.data


@pytest.fixture(scope="session")
def portrait():
    """scikit-image's astronaut, whose face is about 90 pixels wide. Read-only."""
    photo = np.ascontiguousarray(skimage.data.astronaut()[:256, 96:352])
    photo.flags.writeable = False
    return photo


@pytest.fixture(scope="session")
def portraits(portrait):
    """24 different photos: `portrait`, each time bent in another way. Shifts would be copies."""
    rng, grid = np.random.default_rng(0), np.indices((256, 256), np.float32)[::-1]
    bends = rng.normal(0, 1.5, (24, 2, 12, 12)).astype(np.float32)
    maps = (grid + [cv2.resize(axis, (256, 256)) for axis in bend] for bend in bends)
    return [cv2.remap(portrait, *xy, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT) for xy in maps]


@pytest.fixture(scope="session")
def over_eyes(portrait):
    """A bar across the eyes of `portrait`. Read-only."""
    mask = np.zeros(portrait.shape[:2], bool)
    mask[90:114, 88:170] = True
    mask.flags.writeable = False
    return mask


@pytest.fixture(scope="session")
def censored(portrait, over_eyes):
    """`portrait` with a black bar across its eyes. Read-only."""
    photo = np.where(over_eyes[..., None], 0, portrait).astype(np.uint8)
    photo.flags.writeable = False
    return photo


@pytest.fixture(scope="session")
def lfw_crops():
    """100 aligned grey faces of an odd, non-square size: 25 x 23."""
    return (255 * skimage.data.lfw_subset()[:100, :, 1:24]).round().astype(np.uint8)


@pytest.fixture(scope="session")
def crop_model(lfw_crops):
    """An aligned model that has not seen the last 20 of `lfw_crops`."""
    import facemend

    return facemend.train(lfw_crops[:80], aligned=True)


@pytest.fixture(scope="session")
def crop_hole():
    """A band across the eyes of `lfw_crops`."""
    hole = np.zeros((25, 23), bool)
    hole[5:10, 3:20] = True
    return hole


@pytest.fixture(scope="session")
def write_landmarks():
    """Writes 0-based points as a .pts file."""

    def write(path, points):
        header = f"version: 1\nn_points: {len(points)}\n{{"
        np.savetxt(path, np.add(points, 1), "%.3f", header=header, footer="}", comments="")

    return write


@pytest.fixture(scope="session")
def full_disk():
    """Within the block no file can grow beyond a size, as after `ulimit -f`."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def at(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return at


@pytest.fixture(scope="session")
def program():
    """Finds the first of some outside programs. Without one a test is skipped, or in CI fails."""

    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {names[0]} on PATH")

    return find
