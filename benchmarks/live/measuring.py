"""Trains through the command line, and runs slices on held-out problems."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rival import Slices
from sets import Split

from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.execution.slices import SliceList
from slicewise.prover_runner.problems.problem import Problem


class Campaign:
    """One training, with a store of its own in `folder`. `code` is another checkout to run instead of this one."""

    def __init__(self, folder: Path, code: Path | None = None) -> None:
        self._folder = folder
        self._environment = os.environ | {"SLICEWISE_DB": str(folder / "store.db")}
        if code:
            self._environment["PYTHONPATH"] = str(code.resolve())

    def _slicewise(self, *arguments: object) -> dict:
        command = [sys.executable, "-m", "slicewise", *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=self._folder, env=self._environment, check=True, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    def train(self, split: Split, method: str, minutes: float, seed: int) -> dict:
        """Starts or resumes it, and returns its status."""
        if (self._folder / "store.db").exists():
            return self._slicewise("resume", "live")
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "training.txt").write_text("".join(f"{path}\n" for path in split.training))
        arguments = ["--prover", "vampire", "--goal", "proof", "--budget", "1s", "--holdout", 0, "--name", "live"]
        arguments += ["--method", method, "--train-time", f"{minutes:g}m", "--seed", seed]
        return self._slicewise(
            "optimize", "training.txt", *arguments, *(["--family", split.pattern] if split.pattern else [])
        )

    def schedule(self, budget: float, form: str = "table") -> dict:
        return self._slicewise("schedule", "live", "--budget", f"{budget:g}s", "--format", form)["schedule"]


def proof_times(runner: Runner, problems: list[Problem], schedules: list[Slices], budget: float) -> list[float | None]:
    """Runs each problem's slices for `budget` CPU seconds, with one parse. Returns the seconds up to each proof."""

    def run(problem: Problem, slices: Slices) -> float | None:
        commands = [(runner.prover.command(Strategy(name, {})), seconds) for name, seconds in slices]
        finished, _ = SliceList(commands, budget, by_cpu=True).run(runner, problem)
        return round(finished.seconds, 3) if runner.prover.outcome(finished).status is Status.PROVED else None

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(run, problems, schedules))
