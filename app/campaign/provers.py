"""The provers of a new campaign: what the user chose for each, and what a first look at its binary shows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from slicewise.app.campaign.starters import Starters
from slicewise.app.store.records import ProverRecord
from slicewise.app.store.settings import ProverChoice, Settings
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Space
from slicewise.prover_runner.execution.calibration import calibrate, processor
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.base import EVERYTHING, Needs, Portfolio, Prover
from slicewise.prover_runner.provers.registry import by_prover, is_described, load_prover, one_by_prover, prover_name
from slicewise.prover_runner.soundness.canaries import try_prover
from slicewise.prover_runner.spaces.reader import read_space
from slicewise.prover_runner.spaces.restrictions import plain_strategy, restricted_space


def prover_choices(
    provers: Sequence[str],
    binaries: Sequence[str] = (),
    fix: Sequence[str] = (),
    forbid: Sequence[str] = (),
    spaces: Sequence[str] = (),
    watcher: Watcher | None = None,
) -> list[ProverChoice]:
    """Sorts the user's options by their `PROVER:` prefixes. It reads `--space` files, which are then not needed."""
    arguments: dict[str, str] = {}
    for argument in provers:
        if arguments.setdefault(name := prover_name(argument), argument) != argument:
            raise InputError(f"--prover {arguments[name]} and --prover {argument} are both named {name}")
    binary, files = one_by_prover(binaries, arguments, "--binary"), one_by_prover(spaces, arguments, "--space")
    fixed, forbidden = by_prover(fix, arguments, "--fix"), by_prover(forbid, arguments, "--forbid")
    choices = []
    for name, argument in arguments.items():
        space, notes = None, list[str]()
        if name in files:
            space, notes = read_space(Path(files[name]), load_prover(argument, binary.get(name)))
        for note in notes:
            (watcher or Watcher()).say(note)
        choices.append(ProverChoice(argument, binary.get(name), fixed[name], forbidden[name], space))
    return choices


class Member(NamedTuple):
    """A prover that has been tried, with the training problems that it reads, by their ids."""

    prover: Prover
    choice: ProverChoice
    problems: dict[int, Problem]
    needs: Needs
    space: Space
    start_up: float

    def record(self, starters: Starters, usual_mode: str | None, calibration: float | None) -> ProverRecord:
        prover, choice = self.prover, self.choice
        source = os.path.abspath(choice.prover) if is_described(choice.prover) else prover.name
        return ProverRecord(
            prover.name,
            prover.key,
            replace(choice, prover=source, binary=prover.binary),
            grid=prover.grid,
            file_grid=prover.file_grid,
            shortest_budget=prover.shortest_budget,
            start_up=self.start_up,
            languages=prover.languages,
            needs={name: value for name, value in asdict(self.needs).items() if name != "goal"},
            starters=starters.positions,
            incumbents=starters.incumbents,
            portfolio=None if choice.restricted else usual_mode,
            calibration=calibration,
            processor=processor(),
        )

    def survey(self, settings: Settings) -> tuple[list[Portfolio], float | None, float]:
        """Returns the prover's own modes, its calibration, and the CPU seconds of listing the modes."""
        problems = self.problems.values()
        with Runner(self.prover, settings.memory_mb) as runner:
            originals = {problem.path: runner.runnable(problem) for problem in problems if not problem.shuffle}
            runnable = [originals[problem.path] for problem in problems]
            calibration = calibrate(runner)
            listed = self.prover.portfolios(self.needs, runnable, settings.budget, runner.supervisors, calibration)
        return listed[0], calibration, listed[1]


def _member(choice: ProverChoice, training: Mapping[int, Problem], settings: Settings) -> Member:
    higher_order = Needs.of(training.values(), settings.goal).higher_order
    prover = load_prover(choice.prover, choice.binary, higher_order)

    def space_for(needs: Needs) -> Space:
        return restricted_space(prover, needs, choice.fix, choice.forbid, choice.space)

    with Runner(prover, settings.memory_mb) as runner:
        plain = plain_strategy(prover, space_for(replace(EVERYTHING, goal=settings.goal)))
        prover.languages, start_up = try_prover(runner, plain)
    problems = {number: problem for number, problem in training.items() if problem.language in prover.languages}
    needs = Needs.of((problems or training).values(), settings.goal)
    return Member(prover, choice, problems, needs, space_for(needs), start_up)


def members_of(
    choices: Sequence[ProverChoice], training: Mapping[int, Problem], settings: Settings
) -> tuple[list[Member], list[str]]:
    """Returns the provers that read some of the `training` problems, and a note on each of the others."""
    members = [_member(choice, training, settings) for choice in choices]
    language = next(iter(training.values())).language
    idle = [f"{m.prover.name} does not read {language}" for m in members if not m.problems]
    if len(idle) == len(members):
        raise InputError(f"the prover refuses every problem: {', and '.join(idle)}")
    return [member for member in members if member.problems], [f"{cause}, and is left out." for cause in idle]
