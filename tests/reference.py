"""Slow, plain versions of the kernels that share no code with them."""

import warnings

import numpy as np


def skimage_lbp(image, points, radius, method="default"):
    from skimage import feature  # the test of built wheels does without it

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it advises against floating-point images
        return feature.local_binary_pattern(image.copy(), points, radius, method)


def block_slices(shape, grid, overlap):
    def along(size, count):
        if count == 1:
            return [slice(0, size)]
        free = size - overlap
        return [slice(i * free // count, (i + 1) * free // count + overlap) for i in range(count)]

    return [(rows, columns) for rows in along(shape[0], grid[0]) for columns in along(shape[1], grid[1])]


def lbp_histograms(
    image, operators=((8, 1), (8, 2), (16, 2)), grid=(3, 3), overlap=15, method="nri_uniform", mask=None
):
    parts, mask = [], np.ones(image.shape, bool) if mask is None else mask
    for points, radius in operators:
        codes = skimage_lbp(image, points, radius, method).astype(int)
        bins = {"nri_uniform": points * (points - 1) + 3, "uniform": points + 2}.get(method, 2**points)
        blocks = [codes[block][mask[block]] for block in block_slices(image.shape, grid, overlap)]
        parts.append([np.bincount(block, minlength=bins) for block in blocks])
    return np.concatenate(parts, axis=1)


def color_moments(image, grid=(3, 3), overlap=15, mask=None):
    moments, mask = [], np.ones(image.shape[:2], bool) if mask is None else mask
    for block in block_slices(image.shape, grid, overlap):
        values = image[block][mask[block]].astype(float)
        third = ((values - values.mean(0)) ** 3).mean(0)
        moments.append(np.stack([values.mean(0), values.std(0), np.cbrt(third)], axis=1))
    return np.array(moments)


def log_gabor(image, scales=5, orientations=8, shape=(3, 1.7, 0.65, 1.3), finish=np.abs):
    down, across = np.meshgrid(*map(np.fft.fftfreq, image.shape), indexing="ij")
    radius, angle = np.hypot(down, across), np.arctan2(-down, across)
    radius[0, 0] = 1
    spectrum = np.fft.fft2(image.astype(float))
    spectrum[0, 0] = 0
    responses = []
    for scale in range(scales):
        radial = np.exp(-(np.log(radius * shape[0] * shape[1] ** scale) ** 2) / (2 * np.log(shape[2]) ** 2))
        for orientation in range(orientations):
            turn = np.angle(np.exp(1j * (angle - orientation * np.pi / orientations)))
            angular = np.exp(-(turn**2) / (2 * (np.pi / orientations / shape[3]) ** 2))
            responses.append(finish(np.fft.ifft2(spectrum * radial * angular)))
    return np.array(responses)
