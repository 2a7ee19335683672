"""Runs a second through `smbo`, Dask with TLS and the commit: with replay workers, and then with real subprocesses.

python benchmarks/coordinator.py RUNSET
"""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import synthetic  # noqa: F401 (it puts the tests' helpers on the path)

from slicewise.app.campaign.create import replay_draft
from slicewise.app.cli.commands.cluster import say
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.app.store.records import Totals
from slicewise.app.store.settings import Settings
from slicewise.app.system.progress import Watcher
from slicewise.app.training.driver import positions_in, train_on_replay
from slicewise.optimizer.values import Strategy, Trial
from slicewise.prover_runner.execution.cluster.credentials import Cluster
from slicewise.prover_runner.execution.cluster.daemons import serve_runs
from slicewise.prover_runner.execution.cluster.pool import DaskPool
from slicewise.prover_runner.execution.cluster.worker import Manifest, ProverSettings, RunSettings, WorkerService
from slicewise.prover_runner.execution.executors import ReplayPool, TrialResult
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.formats.run_sets import read_run_set
from slicewise.prover_runner.problems.examples import write_examples

# isort: split
from services import Daemon
from support import slicewise, wait_until

WORKERS, CORES, TRAIN_TIME = 2, 100, 16_000


class ReplayService(WorkerService):
    """Answers at once from the record. A manifest's digest is the problem's place in it."""

    def __init__(self, run_set: Path, folder: Path) -> None:
        super().__init__([], CORES, 1, folder, say)
        recorded = read_run_set(run_set)
        self._pool = ReplayPool(Replay(recorded), range(len(recorded.problems)))

    def accept(self, settings: RunSettings) -> dict[str, float]:
        return {"": 1.0}

    def run(self, settings: RunSettings, batch: Sequence[tuple[Trial, Manifest]]) -> list[TrialResult]:
        return [self._pool.submit(replace(trial, problem=int(manifest.digest))).result() for trial, manifest in batch]


def report(label: str, totals: Totals, seconds: float) -> None:
    mean, rate = totals.prover_seconds / totals.runs, totals.runs / seconds
    print(f"{label}: {totals.runs} runs of {mean:.3f} s, {rate:.0f} a second", flush=True)


def replayed(run_set: Path, cluster: Cluster) -> None:
    recorded, settings = read_run_set(run_set), Settings(30, TRAIN_TIME, replay=str(run_set))
    campaign = create(Database(os.environ["SLICEWISE_DB"]), "replay", replay_draft(settings, recorded, 0.25, Watcher()))
    places = positions_in(recorded, campaign, campaign.training)
    with ExitStack() as workers:
        for _ in range(WORKERS):
            workers.enter_context(Daemon(__file__, run_set, cluster.address, program=[sys.executable]))
        pool = DaskPool(
            cluster,
            RunSettings((ProverSettings("", "", Strategy("", {}), None),), 1, ""),
            lambda problem: (Manifest(str(places[problem]), 0, []), {}),
            len,
        )
        wait_until(lambda: pool.cores == WORKERS * CORES)
        started = time.monotonic()
        train_on_replay(campaign, recorded, Watcher(), pool)
        seconds, totals = time.monotonic() - started, campaign.totals()
    report("replay workers", totals, seconds)


def real(cluster: Cluster, folder: Path) -> None:
    write_examples(folder)
    arguments = ["--prover", "e", "--budget", 1, "--train-time", 40, "--eval-time", 0, "--cluster", cluster.address]
    with Daemon("worker", cluster.address, "--prover", "e"), Daemon("optimize", folder, *arguments, "--name", "real"):
        database = Database(os.environ["SLICEWISE_DB"])
        (campaign,) = wait_until(lambda: [c for c in Campaign.all(database) if c.name == "real" and c.run_count()])
        started = time.monotonic()
        wait_until(lambda: campaign.totals().prover_seconds > 38, 300, pause=0.2)
        seconds, totals = time.monotonic() - started, campaign.totals()
    report(f"E on {os.cpu_count()} cores", totals, seconds)


with tempfile.TemporaryDirectory() as scratch:
    if len(sys.argv) == 3:
        serve_runs(Cluster.at(sys.argv[2], None), ReplayService(Path(sys.argv[1]), Path(scratch)), None, 0, say)
        sys.exit()
    os.environ.update(XDG_DATA_HOME=scratch, SLICEWISE_DB=f"{scratch}/db")
    slicewise("cluster", "init")
    with Daemon("cluster", "start", "--port", 0, "--json") as scheduler:
        joined = Cluster.at(scheduler.announcement()["address"], None)
        replayed(Path(sys.argv[1]).resolve(), joined)
        real(joined, Path(scratch, "set"))
