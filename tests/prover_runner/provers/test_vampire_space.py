"""Vampire's space against its own portfolios, and against builds and releases other than the one at hand."""

from pathlib import Path

import numpy as np
import pytest
from support import needs_vampire, trained, write

from slicewise.app.campaign.starters import changed_slices, find_starters
from slicewise.app.prove.launch import Asked
from slicewise.app.prove.plan import ProofPlan
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.checks import load_refusals
from slicewise.optimizer.values import Goal
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.base import EVERYTHING, Needs
from slicewise.prover_runner.provers.registry import load_prover

TRANSCRIPTS = Path(__file__).with_name("transcripts")


WITH_Z3 = (TRANSCRIPTS / "option_listing_z3.txt").read_text()  # of 5.1.0 with Z3 4.14.1, without the descriptions


LISTS = """(declare-datatypes ((Row 0)) (((end) (link (item Int) (rest Row))))) (declare-fun total (Row) Int)
(assert (forall ((n Int) (r Row)) (= (total (link n r)) (+ n (total r)))))
(assert (not (forall ((r Row)) (> (total r) 7)))) (check-sat)"""


def listing_as(folder, text):
    script = write(folder / "vampire", f"#!/bin/sh\ncat '{write(folder / 'listing', text)}'\n")
    script.chmod(0o755)
    return load_prover("vampire", str(script))


def test_the_options_of_z3_are_offered_where_the_binary_lists_them(tmp_path):
    prover = listing_as(tmp_path, WITH_Z3)
    space = prover.space(Needs(arithmetic=True))
    assert "z3" in space.options["sas"].values and {"thi", "thigen", "thitd", "sffsmt"} <= space.options.keys()
    assert "z3" not in prover.space(Needs()).options["sas"].values
    assert space.strategy(prover.parse_strategy("dis+10_1_sas=z3:thi=strong_1")).name.endswith("sas=z3:thi=strong")
    assert space.strategy({"sa": "fmb", "sas": "z3"}) is None


def test_an_option_is_written_by_the_name_that_the_release_knows(tmp_path):
    prover = listing_as(tmp_path, WITH_Z3.replace(" (-lftc)", ""))  # as in 4.8 and 4.9
    default = prover.space(Needs()).strategy({})
    assert default.name == "lrs+10_1:1_lrs_first_time_check=0:random_seed=1:stl=10d"
    assert prover.space(Needs()).strategy(prover.parse_strategy(default.name)) == default


@needs_vampire
@pytest.mark.parametrize(
    ("needs", "text"),
    [
        (Needs(datatypes=True), "ind=struct:sik=two:tac=axiom"),
        (Needs(higher_order=True), "uwa=func_ext"),
        (Needs(arithmetic=True), "sos=theory:sstl=1"),
        (Needs(), "s2agt=8:s2at=3:slsq=on"),
        (Needs(), "s2at=3:s2pl=on"),
        (Needs(), "sa=fmb:sas=cadical"),
    ],
)
def test_the_search_can_reach(needs, text):
    space, settings = load_prover("vampire").space(needs), dict(pair.split("=") for pair in text.split(":"))
    assert settings.items() <= space.strategy(settings).options.items()
    assert all(value in space.options[name].values for name, value in settings.items())


@needs_vampire
def test_the_known_unsound_combination_is_in_no_space():
    prover = load_prover("vampire")
    for needs in (EVERYTHING, Needs(higher_order=True)):
        assert prover.space(needs).strategy({"uwa": "alasca_can_abstract"}) is None
    sound = prover.space(EVERYTHING).strategy({"uwa": "alasca_main", "alasca": "on"})
    neighbours = prover.space(EVERYTHING).neighbours(sound, 300, np.random.default_rng(0))
    assert not any(prover.known_fault(found.options) for found in (sound, *neighbours))


@needs_vampire
def test_each_slice_of_the_portfolios_is_imported_unchanged_or_named(tmp_path):
    prover, problem = load_prover("vampire"), ProblemReader().read(write(tmp_path / "a.smt2", LISTS))
    needs = Needs(Goal.ANY, satisfiable=True, arithmetic=True, datatypes=True, smtlib=True)
    with Runner(prover, 1000) as runner:
        portfolios, _ = prover.portfolios(needs, [problem], 2, runner.supervisors)
    space = prover.space(needs)
    found = find_starters([], portfolios, prover, space, [0], [])
    assert [listing.name for listing in found.listings] == ["casc", "smtcomp", "induction", "casc_sat", "default"]
    named = {entry["slice"]: entry["without"] for entry in changed_slices(found.listings)}
    slices = [part for listing in found.listings[:4] for part in listing.slices]
    assert len(slices) > 100 > 5 * len(named) and any(part.known_fault for part in slices)
    for part in (part for part in slices if not part.known_fault):
        options = found.strategies[part.position].options
        lost = {name for name, value in prover.parse_strategy(part.line).items() if options.get(name) != value}
        assert lost == {setting.partition("=")[0] for setting in named.get(part.line, ())}
        assert not any(name in space.options and space.options[name].is_active(options) for name in lost)


@needs_vampire
def test_a_problem_that_needs_a_fixed_option_to_parse_is_trained_on_and_proved(tmp_path):
    text = "tff(g, conjecture, $let([a: $int, b: $int], [a, b] := [1, 2], $less(a, b)))."
    campaign = trained([write(tmp_path / "a.p", text)], "vampire", 0.3, 0.3, fix=["newcnf=on"])
    assert not load_refusals(campaign, "vampire")
    assert ProofPlan(campaign, spec_of(campaign), True).prove(tmp_path / "a.p", Asked(""))["szs"] == "Theorem"


@needs_vampire
@pytest.mark.parametrize(
    "text",
    [
        "fof(a, axiom, ![X]: (p(X) => p(f(X)))). fof(c, conjecture, p(a) => p(f(a))).",
        "cnf(a, axiom, p(f(X)) | ~p(X)). cnf(b, axiom, p(a)). cnf(c, negated_conjecture, ~p(f(a))).",
        "cnf(a, axiom, f(f(X)) = X). cnf(c, negated_conjecture, f(f(a)) != a).",
    ],
    ids=["formulas", "clauses", "unit equality"],
)
def test_casc_is_listed_at_length_although_it_solves_the_problem_at_once(tmp_path, text):
    prover, problem = load_prover("vampire"), ProblemReader().read(write(tmp_path / "a.p", text))
    with Runner(prover, 1000) as runner:
        casc = prover.portfolios(Needs(Goal.PROOF), [problem], 1, runner.supervisors)[0][0]
    assert casc.name == "casc" and len(casc.slices) > 30
