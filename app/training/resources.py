"""Where a campaign's runs are made."""

from dataclasses import dataclass
from pathlib import Path

from slicewise.prover_runner.execution.cluster.credentials import Cluster


@dataclass(frozen=True)
class Resources:
    jobs: int | None = None  # provers to run at once on this machine; by default one for each core
    cluster: Cluster | None = None  # if set, its workers make the training runs

    @classmethod
    def of(cls, jobs: int | None, address: str | None, credentials: Path | None) -> "Resources":
        return cls(jobs, Cluster.at(address, credentials) if address else None)
