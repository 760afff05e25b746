"""Fit the checks for covered, cut-off and turned faces, in about seven minutes on two cores.

    python -m training.train_checks DATA/fairface DATA/scenes DATA/hands

It follows `training.label_landmarks` and `training.embed_faces`. Every random choice is seeded.
"""

import argparse
import itertools
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator

from cosmofast._ext.build import kernels
from cosmofast._face.aligner import ALIGNER_2
from cosmofast._face.features import CROP_SIZE
from cosmofast._face.modality import FACE_2, FacePlace
from cosmofast._imaging.frames import Frame
from cosmofast._kernels.networks import WEIGHTS_FOLDER
from cosmofast._types import Array
from training import check_scenes, face_scenes, hands, perceptrons
from training.check_scenes import NO_FACE, Example, Portrait, Props, graded
from training.face_scenes import TRAINING, generate, generate_over

ROUNDS = 6  # over the portraits
OTHER_SCENES, PRINTS = 7000, 1500  # in each round
HIDDEN, EPOCHS = (128, 48), 12
THRESHOLDS = (0.5, 0.0, 0.0, 1.5, 0.0)  # log-odds, in the order of the targets


def described(examples: list[Example]) -> tuple[Array, Array]:
    rows = [np.frombuffer(kernels.check_face(np.atleast_3d(crop), None), np.float32) for crop, _ in examples]
    return np.array(rows, np.float16), np.array([target for _, target in examples], np.float32)


def stacked(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    inputs, targets = zip(*(part for part in parts if len(part[0])), strict=True)
    return np.vstack(inputs), np.vstack(targets)


def read_props(arguments: argparse.Namespace, part: Collection[int]) -> Props:
    return Props(
        check_scenes.read_portraits(arguments.faces, part),
        check_scenes.read_rooms(arguments.scenes, part),
        hands.read_hands(arguments.hands, hands.TRAINING),
    )


def non_faces(props: Props, count: int) -> list[tuple[Array, Array]]:
    def some(rng: Generator) -> tuple[Array, Array]:
        return described(check_scenes.other_examples(props, check_scenes.other_scene(props, rng), rng))

    return generate(some, count, seed=2)


def examples(props: Props, library: face_scenes.Library, rounds: int) -> tuple[Array, Array]:
    def of_face(portrait: Portrait, rng: Generator) -> tuple[Array, Array]:
        # Real sunglasses are few, and clear glasses are what they must be told from.
        count = rounds * (4 if portrait.covered[0] == 1 else 2 if portrait.spectacled else 1)
        each = (check_scenes.face_examples(props, portrait, rng) for _ in range(count))
        return described(list(itertools.chain.from_iterable(each)))

    def of_print(rng: Generator) -> tuple[Array, Array]:
        image, landmarks, _ = face_scenes.printed_face(library, rng)
        frame = Frame(cv2.transform(image, rng.uniform(0.7, 1, (3, 1))))
        face = ALIGNER_2.align(frame, tuple(landmarks.ravel().tolist()))
        return described([(FacePlace(face, FACE_2.geometry).crop(frame, CROP_SIZE), NO_FACE)])

    faces = generate_over(of_face, props.portraits, seed=1)
    return stacked(
        [*faces, *non_faces(props, OTHER_SCENES * rounds), *generate(of_print, PRINTS * rounds, seed=3)]
    )


def fit_checks(inputs: Array, targets: Array, epochs: int) -> torch.nn.Sequential:
    return perceptrons.fit(
        inputs, targets, (*HIDDEN, targets.shape[1]), perceptrons.logistic_loss, epochs, 0.5
    )


def relabelled(portrait: Portrait, network: torch.nn.Sequential) -> Portrait:
    """The captions miss some real sunglasses, and every hand or microphone. A first, short fit sees them."""
    frame = Frame(portrait.image)
    face = ALIGNER_2.align(frame, tuple(portrait.landmarks.ravel().tolist()))
    inputs, _ = described([(FacePlace(face, FACE_2.geometry).crop(frame, CROP_SIZE), NO_FACE)])
    eyes, mouth = network(torch.from_numpy(inputs[0]).float())[:2].tolist()
    captioned = portrait.covered[0]
    eyes += 0 if np.isnan(captioned) else 4 * captioned - 2
    eyes = graded(eyes, -2, 1.5 if portrait.spectacled else np.inf)
    return portrait._replace(covered=(eyes, graded(mouth, 0.5, np.inf)))


def main() -> None:
    parser = face_scenes.parser_of_sets(__doc__, WEIGHTS_FOLDER / "face-checks.npz")
    parser.add_argument("hands", type=Path, help="EgoHands, with its folders rgb and mask")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    library = face_scenes.read_library(arguments.faces, arguments.scenes, TRAINING[:1])
    props = read_props(arguments, TRAINING)
    first = fit_checks(*examples(props, library, 1), epochs=5)
    props = props._replace(portraits=[relabelled(each, first) for each in props.portraits])
    inputs, targets = examples(props, library, ROUNDS)
    network = fit_checks(inputs, targets, EPOCHS)
    network[-1].bias -= torch.tensor(THRESHOLDS)
    mean = inputs[::20].mean(axis=0, dtype=np.float32)
    np.savez_compressed(arguments.output, **perceptrons.quantised("checks", network, mean))


if __name__ == "__main__":
    main()
