"""Print the figures of docs/irises.md: python -m benchmarks.iris_accuracy DATA.

DATA holds casia, lens-vista and irises-colour, and optionally ymu, fam and mt, each with a labels.csv. The
settings were tuned on the CASIA subjects with odd numbers; those with even numbers are for reporting.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import cosmofast as cf
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.stills import read_image
from cosmofast._types import Eye
from cosmofast.datasets import load_samples
from synthetic import eye_variants
from synthetic.eye_variants import Array

TOLERANCE = 0.1  # of the iris's radius
SCHEMES = ("joint", "paper")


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


def report_own_models(scheme: str, reporting: list[Picture], lenses: list[Picture]) -> None:
    right = []
    for person in sorted({picture.subject for picture in lenses}):
        stranger = train(scheme, [each for each in lenses if each.subject != person])
        right += [
            stranger.detect(each.image).label == each.label for each in lenses if each.subject == person
        ]
    results = train(scheme, lenses).detect_many(picture.image for picture in reporting)
    alarms = share(not result.clean for result in results if not result.error)
    print(f"{scheme}: right on the other person: {share(right)}; CASIA flagged: {alarms}")


def report_faults(data: Path, reporting: list[Picture], lenses: list[Picture]) -> None:
    detector, rng = cf.Detector.load("lens"), np.random.default_rng(0)

    def outcomes(name: str, results: Iterable[cf.Result]) -> None:
        print(f"{name}:", dict(Counter(str(each.reason or each.label) for each in results)))

    outcomes(
        "CASIA with its labelled circles",
        (detector.detect(each.image, circles=each.circles) for each in reporting),
    )
    for kind, pictures in (
        ("textured", [each for each in lenses if each.label == "textured"]),
        ("CASIA", reporting[::12]),
    ):
        for name, factors in {
            "diameters": (2, 2),
            "the iris at 0.7": (1, 0.7),
            "the iris at 1.4": (1, 1.4),
        }.items():
            given = (each.circles * np.c_[np.ones((2, 2)), factors] for each in pictures)
            outcomes(
                f"{kind}, given {name}",
                (detector.detect(p.image, circles=c) for p, c in zip(pictures, given, strict=True)),
            )
        for turns in range(4):
            outcomes(
                f"{kind}, a quarter beyond side {turns}",
                (detector.detect(eye_variants.cut_off(*each[:2], turns)) for each in pictures),
            )
        outcomes(
            f"{kind}, turned 50 degrees",
            (detector.detect(eye_variants.turned(each.image)) for each in pictures),
        )
    narrowed = [Picture(*eye_variants.other_pupil(*each[:2], rng, 0.15), *each[2:]) for each in lenses]
    print("pupils at 0.15, located:", located(narrowed))
    photos = [sample.path for sample in load_samples(data / "irises-colour/labels.csv")]
    print("UPOL, located:", share(map(cf.locate_iris, photos)))
    outcomes("UPOL", detector.detect_many(photos))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lenses, casia = (read_eyes(data / name / "labels.csv") for name in ("lens-vista", "casia"))
    reporting, tuning = ([each for each in casia if int(each.subject) % 2 == odd] for odd in (0, 1))
    report_locator(tuning, reporting, lenses)
    report_faces(data)
    report_faults(data, reporting, lenses)
    for scheme in SCHEMES:
        report_own_models(scheme, reporting, lenses)


if __name__ == "__main__":
    main()
