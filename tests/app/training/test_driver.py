"""Training a stored campaign."""

import pytest
from support import write

from slicewise.app.campaign import run as campaigns
from slicewise.app.store.checks import load_refusals, store_refusals
from slicewise.app.system.progress import Watcher
from slicewise.app.training.resources import Resources
from slicewise.optimizer.errors import ChangedError
from slicewise.optimizer.values import Status
from slicewise.prover_runner import pins


@pytest.mark.parametrize("name", ["a.p", "more.ax", "prover.sh"])
def test_no_run_is_made_on_a_changed_file(tmp_path, trial_on, monkeypatch, name):
    monkeypatch.setattr(pins, "_PATIENCE_SECONDS", 0)
    original = (tmp_path / name).read_text()
    write(tmp_path / name, original + "\n# changed\n")
    with pytest.raises(ChangedError, match=f"{name}.* has changed"):
        trial_on()
    write(tmp_path / name, original)
    assert trial_on().outcome.status is Status.PROVED


def test_a_refusal_whose_cause_has_passed_is_taken_back(small):
    store_refusals(small, "fake", {0: "cannot open the file"})
    assert not load_refusals(campaigns.drive(small, Resources(1), Watcher(), train_time=0.4), "fake")
