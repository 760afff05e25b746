"""One check for a station that captures a face and its eyes."""

import dataclasses
from collections.abc import Sequence

from .detector import Detector, Result
from .images import ImageSource


@dataclasses.dataclass(frozen=True)
class Check:
    face: Result
    eyes: tuple[Result, ...]

    @property
    def flagged(self) -> bool:
        """True unless every part was judged and found clean."""
        return not all(part.clean for part in (self.face, *self.eyes))

    @property
    def status(self) -> str:
        """Is "cosmetic" if any part wears one; else "retake" if any could not be judged; else "clean"."""
        if any(part.error is None and not part.clean for part in (self.face, *self.eyes)):
            return "cosmetic"
        return "retake" if self.flagged else "clean"


class Station:
    """A face detector and an iris detector, asked together."""

    def __init__(self, face: Detector, iris: Detector) -> None:
        for modality, detector in (("face", face), ("iris", iris)):
            if detector.model.modality != modality:
                raise ValueError(f"the {modality} detector has a model for the {detector.model.modality}")
            if not detector.model.clean_is_known:
                raise ValueError(f"the {modality} model must be trained again, with its clean label named")
        self.face, self.iris = face, iris

    def check(
        self, face: ImageSource, eyes: Sequence[ImageSource], channel_order: str | None = None
    ) -> Check:
        """Judge one face and one or two eyes. `channel_order` describes those that are colour arrays."""
        if not isinstance(eyes, list | tuple) or not 1 <= len(eyes) <= 2:
            raise ValueError("eyes must be a list of one or two images")
        return Check(
            self.face.detect(face, channel_order), tuple(self.iris.detect(eye, channel_order) for eye in eyes)
        )
