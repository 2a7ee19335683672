"""A campaign on a real cluster, while its parts are killed. The benchmark does more rounds of it."""

import random
import time
from contextlib import ExitStack

import psycopg
from psycopg.rows import namedtuple_row
from services import Daemon, Postgres, Server, files_of, free_port
from support import slicewise


def _runs(url):
    with psycopg.connect(url, row_factory=namedtuple_row) as connection:
        return connection.execute("SELECT * FROM runs ORDER BY number").fetchall()


def survive(examples, rounds):
    """Returns the campaign's last progress, and its runs."""
    slicewise("cluster", "init")
    address, rng = f"127.0.0.1:{free_port()}", random.Random(0)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        url = postgres.new_database()
        stack.enter_context(Daemon("cluster", "start", "--port", address.partition(":")[2]))
        workers = [stack.enter_context(Daemon("worker", address, "--prover", "e", "--jobs", 1)) for _ in range(2)]
        server = stack.enter_context(Server("--db", url, "--cluster", address, "--prover", "e"))
        server.upload("set", files_of(examples))
        settings = {"problems": "set", "prover": "e", "budget": 0.3, "train_time": 8, "eval_time": 0}
        server.ask("/campaigns", "POST", 201, json={"name": "n", **settings})
        stored = []
        for victim in [*workers[:1], server, postgres] * rounds:
            progress = server.wait_for("n", lambda now: now["state"] == "running" and now["runs"] > len(stored))  # noqa: B023
            if progress["train_time"] - progress["prover_seconds"] < 6:
                server.ask("/campaigns/n/extend", "POST", json={"train_time": 3})
            time.sleep(rng.random() / 3)
            before = _runs(url)
            assert before[: len(stored)] == stored
            postgres.kill() if victim is postgres else victim.stop(kill=True)
            victim.start()
            stored = _runs(url)
            assert stored[: len(before)] == before
        progress, runs = server.wait_for("n", lambda now: now["state"] == "finished"), _runs(url)
        assert runs[: len(stored)] == stored
        assert len({(run.problem, run.strategy, run.cost_limit) for run in runs}) == len(runs)
        assert progress["runs"] == len(runs) and abs(progress["prover_seconds"] - sum(run.cost for run in runs)) < 1e-6
        assert not [process for worker in workers for process in worker.family() if process.name() == "eprover"]
        return progress, runs
