import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing

import httpx
import psutil
import pytest
import yaml
from chaos import survive
from distributed.protocol import deserialize, serialize
from services import Daemon, free_port
from support import ROOT, SLICEWISE, slicewise, wait_until, write

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.app.store.listing import list_runs
from slicewise.optimizer.values import Status, Strategy, Trial
from slicewise.prover_runner.execution.calibration import calibrate, processor
from slicewise.prover_runner.execution.cluster.credentials import Cluster, create_credentials, credentials_path
from slicewise.prover_runner.execution.cluster.pool import cluster_pool
from slicewise.prover_runner.execution.cluster.worker import Manifest, ProverSettings, RunSettings, WorkerService
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover


def listening(daemon):
    found = (link for process in daemon.family() for link in process.net_connections())
    return sorted(tuple(link.laddr) for link in found if link.status == psutil.CONN_LISTEN)


def test_a_campaign_survives_the_death_of_a_worker_the_server_and_the_database(formulas):
    progress, runs = survive(formulas, rounds=1)
    assert progress["prover_seconds"] > 0.8 * progress["train_time"] and all(run.host for run in runs)


def test_workers_are_admitted_by_credentials_and_binary(tmp_path, formulas):
    slicewise("cluster", "init")
    assert (tmp_path / "data/slicewise/cluster.pem").stat().st_mode & 0o077 == 0
    slicewise("cluster", "init", "--credentials", tmp_path / "other.pem")
    other = write(tmp_path / "eprover", f'#!/bin/sh\nexec {shutil.which("eprover")} "$@"\n')
    other.chmod(0o755)
    with ExitStack() as stack:
        scheduler = stack.enter_context(Daemon("cluster", "start", "--port", 0, "--json"))
        address = scheduler.announcement()["address"]
        stranger = slicewise("cluster", "status", address, "--credentials", tmp_path / "other.pem", code=1)
        assert "cannot reach the scheduler" in stranger.stderr
        wrong = stack.enter_context(Daemon("worker", address, "--prover", "e", "--binary", other, "--jobs", 1))
        arguments = ["--prover", "e", "--budget", 1, "--train-time", 2, "--eval-time", 0, "--cluster", address]
        arguments += ["--method", "smbo,trainer.limit_divisor=10"]  # runs that outlast E's start on a slow machine
        training = stack.enter_context(Daemon("optimize", formulas, *arguments, "--name", "n"))
        wait_until(lambda: "is refused: the campaign's prover binary is e " in training.log())
        assert "Refused: the campaign's prover binary" in wrong.log()
        assert not listening(training)
        for daemon in (scheduler, wrong):
            assert [host for host, _ in listening(daemon)] == ["127.0.0.1"] * 2
        (plain,) = (port for _, port in listening(scheduler) if not address.endswith(f":{port}"))
        assert httpx.get(f"http://127.0.0.1:{plain}/json/identity.json", trust_env=False).status_code == 404
        right = stack.enter_context(Daemon("worker", address, "--prover", "e", "--jobs", 2))
        assert training.process.wait(120) == 0, training.log()
        wait_until(lambda: len(right.family()) == 1, 20)  # its supervisors end with the campaign
    runs = list_runs(Campaign.named(Database(str(tmp_path / "store/test.db")), "n"), 0, 10_000, None, None, None)
    assert {run["status"] for run in runs} >= {"proved"} and not any(run["status"] == "error" for run in runs)


def plain_of(prover):
    return prover.space(Needs()).strategy({})


def settings_for(*provers, calibration=None):
    return RunSettings(
        tuple(ProverSettings(p.name, p.key, plain_of(p), calibration) for p in provers), 1000, processor()
    )


def test_a_slow_worker_gets_more_time_and_reports_less(tmp_path):
    prover = load_prover("e")
    with Runner(prover, 1000) as runner:
        settings = settings_for(prover, calibration=calibrate(runner) / 4)
        hard = (runner.scratch / "calibration.p").read_bytes()
    service = WorkerService([prover], 1, 1000, tmp_path, print)
    slowness = service.accept(settings)["e"]
    service.receive({"hard.p": hard})
    (result,) = service.run(
        settings, [(Trial(0, Strategy("", {}, prover="e"), 0.05), Manifest("digest", 0, ["hard.p"]), None)]
    )
    service.release(settings)
    assert slowness > 1.5 and result.outcome.status is Status.TIMEOUT and result.trial.limit == 0.05
    assert (
        result.outcome.raw_seconds == pytest.approx(result.outcome.seconds * slowness)
        and result.outcome.seconds >= 0.05
    )
    assert service.missing(["hard.p", "other.p"]) == ["other.p"]


