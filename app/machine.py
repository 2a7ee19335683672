"""What this process may use of the machine."""

from prover_runner.cores import core_count

__all__ = ["core_count"]
