"""The adapters for z3 and cvc5, with the real solvers."""

import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from script_samples import script_of
from support import SAMPLES, needs_vampire, quick, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.calibration import calibrate
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.languages.smtlib.commands import read_query
from slicewise.prover_runner.problems.languages.smtlib.shuffling import shuffled_query
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.untrusted import UnsafeError, screen
from slicewise.prover_runner.provers.base import EVERYTHING, Needs
from slicewise.prover_runner.provers.output import premises_in
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.soundness.canaries import find_fault, try_prover

SOLVERS = ["z3", "cvc5"]
CONTRADICTION = "(set-logic ALL)(declare-const a Int)(assert (< a 0))(assert (< 0 a))"


@pytest.fixture(scope="module", params=SOLVERS)
def runner(request):
    with Runner(load_prover(request.param), 1000) as runner:
        yield runner


def run(runner, folder, text, seed=0):
    problem = ProblemReader().read(write(folder / "a.smt2", text)).shuffled(seed)
    return runner.run(runner.prover.baselines(Needs(), 9)["default"], problem, 9)


def test_sampled_and_starting_strategies_are_accepted_and_can_be_read_back(runner, tmp_path):
    prover, space = runner.prover, runner.prover.space(EVERYTHING)
    assert len(prover.space(Needs(quantifiers=False)).options) >= 40
    problem = ProblemReader().read(write(tmp_path / "a.smt2", CONTRADICTION + "(check-sat)"))
    starting = [space.strategy(settings) for settings in prover.built_in_settings(EVERYTHING)]
    assert all(
        s.options.items() >= own.items() for s, own in zip(starting, prover.built_in_settings(EVERYTHING), strict=True)
    )
    for number, strategy in enumerate([*starting, *space.sample(SAMPLES, np.random.default_rng(0))]):
        assert space.strategy(prover.parse_strategy(strategy.name)) == strategy
        assert runner.run(prover.command(strategy, proof=number % 2), problem, 9).status is Status.PROVED, strategy


def test_every_value_is_accepted(runner, tmp_path):
    space = runner.prover.space(EVERYTHING)
    problem = ProblemReader().read(write(tmp_path / "a.smt2", CONTRADICTION + "(check-sat)"))
    for place in range(1, max(len(option.values) for option in space.options.values())):
        strategy = space.strategy(
            {name: option.values[place % len(option.values)] for name, option in space.options.items()}
        )
        assert runner.run(runner.prover.command(strategy), problem, 9).status is not Status.ERROR, strategy


def test_the_default_passes_the_canaries_and_can_be_timed(runner):
    assert find_fault(runner, runner.prover.space(EVERYTHING).strategy({}), EVERYTHING)[0] is None
    assert 0 < calibrate(runner) < 10


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (CONTRADICTION, Status.PROVED),
        (CONTRADICTION + "(push 1)(assert true)(check-sat)(pop 1)", Status.PROVED),
        (CONTRADICTION + "(check-sat)(get-model)(get-info :reason-unknown)", Status.PROVED),
        (CONTRADICTION.replace("ALL", "ALL_SUPPORTED") + "(check-sat)", Status.PROVED),
        ('(set-option :print-success true)(assert true)(echo "unsat")(check-sat)(echo "unsat")', Status.SATISFIABLE),
        ("(declare-const a Int)(assert (< a 0))(assert (< b a))(check-sat)", Status.ERROR),
        ("(declare-const a Int)(assert (< a 0))(assert-claim (< 0 a))(check-sat)", Status.ERROR),
    ],
)
def test_only_an_answer_to_the_whole_problem_counts(runner, tmp_path, text, status):
    assert run(runner, tmp_path, text).status is status


@pytest.mark.parametrize("name", SOLVERS)
def test_a_script_answers_as_a_solver_does(tmp_path, name):
    script = script_of(tmp_path, name)

    def reply(text):
        done = subprocess.run(["sh", script, "-"], input=text, capture_output=True, text=True)
        return done.stdout.replace("(", " ").replace(")", " ").split(), done.returncode

    named = (
        "(set-option :produce-unsat-cores true)(set-logic ALL)(assert (! false :named no))(check-sat)(get-unsat-core)"
    )
    assert reply(named) == (["unsat", "no"], 0)
    assert reply("(set-logic ALL_SUPPORTED)(assert true)(check-sat)") == (["sat"], 0)
    assert reply("(set-logic ALL)(assert true)(assert undeclared)(check-sat)") == (["unknown"], 1)
    assert reply("(set-logic ALL)\n(push 1)\n(assert false)\n(check-sat)\n(pop 1)\n") == (["unsat"], 0)
    assert reply("(set-logic ALL)\n(push 1)\n(assert false)\n(pop 1)\n(check-sat)\n")[0] != ["unsat"]
    assert reply('(assert true)(echo\n"unsat")(check-sat)') == reply("fof(a, conjecture, p).") == ([], 2)


