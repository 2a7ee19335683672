"""Input on which `prove` or an exported script could give a false verdict, or none."""

import os
import resource
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BOTH_PROVERS, SLICEWISE, document, needs_vampire, quick, slicewise, trained, write

from app.delivery import aim_of
from app.proving import Prove
from optimizer.errors import InputError
from optimizer.values import Conjectures, Goal, Schedule, Slice, Status
from prover_runner.problems import ProblemReader
from prover_runner.processes import Finished
from prover_runner.provers import load_prover
from prover_runner.provers.base import Needs
from prover_runner.runner import Runner
from prover_runner.script import shell_script
from prover_runner.script_screen import SCREEN

THEOREM, FALSE_GOAL = "fof(a, axiom, p).\nfof(c, conjecture, p | q).\n", "fof(a, axiom, p).\nfof(c, conjecture, q).\n"
TWO_GOALS = "fof(a, axiom, wet => cold).\nfof(g1, conjecture, ~wet).\nfof(g2,\n  conjecture,\n  cold).\n"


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
    return Prove(campaign, aim_of(campaign), True, None, conjectures).run(path)


def script_of(folder, name, goal=Goal.ANY, **more):
    prover = load_prover(name)
    schedule = Schedule(9, (Slice(prover.space(Needs()).strategy({}), 9),))
    return write(folder / "s.sh", shell_script(prover, Needs(goal), schedule, **more))


def shell(line, *arguments, **more):
    return subprocess.run(["bash", "-c", line, "bash", *map(str, arguments)], capture_output=True, text=True, **more)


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


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "not a file"),
        ("", "holds no formula"),
        ("% fof(a, axiom, p).\n# more\n/* 50%\nfof(a, axiom, p).\n*/\n", "holds no formula"),
        ("(set-logic UF) ; (assert false)\n(check-sat)", "holds no formula"),
        ("fof(a, axiom, p).\r% a remark\rfof(b, axiom, ~p).\r", "carriage return"),
        (TWO_GOALS, "several conjectures"),
        ("fof(a, conjecture, p). fof(\nb,\nconjecture, q).", "several conjectures"),
        ("include('goal.ax').\nfof(b, conjecture, q).", "several conjectures"),
        ("include('empty.ax').", "holds no formula"),
        ("(assert-not p) (assert-not q)", "several conjectures"),
        ("fof(a, question, ?[X]: p(X)). fof('b, c', conjecture, q).", "several conjectures"),
        ("(assert false)\n(reset)\n(assert true)\n(check-sat)", "incremental"),
        ("(assert true) (check-sat) (assert false) (check-sat)", "incremental"),
    ],
)
def test_a_script_refuses_what_is_not_one_problem(tmp_path, text, cause):
    write(tmp_path / "goal.ax", "include('goal.ax').\nfof(a, conjecture, p).")
    write(tmp_path / "empty.ax", "% nothing")
    problem = tmp_path if text is None else write(tmp_path / "a.p", text)
    done = subprocess.run(["sh", script_of(tmp_path, "e"), problem], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


_WORDS = [
    ["fof", "(", name, ",", role, ",", "p('%', question, x)", ")", "."]
    for name in ("n", "'a, b'")
    for role in ("axiom", "conjecture", "question")
]
_GAPS = ["", " ", "\n", "\r\n", " % it's a conjecture\n", "/* don't\nfof(a, conjecture, p). */"]


@quick
@given(st.lists(st.sampled_from(_WORDS), max_size=4), st.randoms(use_true_random=False))
def test_a_script_and_the_reader_refuse_the_same_problems(tmp_path_factory, formulas, random):
    text = "".join(random.choice(_GAPS) + word for formula in formulas for word in formula)
    screened = subprocess.run(["awk", SCREEN], input=text, capture_output=True, text=True)
    try:
        ProblemReader().read(tmp_path_factory.getbasetemp() / "a.p", text.encode())
    except InputError as error:
        assert screened.returncode == 1 and ("conjectures" in screened.stdout) == ("conjectures" in str(error))
    else:
        assert screened.stdout == "p\n"


def test_a_script_is_not_misled_by_comments_and_names(tmp_path):
    text = "/* it's 50% */ fof(a, axiom, p(x, question, '/*')). % fof(b, conjecture, q).\nfof(c, conjecture, $true)."
    assert shell('sh "$1" "$2"', script_of(tmp_path, "e"), write(tmp_path / "a.p", text)).returncode == 0
    lenient = script_of(tmp_path, "e", several_conjectures=True)
    assert shell('sh "$1" "$2"', lenient, write(tmp_path / "b.p", TWO_GOALS)).returncode == 0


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


@pytest.mark.parametrize(("goal", "codes"), [(Goal.PROOF, [0, 1]), (Goal.MODEL, [1, 0]), (Goal.ANY, [0, 0])])
@pytest.mark.parametrize("name", BOTH_PROVERS)
def test_a_script_succeeds_only_if_the_goal_is_met(tmp_path, name, goal, codes):
    script = script_of(tmp_path, name, goal)
    assert [
        shell('sh "$1" "$2"', script, write(tmp_path / "a.p", t)).returncode for t in (THEOREM, FALSE_GOAL)
    ] == codes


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


def test_a_refutation_by_the_sat_solver_of_debians_e_counts(tmp_path):
    aborted = Finished(-6, 0.1, "*** picosat: compiled without trace support; please use picosat.trace instead\n")
    assert load_prover("e").outcome(aborted).status is Status.PROVED
    prover = write(tmp_path / "prover", f"#!/bin/sh\nprintf %s '{aborted.output}' >&2; kill -ABRT $$")
    prover.chmod(0o755)
    done = shell('PROVER=$1 sh "$2" "$3"', prover, script_of(tmp_path, "e"), write(tmp_path / "a.p", THEOREM))
    assert done.returncode == 0 and done.stdout.endswith("% SZS status Theorem\n")


def test_a_verdict_in_the_middle_of_long_output_is_kept(tmp_path):
    noise = "yes '% a failed slice' | head -c 200000; echo"
    problem = ProblemReader().read(write(tmp_path / "a.p", THEOREM))
    with Runner(load_prover("e"), 1000) as runner:
        outcome = runner.run(["sh", "-c", f"{noise}; echo '% SZS status Theorem'; {noise}"], problem, 9)
    assert (outcome.status, outcome.detail) == (Status.PROVED, "Theorem")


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
