from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import quick

from optimizer.errors import InputError
from optimizer.holdout import hold_out, paired_interval
from prover_runner.families import find_families


@pytest.mark.parametrize(
    ("paths", "pattern", "families"),
    [
        (["a/SET001+1.p", "b/SET001-2.005.p", "a/SET002^1.p"], None, ["SET001", "SET001", "SET002"]),
        (
            ["relat_1__t10_relat_1.p", "t7_relat_1.p", "xboole_1__l3_xboole_1.p"],
            None,
            ["relat_1", "relat_1", "xboole_1"],
        ),
        (["x/one.p", "x/two.p", "y/one.p"], None, ["x", "x", "y"]),
        (["x/one.p", "x/two.p"], None, ["one.p", "two.p"]),
        (["x/list-1.p", "x/tree-2.p"], r"(\w+)-\d", ["list", "tree"]),
    ],
)
def test_families(paths, pattern, families):
    assert find_families([Path(path) for path in paths], pattern)[0] == families


def test_a_pattern_must_match_every_problem():
    with pytest.raises(InputError, match=r"does not match b\.p"):
        find_families([Path("a1.p"), Path("b.p")], r"\d")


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
