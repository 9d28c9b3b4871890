"""`facemend serve`."""

from typing import Annotated

from typer import Option

from facemend.cli import options


def serve(
    port: Annotated[
        int | None,
        Option(metavar="N", min=1, max=65535, help="[default: the first free one from 7860]"),
    ] = None,
    open_browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    model: options.ModelFile = None,
) -> None:
    """Serve a web page on which to see and correct the result.

    Only this computer can reach the page, and what is uploaded to it is deleted. The fill is a
    statistical guess and cannot identify anyone.

    \b
    Example:
      facemend serve --open
    """
    from facemend.model.model import Model
    from facemend.web import server

    faces = Model.load(model) if model else Model.bundled()
    server.serve(faces, port=port, open_browser=open_browser)
