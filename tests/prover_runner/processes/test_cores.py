import pytest
from support import write

from slicewise.prover_runner.processes import cores
from slicewise.prover_runner.processes.cores import core_count


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("groups", "top", "files", "expected"),
    [
        ("0::/", "/", {"v2/cpu.max": "250000 100000"}, 2),
        ("0::/", "/", {"v2/cpu.max": "50000 100000"}, 1),
        ("0::/", "/", {"v2/cpu.max": "max 100000"}, None),
        ("0::/a/b:c/d", "/", {"v2/a/cpu.max": "150000 50000", "v2/a/b:c/cpu.max": "800000 100000"}, 3),
        ("0::/a", "/", {"v2/other/cpu.max": "100000 100000"}, None),
        ("2:cpu,cpuacct:/a/b\n1:cpuset:/c\n0::/", "/", version_1("v1/a", 390000) | version_1("v1/a/b", -1), 3),
        ("1:cpu:/docker/id", "/docker/id", version_1("v1", 200000), 2),
        ("1:cpu:/docker/id/a", "/docker/id", version_1("v1", 400000) | version_1("v1/a", 200000), 2),
        ("1:cpu:/", "/", version_1("v1", -1), None),
    ],
)
def test_the_tightest_quota_above_a_process_is_found(tmp_path, groups, top, files, expected):
    mounts = (
        "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
        f"2 1 0:2 {top} {tmp_path}/v1 rw shared:3 - cgroup cgroup rw,cpu,cpuacct\n"
        f"3 1 0:3 {top} {tmp_path}/v2 rw - cgroup2 cgroup2 rw"
    )
    for name, text in (files | {"cgroup": groups, "mountinfo": mounts}).items():
        write(tmp_path / name, f"{text}\n")
    assert min(cores.cpu_quotas(tmp_path), default=None) == expected


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert not list(cores.cpu_quotas(tmp_path))


@pytest.mark.parametrize(("quotas", "slurm", "expected"), [([], "", 8), ([16], "", 8), ([5, 3], "4", 3), ([5], "4", 4)])
def test_the_least_of_the_limits_counts(monkeypatch, quotas, slurm, expected):
    monkeypatch.setattr("psutil.Process.cpu_affinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(cores, "cpu_quotas", lambda: quotas)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    assert core_count() == expected
