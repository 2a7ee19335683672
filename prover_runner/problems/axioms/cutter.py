"""The smaller problems that a schedule's cuts make of a new problem."""

from collections.abc import Iterable
from pathlib import Path

from slicewise.optimizer.relevance.likeness import Likeness
from slicewise.optimizer.relevance.ranker import Ranker
from slicewise.optimizer.values import Cut, Ranking
from slicewise.prover_runner.problems.axioms.outline import Outline
from slicewise.prover_runner.problems.problem import Problem

_SAMPLE = Problem(
    Path("/"), Path("/"), text=b"tff(t, type, p: $o). tff(a, axiom, p). tff(b, axiom, p). tff(c, conjecture, p)."
)


class Cutter:
    """Cuts with one ranker, or with that which `Ranker.to_bytes` has written. Threads may share it."""

    def __init__(self, ranker: Ranker | bytes) -> None:
        self._ranker = ranker if isinstance(ranker, Ranker) else Ranker.from_bytes(ranker)

    def warm_up(self) -> None:
        """Loads the compiled code, so that no problem's budget pays for that."""
        self.excerpts(_SAMPLE, [Cut(Ranking.LEARNED, 1)])

    def _chosen(self, outline: Outline, cuts: Iterable[Cut]) -> dict[Cut, list[int]]:
        """Returns the numbers of each cut's axioms, the best first. A cut that would drop none is left out."""
        if not (wanted := sorted({cut for cut in cuts if outline.has_goal and cut.axioms < len(outline.axioms)})):
            return {}
        likeness = Likeness(outline.formulas)
        best = {ranking: self._ranker.best(likeness, ranking, most).tolist() for ranking, most in dict(wanted).items()}
        return {cut: best[cut.ranking][: cut.axioms] for cut in wanted}

    def excerpts(self, problem: Problem, cuts: Iterable[Cut]) -> dict[Cut, Problem]:
        outline = Outline(problem)
        return {cut: outline.cut(numbers) for cut, numbers in self._chosen(outline, cuts).items()}

    def names(self, problem: Problem, cuts: Iterable[Cut]) -> dict[Cut, list[str]]:
        outline = Outline(problem)
        return {cut: outline.names(numbers) for cut, numbers in self._chosen(outline, cuts).items()}
