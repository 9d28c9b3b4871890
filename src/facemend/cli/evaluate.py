"""`facemend evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facemend.cli import options
from facemend.cli.stages import show_stages
from facemend.errors import OptionError


def evaluate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder of clean faces, to search.")],
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            metavar="NAME[:OPTION=VALUE,...]",
            help="A method to measure. Repeatable.  [default: all]",
        ),
    ] = None,
    settings: options.Settings = None,
    model: options.ModelFile = None,
    occlusions: Annotated[
        list[str] | None,
        Option(
            "--occlusion",
            metavar="NAME",
            help="left-eye, right-eye, eyes, nose, mouth, combined or blocks. Repeatable.  "
            "[default: eyes, nose, mouth, combined]",
        ),
    ] = None,
    cut_outs: Annotated[
        Path | None, Option(metavar="DIR", help="Occlude with these RGBA pictures.")
    ] = None,
    masks: Annotated[
        Path | None,
        Option(metavar="FILE|DIR", help="Occlude with masks: one for each photo, or each for all."),
    ] = None,
    auto: Annotated[
        bool, Option("--auto", help="The methods detect the occlusion, with no mask given.")
    ] = False,
    give_landmarks: Annotated[
        bool, Option("--give-landmarks", help="The methods get the true visible landmarks.")
    ] = False,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Write the occluded photos and masks for a tool.")
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="A tool's results on the exported photos. Repeatable."),
    ] = None,
    page: Annotated[
        Path | None,
        Option("--html", "--out", "-o", metavar="FILE", help="Write a page with pictures."),
    ] = None,
    record: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write every score.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Use only N of the photos.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Places the blocks and cut-outs.")] = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Occlude clean faces, restore them, and report the errors.

    The mean face, Telea and biharmonic inpainting are measured too, as references.

    \b
    Examples:
      facemend evaluate faces --html report.html --json scores.json
      facemend evaluate faces --method tu-lien --method tu-lien:detail_rank=0 --occlusion blocks
    """
    from facemend.evaluation import run
    from facemend.evaluation.page import to_html
    from facemend.evaluation.scores import Evaluation
    from facemend.files.atomic import check_free, write_atomically
    from facemend.methods import METHODS, resolve
    from facemend.model.model import Model

    if settings and not methods:
        raise OptionError("--set applies to each --method: name one")
    chosen = []
    for text in methods or METHODS:
        name, _, own = text.partition(":")
        typed = [*(settings or ()), *filter(None, own.split(","))]
        chosen.append(resolve(name, options.parse_settings(typed)))
    reports = [(p, f) for p, f in ((page, to_html), (record, Evaluation.to_json)) if p is not None]
    for path in dict(reports):
        check_free(path, overwrite=overwrite)
    with show_stages() as progress:
        evaluation = run.evaluate(
            folder,
            chosen,
            model=Model.load(model) if model else None,
            occlusions=occlusions or (),
            cut_outs=cut_outs,
            masks=masks,
            outputs={f"{path}/": path for path in outputs or ()},
            export=export,
            auto=auto,
            give_landmarks=give_landmarks,
            limit=limit,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    print(evaluation.to_text())
    for path, render in reports:
        with write_atomically(path, overwrite=overwrite) as file:
            file.write(render(evaluation).encode())
