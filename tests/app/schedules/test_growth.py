import os

from support import saved, specialist_run_set

from slicewise.app.campaign.create import replay_draft
from slicewise.app.campaign.report import details
from slicewise.app.campaign.run import drive
from slicewise.app.cli.display import campaign_lines
from slicewise.app.server.api.models import Growth
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.app.store.settings import Settings
from slicewise.app.system.progress import Watcher
from slicewise.app.training.resources import Resources


def test_a_finished_training_says_whether_more_would_help(tmp_path):
    run_set = specialist_run_set()
    draft = replay_draft(Settings(1, 200, replay=str(saved(run_set, tmp_path / "set"))), run_set, 0, Watcher())
    campaign = drive(create(Database(os.environ["SLICEWISE_DB"]), "n", draft), Resources(1), Watcher())
    document = details(campaign)
    growth = Growth(**document["growth"])
    assert growth.more_would_help and growth.coverage[0] < growth.coverage[-1] <= 0.85
    assert campaign.current("progress")["estimates"][-1] == [growth.seconds[-1], growth.coverage[-1]]
    assert "More training should help" in "".join(campaign_lines(document))
