"""One camera's frames in, smoothed verdicts out."""

import collections

import cv2
import numpy as np
from numpy.typing import NDArray

from .arguments import whole_number
from .detector import Detector, Result, refusal
from .framing import Cut
from .images import ImageSource, Pixels, as_pixels
from .quality import Unjudgeable

MAX_WINDOW = 1000
SEARCH_EVERY = 30  # frames; following alone would miss a second, nearer face
# Between the looks of two frames. Noise and small moves stay below 0.2; two people lie above 0.3.
MAX_CHANGE = 0.25

_LOOK_SIDE = 12


class Stream:
    """Follows the face or iris from frame to frame, and starts afresh when the subject leaves or changes.

    Made by `Detector.stream`. It holds one camera's state, so give each camera or thread its own.
    """

    def __init__(self, detector: Detector, channel_order: str | None, window: int) -> None:
        self._detector, self._channel_order = detector, channel_order
        self._recent: collections.deque[NDArray[np.float64]] = collections.deque(
            maxlen=whole_number(window, "window", 1, MAX_WINDOW)
        )
        self.reset()

    @property
    def frames(self) -> int:
        """How many frames of this subject the last verdict rests on."""
        return len(self._recent)

    def reset(self) -> None:
        """Forget the subject."""
        self._cut: Cut | None = None
        self._look: NDArray[np.float32] | None = None
        self._followed = 0
        self._recent.clear()

    def update(self, frame: ImageSource) -> Result:
        """The verdict after this frame. A frame that cannot be judged gets its reason, and no verdict."""
        try:
            self._cut = self._locate(as_pixels(frame, self._channel_order))
        except Unjudgeable as reason:
            self.reset()
            return refusal(reason, None)
        try:
            margins = self._detector.margins(self._cut)
            look = _look(self._cut.crop)
            if (
                self._look is None
                or look.shape != self._look.shape
                or cv2.norm(look, self._look) > MAX_CHANGE
            ):
                self._recent.clear()
            self._look = look
            self._recent.append(margins)
            return self._detector.verdict(np.add.reduce(self._recent) / len(self._recent), self._cut)
        except Unjudgeable as reason:
            return refusal(reason, self._cut)

    def _locate(self, pixels: Pixels) -> Cut:
        cutter, last = self._detector.cutter, self._cut
        place = None if last is None else cutter.part.follow(pixels, last.place)
        if last is None or place is None:
            self.reset()
            return cutter.cut(pixels)
        self._followed += 1
        if self._followed % SEARCH_EVERY == 0:
            return cutter.cut_nearest(pixels, place, last.count)
        return cutter.cut_at(pixels, place, last.count)


def _look(crop: Pixels) -> NDArray[np.float32]:
    """A thumbnail that exposure and noise hardly change, and another subject does."""
    small = cv2.resize(crop, (_LOOK_SIDE, _LOOK_SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    small -= small.mean()
    return small / (cv2.norm(small) or 1)
