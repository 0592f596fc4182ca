import os

import numpy as np

from facetruth.datasets.verification import cache


def test_the_features_used_longest_ago_go_first_and_no_other_file_does(tmp_path, monkeypatch):
    a, b = (f"{letter * 24}.npy" for letter in "ab")
    gone = [f"fisher-01/{cache.VOCABULARY}", f"fisher-01/{a}", f"fisher-02/{a}"]
    kept = [f"mine/{a}", "hog/mine.npy", f"fisher-02/{cache.VOCABULARY}", f"hog/{a}"]
    for age, name in enumerate([*kept, *gone, f"fisher-02/{b}"]):
        cache.cached(tmp_path / name, lambda: np.zeros(100))
        os.utime(tmp_path / name, (age, age))
    assert not cache.cached(tmp_path / "hog" / a, lambda: np.ones(100)).any()
    monkeypatch.setattr(cache, "MOST_BYTES", 2 * (tmp_path / "hog" / a).stat().st_size)
    cache.prune(tmp_path)
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*")}
    assert left == {*kept, f"fisher-02/{b}"} and not (tmp_path / "fisher-01").exists()
