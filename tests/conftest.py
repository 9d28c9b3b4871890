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
