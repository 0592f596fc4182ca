"""How long work reports its progress and is cancelled."""

import gc
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import get_ident
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

T = TypeVar("T")
R = TypeVar("R")
_MANY_OBJECTS = 100_000
_LONGEST_URGENCY = 0.1

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called often with (what is being done, done, total); total is 0 while unknown.

It cancels the work by raising `Cancelled`, so work must be safe to leave at each call.
"""


class Cancelled(Exception):
    """The person asked the work to stop."""


def silent(what: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing and never cancels."""


_urgent: dict[int, float] = {}
"""The threads that go first, and until when."""


@contextmanager
def urgently() -> Iterator[None]:
    """Have other threads `give_way` meanwhile, but never so long that one waited for is stuck."""
    thread = get_ident()
    outer, _urgent[thread] = _urgent.get(thread), time.monotonic() + _LONGEST_URGENCY
    try:
        yield
    finally:
        if outer is None:
            del _urgent[thread]
        else:
            _urgent[thread] = outer


def give_way() -> None:
    """Call this often in long work.

    Qt and SQLite let go of Python's lock at each call, and crawl while a busy thread takes it.
    """
    while _urgent and get_ident() not in _urgent:
        if time.monotonic() >= max(_urgent.copy().values(), default=0):
            return
        time.sleep(0.002)


def giving_way(items: Iterable[T]) -> Iterator[T]:
    """For a long loop that reports no progress."""
    for item in items:
        give_way()
        yield item


def lower_priority() -> None:
    """Lower this thread's priority, where the system can, so that stepping stays quick."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(10)  # on Linux this is per thread


def usable_cores() -> int:
    """The cores that this process may run on, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def counted(items: Iterable[T], what: str, total: int, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting each one when the caller has dealt with it."""
    progress(what, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(what, done, total)


def in_parallel(
    work: Callable[[T], R], items: Iterable[T], most_threads: int
) -> Generator[R, None, None]:
    """Yield the results in order, from a thread per core. Items are drawn here, a few ahead."""
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(usable_cores(), most_threads)
    pool, waiting = ThreadPoolExecutor(threads), deque[Future[R]]()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads + 4:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def let_go(*held: "list[Any] | dict[Any, Any] | Element") -> None:
    """Empty these by degrees. Freeing a million labels at once would hold up every thread."""
    for items in held:
        while len(items):
            if isinstance(items, dict):
                items.popitem()
            else:
                del items[-500:]
            give_way()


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
