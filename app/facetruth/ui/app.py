"""Starting the window."""

import ctypes
import gc
import signal
import sys
from collections.abc import Callable
from importlib import import_module

from PySide6.QtCore import QLibraryInfo, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from facetruth.files import resource
from facetruth.tasks import Progress
from facetruth.ui.window import Window

_SWITCH_SECONDS = 0.0002
_PRELOAD_AFTER_MS = 300
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def x11_plugin() -> str:
    return f"{QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)}/platforms/libqxcb.so"


def _preload(progress: Progress) -> None:
    """Import what opening needs while the person is still choosing a file."""
    for module in ("project", "media.video", "ui.loader"):
        import_module(f"facetruth.{module}")


def _return_freed_frames() -> None:
    """Otherwise glibc keeps freed frames, per thread, and 1080p takes 500 MiB more."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_MMAP_THRESHOLD, 2 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 16 << 20)
        libc.mallopt(_M_ARENA_MAX, 2)


def run(start: Callable[[Window], object] | None = None) -> int:
    """Show the window, call `start` with it, and give the exit status when it is closed."""
    # Python hands over between threads every 5 ms by default, and a paint takes many handovers.
    sys.setswitchinterval(_SWITCH_SECONDS)
    _return_freed_frames()
    app = QApplication(["facetruth"])
    app.setStyle("Fusion")
    app.setDesktopFileName("facetruth")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    window = Window()
    # A full garbage collection stops every thread for 60 ms or more, so it waits for a closing.
    gc.set_threshold(2000, 10, 2**30)
    window.session.closed.connect(lambda: gc.collect())
    sys.excepthook = lambda kind, error, trace: window.report(error)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: QTimer.singleShot(0, window, window.close))
    if start:
        start(window)
    window.show()
    QTimer.singleShot(_PRELOAD_AFTER_MS, window, lambda: window.session.jobs.start("", _preload))
    return app.exec()
