"""Occluding clean faces, restoring them, and reporting the errors."""
