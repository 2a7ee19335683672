"""A campaign whose prover is E, but gives up on all but small problems, so that only chosen axioms can help."""

import json
import subprocess

import pytest
from services import Server
from support import SLICEWISE, document, slicewise, write

import slicewise as library
from slicewise.app.store.campaigns import open_campaign
from slicewise.app.store.runs import load_axioms

SCRIPT = """[ "$(grep -c ^fof "$1")" -lt 40 ] && ! grep -q ^include "$1" || { echo "% SZS status GaveUp"; exit; }
exec eprover -s --proof-object "$1"
"""


def goal(folder, number):
    text = f"include('library.ax').\nfof(own, axiom, p{number}(c)).\nfof(g, conjecture, q{number}(c)).\n"
    return write(folder / f"t{number}_article{number % 2}.p", text)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("library")
    write(home / "set/library.ax", "".join(f"fof(a{n}, axiom, ![X]: (p{n}(X) => q{n}(X))).\n" for n in range(150)))
    for number in range(100, 124):
        goal(home / "set", number)
    write(home / "prover.sh", SCRIPT)
    description = 'languages = ["tptp"]\ncommand = "sh {here}/prover.sh {problem} {options}"\n'
    prover = write(home / "small.toml", description + '[options.mode]\nvalues = ["a", "b"]\n')
    arguments = ["--prover", prover, "--family", "none", "--fix", "axioms=8", "--goal", "proof", "--budget", 1]
    arguments += ["--db", home / "s.db", "--train-time", 4]
    return home, arguments, document("optimize", home / "set", *arguments, "--name", "n")


@pytest.fixture(autouse=True)
def _store(trained, monkeypatch, _own_environment):
    monkeypatch.setenv("SLICEWISE_DB", str(trained[0] / "s.db"))


def test_the_result_shows_the_schedule_with_cuts_and_that_for_exports(trained):
    result = trained[2]
    solved = {name: row["solved"] for name, row in result["evaluation"]["contenders"].items()}
    assert solved.items() >= {"chosen axioms": 6, "schedule": 0, "default": 0}.items()
    assert result["chosen_axioms"]["slices"][0]["cut"]["axioms"] == 8
    assert not any(part["cut"] for part in result["schedule"]["slices"]) and not result["soundness"]["banned"]
    assert "solves 6. An export cannot, and solves 0" in slicewise("status", "n").stdout


def test_only_proofs_of_training_problems_teach(trained):
    campaign = open_campaign(str(trained[0] / "s.db"), "n")
    taught = {name for *_, names in load_axioms(campaign) for name in names}
    assert taught and taught <= {"own", *(f"a{record.name[1:4]}" for record in campaign.training)}


def test_prove_cuts_a_new_problem_and_its_proof_names_the_original_files(trained):
    path = goal(trained[0] / "set", 7)
    command = [*SLICEWISE, "prove", "n", path, "--budget", "20", "--json"]
    first, repeated = (json.loads(subprocess.run(command, capture_output=True).stdout) for _ in range(2))
    for result in (first, repeated, library.prove("n", path)):
        assert sorted(result["used"]) == ["a7", "own"] and result["cut"]["axioms"] == 8
        assert f"file('{path.parent}/library.ax', a7)" in result["proof"] and f"file('{path}', own)" in result["proof"]
    assert document("prove", "n", path, "--static", code=1)["status"] == "gave_up"
    false = write(path, "include('library.ax').\nfof(g, conjecture, q7(c)).")
    assert library.prove("n", false).status == "gave_up"
    path.unlink()


def test_the_server_and_the_command_name_each_slices_axioms(trained, tmp_path):
    text = (trained[0] / "set/library.ax").read_text() + "fof(g, conjecture, q9(c))."
    printed = document("schedule", "n", "--problem", write(tmp_path / "new.p", text))["chosen_axioms"]["slices"]
    with Server("--prover", "e") as server:
        served = server.ask("/campaigns/n/schedule", "POST", content=text)["chosen_axioms"]["slices"]
        assert server.ask("/campaigns/n/insights")["axioms"][0]["problems"] == 1
    assert served[0]["axioms"] == printed[0]["axioms"] and len(served[0]["axioms"]) == 8 and "a9" in served[0]["axioms"]


def test_forbidding_cuts_turns_them_off_and_reuses_none(trained):
    home, arguments, _ = trained
    result = document("optimize", home / "set", *arguments, "--forbid", "axioms", "--train-time", 0.3, "--eval-time", 0)
    assert result["chosen_axioms"] is None and "proved" not in result["statuses"]
    assert not any(strategy.cut for strategy in open_campaign(str(home / "s.db"), result["name"]).strategies())
