"""Alignment, warping and blending, on plain arrays."""
