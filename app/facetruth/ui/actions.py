"""One table of actions, which feeds the menus, the keys and the help."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from facetruth.tasks import urgently

MENUS = ("&File", "&Edit", "F&ace", "&Go", "&View", "&Machine", "&Tools", "&Help")


class Needs(IntEnum):
    """Each level takes in those before it."""

    NOTHING = 0
    PROJECT = 1
    PICTURE = 2
    """The picture is on show, and not a page in its place."""
    FRAME = 3
    """And no drag is going on. Such an action runs only on the frame last asked for."""


@dataclass(frozen=True, eq=False)
class Action:
    """`menu` is such as "File" or "View/Theme". A line divides each hundred of `order`."""

    menu: str
    order: int
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    needs: Needs = Needs.PROJECT
    enabled: Callable[[], object] | None = None
    """Asked only when `needs` is met. It is called on every step, so keep it quick."""
    checked: Callable[[], bool] | None = None
    label: Callable[[], str] | None = None
    """Text that changes, in place of `text`."""
    repeats: bool = False
    """Whether holding the key down runs it again."""
    waits: bool = True
    """Whether, if chosen while a frame is on its way, it runs once that frame is shown."""

    @property
    def typed(self) -> bool:
        """Whether its key would also type, or move, in a text field."""
        return any(not key.startswith(("Ctrl", "F1")) for key in self.keys)


class Actions:
    def __init__(self, window: QMainWindow, after: Callable[[], None]) -> None:
        self._window, self._after = window, after
        self._menus = {name.replace("&", ""): window.menuBar().addMenu(name) for name in MENUS}
        self.table: dict[Action, QAction] = {}
        self._shown: dict[Action, tuple[bool, bool, str]] = {}
        self._loading = self._fresh = False
        self._waiting: deque[Action] = deque()

    def add(self, *actions: Action) -> None:
        for action in actions:
            item = self.table[action] = QAction(action.text, self._window)
            item.setShortcuts([QKeySequence(key) for key in action.keys])
            item.setCheckable(action.checked is not None)
            item.setAutoRepeat(action.repeats)
            if action.keys:
                key = item.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                item.setToolTip(f"{action.text.rstrip('…')} ({key.replace('Return', 'Enter')})")
            item.triggered.connect(lambda _=False, action=action: self._run(action))

    @urgently()
    def _run(self, action: Action) -> None:
        self._shown.pop(action, None)  # Qt has flipped its tick
        self._fresh = False
        if not self._waiting and not (self._loading and action.needs is Needs.FRAME):
            action.run()
        elif action.waits:
            self._waiting.append(action)
        if not (self._fresh and action.repeats):  # a step has refreshed them, and must be quick
            self._after()

    def _run_waiting(self) -> None:
        """Keys pressed ahead of the picture act in their order, on the frame that was asked for."""
        while self._waiting and not self._loading:
            action = self._waiting.popleft()
            if self.table[action].isEnabled():
                action.run()
                self._after()

    def __getitem__(self, text: str) -> QAction:
        return next(item for action, item in self.table.items() if action.text == text)

    def menu(self, name: str) -> QMenu:
        if name not in self._menus:
            parent, _, title = name.rpartition("/")
            self._menus[name] = self.menu(parent).addMenu(title)
        return self._menus[name]

    def ordered(self) -> list[Action]:
        tops = [name.replace("&", "") for name in MENUS]
        return sorted(self.table, key=lambda a: (tops.index(a.menu.split("/")[0]), a.order))

    def build_menus(self) -> None:
        last: dict[str, int] = {}
        for action in self.ordered():
            top, group = action.menu.split("/")[0], action.order // 100
            if last.setdefault(top, group) != group:
                self.menu(top).addSeparator()
            last[top] = group
            self.menu(action.menu).addAction(self.table[action])
        for menu in self._menus.values():
            menu.menuAction().setVisible(not menu.isEmpty())

    def refresh(self, level: Needs, typing: bool, loading: bool) -> None:
        self._loading, self._fresh = loading, True
        readable_up_to = Needs.FRAME if level else Needs.NOTHING
        if self._waiting and not loading:
            QTimer.singleShot(0, self._window, self._run_waiting)
        for action, item in self.table.items():
            possible = action.needs <= level and not (typing and action.typed)
            unknown = loading and action.needs is Needs.FRAME
            enabled = possible and bool(unknown or not action.enabled or action.enabled())
            readable = action.needs <= readable_up_to
            checked = bool(readable and action.checked and action.checked())
            text = action.label() if action.label and readable else action.text
            if self._shown.get(action) != (enabled, checked, text):
                self._shown[action] = enabled, checked, text
                item.setEnabled(enabled)
                item.setChecked(checked)
                item.setText(text)
