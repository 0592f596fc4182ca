"""Drives the window with real mouse and key events."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from facetruth.ui.window import Window

LEFT_BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class Person:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = Window()
        self.session, self.canvas = self.window.session, self.window.canvas
        self.window.resize(1366, 720)
        self.window.show()
        self.activate()

    def activate(self):
        self.window.activateWindow()
        self.wait_for(self.window.isActiveWindow)

    def wait_for(self, condition, seconds=60):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * seconds)

    @property
    def project(self):
        return self.session.project

    @property
    def messages(self):
        return " ".join(self.window.banner.messages)

    def open(self, path, propose=False, **options):
        self.window.library.open(path, propose=propose, **options)
        self.wait_for(lambda: self.session.frame or self.messages)
        self.wait()

    def wait(self):
        """Until the frame is shown and all background work is done."""
        session = self.session
        QApplication.processEvents()
        self.wait_for(
            lambda: (
                not session.jobs.running
                and (not session.is_open or (session.settled and session.up_to_date))
            )
        )

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            target = QApplication.activePopupWidget() or QApplication.focusWidget() or self.window
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            self.wait_for(lambda: not self.session.frame or self.session.settled)

    def choose(self, text):
        """Pick an action from its menu."""
        action = self.window.commands[text]
        assert action.isEnabled(), text
        action.trigger()

    def go(self, index):
        """Click on the timeline's ruler."""
        timeline = self.window.timeline
        place = timeline.rect().topLeft()
        place.setX(round(timeline.x_of(index + 0.5)))
        place.setY(5)
        QTest.mouseClick(timeline, LEFT_BUTTON, NO_KEYS, place)
        self.wait_for(lambda: self.session.settled)
        assert self.session.index == index

    def at(self, point):
        return self.canvas.view.to_screen(point).toPoint()

    def click(self, point, button=LEFT_BUTTON):
        QTest.mouseClick(self.canvas, button, NO_KEYS, self.at(point))

    def hover(self, point):
        QTest.mouseMove(self.window.windowHandle(), self.canvas.mapTo(self.window, self.at(point)))

    def drag(self, start, end, keys=NO_KEYS, release=True):
        """Between two points of the image."""
        a, b = self.at(start), self.at(end)
        QTest.mousePress(self.canvas, LEFT_BUTTON, keys, a)
        QTest.mouseMove(self.canvas, (a + b) / 2)
        QTest.mouseMove(self.canvas, b)
        if release:
            QTest.mouseRelease(self.canvas, LEFT_BUTTON, keys, b)

    def draw(self, box, keys=NO_KEYS):
        self.drag((box.x, box.y), (box.right, box.bottom), keys)

    def click_row(self, rows, number):
        QTest.mouseClick(rows.viewport(), LEFT_BUTTON, NO_KEYS, rows.row_rect(number).center())

    def leave(self):
        self.window.close()
        QApplication.processEvents()
        self.window.deleteLater()
