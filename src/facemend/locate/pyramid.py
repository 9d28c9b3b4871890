"""A picture and its halvings, so that a search reads the full-size pixels only once."""

from numpy.typing import NDArray

from facemend.geometry import affine


class Pyramid:
    """Each halving is made when it is first needed."""

    def __init__(self, rgb: NDArray) -> None:
        self.rgb = rgb
        self._halvings = [rgb]

    def shrunk(self, scale: float) -> tuple[NDArray, NDArray]:
        """What `affine.shrink` gives for the picture."""
        factor = affine.shrink_factor(self.rgb.shape, scale)
        while len(self._halvings) < factor.bit_length():
            self._halvings.append(affine.shrink(self._halvings[-1], 0.5)[0])
        return self._halvings[factor.bit_length() - 1], affine.resizing(1 / factor, 1 / factor)
