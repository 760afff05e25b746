"""Fit the bundled model, src/cosmofast/data/lens.npz, in about five minutes on two cores.

    python -m training.train_lens DATA

DATA holds irises-bare, casia, lens-vista and irises-colour, each with a labels.csv. Every random choice is
seeded.
"""

import argparse
import collections
import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast import locate_iris
from cosmofast._detection.cropping import Cropper
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.stills import read_image
from cosmofast._learning.fingerprints import picture_fingerprints
from cosmofast._models.joint import JOINT
from cosmofast._models.modalities import MODALITIES
from cosmofast._models.model import Model
from cosmofast._models.model_file import BUNDLED, save_model
from cosmofast._support.batches import parallel_map
from cosmofast._types import Array, Floats, Pixels
from cosmofast.errors import Refusal
from training import eye_scenes, perceptrons
from training.face_scenes import generate, generate_over
from training.heads import bundled_model, standardising
from training.label_landmarks import read_rows
from training.lens_prints import Ink, draw_print

RECIPE = JOINT.recipe(MODALITIES["iris"])
# CASIA 1 and CASIA-Interval share their sensor and some people, so they are only ever left out together.
SENSORS = {"Lamp": "Lamp", "MMU2": "MMU2", "CASIA1": "CASIA", "Interval": "CASIA", "Vista": "Vista"}
COPIES = {"Lamp": 30_000, "MMU2": 18_000, "CASIA1": 18_000, "Interval": 30_000, "Vista": 5000}  # of each set
PRINTS = 3000
MIN_CONTRAST = 0.023  # of a drawn print, below which it would teach that bare eyes wear one
HIDDEN, EPOCHS, DECAY = 96, 20, 0.5
THRESHOLD = 0.5  # log-odds; half of the training rows wear a print, and few people do


class RealEye(NamedTuple):
    path: Path
    source: str
    subject: str
    textured: bool
    fingerprints: tuple[int, int]
    view: eye_scenes.View | None  # None, as is the row, if a detector refuses it
    row: Floats | None


class Rows(NamedTuple):
    features: Array
    textured: Array
    sensors: Array


def row_of(image: Pixels) -> Floats | None:
    cropper = Cropper(RECIPE)
    try:
        detection = cropper.cut(Frame(image))
        cropper.check(detection)
    except Refusal:
        return None
    return RECIPE.features(detection.crop)


def read_eyes(data: Path) -> list[RealEye]:
    def read(listed: tuple[Path, dict[str, str]]) -> RealEye:
        path, cells = listed[0] / listed[1]["path"], listed[1]
        pixels = read_image(path)
        row = row_of(image := to_grey(pixels))
        view = None if row is None else eye_scenes.view_of(image, locate_iris(image))
        textured = cells.get("label") == "textured"
        return RealEye(
            path,
            cells.get("sensor", "Interval"),
            cells["subject"],
            textured,
            picture_fingerprints(pixels),
            view,
            row,
        )

    folders = (data / name for name in ("irises-bare", "casia", "lens-vista"))
    return list(parallel_map(read, [(folder, cells) for folder in folders for cells in read_rows(folder)]))


def read_patterns(folder: Path) -> list[Floats]:
    images = (read_image(folder / cells["path"]) for cells in read_rows(folder))
    return [eye_scenes.iris_pattern(image, eye) for image in images if (eye := locate_iris(image))]


def altered(
    eye: RealEye, patterns: Sequence[Floats], prints: Sequence[list[Ink]], rng: Generator
) -> tuple[Pixels, bool] | None:
    """And whether it is textured. A real print is only photographed again."""
    view, sensor, textured = eye.view, eye_scenes.Sensor.any(rng), eye.textured
    if not textured and rng.random() < 0.15:
        view = eye_scenes.with_other_pupil(view, rng)
    levels = (view.image.astype(np.float32) - view.black) / max(view.iris - view.black, 8)
    if not textured:
        levels = eye_scenes.with_other_iris(levels, view, patterns, rng) if rng.random() < 0.45 else levels
        if textured := rng.random() < 0.58:
            bare, levels = levels, eye_scenes.with_print(levels, view, prints[rng.integers(len(prints))], rng)
            if eye_scenes.shown_contrast(levels - bare, sensor) < MIN_CONTRAST:
                return None
        if rng.random() < (0.35 if textured else 0.6):  # a print has tones of its own
            levels = eye_scenes.with_other_tones(levels, view, rng)
        levels = eye_scenes.with_clear_lens(levels, view, rng) if rng.random() < 0.3 else levels
    levels = eye_scenes.with_lashes(levels, view, rng) if rng.random() < 0.25 else levels
    levels = eye_scenes.with_glints(levels, rng) if rng.random() < 0.15 else levels
    return eye_scenes.photographed(levels, sensor, rng), textured


def make_rows(eyes: Sequence[RealEye], patterns: Sequence[Floats]) -> Rows:
    """Each eye as it is, and altered copies that go through the locator and the checks afresh."""
    prints, sets = generate(draw_print, PRINTS, seed=1), collections.defaultdict(list)
    for eye in eyes:
        if eye.view is not None:
            sets[eye.source].append(eye)

    def copy(eye: RealEye, rng: Generator) -> tuple[Floats | None, bool, str]:
        image, textured = altered(eye, patterns, prints, rng) or (None, False)
        return None if image is None else row_of(image), textured, SENSORS[eye.source]

    jobs = [own[index % len(own)] for source, own in sets.items() for index in range(COPIES[source])]
    rows = [(eye.row, eye.textured, SENSORS[eye.source]) for eye in eyes] + generate_over(copy, jobs, seed=2)
    return Rows(*map(np.array, zip(*(row for row in rows if row[0] is not None), strict=True)))


def train(rows: Rows, left_out: Collection[str] = ()) -> Model:
    used = ~np.isin(rows.sensors, list(left_out))
    centre, scales = standardising(rows.features[used])
    inputs, targets = (rows.features[used] - centre) * scales, rows.textured[used, None]
    network = perceptrons.fit(inputs, targets, (HIDDEN, 1), perceptrons.logistic_loss, EPOCHS, DECAY)
    network[-1].bias -= THRESHOLD
    return bundled_model(RECIPE, 1, ("none", "textured"), "none", network, centre, scales)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED["lens"])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    eyes = read_eyes(arguments.data)
    rows = make_rows(eyes, read_patterns(arguments.data / "irises-colour"))
    strangers = {sensor: train(rows, [sensor]) for sensor in sorted(set(SENSORS.values()))}
    bare = [
        (strangers[SENSORS[eye.source]], eye.row) for eye in eyes if eye.row is not None and not eye.textured
    ]
    scores = np.array([model.decide(model.head.outputs_of(row))[1] for model, row in bare])
    model = train(rows).having_seen(np.array([eye.fingerprints for eye in eyes], np.uint64))
    save_model(dataclasses.replace(model, clean_scores=scores), arguments.output)


if __name__ == "__main__":
    main()
