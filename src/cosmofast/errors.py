"""What can go wrong: the exceptions, and the reasons for giving no verdict."""

import enum

__all__ = ["BuildError", "CosmofastError", "DataError", "ImageError", "ModelError", "Reason", "Refusal"]


class Reason(enum.StrEnum):
    """Why an image got no verdict.

    Each code equals its string, and keeps its meaning in later versions. More may be added, so treat one
    that you do not know like any other refusal.

    Examples
    --------
    >>> Reason.NOT_FOUND == "not_found"
    True
    """

    UNREADABLE = "unreadable"
    NOT_FOUND = "not_found"
    TOO_SMALL = "too_small"
    BLANK = "blank"
    TOO_DARK = "too_dark"
    OVEREXPOSED = "overexposed"
    BLURRED = "blurred"
    NEEDS_COLOUR = "needs_colour"
    NEEDS_INFRARED = "needs_infrared"
    NEEDS_CROP = "needs_crop"
    EYES_COVERED = "eyes_covered"
    MOUTH_COVERED = "mouth_covered"
    CUT_OFF = "cut_off"
    TURNED_AWAY = "turned_away"
    BAD_CIRCLES = "bad_circles"
    NO_SCORE = "no_score"
    TOO_BRIEF = "too_brief"


class CosmofastError(Exception):
    """The base of this module's exceptions. A wrong argument is a plain ValueError or TypeError."""


class ImageError(CosmofastError, ValueError):
    """A file or an array that is not a usable image."""


class DataError(CosmofastError, ValueError):
    """A data set that cannot be used as it stands."""


class ModelError(CosmofastError, ValueError):
    """A model file that cannot be used."""


class BuildError(CosmofastError, ImportError):
    """The compiled kernels are missing, or ``COSMOFAST_BUILD`` names a build that cannot run here."""


class Refusal(CosmofastError, ValueError):
    """A picture that cannot be judged. A detector does not raise it, but returns its reason in a result.

    Parameters
    ----------
    reason : Reason
        The code, for programs. It is kept as the attribute ``reason``.
    message : str
        The sentence, for people.
    """

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])
