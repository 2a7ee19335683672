"""Controls, re-checks of lone answers, and portfolios without their unsound slices."""

import json
import subprocess

from support import needs_vampire, trained, write

from slicewise.app.campaign.report import details
from slicewise.app.cli.display import evaluation_lines
from slicewise.app.evaluation.validate import validate
from slicewise.app.evidence import checks as checking
from slicewise.app.prove.launch import Asked
from slicewise.app.prove.plan import ProofPlan
from slicewise.app.schedules.cache import static_schedule
from slicewise.app.schedules.export import Export
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.records import Check
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.values import Goal, Status
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.provers.vampire import options as vampire_options
from slicewise.prover_runner.provers.vampire.portfolios import distinguishing_settings

_STAND_IN = r"""
# Each mode proves the goals that name it, and contradictory hypotheses. `broken` also refutes any axiom on magnitudes.
mode=${1#--mode=}
if grep -q -e "for_$mode" -e for_all -e '$false' "$2" || { [ "$mode" = broken ] && grep -q magnitude "$2"; }
then echo "% SZS status Theorem"
else echo "% SZS status GaveUp"
fi
"""


_KINDS = {
    "easy": "fof(a, axiom, p). fof(g, conjecture, for_all(cN)).",
    "hard": "fof(a, axiom, p). fof(g, conjecture, for_keen(cN)).",
    "vacuous": "fof(a, hypothesis, $false). fof(g, conjecture, q(cN)).",
    "false": "fof(a, axiom, magnitude(cN)). fof(g, conjecture, q(cN)).",
}


def stand_in_problems(folder, *kinds):
    for kind in kinds:
        for number in range(12):
            write(folder / f"set/{kind}{number}.p", _KINDS[kind].replace("cN", f"c{number}"))
    return folder / "set"


def stand_in(folder, modes):
    write(folder / "prover.sh", _STAND_IN)
    text = f'command = "sh {{here}}/prover.sh {{options}} {{problem}}"\n[options.mode]\nvalues = {json.dumps(modes)}\n'
    return write(folder / "prover.toml", text)


def stand_in_campaign(folder, modes):
    campaign = trained([stand_in_problems(folder, *_KINDS)], stand_in(folder, modes), 0.5, 2, holdout=0.25)
    return details(campaign), [record.name for record in campaign.problems if record.held_out]


def test_a_strategy_that_is_unsound_on_one_kind_of_input_is_banned(tmp_path):
    result, held_out = stand_in_campaign(tmp_path, ["plain", "keen", "broken"])
    (ban,) = result["soundness"]["banned"]
    assert ban["strategy"] == "mode=broken" and "refutes the axioms of false" in ban["reason"]
    assert "mode=keen" in {part["strategy"] for part in result["schedule"]["slices"]}
    ours, default = (result["evaluation"]["contenders"][name] for name in ("schedule", "default"))
    assert ours["solved"] == sum(not name.startswith("false") for name in held_out) < len(held_out)
    assert sorted(ours["unconfirmed"]) == sorted(name for name in held_out if name.startswith("hard")) != []
    assert default["unconfirmed"] == []


def test_an_unsound_default_mode_is_neither_delivered_nor_evaluated(tmp_path):
    result, _ = stand_in_campaign(tmp_path, ["broken", "plain", "keen"])
    assert "mode=broken" not in {part["strategy"] for part in result["schedule"]["slices"]}
    assert "default" not in result["evaluation"]["contenders"]
    assert "  default is unsound, and did not run." in evaluation_lines(result["evaluation"])


def test_a_default_mode_does_not_confirm_itself_through_the_schedule(tmp_path):
    stand_in_problems(tmp_path, "easy")
    lies = stand_in_problems(tmp_path / "unseen", "false")
    campaign = trained([tmp_path / "set"], stand_in(tmp_path, ["broken", "plain"]), 0.5, 0.2)
    result = validate(campaign, Watcher(), (lies,))["contenders"]
    assert [len(result[name]["unconfirmed"]) for name in ("schedule", "default")] == [12, 12]


