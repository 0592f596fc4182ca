"""Fitting many pictures at once."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from facetruth.assist.refit import Fitter
from facetruth.tasks import in_parallel

T = TypeVar("T")
R = TypeVar("R")

MOST_JOBS = 32


def fit_all(
    work: Callable[[Fitter, T], R], items: Iterable[T], engine: str, jobs: int | None
) -> Generator[R, None, None]:
    """Yield the results in order. Items are drawn on the caller's thread, only a few ahead."""
    first = [Fitter(engine)]  # opened here, so that a download or an error happens only once
    own, lock = threading.local(), threading.Lock()

    def run(item: T) -> R:
        if not hasattr(own, "fitter"):
            with lock:
                own.fitter = first.pop() if first else Fitter(engine)
        return work(own.fitter, item)

    with libraries_on_one_thread():
        yield from in_parallel(run, items, min(jobs or MOST_JOBS, MOST_JOBS))


@contextmanager
def libraries_on_one_thread() -> Iterator[None]:
    """Every core has a picture of its own, so the libraries' threads would only compete."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        if before > 1:
            cv2.setNumThreads(before)
