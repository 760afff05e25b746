"""What labels mean, and above all which one means "no cosmetic"."""

import re
from collections.abc import Collection, Sequence

from .._types import Label
from ..errors import DataError
from .sample import Sample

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


def matched_labels(
    labels: Sequence[Label], known: Sequence[Label], clean: int, clean_label: Label | None = None
) -> list[int]:
    """Each label's index among a model's `known` ones: by its name, or else by what it means."""
    names = [plain_label(label) for label in known]
    if clean_label is None and all(plain_label(label) in names for label in labels):
        return [names.index(plain_label(label)) for label in labels]
    own = clean_index(labels, clean_label)
    if len(labels) == 1 and clean_label is None and not _CLEAN.fullmatch(plain_label(labels[0])):
        own = None  # with nothing to contrast it with, any word would pass for clean
    cosmetics = [index for index in range(len(known)) if index != clean]
    others = [plain_label(label) for index, label in enumerate(labels) if index != own]
    if own is not None and set(others) <= {names[index] for index in cosmetics}:
        return [
            clean if index == own else names.index(plain_label(each)) for index, each in enumerate(labels)
        ]
    if own is not None and len(others) == len(cosmetics) == 1:
        return [clean if index == own else cosmetics[0] for index in range(len(labels))]
    raise ValueError(
        f"the data has the labels {list(labels)}, but the model knows only {list(known)}: "
        "use those, or name the clean label"
    )


def of_classes(samples: list[Sample], classes: Collection[str] | None, data: str) -> list[Sample]:
    """Those with these labels, or all; each class must be spelt one way. Messages name the `data`."""
    labels = sorted({sample.label for sample in samples if sample.label is not None})
    spellings = {plain_label(label): label for label in labels}
    for label in labels:
        if (twin := spellings[plain_label(label)]) != label:
            raise DataError(f"{data} has the labels {label!r} and {twin!r}: spell each class one way")
    for label in classes or ():
        if label not in labels:
            raise DataError(f"{data} has no class {label!r}; its classes are {labels}")
    return [sample for sample in samples if not classes or sample.label in classes]
