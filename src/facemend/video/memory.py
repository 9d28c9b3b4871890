"""The views of one person that are kept, and the choice among them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facemend.registration.alignment import align
from facemend.registration.fitting import shared_precision
from facemend.registration.motion import bend_between
from facemend.registration.view import View, grown

N_PAST, N_SPARE = 16, 8  # views kept of the further past, and more between two thinnings
N_CHOSEN = 6
N_HABITS, HABIT = 6, 3.0  # a face may move this many times further than it has been seen to
HABIT_EVERY, BARE = 3, 0.9  # habits are read off every third frame that shows so many landmarks
MIN_SHOWN = 0.1  # of a hole: less is the wavering rim of something that is worn
MIN_GAIN = 0.02  # a further view must add this much, in logarithms, to how well a hole is shown
MARGIN = 2  # in the crop, around what is hidden: its blurred edge and its shadow
# The detector misses an occluder most often as it comes and goes, up to this many frames away.
CALM = 10
# These put a view equally far: landmarks that moved by so many pixels of the crop, and frames.
POSE_UNIT, TIME_UNIT = 0.25, 24.0
MAX_TIME = 60  # frames; beyond it, age says no more about a view
UNIQUE_WORTH = 200.0  # the distance that it is worth to show a whole crop that no other view does
_STEP = 2  # views are chosen on every second pixel of the crop


@dataclass(eq=False)
class Keyframe:
    """A view that is kept. The masks are in its crop."""

    view: View
    trusted: NDArray  # surely this person, with nothing in front
    going: NDArray  # the occluders that are to be removed
    kinds: tuple[str | None, ...]  # of those; None if the detector names none
    calm: int  # frames to the nearest that has such an occluder, up to CALM
    missed: NDArray | None = None  # what the detector missed, once that has been looked for
    landmarks: NDArray | None = None  # as the bare face has them, if that was seen in the search
    bend: NDArray | None = None  # how its landmarks lie against those of the memory's anchor


class Memory:
    """Holds every frame of the look-ahead, and of the past those that differ most."""

    def __init__(self) -> None:
        self.keyframes: list[Keyframe] = []  # in the order of their frames
        self._anchor: Keyframe | None = None
        self._n_seen = 0
        self._n_hidden: NDArray | int = 0

    def add(self, view: View, going: NDArray, kinds: tuple) -> None:
        calm = 0 if going.any() else CALM
        for earlier in self.keyframes[-CALM:]:
            gap = view.number - earlier.view.number
            if going.any():
                earlier.calm = min(earlier.calm, gap)
            if not earlier.calm:
                calm = min(calm, gap)
        trusted = ~grown(~view.clear, MARGIN)
        self.keyframes.append(Keyframe(view, trusted, going, kinds, calm))
        self._n_seen, self._n_hidden = self._n_seen + 1, self._n_hidden + ~view.clear

    def disown(self, heads: NDArray, number: int, reach: int) -> None:
        """Forget what lies under other people's `heads`, within `reach` of frame `number`."""
        for each in self.around(number, reach) if heads.any() else ():
            each.view, each.trusted = each.view.without(heads), each.trusted & ~heads

    def absorb(self, later: "Memory") -> None:
        self.keyframes += later.keyframes
        self._n_seen += later._n_seen
        self._n_hidden = self._n_hidden + later._n_hidden

    def around(self, number: int, reach: int) -> list[Keyframe]:
        """Those within `reach` frames of frame `number`, the nearest first."""
        near = [each for each in self.keyframes if abs(each.view.number - number) <= reach]
        return sorted(near, key=lambda each: abs(each.view.number - number))

    def time_hidden(self) -> NDArray:
        """The share of the frames so far in which each pixel of the crop was hidden."""
        return np.divide(self._n_hidden, self._n_seen)

    def forget(self, now: int) -> None:
        """Thin out the views well before frame `now`, by those that another most nearly repeats."""
        past = [each for each in self.keyframes if each.view.number < now - CALM]
        if len(past) < N_PAST + N_SPARE:
            return
        views = [each.view for each in past]
        shows = np.array([each.trusted[::_STEP, ::_STEP].ravel() for each in past], np.float32)
        calm = np.array([each.calm for each in past])
        # What is lost if the view of a row has to be replaced by that of a column.
        loss = np.array([_distances(view, views) for view in views]) * shows.mean(1)[:, None]
        loss += UNIQUE_WORTH * shows @ (1 - shows.T) / shows.shape[1]
        loss += np.maximum(calm[:, None] - calm, 0)
        # Age counts against a view, so that the last moments are kept most closely.
        loss /= np.sqrt(np.minimum([now - view.number for view in views], MAX_TIME))[:, None]
        np.fill_diagonal(loss, np.inf)
        for _ in range(len(past) - N_PAST):
            index = int(loss.min(1).argmin())
            loss[index] = loss[:, index] = np.inf
            self.keyframes.remove(past[index])

    def habits(self) -> NDArray | None:
        """The ways in which this person's bare face has moved, as modes for `align`."""
        bare = [
            each
            for each in self.keyframes
            if each.view.number % HABIT_EVERY == 0 and np.mean(each.view.precision > 0) > BARE
        ]
        if len(bare) < 2:
            return None
        if self._anchor not in bare:
            self._anchor = bare[len(bare) // 2]
            for each in bare:
                each.bend = None
        anchor = self._anchor.view
        for each in bare:
            if each.bend is None:
                each.bend = bend_between(anchor.landmarks, align(each.view, anchor).landmarks)
        bends = np.array([each.bend for each in bare]).reshape(len(bare), -1)
        _, sizes, axes = np.linalg.svd(bends - bends.mean(0), full_matrices=False)
        modes = (HABIT / np.sqrt(len(bare)) * sizes[:, None] * axes)[:N_HABITS]
        return modes.T.reshape(*anchor.landmarks.shape, -1)

    def nearest(self, view: View) -> View:
        """The view most like this one in pose and expression."""
        views = [each.view for each in self.keyframes]
        shown = np.array([(other.clear & view.clear).mean() for other in views])
        return views[int((_pose_gaps(view, views) / (shown + 1e-6)).argmin())]

    def clean_plates(self, view: View) -> list[Keyframe]:
        """The best views of the bare face before and after `view`, well away from any occluder."""
        plates = []
        for side in (-1, 1):
            bare = [
                k for k in self.keyframes if k.calm and side * (k.view.number - view.number) > 0
            ]
            if bare:
                distances = _distances(view, [each.view for each in bare])
                risks = np.array([(CALM / each.calm) ** 2 for each in bare])
                plates.append(bare[int((distances * risks).argmin())])
        calmest = max((plate.calm for plate in plates), default=0)
        return [plate for plate in plates if 2 * plate.calm >= calmest]

    def choose(self, view: View, hole: NDArray) -> list[tuple[Keyframe, float]]:
        """The few views that together show `hole` best, before and after, with their weights."""
        others = [each for each in self.keyframes if each.view.number != view.number]
        sampled = hole[::_STEP, ::_STEP]
        if not others or not sampled.any():
            return []
        weights = _distances(view, [each.view for each in others]) ** -2.0
        offers = np.array([each.trusted[::_STEP, ::_STEP][sampled] for each in others])
        if offers.mean(1).max() < MIN_SHOWN:
            return []
        offers = offers * weights[:, None]
        sides = np.array([int(each.view.number > view.number) for each in others])
        best = np.zeros((2, offers.shape[1]))
        floor, chosen = weights.min() / 1e4, []
        for _ in range(N_CHOSEN):
            after = np.maximum(best[sides], offers) + best[1 - sides]
            gains = np.log((after + floor) / (best.sum(0) + floor)).mean(1)
            if gains[index := int(gains.argmax())] < MIN_GAIN:
                break
            best[sides[index]] = np.maximum(best[sides[index]], offers[index])
            chosen.append((others[index], float(weights[index])))
        return chosen


def _pose_gaps(view: View, others: list[View]) -> NDArray:
    """How far the landmarks that both show lie from those of `view`, in pixels of the crop."""
    weights = shared_precision(view.precision, np.array([other.precision for other in others]))
    weights = (weights + 1e-3) / (weights + 1e-3).sum(1, keepdims=True)
    moves = np.array([other.landmarks for other in others]) - view.landmarks
    moves -= np.einsum("vp,vpc->vc", weights, moves)[:, None]
    return np.sqrt(np.einsum("vp,vpc->v", weights, moves**2))


def _distances(view: View, others: list[View]) -> NDArray:
    times = np.minimum([abs(other.number - view.number) for other in others], MAX_TIME)
    return _pose_gaps(view, others) / POSE_UNIT + times / TIME_UNIT
