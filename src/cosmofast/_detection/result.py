"""What a detector answers."""

import dataclasses

from .._types import Box, Label
from ..errors import Reason, Refusal
from .cropping import Detection


@dataclasses.dataclass(frozen=True)
class Result:
    """A verdict, or the reason why there is none.

    Attributes
    ----------
    label : str, number, bool or None
        One of the training labels; None if there is no verdict.
    score : float or None
        The probability of a cosmetic, if all classes were equally common.
    box : (x, y, width, height) or None
        Where the face or iris is, in the upright image.
    error : str or None
        Why there is no verdict, as a sentence for people. Its wording may change.
    count : int
        The number of faces found. The largest is the one judged.
    clean : bool
        True only if it was judged, and found to wear no cosmetic. Let people pass on this field.
    reason : cosmofast.errors.Reason or None
        Why there is no verdict, as a stable code for programs.
    regions : dict
        A score from 0 to 1 for ``"eyes"`` and for ``"lips"``, which says what to remove. Empty without a
        verdict, and for models that score no regions.

    Examples
    --------
    >>> import cosmofast as cf
    >>> result = cf.Detector.load("makeup").detect("no such file.jpg")
    >>> result.clean, result.reason == "unreadable"
    (False, True)
    """

    label: Label | None = None
    score: float | None = None
    box: Box | None = None
    error: str | None = None
    count: int = 0
    clean: bool = False
    reason: Reason | None = None
    regions: dict[str, float] = dataclasses.field(default_factory=dict, hash=False)


def listed(regions: dict[str, float]) -> str:
    """Such as "eyes 0.93, lips 0.04"."""
    return ", ".join(f"{name} {score:.2f}" for name, score in regions.items())


def refused(refusal: Refusal, detection: Detection | None = None) -> Result:
    box, count = (detection.box, detection.count) if detection else (None, 0)
    return Result(box=box, error=str(refusal), count=count, reason=refusal.reason)
