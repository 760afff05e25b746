"""How a scheme is fitted. It is kept apart from the scheme, so that stations never import scikit-learn."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._modality import Modality
from .._models.scheme import Head, Scheme
from .._support.progress import Progress
from .._types import Doubles, Indices

Crops: TypeAlias = NDArray[np.uint8]
"""(n, S, S, 3) or (n, S, S)."""

Fitter: TypeAlias = Callable[[Crops, Indices, Indices, Modality, Progress], tuple[Head, Doubles]]
"""From crops, their classes and their people: a head, and margins with each person left out, or NaN."""


class Learner(NamedTuple):
    scheme: Scheme
    fit: Fitter
    # Does the work that fits on parts of a whole set can share, and then gives the fitter for some rows.
    prepare: Callable[[Crops, Modality, Progress], Callable[[Indices], Fitter]] | None = None
