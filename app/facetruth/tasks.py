"""How long work reports its progress and is cancelled."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
_MANY_OBJECTS = 100_000

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called often with (what is being done, done, total); total is 0 while unknown.

It cancels the work by raising `Cancelled`, so work must be safe to leave at each call.
"""


class Cancelled(Exception):
    """The person asked the work to stop."""


def silent(what: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing and never cancels."""


def usable_cores() -> int:
    """The cores that this process may run on, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def counted(items: Iterable[T], what: str, total: int, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting each one when the caller has dealt with it."""
    progress(what, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(what, done, total)


def let_go(*held: list[Any] | dict[Any, Any]) -> None:
    """Empty these by degrees. Freeing a million labels at once would hold up every thread."""
    for items in held:
        while items:
            if isinstance(items, dict):
                items.popitem()
            else:
                del items[-500:]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Labels make no cycles, and looking for some takes half the time of a large file."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
                gc.freeze()  # this pair makes them old unseen; a look would stop every thread
                gc.unfreeze()
            gc.enable()
