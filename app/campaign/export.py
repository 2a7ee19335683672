"""Writing a campaign's runs out as a run set or an ASlib scenario."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from slicewise.app.evidence.runs import Evidence
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.runs import load_runs
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.formats.aslib import export as aslib_export
from slicewise.prover_runner.formats.run_sets import FILES, RunSet, write_run_set


def export_runs(campaign: Campaign, folder: Path, overwrite: bool, aslib_cutoff: float | None) -> tuple[int, int]:
    """Writes an ASlib scenario if `aslib_cutoff` is given, or else a run set.

    It returns the numbers of runs written and left out. Neither format can mark a ban, so banned strategies' runs are
    left out.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    files = aslib_export.FILES if aslib_cutoff else FILES
    folder.mkdir(parents=True, exist_ok=True)
    present = [path for path in folder.iterdir() if path.name.lower().removesuffix(".gz") in files]
    if present and not overwrite:
        raise InputError(f"{present[0]} exists; choose another folder, or replace it with --force")
    problems = [*campaign.training, *campaign.held_out]  # runs name a problem by its place among the training ones
    runs = load_runs(campaign)
    bans = Evidence(campaign).table.banned
    trusted = np.array([strategy not in bans for strategy in runs.strategies], bool)[runs.strategy]
    if not campaign.only_prover:
        labels = (campaign.label(strategy.prover, strategy.name) for strategy in runs.strategies)
        options = ({"prover": strategy.prover, **strategy.options} for strategy in runs.strategies)
        runs = replace(runs, strategies=list(map(Strategy, labels, options)))
    run_set = RunSet(
        [problem.name for problem in problems],
        [problem.family for problem in problems],
        campaign.setup.feature_names,
        np.array([problem.features for problem in problems], float),
        runs.where(trusted),
    )
    written = len(run_set.runs.problem)
    with tempfile.TemporaryDirectory(dir=folder) as draft:  # a full disk must not cost the old files
        if aslib_cutoff:
            written = aslib_export.write_aslib(
                run_set, campaign.name, aslib_cutoff, campaign.settings.goal, Path(draft)
            )
        else:
            write_run_set(run_set, Path(draft))
        for path in present:
            path.unlink()
        for name in files:
            Path(draft, name).replace(folder / name)
    return written, int((~trusted).sum())
