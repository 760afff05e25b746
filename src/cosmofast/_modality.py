"""What the floors above may ask of a face or an iris. They never ask which they have."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ._imaging.frames import Frame
from ._imaging.quality import Measures
from ._types import Affine, Circle, Circles, FilePath, Floats, Pixels
from .errors import Refusal


class Place(Protocol):
    """One face or iris, located in a picture."""

    @property
    def circles(self) -> Sequence[Circle]:
        """Those that were fitted, if any, for drawing."""

    @property
    def width(self) -> float:
        """In pixels, with any part that lies outside the picture."""

    @property
    def centre(self) -> tuple[float, float]: ...

    @property
    def is_doubtful(self) -> bool:
        """Whether it may be a mere pattern, such as a print on a shirt."""

    @property
    def is_hidden(self) -> bool:
        """Whether so little of it shows that it was barely recognised. It then has a `fault`."""

    @property
    def seed(self) -> tuple[float, ...]:
        """What `Modality.track` needs to find it again."""

    def crop(self, frame: Frame, size: int) -> Pixels:
        """The canonical `size` x `size` crop."""

    def crop_to_image(self, size: int) -> Affine: ...

    def fault(self, frame: Frame, crop: Pixels) -> Refusal | None:
        """Why its crop does not show what a cosmetic is judged by, if it does not."""


class View(NamedTuple):
    """One family of features, on a grid of cells over one part of the crop."""

    name: str
    values: NDArray[np.floating]  # (rows, columns, depth)
    bounds: tuple[int, int, int, int]  # left, top, right, bottom of the grid, in the crop's pixels
    weight: float = 1.0  # its share of the variance that the head sees, whatever its length
    mirrored: bool = False  # the values are the sum over the bounds and over their mirror image
    ring: tuple[float, float] | None = None  # radii about the crop's middle, if it reads only between them


def joined(views: list[View]) -> Floats:
    return np.concatenate([view.values.ravel() for view in views], dtype=np.float32)


class Descriptor(NamedTuple):
    """The default scheme's features of one modality."""

    name: str  # model files record it, so features that change need a new one
    crop_size: int
    describe: Callable[[Pixels], list[View]]  # finite; only their values depend on the crop's content
    row: Callable[[Pixels], Floats]  # the views' values, end to end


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
    grey_is_infrared: ClassVar[bool]  # so that a grey model cannot judge a photo in colour
    search_side: ClassVar[
        int | None
    ]  # a photo this small shows most subjects well enough; None if none will do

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

    def locate(self, frame: Frame, cropped: bool) -> Sequence[Place]:
        """The largest first. A `cropped` picture shows one, and little else."""

    def track(self, frame: Frame, known: Sequence[Place], min_width: float, number: int) -> Sequence[Place]:
        """`locate` in a stream's frame of this `number`, given the last one's. It may miss narrow ones."""

    def place_circles(self, frame: Frame, circles: Circles) -> Place:
        """Raises Refusal if they fit nothing in the picture, and ValueError unless it `takes_circles`."""

    def is_tinted(self, measures: Measures) -> bool:
        """Whether the colours of an aligned crop are known to be false."""
