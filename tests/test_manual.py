"""The manual's examples and links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT, write


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))


def test_the_tutorial_runs_with_shorter_times(tmp_path, formulas):
    shutil.copytree(formulas, tmp_path / "problems")
    write(tmp_path / "new.p", "fof(a, axiom, p(c)). fof(c, conjecture, ?[X]: p(X)).")
    script = re.sub(r"(-time) \d+m", r"\1 2s", blocks("tutorial.md", "sh")).replace("--eval-time 2s", "--eval-time 4s")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("SZS status Theorem") == 2 and "Under 2 shufflings" in done.stdout
    assert (tmp_path / "runs/runs.csv").exists()


def test_the_python_examples_run():
    names = {}
    exec(blocks("python.md", "python"), names)
    assert names["search"].spent > 0


def test_links_between_the_pages_hold():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                page,
                anchor,
            )
