"""Locating an iris without judging it."""

from .._imaging.sources import ImageSource, as_frame
from .._iris.locator import find_eye
from .._models.modalities import IRIS_2
from .._types import Eye


def locate_iris(image: ImageSource, channel_order: str | None = None) -> Eye | None:
    """Find the pupil and the iris in a picture of one open eye.

    Parameters
    ----------
    image : path, Pillow image or array
        Near-infrared or colour, roughly upright. The iris's radius must be at least 20 pixels and 7% of
        the shorter side.
    channel_order : {"rgb", "bgr", "nv12", "yuyv"}, optional
        As in `Detector.detect`, but the first two give the same answer, and need not be named.

    Returns
    -------
    Eye or None
        The two circles, or None if the picture shows no open eye.

    Raises
    ------
    cosmofast.errors.ImageError
        If the image cannot be read.

    References
    ----------
    J. Daugman, "High confidence visual recognition of persons by a test of statistical independence",
    IEEE Transactions on Pattern Analysis and Machine Intelligence 15(11), 1993.

    Examples
    --------
    >>> import numpy as np
    >>> locate_iris(np.zeros((480, 640), np.uint8)) is None
    True
    """
    frame = as_frame(image, "rgb" if channel_order in (None, "bgr") else channel_order)
    return find_eye(frame, IRIS_2.sees_face)
