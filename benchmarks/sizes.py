"""Wall time and peak memory of each command and endpoint, on a usual input and on ten times as much.

python benchmarks/sizes.py [SCALE...]
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from synthetic import problem_text, run_set

# isort: split
from services import Server
from support import SLICEWISE, write

# A child's peak memory starts at its parent's, so a small process stands between.
METER = """import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def command(*arguments: str) -> None:
    started = time.monotonic()
    done = subprocess.run([sys.executable, "-c", METER, *SLICEWISE, *arguments], capture_output=True, text=True)
    code, kilobytes = map(int, done.stdout.split())
    failure = f", exit {code}" * bool(code)
    print(
        f"  {' '.join(arguments)}: {time.monotonic() - started:.1f} s, {kilobytes / 2**20:.2f} GB{failure}", flush=True
    )


def endpoint(server: Server, method: str, path: str, **more: object) -> None:
    started = time.monotonic()
    status = server.client.request(method, path, timeout=900, **more).status_code
    print(f"  {method} {path}: {time.monotonic() - started:.2f} s, {status}", flush=True)


def measure(scale: int) -> None:
    print(f"{2500 * scale} problems, {100 * scale} strategies, {250_000 * scale} runs, a problem of {10 * scale} MB")
    run_set(2500 * scale, 100 * scale, 250_000 * scale, Path("runs"))
    write(Path("large.p"), problem_text(10**7 * scale, 0))
    for index in range(2500 * scale):
        write(Path(f"set/p{index}.p"), problem_text(4000, index))
    for line in (
        "import runs --name big",
        "status big",
        "schedule big",
        "schedule big --budget 10 --cores 4",
        "schedule big --objective anytime",
        "schedule big --problem set/p0.p",
        "schedule big --problem set/p1.p",
        "export big copy",
        "export big aslib --format aslib",
        "crossval runs --folds 2 --method static --jobs 1",
        "optimize --replay runs --budget 30 --train-time 4000 --name replayed",
        "features large.p",
        "features set",
        "optimize set --prover e --budget 1 --train-time 2 --eval-time 0 --name live",
        "resume live --train-time 1",
        "validate live --eval-time 3",
        "prove live set/p0.p",
    ):
        command(*line.split())
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        tar.add("set")
    with Server() as server:
        endpoint(server, "POST", "/problems", data={"name": "set"}, files=[("files", ("set.tar", packed.getvalue()))])
        endpoint(server, "POST", "/campaigns/big/schedule", content=problem_text(10**6 * scale, 0))
        for path in ("", "/progress", "/runs", "/runs?problem=p7", "/strategies", "/schedule", "/insights"):
            endpoint(server, "GET", f"/campaigns/big{path}")
        endpoint(server, "GET", "/campaigns")
        endpoint(server, "DELETE", "/campaigns/big")
        endpoint(server, "POST", "/campaigns", json={"problems": "set", "prover": "e", "budget": 1, "train_time": 1})


for given in sys.argv[1:] or ("1", "10"):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["SLICEWISE_DB"] = f"{scratch}/db"
        measure(int(given))
