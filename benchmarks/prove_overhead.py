"""The wall time that `prove` and `slicewise.prove` add to their prover's own.

python benchmarks/prove_overhead.py CAMPAIGN PROBLEM...
"""

import json
import subprocess
import sys
import time
from collections import defaultdict

import numpy as np

import slicewise

for options in (["--static"], []):
    added = defaultdict(list)
    for problem in sys.argv[2:]:
        started = time.perf_counter()
        command = [sys.executable, "-m", "slicewise", "prove", sys.argv[1], problem, "--json", *options]
        output = subprocess.run(command, capture_output=True).stdout
        wall, result = time.perf_counter() - started, json.loads(output)
        added["its own schedule" if result["per_problem"] else "the static one"].append(wall - result["seconds"])
    for kind, seconds in added.items():
        print(f"{options} {len(seconds)} by {kind}: median {np.median(seconds):.2f} s, at most {max(seconds):.2f} s")

slicewise.prove(sys.argv[1], sys.argv[2])
warm = []
for problem in sys.argv[2:]:
    started = time.perf_counter()
    seconds = slicewise.prove(sys.argv[1], problem).seconds
    warm.append(time.perf_counter() - started - seconds)
print(f"slicewise.prove, after its first call: median {np.median(warm):.3f} s, at most {max(warm):.3f} s")
