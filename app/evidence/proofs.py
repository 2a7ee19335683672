"""The ranker of axioms that a campaign's stored proofs teach. Only training problems have runs, and so proofs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence

from slicewise.app.evidence.problems import StoredProblems
from slicewise.app.evidence.runs import Evidence
from slicewise.app.store import cache
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.runs import load_axioms
from slicewise.optimizer.relevance.likeness import Likeness
from slicewise.optimizer.relevance.ranker import Ranker
from slicewise.optimizer.relevance.teaching import Syllabus
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.problems.axioms.outline import outline_of
from slicewise.prover_runner.problems.problem import Problem

_AXIOMS_LISTED = 50


class Proofs:
    """Collects proofs in a `syllabus`. `problem_at` gives a column's problem, or None if it is gone."""

    def __init__(self, evidence: Evidence, problem_at: Callable[[int], Problem | None]) -> None:
        self.syllabus = Syllabus()
        self._evidence, self._problem_at = evidence, problem_at
        self._names = defaultdict[int, set[str]](set)  # by problem; its shuffled copies share its number
        self._used: dict[int, Mapping[int, str]] = {}  # likewise: the names, by the axioms' contents

    def has(self, column: int) -> bool:
        return int(self._evidence.table.originals[column]) in self._names

    def add(self, column: int, names: set[str]) -> None:
        original = int(self._evidence.table.originals[column])
        if names <= (known := self._names[original]) or not (problem := self._problem_at(column)):
            return
        known |= names
        outline = outline_of(problem)
        used = outline.numbers(known)
        self.syllabus.add(original, self._evidence.campaign.training[column].family, Likeness(outline.formulas), used)
        contents = outline.formulas.content[outline.axioms[used]].tolist()
        self._used[original] = dict(zip(contents, outline.names(used.tolist()), strict=True))

    def add_stored(self, banned: Container[Strategy]) -> None:
        by_column = defaultdict[int, set[str]](set)
        for column, strategy, names in load_axioms(self._evidence.campaign):
            if strategy not in banned:
                by_column[column].update(names)
        for column, all_names in by_column.items():
            self.add(column, all_names)

    def most_used(self) -> list[dict[str, object]]:
        names = {content: name for used in self._used.values() for content, name in used.items()}
        counts = Counter(content for used in self._used.values() for content in used)
        return [{"axiom": names[content], "problems": count} for content, count in counts.most_common(_AXIOMS_LISTED)]

    def store(self) -> bytes:
        """Stores the ranker for new problems, and returns its bytes."""
        arrays = self.syllabus.ranker().to_bytes()
        document = {"proofs": len(self.syllabus), "most_used": self.most_used()}
        cache.put(self._evidence.campaign, cache.RANKER, 0, self._evidence.run_count, document, arrays)
        return arrays


def build_ranker(source: Campaign | Evidence, problems: Sequence[Problem] = ()) -> bytes:
    """`problems` are the training problems, if they have been read."""
    evidence = source if isinstance(source, Evidence) else Evidence(source)
    files, training = StoredProblems(evidence.campaign), evidence.campaign.training
    proofs = Proofs(evidence, lambda column: problems[column] if problems else files.if_unchanged(training[column]))
    proofs.add_stored(evidence.table.banned)
    return proofs.store()


def ranker_of(evidence: Evidence) -> Ranker:
    """Returns the stored ranker, which may be from fewer runs, or else builds it."""
    entry = cache.cached(evidence.campaign, cache.RANKER, 0, even_stale=True)
    return Ranker.from_bytes(entry.arrays if entry else build_ranker(evidence))
