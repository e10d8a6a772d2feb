"""The two files of a run. Neither replaces what tiebreak did not write, or what someone typed."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tiebreak.live.blind import is_bare_list
from tiebreak.live.logbook import read_cells
from tiebreak.output import files
from tiebreak.output.csv import as_csv
from tiebreak.rules import Rule
from tiebreak.rules.agents import ADVISED, HUMAN


@dataclass(frozen=True)
class LogFile:
    """Where the decisions go. `decide` judges what is there, and carries all of it over."""

    path: Path
    version: tuple[int, int] | None

    @classmethod
    def at(cls, path: Path) -> "LogFile":
        return cls(path, _version(path))

    @property
    def earlier(self) -> Path | None:
        return self.path if self.version else None

    def read(self) -> pd.DataFrame:
        return read_cells(self.path)

    def write(self, decided: pd.DataFrame) -> None:
        files.write(self.path, as_csv(decided), ours=lambda path: _version(path) == self.version)


@dataclass(frozen=True)
class BlindFile:
    path: Path
    logs: list[pd.DataFrame]
    """Those whose cases and roles an earlier list could hold."""

    def check(self) -> None:
        if _version(self.path) and not self._is_ours(self.path):
            raise files.NotOurs(
                f"{self.path} is not a bare list of these cases, and may hold someone's answers. "
                "Move it, or choose another file for the blind list."
            )
        files.check(self.path, self._is_ours)

    def write(self, waiting: pd.DataFrame) -> None:
        files.write(self.path, as_csv(waiting), self._is_ours)

    def _is_ours(self, path: Path) -> bool:
        rules = pd.concat([log["rule"] for log in self.logs])
        roles = {agent.role for rule in rules.unique() for agent in Rule.parse(rule).agents}
        return is_bare_list(path, rules.index, {HUMAN, ADVISED, *roles})


def _version(path: Path) -> tuple[int, int] | None:
    """What tells that a file has changed, if there is one with anything in it."""
    if not path.is_file() or not (status := path.stat()).st_size:
        return None
    return status.st_size, status.st_mtime_ns
