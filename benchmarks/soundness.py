"""Puts every strategy of a campaign that has answered a problem through the soundness checks, and stores nothing.

python benchmarks/soundness.py CAMPAIGN
"""

import os
import sys

from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import provers_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.prover_runner.execution.runner import Runners
from slicewise.prover_runner.processes.cores import core_count

database = Database(os.environ.get("SLICEWISE_DB"))
database.writable = False
evidence = Evidence(campaign := Campaign.named(database, sys.argv[1]))
table = evidence.table
strategies = evidence.unchecked(s for s, answers in zip(table.strategies, table.answer, strict=True) if answers.any())
with Runners(provers_of(campaign).values(), campaign.settings.memory_mb) as runners:
    checker = SoundnessChecker(evidence, runners)
    checker.check(dict.fromkeys(strategies), core_count())
print(f"{len(strategies)} strategies checked in {checker.seconds:.0f} CPU seconds")
print(f"{len(evidence.soundness().get('unconfirmed', ()))} answers stay unconfirmed")
for strategy, reason in evidence.table.banned.items():
    print(f"Banned {strategy.name}: {reason}")
