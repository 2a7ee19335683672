"""Latency of the API at 50 requests a second, with a million stored runs and a campaign training on one core.

python benchmarks/api_load.py
"""

import os
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from synthetic import problem_text, run_set

from slicewise.prover_runner.problems.examples import write_examples

# isort: split
from services import Server, files_of
from support import slicewise

RATE, SECONDS = 50, 60


def request(server: Server, kind: str, campaign: str, budget: float, seed: int) -> tuple[float, bool]:
    path, content = f"/campaigns/{campaign}", problem_text(10_000, seed) if kind == "problem" else None
    started = time.perf_counter()
    if kind == "progress":
        answer = server.ask(f"{path}/progress")
    else:
        answer = server.ask(
            f"{path}/schedule", "POST" if content else "GET", params={"budget": budget}, content=content
        )
    return time.perf_counter() - started, answer.get("provisional", False)


with tempfile.TemporaryDirectory() as scratch:
    folder, rng = Path(scratch), random.Random(0)
    os.environ["SLICEWISE_DB"] = str(folder / "db")
    slicewise("import", run_set(10_000, 400, 1_000_000, folder / "runs"), "--name", "big")
    write_examples(folder / "set")
    with Server("--prover", "e", "--jobs", 1) as server:
        server.upload("set", files_of(folder / "set"))
        new = {"name": "live", "problems": "set", "prover": "e", "budget": 30, "train_time": 3600}
        server.ask("/campaigns", "POST", 201, json=new)
        server.wait_for("live", lambda now: now["runs"] > 100)
        for campaign in ("big", "live"):
            for kind, budget in (("progress", 30), ("static", 30), ("problem", 30), ("static", 12), ("static", 50)):
                print(
                    f"cold, {campaign}, {kind} at {budget} s: {request(server, kind, campaign, budget, 0)[0]:.3f} s",
                    flush=True,
                )
        asked, start = defaultdict(list), time.monotonic()
        with ThreadPoolExecutor(64) as threads:
            for index in range(RATE * SECONDS):
                time.sleep(max(start + index / RATE - time.monotonic(), 0))
                case = rng.choice(["static", "problem", "progress"]), rng.choice(["big", "live"])
                asked[case].append(threads.submit(request, server, *case, round(rng.uniform(15, 60), 2), index))
        for case, futures in sorted(asked.items()):
            seconds, provisional = np.transpose([future.result() for future in futures])
            median, p95 = 1000 * np.quantile(seconds, [0.5, 0.95])
            print(f"{case}: median {median:.1f} ms, p95 {p95:.1f} ms, {provisional.mean():.0%} provisional")
        print(
            "still",
            server.ask("/campaigns/live/progress")["state"],
            "with",
            server.log().count("locked"),
            "lock errors",
        )
