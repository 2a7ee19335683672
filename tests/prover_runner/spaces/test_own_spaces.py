import ConfigSpace as cs
import numpy as np
import pytest
from support import document, needs_vampire, slicewise, write

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.spaces.reader import read_space
from slicewise.prover_runner.spaces.restrictions import restricted_space

SAMPLER = """# a comment
> sa ~cat discount:1,otter:1
> $wide ~cat yes:1,no:1
$wide=yes > awr ~u2r -2;2;:
sa=otter > avatar ~set off
sa!=otter > av ~cat on:3,off:1
> nwc ~uf 1,4
> nm ~sgd 0.3,2
> pptf ~set stolen
"""


def explored(path, prover):
    space = restricted_space(prover, Needs(), (), (), read_space(path, prover)[0])
    rng = np.random.default_rng(0)
    sampled = space.sample(60, rng)
    return [strategy.options for found in sampled for strategy in (found, *space.neighbours(found, 3, rng))]


def e_space():
    space = cs.ConfigurationSpace(
        {"term-ordering": ["KBO6", "LPO4"], "condense": [False, True], "definitional-cnf": (8, 40)}
    )
    space.add(cs.EqualsCondition(space["definitional-cnf"], space["condense"], True))
    parts = (
        cs.ForbiddenEqualsClause(space[name], value) for name, value in (("term-ordering", "LPO4"), ("condense", True))
    )
    space.add(cs.ForbiddenAndConjunction(*parts))
    return space


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_a_configspace_file_bounds_the_search(tmp_path, suffix):
    getattr(e_space(), f"to_{suffix}")(path := tmp_path / f"space.{suffix}")
    found = explored(write(tmp_path / f"É.{suffix.upper()}", b"\xef\xbb\xbf" + path.read_bytes()), load_prover("e"))
    assert {(o["term-ordering"], o["condense"]) for o in found} == {("KBO6", "off"), ("KBO6", "on"), ("LPO4", "off")}
    assert len({o["definitional-cnf"] for o in found if o["condense"] == "on"}) > 3
    assert len({o["definitional-cnf"] for o in found if o["condense"] == "off"}) == 1 == len({o["sine"] for o in found})


def test_a_campaign_keeps_its_space_when_the_file_is_gone(tmp_path, examples):
    e_space().to_json(path := tmp_path / "space.json")
    arguments = ["--prover", "e", "--budget", 0.2, "--train-time", 1, "--holdout", 0, "--space", path, "--name", "n"]
    slicewise("optimize", *sorted(examples.glob("SET*.p"))[:10], *arguments)
    path.unlink()
    assert "error" not in document("resume", "n", "--train-time", 1)["statuses"]
    strategies = Campaign.named(Database(str(tmp_path / "store/test.db")), "n").strategies()
    assert len({strategy.options["literal-selection-strategy"] for strategy in strategies}) == 1 < len(strategies)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "[1", "not a ConfigSpace file"),
        ("a.yaml", "hyperparameters: [{type: categorical, name: output-file, choices: [x]}]", "not a search option"),
        ("a.yaml", "hyperparameters: [{type: categorical, name: term-ordering, choices: [x]}]", "does not take 'x'"),
        ("a.smp", "\n> sa ~cat", "line 2"),
        ("a.pcs", "", "expected ConfigSpace's"),
    ],
)
def test_a_bad_space_is_explained(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_space(write(tmp_path / name, content), load_prover("e"))


@needs_vampire
def test_a_sampler_bounds_the_search(tmp_path):
    path, prover = write(tmp_path / "mine.smp", SAMPLER.replace("\n", "\r\n")), load_prover("vampire")
    found = explored(path, prover)
    assert {(o["sa"], o["av"]) for o in found} == {("otter", "off"), ("discount", "on"), ("discount", "off")}
    assert {"1:4", "1:1", "4:1"} <= {o["awr"] for o in found} and all(1 <= float(o["nwc"]) <= 4 for o in found)
    assert not any("pptf" in o for o in found) and read_space(path, prover)[1][0].endswith(": pptf")


def between(child, parent, low, high):
    return cs.AndConjunction(cs.GreaterThanCondition(child, parent, low), cs.LessThanCondition(child, parent, high))


def offered(tmp_path, space):
    """The options of 1,000 strategies that are drawn from the space, and the notes from reading it."""
    space.to_json(path := tmp_path / "space.json")
    document, notes = read_space(path, prover := load_prover("e"))
    drawn = restricted_space(prover, Needs(), (), (), document).sample(1000, np.random.default_rng(0))
    return [strategy.options for strategy in drawn], notes


@pytest.mark.parametrize(
    ("parent", "bounds", "condition", "values"),
    [
        ("definitional-cnf", (2, 900), lambda *pair: cs.EqualsCondition(*pair, 7), {"7"}),
        ("definitional-cnf", (2, 900), lambda *pair: cs.InCondition(*pair, [5, 6, 31]), {"5", "6", "31"}),
        ("definitional-cnf", (2, 900), lambda *pair: between(*pair, 6, 8), {"7"}),
        ("definitional-cnf", (2, 900), lambda *pair: cs.LessThanCondition(*pair, 3), {"2"}),
        ("conjecture-factor", (0.1, 0.9), lambda *pair: cs.EqualsCondition(*pair, 0.123456), {"0.123456"}),
        ("conjecture-factor", (0.1, 0.9), lambda *pair: between(*pair, 0.11, 0.112), {"0.111"}),
    ],
)
def test_a_range_keeps_the_values_that_a_condition_needs(tmp_path, parent, bounds, condition, values):
    space = cs.ConfigurationSpace({parent: bounds, "strong-rw-inst": [False, True]})
    space.add(condition(space["strong-rw-inst"], space[parent]))
    found, notes = offered(tmp_path, space)
    assert {o[parent] for o in found if o["strong-rw-inst"] == "on"} == values and not notes


def test_a_range_keeps_a_value_between_forbidden_parts(tmp_path):
    space = cs.ConfigurationSpace({"definitional-cnf": (2, 900), "condense": [False, True]})
    for clause, value in ((cs.ForbiddenLessThanClause, 11), (cs.ForbiddenGreaterThanClause, 11)):
        condensing = cs.ForbiddenEqualsClause(space["condense"], True)
        space.add(cs.ForbiddenAndConjunction(condensing, clause(space["definitional-cnf"], value)))
    assert {o["definitional-cnf"] for o in offered(tmp_path, space)[0] if o["condense"] == "on"} == {"11"}


def test_options_that_can_never_be_active_are_named(tmp_path):
    switches = {name: [False, True] for name in ("condense", "presat-simplify", "strong-rw-inst", "split-aggressive")}
    space = cs.ConfigurationSpace({"definitional-cnf": (2, 900), **switches})
    number = space["definitional-cnf"]
    space.add(between(space["condense"], number, 6, 7), cs.EqualsCondition(space["presat-simplify"], number, 9))
    space.add(cs.ForbiddenEqualsClause(number, 9), cs.EqualsCondition(space["strong-rw-inst"], number, 8))
    (note,) = offered(tmp_path, space)[1]
    # E's own space has split-aggressive only where clauses are split.
    assert set(note.rpartition(": ")[2].split(", ")) == {"condense", "presat-simplify", "split-aggressive"}
