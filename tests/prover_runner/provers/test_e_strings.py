import re
import subprocess

import numpy as np
import pytest
from support import write

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import EVERYTHING
from slicewise.prover_runner.provers.e import strings as e_strings
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.spaces.restrictions import read_strategies

SIZE, AGE = "Clauseweight(PreferGoals,2,1,1)", "FIFOWeight(ConstPrio)"
QUEUES = f"--define-heuristic='(3*{SIZE},2*{AGE})'"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    prover, path = load_prover("e"), tmp_path_factory.mktemp("lines") / "mine.txt"
    space = prover.space(EVERYTHING)
    return lambda line: read_strategies(write(path, line), [(prover, space)])


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ("-F 1 -t LPO4 -Garity", "--forward-demod-level=1 --term-ordering=LPO4 --order-precedence-generation=arity"),
        ("--condense -W SelectComplex", "--condense --literal-selection-strategy=SelectComplex"),
        ("-warity -c2", "--order-weight-generation=arity --order-constant-weight=2"),
        ("--sine --split-clauses --definitional-cnf", "--sine=Auto --split-clauses=7 --definitional-cnf=24"),
        ("--sine='GSinE(CountFormulas, , 2, , 03, 40, 1)'", "--sine=GSinE(CountFormulas,nohypos,2.0,,3,40,1.0)"),
        (f"-H'(3.{SIZE},2.{AGE})'", QUEUES),
        (f"-H '( 3 * Clauseweight(PreferGoals, 2, 1, 1.0), 2*{AGE} )'", QUEUES),
        (f"-x mine -H'mine=(3*{SIZE},2*{AGE})'", QUEUES),
        ("--auto", "--auto"),
    ],
)
def test_spellings_mean_what_they_mean_to_e(read, line, flags):
    (strategy,), notes = read(line)
    assert not notes and all(flag in strategy.name.replace("'", "").split() for flag in flags.replace("'", "").split())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"-H'(3*Mine,1*{AGE})'", "expected a heuristic"),
        (f"-H'({SIZE},1*{AGE})'", "expected a heuristic"),
        (f"-H'(1 0*{SIZE},1*{AGE})'", "expected a heuristic"),
        (f"-H'(1*{SIZE},2*{SIZE},1*{AGE})'", "one each of"),
        (f"-H'(2*{AGE},3*{SIZE})'", f"write (3*{SIZE},2*{AGE})"),
        (f"-H'mine=(1*{AGE})'", "-x mine"),
        (f"-H'(1*{AGE})' -xFIFO", "heuristic FIFO"),
        ("--sine='GSinE(CountTerms,hypos,2,,3,40,1)'", "the filter"),
        ("-tLPO4 --term-ordering=KBO6", "both LPO4 and KBO6"),
        ("--simul-paramod --supersimul-paramod", "both simul and supersimul"),
        ("queue-size=1 queue-size=2", "both 1 and 2"),
        ("--term-ordering LPO4", "'LPO4' is not an option"),
        ("--condense=", "not an option"),
        ("-Z", "not an option"),
        ("-F1 -t", "-t needs a value"),
        ("-gu", "prefer-general-demodulators is not in the search space"),
    ],
)
def test_nothing_is_dropped_or_changed_silently(read, line, message):
    with pytest.raises(InputError, match=f"line 1: .*{re.escape(message)}"):
        read(line)


def test_an_inactive_option_gets_a_note(read):
    assert "without order-weight-generation=arity" in read("-tLPO4 -warity")[1][0]
    assert "without order-weight-generation=invfreqrank" in read("-tLPO4 -winvfreqrank")[1][0]  # even the default
    assert "without paramod=simul" in read("--auto --simul-paramod")[1][0]
    assert not read("--auto")[1] and not read("--auto-schedule")[1]


def test_short_options_are_those_of_the_binary():
    manual = subprocess.run([load_prover("e").binary, "--help"], capture_output=True, text=True, timeout=10).stdout
    listed = re.findall(r"^ +-(\w)( <arg>)?\n +--([\w-]+)", manual, re.MULTILINE)
    assert {letter: name for letter, value, name in listed if value} == e_strings._SHORT_WITH_VALUE
    assert {letter: name for letter, value, name in listed if not value} == e_strings._SHORT_SWITCHES


def test_e_strategies_come_back_as_they_were():
    prover = load_prover("e")
    space = prover.space(EVERYTHING)
    for strategy in space.sample(200, np.random.default_rng(0)):
        assert space.strategy(prover.parse_strategy(strategy.name)) == strategy
