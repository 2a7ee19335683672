"""An adapter through which the evaluation runs an exported script as if it were a prover."""

from collections.abc import Collection
from pathlib import Path

from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import ANSWERS, Outcome, Status, Strategy
from slicewise.prover_runner.processes.jobs import Finished
from slicewise.prover_runner.provers.base import Needs, Prover


class Script(Prover):
    """Runs scripts whose slices are of these `provers`. A strategy's name is the path of a script."""

    name = "an exported script"

    def __init__(self, provers: Collection[Prover]) -> None:
        super().__init__("sh")
        self._provers = provers
        self.answers = [answer for prover in provers for answer in prover.answers]
        self.languages = tuple({language for prover in provers for language in prover.languages})

    @classmethod
    def strategy(cls, path: Path) -> Strategy:
        return Strategy(str(path), {}, prover=cls.name)

    def space(self, needs: Needs) -> Space:
        return Space([], str, prover=self.name)

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        return [self.binary, strategy.name, *["--no-proof"] * (not proof), "--prover-status"]

    def failure_status(self, finished: Finished) -> Status | None:
        return None

    def outcome(self, finished: Finished) -> Outcome:
        """The output is that of one slice, so the prover that can make sense of it reads it."""
        outcomes = (prover.outcome(finished) for prover in self._provers)
        return min(outcomes, key=lambda outcome: (outcome.status not in ANSWERS, outcome.status is Status.ERROR))
