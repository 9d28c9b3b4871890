"""`facemend train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facemend.cli import options
from facemend.cli.stages import show_stages
from facemend.errors import ModelError, printable


def train(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder of clean faces, to search.")],
    out: Annotated[
        Path,
        Option(
            "--out", "-o", metavar="FILE", callback=options.on_disk, help="The model file to write."
        ),
    ],
    aligned: Annotated[
        bool,
        Option("--aligned", help="The photos are aligned crops of one size. Implies --keep-faces."),
    ] = False,
    keep_faces: Annotated[
        bool, Option("--keep-faces", help="Keep the faces in the model, as its patch labels.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a model from your own photos of clean faces.

    It uses NAME.pts where there is one, in any landmark scheme, and otherwise finds the landmarks.

    \b
    Examples:
      facemend train faces -o model.npz
      facemend train crops -o aligned.npz --aligned
    """
    from facemend import trainer
    from facemend.files.atomic import check_free
    from facemend.files.folders import find_photos
    from facemend.files.guard import Guard, most_private
    from facemend.model import file

    photos, guard = find_photos(folder), Guard()
    guard.protect("the photo", photos)
    guard.protect("the landmarks", (photo.with_suffix(".pts") for photo in photos))
    guard.check(out, "the model")
    check_free(out, overwrite=overwrite, error=ModelError)
    with show_stages() as progress:
        model = trainer.train(photos, aligned=aligned, keep_faces=keep_faces, progress=progress)
    file.write(out, model, overwrite=overwrite, private_as=most_private(photos))
    holds = "the faces themselves" if aligned or keep_faces else "statistics, and no photograph"
    summary = f"{out}: a model of {len(model.fingerprints)} faces; it holds {holds}"
    print(printable(summary), file=sys.stderr)
