"""Fitting many pictures at once."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from facetruth.assist.refit import Fitter
from facetruth.tasks import usable_cores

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

    jobs = min(jobs or usable_cores(), MOST_JOBS)
    waiting: deque[Future[R]] = deque()
    with libraries_on_one_thread():
        pool = ThreadPoolExecutor(jobs, "fitting")
        try:
            for item in items:
                waiting.append(pool.submit(run, item))
                if len(waiting) > 2 * jobs + 4:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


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
