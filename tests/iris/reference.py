"""The iris kernels' jobs in NumPy, SciPy and OpenCV, sharing no code with them."""

import cv2
import numpy as np
from scipy import ndimage

MIDDLE, RADIUS = 119.5, 120 / 1.4


def rays(image, x, y, radii, angles):
    """(angles, radii), clockwise from the top."""
    places = [y - np.outer(np.cos(angles), radii), x + np.outer(np.sin(angles), radii)]
    return ndimage.map_coordinates(image.astype(float), places, order=1, mode="nearest")


def around(count):
    return (np.arange(count) + 0.5) * 2 * np.pi / count


def iris_doubt(image, iris, weights):
    polar = rays(image, *iris[:2], iris[2] * np.exp(0.04 * np.arange(-9, 10)), around(64))
    outwards = ndimage.correlate(polar, np.outer([1, 2, 1], [-1, -2, 0, 2, 1]) / 16, mode="wrap")[:, 2:-2]
    sideways = ndimage.correlate(polar, np.outer([-1, 0, 1], [1, 2, 1]) / 4, mode="wrap")[:, 2:-2]
    change, rise = np.hypot(outwards, sideways), outwards[:, 6:9].mean(axis=1)
    sharpness = np.clip((rise - np.abs(outwards[:, :2]).mean(axis=1)) / (change.max(axis=1) + 0.3), 0, 1)
    roundness = rise / (change[:, 6:9].mean(axis=1) + 0.3)
    return 16.7 * max(0.45 - weights @ sharpness, 0) + 17.4 * max(0.7 - weights @ roundness, 0)


def ring_features(crop):
    """(rings, ranks, values), for a crop in which nothing is masked."""
    pupil = np.sort(crop[100:140:2, 100:140:2], axis=None)[40]
    sides = around(64)[np.r_[14:24, 40:50]]
    iris, sclera = (
        np.sort(rays(crop, MIDDLE, MIDDLE, RADIUS * (start + 0.065 * np.arange(3)), sides), axis=None)[30]
        for start in (0.7, 1.12)
    )
    contrast = max(0.8 * (iris - pupil) + 0.25 * max(sclera - iris, 0), 0.2 * iris, 4)
    polar = (
        rays(crop, MIDDLE, MIDDLE, RADIUS * (0.424 + 0.012 * np.arange(80)), around(384)).T - iris
    ) / contrast

    def cells(values):
        return cv2.resize(values, (32, 10), interpolation=cv2.INTER_AREA)

    found, tone = [], cells(polar)
    for _ in range(3):
        closed = np.pad(np.pad(polar, ((1, 1), (0, 0)), "reflect"), ((0, 0), (1, 1)), "wrap")
        a, b, c = (cv2.Sobel(closed, -1, *orders)[1:-1, 1:-1] / 4 for orders in ((2, 0), (0, 2), (1, 1)))
        sizes = abs(a), abs(b), abs(c), np.sqrt(np.maximum(a * b - c * c, 0))
        found += [np.log(each + 0.003) for each in (*map(cells, sizes), np.sqrt(cells((a + b) ** 2)))]
        polar = cv2.resize(polar, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.sort(np.stack([*found, tone], axis=-1), axis=1)[:, [6, 16, 25]]
