import pytest
from support import BOTH_PROVERS, write

from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.rewriting import permuted
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover

TYPED = """tff(t, type, thing: $tType). tff(f, type, 'f f': thing > thing). tff(p, type, p: thing > $o).
tff(step, axiom, ![X: thing]: (p(X) => p('f f'(X))), file('x.p', step)). tff(bad, axiom, $false)."""


@pytest.mark.parametrize("name", BOTH_PROVERS)
@pytest.mark.parametrize(("goal", "status"), [("p('f f'(c))", Status.PROVED), ("~p(c)", Status.SATISFIABLE)])
def test_shuffling_keeps_the_answer(tmp_path, name, goal, status):
    write(tmp_path / "lib.ax", TYPED)
    text = (
        f"include('lib.ax', [t, f, p, step]). tff(c, type, c: thing). tff(a, axiom, p(c)). tff(g, conjecture, {goal})."
    )
    problem, prover = ProblemReader().read(write(tmp_path / "a.p", text)), load_prover(name)
    with Runner(prover, 1000) as runner:
        command = prover.baselines(Needs(), 10)["default"]
        assert [runner.run(command, problem.shuffled(seed), 10).status for seed in (1, 2)] == [status] * 2


def test_a_permuted_copy_differs_by_seed_and_has_the_same_features(examples, tmp_path):
    reader = ProblemReader()
    problem = reader.read(examples / "SET001+1.p")
    copies = [reader.read(permuted(problem.shuffled(seed), tmp_path).path) for seed in (1, 2, 1)]
    assert problem.digest != copies[0].digest == copies[2].digest != copies[1].digest
    assert all(
        copy.features | {"included_formulas": 0} == problem.features | {"included_formulas": 0} for copy in copies
    )
