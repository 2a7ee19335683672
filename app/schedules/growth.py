"""Stores how a campaign's coverage has grown with its runs."""

from dataclasses import asdict

from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.build import frame_of, settings_of
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.runs import load_runs
from slicewise.optimizer.scheduling.growth import growth_of
from slicewise.optimizer.values import ScheduleSpec


def store_growth(campaign: Campaign) -> None:
    """It goes in the campaign's `progress`, which further training replaces."""
    if not campaign.run_count() or campaign.growth():
        return
    evidence = Evidence(campaign)
    frame = frame_of(evidence, ScheduleSpec(campaign.settings.budget))
    growth = growth_of(load_runs(campaign), evidence.table, frame, campaign.settings.seed, *settings_of(evidence))
    estimates = list(zip(growth.seconds, growth.coverage, strict=True)) if growth else []
    campaign.change(progress={"growth": growth and asdict(growth), "estimates": estimates})
