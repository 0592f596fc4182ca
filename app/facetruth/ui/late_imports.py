"""Importing a page's modules without holding up the window."""

from collections.abc import Callable
from importlib import import_module

from facetruth.tasks import Progress
from facetruth.ui.session import Session

_loaded: set[str] = set()


def when_loaded(session: Session, module: str, then: Callable[[], object]) -> None:
    """Call `then` once `facetruth.ui.MODULE` is imported, if a project is still open.

    The pages that plot take 0.3 s to import, so a job does that the first time.
    """

    def load(progress: Progress) -> None:
        import_module(f"facetruth.ui.{module}")
        _loaded.add(module)

    def ended() -> None:
        if module in _loaded and session.is_open:
            then()

    if module in _loaded:
        then()
    else:
        session.jobs.start("", load, ended=ended)
