"""One image of a data set."""

from typing import NamedTuple

Circle = tuple[float, float, float]


class DataError(ValueError):
    """A data set that cannot be used as it stands."""


class Sample(NamedTuple):
    path: str
    label: str | None = None
    subject: str | None = None
    circles: tuple[Circle, Circle] | None = None  # the pupil and the iris, from the user's own segmenter
