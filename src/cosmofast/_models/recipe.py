"""All that lies between a picture and its features. Fitted weights mean nothing under another recipe."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Protocol

from .._imaging.colour import GREY_SPREAD
from .._imaging.quality import Measures, measure
from .._modality import Modality
from .._types import FilePath, Floats, Pixels
from ..errors import Reason, Refusal


class Features(Protocol):
    """Turns a crop of one size into a row of numbers."""

    @property
    def name(self) -> str:
        """Model files record it, so features that change need a new one."""

    @property
    def crop_size(self) -> int: ...

    def __call__(self, crop: Pixels) -> Floats: ...

    def column_names(self, planes: int) -> list[str]: ...


@dataclasses.dataclass(frozen=True, eq=False)
class Recipe:
    modality: Modality
    features: Features
    aligned: bool = True  # whether a face or iris is located in each picture, or it is used as it is framed

    @property
    def names(self) -> dict[str, str]:
        """As a model file records them."""
        return {
            "aligner": self.modality.aligner_name,
            "crop": self.modality.crop_name,
            "features": self.features.name,
        }

    def with_yunet(self, path: FilePath | None) -> Recipe:
        return dataclasses.replace(self, modality=self.modality.with_yunet(path))

    def shows_colour(self, crop: Pixels, measures: Measures | None = None) -> bool:
        if crop.ndim == 2:
            return False
        measures = measures or measure(crop)
        return measures.colour_spread > GREY_SPREAD and not (
            self.aligned and self.modality.is_tinted(measures)
        )

    def check_light(self, crop: Pixels, planes: int, measures: Measures | None = None) -> None:
        """Raise Refusal if a model with so many planes cannot judge a crop with these colours."""
        if planes == 3 and not self.shows_colour(crop, measures):
            raise Refusal(
                Reason.NEEDS_COLOUR, "the image is grey or of one tint, and this model needs colour"
            )
        if planes == 1 and self.modality.grey_is_infrared and self.shows_colour(crop, measures):
            raise Refusal(
                Reason.NEEDS_INFRARED,
                "the image is in colour, and this model needs a grey, near-infrared one",
            )

    def choose_planes(self, crops: Sequence[Pixels]) -> int:
        """Colour, 3, if most of the crops show it; otherwise grey, 1."""
        return 3 if 2 * sum(map(self.shows_colour, crops)) > len(crops) else 1
