"""Fit the face finder's two networks, in about three minutes on two cores.

    python -m training.train_finder DATA/fairface DATA/scenes

Each is fitted in rounds, on the faces and on the windows of non-faces that it has got most wrong.
"""

import functools
import itertools
import math

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from cosmofast._ext.build import kernels
from cosmofast._face.finder import EYE_DISTANCE
from cosmofast._imaging.frames import Frame
from cosmofast._kernels.networks import WEIGHTS_FOLDER
from cosmofast._types import Array, Doubles, Floats, Pixels
from training import perceptrons
from training.face_scenes import (
    TRAINING,
    Library,
    axes_of,
    face_scene,
    generate,
    other_scene,
    parser_of_sets,
    read_library,
    size_of,
)

CELL, WINDOW, OVERHANG, DIRECTIONS = 4, 6, 2, 8  # as in _ext/pyramid.pxi
FACES, TILES, TILE = 160_000, 9000, (192, 256)
MAX_TILT = 42
SIEVE_UNITS, PROPOSER_UNITS = 8, (64, 32)
# The shares of non-face windows that each may pass, which is what their time depends on.
SIEVE_PASSES, PROPOSER_PASSES = 0.025, 0.0003


def level_cells(image: Pixels, reduction: float, rng: Generator) -> tuple[Array, Doubles] | None:
    """(DIRECTIONS, rows, columns) with their rim of zeros, and the frame's pixels for each of the level's."""
    depth = min(int(rng.integers(4)), max(int(2 * math.log2(reduction) + 1), 0))
    levels = kernels.pyramid_cells(Frame(image).native, reduction / 2 ** (depth / 2), depth + 1)
    if len(levels) <= depth:
        return None
    data, rows, stride, plane, *scale = levels[-1]
    shape = DIRECTIONS, rows + 2 * OVERHANG, stride + OVERHANG
    cells = np.ndarray(shape, np.float32, data, strides=(4 * plane, 4 * stride, 4))
    return cells.astype(np.float16), np.array(scale)


def face_windows(library: Library, rng: Generator) -> list[tuple[Array, list[float]]]:
    """The window nearest to a face and another beside it, each with where the face lies in it."""
    scene = face_scene(library, (14, 36), MAX_TILT, rng)
    axes, size = axes_of(scene.landmarks), size_of(scene.landmarks)
    level = level_cells(scene.image, size / EYE_DISTANCE * 2 ** rng.uniform(-0.3, 0.3), rng)
    if level is None:
        return []
    cells, scale = level
    place = (axes[:, 2] + 0.5) / scale / CELL + OVERHANG - WINDOW / 2
    angle = math.atan2(axes[1, 0] - axes[0, 1], axes[0, 0] + axes[1, 1])
    windows = []
    for wanted in (place, place + rng.uniform(-0.6, 0.6, 2)):
        x, y = np.clip(np.rint(wanted), 0, np.subtract(cells.shape[:0:-1], WINDOW)).astype(int)
        shift = (place - (x, y)) * CELL / EYE_DISTANCE
        growth = math.log(size / math.sqrt(scale.prod()) / EYE_DISTANCE)
        windows.append((cells[:, y : y + WINDOW, x : x + WINDOW].ravel(), [1, *shift, growth, angle]))
    return windows


def other_tile(library: Library, rng: Generator) -> Array:
    zoom = rng.choice([1, 2])
    scene = other_scene(library, (zoom * TILE[0], zoom * TILE[1]), rng)
    cells = level_cells(scene, zoom, rng)[0]
    tile = np.zeros((DIRECTIONS, *(side // CELL + 2 * OVERHANG for side in TILE)), np.float16)
    tile[:, : cells.shape[1], : cells.shape[2]] = cells[:, : tile.shape[1], : tile.shape[2]]
    return tile


def sieve_scores(sieve: nn.Sequential, tiles: Array) -> Floats:
    """Without the output's bias, as in the kernel."""
    filters = sieve[0].weight.reshape(-1, DIRECTIONS, WINDOW, WINDOW)
    scores = [
        torch.einsum(
            "nurc,u->nrc",
            nn.functional.conv2d(part.float(), filters, sieve[0].bias).relu(),
            sieve[2].weight[0],
        )
        for part in torch.from_numpy(tiles).split(50)
    ]
    return torch.cat(scores).numpy()


def windows_at(tiles: Array, places: Array) -> Array:
    every = np.lib.stride_tricks.sliding_window_view(tiles, (WINDOW, WINDOW), (2, 3))
    return every[places[:, 0], :, places[:, 1], places[:, 2]].reshape(len(places), -1)


def scores_of(network: nn.Sequential, windows: Array) -> Floats:
    return torch.cat(
        [network(part.float())[:, 0] for part in torch.from_numpy(windows).split(20_000)]
    ).numpy()


def fit_sieve(faces: Array, tiles: Array, rng: Generator) -> tuple[nn.Sequential, float, Array]:
    """The network, its level, and the non-face windows that pass."""
    grid = len(tiles), *(side - WINDOW + 1 for side in tiles.shape[2:])
    others = windows_at(tiles, rng.integers(grid, size=(len(faces), 3)))
    for _ in range(3):
        targets = np.repeat([1, 0], (len(faces), len(others)))[:, None]
        sieve = perceptrons.fit(
            np.vstack([faces, others]), targets, (SIEVE_UNITS, 1), perceptrons.logistic_loss, 8, 0.01
        )
        scores = sieve_scores(sieve, tiles)
        level = float(np.quantile(scores.ravel()[::11], 1 - SIEVE_PASSES))
        passing = rng.permutation(np.argwhere(scores >= level))
        others = np.vstack([others, windows_at(tiles, passing[: len(faces) // 3])])
        kept = np.mean(scores_of(sieve, faces) - sieve[2].bias.item() >= level)
        print(f"sieve: {kept:.2%} of face windows pass")
    return sieve, level, windows_at(tiles, passing)


def proposer_loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return perceptrons.logistic_loss(outputs[:, :1], targets[:, :1]) + perceptrons.distance_loss(
        outputs[:, 1:], targets[:, 1:], 0.03
    )


def main() -> None:
    arguments = parser_of_sets(__doc__, WEIGHTS_FOLDER / "face-finder.npz").parse_args()
    cv2.setNumThreads(1)
    library, rng = read_library(arguments.faces, arguments.scenes, TRAINING), np.random.default_rng(0)
    pairs = generate(functools.partial(face_windows, library), FACES, seed=1)
    faces, places = map(np.array, zip(*itertools.chain.from_iterable(pairs), strict=True))
    tiles = np.array(generate(functools.partial(other_tile, library), TILES, seed=2))

    sieve, sieve_level, others = fit_sieve(faces[::2], tiles, rng)
    targets = np.vstack([places, np.tile([0, *[np.nan] * 4], (len(others), 1))])
    inputs = np.vstack([faces, others])
    proposer = perceptrons.fit(inputs, targets, (*PROPOSER_UNITS, 5), proposer_loss, 25)
    proposer_level = np.quantile(scores_of(proposer, others), 1 - PROPOSER_PASSES / SIEVE_PASSES)
    print(f"proposer: {np.mean(scores_of(proposer, faces[::2]) >= proposer_level):.2%} of face windows pass")
    np.savez_compressed(
        arguments.output,
        sieve=torch.vstack([sieve[0].weight.T, sieve[0].bias, sieve[2].weight]).numpy(),
        sieve_level=sieve_level,
        proposer_level=proposer_level,
        **perceptrons.quantised("proposer", proposer, inputs[::20].mean(axis=0, dtype=np.float32)),
    )


if __name__ == "__main__":
    main()
