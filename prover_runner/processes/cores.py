"""How many provers this process can run at full speed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_QUOTA_FILES = {"cgroup": ("cpu.cfs_quota_us", "cpu.cfs_period_us"), "cgroup2": ("cpu.max",)}


def _cpu_groups(process: Path) -> Iterator[tuple[str, Path]]:
    """Yields the cgroup version and folder of the process's control group, and of each visible group above it."""
    own = {}
    for line in os.fsdecode((process / "cgroup").read_bytes()).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = Path(name)
    for line in os.fsdecode((process / "mountinfo").read_bytes()).splitlines():
        mount, _, file_system = line.partition(" - ")
        if (version := file_system.partition(" ")[0]) in own:
            top, folder = mount.split(" ")[3:5]  # a container may mount only its own part of the tree
            group = own[version].relative_to(top) if own[version].is_relative_to(top) else Path()
            yield from ((version, folder / level) for level in (group, *group.parents))


def cpu_quotas(process: Path = Path("/proc/self")) -> Iterator[int]:
    """Yields the CPU quota of each control group that limits the process, in whole cores and at least 1.

    Quotas are rounded down, because a throttled prover runs into wall-clock limits. Dask's own count is not used: it
    rounds up, and overlooks parent groups.
    """
    with suppress(OSError):  # a system without control groups
        for version, folder in _cpu_groups(process):
            with suppress(OSError):  # this group does not control the CPU
                quota, period = " ".join((folder / name).read_text() for name in _QUOTA_FILES[version]).split()
                if quota not in ("max", "-1"):
                    yield max(int(quota) // int(period), 1)


def core_count() -> int:
    """The least of the cores in the affinity mask, the control groups' CPU quotas and SLURM's allocation."""
    process = psutil.Process()
    present = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
    return min(present, int(os.environ.get("SLURM_CPUS_PER_TASK") or present), *cpu_quotas())
