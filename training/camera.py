"""What light, lenses and compression do to a picture. None of it hides a face."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.materials import noise

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]


def relight(rng: Generator, image: NDArray) -> NDArray:
    """Uneven light, or a hard shadow, on a square uint8 RGB picture."""
    field = noise(rng, len(image), rng.integers(2, 6))[..., 0]
    if rng.random() < 0.3:
        field = np.tanh(field * rng.uniform(2, 15)) - 0.5
    gain = np.exp(np.float32(rng.uniform(0.05, 0.35)) * field)
    return cv2.multiply(image, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def grade(rng: Generator, image: NDArray, amount: float = 1.0) -> NDArray:
    """Change exposure, contrast, white balance and saturation; now and then go grey."""
    curve = _LEVELS ** np.exp(amount * (rng.normal(0, 0.22) + rng.normal(0, 0.05, 3)))
    curve = curve * np.exp(amount * (rng.normal(0, 0.2) + rng.normal(0, 0.05, 3)))
    lift = amount * rng.normal(0, 0.05)
    table = (255 * (lift + curve * (1 - lift))).clip(0, 255).astype(np.uint8)
    image = cv2.LUT(image, table[None])
    saturation = 0 if rng.random() < 0.08 else 1 + amount * rng.uniform(-0.4, 0.35)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])
    return cv2.transform(image, mix)


def degrade(rng: Generator, image: NDArray) -> NDArray:
    """Low resolution, sharpening, sensor noise and JPEG, each some of the time."""
    side = len(image)
    if (pick := rng.random()) < 0.25:
        small = round(side * rng.uniform(0.28, 0.9))
        image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
    elif pick < 0.55:
        amount = rng.uniform(0.2, 1.2)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (3, 3), 0), -amount, 0)
    if rng.random() < 0.25:
        grain = rng.standard_normal(image.shape[:2], np.float32) * np.float32(rng.uniform(1, 7))
        image = cv2.add(image, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.35:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))]
        image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
    return cv2.resize(image, (side, side))
