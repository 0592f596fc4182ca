"""The Help menu: the keys, from the table of actions, and the labelling rules."""

from __future__ import annotations

from html import escape
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QTextBrowser, QVBoxLayout

from facetruth import __version__
from facetruth.files import resource
from facetruth.ui.actions import Action, Actions, Needs

if TYPE_CHECKING:
    from facetruth.ui.window import Window

MOUSE = {
    "Drag on the picture": "Redraw the selected face, or draw a missing one",
    "Shift+drag": "Draw a new face",
    "Ctrl+drag": "Redraw from inside a shape; on a landmark, move it alone",
    "Drag a shape or a handle": "Move or resize it",
    "Drag a landmark or its contour": "Pin the point while the rest follow, or move the part",
    "Wheel, middle drag": "Zoom at the pointer, pan",
    "Shift+drag on the timeline": "Select a range to accept or to loop",
}


def key_table(commands: Actions) -> dict[str, dict[str, str]]:
    """Per menu, what each key does."""
    keyed = (action for action in commands.ordered() if action.keys)
    table = {"Mouse": MOUSE}
    for menu, actions in groupby(keyed, key=lambda action: action.menu.split("/")[0]):
        table[menu] = {
            ", ".join(
                dict.fromkeys(key.replace("Return", "Enter") for key in action.keys)
            ): ": ".join([*action.menu.split("/")[1:], action.text.rstrip("…")])
            for action in actions
        }
    return table


def _keys_page(commands: Actions) -> str:
    rows = []
    for menu, keys in key_table(commands).items():
        rows.append(f"<tr><td colspan=2><br><b>{menu}</b></td></tr>")
        rows += [
            f"<tr><td>{escape(k)}&emsp;</td><td>{escape(text)}</td></tr>"
            for k, text in keys.items()
        ]
    return f"<table cellspacing=3>{''.join(rows)}</table>"


def _show(window: Window, title: str, key: str, html: str = "", markdown: str = "") -> None:
    dialog, page = QDialog(window), QTextBrowser()
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    page.document().setDocumentMargin(14)
    if html:
        page.setHtml(html)
    else:
        page.setMarkdown(markdown)
    layout = QVBoxLayout(dialog)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(page)
    QShortcut(QKeySequence(key), dialog, dialog.close)
    dialog.resize(660, min(640, window.height() - 60))
    dialog.show()


def install(window: Window) -> None:
    def rules() -> None:
        _show(window, "Labelling rules", "R", markdown=resource("rules.md").read_text("utf-8"))

    about = f"Facetruth {__version__}. It makes face ground truth; images never leave this machine."
    window.commands.add(
        Action(
            "Help",
            0,
            "Keys",
            lambda: _show(window, "Keys", "F1", _keys_page(window.commands)),
            ("F1",),
            Needs.NOTHING,
        ),
        Action("Help", 1, "Labelling rules", rules, ("R",), Needs.NOTHING),
        Action("Help", 100, "About", lambda: window.notify(about), (), Needs.NOTHING),
    )
