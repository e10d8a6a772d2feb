"""What a search chooses among."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiebreak.rules import Agent, Rule
from tiebreak.tables.study.answers import Answers

LOW, THRESHOLD, HIGH = "low", "threshold", "high"
AS_GIVEN = 0.5
"""The threshold that leaves verdicts of 0 and 1 as they are."""


@dataclass(frozen=True)
class Candidate:
    """A rule with a machine in each of its machines' places.

    One machine's scores are cut into bands, at `cuts`. A cut that is None is open to the search.
    """

    rule: Rule
    columns: tuple[int, ...] = ()
    """The machine for each of `rule.machines`."""
    machine: int | None = None
    """The one whose scores are cut: the first that has any."""
    cuts: tuple[str, ...] = ()
    """From the lowest up, some of LOW, THRESHOLD and HIGH."""
    threshold: float | None = None
    low: float | None = None
    high: float | None = None
    partners: tuple[tuple[int, float | None], ...] = ()
    """Each further machine with scores, and its threshold. An open one is its own best."""
    verdicts: bool = False
    """Whether its "scores" are verdicts of 0 and 1, whose threshold nobody may move."""

    @classmethod
    def of(cls, rule: Rule, columns: tuple[int, ...], answers: Answers) -> "Candidate":
        voting = [
            c for agent, c in zip(rule.machines, columns, strict=False) if agent in rule.agents
        ]
        scored = [column for column in voting if column not in answers.verdicts]
        if voting and not scored and answers.classes == 2 and not rule.has_triage:
            return cls(rule, columns, voting[0], (THRESHOLD,), AS_GIVEN, verdicts=True)
        machine = columns[0] if rule.has_triage else next(iter(scored), None)
        cuts: tuple[str, ...] = (THRESHOLD,) * (machine in scored)
        if rule.has_triage:
            cuts = (LOW, *cuts, HIGH) if answers.classes == 2 else (HIGH,)
        partners = tuple((column, None) for column in scored if column != machine)
        return cls(rule, columns, machine, cuts, partners=partners)

    def at(
        self, threshold: float | None = None, low: float | None = None, high: float | None = None
    ) -> "Candidate":
        """With the given cuts fixed, if it has them. One threshold serves all machines."""
        if self.verdicts:
            return self
        given = {THRESHOLD: threshold, LOW: low, HIGH: high}
        fixed = {cut: given[cut] for cut in self.cuts if given[cut] is not None}
        partners = self.partners
        if threshold is not None:
            partners = tuple((column, threshold) for column, _ in partners)
        return replace(self, partners=partners, **fixed)  # type: ignore[arg-type]

    def with_thresholds(self, thresholds: Mapping[int, float]) -> "Candidate":
        """With a threshold of its own for each of these machines."""
        own = self.threshold
        if THRESHOLD in self.cuts and self.machine is not None and not self.verdicts:
            own = thresholds.get(self.machine, own)
        partners = tuple((column, thresholds.get(column, now)) for column, now in self.partners)
        return replace(self, threshold=own, partners=partners)

    @cached_property
    def fixed(self) -> tuple[float | None, ...]:
        """The value of each cut. A threshold outside the band acts as the band's nearer end."""
        threshold = self.threshold
        if threshold is not None:
            threshold = max(threshold, -np.inf if self.low is None else self.low)
            threshold = min(threshold, np.inf if self.high is None else self.high)
        values = {LOW: self.low, THRESHOLD: threshold, HIGH: self.high}
        return tuple(values[cut] for cut in self.cuts)

    @property
    def thresholds(self) -> dict[int, float | None]:
        """By column: those of the machine that is cut, and of its partners."""
        own = {} if self.machine is None else {self.machine: self.threshold}
        return own | dict(self.partners)

    @property
    def first_voter(self) -> tuple[int, float | None]:
        """The column of the first machine that votes, and its threshold if it gives scores."""
        column = next(iter(self.voters.values()))
        return column, self.thresholds.get(column)

    @cached_property
    def open_partners(self) -> tuple[int, ...]:
        return tuple(column for column, threshold in self.partners if threshold is None)

    @property
    def is_open(self) -> bool:
        return None in self.fixed or bool(self.open_partners)

    @property
    def bands(self) -> int:
        return len(self.cuts) + 1

    @property
    def variants(self) -> int:
        """What its machines could say of a case: a band, and each open partner's verdict."""
        return self.bands << len(self.open_partners)

    @cached_property
    def voters(self) -> dict[Agent, int]:
        """The machines that vote, unlike one that only triages or advises."""
        pairs = zip(self.rule.machines, self.columns, strict=False)
        return {agent: column for agent, column in pairs if agent in self.rule.agents}
