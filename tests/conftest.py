import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["FACETRUTH_OFFLINE"] = "1"
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1] / "app")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep settings, caches and fallback projects out of the real home folder."""
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))
    return home


@pytest.fixture(scope="session")
def data():
    """The public research data: `data/` under the folder that FACETRUTH_DATA names."""
    root = os.environ.get("FACETRUTH_DATA")
    if not root or not (Path(root) / "data").is_dir():
        pytest.skip("needs the research data; set FACETRUTH_DATA")
    return Path(root) / "data"


@pytest.fixture
def run():
    """Run the `facetruth` command in this process, and give click's result."""
    from click.testing import CliRunner

    from facetruth.cli import group

    return lambda *args: CliRunner().invoke(group, list(map(str, args)), catch_exceptions=False)
