"""Memory, identity and steadiness, on a face that moves a whole number of pixels in each frame."""

import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data

import facemend
from facemend.detection.occlusion import Occlusion, surround
from facemend.errors import AmbiguousReferenceError, OptionError
from facemend.methods import Fusion
from facemend.pipeline import Pipeline
from facemend.video import memory, restorer
from facemend.video.holding import HOLD_FRAMES
from facemend.video.restorer import Restorer
from facemend.video.tracking import SEARCH_EVERY, UNCONFIRMED_FRAMES, Tracker

BAR = np.s_[90:114, 88:170]  # black in `censored`
MOUTH, CHEEK = np.s_[134:160, 104:150], np.s_[116:134, 92:108]
LEFT_EYE, RIGHT_EYE = np.s_[92:112, 92:124], np.s_[92:114, 136:166]
GOATEE = np.s_[152:159, 112:142]
BLUE = 20, 40, 220
STEP = 2


class SeesBlue(Fusion):
    """The default fill, with a detector that calls exactly the blue pixels a hand."""

    name = "fusion"

    def detector(self, model):
        def detect(rgb, face):
            box = surround(face, rgb.shape)
            blue = rgb[box][..., 2] > rgb[box][..., 0] + np.int16(130)
            return Occlusion(face, box, {"hand": blue} if self.sees(blue) else {})

        return detect

    def sees(self, blue):
        return blue.any()


def covered(picture, *parts, colour=BLUE):
    picture = picture.copy()
    for part in parts:
        picture[part] = colour
    return picture


def film(pictures, noise=2):
    rng = np.random.default_rng(0)
    frames = (np.roll(picture, STEP * n, axis=1) for n, picture in enumerate(pictures))
    return [np.uint8((f + rng.normal(0, noise, f.shape)).round().clip(0, 255)) for f in frames]


def stilled(images):
    return np.array([np.roll(x, -STEP * n, axis=1) for n, x in enumerate(images)], float)


def restored(pictures, **options):
    """The output of a film of `pictures`, with its motion taken out."""
    frames = film(pictures)
    images, masks = zip(*Restorer(**{"method": SeesBlue(), **options})(frames))
    for before, after, changed in zip(frames, images, masks, strict=True):
        assert np.array_equal(before[~changed], after[~changed])
    return stilled(images)


def error(image, truth, part):
    return np.abs(image[part] - truth[part]).mean()


@pytest.fixture(scope="module")
def bearded(portrait):
    """The same face with a dark goatee, which no model would guess."""
    shade = np.ones(portrait.shape[:2])
    shade[GOATEE] = 0.2
    return np.uint8(portrait * cv2.GaussianBlur(shade, (0, 0), 1)[..., None])


@pytest.fixture(scope="module")
def stranger(portrait):
    """Another face in the same place and light: the features mirrored, and moved a little."""
    photo = portrait.copy()
    face = cv2.resize(portrait[72:172, 82:174][:, ::-1], (92, 106))[3:103]
    photo[72:172, 82:174] = face
    return photo


@pytest.mark.parametrize("clear", ["before", "after"])
def test_a_hole_is_filled_from_the_persons_own_clear_frames(bearded, clear):
    pictures = [bearded] * 3 + [covered(bearded, MOUTH)] * 5
    hidden = slice(3, None) if clear == "before" else slice(5)
    images = restored(pictures if clear == "before" else pictures[::-1])
    alone = facemend.restore(pictures[-1], method=SeesBlue()).image.astype(float)
    assert max(error(image, bearded, MOUTH) for image in images[hidden]) < 6
    assert error(alone, bearded, MOUTH) > 15


def test_the_real_detector_gains_five_decibels(portrait, censored):
    frames = film([portrait] * 3 + [censored] * 3)
    ours = stilled([image for image, _ in Restorer()(frames)])
    separate = stilled([facemend.restore(frame).image for frame in frames])
    squares = [np.square(images[3:] - portrait)[:, *BAR].mean() for images in (ours, separate)]
    assert 10 * np.log10(squares[1] / squares[0]) > 5


def test_a_face_that_is_never_whole_is_put_together_from_parts(bearded):
    parts = [[MOUTH]] * 4 + [[MOUTH, LEFT_EYE]] * 2 + [[LEFT_EYE]] * 4
    image = restored([covered(bearded, *each) for each in parts])[4]
    assert max(error(image, bearded, part) for part in (MOUTH, LEFT_EYE)) < 7


def test_what_is_remembered_is_relit(portrait):
    slope = np.linspace(0.4, 1.1, 256)[:, None]
    lit = [np.uint8((portrait * (1 + (slope - 1) * n / 7)).clip(0, 255)) for n in range(8)]
    images = restored(lit[:2] + [covered(picture, BAR) for picture in lit[2:]])
    assert error(images[-1], lit[-1], BAR) < 8 < error(portrait.astype(float), lit[-1], BAR) / 3


