"""Runs the `facetruth` commands and the Python examples of a page of the manual."""

import re
import shlex
from contextlib import chdir
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from facetruth.cli import group

ROOT = Path(__file__).parents[2]


def blocks(page):
    """The language and text of each fenced block, in order."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def commands(text):
    lines = (line.strip().removeprefix("$ ") for line in text.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("facetruth")]


def run_page(page, folder, variables=None):
    """In a folder that holds the files which the page names. Gives what each command printed.

    Python examples share their names. A command that opens the window stops just short of that.
    """
    printed, names = [], {"__name__": "example"}
    with chdir(folder), mock.patch("facetruth.ui.app.run", return_value=0):
        for language, text in blocks(page):
            if language == "python":
                exec(compile(text, page, "exec"), names)
            for name, value in (variables or {}).items():
                text = text.replace(name, value)
            for arguments in commands(text) if language in ("sh", "bash", "console") else ():
                result = CliRunner().invoke(group, arguments, catch_exceptions=False)
                assert result.exit_code == 0, f"facetruth {shlex.join(arguments)}\n{result.output}"
                printed.append(result.output)
    return printed
