"""Timing, memory and printing, for all the benchmarks."""

import ctypes
import gc
import platform
import statistics
import time
from importlib.metadata import version
from pathlib import Path

import psutil


def seconds(work, budget=0.4):
    """Return the median time of a warm call. Quick calls are timed in batches."""
    work()
    start = time.perf_counter()
    work()
    once = time.perf_counter() - start
    batch, samples = max(int(0.002 / once), 1), []
    while len(samples) < 3 or time.perf_counter() < start + budget:
        before = time.perf_counter()
        for _ in range(batch):
            work()
        samples.append((time.perf_counter() - before) / batch)
    return statistics.median(samples)


def peak_megabytes(work):
    """Return how far the process's resident memory rises in a call. It needs Linux and glibc."""
    status = Path("/proc/self/status")
    if not status.exists():
        return float("nan")
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Otherwise the call would reuse freed memory unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = psutil.Process().memory_info().rss
    work()
    peak = next(line for line in status.read_text().splitlines() if line.startswith("VmHWM"))
    return max(int(peak.split()[1]) * 1024 - before, 0) / 1e6


def duration(value):
    unit, scale = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if value >= s or s < 1e-5
    )
    return f"{float(f'{value / scale:.3g}'):g} {unit}"


def table(*header):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def describe_machine(*packages):
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    cpu = next((line.split(": ")[1] for line in lines if "model name" in line), platform.machine())
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    print(f"{cpu}, {psutil.cpu_count()} cores. Python {platform.python_version()}, {versions}.")
