"""The compiled code. It releases the GIL, and holds no policy."""

import os
from importlib.util import find_spec

from ..errors import BuildError

if not find_spec(f"{__name__}.runtime"):
    raise BuildError(
        f"{os.path.dirname(__path__[0])} is cosmofast's source, with no compiled kernels: "
        "run Python from another folder, or build them in place with 'pip install -e .'"
    )
