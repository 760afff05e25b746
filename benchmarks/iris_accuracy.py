"""Print the figures of docs/irises.md: python -m benchmarks.iris_accuracy DATA.

DATA holds casia/labels.csv and lens-vista/labels.csv, and optionally the face sets ymu, fam and mt. The
settings were tuned on the CASIA subjects with odd numbers; those with even numbers are for reporting.
"""

import argparse
import timeit
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

import cosmofast as cf
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.stills import read_image
from cosmofast._iris.locator import follow_iris
from cosmofast._types import Eye
from cosmofast.datasets import load_samples
from synthetic import eye_variants
from synthetic.eye_variants import Array

TOLERANCE = 0.1  # of the iris's radius
SCHEMES = ("joint", "paper")
# Those that leave the lens as it is; the others paint over it or move the edges.
CAMERA_VARIANTS = ("small", "large", "gamma", "faint", "defocused", "noisy", "tilted", "half_closed")


class Picture(NamedTuple):
    image: Array
    circles: Array  # (2, 3): the labelled ones, or for a set without any, the located ones
    label: str | None
    subject: str


def read_eyes(table: Path) -> list[Picture]:
    pictures = []
    for sample in load_samples(table, labelled=False):
        image = to_grey(read_image(sample.path))
        circles = np.array(sample.circles or cf.locate_iris(image))
        pictures.append(Picture(image, circles, sample.label, str(sample.subject)))
    return pictures


def error(eye: Eye | None, circles: ArrayLike) -> float:
    """Return the largest miss of the two centres and the two radii, in iris radii."""
    if eye is None:
        return np.inf
    misses = np.subtract(eye, circles)
    return max(*np.hypot(misses[:, 0], misses[:, 1]), *np.abs(misses[:, 2])) / circles[1][2]


def share(outcomes: Iterable[bool]) -> str:
    counts = Counter(map(bool, outcomes))
    return f"{counts[True]} of {counts.total()} ({counts[True] / counts.total():.1%})"


def altered(pictures: list[Picture], variant: str) -> list[Picture]:
    rng, alter = np.random.default_rng(0), eye_variants.VARIANTS[variant]
    return [Picture(*alter(image, circles, rng), *rest) for image, circles, *rest in pictures]


def located(pictures: list[Picture]) -> str:
    return share(error(cf.locate_iris(image), circles) <= TOLERANCE for image, circles, *_ in pictures)


def report_locator(tuning: list[Picture], reporting: list[Picture], lenses: list[Picture]) -> None:
    print("located within 10%, tuning subjects:", located(tuning))
    print("located within 10%, other subjects:", located(reporting))
    print("lens images located:", share(picture.circles.ndim == 2 for picture in lenses))
    for variant in eye_variants.VARIANTS:
        print(f"  {variant}:", located(altered(reporting[::12], variant)))
    rng = np.random.default_rng(0)
    closed = (eye_variants.closed(image, circles, rng) for image, circles, *_ in reporting[::12])
    print("eyes with a drawn, closed lid taken for open:", share(map(cf.locate_iris, closed)))


def report_faces(data: Path) -> None:
    for table in filter(Path.exists, (data / name / "labels.csv" for name in ("ymu", "fam", "mt"))):
        found = (cf.locate_iris(sample.path) for sample in load_samples(table))
        print(f"{table.parent.name} faces taken for an eye:", share(found))


def train(scheme: str, pictures: list[Picture]) -> cf.Detector:
    images, _, labels, subjects = zip(*pictures, strict=True)
    return cf.Detector(cf.CosmeticClassifier(scheme, modality="iris").fit(images, labels, subjects).model_)


def report_lenses(
    scheme: str, tuning: list[Picture], reporting: list[Picture], lenses: list[Picture]
) -> None:
    people = {picture.subject for picture in lenses}
    strangers = {
        person: train(scheme, [each for each in lenses if each.subject != person]) for person in people
    }

    def outcomes(pictures: list[Picture]) -> str:
        labels = [(strangers[each.subject].detect(each.image).label, each.label) for each in pictures]
        right = share(given == true for given, true in labels)
        return f"{right}, {sum(given is None for given, _ in labels)} refused"

    for person in sorted(people):
        print(f"{scheme}: right on person {person}:", outcomes([p for p in lenses if p.subject == person]))
    for variant in CAMERA_VARIANTS:
        print(f"  {variant}:", outcomes(altered(lenses, variant)))
    detector = train(scheme, lenses)
    for name, pictures in (("tuning", tuning), ("other", reporting)):
        results = [detector.detect(picture.image) for picture in pictures]
        alarms = share(not result.clean for result in results if not result.error)
        refusals = Counter(result.error for result in results if result.error)
        print(f"{scheme}: false alarms, {name} subjects: {alarms}; refused: {dict(refusals)}")
    equalised = (cv2.createCLAHE(3, (3, 3)).apply(picture.image) for picture in reporting[::12])
    alarms = share(not result.clean for result in detector.detect_many(equalised) if not result.error)
    print(f"{scheme}: false alarms after CLAHE:", alarms)


def milliseconds(function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> str:
    seconds = min(timeit.repeat(lambda: [function(*arguments) for arguments in calls], number=1, repeat=10))
    return f"{1000 * seconds / len(calls):.2f} ms"


def report_speed(lenses: list[Picture]) -> None:
    cf.set_num_threads(1)
    cv2.setNumThreads(1)
    frames = [(picture.image,) for picture in lenses]
    print("locate:", milliseconds(cf.locate_iris, frames))
    print("follow:", milliseconds(follow_iris, [(image, cf.locate_iris(image)) for (image,) in frames]))
    for scheme in SCHEMES:
        detector = train(scheme, lenses)
        crops = [(detector.cropper.cut(Frame(image)).crop,) for (image,) in frames]
        print(f"{scheme}: crop to margins:", milliseconds(detector.model.margins, crops))
        print(f"{scheme}: frame to verdict:", milliseconds(detector.detect, frames))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("locator", "lenses", "speed"))
    arguments = parser.parse_args()
    lenses = read_eyes(arguments.data / "lens-vista/labels.csv")
    if arguments.only != "speed":
        casia = read_eyes(arguments.data / "casia/labels.csv")
        reporting, tuning = ([each for each in casia if int(each.subject) % 2 == odd] for odd in (0, 1))
        if arguments.only != "lenses":
            report_locator(tuning, reporting, lenses)
            report_faces(arguments.data)
        if arguments.only != "locator":
            for scheme in SCHEMES:
                report_lenses(scheme, tuning, reporting, lenses)
    if arguments.only in (None, "speed"):
        report_speed(lenses)


if __name__ == "__main__":
    main()
