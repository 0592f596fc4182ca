"""Errors whose message is meant for the person using the program."""

from os import PathLike


class FacetruthError(Exception):
    """A problem that the user can mend. The message names the cause; no traceback is shown."""


class InputError(FacetruthError):
    """A file that cannot be used, with the line at fault where there is one."""

    def __init__(self, path: str | PathLike[str], cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = path, cause, line

    def __str__(self) -> str:
        where = f"{self.path}" if self.line is None else f"{self.path}, line {self.line}"
        return f"{where}: {self.cause}"


def explain(error: BaseException) -> str:
    """The text to show for an error."""
    if not isinstance(error, FacetruthError | OSError):
        return f"Facetruth has a fault: {error!r}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
