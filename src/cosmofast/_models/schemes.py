"""The schemes that there are."""

from .joint import JOINT
from .paper import PAPER
from .scheme import Scheme

SCHEMES = {scheme.name: scheme for scheme in (JOINT, PAPER)}
DEFAULT_SCHEME = JOINT.name


def scheme_named(name: str) -> Scheme:
    if name not in SCHEMES:
        raise ValueError(f"the scheme must be one of {', '.join(SCHEMES)}, not {name!r}")
    return SCHEMES[name]
