import signal
import subprocess
import sys
import uuid
from pathlib import Path
from random import Random
from statistics import median

import pytest
from support import BOTH_PROVERS, processes_with, wait_until, write

from slicewise.optimizer.errors import SlicewiseError
from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.examples.puzzles import biconditional_chain
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.processes.jobs import Job, Supervisors
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover

SPIN = "while :; do :; done"


def run(script, seconds=5.0, memory_mb=1000, **more):
    with Supervisors(memory_mb) as supervisors:
        return supervisors.run(Job(["sh", "-c", script], Path.cwd(), seconds, **more))


def typical_seconds(runs):
    """A virtual machine now and then charges a stall to one run."""
    return median(finished.seconds for finished in runs)


def forking(marker):
    """A wrapper with a child, and an orphan in a session of its own."""
    return f"sh -c '{SPIN}' {marker} & (setsid sh -c '{SPIN}' {marker} &); wait"


@pytest.mark.parametrize("name", BOTH_PROVERS)
@pytest.mark.parametrize("limit", [0.03, 0.25, 1.1])
def test_cpu_limits_hold_to_20_ms(tmp_path, name, limit):
    problem = ProblemReader().read(write(tmp_path / "a.p", "\n".join(biconditional_chain(Random(0), 20).statements)))
    prover = load_prover(name)
    with Runner(prover, 2000) as runner:
        command = prover.command(prover.space(Needs()).strategy({"av": "off"}))
        outcomes = [runner.run(command, problem, limit) for _ in range(3)]
    assert {outcome.status for outcome in outcomes} == {Status.TIMEOUT}
    assert typical_seconds(outcomes) == pytest.approx(limit, abs=0.02)


def test_a_limit_counts_and_ends_every_descendant():
    marker = uuid.uuid4().hex
    runs = [run(forking(marker), 0.3) for _ in range(3)]
    assert {finished.limit for finished in runs} == {"cpu"}
    assert typical_seconds(runs) == pytest.approx(0.3, abs=0.03)
    assert not processes_with(marker)


def test_children_that_have_ended_count_too():
    runs = [run(f"while :; do timeout 0.05 sh -c '{SPIN}'; done", 0.3) for _ in range(3)]
    assert {finished.limit for finished in runs} == {"cpu"}
    assert typical_seconds(runs) == pytest.approx(0.3, abs=0.05)


def test_what_a_finished_prover_leaves_behind_is_ended():
    marker = uuid.uuid4().hex
    assert run(f"(setsid sh -c '{SPIN}' {marker} &); exit 7").exit_code == 7
    assert not processes_with(marker)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_provers_end_with_their_owner(tmp_path, blow):
    marker = uuid.uuid4().hex
    program = f"""
import signal
from pathlib import Path
from slicewise.prover_runner.processes.jobs import Job, Supervisors
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
with Supervisors() as supervisors:
    supervisors.run(Job(["sh", "-c", {forking(marker)!r}], Path.cwd(), 100))
"""
    with subprocess.Popen([sys.executable, write(tmp_path / "owner.py", program)], stderr=subprocess.DEVNULL) as owner:
        wait_until(lambda: len(processes_with(marker)) >= 3)
        owner.send_signal(blow)
        owner.wait(20)
    wait_until(lambda: not processes_with(marker), 10)


def test_a_sleeping_prover_meets_the_wall_clock():
    assert run("sleep 100", 0.05).limit == "wall"


def test_memory_is_limited():
    program = "import time; kept = b'x' * 300_000_000; time.sleep(60)"
    assert run(f'{sys.executable} -c "{program}"', memory_mb=100).limit == "memory"


def test_output_is_capped_but_keeps_both_ends():
    output = run("echo first; yes | head -c 5000000; echo last", output_bytes=1000).output
    assert (output[:5], output[-5:], len(output)) == ("first", "last\n", 1000)


def test_a_run_killed_from_outside_is_made_again(tmp_path):
    problem = ProblemReader().read(write(tmp_path / "a.p", "fof(a,axiom,p)."))
    script = "[ -e once ] || { touch once; kill -TERM $$; }; echo '# SZS status Theorem'"
    with Runner(load_prover("e"), 1000) as runner:
        assert runner.run(["sh", "-c", script], problem, 5).status is Status.PROVED


def test_a_missing_program_is_named():
    with Supervisors() as supervisors, pytest.raises(SlicewiseError, match="cannot start no-such-prover"):
        supervisors.run(Job(["no-such-prover"], Path.cwd(), 1))


@pytest.mark.parametrize(
    ("script", "limit", "code"), [(f"({SPIN}) & {SPIN}", "cpu", -9), ("echo done; sleep 600 & exit 3", None, 3)]
)
def test_the_path_for_other_systems_meters_and_ends_a_run(tmp_path, script, limit, code):
    with Supervisors(platform="darwin") as supervisors:
        finished = supervisors.run(Job(["sh", "-c", script, str(tmp_path)], Path.cwd(), 0.2))
    assert (finished.limit, finished.exit_code) == (limit, code)
    assert finished.seconds >= 0.2 if limit else finished.output == "done\n"
    wait_until(lambda: not processes_with(str(tmp_path)), 10)
