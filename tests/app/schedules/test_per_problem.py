"""A campaign's per-problem schedules."""

import subprocess

from support import (
    document,
    fake_prover,
    slicewise,
    write,
)


def test_each_kind_of_problem_gets_its_own_schedule(tmp_path):
    """The budget holds one slice, and the size of a problem tells which."""
    for index in range(90):
        axioms = "".join(f"fof(a{n}, axiom, q{n}).\n" for n in range(index % 3 * 5))
        write(tmp_path / f"set/p{index}.p", f"% {'abc'[index % 3]}\n{axioms}fof(c, conjecture, p{index}).\n")
    prover = fake_prover(tmp_path, list("abc"))
    write(prover, "grid = 0.2\n" + prover.read_text())
    arguments = ["--budget", 0.2, "--train-time", 7, "--holdout", 0.1, "--method", "random,strategies=3,limit=0.15"]
    contenders = document("optimize", tmp_path / "set", "--prover", prover, *arguments, "--name", "n")["evaluation"][
        "contenders"
    ]
    assert contenders["auto"]["solved"] == 9 > contenders["schedule"]["solved"]
    slicewise("schedule", "n", "--format", "sh", "--branch", "-o", tmp_path / "rule.sh")
    for index, mode in enumerate("abc"):
        problem = tmp_path / f"set/p{index}.p"
        (part,) = document("schedule", "n", "--problem", problem)["schedule"]["slices"]
        assert part["strategy"] == f"mode={mode}"
        assert subprocess.run(["sh", tmp_path / "rule.sh", problem], capture_output=True).returncode == 0
    assert {document("prove", "n", tmp_path / f"set/p{index}.p")["per_problem"] for index in (0, 1)} >= {True}
    both = document("schedule", "n", "--cores", 2)["schedule"]["slices"]
    assert [(part["core"], part["start"]) for part in both] == [(0, 0), (1, 0)]
    assert document("prove", "n", problem, "--cores", 3, "--static")["szs"] == "Theorem"
