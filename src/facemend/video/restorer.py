"""The pipeline over a stream of frames: faces are tracked some way ahead of being filled."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facemend import references as reference_photos
from facemend.api import check_seed, pipeline_of
from facemend.detection.kinds import removal
from facemend.detection.neighbours import outline
from facemend.errors import AmbiguousReferenceError, OptionError
from facemend.geometry import regions
from facemend.model.model import Model
from facemend.pipeline import Patch
from facemend.pixels import as_rgb8, paint
from facemend.plan import Plan, plan_holes
from facemend.stages import Method
from facemend.threads import serial_blas
from facemend.video.filling import SteadyFill
from facemend.video.passing import lasting_choice, with_missed, with_own_outline
from facemend.video.tracking import Frame, Track, TrackedFace, Tracker

LOOK_AHEAD = 45  # frames: a second and a half at 30 a second
LOOK_AHEAD_BYTES = 200e6  # so large frames look less far
FOR_STILLS = {"mask", "boxes", "landmarks", "detection"}
LARGER = 1.2  # how much larger another face must be to take over as the largest


class Restorer:
    """Call it with one video's RGB(A) frames. It yields each new frame and where that differs."""

    def __init__(
        self,
        *,
        method: str | Method = "fusion",
        model: Model | None = None,
        select: Any = "all",
        remove: str | Iterable[str] = "auto",
        references: Any = None,
        seed: int | None = None,
        **others: Any,
    ) -> None:
        if unknown := sorted(others.keys() - FOR_STILLS):
            raise OptionError(f"a video has no option {' or '.join(unknown)}")
        if given := sorted(name for name, value in others.items() if value is not None):
            raise OptionError(f"faces move in a video: leave out {' and '.join(given)}")
        if not isinstance(select, str) or select not in ("all", "largest"):
            raise OptionError("faces come and go in a video: select all or largest, not a number")
        if isinstance(references, Mapping):
            raise OptionError("faces come and go in a video: give references as one list")
        check_seed(seed)
        self._pipeline, self._select, self._seed = pipeline_of(model, method), select, seed
        self._remove = removal(remove)
        self._references = reference_photos.by_face(
            references, self._pipeline.model.frame, [], "rgb"
        )
        self._largest: Track | None = None
        self._fills: dict[Track, SteadyFill] = {}
        self.removed: set[str] = set()
        self.left: set[str] = set()

    def __call__(self, frames: Iterable[NDArray]) -> Iterator[tuple[NDArray, NDArray]]:
        if not len(self._pipeline.model.frame.mean_shape):
            yield from map(self._restore_crop, frames)
            return
        tracker = Tracker(self._pipeline, self._remove)
        ahead: deque[Frame] = deque()
        # The faces of the newest frame are found while the oldest is filled and written.
        with ThreadPoolExecutor(1) as helper:
            stream = iter(frames)
            pixels, number = next(stream, None), 0
            while pixels is not None:
                frame = Frame(number, pixels, as_rgb8(pixels), [])
                finding = helper.submit(tracker.find, frame.rgb)
                if len(ahead) >= max(min(LOOK_AHEAD, LOOK_AHEAD_BYTES / pixels.nbytes), 2):
                    yield self._restore(ahead.popleft())
                pixels, number = next(stream, None), number + 1
                frame.faces.extend(tracker.remember(finding.result(), ahead))
                ahead.append(frame)
        while ahead:
            yield self._restore(ahead.popleft())

    def _selected(self, faces: list[TrackedFace]) -> list[TrackedFace]:
        if self._select == "all" or not faces:
            return faces
        chosen = max(
            faces, key=lambda f: f.occlusion.face.size * (LARGER if f.track is self._largest else 1)
        )
        self._largest = chosen.track
        return [chosen]

    def _plan(self, face: TrackedFace, frame: Frame) -> Plan:
        occlusion, remove = lasting_choice(face, self._remove)
        (plan,) = plan_holes(self._pipeline.model.frame, [occlusion], "all", remove)
        for other in frame.faces:
            if other.track is not face.track and plan.hole.wanted.any():
                # A face that shows there is in front, and must not get this one's features.
                theirs = other.occlusion
                shows = outline(theirs.face, theirs.box) & ~theirs.hidden
                plan = replace(
                    plan, hole=plan.hole.within(~regions.moved(shows, theirs.box, plan.box))
                )
        for kind, mask in face.occlusion.kinds.items():
            (self.removed if (mask & plan.removed).any() else self.left).add(kind)
        return plan

    @serial_blas()
    def _restore(self, frame: Frame) -> tuple[NDArray, NDArray]:
        faces = (with_own_outline(with_missed(face)) for face in self._selected(frame.faces))
        plans = [(face, self._plan(face, frame)) for face in faces]
        plans = [(face, plan) for face, plan in plans if plan.hole.wanted.any()]
        if self._references[0] and len(plans) > 1:
            raise AmbiguousReferenceError(
                f"references show one person, and {len(plans)} faces are to be filled: "
                'pass select="largest" or --select largest'
            )
        self._fills = {face.track: self._fills.get(face.track) or SteadyFill() for face, _ in plans}
        mend = partial(self._mend, frame.rgb)
        # The largest face is nearest, and comes last.
        patches = [self._fills[face.track](face, plan, mend) for face, plan in reversed(plans)]
        for face in frame.faces:
            face.track.memory.forget(frame.number)
        return _painted(frame.pixels, patches)

    def _mend(self, rgb: NDArray, plan: Plan, surroundings: NDArray) -> Patch:
        rgb = rgb.copy()
        rgb[plan.box] = surroundings
        (patch,) = self._pipeline.mend(rgb, [plan], self._references, self._seed)
        return patch

    @serial_blas()
    def _restore_crop(self, pixels: NDArray) -> tuple[NDArray, NDArray]:
        """A model for aligned crops finds no landmarks, so there is nothing to follow."""
        pipeline, rgb = self._pipeline, as_rgb8(pixels)
        occlusions = pipeline.detect(rgb, pipeline.locate(rgb))
        plans = plan_holes(pipeline.model.frame, occlusions, "all", self._remove)
        return _painted(pixels, list(pipeline.mend(rgb, plans, self._references, self._seed)))


def _painted(pixels: NDArray, patches: list[Patch]) -> tuple[NDArray, NDArray]:
    image = np.array(pixels, order="C") if patches else pixels
    changed = np.zeros(pixels.shape[:2], bool)
    for patch in patches:
        paint(image[patch.box], patch.rgb, patch.changed)
        changed[patch.box] |= patch.changed
    return image, changed
