"""CPU quotas, in the files that Linux's control groups show."""

import os

import pytest

from videograph.models.runtime import cores

V1 = "5:cpuset:/\n4:cpu,cpuacct:/docker/a1\n0::/\n"
V1_PERIOD = {"cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "200000 100000"}, 2),
        ("0::/\n", {"cpu.max": "max 100000"}, 16),
        ("0::/\n", {"cpu.max": "10000 100000"}, 1),
        ("0::/\n", {"cpu.max": "6400000 100000"}, 16),
        ("0::/a/b:c\n", {"a/cpu.max": "125000 50000", "a/b:c/cpu.max": "800000 100000"}, 3),
        (V1, V1_PERIOD | {"cpu/cpu.cfs_quota_us": "400000"}, 4),
        (V1, V1_PERIOD | {"cpu/cpu.cfs_quota_us": "-1"}, 16),
        (V1, {f"cpu/docker/a1/cpu.cfs_{name}_us": "1000" for name in ("quota", "period")}, 1),
        (None, {}, 16),
    ],
)
def test_a_quota_limits_the_cores(tmp_path, monkeypatch, memberships, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)
    monkeypatch.setattr(cores, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    if memberships:
        (tmp_path / "memberships").write_text(memberships)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cores.usable_cores() == expected
