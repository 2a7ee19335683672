"""The provers of a new campaign: what the user chose for each, and what a first look at its binary shows."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from slicewise.app.campaign.starters import Starters
from slicewise.app.store.records import ProverRecord
from slicewise.app.store.settings import ProverChoice, Settings
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.cuts import LEAST_AXIOMS, Choices, cut_choices, is_about_cuts, with_cuts
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import Goal
from slicewise.prover_runner.execution.calibration import calibrate, processor
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.axioms.outline import Outline
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.base import EVERYTHING, Needs, Portfolio, Prover
from slicewise.prover_runner.provers.registry import by_prover, is_described, load_prover, one_by_prover, prover_name
from slicewise.prover_runner.soundness.canaries import try_prover
from slicewise.prover_runner.spaces.reader import read_space
from slicewise.prover_runner.spaces.restrictions import has_own_cuts, plain_strategy, restricted_space

_MEASURED_PROBLEMS = 100


def _restrictions(texts: Sequence[str], names: Collection[str], flag: str) -> dict[str, list[str]]:
    """One that is about cuts and has no prefix holds for all provers."""
    shared = [text for text in texts if is_about_cuts(text)]
    own = by_prover((text for text in texts if text not in shared), names, flag)
    return {name: own[name] + shared for name in names}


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
    fixed, forbidden = _restrictions(fix, arguments, "--fix"), _restrictions(forbid, arguments, "--forbid")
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
    cuts: Choices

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
            cuts=self.cuts,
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


def _cuts_for(choice: ProverChoice, space: Space, problems: Sequence[Problem], goal: Goal) -> Choices:
    """A space of the user's own has no cuts, and they cannot help to find models."""
    if has_own_cuts(space) or choice.space or goal is Goal.MODEL or not problems:
        return {}
    fix, forbid = (list(filter(is_about_cuts, texts)) for texts in (choice.fix, choice.forbid))
    sample = problems[:: -(-len(problems) // _MEASURED_PROBLEMS)]
    outlines = (Outline(p) if fix or p.features["formulas"] >= LEAST_AXIOMS else None for p in sample)
    sizes = sorted(len(outline.axioms) if outline and outline.has_goal else 0 for outline in outlines)
    return cut_choices(sizes[len(sizes) * 3 // 4], fix, forbid)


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
    space = space_for(needs)
    cuts = _cuts_for(choice, space, list(problems.values()), settings.goal)
    return Member(prover, choice, problems, needs, with_cuts(space, cuts), start_up, cuts)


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
