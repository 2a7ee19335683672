"""Stores that earlier releases wrote."""

import shutil
import sqlite3
from pathlib import Path

from support import fake_problems, fake_prover

from slicewise.app.campaign import run as campaigns
from slicewise.app.campaign.report import details, schedule_document
from slicewise.app.cli.display import evaluation_lines
from slicewise.app.schedules.cache import static_schedule
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.cache import cached_budgets
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.app.store.listing import list_strategies
from slicewise.app.store.runs import load_runs
from slicewise.app.system.progress import Watcher
from slicewise.app.training.resources import Resources
from slicewise.prover_runner.provers.registry import load_prover


def test_a_store_of_release_3bd8253_opens_whole_and_resumes(tmp_path):
    fake_problems(tmp_path / "problems", ["a", "b"] * 4)
    prover = load_prover(str(fake_prover(tmp_path, ["a", "b", "liar"])))
    script = Path(__file__).with_name("0003.sql").read_text()
    for name, value in {"folder": tmp_path, "key": prover.key, "sh": shutil.which("sh")}.items():
        script = script.replace(f"{{{name}}}", str(value))
    with sqlite3.connect(tmp_path / "old.db") as old:
        old.executescript(script)
        runs = old.execute("SELECT problem, seconds FROM runs ORDER BY number").fetchall()
    old.close()

    campaign = Campaign.named(Database(str(tmp_path / "old.db")), "old")
    before = details(campaign)
    assert (before["state"], before["runs"], before["evaluation"]["problems"]) == ("finished", len(runs), 2)
    assert before["schedule"]["slices"] and before["soundness"]["banned"][0]["strategy"] == "mode=liar"
    assert "were not checked" in "".join(evaluation_lines(before["evaluation"]))
    assert [entry["name"] for entry in list_strategies(campaign, 0, 9) if entry["fault"]] == ["mode=liar"]
    assert list(cached_budgets(campaign, "coverage on 1")) == [0.2]

    assert not before["schedule"]["checked"]
    assert schedule_document(campaign, static_schedule(campaign))["schedule"] == before["schedule"] | {"checked": True}
    assert static_schedule(campaign, spec_of(campaign, 2)).schedule.budget == 2 and campaign.listings

    campaign = campaigns.drive(campaign, Resources(1), Watcher(), train_time=3)
    after, kept = details(campaign), load_runs(campaign)
    assert list(zip(kept.problem.tolist(), kept.seconds.tolist(), strict=True))[: len(runs)] == runs
    assert after["state"] == "finished" and "rechecked" in after["evaluation"]
    assert [ban["strategy"] for ban in after["soundness"]["banned"]] == ["mode=liar"]
