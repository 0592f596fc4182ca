"""Fetching a file from the web, or a wheel from the user's own package index."""

import importlib.util
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from html import unescape
from http.client import HTTPException
from pathlib import Path
from typing import TypeAlias
from urllib.error import HTTPError, URLError
from urllib.parse import urljoin
from urllib.request import urlopen

from facetruth.errors import FacetruthError

Received: TypeAlias = Callable[[int], None]
"""Told the bytes received so far; may raise to cancel."""

MOST_BYTES = 64 << 20
_PLATFORM, _PYTHON = "manylinux_2_28_x86_64", "311"


class DownloadError(FacetruthError):
    """A source is out of reach, or gave the wrong thing."""


def download(url: str, target: Path, patience: float, received: Received) -> None:
    """Save a URL, giving up after `patience` seconds of silence."""
    with target.open("wb") as file:
        try:
            with urlopen(url, timeout=patience) as response:
                while chunk := response.read1(1 << 18):
                    file.write(chunk)
                    if file.tell() > MOST_BYTES:
                        raise DownloadError(f"the server sent over {MOST_BYTES >> 20} MiB")
                    received(file.tell())
        except HTTPError as error:
            error.close()
            raise DownloadError(f"the server answered {error.code} {error.reason}") from error
        except URLError as error:
            raise DownloadError(f"no connection ({error.reason})") from error
        except (TimeoutError, ConnectionError, HTTPException, ValueError) as error:
            raise DownloadError(f"the connection failed ({error})") from error


def download_wheel(
    name: str, version: str, folder: Path, patience: float, received: Received
) -> Path:
    """Save a wheel in an empty folder, without installing it.

    pip knows the user's index, proxy and certificates, so it does the work wherever it exists.
    """
    if getattr(sys, "frozen", False) or importlib.util.find_spec("pip") is None:
        _from_index(name, version, folder, patience, received)
    else:
        _with_pip(f"{name}=={version}", folder, patience, received)
    for wheel in folder.glob("*.whl"):
        return wheel
    raise DownloadError(f"the package index has no {name} {version}")


def _from_index(name: str, version: str, folder: Path, patience: float, received: Received) -> None:
    index = os.environ.get("PIP_INDEX_URL") or "https://pypi.org/simple"
    page_url, page = f"{index.rstrip('/')}/{name}/", folder / "index.html"
    download(page_url, page, patience, lambda _: received(0))
    wheel = f"{name}-{version}-cp{_PYTHON}-cp{_PYTHON}-{_PLATFORM}.whl"
    for link in re.findall(r"""href=["']([^"'#]*)""", page.read_text("utf-8", "replace")):
        if link.endswith(wheel):
            download(urljoin(page_url, unescape(link)), folder / wheel, patience, received)
            return


def _with_pip(requirement: str, folder: Path, patience: float, received: Received) -> None:
    command = [
        *(sys.executable, "-m", "pip", "download", requirement, "--dest", str(folder)),
        *("--no-deps", "--only-binary", ":all:", "--platform", _PLATFORM),
        *("--python-version", _PYTHON, "--timeout", str(patience), "--retries", "0"),
        *("--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check"),
    ]
    # With its scratch files in our folder, their size shows how far pip has come.
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
    nothing = subprocess.DEVNULL
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=nothing,
        stdout=nothing,
        stderr=nothing,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as pip:
        try:
            while pip.poll() is None:
                with suppress(OSError):  # pip moves its files as we look
                    received(max((f.stat().st_size for f in folder.rglob("*.whl")), default=0))
                time.sleep(0.05)
        finally:
            pip.kill()
    if pip.returncode:
        raise DownloadError(f"pip could not get {requirement} from the package index")
