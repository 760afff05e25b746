"""What the commands show, and their exit statuses."""

import os
import sys
from pathlib import Path

from .._support.text import printable

DONE, SOME_UNJUDGED, FAILED = 0, 1, 2


def show(line: str) -> None:
    print(printable(line))


def say(message: str) -> None:
    """A message on standard error, apart from the results."""
    print(f"cosmofast: {printable(message)}", file=sys.stderr)


def check_output(path: str, *suffixes: str) -> None:
    """Refuse before the work, not after it. The suffix keeps a slip from overwriting the user's data."""
    if not path.lower().endswith(suffixes):
        raise ValueError(f"the name of the output must end in {' or '.join(suffixes)}, unlike {path}")
    folder = Path(path).absolute().parent
    if Path(path).is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise ValueError(f"cannot write {path}: its folder is read-only")
