"""Several provers in one campaign, ids apart from columns, and the units and axioms of runs."""

from dataclasses import replace

import pytest

from slicewise.app.evidence.runs import Evidence
from slicewise.app.store import schema
from slicewise.app.store.checks import load_refusals, store_checks, store_refusals
from slicewise.app.store.creation import Draft, create
from slicewise.app.store.listing import list_runs
from slicewise.app.store.records import Check, ProblemRecord, ProverRecord, Setup
from slicewise.app.store.runs import RunLog, load_runs
from slicewise.app.store.settings import Settings
from slicewise.optimizer.runs.table import Runs
from slicewise.optimizer.values import Outcome, Status, Strategy, Trial, Unit

OF_ONE, OF_TWO = (Strategy("default", {}, prover=prover) for prover in ("one", "two"))
PROVED = Outcome(Status.PROVED, 0.5)


@pytest.fixture
def campaign(database):
    """It has two provers, and a held-out problem between two training ones."""
    problems = [ProblemRecord(number, f"p{number}", "f", number == 5, [0]) for number in (3, 5, 9)]
    provers = [ProverRecord("one"), ProverRecord("two", grid=0.1)]
    return create(database, "n", Draft("", Settings(1), Setup(["size"], 0.3), problems, Runs.of([]), provers))


def test_a_run_is_stored_by_its_problems_id_and_loaded_by_its_column(campaign):
    RunLog(campaign).append([(Trial(1, OF_ONE, 1), PROVED)])
    assert [row.problem for row in campaign.rows(schema.runs)] == [9] and load_runs(campaign).problem.tolist() == [1]
    assert list_runs(campaign, 0, 9, None, None, None)[0]["problem"] == "p9"
    assert ([record.name for record in campaign.held_out], campaign.setup.holdout) == (["p5"], 0.3)


def test_strategies_bans_and_grids_belong_to_a_prover(campaign):
    RunLog(campaign).append([(Trial(0, strategy, 1), PROVED) for strategy in (OF_ONE, OF_TWO)])
    store_checks(campaign, {OF_TWO: Check("it lies")}, 0)
    table = Evidence(campaign).table
    assert table.strategies == [OF_ONE, OF_TWO] and table.banned == {OF_TWO: "it lies"}
    assert [prover.grid for prover in campaign.provers] == [0.01, 0.1]


def test_a_pass_never_lifts_a_ban(campaign):
    RunLog(campaign).append([(Trial(0, OF_ONE, 1), PROVED)])
    for check in (Check("it lies"), Check()):
        store_checks(campaign, {OF_ONE: check}, 0)
    assert OF_ONE in Evidence(campaign).table.banned


def test_a_problem_is_scored_until_every_prover_refuses_it(campaign):
    store_refusals(campaign, "one", {1: "no"})
    assert [load_refusals(campaign, name) for name in ("one", "two")] == [{1: "no"}, {}]
    assert Evidence(campaign).table.scored.all()
    store_refusals(campaign, "two", {1: "no"})
    assert Evidence(campaign).table.scored.tolist() == [True, False]


def test_runs_keep_their_axioms_and_units_are_never_mixed(campaign):
    RunLog(campaign).append([(Trial(0, OF_ONE, 1), replace(PROVED, axioms=("a", "b c")))])
    RunLog(campaign, Unit.INSTRUCTIONS).append([(Trial(1, OF_ONE, 9e9), Outcome(Status.PROVED, 4e9))])
    listed = [(run["unit"], run["axioms"]) for run in list_runs(campaign, 0, 9, None, None, None)]
    assert listed == [("seconds", ["a", "b c"]), ("instructions", None)]
    assert [load_runs(campaign, unit=unit).seconds.tolist() for unit in Unit] == [[0.5], [4e9]]
    assert campaign.totals().prover_seconds == 0.5
