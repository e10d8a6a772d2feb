"""The cores and memory that this process may use, and thread pools that keep to them."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from tiebreak.errors import ON_COMMAND_LINE

Item = TypeVar("Item")
Result = TypeVar("Result")

# Containers and batch schedulers set their limits here, where `os` and psutil do not look.
CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")

# The limit, the usage, and the entry of memory.stat for cached files, in cgroups v2 and v1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_NO_LIMIT = 2**62  # cgroups v1 says "none" with a larger number
_LARGEST_KEPT_BLOCK = 2**25 - 2**16


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_core_quotas()])


def free_memory() -> int:
    """In bytes."""
    import psutil

    room = [psutil.virtual_memory().available]
    for folder, (limit, usage, cached) in _memory_limits():
        with suppress(OSError, ValueError, KeyError):
            stats = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            used = int((folder / usage).read_text()) - int(stats[cached])
            room.append(max(int((folder / limit).read_text()) - used, 0))
    return min(room)


@cache
def reuse_freed_memory() -> None:
    """For work that makes and drops many large arrays.

    Once glibc has seen a block this large freed, it keeps smaller ones for reuse. Until then it
    returns each to the system, and faults every page of the next one in again; see mallopt(3).
    """
    np.empty(_LARGEST_KEPT_BLOCK, np.uint8)


@contextmanager
def threads(count: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """By default a thread a core. Leaving it does not wait, so Ctrl-C is answered at once."""
    pool = ThreadPoolExecutor(
        count or cores(), initializer=ON_COMMAND_LINE.set, initargs=(ON_COMMAND_LINE.get(),)
    )
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(work: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    """`map` on `count` threads. Unlike a pool's own, it takes items only as results are taken."""
    ahead: deque[Future[Result]] = deque()
    with threads(count) as pool:
        try:
            for item in items:
                ahead.append(pool.submit(work, item))
                if len(ahead) > count:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        except Exception:
            wait(ahead)  # the caller may be about to close a file that they read
            raise


@cache
def _core_quotas() -> list[int]:
    quotas = []
    for folder in _groups("cpu"):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                quota, period = (int(x) for n in names for x in (folder / n).read_text().split())
                quotas.append(math.ceil(quota / period))
    return [quota for quota in quotas if quota > 0]


@cache
def _memory_limits() -> list[tuple[Path, tuple[str, str, str]]]:
    limits = []
    for folder in _groups("memory"):
        for files in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                if int((folder / files[0]).read_text()) < _NO_LIMIT:
                    limits.append((folder, files))
    return limits


def _groups(controller: str) -> Iterator[Path]:
    """The process's own group and those above it, any of which may hold the tightest limit."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / each for each in (group, *group.parents))
