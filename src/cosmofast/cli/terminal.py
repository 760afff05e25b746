"""What the commands show, and their exit statuses."""

import sys

from .._support.text import printable

DONE, SOME_UNJUDGED, FAILED = 0, 1, 2
SLOWER = 1


def show(line: str) -> None:
    print(printable(line))


def say(message: str) -> None:
    """A message on standard error, apart from the results."""
    print(f"cosmofast: {printable(message)}", file=sys.stderr)
