"""Whether restoring helps an outside face recogniser: dlib's. Needs the verification extra.

Each probe, clean, covered or restored, is compared with a clean photo of everyone in its set. All
three are aligned by the same landmarks, so that only the pixels differ.
"""

from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import dlib
import numpy as np

import facemend
from benchmarks import cases, references
from training import validation

THRESHOLD = 0.6  # dlib's own, on the distance between two descriptors
# The package's own accessors need pkg_resources, which setuptools has dropped.
MODELS = Path(find_spec("face_recognition_models").origin).with_name("models")


def describe(recogniser, photo: np.ndarray, points: np.ndarray) -> np.ndarray:
    points = points[:68].round().astype(int).tolist()
    box = dlib.rectangle(*np.min(points, 0).tolist(), *np.max(points, 0).tolist())
    shape = dlib.full_object_detection(box, [dlib.point(x, y) for x, y in points])
    return np.array(recogniser.compute_face_descriptor(np.ascontiguousarray(photo), shape))


def distances(data: Path) -> dict[tuple[str, str], list[tuple[float, bool]]]:
    """For each occluder and kind of probe: each comparison's distance, and if it is one person."""
    path = MODELS / "dlib_face_recognition_resnet_model_v1.dat"
    recogniser = dlib.face_recognition_model_v1(str(path))
    coverer, found = validation.Coverer(data), defaultdict(list)
    london = list(references.london_pairs(data))
    imm = list(references.imm_pairs(data))
    for pairs, per_person in ((london, 2), (imm, 5)):
        gallery = np.array([describe(recogniser, *references.located(other)) for _, other in pairs])
        people = np.arange(len(pairs)) // per_person
        for index, (probe, _) in enumerate(pairs):
            photo, points = references.located(probe)
            # The person's other photos in the gallery may be the probe itself.
            compared = (people != people[index]) | (np.arange(len(pairs)) == index)
            clean = describe(recogniser, photo, points)
            for kind in ("sunglasses", "mask", "hand"):
                covered = coverer.cover(photo, points, kind).covered
                probes = {"covered": covered, "restored": facemend.restore(covered).image}
                probes = {name: describe(recogniser, p, points) for name, p in probes.items()}
                for name, descriptor in {"clean": clean, **probes}.items():
                    distance = np.linalg.norm(gallery - descriptor, axis=1)
                    found[kind, name] += zip(
                        distance[compared], (people == people[index])[compared]
                    )
    return found


if __name__ == "__main__":
    print("| Occluder | Probe | Accepted at 0.6 | False accepts at 0.6 | Accepted at 1% false |")
    print("|---|---|--:|--:|--:|")
    for (kind, name), rows in distances(cases.data_folder(__doc__)).items():
        distance, same = np.transpose(rows)
        genuine, impostor = distance[same == 1], distance[same == 0]
        print(
            f"| {kind} | {name} | {(genuine < THRESHOLD).mean():.0%} "
            f"| {(impostor < THRESHOLD).mean():.1%} "
            f"| {(genuine < np.quantile(impostor, 0.01)).mean():.0%} |"
        )
