"""Guessing at what no frame shows. One guess serves for as long as it fits the face.

A new guess in every frame would flicker, and would take most of the time.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.pipeline import Patch
from facemend.plan import Plan
from facemend.registration.alignment import MIN_LIKENESS, ROUGH, align
from facemend.registration.view import View, grown

MIN_FRAMES, MAX_FRAMES = 5, 90  # for which a guess serves
STILL_FITS = 0.93  # the likeness below which the head has turned or the expression changed
# Of the gap, the share that lies outside what a guess covered: to replace it soon, and at once.
SHIFTED, MOVED = 0.03, 0.25
FREEDOM = 0.2  # of the usual motion: a guess that had to bend further no longer fits

Mend = Callable[[Plan, NDArray], Patch]  # fills a plan's hole, given the pixels of its box


@dataclass(frozen=True, eq=False)
class Filled:
    """A view whose `rgb` has been filled, and where in its crop."""

    view: View
    hole: NDArray


def carried(guess: Filled, view: View, gap: NDArray, box: Box) -> NDArray | None:
    """An earlier `guess` moved onto `box` of `view`, if it still serves for `gap` of the crop."""
    age = view.number - guess.view.number
    if age > MAX_FRAMES:
        return None
    alignment, gap = align(view, guess.view, ROUGH, freedom=FREEDOM), gap & view.head
    covered = alignment.pull(regions.levels(grown(guess.hole, 2))) > 127
    outside = int((gap > covered).sum()) / max(int(gap.sum()), 1)
    min_likeness, max_outside = (MIN_LIKENESS, MOVED) if age < MIN_FRAMES else (STILL_FITS, SHIFTED)
    if alignment.likeness < min_likeness or outside > max_outside:
        return None
    return alignment.render(box)


def guessed(view: View, plan: Plan, box: Box, known: NDArray, gap: NDArray, mend: Mend) -> NDArray:
    """`known`, which covers `box` of the view, with the method's guess in `gap`."""
    hole = plan.hole
    remembered = hole.wanted.copy()
    remembered[box] &= ~gap
    rest = Hole(
        hole.wanted > remembered, hole.unknown > remembered, hole.shaded > remembered, hole.staying
    )
    patch = mend(replace(plan, hole=rest), view.showing(box, known).rgb)
    colours = known.copy()
    colours[gap] = patch.rgb[patch.changed]
    return colours
