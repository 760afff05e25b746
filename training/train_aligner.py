"""Fit the face aligner, in about seven minutes on two cores, after `training.train_finder`.

    python -m training.train_aligner DATA/fairface DATA/scenes -o NEW.npz

Saved models rely on the weights that they were trained with, so new ones need a new name.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike

from cosmofast._ext.build import kernels
from cosmofast._face.aligner import ALIGNER_2, STAGES, make_cascade
from cosmofast._face.finder import make_finder
from cosmofast._face.geometry import MEAN_FACE
from cosmofast._imaging.frames import Frame
from cosmofast._kernels.networks import read_weights
from cosmofast._support.batches import parallel_map
from cosmofast._types import Array, Doubles, Floats, Pixels
from training import perceptrons
from training.face_scenes import (
    TRAINING,
    Library,
    Scene,
    axes_of,
    face_scene,
    generate,
    generate_over,
    other_scene,
    parser_of_sets,
    printed_face,
    read_library,
    size_of,
)

Arrays = dict[str, Array]

FACE_SCENES, OTHER_SCENES, OTHER_SHAPE = 150_000, 9000, (288, 384)
HIDDEN = {"coarse": (128, 64), "middle": (128, 64), "fine": (96, 48), "verifier": (96, 32)}
# How wrong a stage's guesses are: deviations of shift, log scale, angle (radians) and each point's own error.
SPREAD = {
    "coarse": (0.24, 0.22, 0.24, 0.06),
    "middle": (0.11, 0.09, 0.09, 0.05),
    "fine": (0.035, 0.03, 0.03, 0.03),
}
PRINTS, NO_FACE = 15_000, (0, np.nan, np.nan)
GUESSES_A_SCENE, EPOCHS = 3, 10
RIGHT, WRONG = 0.16, 0.35  # mean landmark errors, in eye distances, that bound the verifier's two classes

LIMITS = ALIGNER_2.limits._replace(
    hopeless=-4, min_confidence=-1e9, sure_confidence=-1e9, clear_confidence=-1e9
)
MEAN = np.reshape(MEAN_FACE, (5, 2))


def cascade_so_far(arrays: Arrays) -> kernels.Cascade:
    """A network that is not yet fitted moves nothing, and doubts nothing."""
    idle: Arrays = {}
    for name, cells in zip(HIDDEN, (*LIMITS.cells, LIMITS.cells[-1]), strict=True):
        if f"{name}.0.weights" not in arrays:
            idle[f"{name}.0.weights"] = np.zeros((9 * cells**2, 10), np.int8)
            idle[f"{name}.0.scales"] = idle[f"{name}.0.biases"] = np.zeros(10, np.float32)
    return make_cascade(idle | arrays, LIMITS)


def describe(image: Pixels, guesses: Sequence[ArrayLike], stage: int) -> Array:
    out = np.empty((len(guesses), 9 * LIMITS.cells[stage] ** 2), np.float32)
    kernels.describe_guesses(Frame(image).native, np.reshape(guesses, (-1, 10)), stage, LIMITS._asdict(), out)
    return out.astype(np.float16)


def disturb(truth: Doubles, stage: str, rng: Generator) -> Doubles:
    """Return a guess as wrong as those that `stage` must correct."""
    shift, scale, angle, jitter = np.array(SPREAD[stage]) * rng.uniform(0.3, 1.4)
    axes, size = axes_of(truth), size_of(truth)
    offsets = (truth - axes[:, 2]) @ (1, 1j)
    if stage == "coarse":  # a first guess knows nothing of the face's proportions
        offsets = (
            size * MEAN @ (1, 1j) * np.exp(1j * np.arctan2(axes[1, 0] - axes[0, 1], axes[0, 0] + axes[1, 1]))
        )
    moved = offsets * np.exp(complex(rng.normal(0, scale), rng.normal(0, angle)))
    return (
        axes[:, 2]
        + np.c_[moved.real, moved.imag]
        + size * (rng.normal(0, shift, 2) + rng.normal(0, jitter, (5, 2)))
    )


def false_faces(images: list[Pixels], arrays: Arrays, stage: int, least: float = -1e9) -> Array:
    """What a stage reads where the finder and the stages so far are fooled."""
    proposals = read_weights("face-finder")
    proposals["proposer_level"] = proposals["proposer_level"] - 2.5
    finder = make_finder(proposals, cascade_so_far(arrays))

    def read(image: Pixels) -> Array:
        found = finder.find(Frame(image).native, [], 1.3, 99, 0)[0]
        return describe(image, [points for points, confidence in found if confidence > least], stage)

    return np.vstack(list(parallel_map(read, images)))


def fit_stage(stage: int, scenes: list[Scene], others: list[Pixels], arrays: Arrays) -> Arrays:
    """The first two also say whether any face is near."""
    name = STAGES[stage]

    def sample(scene: Scene, rng: Generator) -> tuple[Array, Array]:
        guesses = [disturb(scene.landmarks, name, rng) for _ in range(GUESSES_A_SCENE)]
        shapes = [
            (scene.landmarks - axes[:, 2]) @ np.linalg.inv(axes[:, :2]).T for axes in map(axes_of, guesses)
        ]
        return describe(scene.image, guesses, stage), (np.array(shapes) - MEAN).reshape(-1, 10)

    inputs, shifts = map(np.vstack, zip(*generate_over(sample, scenes, seed=10 + stage), strict=True))
    unit = 2 * SPREAD[name][0]
    targets = shifts / unit
    if name != "fine":
        false = false_faces(others, arrays, stage)
        inputs = np.vstack([inputs, false])
        targets = np.vstack(
            [np.c_[targets, np.ones(len(targets))], np.tile([*[np.nan] * 10, 0], (len(false), 1))]
        )

    def loss(outputs: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        near = perceptrons.logistic_loss(outputs[:, 10:], wanted[:, 10:])
        return perceptrons.distance_loss(outputs[:, :10], wanted[:, :10], 0.05) + 0.3 * near

    network = perceptrons.fit(inputs, targets, (*HIDDEN[name], targets.shape[1]), loss, EPOCHS)
    some = [torch.tensor(each[::50]).float() for each in (inputs, targets)]
    print(f"{name}: {len(inputs):,} samples, loss {loss(network(some[0]), some[1]):.3f}")
    units = np.array([*[unit] * 10, 1][: targets.shape[1]])
    return perceptrons.quantised(name, network, inputs[::20].mean(axis=0, dtype=np.float32), units)


def fit_verifier(library: Library, scenes: list[Scene], arrays: Arrays) -> Arrays:
    """Learn from where the cascade itself ends up, since it seeks out whatever looks most like a face.

    It also learns whether the eyes or the mouth are covered. Nothing reads those outputs.
    """
    cascade = cascade_so_far(arrays)

    def sample(scene: Scene, rng: Generator) -> tuple[Array, Array]:
        found, targets, size = [], [], size_of(scene.landmarks)
        for start in (scene.landmarks, scene.landmarks + rng.normal(0, 0.7 * size, 2)):
            guess = tuple(disturb(start, "coarse", rng).ravel().tolist())
            points, confidence = cascade.align(Frame(scene.image).native, guess, False)
            error = np.linalg.norm(np.reshape(points, (5, 2)) - scene.landmarks, axis=1).mean() / size
            if np.isfinite(confidence) and (error > WRONG or (error < RIGHT and not found)):
                found.append(points)
                targets.append((1, *scene.covered) if error < RIGHT else NO_FACE)
        return describe(scene.image, found, 2), np.reshape(targets, (-1, 3))

    inputs, targets = map(np.vstack, zip(*generate_over(sample, scenes, seed=20), strict=True))
    verifier: Arrays = {}

    def sample_print(rng: Generator) -> Array:
        image, landmarks, _ = printed_face(library, rng)
        points = cascade.align(Frame(image).native, tuple(landmarks.ravel().tolist()), False)[0]
        return describe(image, [points], 2)

    prints = np.vstack(generate(sample_print, PRINTS, seed=21))
    inputs, targets = np.vstack([inputs, prints]), np.vstack([targets, np.tile(NO_FACE, (PRINTS, 1))])
    undrawn, network = np.flatnonzero((targets[:, 0] == 1) & (targets[:, 1] != 1)), None
    for seed in (3, 4, 5):
        if network is not None:
            targets[undrawn, 1] = label_real_sunglasses(
                network(torch.tensor(inputs[undrawn]).float())[:, 1].numpy()
            )
        false = false_faces(other_scenes(library, seed), arrays | verifier, 2, least=-5)
        inputs, targets = (
            np.vstack([inputs, false]),
            np.vstack([targets, np.tile(NO_FACE, (len(false), 1))]),
        )
        print(f"verifier: {len(false):,} more non-faces, in {len(inputs):,} samples")
        network = perceptrons.fit(
            inputs, targets, (*HIDDEN["verifier"], 3), perceptrons.logistic_loss, EPOCHS, 0.5
        )
        verifier = perceptrons.quantised("verifier", network, inputs[::20].mean(axis=0, dtype=np.float32))
    return verifier


def label_real_sunglasses(scores: Floats) -> Doubles:
    """About one face in thirty wears them, unlabelled, and would teach that only drawn ones hide eyes."""
    unclear, covered = np.quantile(scores, (0.92, 0.98))
    return np.select([scores > covered, scores > unclear], [1, np.nan], 0)


def other_scenes(library: Library, seed: int) -> list[Pixels]:
    return generate(functools.partial(other_scene, library, OTHER_SHAPE), OTHER_SCENES, seed)


def main() -> None:
    arguments = parser_of_sets(__doc__, Path("face-aligner.npz")).parse_args()
    cv2.setNumThreads(1)
    library = read_library(arguments.faces, arguments.scenes, TRAINING)
    scenes = generate(functools.partial(face_scene, library, (14, 64), 20), FACE_SCENES, seed=1)
    others, arrays = other_scenes(library, seed=2), Arrays()
    for stage in range(len(STAGES)):
        arrays |= fit_stage(stage, scenes, others, arrays)
    np.savez_compressed(arguments.output, **arrays, **fit_verifier(library, scenes, arrays))


if __name__ == "__main__":
    main()
