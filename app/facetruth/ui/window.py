"""The main window: a layout, into which the features put their actions and panels."""

import pkgutil
import traceback
from collections.abc import Callable, Mapping
from importlib import import_module

import platformdirs
from PySide6.QtCore import QEvent, QSettings, Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QLineEdit,
    QMainWindow,
    QPlainTextEdit,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from facetruth.errors import FacetruthError, explain
from facetruth.files import printable
from facetruth.tasks import urgently
from facetruth.ui import features
from facetruth.ui.actions import Actions, Needs
from facetruth.ui.banner import Banner
from facetruth.ui.canvas.canvas import Canvas
from facetruth.ui.library import Library
from facetruth.ui.panels.review import ReviewPanel
from facetruth.ui.panels.welcome import Welcome
from facetruth.ui.playback import Playback
from facetruth.ui.session import Session
from facetruth.ui.status import Status
from facetruth.ui.theme import apply_theme
from facetruth.ui.timeline import Timeline
from facetruth.ui.toolbars import add_toolbar, transport
from facetruth.ui.widgets import row

_TEXT_FIELDS = (QLineEdit, QAbstractSpinBox, QTextEdit, QPlainTextEdit)


def _stacked(*parts: tuple[QWidget, int]) -> QWidget:
    holder = QWidget()
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for part, stretch in parts:
        layout.addWidget(part, stretch)
    return holder


class Window(QMainWindow):
    ready = Signal()
    """All features are installed and the menus are built."""

    def __init__(self) -> None:
        super().__init__()
        settings = platformdirs.user_config_path("facetruth", appauthor=False) / "window.ini"
        self.settings = QSettings(str(settings), QSettings.Format.IniFormat, self)
        apply_theme(str(self.settings.value("theme", "System")))
        self.session = session = Session(self)
        self.commands = Actions(self, self.refresh_actions)
        self.playback = Playback(session)
        self.banner, self.status = Banner(), Status(session)
        self.library = Library(session, self.settings, self)
        self.canvas, self.timeline = Canvas(session), Timeline(session)
        self.welcome = Welcome(self.library)
        self.pages, self.left = QStackedWidget(), QTabWidget(documentMode=True, tabBarAutoHide=True)
        self.tabs = QTabWidget(documentMode=True)
        self._lazy_tabs: dict[QWidget, Callable[[], QWidget]] = {}
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.canvas)
        self.review = ReviewPanel(session, self.commands)
        self.tabs.addTab(self.review, "Review")
        self.tabs.currentChanged.connect(self._fill_tab)
        for module in pkgutil.iter_modules(features.__path__):
            import_module(f"{features.__name__}.{module.name}").install(self)
        self.commands.build_menus()
        self._lay_out()
        session.failed.connect(self.report)
        session.opened.connect(self._opened)
        session.closed.connect(self._closed)
        for signal in (session.refreshed, session.surveyed, session.jobs.changed):
            signal.connect(self.refresh_actions)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self.refresh_actions)
        self.ready.emit()
        self._closed()

    def _lay_out(self) -> None:
        self.toolbar = add_toolbar(self, self.commands, self.session)
        self.review.add_buttons()
        self._splitter = QSplitter(childrenCollapsible=False)
        for widget in (self.left, _stacked((self.banner, 0), (self.pages, 1)), self.tabs):
            self._splitter.addWidget(widget)
        for side in (self.left, self.tabs):
            side.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
            side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([240, 800, 290])
        self._bottom = row(transport(self.commands, self.playback), self.timeline, margin=6)
        self._bottom.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setCentralWidget(_stacked((self._splitter, 1), (self._bottom, 0)))
        self.setStatusBar(self.status)
        self.left.hide()
        if not self.restoreGeometry(self.settings.value("geometry", b"")):  # type: ignore[arg-type]
            screen = self.screen().availableSize()
            self.resize(min(1500, screen.width()), min(940, screen.height() - 32))

    # For features

    def add_tab(self, title: str, make: Callable[[], QWidget]) -> Callable[[], None]:
        """Add a panel on the right, made when first shown. Gives a function that shows it."""
        holder = _stacked()
        self._lazy_tabs[holder] = make
        self.tabs.addTab(holder, title)

        def show() -> None:
            self.tabs.show()
            self.tabs.setCurrentWidget(holder)

        return show

    def _fill_tab(self) -> None:
        holder = self.tabs.currentWidget()
        if (make := self._lazy_tabs.pop(holder, None)) and (layout := holder.layout()):
            layout.addWidget(panel := make())
            left, middle, right = self._splitter.sizes()
            wider = max(0, min(panel.sizeHint().width(), self.width() // 3) - right)
            self._splitter.setSizes([left, middle - wider, right + wider])

    def show_page(self, page: QWidget) -> None:
        """Put a page in the picture's place. It gets the keys, and Esc leaves it."""
        self.playback.stop()
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        for other in map(self.pages.widget, range(self.pages.count())):
            if other:  # only the page on show may ask for room
                policy = (
                    QSizePolicy.Policy.Expanding if other is page else QSizePolicy.Policy.Ignored
                )
                other.setSizePolicy(policy, policy)
        self.pages.setCurrentWidget(page)
        for part in (self.tabs, self._bottom):
            part.setVisible(page is self.canvas)
        page.setFocus()
        self.refresh_actions()

    def show_picture(self) -> None:
        self.show_page(self.canvas if self.session.is_open else self.welcome)

    def say(self, text: str) -> None:
        """A passing remark in the status bar."""
        self.status.say(printable(text))

    def notify(
        self, text: str, choices: Mapping[str, Callable[[], object]] | None = None, topic: str = ""
    ) -> None:
        """A message that stays above the picture, with buttons if there is a choice to make."""
        self.banner.add(text, choices, topic=topic)

    def report(self, error: BaseException) -> None:
        if not isinstance(error, FacetruthError | OSError):
            traceback.print_exception(error)
        self.banner.add(explain(error), error=True)

    def refresh_actions(self, *_: object) -> None:
        session, level = self.session, Needs.NOTHING
        if session.frame and not session.jobs.blocked:
            level = Needs.PICTURE if self.pages.currentWidget() is self.canvas else Needs.PROJECT
            if level is Needs.PICTURE and not session.held:
                level = Needs.FRAME
        focus = self.focusWidget()
        typing = isinstance(focus, _TEXT_FIELDS) and not focus.isReadOnly()
        self.commands.refresh(level, typing, level is Needs.FRAME and not session.settled)

    def _opened(self) -> None:
        project = self.session.project
        self.setWindowTitle(printable(f"{project.media.path.absolute().name} – Facetruth"))
        self.toolbar.show()
        self.show_picture()
        for notice in project.notices:
            self.notify(notice)

    def _closed(self) -> None:
        self.setWindowTitle("Facetruth")
        self.banner.clear()
        self.toolbar.hide()
        self.show_picture()

    def event(self, event: QEvent) -> bool:
        if event.type() is not QEvent.Type.UpdateRequest:
            return super().event(event)
        with urgently():  # all painting comes this way
            return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.settings.setValue("geometry", self.saveGeometry())
        self.hide()
        self.session.shut_down()
        self.settings.sync()
        event.accept()