@pytest.mark.parametrize("name", [*SOLVERS, pytest.param("vampire", marks=needs_vampire)])
def test_a_core_has_every_name_that_was_needed(tmp_path, name):
    text = """(set-logic ALL)(declare-const p Bool)(declare-const q Bool)(declare-const r Bool)
    (assert (! r :named idle))
    (assert (! p :named error))(assert (! (=> p q) :named |it's|))(assert (! (not q) :named unknown))(check-sat)"""
    prover, problem = load_prover(name), ProblemReader().read(write(tmp_path / "a.smt2", text))
    with Runner(prover, 1000) as runner:
        output = runner.finish(prover.baselines(Needs(), 9, proof=True)["default"], problem, 9).output
    assert sorted(premises_in(output, problem)) == ["error", "it's", "unknown"]


def test_a_solver_is_not_given_tptp(runner, tmp_path):
    outcome = run(runner, tmp_path, "fof(a, conjecture, p).")
    assert outcome.status is Status.ERROR and "does not read TPTP" in outcome.detail


def test_an_assertion_stays_before_the_uses_of_its_name(runner, tmp_path):
    text = "(set-logic ALL)(declare-const p Bool)(assert (! p :named h))(assert true)(assert (not h))(check-sat)"
    assert {run(runner, tmp_path, text, seed).status for seed in (1, 2, 3)} == {Status.PROVED}


@quick
@given(st.integers(8, 30), st.integers(1, 1000))
def test_shuffling_only_reorders_the_assertions(count, seed):
    query = read_query(b"".join(b"(declare-const p%d Bool)(assert p%d)" % (n, n) for n in range(count)))
    commands = shuffled_query(query, seed).commands
    assert sorted(commands) == sorted(query.commands) and commands[:count] == query.commands[::2]
    assert commands[count:] != query.commands[1::2]


def described(folder, command, more=""):
    text = f'command = "{command} {{options}} {{problem}}"\n{more}\n[options.seed]\nvalues = [0, 1]\n'
    prover = load_prover(str(write(folder / "own.toml", text + 'flag = "smt.random_seed={value}"\n')))
    return Runner(prover, 1000), prover.space(Needs()).strategy({})


def test_a_described_solver_is_checked_in_the_language_that_it_reads(tmp_path):
    for more in ('languages = ["smtlib"]', '[results]\nproved = "^unsat"\nsatisfiable = "^sat"\ngave_up = "^unknown"'):
        runner, plain = described(tmp_path, "z3", more)
        with runner:
            assert try_prover(runner, plain).languages == ("SMT-LIB",)


def test_a_described_solver_whose_answers_cannot_be_read_is_refused(tmp_path):
    runner, plain = described(tmp_path, "z3")
    with runner, pytest.raises(InputError, match=r"cannot be checked.*in SMT-LIB, exit 0: unsat"):
        try_prover(runner, plain)


def test_a_solver_that_ignores_integrality_fails_a_canary(tmp_path):
    write(tmp_path / "reals.sh", 'sed s/Int/Real/ "$2" | z3 -in')
    runner, plain = described(tmp_path, "sh {here}/reals.sh", 'languages = ["smtlib"]')
    with runner:
        assert "integers.smt2" in find_fault(runner, plain, EVERYTHING)[0]


@pytest.mark.parametrize(
    "text",
    [
        '(include "other.smt2")',
        "(set-option :trace true)",
        "(set-option :smt.arith.dump_lemmas true)",
        "(assert |a\\|)",
    ],
)
def test_an_upload_may_not_make_a_solver_touch_files(text):
    screen(b"(set-option :smt.mbqi false)(set-option :produce-models true)(assert true)(check-sat)")
    with pytest.raises(UnsafeError):
        screen(f"{text}(assert true)(check-sat)".encode())
