"""Print the figures of docs/face-checks.md: python -m benchmarks.check_accuracy DATA [--tuning]

DATA holds fairface, celeba, masks, sunglasses and hands, as for training. With --tuning it uses the images
that settings may be chosen on, in place of those for testing.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

import cosmofast as cf
from benchmarks.finder_accuracy import MAX_TURN, reasons
from cosmofast._face.aligner import ALIGNER_2
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.stills import read_image
from cosmofast._types import Doubles, Floats, Pixels
from training import hands
from training.check_scenes import DARK_LENSES, SPECTACLED, caption_leads
from training.face_scenes import TEST, TUNING, size_of, turn_of
from training.label_landmarks import read_rows

PROFILE = 0.5  # the nose's offset, in eye distances
# The leads at which each caption is mostly right.
LOOKS = {"glasses": SPECTACLED, "beard": 4.6, "headscarf": 3.5, "fringe": 6.6}


def report(name: str, results: Iterable[cf.Result]) -> None:
    results = list(results)
    judged = np.mean([not each.reason for each in results])
    print(f"{name}, {len(results):,}: {judged:.1%} judged; {reasons(results)}")


def report_fairface(detector: cf.Detector, folder: Path, part: tuple[int, ...]) -> None:
    rows, leads = read_rows(folder), caption_leads(folder)
    turns = np.array(
        [turn_of(each) if np.isfinite(each).all() else np.nan for each in np.load(folder / "landmarks.npy")]
    )
    chosen = np.isin(np.arange(len(rows)) % 10, part)
    results = np.full(len(rows), cf.Result())
    results[chosen] = list(
        detector.detect_many(folder / rows[index]["path"] for index in np.flatnonzero(chosen))
    )
    report("FairFace, turned", results[chosen & (turns > PROFILE)])
    may_be_dark = (leads["sunglasses"] > SPECTACLED) & (
        leads["sunglasses"] - leads["glasses"] > DARK_LENSES[0]
    )
    is_grey = np.array([each.reason == "needs_colour" for each in results])
    ordinary = chosen & (turns < MAX_TURN) & ~may_be_dark & ~is_grey
    report("FairFace, frontal, in colour and without sunglasses", results[ordinary])
    for column in ("race", "age", "sex"):
        groups = np.array([row[column] for row in rows])
        for group in np.unique(groups):
            report(f"  {group}", results[ordinary & (groups == group)])
    for look, lead in LOOKS.items():
        report(f"  {look}", results[ordinary & (leads[look] > lead)])


def with_hand(cut_out: list[Floats]) -> Callable[[Pixels, Doubles, Generator], Pixels]:
    def cover(image: Pixels, landmarks: Doubles, rng: Generator) -> Pixels:
        hand, size = cut_out[rng.integers(len(cut_out))], size_of(landmarks)
        middle = landmarks[3:].mean(axis=0) + rng.normal(0, 0.06 * size, 2)
        colours, opacity = hands.place_hand(hand, image.shape, middle, rng.uniform(1.3, 1.9) * size, rng)
        if rng.random() < 0.5:  # in the face's own colour, which is harder to see
            x, y = landmarks[2].astype(int)
            colours = (
                colours
                * image[y - 12 : y, x - 20 : x + 20].mean(axis=(0, 1))
                / colours[opacity > 0.9].mean(axis=0)
            )
        return cv2.convertScaleAbs(image + opacity[..., None] * (colours - image))

    return cover


def mouth_below_edge(image: Pixels, landmarks: Doubles, rng: Generator) -> Pixels:
    return image[: round(landmarks[3:, 1].min() - rng.uniform(0.08, 0.45) * size_of(landmarks))]


def report_celeba(detector: cf.Detector, data: Path, half: int) -> None:
    rows = [
        row for row in read_rows(data / "celeba") if int(row["subject"]) % 2 == half and row["glasses"] == "0"
    ]
    images = [read_image(data / "celeba" / row["path"]) for row in rows[::3]]
    results = list(detector.detect_many(images, "rgb"))
    report("CelebA without glasses, in any pose", results)
    judged = [image for image, result in zip(images, results, strict=True) if not result.reason][::3]
    faces = [(image, np.reshape(ALIGNER_2.align_centre(Frame(image)).landmarks, (5, 2))) for image in judged]
    cut_out = hands.read_hands(data / "hands", hands.TRAINING if half else hands.TEST)
    for name, spoil in {
        "a hand over the mouth": with_hand(cut_out),
        "the mouth below the edge": mouth_below_edge,
    }.items():
        rng = np.random.default_rng(0)
        report(f"  with {name}", detector.detect_many((spoil(*face, rng) for face in faces), "rgb"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    data, half, detector = arguments.data, int(arguments.tuning), cf.Detector.load("makeup")
    report_fairface(detector, data / "fairface", TUNING if arguments.tuning else TEST)
    report_celeba(detector, data, half)
    for name in ("masks", "sunglasses"):
        results = list(
            detector.detect_many(data / name / row["path"] for row in read_rows(data / name)[half::2])
        )
        report(name, results)
        report(
            "  of those found and large enough",
            (each for each in results if each.reason not in ("not_found", "too_small")),
        )


if __name__ == "__main__":
    main()
