"""Timing a whole process, with the peak memory of it and its children, stage by stage."""

import os
import platform
import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from videograph.models.runtime.backend import cpu_has
from videograph.models.runtime.cores import usable_cores

VIDEOGRAPH = Path(sys.executable).with_name("videograph")
LUIGI = (Path(sys.executable).with_name("luigi"), "--module", "tasks")
_STAGE_LINE = re.compile(r"([A-Z][\w ]+): ([0-9.]+) s\n")


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float  # user and system, with its children
    gigabytes: float
    stages: list[tuple[str, float, float]]  # name, seconds and gigabytes

    def __str__(self) -> str:
        lines = [f"{self.seconds:7.1f} s {self.gigabytes:5.2f} GB {self.cpu_seconds:7.1f} CPU s"]
        lines += [f"    {name:30}{s:7.1f} s {size:5.2f} GB" for name, s, size in self.stages]
        return "\n".join(lines)


def measure(command: Sequence[object]) -> Timing:
    """The process ends each stage with a line such as `Sampling frames: 1.5 s` on stderr."""
    peaks, stages, log = [0.0], [], []
    start, ended = time.perf_counter(), threading.Event()
    cpu_before = _children_cpu_seconds()
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = psutil.Popen(list(map(str, command)), text=True, **streams)

    def watch() -> None:
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peaks[-1] = max(peaks[-1], sum(member.memory_info().rss for member in family) / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    for line in process.stderr:
        log.append(line)
        if match := _STAGE_LINE.fullmatch(line):
            stages.append((match[1], float(match[2]), peaks[-1]))
            peaks.append(0)
    failed = process.wait()
    ended.set()
    if failed:
        raise SystemExit("".join(log))
    cpu_seconds = _children_cpu_seconds() - cpu_before
    return Timing(time.perf_counter() - start, cpu_seconds, max(peaks), stages)


def processor() -> str:
    """The kind of CPU, which belongs beside every figure."""
    features = list(filter(cpu_has, ("avx2", "avx_vnni", "avx512_vnni", "asimddp")))
    return f"{usable_cores()} cores of {platform.machine()}, with {', '.join(features) or '?'}"


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
