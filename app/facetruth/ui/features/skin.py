"""The skin tool's key. The tool itself is loaded when it is first used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from facetruth.ui.actions import Action, Needs

if TYPE_CHECKING:
    from facetruth.ui.panels.skin import SkinTool
    from facetruth.ui.window import Window


def install(window: Window) -> None:
    tool: SkinTool | None = None

    def toggle() -> None:
        nonlocal tool
        from facetruth.ui.panels.skin import SkinTool

        tool = tool or SkinTool(window)
        tool.toggle()

    window.commands.add(
        Action(
            "Machine",
            101,
            "Skin tool: an ellipse from a click",
            toggle,
            ("Q",),
            Needs.FRAME,
            checked=lambda: bool(tool and tool.active),
        )
    )
