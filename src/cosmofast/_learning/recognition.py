"""Telling what a set of pictures shows."""

from collections.abc import Collection, Sequence

from .._imaging.frames import Frame
from .._modality import Modality
from .._models.modalities import MODALITIES, modality_named
from .._types import FilePath, Label

_PROBES = 15


def probe(count: int) -> list[int]:
    """A few indices, spread over a set of this size."""
    return list(range(count))[:: max(count // _PROBES, 1)]


def recognise(
    pictures: Sequence[Frame],
    named: str | None = None,
    labels: Collection[Label | None] = (),
    cropped: bool = True,
    yunet: FilePath | None = None,
) -> tuple[Modality, bool]:
    """The modality, and whether it is found in most of the pictures.

    The pictures decide, unless one is `named`. The labels say which to try first, and to settle for.
    """
    candidates = list(MODALITIES.values()) if named is None else [modality_named(named)]
    candidates.sort(key=lambda modality: not any(modality.cosmetics.search(str(each)) for each in labels))
    for modality in candidates:
        searcher = modality.with_yunet(yunet)
        found = (searcher.locate(picture, cropped) for picture in pictures)
        if 2 * sum(any(not place.is_hidden for place in places) for places in found) > len(pictures):
            return modality, True
    return candidates[0], False
