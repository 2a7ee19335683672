"""`prove`, and the verdicts that it shares with exported scripts."""

import os
import resource
import shutil
import subprocess

import pytest
from script_samples import FALSE_GOAL, THEOREM, TWO_GOALS, script_of, shell
from support import BOTH_PROVERS, SLICEWISE, document, needs_vampire, slicewise, trained, write

from slicewise.app.prove.launch import Asked
from slicewise.app.prove.plan import ProofPlan
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures, Goal, Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.processes.jobs import Finished
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover


def test_a_repeated_prove_loads_no_heavy_library_until_the_campaign_changes(tmp_path, monkeypatch):
    problem = write(tmp_path / "a.p", "fof(c, conjecture, p | ~p).")
    slicewise("optimize", problem, "--prover", "e", "--budget", 5, "--train-time", 0.3, "--holdout", 0, "--name", "n")

    def loaded():
        done = slicewise("prove", "n", problem, fresh=True)
        assert done.stdout.startswith("% SZS status Theorem")
        return {name for name in ("numpy", "sqlalchemy", "typer") if f" {name}\n" in done.stderr}

    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assert [loaded(), loaded()] == [{"sqlalchemy", "typer"}, set()]
    Campaign.named(Database(str(tmp_path / "store/test.db")), "n").change(name="other")
    assert "no campaign is named" in slicewise("prove", "n", problem, code=2).stderr


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A campaign `n` of E for proofs, whose problems include an axiom from the library `old`."""
    home = tmp_path_factory.mktemp("verdicts")
    write(home / "old/Axioms/door.ax", "fof(a, axiom, shut).")
    write(home / "old/Problems/a.p", "include('Axioms/door.ax').\nfof(c, conjecture, shut).")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLICEWISE_DB", str(home / "db"))
        patch.setenv("TPTP", str(home / "old"))
        return home, trained([home / "old/Problems"], "e", 5, 0.1, goal=Goal.PROOF)


def prove(campaign, path, conjectures=None):
    return ProofPlan(campaign, spec_of(campaign), True, (), conjectures).prove(path, Asked(str(path)))


PIPES = ['cat "$1" | "${@:2}" -', 'cat "$1" | "${@:2}" /dev/stdin', '"${@:2}" /dev/stdin <"$1"', '"${@:2}" <(cat "$1")']


@pytest.mark.parametrize("line", PIPES)
def test_prove_reads_a_stream_once(tmp_path, home, line, monkeypatch):
    monkeypatch.setenv("SLICEWISE_DB", str(home[0] / "db"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home[0] / "cache"))  # so that the quick way is taken too
    assert shell(line, write(tmp_path / "a.p", THEOREM), *SLICEWISE, "prove", "n").stdout.startswith(
        "% SZS status Theorem"
    )


@pytest.mark.parametrize("name", BOTH_PROVERS)
@pytest.mark.parametrize("line", PIPES)
def test_a_script_reads_a_stream_once(tmp_path, name, line):
    done = shell(line, write(tmp_path / "a.p", THEOREM), "sh", script_of(tmp_path, name))
    assert done.returncode == 0 and "SZS status Theorem" in done.stdout


def test_includes_come_from_the_problems_own_library(tmp_path, home, monkeypatch):
    write(tmp_path / "Axioms/door.ax", "fof(a, axiom, ~shut).")
    problem = write(tmp_path / "Problems/a.p", "include('Axioms/door.ax').\nfof(c, conjecture, shut). % another")
    assert prove(home[1], problem)["szs"] == "CounterSatisfiable"
    result = document("validate", "n", problem, "--db", home[0] / "db")["contenders"]["schedule"]
    assert (result["proofs"], result["models"]) == (0, 1)
    (tmp_path / "Axioms/door.ax").unlink()
    with pytest.raises(InputError, match="not found"):
        prove(home[1], problem)


def test_several_conjectures_mean_what_the_user_says(tmp_path, home):
    problem = write(tmp_path / "a.p", TWO_GOALS)
    with pytest.raises(InputError, match=r"--conjectures any if their disjunction"):
        prove(home[1], problem)
    assert prove(home[1], problem, Conjectures.ANY)["szs"] == "Theorem"
    assert prove(home[1], problem, Conjectures.ALL)["szs"] == "CounterSatisfiable"
    assert len({ProblemReader(None, meaning).read(problem).digest for meaning in Conjectures}) == 2
    with pytest.raises(InputError, match="2 conjectures or questions"):
        prove(
            home[1],
            write(tmp_path / "b.p", "fof(a, axiom, p(c)).\nfof(b, question, ?[X]: p(X)).\nfof(c, conjecture, q)."),
        )


def test_a_campaign_trains_on_joined_conjectures(tmp_path):
    write(tmp_path / "types.ax", "tff(p, type, p: $o). tff(q, type, q: $o). tff(first, conjecture, p).")
    problem = write(tmp_path / "a.p", "include('types.ax'). tff(a, axiom, p). fof(second, conjecture, q).")
    campaign = trained([problem], "e", 5, 0.1, conjectures=Conjectures.ALL)
    assert set(campaign.totals().statuses) <= {"satisfiable", "gave_up", "timeout"}
    assert prove(campaign, problem)["szs"] == "CounterSatisfiable"


def test_the_answer_to_a_question_is_printed(tmp_path, home):
    problem = write(tmp_path / "a.p", "# asked of E (\nfof(a, axiom, rides(kim)).\nfof(g, question, ?[X]: rides(X)).")
    assert "% SZS answers Tuple [[kim]" in slicewise("prove", "n", problem, "--db", home[0] / "db").stdout


def test_prove_succeeds_only_if_the_goal_is_met(tmp_path, home):
    done = slicewise("prove", "n", write(tmp_path / "a.p", FALSE_GOAL), "--db", home[0] / "db", code=1)
    assert done.stdout.startswith("% SZS status CounterSatisfiable")


@needs_vampire
@pytest.mark.parametrize(
    ("goal", "status"),
    [("? [F:\n $i > $i] : ((F @ c = d) & (F @ d = c))", Status.GAVE_UP), ("c = d", Status.SATISFIABLE)],
    ids=["a theorem that Vampire calls false", "first-order"],
)
def test_vampire_is_not_believed_on_a_model_of_a_higher_order_problem(tmp_path, goal, status):
    text = f"thf(c, type, c: $i). thf(d, type, d: $i). thf(g, conjecture, {goal})."
    prover, problem = load_prover("vampire"), ProblemReader().read(write(tmp_path / "a.p", text))
    with Runner(prover, 1000) as runner:
        assert runner.run(prover.baselines(Needs(), 9)["default"], problem, 9).status is status
    done = shell('sh "$1" "$2"', script_of(tmp_path, "vampire"), problem.path)
    assert prover.outcome(Finished(done.returncode, 0.1, done.stdout)).status is status


def long_proof(folder):
    steps = "".join(f"fof(a{n}, axiom, p{n} => p{n + 1}).\n" for n in range(300))
    return write(folder / "long.p", f"fof(a, axiom, p0).\n{steps}fof(c, conjecture, p300).")


@pytest.mark.parametrize("name", BOTH_PROVERS)
def test_a_script_names_a_full_temporary_folder(tmp_path, name):
    done = shell('trap "" XFSZ; ulimit -f 4; sh "$1" "$2"', script_of(tmp_path, name), long_proof(tmp_path))
    assert (done.returncode, done.stdout) == (2, "") and "no room in the temporary folder" in done.stderr


@needs_vampire
def test_half_a_proof_is_noticed(tmp_path):
    prover = load_prover("vampire")
    command = [*prover.baselines(Needs(), 9, proof=True)["casc"], long_proof(tmp_path)]

    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    # Python ignores the signal for a file that is too long, so writes fail as they do on a full disk.
    cut = subprocess.run(command, capture_output=True, text=True, preexec_fn=with_little_room, restore_signals=False)
    assert cut.returncode == 0 and prover.is_cut_off(cut.stdout)
    assert not prover.is_cut_off(subprocess.run(command, capture_output=True, text=True).stdout)


def test_the_cache_of_prove_survives_damage_and_follows_a_link(tmp_path, home):
    link, problem = tmp_path / "current.db", write(tmp_path / "a.p", THEOREM)
    link.symlink_to(home[0] / "db")
    slicewise("prove", "n", problem, "--db", link)
    (note,) = (tmp_path / "cache/slicewise").iterdir()
    os.truncate(note, 40)
    slicewise("prove", "n", problem, "--db", link)
    slicewise("status", "--db", tmp_path / "empty.db")
    link.unlink()
    link.symlink_to(shutil.copy(tmp_path / "empty.db", tmp_path / "other.db"))
    assert "no campaign is named" in slicewise("prove", "n", problem, "--db", link, code=2).stderr
