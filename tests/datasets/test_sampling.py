import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, hypergeom

from facetruth.datasets.crops import crop_box, cut
from facetruth.datasets.sampling import deal_folds, draw_sample, error_bound, state_bound
from facetruth.labels import Box, Face, Landmarks, Mark


@pytest.mark.parametrize(
    ("wrong", "judged", "text"),
    [
        (0, 300, "0 of 300 wrong: under 1%"),
        (0, 298, "0 of 298 wrong: under 1.1%"),
        (3, 300, "3 of 300 wrong: under 2.6%"),
        (0, 29, "0 of 29 wrong: under 9.9%"),
        (1, 10, "1 of 10 wrong: under 40%"),
        (2, 2, "2 of 2 wrong: up to 100%"),
    ],
)
def test_the_stated_bound_is_rounded_up(wrong, judged, text):
    assert state_bound(wrong, judged) == text


@given(st.integers(0, 50), st.integers(51, 2000))
def test_the_bound_is_exact(wrong, judged):
    assert binom.cdf(wrong, judged, error_bound(wrong, judged)) == pytest.approx(0.05)


@pytest.mark.parametrize("wrong", [5, 20, 100])
def test_simulated_audits_stay_under_their_bound(wrong):
    labels = [str(number) for number in range(400)]
    bad = set(range(wrong))  # errors come in runs
    found = [len(bad.intersection(draw_sample(labels, 60, seed))) for seed in range(400)]
    assert np.mean(found) == pytest.approx(60 * wrong / 400, rel=0.1)
    assert np.mean([error_bound(count, 60) >= wrong / 400 for count in found]) >= 0.95


@pytest.mark.parametrize("labels", [300, 400, 1000, 20_000])
def test_the_bound_holds_at_every_error_rate_without_replacement(labels):
    bounds = np.array([error_bound(count, 300) for count in range(301)])
    wrong = np.arange(0, labels + 1, max(labels // 300, 1))
    too_few = np.searchsorted(bounds, wrong / labels) - 1
    assert hypergeom.cdf(too_few, labels, wrong, 300).max() <= 0.05


def test_a_sample_depends_on_its_seed_alone():
    names = [str(number) for number in range(100)]
    backwards = [99 - place for place in draw_sample(names[::-1], 10, 1)]
    assert draw_sample(names, 10, 1) == backwards != draw_sample(names, 10, 2)


@given(st.lists(st.lists(st.integers(0, 70).map(str), min_size=2, max_size=3), max_size=6))
def test_folds_part_the_names_and_keep_sets_together(together):
    names = [str(number) for number in range(60)]
    folds = deal_folds(names, together, 3, 0)
    assert sorted(name for fold in folds for name in fold) == sorted(names)
    assert [len(fold) for fold in folds] == [20, 20, 20]
    assert all(sum(bool(set(fold) & set(group)) for fold in folds) <= 1 for group in together)
    assert (
        folds == deal_folds(names[::-1], together[::-1], 3, 0) != deal_folds(names, together, 3, 1)
    )


def test_a_crop_is_around_the_landmarks():
    face = Face(1, Mark(Box(0, 0, 9, 9)), None, Mark(Landmarks("two", ((20, 30), (60, 110)))))
    assert crop_box(face, 0.25) == (10, 10, 60, 120)


@given(st.integers(-30, 30), st.integers(-30, 30), st.integers(1, 30), st.integers(1, 30))
def test_a_crop_is_black_outside_the_image(x, y, width, height):
    image = np.random.default_rng(0).integers(1, 255, (12, 16, 3), np.uint8)
    padded = np.pad(image, ((60, 60), (60, 60), (0, 0)))
    expected = padded[60 + y : 60 + y + height, 60 + x : 60 + x + width]
    assert np.array_equal(cut(image, Box(x, y, width, height)), expected)
