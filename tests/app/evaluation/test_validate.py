"""`validate`."""

from pathlib import Path

import pytest
from support import (
    document,
    needs_vampire,
    write,
)

from slicewise.app.cli.display import evaluation_lines
from slicewise.app.evaluation.validate import validate
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError


def test_validate_never_runs_a_problem_that_trained(tmp_path, small):
    write(tmp_path / "calls", "")
    result = validate(small, Watcher(), [tmp_path / "set"])
    ran = {line.split()[1] for line in (tmp_path / "calls").read_text().splitlines()}
    assert (result["problems"], result["of_trained_families"]) == (len(small.held_out), 0)
    assert {path for path in ran if "/set/" in path} == {record.path for record in small.held_out}


def test_validate_leaves_out_copies_and_does_not_call_trained_families_held_out(tmp_path, small):
    family = Path(small.training[0].family).name
    copy = write(tmp_path / "new/copy.p", f"% a\nfof(goal,conjecture,{family}( 0 )). /* moved */ fof(other,axiom,q).")
    with pytest.raises(InputError, match="trained on all of these problems, or on copies"):
        validate(small, Watcher(), (copy,))
    fresh = write(tmp_path / "new/fresh.p", "% a\nfof(h, axiom, q).\nfof(g, conjecture, w(0)).")
    assert next(evaluation_lines(validate(small, Watcher(), (copy, fresh)))).startswith("Held out, 1 problems")
    result = validate(small, Watcher(), (fresh, write(tmp_path / f"new/{family}/7.p", "% a\nfof(g, conjecture, v).")))
    assert (result["problems"], result["of_trained_families"]) == (2, 1)
    assert "Held out" not in "".join(evaluation_lines(result))


@needs_vampire
def test_vampire_trains_on_shufflings_and_runs_on_two_cores(formulas):
    problems = sorted(formulas.iterdir())[:12]
    arguments = ["--budget", 0.3, "--train-time", 2, "--eval-time", 0, "--shuffle", 2, "--goal", "proof", "--name", "n"]
    trained = document("optimize", *problems, "--prover", "vampire", *arguments)
    assert trained["training_problems"] == 3 * (12 - len(trained["held_out"]))
    assert "--cores 2" in document("schedule", "n", "--cores", 2, "--format", "vampire")["text"]
    result = document("validate", "n", "--cores", 2, "--shuffle", 2)["contenders"]["schedule"]
    spread = result["shuffled"]
    assert (
        not result["errors"] and len(spread["solved"]) == 2 and spread["always"] <= spread["mean"] <= spread["ever"] > 0
    )
