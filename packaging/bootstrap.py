"""Sets up the system libraries and a private environment, once, for run.py and test.py."""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def present(library: str) -> bool:
    if library == "font":
        return any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]"))
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_packages(programs: tuple[str, ...]) -> list[str]:
    from importlib.util import find_spec

    lines = (ROOT / "resources" / "system-packages.txt").read_text().splitlines()
    missing = [package for package, library in map(str.split, lines) if not present(library)]
    missing += [program for program in programs if not shutil.which(program)]
    return missing if find_spec("ensurepip") or PYTHON.exists() else [*missing, "python3-venv"]


def install_packages(packages: list[str]) -> bool:
    """Only where that needs no password."""
    if not shutil.which("apt-get"):
        return False
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if sudo and (
        not shutil.which("sudo") or subprocess.call([*sudo, "true"], stderr=subprocess.DEVNULL)
    ):
        return False
    print("Installing", *packages, flush=True)
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.call([*apt, "update"])
    install = [*apt, "install", "-y", "--no-install-recommends", *packages]
    return subprocess.call(install, stdout=subprocess.DEVNULL) == 0


def prepare(extras: str = "", programs: tuple[str, ...] = ()) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything checks
        sys.exit(f"Facetruth needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    missing = missing_packages(programs) if sys.platform == "linux" else []
    if missing and not install_packages(missing):
        print(
            "System packages are missing. Install them, or your system's own, with:",
            file=sys.stderr,
        )
        print("sudo apt-get install -y", *missing, file=sys.stderr)
        if "python3-venv" in missing:
            sys.exit(1)
    constraints = ROOT / "packaging" / "constraints.txt"
    wanted = (ROOT / "pyproject.toml").read_bytes() + constraints.read_bytes() + bytes(ROOT)
    stamp = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    installed = set(stamp.read_text().split(",")) if stamp.exists() and PYTHON.exists() else None
    if installed is not None and set(extras.split(",")) <= {"", *installed}:
        return
    print(f"Setting up {VENV}. This happens once and takes about a minute.", flush=True)
    target = f".[{extras}]" if extras else "."
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "packaging/constraints.txt"]
    made = PYTHON.exists() or subprocess.call([sys.executable, "-m", "venv", VENV]) == 0
    if not made or subprocess.call([*pip, "--editable", target], cwd=ROOT):
        sys.exit("The setup failed; see the message above.")
    stamp.write_text(",".join([extras, *(installed or ())]))


def hand_over(*arguments: str) -> None:
    """Become the environment's Python, so that Ctrl+C and the exit status are its own."""
    if os.name == "nt":
        sys.exit(subprocess.call([PYTHON, *arguments]))
    os.execv(PYTHON, [str(PYTHON), *arguments])


if __name__ == "__main__":
    prepare("test,lint", ("ffmpeg",))
