"""A piece of work, and who competes at it."""

import functools
from collections.abc import Callable
from typing import NamedTuple

OURS = "cosmofast"

Work = Callable[[], object]


class Job(NamedTuple):
    name: str
    contenders: dict[str, Callable[[], Work]]  # each prepares its work; ours is first, then the target's peer
    target: float | None = None  # the least wanted speed-up over that peer
    tracked: bool = False  # whether `benchmarks.track` watches it
    threads: int = 1  # ours; peers get one


def on(
    make_input: Callable[[], object], function: Callable[..., object], *arguments: object
) -> Callable[[], Work]:
    """A contender that calls `function` on an input made beforehand."""
    return lambda: functools.partial(function, make_input(), *arguments)
