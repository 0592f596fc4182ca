"""Starting the window from a command, with a clear message where it cannot start."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from facetruth.errors import FacetruthError
from facetruth.files import resource

if TYPE_CHECKING:
    from facetruth.ui.window import Window


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal")):
        return False
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _missing_libraries(cause: object) -> FacetruthError:
    lines = resource("system-packages.txt").read_text("utf-8").splitlines()
    packages = " ".join(line.split()[0] for line in lines)
    return FacetruthError(
        f"The window needs a system library that is missing ({cause}). On Debian or Ubuntu, run:\n"
        f"sudo apt-get install -y {packages}"
    )


def launch(start: Callable[[Window], object] | None = None) -> NoReturn:
    """Run the window until it is closed, calling `start` with it first."""
    chosen = os.environ.get("QT_QPA_PLATFORM")
    if not chosen and not has_display():
        raise FacetruthError(
            "There is no display. `facetruth --help` lists the commands that need none."
        )
    try:
        from facetruth.ui.app import run, x11_plugin

        if sys.platform == "linux" and not chosen and "WAYLAND_DISPLAY" not in os.environ:
            ctypes.CDLL(x11_plugin())  # Qt would abort, naming only one of the libraries
    except (ImportError, OSError) as error:
        raise _missing_libraries(error) from None
    raise SystemExit(run(start))
