"""What a scheme is: the features that a crop yields, and the kind of head that judges them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from .._modality import Modality
from .._types import Array, Doubles, Pixels
from .recipe import Features, Recipe


class Head(Protocol):
    """A scheme's fitted arrays."""

    @property
    def arrays(self) -> Mapping[str, Array]: ...

    @property
    def regions(self) -> tuple[str, ...]:
        """The parts that it scores one by one, if any."""

    def outputs(self, crop: Pixels) -> list[float]:
        """A margin for each class, of which the largest wins; then each region's log-odds of a cosmetic."""

    def evidence(self, crop: Pixels, weights: Doubles) -> Doubles:
        """A coarse map of how much each region of the crop added to `weights @ margins`."""


class Scheme(NamedTuple):
    name: str
    features: Callable[[Modality], Features]
    # From arrays, a modality, planes and classes. Arrays that do not fit together raise ValueError.
    head: Callable[[Mapping[str, Array], Modality, int, int], Head]

    def recipe(self, modality: Modality, aligned: bool = True) -> Recipe:
        return Recipe(modality, self.features(modality), aligned)
