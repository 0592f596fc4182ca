# A folder that runs without Python or a network. With Facetruth and PyInstaller installed:
#
#     pyinstaller packaging/frozen/facetruth.spec

from pathlib import Path

from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)

import facetruth
from facetruth.files import resource
from facetruth.vision import models

missing = models.fetch(retry=True)
if missing:
    reasons = "; ".join(f"{model.file}: {reason}" for model, reason in missing.items())
    raise SystemExit(f"Put the missing model files in the folder FACETRUTH_MODELS names. {reasons}")

here, package = Path(SPECPATH), Path(facetruth.__file__).parent
# Commands, window features and formats are found by name, where PyInstaller cannot see them.
modules = [
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in package.rglob("*.py")
]
modules += collect_submodules("skimage", lambda name: ".tests" not in name)  # it loads them lazily
analysis = Analysis(
    [str(here / "main.py")],
    hiddenimports=modules,
    binaries=collect_dynamic_libs("ai_edge_litert", search_patterns=["lib*.so", "*.dll", "*.dylib"]),
    datas=[
        (str(resource("")), "facetruth/resources"),
        *((str(models.find(model)), "facetruth/resources/models") for model in models.MODELS),
        *collect_data_files("cv2", includes=["data/*.xml"]),  # the Haar cascades
        *collect_data_files("skimage", includes=["**/*.pyi"]),  # the lists that it loads them by
        (str(here.parent / "facetruth.desktop"), "."),
        (str(here.parents[1] / "docs" / "install.md"), "."),
        *copy_metadata("facetruth", recursive=True),  # the libraries' licence texts
    ],
    excludes=["tkinter", "matplotlib", "pytest", "hypothesis", "mypy", "IPython"],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="facetruth")
COLLECT(program, analysis.binaries, analysis.datas, name="facetruth")