def test_the_view_nearest_in_pose_beats_the_nearest_in_time(portrait, bearded):
    def turned(picture, amount):
        y, x = np.indices(picture.shape[:2], np.float32)
        x -= amount * np.exp(-((x - 128) ** 2 + (y - 120) ** 2) / 40**2)
        return cv2.remap(picture, x, y, cv2.INTER_CUBIC)

    away = [turned(bearded if n < 2 else portrait, 1.5 * n) for n in (0, 0, 1, 2, 3, 4, 5)]
    back = [covered(turned(bearded, 1.5 * n), MOUTH) for n in (4, 3, 2, 1, 0, 0, 0, 0)]
    image = restored(away + back)[-1]
    assert error(image, bearded, GOATEE) < error(image, portrait, GOATEE) / 2


def test_an_eye_in_view_keeps_blinking_beside_the_hole(portrait):
    blink = covered(portrait, np.s_[100:107, 141:155], colour=portrait[118, 150])
    pictures = [portrait] * 3 + [covered(p, np.s_[92:114, 92:132]) for p in (portrait, blink)]
    assert error(restored(pictures)[-1], blink, np.s_[100:107, 141:155]) < 3


def test_nobody_gets_anothers_features_after_a_cut(bearded, stranger):
    pictures = [bearded] * 3 + [covered(bearded, MOUTH)] + [covered(stranger, MOUTH)] * 3
    images = restored(pictures)
    assert images[3][GOATEE].mean() < 60
    assert images[4:, *GOATEE].mean(axis=(1, 2, 3)).min() > 120


def heads(*placed):
    """A frame of oval heads, each a photo and its shift to the right. The last is in front."""
    frame = np.full((200, 400, 3), 200, np.uint8)
    oval = cv2.ellipse(np.zeros((200, 256), np.uint8), (128, 112), (54, 72), 0, 0, 360, 1, -1) > 0
    for photo, x in placed:
        rows, columns = np.nonzero(oval)
        frame[rows, columns + x] = photo[rows, columns]
    return frame


def greenness(image):
    return (image[..., 1] - image[..., 0].astype(int)).max()


@pytest.mark.parametrize(("front", "step"), [("bearded", 12), ("shaven", 12), ("shaven", 120)])
def test_heads_that_cross_keep_their_own_features(bearded, stranger, front, step):
    """The bearded mouth shows at first, and the shaven one never. They change places."""
    places = [(x, 120 - x) for x in (0, 0, *range(0, 120, step), *[120] * SEARCH_EVERY)]
    frames = []
    for number, (ours, theirs) in enumerate(places):
        both = (
            (bearded if number < 2 else covered(bearded, MOUTH), ours),
            (covered(stranger, MOUTH), theirs),
        )
        frames.append(heads(*(both if front == "shaven" else both[::-1])))
    for (image, _), (ours, theirs) in zip(Restorer(method=SeesBlue())(frames), places):
        apart = abs(ours - theirs) > 100
        if front == "shaven" or apart:
            assert image[:, theirs:][GOATEE].mean() > 85  # skin, or blue until it is noticed again
        if front == "bearded" or (apart and ours < theirs):
            assert image[:, ours:][GOATEE].mean() < 70
    assert image[GOATEE].mean() > 110


@pytest.mark.parametrize("n_alone", [0, 2], ids=["known", "not yet noticed"])
def test_a_head_in_front_is_not_remembered_as_the_face_behind_it(portrait, stranger, n_alone):
    """The cheek behind shows in no frame. All that was seen there is the other's green mark."""
    cheek = np.s_[112:140, 150:180]
    marked = covered(stranger, np.s_[120:132, 80:92], colour=(30, 200, 30))
    alone, both = heads((covered(portrait, cheek), 0)), heads((portrait, 0), (marked, 78))
    assert greenness(both[cheek]) > 150
    frames = [alone] * n_alone + [both] * SEARCH_EVERY + [alone] * 2
    *_, (image, changed) = Restorer(method=SeesBlue(), remove="all")(frames)
    assert changed[cheek].all() and greenness(image[cheek]) < 30


def test_a_person_is_known_again_after_being_wholly_hidden(bearded):
    pictures = [bearded] * 2 + [np.full_like(bearded, 90)] * 2 + [covered(bearded, MOUTH)] * 2
    assert error(restored(pictures)[-1], bearded, MOUTH) < 6


@pytest.mark.parametrize(("n_found", "followed"), [(1, False), (2, True)])
def test_a_known_face_is_followed_while_searches_fail(portrait, monkeypatch, n_found, followed):
    searches, locate = iter(range(100)), Pipeline.locate
    monkeypatch.setattr(
        Pipeline, "locate", lambda *a: locate(*a) if next(searches) < n_found else []
    )
    tracker = Tracker(facemend.api.pipeline_of(None, "fusion"), "auto")
    *_, faces = (tracker(portrait) for _ in range(SEARCH_EVERY + UNCONFIRMED_FRAMES[0] + 3))
    assert bool(faces) == followed


