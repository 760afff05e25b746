"""Reporting the progress of long work."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]: ...


def quiet(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    return items


def bar(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """A bar on standard error, if that is a terminal and the work takes a while."""
    from tqdm import tqdm

    shown: Iterable[T] = tqdm(items, description, total, leave=False, disable=None, delay=0.5)
    return shown
