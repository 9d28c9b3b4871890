"""`facemend evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facemend.cli import options
from facemend.cli.stages import show_stages
from facemend.errors import OptionError

if TYPE_CHECKING:
    from facemend.files.guard import Guard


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
        Path | None,
        Option(
            metavar="DIR",
            callback=options.on_disk,
            help="Write the occluded photos and masks for a tool.",
        ),
    ] = None,
    cases: Annotated[
        Path | None, Option(metavar="DIR", help="Use the cases that --export wrote here.")
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="A tool's results on the exported photos. Repeatable."),
    ] = None,
    page: Annotated[
        Path | None,
        Option(
            "--html",
            "--out",
            "-o",
            metavar="FILE",
            callback=options.on_disk,
            help="Write a page with pictures.",
        ),
    ] = None,
    record: Annotated[
        Path | None,
        Option("--json", metavar="FILE", callback=options.on_disk, help="Write every score."),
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
      facemend evaluate faces --export cases
      facemend evaluate faces --cases cases --outputs results
    """
    from facemend.evaluation import run
    from facemend.evaluation.inputs import Inputs
    from facemend.evaluation.page import to_html
    from facemend.evaluation.scores import Evaluation
    from facemend.files.atomic import write_atomically
    from facemend.files.guard import most_private
    from facemend.methods import METHODS, resolve

    if settings and not methods:
        raise OptionError("--set applies to each --method: name one")
    chosen = []
    for text in methods or METHODS:
        name, _, own = text.partition(":")
        typed = [*(settings or ()), *filter(None, own.split(","))]
        chosen.append(resolve(name, options.parse_settings(typed)))
    tools = {f"{path}/": path for path in outputs or ()}
    inputs = Inputs(folder, model, cut_outs, masks, cases, tools)
    _check_reports({"the JSON": record, "the page": page}, inputs.guard(), export, overwrite)
    with show_stages() as progress:
        evaluation = run.evaluate(
            folder,
            chosen,
            model=model,
            occlusions=occlusions or (),
            cut_outs=cut_outs,
            masks=masks,
            outputs=tools,
            export=export,
            cases=cases,
            auto=auto,
            give_landmarks=give_landmarks,
            limit=limit,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    privacy = most_private(inputs.photos)
    try:
        for path, render in ((record, Evaluation.to_json), (page, to_html)):
            if path is not None:
                with write_atomically(path, overwrite=overwrite, private_as=privacy) as file:
                    file.write(render(evaluation).encode())
    finally:  # a full disk must not cost the table, nor a closed pipe the files
        print(evaluation.to_text())


def _check_reports(
    reports: dict[str, Path | None], guard: "Guard", export: Path | None, overwrite: bool
) -> None:
    """Before the work starts, so that none of it is lost."""
    from facemend.evaluation.exports import MANIFEST, exported_files
    from facemend.files.atomic import check_free

    if export:
        guard.protect("the export", [export, export / MANIFEST, *exported_files(export)])
    for role, path in reports.items():
        if path is not None:
            guard.check(path, role)
            check_free(path, overwrite=overwrite)
            guard.protect(role, [path])
