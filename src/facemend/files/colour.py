"""ICC profiles, and making one from H.273's codes (nclx, cICP) for formats that lack those."""

import numpy as np

_D65 = (0.3127, 0.3290)
# The x and y of white, then of red, green and blue.
_PRIMARIES = {
    1: (_D65, (0.640, 0.330, 0.300, 0.600, 0.150, 0.060)),  # BT.709 and sRGB
    5: (_D65, (0.640, 0.330, 0.290, 0.600, 0.150, 0.060)),  # PAL
    6: (_D65, (0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),  # NTSC
    9: (_D65, (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),  # BT.2020
    11: ((0.314, 0.351), (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),  # DCI P3
    12: (_D65, (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),  # Display P3
}
# A curve's power, offset, and the slope and end of its straight foot. ICC has none for HDR.
_BT709 = (1 / 0.45, 0.099, 4.5, 0.081)
_CURVES = {
    1: _BT709, 6: _BT709, 14: _BT709, 15: _BT709,
    4: (2.2, 0, 1, 0), 5: (2.8, 0, 1, 0), 8: (1, 0, 1, 0), 13: (2.4, 0.055, 12.92, 0.04045),
}  # fmt: skip
_SRGB = (1, 13)
_UNSPECIFIED = 2
_DATE = slice(24, 36)


def colour_space(icc_profile: bytes) -> bytes:
    """The four letters that say which channels a profile is for: RGB and a space, GRAY or CMYK."""
    return icc_profile[16:20]


def unless_srgb(primaries: int, transfer: int) -> tuple[int, int] | None:
    """The two codes, or None if they say what a viewer would assume anyway."""
    is_srgb = primaries in (_SRGB[0], _UNSPECIFIED) and transfer in (_SRGB[1], _UNSPECIFIED)
    return None if is_srgb else (primaries, transfer)


def icc_profile_for(cicp: tuple[int, int]) -> bytes:
    """An RGB profile that says the same, or nothing if there is none."""
    primaries, transfer = (
        usual if code == _UNSPECIFIED else code for code, usual in zip(cicp, _SRGB)
    )
    if primaries not in _PRIMARIES or transfer not in _CURVES:
        return b""
    import imagecodecs

    (white, corners), (power, offset, slope, foot) = _PRIMARIES[primaries], _CURVES[transfer]
    levels = np.linspace(0, 1, 1024)
    light = np.where(levels < foot, levels / slope, ((levels + offset) / (1 + offset)) ** power)
    curve = np.rint(light * 65535).astype(np.uint16)
    profile = bytearray(
        imagecodecs.cms_profile("rgb", whitepoint=white, primaries=corners, transferfunction=curve)
    )
    profile[_DATE] = b"\x07\xd0\0\1\0\1" + bytes(6)  # 2000, so that each run gives the same bytes
    return bytes(profile)
