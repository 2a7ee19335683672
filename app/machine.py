"""What this process may use of the machine."""

import os

import psutil


def core_count() -> int:
    """Under SLURM or taskset, those of the allocation."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
