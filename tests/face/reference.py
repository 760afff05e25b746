"""The face kernels' jobs in NumPy and OpenCV, sharing no code with them."""

import cv2
import numpy as np

from tests.reference import color_moments


def pooled_edges(patch, cells):
    """Of a 50 x 50 patch: (cell column, cell row, eight directions and the brightness)."""
    grey = patch.astype(float)
    dx, dy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    position = np.clip((np.arange(48) + 0.5) * cells / 48 - 0.5, 0, cells - 1)
    weights = np.maximum(1 - abs(position - np.arange(cells)[:, None]), 0) * cells / 48
    return (weights @ np.array([*split_edges(dx, dy), grey[1:-1, 1:-1]]) @ weights.T).T


def split_edges(dx, dy):
    pairs = [(dx, dy), (dy, dx), (dx + dy, dx - dy), (dx - dy, dx + dy)]
    return [np.maximum(sign * along - abs(across), 0) for along, across in pairs for sign in (1, -1)]


def aligner_descriptor(patch, cells):
    pooled = pooled_edges(patch, cells)
    energy, brightness = pooled[..., :8].sum(axis=-1, keepdims=True), pooled[..., 8:]
    edges = np.sqrt(2 * pooled[..., :8] / (energy + energy.mean() + 0.25))
    return np.dstack([edges, (brightness - brightness.mean()) / (4 * (brightness.std() + 0.25))]).ravel()


def finder_cells(grey):
    """(8, rows, columns) of a picture whose sides are multiples of four."""
    padded = np.pad(grey.astype(float), 1, "edge")
    edges = np.array(split_edges(padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]))
    cells = edges.reshape(8, len(grey) // 4, 4, -1, 4).sum(axis=(2, 4))
    energy = cells.sum(axis=0)
    return np.sqrt(2 * cells / (energy + cv2.blur(energy, (3, 3), borderType=cv2.BORDER_CONSTANT) + 24))


def face_features(crop):
    crop = np.atleast_3d(crop).astype(float)
    planes = np.log(crop / (crop[44:62, 18:78].mean(axis=(0, 1)) + 8) + 0.15)
    if crop.shape[2] == 3:
        planes = planes @ np.array([[0.3, 0.55, 0.15], [1, -1, 0], [0.5, 0.5, -1]]).T
    small = planes.reshape(48, 2, 48, 2, -1).mean(axis=(1, 3))
    contrast, *spreads = small[8:42, 9:39].std(axis=(0, 1))
    colour = np.linalg.norm(spreads) + 0.02
    blocks = color_moments(planes[8:92, 4:92], (20, 21), 4).reshape(20, 21, -1, 3)
    blocks[..., 0] -= np.sort(small[22:31, 9:39].reshape(270, -1), axis=0)[135]
    blocks = blocks[:, :11] + blocks[:, :9:-1]
    moments = blocks / np.array([contrast + 0.05] + [colour] * len(spreads))[:, None]

    def edges(patch):
        return np.sqrt(pooled_edges(patch, 12)[..., :8]).swapaxes(0, 1)

    def both_sides(plane):
        return edges(plane[:, :50]) + edges(plane[:, ::-1][:, :50])

    views = [moments[:9, :9], moments[9:14, 2:], moments[14:, 5:], blocks[9::2, 2::2, :, 0]]
    views.append(both_sides(planes[1:51, :, 0])[1:11, 1:11])
    for plane, gain in zip(range(min(crop.shape[2], 2)), (1, colour**-0.5), strict=False):
        views.append(gain * both_sides(np.pad(small[..., plane], 1, "edge"))[1:11, 2:6])
    return np.concatenate([view.ravel() for view in views])


def check_inputs(crop):
    def halved(plane):
        return np.pad(plane.reshape(48, 2, 48, 2).sum(axis=(1, 3)), 1, "edge")

    grey = (cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) if crop.shape[2] == 3 else crop[..., 0]).astype(float)
    parts = grey[1:51, :50], grey[1:51, 46:], grey[46:, 23:73]
    values = [aligner_descriptor(halved(grey) / 4, 12), *(aligner_descriptor(part, 8) for part in parts)]
    red, green, blue = (
        np.log(halved(crop[..., plane % crop.shape[2]].astype(int)) + 40) for plane in range(3)
    )
    for hue in (red - green, (red + green) / 2 - blue):
        cells = pooled_edges(hue, 8)
        values.append(
            np.dstack([3 * (cells[..., 8] - cells[3:5, :4, 8].mean()), 2 * cells[..., :8].sum(axis=2) ** 0.5])
        )
    return np.concatenate([each.ravel() for each in values])
