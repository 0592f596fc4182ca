"""The Go menu."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QInputDialog

from facetruth.ui.actions import Action, Needs

if TYPE_CHECKING:
    from facetruth.ui.window import Window

_SPEEDS = {"Quarter": 0.25, "Half": 0.5, "Normal": 1.0, "Double": 2.0}


def install(window: Window) -> None:
    session, playback = window.session, window.playback

    def next_needing(step: int) -> None:
        from facetruth.project.choosing import next_in_order

        assert session.outlook
        index = next_in_order(session.project, session.outlook.summary, session.wanted, step)
        if index is None:
            window.say("No other frame needs a person.")
        else:
            session.review(index)

    def ask_frame() -> None:
        total = len(session.project)
        prompt = f"Frame, from 1 to {total:,}:"
        number, given = QInputDialog.getInt(window, "Go to", prompt, session.index + 1, 1, total)
        if given:
            session.go(number - 1)

    def set_speed(speed: float) -> None:
        playing, playback.speed = playback.playing, speed
        if playing:
            playback.play(session.span)

    def going(order: int, text: str, step: int, *keys: str) -> Action:
        return Action(
            "Go", order, text, partial(session.step, step), keys, Needs.PICTURE, repeats=True
        )

    def surveyed() -> bool:
        return session.outlook is not None

    picture = Needs.PICTURE
    window.commands.add(
        going(0, "Previous frame", -1, "A", "Left"),
        going(1, "Next frame", 1, "D", "Right"),
        going(2, "Ten frames back", -10, "Shift+A", "Shift+Left"),
        going(3, "Ten frames on", 10, "Shift+D", "Shift+Right"),
        going(4, "First frame", -(2**40), "Home"),
        going(5, "Last frame", 2**40, "End"),
        Action("Go", 6, "Go to frame…", ask_frame, ("G",), picture),
        Action(
            "Go",
            100,
            "Next that needs a person",
            partial(next_needing, 1),
            ("N",),
            picture,
            surveyed,
            repeats=True,
        ),
        Action(
            "Go",
            101,
            "Previous that needs a person",
            partial(next_needing, -1),
            ("Shift+N",),
            picture,
            surveyed,
            repeats=True,
        ),
        Action(
            "Go",
            200,
            "Play",
            lambda: playback.stop() if playback.playing else playback.play(session.span),
            ("Space",),
            picture,
            lambda: session.project.media.is_sequence,
            checked=lambda: playback.playing,
        ),
        *(
            Action(
                "Go/Speed",
                201,
                name,
                partial(set_speed, speed),
                checked=partial(lambda speed: playback.speed == speed, speed),
            )
            for name, speed in _SPEEDS.items()
        ),
    )
    playback.changed.connect(window.refresh_actions)
