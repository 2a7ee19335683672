from pathlib import Path

import pytest

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.sets.families import find_families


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
