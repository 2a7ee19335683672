"""The settings objects, and the `--method` text that sets them."""

from dataclasses import fields

import pytest
from support import ROOT, specialist_run_set

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.settings import ModelSettings, SchedulingSettings, SmboSettings
from slicewise.optimizer.trainers.registry import Method

GROUPS = {"model": ModelSettings, "scheduling": SchedulingSettings, "trainer": SmboSettings}
NUMBERS = [f"{group}.{field.name}" for group, kind in GROUPS.items() for field in fields(kind) if field.name != "name"]


def test_options_set_the_fields_of_settings():
    options = Method.parse("smbo,model.trees=4,model=gp,scheduling.unseen_weight=0.5,trainer.draws=2").options
    assert options.model == ModelSettings("gp", trees=4)
    assert options.scheduling == SchedulingSettings(unseen_weight=0.5)
    assert options.trainer == SmboSettings(draws=2)


def test_settings_reach_the_schedule():
    table = specialist_run_set(problems=30).table()
    options = Method.parse("random,scheduling.strategies=1").options
    assert len(learn_slices(table, Frame(1, 0.1), 0)) >= 3
    assert len(learn_slices(table, Frame(1, 0.1), 0, options.model, options.scheduling)) == 1


@pytest.mark.parametrize("value", ["10000000000", "-1", "inf", "nan"])
def test_every_number_is_bounded(value):
    for name in NUMBERS:
        with pytest.raises(InputError, match=f": {name}: "):
            Method.parse(f"smbo,{name}={value}")


def test_the_manual_lists_every_setting():
    page = (ROOT / "docs" / "method.md").read_text()
    assert [name for name in NUMBERS if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("best", "unknown method 'best'"),
        ("random,rounds=3", "random takes only model, scheduling, strategies, limit"),
        ("random,trainer.draws=3", "random takes only"),
        ("random,limit=2", "limit: .* less than or equal to 1"),
        ("spider,limit=nan", "limit"),
        ("smbo,model", ": model: .*'forest'"),
        ("smbo,model.leaves=3", "model.leaves: model has only name, trees"),
        ("smbo,scheduling=3", ": scheduling: scheduling has only strategies"),
    ],
)
def test_a_bad_method_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        Method.parse(text)
