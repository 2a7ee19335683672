"""Times feature extraction beside `vampire --mode profile`, on files of 1 MB and more.

Usage: python benchmarks/feature_speed.py [PROBLEM...]
Generated files of about 1, 10 and 30 MB are always included. Each figure is the shortest of three interleaved runs.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from timeit import timeit

from slicewise.prover_runner.problems.examples.puzzles import knowledge_base
from slicewise.prover_runner.problems.reader import ProblemReader


def measure(path):
    """Prints the times of Vampire, of the reader in this process, and of the whole `slicewise features` command."""

    def command(*words):
        return lambda: subprocess.run([*words, path], check=True, capture_output=True)

    actions = [
        command("vampire", "--input_syntax", "tptp", "--mode", "profile"),
        lambda: ProblemReader().read(path),
        command(sys.executable, "-m", "slicewise", "features"),
    ]
    rounds = [[timeit(action, number=1) for action in actions] for _ in range(3)]
    vampire, reader, whole = map(min, zip(*rounds, strict=True))
    print(
        f"{path.name:16} {path.stat().st_size / 1e6:5.1f} MB  vampire {vampire:.3f} s  "
        f"reading {reader:.3f} s ({reader / vampire:.2f}x)  command {whole:.3f} s ({whole / vampire:.2f}x)"
    )


def main(*paths):
    for path in paths:
        measure(Path(path))
    with tempfile.TemporaryDirectory() as folder:
        for megabytes in (1, 10, 30):
            path = Path(folder, "generated.p")
            path.write_text("\n".join(knowledge_base(Random(0), 7 * megabytes).statements))
            measure(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
