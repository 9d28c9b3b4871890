"""Where a run keeps its checkpoints."""

import hashlib
from pathlib import Path


def folder_for(work: Path, data: Path, *, seed: int, share: float) -> Path:
    """A folder of its own for each choice of photos, seed and share, so none resumes another."""
    photos = hashlib.blake2b((data / "train" / "index.csv").read_bytes(), digest_size=4)
    return work / f"seed{seed}-share{share:g}-{photos.hexdigest()}"
