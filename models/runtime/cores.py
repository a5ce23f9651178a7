"""How many cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The cores that it may run on, or fewer if a container or service has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, _quotas_in_cores())])


def _quotas_in_cores() -> Iterator[float]:
    """The quota of this process's control group, and of each group above it."""
    try:
        memberships = _MEMBERSHIPS.read_text(errors="surrogateescape").splitlines()
    except OSError:  # not Linux
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers:  # cgroup v2
            root, names = _CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):  # cgroup v1
            root, names = _CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may be told the host's path for its group, and yet see that group as the root.
        path = PurePosixPath(group.lstrip("/"))
        for level in (path, *path.parents):
            with suppress(OSError):
                quota, period = " ".join((root / level / n).read_text() for n in names).split()
                if quota not in ("max", "-1"):
                    yield int(quota) / int(period)
