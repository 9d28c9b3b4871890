"""`facemend detect`."""

from facemend.cli import options
from facemend.cli.progress import report_file, run_batch


def detect(
    inputs: options.Inputs,
    out: options.Out,
    method: options.Method = "fusion",
    settings: options.Settings = None,
    model: options.ModelFile = None,
    select: options.Select = "all",
    boxes: options.Boxes = None,
    landmarks: options.Landmarks = None,
    report: options.Report = None,
    overwrite: options.Overwrite = False,
    resume: options.Resume = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write masks of what hides the faces, and fill nothing.

    White is hidden. In a folder, a.jpg gets the mask a.jpg.png. `facemend restore --mask` takes
    the masks back; its fill is a statistical guess and cannot identify anyone.

    \b
    Examples:
      facemend detect photo.jpg -o found.png
      facemend detect photos -o masks --report report.jsonl
    """
    from facemend.batch import detect_many

    batch = detect_many(
        inputs,
        out,
        **options.parse_face_options(method, settings, model, select, boxes, landmarks),
        report=report_file(report),
        overwrite=overwrite,
        resume=resume,
        workers=workers,
        scheduler=scheduler,
    )
    run_batch(batch, report)
