import shutil

import pytest
from services import Postgres
from support import (
    MODE_A,
    fake_prover,
    trained,
    write,
)

from slicewise.optimizer.values import Trial
from slicewise.prover_runner.execution.executors import TrialRunner
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.examples import write_examples
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.registry import load_prover


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("SLICEWISE_DB", str(tmp_path / "store" / "test.db"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("TPTP", raising=False)


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_examples(folder)
    return folder


@pytest.fixture(scope="session")
def formulas(examples, tmp_path_factory):
    """Examples on which soundness checks are quick: they are of one kind, and without their goals they are empty."""
    folder = tmp_path_factory.mktemp("formulas")
    for path in examples.glob("SYN*.p"):
        shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def small(tmp_path):
    """A finished campaign on the families x and y, with z held out."""
    for family in "xyz":
        for number in range(2):
            write(
                tmp_path / f"set/{family}/{number}.p",
                f"% a\nfof(h, axiom, q).\nfof(g, conjecture, {family}({number})).",
            )
    return trained([tmp_path / "set"], fake_prover(tmp_path, ["a", "b"]), 0.2, 0.3, holdout=0.33, eval_time=0)


@pytest.fixture
def trial_on(tmp_path):
    """Runs the stand-in prover on a problem that it proves, and that has an include."""
    write(tmp_path / "more.ax", "fof(b, axiom, q).")
    problem = ProblemReader().read(write(tmp_path / "a.p", "% a\ninclude('more.ax'). fof(a, conjecture, p)."))
    prover = load_prover(str(fake_prover(tmp_path, ["a"])))
    assert prover.key
    with Runner(prover, 1000) as runner:
        yield lambda: TrialRunner(runner, MODE_A).run(Trial(0, MODE_A, 5), problem)
