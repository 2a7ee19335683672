"""Trains a cell through the command line."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from cells import DEFAULT, RELEASE, TUNED, Cell
from sets import Split

NO_CUTS = ("--forbid", "axioms")
FACTS = ("runs", "prover_seconds", "check_seconds", "growth")


class Campaign:
    """One training, with a store of its own in `folder`. `code` is another checkout to run instead of this one."""

    def __init__(self, folder: Path, code: Path | None = None) -> None:
        self._folder = folder
        self._environment = os.environ | {"SLICEWISE_DB": str(folder / "store.db")}
        if code:
            self._environment["PYTHONPATH"] = str(code.resolve())

    @property
    def exists(self) -> bool:
        return (self._folder / "store.db").exists()

    def _slicewise(self, *arguments: object) -> dict:
        command = [sys.executable, "-m", "slicewise", *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=self._folder, env=self._environment, check=True, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    def train(
        self,
        split: Split,
        method: str,
        minutes: float,
        seed: int,
        provers: Sequence[str] = ("vampire",),
        more: Sequence[str] = NO_CUTS,
    ) -> dict:
        """Starts or resumes it, and returns its status."""
        if self.exists:
            return self._slicewise("resume", "live")
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "training.txt").write_text("".join(f"{path}\n" for path in split.training))
        arguments = ["--goal", "proof", "--budget", "1s", "--holdout", 0, "--name", "live"]
        arguments += [word for prover in provers for word in ("--prover", prover)]
        arguments += ["--method", method, "--train-time", f"{minutes:g}m", "--seed", seed, *more]
        return self._slicewise(
            "optimize", "training.txt", *arguments, *(["--family", split.pattern] if split.pattern else [])
        )

    def schedule(self, budget: float, form: str = "table") -> dict:
        return self._slicewise("schedule", "live", "--budget", f"{budget:g}s", "--format", form)["schedule"]


def train(cell: Cell, split: Split, work: Path, release: Path | None) -> dict:
    """Returns the cell's record, with its slices in each budget and format."""
    is_release = cell.method == RELEASE
    campaign = Campaign(work / re.sub(r"\W+", "-", str(cell)), release if is_release else None)
    method = DEFAULT if is_release else TUNED.get(cell[:2], cell.method)
    is_resumed, before = campaign.exists, sum(os.times()[2:4])
    status = campaign.train(split, method, cell.minutes, cell.seed, more=() if is_release else NO_CUTS)
    cpu_seconds = None if is_resumed else round(sum(os.times()[2:4]) - before, 1)  # of the provers and all else
    slices = {
        f"{budget} {form}": [(part["strategy"], part["seconds"]) for part in campaign.schedule(budget, form)["slices"]]
        for budget, form in cell.forms
    }
    return {name: status.get(name) for name in FACTS} | {"cpu_seconds": cpu_seconds, "slices": slices}
