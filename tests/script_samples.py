"""Problems with known answers, and exported scripts to run on them."""

import subprocess

from support import write

from slicewise.optimizer.values import Goal, Schedule, Slice
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.scripts.shell import shell_script

THEOREM = "fof(a, axiom, p).\nfof(c, conjecture, p | q).\n"
FALSE_GOAL = "fof(a, axiom, p).\nfof(c, conjecture, q).\n"
TWO_GOALS = "fof(a, axiom, wet => cold).\nfof(g1, conjecture, ~wet).\nfof(g2,\n  conjecture,\n  cold).\n"


def script_of(folder, name, goal=Goal.ANY, **more):
    """Writes a script that runs the prover's default strategy for 9 s, and returns its path."""
    prover = load_prover(name)
    schedule = Schedule(9, (Slice(prover.space(Needs()).strategy({}), 9),))
    return write(folder / "s.sh", shell_script([prover], Needs(goal), schedule, **more))


def shell(line, *arguments, **more):
    """Runs a line of bash, in which the arguments are $1, $2 and so on."""
    return subprocess.run(["bash", "-c", line, "bash", *map(str, arguments)], capture_output=True, text=True, **more)
