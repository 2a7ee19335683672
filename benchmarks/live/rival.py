"""Vampire's casc as it was designed: each slice gets its instructions as CPU time, and LRS works."""

import re
import sys
from collections import defaultdict
from functools import cache

from slicewise.optimizer.values import Goal
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.base import Needs

Slices = list[tuple[str, float]]  # strategy strings, with their seconds


def casc_slices(runner: Runner, problems: list[Problem], budget: float, calibration: float) -> list[Slices]:
    """Returns each problem's slices, without those known to be unsound. Vampire itself says which list it would run.

    `calibration` is the time of the calibration run, which gives this machine's rate of instructions.
    """
    prover, needs = runner.prover, Needs.of(problems, Goal.PROOF)
    kinds, members = [], defaultdict(list)
    for problem in problems:
        output = runner.finish(prover.baselines(needs, 0.1)["casc"], problem, 1).output
        kinds.append(str(re.findall(r"will (?:run|pick) .*", output)[:1]))
        members[kinds[-1]].append(problem)

    @cache
    def slices_of(kind: str) -> Slices:
        found, _ = prover.portfolios(needs, members[kind], 10 * budget, runner.supervisors, calibration)
        longest = max((portfolio.slices for portfolio in found if portfolio.name == "casc"), key=len)
        sound = [p.designed or (p.line, p.seconds) for p in longest if not prover.known_fault(p.settings)]
        if (listed := sum(seconds for _, seconds in sound)) < budget:
            print(f"For {len(members[kind])} problems, casc listed only {listed:.1f} s of slices.", file=sys.stderr)
        return sound

    return list(map(slices_of, kinds))
