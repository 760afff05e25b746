"""One camera's frames in, smoothed verdicts out."""

import collections

import cv2
import numpy as np

from .._imaging.sources import ImageSource
from .._kernels.arguments import whole_number
from .._types import Doubles, Floats, Pixels
from ..errors import Refusal
from .cropping import Detection
from .judge import Judge, read_or_refuse
from .result import Result, refused

MAX_WINDOW = 1000
SEARCH_EVERY = 30  # frames; following alone would miss a second, nearer face
# Between the looks of two frames. Noise and small moves stay below 0.2; two people lie above 0.3.
MAX_CHANGE = 0.25

_LOOK_SIDE = 12


class Stream:
    """Follows the face or iris from frame to frame, and starts afresh when the subject leaves or changes.

    Made by `Detector.stream`. It holds one camera's state, so give each camera or thread its own.

    Examples
    --------
    >>> import skimage.data
    >>> import cosmofast as cf
    >>> stream = cf.Detector.load("makeup").stream("rgb")
    >>> results = [stream.update(frame) for frame in [skimage.data.astronaut()] * 3]
    >>> stream.frames
    3
    """

    def __init__(self, judge: Judge, channel_order: str | None, window: int) -> None:
        self._judge, self._channel_order = judge, channel_order
        self._recent = collections.deque[Doubles](maxlen=whole_number(window, "window", 1, MAX_WINDOW))
        self.reset()

    @property
    def frames(self) -> int:
        """How many frames of this subject the last verdict rests on."""
        return len(self._recent)

    def reset(self) -> None:
        """Forget the subject."""
        self._last: Detection | None = None
        self._look: Floats | None = None
        self._followed = 0
        self._recent.clear()

    def update(self, frame: ImageSource) -> Result:
        """Judge the next frame.

        Parameters
        ----------
        frame : array, path or Pillow image
            As in `Detector.detect`.

        Returns
        -------
        Result
            The verdict after this frame. One that cannot be read or judged gets its reason, and no verdict.

        Raises
        ------
        cosmofast.errors.ImageError
            If an array is not an image.
        """
        try:
            self._last = detection = self._locate(read_or_refuse(frame, self._channel_order))
        except Refusal as refusal:
            self.reset()
            return refused(refusal)
        try:
            margins = self._judge.margins(detection)
            look = _look(detection.crop)
            if (
                self._look is None
                or look.shape != self._look.shape
                or cv2.norm(look, self._look) > MAX_CHANGE
            ):
                self._recent.clear()
            self._look = look
            self._recent.append(margins)
            return self._judge.verdict(np.add.reduce(self._recent) / len(self._recent), detection)
        except Refusal as refusal:
            return refused(refusal, detection)

    def _locate(self, pixels: Pixels) -> Detection:
        cropper, last = self._judge.cropper, self._last
        place = last.place.follow(pixels) if last and last.place else None
        if last is None or place is None:
            self.reset()
            return cropper.cut(pixels)
        self._followed += 1
        if self._followed % SEARCH_EVERY == 0:
            return cropper.cut_at(pixels, *place.search_again(pixels, last.count))
        return cropper.cut_at(pixels, place, last.count)


def _look(crop: Pixels) -> Floats:
    """A thumbnail that exposure and noise hardly change, and another subject does."""
    small = cv2.resize(crop, (_LOOK_SIDE, _LOOK_SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    small -= small.mean()
    return small / (cv2.norm(small) or 1)