def test_a_schedule_that_had_no_controls_gets_them_when_the_files_are_back(tmp_path, monkeypatch):
    problems = stand_in_problems(tmp_path, "easy", "false")
    with monkeypatch.context() as patch:  # as a release without controls trained it
        patch.setattr(checking.SoundnessChecker, "_check", lambda *_: (Check(), 0.0))
        campaign = trained([problems], stand_in(tmp_path, ["broken", "plain"]), 0.5, 0.5)
    with campaign.database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM soundness_checks")
    problems.rename(tmp_path / "away")
    unchecked = static_schedule(campaign, spec_of(campaign, 0.3))
    assert not unchecked.checked and "mode=broken" in {found.name for found in unchecked.schedule.strategies}
    (tmp_path / "away").rename(problems)
    for budget in (0.3, 0.5):  # the second was stored before the ban
        built = static_schedule(campaign, spec_of(campaign, budget))
        assert built.checked and {found.name for found in built.schedule.strategies} == {"mode=plain"}


def test_a_slice_is_skipped_by_the_setting_that_fewest_others_have():
    unsound = ["dis+10_1:2_av=off:sos=on:uwa=all", "lrs+10_1:2_sos=on:uwa=all"]
    assert distinguishing_settings(unsound, ["dis+10_1:3_av=off", "lrs+10_1:1_sos=on"]) == ["uwa=all"]


_FALSE_GOAL = """(declare-fun magnitude (Int) Int) (declare-const k Int)
(assert (forall ((m Int) (b Int)) (= (<= (magnitude m) b) (and (<= (- b) m) (<= m b)))))
(assert (not (= (magnitude k) (+ k {})))) (check-sat)"""


@needs_vampire
def test_controls_find_the_unsound_slice_of_casc_with_no_block_list_and_no_bundled_problem(tmp_path, monkeypatch):
    monkeypatch.setattr(vampire_options, "KNOWN_UNSOUND", {})
    monkeypatch.setattr(checking, "find_fault", lambda *_: (None, 0.0))
    files = [write(tmp_path / f"set/{number}.smt2", _FALSE_GOAL.format(number)) for number in range(4)]
    campaign = trained([tmp_path / "set"], "vampire", 0.6, 0.1, holdout=0.25, goal=Goal.PROOF)
    result, prover = details(campaign), load_prover("vampire")
    assert all("uwa=alasca_" in ban["strategy"] for ban in result["soundness"]["banned"])
    assert any("uwa=alasca_can_abstract" in entry["slice"] for entry in result["evaluation"]["left_out"])
    assert not any(contender["solved"] for contender in result["evaluation"]["contenders"].values())

    schedule = static_schedule(campaign).schedule
    assert schedule.portfolio is None and not any("alasca_can" in found.name for found in schedule.strategies)
    assert ProofPlan(campaign, spec_of(campaign), True).prove(files[0], Asked(""))["status"] is Status.TIMEOUT
    script = write(tmp_path / "s.sh", Export.of(campaign, schedule).text("sh"))
    assert subprocess.run(["sh", script, files[0]], capture_output=True).returncode == 1
    unchecked = prover.baselines(Needs(), 5)["casc"]
    assert b"SZS status Unsatisfiable" in subprocess.run([*unchecked, files[0]], capture_output=True).stdout


@needs_vampire
def test_a_sound_slice_that_is_skipped_with_the_unsound_ones_is_named():
    skip_reason = load_prover("vampire").skip_reason
    assert skip_reason("ott+21_1:2_alasca=on:uwa=alasca_main", ()) == "uwa=alasca_main"
    assert [skip_reason("dis+10_1:2_av=off", skipped) for skipped in ((), ["av=off"])] == [None, "av=off"]


@needs_vampire
def test_casc_skips_what_is_known_to_be_unsound_whatever_the_campaign_trained_on(tmp_path):
    problem = write(tmp_path / "a.smt2", _FALSE_GOAL.format(0))
    done = subprocess.run([*load_prover("vampire").baselines(Needs(), 1.5)["casc"], problem], capture_output=True)
    assert done.returncode == 1 and b"SZS status Timeout" in done.stdout