def test_a_face_is_filled_in_the_frames_before_it_was_found(bearded, monkeypatch):
    searches, locate = iter(range(100)), Pipeline.locate
    monkeypatch.setattr(Pipeline, "locate", lambda *a: locate(*a) if next(searches) > 4 else [])
    images = restored([np.full_like(bearded, 90)] + [covered(bearded, MOUTH)] * 4 + [bearded] * 2)
    assert np.abs(images[0] - 90).max() < 15
    assert max(error(image, bearded, MOUTH) for image in images[1:]) < 6


def test_what_the_detector_misses_of_a_passing_hand_goes_and_is_not_copied(portrait):
    class SeesHalf(SeesBlue):
        def sees(self, blue):
            blue[:, int(np.flatnonzero(blue.any(0)).mean()) if blue.any() else 0 :] = False
            return blue.any()

    hands = [covered(portrait, np.s_[88:136, x : x + 26]) for x in range(94, 134, 8)]
    images = restored([portrait] * 4 + hands, method=SeesHalf())
    assert (images[..., 2] - images[..., 0])[:, 88:136, 94:160].max() < 60


def test_a_hand_goes_as_it_nears_a_feature_but_not_if_it_stays_off_them(portrait):
    resting = [portrait] * 2 + [covered(portrait, CHEEK)] * 2
    assert error(restored(resting)[-1], resting[-1], CHEEK) < 3
    images = restored([*resting, covered(portrait, np.s_[96:134, 92:118])])
    assert error(images[2], portrait, CHEEK) < 6


@pytest.mark.parametrize(
    ("remove", "removed", "left"), [("auto", {"hand"}, set()), (["mask"], set(), {"hand"})]
)
def test_remove_chooses_and_is_reported(portrait, remove, removed, left):
    video = Restorer(method=SeesBlue(), remove=remove)
    changed = [mask.any() for _, mask in video(film([covered(portrait, MOUTH)] * 2))]
    assert (changed, video.removed, video.left) == ([bool(removed)] * 2, removed, left)


def test_a_guess_follows_the_face_with_half_the_flicker(portrait, censored):
    frames = film([censored] * 12)
    steady = stilled([image for image, _ in Restorer()(frames)])[:, *BAR]
    separate = stilled([facemend.restore(frame).image for frame in frames])[:, *BAR]
    assert np.abs(np.diff(steady, axis=0)).mean() < np.abs(np.diff(separate, axis=0)).mean() / 2
    assert np.abs(steady - portrait[BAR]).mean() < 1.15 * np.abs(separate - portrait[BAR]).mean()


def test_one_guess_serves_many_frames(portrait, monkeypatch):
    guesses, mend = [], Pipeline.mend
    monkeypatch.setattr(Pipeline, "mend", lambda *given: guesses.append(1) or mend(*given))
    restored([covered(portrait, BAR)] * 8)
    assert len(guesses) == 1
    restored([covered(portrait, BAR)] * 4 + [covered(portrait, BAR, MOUTH)] * 4)
    assert len(guesses) == 2  # the mouth is remembered


def test_spectacles_that_stay_are_remembered_with_the_face(portrait):
    class SeesSpectacles(SeesBlue):
        def detector(self, model):
            def detect(rgb, face):
                found = SeesBlue().detector(model)(rgb, face)
                green = rgb[found.box][..., 1] > rgb[found.box][..., 0] + np.int16(130)
                return replace(found, kinds={**found.kinds, "spectacles": green})

            return detect

    wearing = cv2.rectangle(portrait.copy(), (97, 94), (120, 110), (20, 200, 20), 2)
    image = restored([wearing] * 3 + [covered(wearing, LEFT_EYE)], method=SeesSpectacles())[-1]
    assert error(image, wearing, LEFT_EYE) < error(image, portrait, LEFT_EYE) / 2


def forgetful(missing):
    """A method whose detector sees nothing in the frames numbered `missing`."""
    numbers = iter(range(1000))

    class Forgetful(SeesBlue):
        def sees(self, blue):
            return next(numbers) not in missing

    return Forgetful()


def test_a_fill_outlasts_a_missed_detection_but_not_for_long(portrait):
    pictures = [covered(portrait, BAR)] * (HOLD_FRAMES + 14)
    red = restored(pictures, method=forgetful(range(10, 100)))[:, *BAR, 0].mean(axis=(1, 2))
    assert red[: 10 + HOLD_FRAMES].min() > 120
    assert red[-1] < 40


