"""What choosing axioms costs, on generated libraries: for one problem, and for learning from many.

python benchmarks/axiom_cost.py [PROBLEMS...]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from slicewise.optimizer.relevance.likeness import Likeness
from slicewise.optimizer.relevance.teaching import Syllabus
from slicewise.optimizer.values import Cut, Ranking
from slicewise.prover_runner.problems.axioms.cutter import Cutter
from slicewise.prover_runner.problems.axioms.outline import Outline
from slicewise.prover_runner.problems.quick_read import quick_read

CUTS = [Cut(Ranking.LEARNED, count) for count in (16, 32, 64, 128, 256)] + [Cut(Ranking.LIKENESS, 64)]
PER_FILE = 500
AXIOMS_PER_PROBLEM = 4  # that a library has for each of its problems
rng = np.random.default_rng(0)


def formula(name: str, role: str, topic: int) -> str:
    """Returns one of about 300 bytes, as Mizar's are. Half of its symbols are common, and half belong to its topic."""
    common, own = rng.zipf(1.3, 7) % 1000, topic * PER_FILE + rng.integers(PER_FILE // 4, size=7)
    atoms = [f"r{a}_common(A, k{b}_topic(B, u1_struct(A)))" for a, b in zip(common, own, strict=True)]
    return f"fof({name}, {role}, ! [A, B] : (({' & '.join(atoms[1:])}) => {atoms[0]})).\n"


def library(folder: Path, files: int) -> list[str]:
    texts = ["".join(formula(f"a{topic}_{n}", "axiom", topic) for n in range(PER_FILE)) for topic in range(files)]
    for topic, text in enumerate(texts):
        (folder / f"{topic}.ax").write_text(text)
    return texts


def problem(folder: Path, topics: list[int], texts: list[str] | None = None) -> Path:
    """It has the axioms themselves if their `texts` are given, and otherwise includes them."""
    axioms = (texts[topic] if texts else f"include('{topic}.ax').\n" for topic in topics)
    (folder / "problem.p").write_text("".join(axioms) + formula("goal", "conjecture", topics[0]))
    return folder / "problem.p"


def learn(problems: int) -> None:
    """Each problem includes 5,000 axioms, and its proof uses the four that are most like its goal."""
    with tempfile.TemporaryDirectory() as name:
        folder, syllabus = Path(name), Syllabus()
        texts = library(folder, max(problems * AXIOMS_PER_PROBLEM // PER_FILE, 10))
        started = time.process_time()
        for number in range(problems):
            likeness = Likeness(
                Outline(quick_read(problem(folder, rng.permutation(len(texts))[:10].tolist()))).formulas
            )
            syllabus.add(number, str(number), likeness, np.argsort(-likeness.scores())[:4])
        cutter = Cutter(syllabus.ranker())
        seconds, memory = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{problems} proofs, {len(texts) * PER_FILE} axioms: learned in {seconds:.1f} s, with {memory:.0f} MB")
        for kind, given in (("included", None), ("in its own file", texts)):
            times = []
            for _ in range(30):
                path, started = problem(folder, list(range(10)), given), time.process_time()
                cutter.excerpts(quick_read(path), CUTS)
                times.append(time.process_time() - started)
            print(f"  reading, ranking and {len(CUTS)} cuts of 5,000 axioms {kind}: {1000 * np.median(times):.1f} ms")


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (2500, 25000)):
        with ProcessPoolExecutor(1) as process:
            process.submit(learn, size).result()
