"""What the floors above may ask of a face or an iris. They never ask which they have."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ._types import Affine, Box, Circle, Circles, FilePath, Pixels


class Place(Protocol):
    """One face or iris, located in a picture."""

    @property
    def circles(self) -> Sequence[Circle]:
        """Those that were fitted, if any, for drawing."""

    def box(self, image_shape: tuple[int, ...]) -> Box:
        """Upright, and clipped to the image."""

    def crop(self, pixels: Pixels, size: int) -> Pixels:
        """The canonical `size` x `size` crop."""

    def crop_to_image(self, size: int) -> Affine: ...

    def follow(self, pixels: Pixels) -> Place | None:
        """Where it is in the next frame, reading only the pixels around it; None if it has gone."""

    def search_again(self, pixels: Pixels, count: int) -> tuple[Place, int]:
        """The place to judge after a fresh search of its frame, and how many there are; it was `count`."""


class View(NamedTuple):
    """One family of features, on a grid of cells over one part of the crop."""

    name: str
    values: NDArray[np.floating]  # (rows, columns, depth)
    bounds: tuple[int, int, int, int]  # left, top, right, bottom of the grid, in the crop's pixels
    weight: float = 1.0  # its share of the variance that the head sees, whatever its length
    mirrored: bool = False  # the values are the sum over the bounds and over their mirror image
    ring: tuple[float, float] | None = None  # radii about the crop's middle, if it reads only between them


class Descriptor(NamedTuple):
    """The default scheme's features of one modality."""

    name: str  # model files record it, so features that change need a new one
    crop_size: int
    describe: Callable[[Pixels], list[View]]  # finite; only their values depend on the crop's content


class Augmentation(NamedTuple):
    """How the default scheme trains on one modality."""

    copies: int  # rows for each crop, itself included
    ridge: float  # the penalty, where a crop weighs 1 and its features have a total variance of 1
    augment: Callable[[Pixels, np.random.Generator], Pixels]  # an altered copy, of the same shape and class


class Modality(Protocol):
    """A part of the body, with one way of aligning, cropping and describing it."""

    name: ClassVar[str]
    cosmetics: ClassVar[re.Pattern[str]]  # found in the labels of its data sets
    takes_circles: ClassVar[bool]

    @property
    def aligner_name(self) -> str:
        """Model files record it, so other weights need a new one."""

    @property
    def crop_name(self) -> str:
        """Likewise for the crop's geometry."""

    @property
    def descriptor(self) -> Descriptor: ...

    @property
    def augmentation(self) -> Augmentation: ...

    def with_yunet(self, path: FilePath | None) -> Modality:
        """The same, with this YuNet file finding any faces that it looks for."""

    def locate(self, pixels: Pixels, cropped: bool) -> Sequence[Place]:
        """The largest first. A `cropped` picture shows one, and little else."""

    def place_circles(self, pixels: Pixels, circles: Circles) -> Place:
        """Raises Refusal if they fit nothing in the picture, and ValueError unless it `takes_circles`."""

    def check(self, crop: Pixels, thumbnail: Pixels) -> None:
        """Raise Refusal if the crop does not show what a cosmetic is judged by."""

    def is_tinted(self, thumbnail: Pixels) -> bool:
        """Whether the colours of an aligned crop are known to be false."""
