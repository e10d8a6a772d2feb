"""Progress on standard error: a bar on a terminal, and a plain line now and then in a log."""

import sys
import time
from collections.abc import Callable
from typing import Any

from tiebreak.output.terminal import note

QUIET_SECONDS = 1.5
LOG_SECONDS = 15


class Progress:
    """Silent, and free, until the work has lasted a while; only then is `total` asked for."""

    def __init__(self, name: str, total: Callable[[], float]) -> None:
        self._name, self._find_total = name, total
        self._started = time.monotonic()
        self._due = self._started + QUIET_SECONDS
        self._done = self._total = 0.0
        self._paced_from = self._started, 0.0
        self._bar: Any = None

    def advance(self, amount: float) -> None:
        self._done += amount
        if time.monotonic() < self._due:
            return
        from tqdm import tqdm

        if not self._total:
            self._total = self._find_total()
            if sys.stderr.isatty():
                shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} remaining"
                self._bar = tqdm(
                    desc=self._name, total=1, initial=self._share, bar_format=shape, leave=False
                )
            # Start-up and compilation say nothing of the pace.
            self._paced_from = time.monotonic(), self._share
            self._due = time.monotonic() + QUIET_SECONDS * (self._bar is None)
        elif self._bar is not None:
            self._bar.update(self._share - self._bar.n)
        elif self._share < 1:
            now, (then, share) = time.monotonic(), self._paced_from
            remaining = (now - then) * (1 - self._share) / max(self._share - share, 1e-15)
            note(
                f"{self._name}: {self._share:.0%} done, {tqdm.format_interval(remaining)} remaining"
            )
            self._due = now + max(LOG_SECONDS, (now - self._started) / 10)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    @property
    def _share(self) -> float:
        return min(self._done / self._total, 1)
