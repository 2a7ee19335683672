from pathlib import Path

import numpy as np
import pytest
from script_samples import THEOREM, script_of, shell
from support import BOTH_PROVERS, SAMPLES, needs_vampire, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Goal, Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.sets.discovery import collect, find_problems
from slicewise.prover_runner.processes.jobs import Finished
from slicewise.prover_runner.provers.base import EVERYTHING, Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.provers.vampire.portfolios import PrintedSlice, read_listing
from slicewise.prover_runner.spaces.restrictions import read_strategies

TRANSCRIPTS = Path(__file__).with_name("transcripts")


def transcript(name):
    """Recorded from Vampire 5.1.0."""
    first, _, output = (TRANSCRIPTS / f"{name}.txt").read_text().partition("\n")
    return Finished(int(first.split()[1]), 0.1, output)


@pytest.fixture
def recorded_vampire(tmp_path):
    """Lists a few of the real one's options, as another release might."""
    script = write(tmp_path / "vampire", f"#!/bin/sh\ncat '{TRANSCRIPTS}/option_listing.txt'\n")
    script.chmod(0o755)
    return load_prover("vampire", str(script))


def problem_of(folder, text):
    return ProblemReader().read(write(folder / "a.p", text))


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("theorem", Status.PROVED),
        ("contradictory_axioms", Status.PROVED),
        ("counter_satisfiable", Status.SATISFIABLE),
        ("time_limit", Status.TIMEOUT),
        ("memory_limit", Status.MEMORY),
        ("incomplete", Status.GAVE_UP),
        ("activation_limit", Status.GAVE_UP),
        ("unknown_option", Status.ERROR),
        ("type_error", Status.ERROR),
        ("portfolio_theorem", Status.PROVED),
        ("portfolio_timeout", Status.TIMEOUT),
        ("portfolio_bad_line", Status.ERROR),
    ],
)
def test_vampire_transcripts(recorded_vampire, name, status):
    assert recorded_vampire.outcome(transcript(name)).status is status


def test_a_vampire_answer_needs_exit_status_0(recorded_vampire):
    assert recorded_vampire.outcome(Finished(4, 0.1, transcript("theorem").output)).status is Status.CRASH


@pytest.mark.parametrize(
    ("output", "code", "status"),
    [
        ("# SZS status Theorem", 0, Status.PROVED),
        ("% SZS status Theorem", 0, Status.PROVED),
        ("# SZS status CounterSatisfiable", 1, Status.SATISFIABLE),
        ("%% SZS status ResourceOut", 8, Status.TIMEOUT),
        ("% (4711)SZS status Timeout for SET014^4", 1, Status.TIMEOUT),
        ("# SZS status ResourceOut", 2, Status.MEMORY),
        ("# SZS status GaveUp", 9, Status.GAVE_UP),
        ("fof('# SZS status Theorem', axiom, p).", 0, Status.ERROR),
        ("", 0, Status.ERROR),
        ("", -11, Status.CRASH),
    ],
)
def test_status_lines(output, code, status):
    assert load_prover("e").outcome(Finished(code, 0.1, output)).status is status


def test_the_space_is_fitted_to_the_binary(recorded_vampire):
    space = recorded_vampire.space(Needs())
    assert set(space.options) == {"sa", "random_seed", "s", "awr", "nwc", "sp", "av"}
    assert space.strategy(recorded_vampire.parse_strategy("dis-1011_4_avatar=false:nwc=2.0:i=99_20")).name == (
        "dis-1011_1:4_av=off:nwc=2:random_seed=1"
    )


def test_a_portfolio_is_read_from_what_it_prints(recorded_vampire):
    output = transcript("portfolio_casc").output
    listing = read_listing(output)
    assert listing.slices[0][:2] == ("ott+21_1:1_av=off:fs=off:fsr=off:lcm=predicate:sil=128000", 0.1)
    assert not {"i", "sil", "random_seed"} & recorded_vampire.parse_strategy(listing.slices[0][0]).keys()
    with_counters = "\n".join(line for line in output.splitlines() if "WARNING" not in line)
    assert read_listing(with_counters).has_counters and not listing.has_counters


def test_a_slice_as_designed_gets_its_instructions_as_time():
    printed = PrintedSlice("lrs+10_1:1_sil=8000", 0.6, 1000)
    assert printed.as_designed(4000) == ("lrs+10_1:1_lftc=0:stl=20d", 0.252)


