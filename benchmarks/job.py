"""A piece of work, and who competes at it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from cosmofast._bench.tasks import Task, Work

OURS = "cosmofast"


class Job(NamedTuple):
    name: str
    contenders: dict[str, Callable[[], Work]]  # each prepares its work; ours is first, then the target's peer
    target: float | None = None  # the least wanted speed-up over that peer
    tracked: bool = False  # whether `benchmarks.track` watches it
    threads: int = 1  # ours; peers get one
    cycle: int = 1  # the calls after which its inputs repeat


def on(
    make_input: Callable[[], object], function: Callable[..., object], *arguments: object
) -> Callable[[], Work]:
    """A contender that calls `function` on an input made beforehand."""
    return lambda: functools.partial(function, make_input(), *arguments)


def contest(
    task: Task, peers: dict[str, Callable[[Any], object]], target: float | None = None, tracked: bool = True
) -> Job:
    """One of the package's own tasks, and peers that take the same input."""
    rivals = {name: on(task.make_input, peer) for name, peer in peers.items()}
    return Job(task.name, {OURS: task.prepare, **rivals}, target, tracked, cycle=task.cycle)
