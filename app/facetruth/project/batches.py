"""Storing the machine's proposals as they come, without a transaction for each."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from facetruth.assist.propose import Proposal

_STORE_EVERY_SECONDS = 0.15


@contextmanager
def in_batches(store: Callable[[list[Proposal]], None]) -> Iterator[Callable[[Proposal], None]]:
    """Takes proposals singly and stores them several times a second, and the rest on leaving."""
    batch: list[Proposal] = []
    stored = 0.0

    def take(proposal: Proposal) -> None:
        nonlocal batch, stored
        batch.append(proposal)
        if time.monotonic() - stored > _STORE_EVERY_SECONDS:
            waiting, batch = batch, []
            store(waiting)
            stored = time.monotonic()

    try:
        yield take
    finally:
        if batch:
            store(batch)