@pytest.mark.parametrize("name", BOTH_PROVERS)
def test_the_prover_accepts_strategies_that_use_every_value(tmp_path, name):
    prover, rng = load_prover(name), np.random.default_rng(0)
    space = prover.space(EVERYTHING)
    assert len(prover.space(Needs()).options) >= {"e": 15, "vampire": 60}[name]
    unused = {(option.name, value) for option in space.options.values() for value in option.values}
    chosen, rest = [], []
    for strategy in space.sample(4000, rng):
        (chosen if unused & strategy.options.items() else rest).append(strategy)
        unused -= strategy.options.items()
    assert not unused
    strict = ["--bad_option", "hard"] if name == "vampire" else []
    problem = problem_of(tmp_path, "fof(a,axiom,p(c)). fof(c,conjecture,?[X]:p(X)).")
    with Runner(prover, 1000) as runner:
        for strategy in chosen + rest[:SAMPLES]:
            outcome = runner.run([*prover.command(strategy), *strict], problem, 5)
            assert outcome.status in (Status.PROVED, Status.GAVE_UP), (strategy, outcome)
            assert space.strategy(prover.parse_strategy(strategy.name)) == strategy


@needs_vampire
def test_theory_options_are_active_only_where_needed():
    prover = load_prover("vampire")
    assert not {"ind", "tha", "cnfonf"} & prover.space(Needs()).options.keys()
    assert {"ind", "tha"} <= prover.space(Needs(arithmetic=True)).options.keys()
    assert "cnfonf" in prover.space(Needs(higher_order=True)).options
    assert "fmb" not in prover.space(Needs(Goal.PROOF)).options["sa"].values


@needs_vampire
def test_an_lrs_strategy_carries_its_horizon_and_seed():
    prover = load_prover("vampire")
    strategy = prover.space(Needs()).strategy(prover.parse_strategy("lrs+10_1:1_sil=4000:i=107_0"))
    assert strategy.name == "lrs+10_1:1_lftc=0:random_seed=1:stl=20d"


@needs_vampire
def test_built_in_strategies_are_read_from_the_binary(examples):
    prover = load_prover("vampire")
    assert len(prover.built_in_settings(Needs())) > 1000
    problems = collect([path for path in find_problems([examples]) if path.name[:3] in ("SET", "GRP")]).problems
    with Runner(prover, 1000) as runner:
        portfolios, _ = prover.portfolios(Needs(), problems, 1.0, runner.supervisors)
    governed = [(portfolio.name, len(portfolio.problems)) for portfolio in portfolios]
    assert governed == [("casc", 30), ("casc", 30), ("default", 60), (None, 0)]
    assert portfolios[3].slices[0].settings == {"sa": "fmb"}
    assert portfolios[0].slices[0] != portfolios[1].slices[0]
    assert all(sum(part.seconds for part in portfolio.slices) >= 1 for portfolio in portfolios)


def test_a_stale_strategy_is_refused_with_its_option(tmp_path, recorded_vampire):
    space = recorded_vampire.space(Needs())
    good = write(tmp_path / "good.txt", "% mine\r\ndis+10_1_1 \r\n\r\n")
    assert [strategy.name for strategy in read_strategies(good, [(recorded_vampire, space)])[0]] == [
        "dis+10_1:1_random_seed=1"
    ]
    for line, message in (
        ("lrs+10_1_afp=4000_1", "line 2: option afp"),
        ("lrs+7_1_1", "line 2: option s does not take"),
    ):
        with pytest.raises(InputError, match=message):
            read_strategies(write(tmp_path / "bad.txt", f"dis+10_1_1\n{line}"), [(recorded_vampire, space)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('command = "eprover {problem}"\n[options.a]', "needs {options}"),
        ('command = "eprover {options} {problem}"\n[options.a]\nvalue = [1]', "options.a.value"),
        ('command = "eprover {options} {problem}"\n[options.a]\nwhen = { b = "on" }', "no earlier option"),
        ("command = \"eprover {options} {problem}\"\n[options.a]\n[results]\nproved = '\\d'", "grep -E"),
        ('command = "gone {options} {problem}"\n[options.a]', "gone not found"),
        ("command = ", "line 1|end of document"),
    ],
)
def test_bad_descriptions_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_prover(str(write(tmp_path / "a.toml", text))).space(Needs())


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
