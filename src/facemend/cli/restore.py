"""`facemend restore`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from facemend.cli import options
from facemend.cli.progress import listing_files, run_batch
from facemend.cli.summary import Summary


def restore(
    inputs: options.Inputs,
    out: Annotated[Path, options.OUT],
    mask: Annotated[
        Path | None,
        Option(
            metavar="FILE|DIR",
            help="Fill this (white = hidden) and detect nothing. A folder mirrors the input.",
        ),
    ] = None,
    remove: options.Remove = "auto",
    method: options.Method = "fusion",
    settings: options.Settings = None,
    model: options.ModelFile = None,
    select: options.Select = "all",
    boxes: options.Boxes = None,
    landmarks: options.Landmarks = None,
    references: Annotated[
        list[Path] | None,
        Option(
            "--reference", metavar="PHOTO", help="A clean photo of the same person. Repeatable."
        ),
    ] = None,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="Draw one plausible fill, in place of the likeliest."),
    ] = None,
    variants: Annotated[
        int, Option(metavar="N", help="Also write N other plausible fills, as NAME.variantK.EXT.")
    ] = 0,
    uncertainty: Annotated[
        bool,
        Option("--uncertainty", help="Also write the expected error, as NAME.EXT.uncertainty.png."),
    ] = False,
    compare: Annotated[
        bool,
        Option("--compare", help="Also write before, mask and after, as NAME.EXT.compare.jpg."),
    ] = False,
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
    """Fill in what hides the faces in photos or a video.

    The fill is a statistical guess and cannot identify anyone.

    \b
    Examples:
      facemend restore photo.jpg -o out.jpg
      facemend restore photo.jpg -o out.jpg --mask mask.png
      facemend restore photo.jpg -o out.jpg --remove sunglasses,hand
      facemend restore photos -o restored --table faces.csv --crops crops
      facemend restore clip.mp4 -o out.mp4
    """
    from facemend.batch import restore_many

    batch = restore_many(
        inputs,
        out,
        mask=mask,
        references=references or None,
        seed=seed,
        variants=variants,
        uncertainty=uncertainty,
        compare=compare,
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
    run_batch(batch, Summary("restore", remove, has_mask=mask is not None), report, table)
