"""The instructions that Vampire retires in a second on this machine, and in the time of its calibration run.

    python benchmarks/instruction_rate.py PROBLEM...

Each problem gets the first slices of casc, ended by a number of activations so that they can be repeated exactly.
Valgrind counts their instructions, and a native run gives the time.
"""

import re
import sys
from pathlib import Path

from slicewise.app.evidence.problems import read_problems
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.values import Goal
from slicewise.prover_runner.execution.calibration import calibrate
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover

SLICES = 3
SECONDS = 0.04, 1.0  # the range of lengths that count
COUNTER = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]

prover = load_prover("vampire", None)
problems = read_problems(map(Path, sys.argv[1:]), Watcher()).problems
instructions = seconds = runs = 0
with Runner(prover, 4096) as runner:
    needs = Needs.of(problems, Goal.PROOF)
    casc = prover.portfolios(needs, problems, 1, runner.supervisors)[0][0]
    strategies = [s for part in casc.slices if (s := prover.space(needs).strategy(part.settings | {"stl": "6000d"}))]
    for number, problem in enumerate(problems):
        for strategy in (strategies[(number * SLICES + turn) % len(strategies[:40])] for turn in range(SLICES)):
            for activations in (250, 1000, 4000):
                command = [*prover.command(strategy), "--activation_limit", str(activations)]
                if (taken := runner.finish(command, problem, SECONDS[1]).seconds) > SECONDS[0]:
                    break
            if SECONDS[0] < taken < SECONDS[1]:
                counted = runner.finish([*COUNTER, *command], problem, 120).output
                instructions += int(re.findall(r"I +refs: +([\d,]+)", counted)[-1].replace(",", "")) / 2**20
                seconds += min(runner.finish(command, problem, SECONDS[1]).seconds for _ in range(2))
                runs += 1
    calibration = calibrate(runner)
rate = instructions / seconds
print(f"{runs} runs: {rate:.0f} Mi a second, or {rate * calibration:.0f} Mi in the calibration's {calibration:.4f} s")
