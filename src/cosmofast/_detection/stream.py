"""One camera's frames in, smoothed verdicts out."""

import collections
import math
import time
from collections.abc import Sequence

from .._imaging.frames import Frame
from .._imaging.sources import ImageSource
from .._kernels.arguments import whole_number
from .._modality import Place
from .._types import Box, Floats
from ..errors import Refusal
from .cropping import Detection
from .judge import Judge, read_or_refuse
from .looks import changes, look_of
from .result import Result, refused
from .visits import Sighting, Visit, Visits, is_near

MAX_WINDOW = 1000
# Between the looks of two frames, after which older ones no longer count. Noise and small moves stay below.
MAX_FRAME_CHANGE = 0.25
TAKEOVER_WIDTH = 1.05  # how much wider another face must be, so that two equals do not take turns


class Stream:
    """Judges the nearest face, or the iris, in each of one camera's frames, and settles each visit.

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

    def __init__(
        self, judge: Judge, channel_order: str | None, window: int, min_size: float, zone: Box | None
    ) -> None:
        if not 0 < min_size < math.inf:
            raise ValueError(f"min_size must be a share of the frame or a number of pixels, not {min_size}")
        if zone is not None and not (len(zone) == 4 and min(zone[2:]) > 0 and math.isfinite(sum(zone))):
            raise ValueError(f"zone must be (x, y, width, height), the last two above 0, not {zone!r}")
        self._judge, self._channel_order, self._min_size, self._zone = judge, channel_order, min_size, zone
        self._recent = collections.deque[list[float]](maxlen=whole_number(window, "window", 1, MAX_WINDOW))
        self._visits, self._number = Visits(judge), 0
        self.reset()

    @property
    def frames(self) -> int:
        """How many frames of this subject the last verdict rests on."""
        return len(self._recent)

    @property
    def visit(self) -> Visit | None:
        """The `Visit` of the person now at the camera, if there is one."""
        return self._visits.current

    @property
    def ended_visit(self) -> Visit | None:
        """The `Visit` that the last `update` or `reset` ended, with its final decision, if it ended one."""
        return self._visits.ended

    def reset(self) -> None:
        """Forget the subject, and end their visit."""
        self._places: Sequence[Place] = ()
        self._forget_subject()
        self._visits.close()

    def _forget_subject(self) -> None:
        self._subject: Place | None = None
        self._look: Floats | None = None
        self._recent.clear()

    def update(self, frame: ImageSource, timestamp: float | None = None) -> Result:
        """Judge the next frame.

        Parameters
        ----------
        frame : array, or anything else that `Detector.detect` takes
            An array is read in place, and not kept.
        timestamp : float, optional
            In seconds, for the visit's times. By default it is the present, in Unix time.

        Returns
        -------
        Result
            The verdict after this frame. One that cannot be read or judged gets its reason, and no verdict.

        Raises
        ------
        cosmofast.errors.ImageError
            If an array is not an image.
        """
        return self.inspect(frame, timestamp)[0]

    def inspect(self, frame: ImageSource, timestamp: float | None = None) -> tuple[Result, Detection | None]:
        """`update`, with what was found."""
        try:
            detection = self._locate(read_or_refuse(frame, self._channel_order))
        except Refusal as refusal:
            return self.skip(refusal), None
        look = look_of(detection.crop)
        outputs: list[float] | None
        try:
            outputs = self._judge.outputs(detection)
            result = self._smooth(outputs, look, detection)
        except Refusal as refusal:
            result, outputs = refused(refusal, detection), None
        seconds = time.time() if timestamp is None else timestamp
        self._visits.update(Sighting(seconds, detection, look, outputs, result))
        return result, detection

    def skip(self, refusal: Refusal) -> Result:
        """Count a frame that shows no subject."""
        # The places stay: those outside the zone are cheaper to follow than to find.
        self._forget_subject()
        self._visits.update(None)
        return refused(refusal)

    def _locate(self, frame: Frame) -> Detection:
        cropper = self._judge.cropper
        cropper.check_aligned()
        least = self._min_size * (min(frame.shape) if self._min_size <= 1 else 1)
        self._number += 1
        self._places = cropper.recipe.modality.track(frame, self._places, least, self._number)
        places = [place for place in self._places if place.width >= least and self._in_zone(*place.centre)]
        if not places:
            raise cropper.nothing_found(frame)
        rivals = (place for place in places if TAKEOVER_WIDTH * place.width > places[0].width)
        subject = next((place for place in rivals if is_near(place, self._subject)), None)
        if subject is None:
            self._recent.clear()
        self._subject = subject or places[0]
        return cropper.cut_at(frame, self._subject, len(places))

    def _in_zone(self, x: float, y: float) -> bool:
        zone = self._zone
        return zone is None or (0 <= x - zone[0] < zone[2] and 0 <= y - zone[1] < zone[3])

    def _smooth(self, outputs: list[float], look: Floats, detection: Detection) -> Result:
        if self._look is None or math.hypot(*changes(look, self._look)) > math.sqrt(2) * MAX_FRAME_CHANGE:
            self._recent.clear()
        self._look = look
        self._recent.append(outputs)
        means = [sum(each) / len(self._recent) for each in zip(*self._recent, strict=True)]
        smoothed = self._judge.verdict(means, detection)
        # Older frames may be someone else's, as in a cross-fade, so they never excuse this one.
        if smoothed.clean and not (own := self._judge.verdict(outputs, detection)).clean:
            return own
        return smoothed
