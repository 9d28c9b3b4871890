"""Measurements. `python -m benchmarks` times facemend, and docs/measurements.md names the rest."""
