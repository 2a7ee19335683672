import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import quick

from slicewise.optimizer.statistics.splits import folds_of, hold_out, paired_interval, permutation_test


@quick
@given(
    st.lists(st.sampled_from("abcdefgh")).filter(lambda f: len(set(f)) > 1), st.floats(0.01, 0.95), st.integers(0, 99)
)
def test_no_family_straddles_the_split_and_neither_side_is_empty(families, share, seed):
    held = hold_out(families, share, seed)
    assert 0 < held.sum() < len(families)
    assert len(set(zip(families, held, strict=True))) == len(set(families))


def test_the_share_is_met_when_families_are_small():
    assert hold_out([str(index) for index in range(200)], 0.25, 3).sum() == 50


def test_the_interval_covers_the_truth():
    rng, families = np.random.default_rng(0), [str(index // 20) for index in range(200)]
    covered = 0
    for _ in range(300):
        chance = np.repeat(rng.uniform(0.2, 1.0, 10), 20)
        low, high = paired_interval(rng.random(200) < chance, rng.random(200) < 0.5, families)
        covered += low <= 0.1 <= high
    assert covered >= 276


def test_equal_results_still_leave_doubt():
    low, high = paired_interval(np.ones(20, bool), np.ones(20, bool), list("abcdefghijklmnopqrst"))
    assert low < -0.05 and high > 0.05


def test_the_permutation_test_agrees_with_counting():
    # Of the 32 flips of five equal differences, two are as extreme.
    rows = np.array([[1, 1, 1, 1, 1, 0], [1, -1, 2, -2, 0, 0], [0.0] * 6])
    assert permutation_test(rows, 100_000, np.random.default_rng(0)) == pytest.approx([2 / 32, 1, 1], abs=0.004)


@quick
@given(st.lists(st.integers(0, 20), min_size=1), st.integers(2, 6))
def test_folds_keep_families_whole(families, count):
    folds = folds_of(np.array(families), count, np.random.default_rng(0))
    assert len(set(zip(families, folds, strict=True))) == len(set(families))
    assert len(set(folds)) == min(count, len(set(families)))
