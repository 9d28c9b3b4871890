"""`facemend detect`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter

from facemend.cli import options
from facemend.cli.progress import listing_files, run_batch
from facemend.cli.summary import Summary


def detect(
    inputs: options.Inputs,
    out: Annotated[Path | None, options.OUT] = None,
    remove: options.Remove = "auto",
    method: options.Method = "fusion",
    settings: options.Settings = None,
    model: options.ModelFile = None,
    select: options.Select = "all",
    boxes: options.Boxes = None,
    landmarks: options.Landmarks = None,
    crops: options.Crops = None,
    crop_size: options.CropSize = 112,
    table: options.Table = None,
    report: options.Report = None,
    overwrite: options.Overwrite = False,
    resume: options.Resume = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    wait: options.Wait = 30,
) -> None:
    """List the faces and what hides them, and fill nothing.

    -o writes masks, which are white where `facemend restore` would fill. In a folder, a.jpg gets
    the mask a.jpg.png. You can correct them and pass them to `facemend restore --mask`, whose fill
    is a statistical guess and cannot identify anyone.

    \b
    Examples:
      facemend detect photo.jpg -o found.png
      facemend detect photos --table faces.csv --crops crops
    """
    if not (out or table or report or crops):
        raise BadParameter("say what to write: masks with -o, or --table, --report or --crops")
    from facemend.batch import detect_many

    batch = detect_many(
        inputs,
        out,
        **options.parse_face_options(method, settings, model, select, remove, boxes, landmarks),
        crops=crops,
        crop_size=crop_size,
        **listing_files(report, table),
        overwrite=overwrite,
        resume=resume,
        workers=workers,
        scheduler=scheduler,
        wait=wait,
    )
    run_batch(batch, Summary("detect", remove), report, table)