def test_frames_in_which_a_worn_occluder_was_missed_are_not_taken_for_clear(portrait):
    images = restored([covered(portrait, BAR)] * 14, method=forgetful(range(4)))
    assert images[-4:, *BAR, 0].mean() > 120


@pytest.mark.parametrize("scene", ["uncovered", "cut"])
def test_no_fill_lingers_once_the_occluder_has_gone(portrait, censored, scene):
    picture = portrait if scene == "uncovered" else skimage.data.coffee()[:256, :256]
    assert error(restored([censored, picture], method="fusion")[1], picture, BAR) < 3


def test_skin_is_not_held_for_a_hand_of_its_colour_that_has_gone(portrait):
    class SeesAWholeHand(SeesBlue):
        def sees(self, blue):  # of which only the middle differs from the face
            blue[:] = cv2.dilate(blue.view(np.uint8), np.ones((25, 25), np.uint8))
            return blue.any()

    frames = film([portrait, covered(portrait, MOUTH), portrait])
    assert [mask.any() for _, mask in Restorer(method=SeesAWholeHand())(frames)] == [0, 1, 0]


def test_a_guess_keeps_up_with_the_light(censored):
    bright, dim = restored([censored, np.uint8(censored * 0.9)], method="fusion")
    assert dim[BAR].mean() / bright[BAR].mean() == pytest.approx(0.9, abs=0.03)


def test_a_second_face_is_picked_up_and_both_are_followed(censored):
    alone, both = (np.hstack([censored, other]) for other in (censored * 0, censored))
    *_, (image, _) = Restorer()([alone] + [both] * SEARCH_EVERY)
    assert min(image[BAR].mean(), image[:, 256:][BAR].mean()) > 80


def test_the_largest_face_does_not_change_with_every_frame(censored):
    grown = cv2.resize(censored, None, fx=1.04, fy=1.04)[:256, :256]
    frames = [np.hstack(pair) for pair in [(grown, censored), (censored, grown)]]
    sides = [(c[:, :256].any(), c[:, 256:].any()) for _, c in Restorer(select="largest")(frames)]
    assert sides == [(True, False)] * 2


def test_references_are_for_one_person(portrait, censored):
    with pytest.raises(AmbiguousReferenceError, match="largest"):
        list(Restorer(references=[portrait])([np.hstack([censored, censored])]))
    guided, alone = (restored([censored], method="fusion", references=r) for r in ([portrait], []))
    assert error(guided[0], portrait, BAR) < error(alone[0], portrait, BAR)


def test_a_long_clip_holds_few_frames_and_views(portrait, monkeypatch):
    monkeypatch.setattr(restorer, "LOOK_AHEAD", 4)
    alive, n_views, add = weakref.WeakValueDictionary(), [], memory.Memory.add

    def counted(self, *view):
        n_views.append(len(self.keyframes))
        add(self, *view)

    def frames():
        for number in range(60):
            alive[number] = frame = portrait.copy()
            yield frame

    monkeypatch.setattr(memory.Memory, "add", counted)
    assert max(len(alive) for _ in Restorer()(frames())) <= 7
    assert 20 < max(n_views) <= 5 + memory.CALM + memory.N_PAST + memory.N_SPARE


def test_a_noisy_face_stays_one_person(portrait):
    tracker = Tracker(facemend.api.pipeline_of(None, "fusion"), "auto")
    assert len({tracker(frame)[0].track for frame in film([portrait] * 8, noise=10)}) == 1


def test_sixteen_bit_frames_are_treated_as_eight_bit_ones(portrait, censored):
    frames = film([portrait, censored])
    _, (expected, _) = Restorer()(frames)
    _, (image, _) = Restorer()(frame * np.uint16(257) for frame in frames)
    assert image.dtype == np.uint16
    assert np.abs(image[BAR] / 257 - expected[BAR]).mean() < 1


def test_a_papers_method_remembers_too(portrait, censored):
    assert error(restored([portrait] * 2 + [censored], method="park")[2], portrait, BAR) < 10


def test_a_model_for_aligned_crops_restores_each_frame(crop_model, lfw_crops, crop_hole):
    frame = cv2.cvtColor(np.where(crop_hole, 0, lfw_crops[90]), cv2.COLOR_GRAY2RGB)
    ((image, changed),) = Restorer(model=crop_model)([frame])
    assert changed.any()
    assert np.array_equal(image, facemend.restore(frame, model=crop_model).image)


@pytest.mark.parametrize(
    "options", [{"select": [0]}, {"mask": "a.png"}, {"boxes": [(0,) * 4]}, {"references": {0: []}}]
)
def test_options_for_stills_are_refused(options):
    with pytest.raises(OptionError, match="video"):
        Restorer(**options)


def test_a_mistyped_option_is_named():
    with pytest.raises(OptionError, match="no option sede"):
        Restorer(sede=1)
