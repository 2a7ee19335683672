import pytest
from support import BOTH_PROVERS, needs_vampire, write

from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.soundness.cross_check import CrossChecker

_CHAIN = "fof(a, axiom, p(c)). fof(idle, axiom, r(d)). fof(b, axiom, ![X]: (p(X) => q(X))). fof(g, conjecture, {})."


_SMT_CHAIN = """(declare-const p Bool) (declare-const q Bool) (declare-const r Bool)
(assert (! p :named first)) (assert r) (assert ; a remark
  (=> p q)) (assert (not q)) (check-sat)"""


def default_call(prover):
    return Call(prover.name, *(prover.baselines(Needs(), 9, proof)["default"] for proof in (False, True)))


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("e", "a.p", _CHAIN.format("q(c)")),
        pytest.param("vampire", "a.p", _CHAIN.format("q(c)"), marks=needs_vampire),
        pytest.param("vampire", "a.smt2", _SMT_CHAIN, marks=needs_vampire),
        ("z3", "a.smt2", _SMT_CHAIN),
        ("cvc5", "a.smt2", _SMT_CHAIN.replace("(! p :named first)", "p")),
    ],
)
def test_a_proof_is_confirmed_from_the_axioms_that_it_used(tmp_path, name, file, text):
    prover, problem = load_prover(name), ProblemReader().read(write(tmp_path / file, text))
    suspect = witness = default_call(prover)
    with Runners([prover], 1000) as runners:
        finding = CrossChecker(runners).recheck(suspect, problem, Status.PROVED, [witness], (9, 9))
        assert (finding.confirmed, finding.premises) == (True, 2)
        assert CrossChecker(runners).control(suspect, problem, [witness], (9, 9)) is None


@pytest.mark.parametrize("name", BOTH_PROVERS)
def test_contradictory_hypotheses_are_confirmed_and_a_false_proof_is_disproved(tmp_path, name):
    prover, read = load_prover(name), ProblemReader().read
    vacuous = read(write(tmp_path / "a.p", "fof(h, hypothesis, ~q(c)). " + _CHAIN.format("s")))
    false = read(write(tmp_path / "b.p", _CHAIN.format("q(d)")))
    suspect = witness = default_call(prover)
    with Runners([prover], 1000) as runners:
        assert CrossChecker(runners).control(suspect, vacuous, [witness], (9, 9)).confirmed
        liar = Call(name, *[["sh", "-c", "echo '% SZS status Theorem'"]] * 2)
        assert CrossChecker(runners).recheck(liar, false, Status.PROVED, [witness] * 2, (9, 9)).disproved
        assert (
            not CrossChecker(runners).recheck(liar, false, Status.PROVED, [witness], (9, 9)).disproved
        )  # one against one
