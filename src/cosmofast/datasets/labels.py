"""Telling which label means "no cosmetic"."""

import re
from collections.abc import Sequence

from .._types import Label

_CLEAN = re.compile(
    r"(no|non|not|without|wo)(makeup|lens|lenses|cosmetics?)?|none|normal|bare|clean"
    r"|natural|plain|unmade|before|live|real|genuine|bonafide|negative|neg|false|n|0(\.0)?"
)
_COSMETIC = re.compile(
    r"(with)?(makeup|lens|lenses|cosmetics?)|madeup|after|textured|soft|positive|pos|true|yes|y"
)


def plain_label(label: Label) -> str:
    return re.sub(r"[\s_-]", "", str(label).casefold())


def clean_index(labels: Sequence[Label], clean_label: Label | None = None) -> int | None:
    """The index of `clean_label`, or else of the one label whose name says so; None if they do not say."""
    if clean_label is not None:
        if clean_label not in labels:
            raise ValueError(f"the clean label {clean_label!r} is not among the labels {labels}")
        return labels.index(clean_label)
    if list(map(str, labels)) == ["-1", "1"]:
        return 0
    names = [plain_label(label) for label in labels]
    clean = [index for index, name in enumerate(names) if _CLEAN.fullmatch(name)]
    others = [index for index, name in enumerate(names) if not _COSMETIC.fullmatch(name)]
    return next((found[0] for found in (clean, others) if len(found) == 1), None)
