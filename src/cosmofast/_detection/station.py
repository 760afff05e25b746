"""One check for a station that captures a face and its eyes."""

import dataclasses
from collections.abc import Sequence

from .._imaging.sources import ImageSource
from .detector import Detector
from .result import Result


@dataclasses.dataclass(frozen=True)
class Check:
    """The results for one person.

    Attributes
    ----------
    face : Result
        For the face.
    eyes : tuple of Result
        For each eye, in the order given.
    """

    face: Result
    eyes: tuple[Result, ...]

    @property
    def flagged(self) -> bool:
        """True unless every part was judged and found clean."""
        return not all(part.clean for part in (self.face, *self.eyes))

    @property
    def status(self) -> str:
        """One of "cosmetic" if any part wears one, "retake" if any could not be judged, and "clean"."""
        if any(part.error is None and not part.clean for part in (self.face, *self.eyes)):
            return "cosmetic"
        return "retake" if self.flagged else "clean"


class Station:
    """A face detector and an iris detector, asked together.

    Parameters
    ----------
    face, iris : Detector
        Each with a model of that modality.

    Raises
    ------
    ValueError
        If a model is for the other modality, or does not know its clean class.

    Examples
    --------
    >>> import cosmofast as cf
    >>> station = cf.Station(cf.Detector.load("makeup"), cf.Detector.load("lens"))
    >>> station.check("face.jpg", ["left.png", "right.png"]).status  # doctest: +SKIP
    'clean'
    """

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
        """Judge one face and one or two eyes.

        Parameters
        ----------
        face : path, Pillow image or array
            A picture of the face.
        eyes : list
            One or two pictures of an eye.
        channel_order : {"rgb", "bgr"}, optional
            Of those that are colour arrays.

        Returns
        -------
        Check
            Each part's result, and the status of the whole.

        Raises
        ------
        ValueError
            If there are not one or two eyes, or as `Detector.detect` does.
        """
        if not isinstance(eyes, list | tuple) or not 1 <= len(eyes) <= 2:
            raise ValueError("eyes must be a list of one or two images")
        return Check(
            self.face.detect(face, channel_order), tuple(self.iris.detect(eye, channel_order) for eye in eyes)
        )
