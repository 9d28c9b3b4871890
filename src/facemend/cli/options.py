"""The arguments and options that commands share, and how their text is read."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from facemend.detection.kinds import KINDS
from facemend.errors import OptionError

STANDARD_OUTPUT = Path("-")


def on_disk(path: Path | None) -> Path | None:
    """The callback of an output that cannot be printed, which would otherwise be named "-"."""
    if path == STANDARD_OUTPUT:
        raise BadParameter("this cannot be printed: give it a name")
    return path


Inputs = Annotated[
    list[Path],
    Argument(metavar="PHOTO|DIR", help="Photos, or folders to search.", readable=False),
]
OUT = Option(
    "--out",
    "-o",
    metavar="OUT",
    callback=on_disk,
    help="The file to write for one photo; otherwise a folder, which mirrors the input.",
)
Remove = Annotated[
    str,
    Option(
        metavar="auto|all|KIND,...",
        help=f"What to take off: {', '.join(KINDS)}. auto takes sunglasses, masks, marks, and "
        "what hides an eye, the nose or the mouth.",
    ),
]
Method = Annotated[
    str,
    Option(metavar="NAME", help="fusion, yun-choi, tu-lien, lin-tang, hwang-lee or park."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A parameter of the method. Repeatable."),
]
ModelFile = Annotated[
    Path | None,
    Option("--model", metavar="FILE", help="A model from `facemend train`, not the bundled one."),
]
Select = Annotated[
    str,
    Option(
        metavar="all|largest|N",
        help="Which faces: N counts from 0, largest first, and may be a list such as 0,2.",
    ),
]
Boxes = Annotated[
    list[str] | None,
    Option("--box", metavar="X,Y,W,H", help="A face's box, in upright pixels. Repeatable."),
]
Landmarks = Annotated[
    Path | None,
    Option(
        metavar="FILE|DIR",
        help="A face's .pts file of 5, 68 or 84 points, or a folder with NAME.pts for each photo.",
    ),
]
Report = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write one JSON line a file; - prints them."),
]
Table = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write a CSV table with one row a face; - prints it."),
]
Crops = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        callback=on_disk,
        help="Write each face aligned for a recogniser, as NAME.EXT.faceK.png.",
    ),
]
CropSize = Annotated[int, Option(metavar="N", help="The side of a crop, in pixels.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Resume = Annotated[
    bool, Option("--resume", help="Keep the outputs made from these inputs with these options.")
]
Workers = Annotated[
    int | None, Option(metavar="N", help="Processes for a batch.  [default: one a core]")
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask cluster, which must see the same files."),
]
Wait = Annotated[
    float, Option(metavar="SECONDS", help="How long the cluster may be without workers.")
]


def parse_face_options(
    method: str,
    settings: list[str] | None,
    model: Path | None,
    select: str,
    remove: str,
    boxes: list[str] | None,
    landmarks: Path | None,
) -> dict[str, Any]:
    """The keywords that `restore_many` and `detect_many` share."""
    return {
        "method": method,
        "settings": parse_settings(settings),
        "model": model,
        "select": _parse_select(select),
        "remove": remove,
        "boxes": [_parse_box(box) for box in boxes] if boxes else None,
        "landmarks": landmarks,
    }


def parse_settings(settings: list[str] | None) -> dict[str, str]:
    parsed = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise OptionError(f"--set {setting} has no value: write it as NAME=VALUE")
        parsed[name.strip()] = value.strip()
    return parsed


def _parse_select(select: str) -> str | list[int]:
    if select in ("all", "largest"):
        return select
    numbers = [number.strip() for number in select.split(",")]
    if not all(number.isdecimal() for number in numbers):
        raise OptionError(f"--select {select} is unknown: give all, largest, or numbers from 0")
    return [int(number) for number in numbers]


def _parse_box(text: str) -> tuple[float, ...]:
    try:
        box = tuple(float(number) for number in text.split(","))
    except ValueError:
        box = ()
    if len(box) != 4 or not all(map(math.isfinite, box)) or min(box[2:]) <= 0:
        raise OptionError(f"--box {text} is no box: give X,Y,WIDTH,HEIGHT, such as 170,70,110,110")
    return box
