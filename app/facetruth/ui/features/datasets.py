"""The Tools menu's entries for building a data set, and the annotators' versions on the picture."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from facetruth.files import printable
from facetruth.labels import Kind, Shape
from facetruth.ui.actions import Action, Needs
from facetruth.ui.canvas import painting
from facetruth.ui.canvas.viewport import Viewport
from facetruth.ui.late_imports import when_loaded

if TYPE_CHECKING:
    from facetruth.ui.datasets.tools import Tools
    from facetruth.ui.window import Window

_COLOURS = ("#ff5d8f", "#22d3ee", "#fde047", "#f5f5f5", "#fb7b3c", "#a3e635", "#818cf8")
"""Apart from those of the states."""


class Versions:
    """In a merged project, everyone's shapes lie under the consensus, each in a colour."""

    def __init__(self, window: Window) -> None:
        self._session, self._canvas = window.session, window.canvas
        self.wanted = True
        self.names: list[str] = []
        self.shapes: list[tuple[int, Shape]] = []
        self._session.opened.connect(self._opened)
        self._session.moved.connect(self._read)
        self._canvas.overlays.append(self._paint)

    def _opened(self) -> None:
        from facetruth.project.merged import agreement_of

        agreement = agreement_of(self._session.project)
        self.names, self.shapes = agreement["annotators"] if agreement else [], []

    def _read(self) -> None:
        from facetruth.project.merged import versions_on

        self.shapes = versions_on(self._session.project, self._session.index) if self.names else []

    def toggle(self) -> None:
        self.wanted = not self.wanted
        self._canvas.update()

    def _paint(self, painter: QPainter, view: Viewport) -> None:
        if not (self.wanted and self._canvas.show_shapes):
            return
        edited = [pair for pair in self.shapes if Kind.of(pair[1]) is self._session.kind]
        colours = {}
        for number, shape in edited or self.shapes:
            colours[number] = QColor(_COLOURS[number % len(_COLOURS)])
            painting.paint_shape(painter, view, shape, QPen(colours[number], 1.2))
        corner = QPointF(10, 14 + painter.fontMetrics().height())
        for number, colour in colours.items():
            plate = painting.paint_tag(painter, corner, printable(self.names[number]), colour, 3)
            corner.setX(plate.right() + 6)


def install(window: Window) -> None:
    session, versions = window.session, Versions(window)
    made: list[Tools] = []
    session.closed.connect(made.clear)

    def tool(use: Callable[[Tools], object]) -> Callable[[], None]:
        def run() -> None:
            from facetruth.ui.datasets.tools import Tools

            made[:] = made or [Tools(window)]
            use(made[0])

        return lambda: when_loaded(session, "datasets.tools", run)

    def is_aside() -> bool:
        return bool(session.frame and session.frame.aside)

    window.commands.add(
        Action(
            "Tools",
            100,
            "Find duplicates",
            tool(lambda tools: tools.find_duplicates()),
            enabled=lambda: session.project.media.names and len(session.project) > 1,
        ),
        Action(
            "Tools",
            101,
            "Set this image aside",
            lambda: session.edit(
                lambda project: project.set_aside([session.index], not is_aside())
            ),
            needs=Needs.FRAME,
            enabled=lambda: session.project.media.names,
            checked=is_aside,
        ),
        Action("Tools", 102, "Merge annotators…", tool(lambda tools: tools.merge())),
        Action(
            "Tools",
            103,
            "Agreement",
            tool(lambda tools: tools.show_agreement()),
            enabled=lambda: versions.names,
        ),
        Action(
            "Tools",
            104,
            "Show each annotator's version",
            versions.toggle,
            enabled=lambda: versions.names,
            checked=lambda: versions.wanted and bool(versions.names),
        ),
        Action("Tools", 105, "Audit", tool(lambda tools: tools.audit())),
        Action("Tools", 200, "Data-set summary", tool(lambda tools: tools.summarise())),
        Action(
            "Tools",
            201,
            "Summary of all the clips",
            tool(lambda tools: tools.summarise_clips()),
            enabled=lambda: window.library.clips,
        ),
        Action(
            "Tools",
            202,
            "Export folds…",
            tool(lambda tools: tools.export_folds()),
            enabled=lambda: not session.project.media.is_sequence,
        ),
        Action("Tools", 203, "Export face crops…", tool(lambda tools: tools.export_crops())),
    )