def test_the_compose_files_commands_run_as_plain_processes(postgres):
    text = (ROOT / "docker-compose.yml").read_text()
    assert not re.search(r"(PASSWORD|TOKEN): (?!\$\{\w+:\?)", text)
    text = text.replace("${SLICEWISE_WORKER_CORES:-1}", "1")
    for port in ("8786", "8790", "8000"):
        text = text.replace(port, str(free_port()))
    services = yaml.safe_load(text.replace("0.0.0.0", "127.0.0.1").replace('"scheduler:', '"127.0.0.1:'))["services"]
    assert services["api"]["environment"].keys() == {"SLICEWISE_DB", "PGPASSWORD", "SLICEWISE_TOKEN"}
    assert "--plain-http" in services["api"]["command"]
    assert re.findall(r"- (.*):\d+:\d+\n", text) == ["127.0.0.1"] * len(services["api"]["ports"])
    environment = {"SLICEWISE_DB": postgres.new_database(), "SLICEWISE_TOKEN": "a token of some length"}

    def healthy(name):
        _, program, *arguments = services[name]["healthcheck"]["test"]
        command = [*{"slicewise": SLICEWISE, "python": [sys.executable]}[program], *arguments]
        return not subprocess.run(command, capture_output=True).returncode

    slicewise(*services["credentials"]["command"][1:])
    with ExitStack() as stack:
        for name in ("scheduler", "worker", "api"):
            stack.enter_context(Daemon(*services[name]["command"][1:], **environment))
        for name in ("api", "worker", "scheduler"):
            wait_until(lambda: healthy(name), pause=0.5)  # noqa: B023
        url = f"http://127.0.0.1:{services['api']['ports'][0].rpartition(':')[2]}/api/v1/workers"
        headers = {"Authorization": f"Bearer {environment['SLICEWISE_TOKEN']}"}
        (worker,) = wait_until(lambda: httpx.get(url, headers=headers, trust_env=False).json()["workers"], pause=0.5)
        assert any(prover.startswith("e ") for prover in worker["provers"]) and worker["cores"] == 1


def test_a_worker_cuts_a_problem_and_the_axioms_of_its_proof_come_back(tmp_path):
    prover = load_prover("e")
    settings = settings_for(prover)
    service = WorkerService([prover], 1, 1000, tmp_path, print)
    service.receive({"a.p": b"fof(a, axiom, p). fof(b, axiom, p & q). fof(c, axiom, r). fof(g, conjecture, p)."})
    trial = Trial(0, Strategy("", {}, prover="e"), 5, asks_axioms=True)
    results = service.run(settings, [(trial, Manifest("a.p", 0, ["a.p"]), [1, 2])])
    service.release(settings)
    (result,) = deserialize(*serialize(results))
    assert result.outcome.axioms == ("b",) and result.outcome.host


def test_a_pool_sends_each_run_with_its_files_to_a_worker_that_has_the_prover(tmp_path):
    write(tmp_path / "more.ax", "fof(b, axiom, q).")
    texts = {"a.p": "include('more.ax'). fof(c, conjecture, q).", "b.smt2": "(assert false)(check-sat)"}
    problems = [ProblemReader().read(write(tmp_path / name, text)) for name, text in texts.items()]
    provers, said = [load_prover("e"), load_prover("z3")], []
    trials = [Trial(place, plain_of(prover), 5) for place, prover in enumerate(provers)]
    create_credentials(credentials_path(None))
    with Daemon("cluster", "start", "--port", 0, "--json") as scheduler:
        cluster = Cluster.at(scheduler.announcement()["address"], None)
        pool = cluster_pool(cluster, settings_for(*provers), problems, said.append)
        with Daemon("worker", cluster.address, "--prover", "e", "--jobs", 1), closing(pool):
            for_z3, for_e = map(pool.submit, trials[::-1])
            assert (for_e.result(120).trial, for_e.result().outcome.status) == (trials[0], Status.PROVED)
            wait_until(lambda: "Waiting for a worker that has the campaign's binary of z3." in said)
            assert not for_z3.done()
            with Daemon("worker", cluster.address, "--prover", "z3", "--jobs", 1):
                assert for_z3.result(120).outcome.status is Status.PROVED


def test_importing_the_credentials_does_not_load_dask():
    program = "import sys, slicewise.prover_runner.execution.cluster.credentials; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
