"""One image of a data set."""

import re
from typing import NamedTuple

from .._types import Eye


class Sample(NamedTuple):
    """One image of a data set.

    Attributes
    ----------
    path : str
        Of its file.
    label : str or None
        Its class.
    subject : str or None
        The person in it.
    circles : Eye or None
        The pupil and the iris, from your own segmenter.
    """

    path: str
    label: str | None = None
    subject: str | None = None
    circles: Eye | None = None


def plain_subject(subject: str) -> str:
    """Spreadsheets turn 007 into 7 or 7.0. Taking two people for one is safe; the reverse is a leak."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", subject.casefold())
