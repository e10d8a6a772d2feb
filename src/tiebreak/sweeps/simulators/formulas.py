"""A sweep of rules by the formulas alone."""

from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tiebreak.arrays import Bools
from tiebreak.models.performance import Performance, advantage, performance
from tiebreak.models.regions import RIVALS, region
from tiebreak.models.registry import MODELS
from tiebreak.models.requirements import ways
from tiebreak.models.roster import Roster
from tiebreak.models.team import Team, limits
from tiebreak.rules import Rule
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.base import Summary
from tiebreak.sweeps.simulators.rule_options import RuleOptions
from tiebreak.sweeps.simulators.scored_rules import positions

IN_FORMAT_1 = {"kappa_hh", "kappa_hm", "prevalence"} | {
    f"{rate}_{agent}" for rate in ("p", "sens", "spec") for agent in "hm"
}
_TILE_CELLS = 32_768  # enough to spread Python's costs, and few enough to stay in the cache
_TILE_NUMBERS = 16_000_000  # bounds the memory of a tile's formulas


class RuleFormulas:
    def __init__(self, config: Config) -> None:
        assert isinstance(config.options, RuleOptions)
        self.config, self.options, parameters = config, config.options, config.grid.values
        self.model = MODELS[self.options.model]
        self.roster = roster = Roster.of(parameters | config.largest, self.options.roles or ())
        self.why_infeasible = f"Every cell is infeasible. {limits(self.model, roster)}"
        self.measures = ["accuracy", "cost", "spend"] if roster.roles else ["accuracy", "cost"]
        if roster.classes == 2 and (roster.by_class or "prevalence" in parameters):
            self.measures += ["tpr", "fpr"]
        self.lineup = lineup = self.options.lineup()
        self.rules, self.gains = tuple(map(roster.bind, lineup.rules)), lineup.gains
        self.rivals, new_notation, self.tile_cells = _about(self.rules)
        self.labels: dict[str, list[Any]] = lineup.labels
        self.attrs: dict[str, Any] = lineup.attrs
        new_options = self.options.on_decisions or not roster.machine or new_notation
        if new_options or parameters.keys() - IN_FORMAT_1:
            self.attrs["format_version"] = 2
        self._teams: WeakKeyDictionary[Tile, Team] = WeakKeyDictionary()

    def team(self, tile: Tile) -> Team:
        """Kept while the tile lives, since fitting a model can cost more than the rest."""
        if tile not in self._teams:
            on_decisions = self.options.on_decisions
            self._teams[tile] = Team.of(self.model, self.roster, tile.parameters, on_decisions)
        return self._teams[tile]

    def feasible(self, tile: Tile) -> Bools:
        return tile.flat(self.team(tile).feasible).reshape(tile.shape)

    def example(self, tile: Tile) -> Summary:
        return self.formulas(tile, np.zeros(tile.shape, bool))

    def formulas(self, tile: Tile, feasible: Bools) -> Summary:
        results = [Performance(*[np.nan] * 5)] * len(self.rules)
        leads: dict[tuple[int, int], Any] = dict.fromkeys([*self.gains, *self.rivals], np.nan)
        if feasible.any():
            team = self.team(tile)
            results = performance(team, self.rules)
            for a, b in leads:
                difference = results[a].accuracy - results[b].accuracy
                leads[a, b] = advantage(team, (self.rules[a], self.rules[b]), difference, feasible)
        summary: Summary = {}
        for measure in self.measures:
            summary[measure] = ("rule",), tile.rows([getattr(r, measure) for r in results])
        if self.gains:
            summary["gain"] = self.lineup.gain_dims, tile.rows([leads[pair] for pair in self.gains])
        if not feasible.all():
            blank = np.where(feasible.ravel(), 0, np.nan)
            for _, values in summary.values():
                values += blank
        if self.rivals:
            summary["region"] = (), tile.flat(region(feasible, *map(leads.get, self.rivals)))
        return summary | {"feasible": ((), feasible.ravel())}


@lru_cache(32)
def _about(rules: tuple[Rule, ...]) -> tuple[list[tuple[int, int]], bool, int]:
    """The pairs behind `region`, whether format 1 lacks a rule's form, and the cells of a tile."""
    rivals = positions(rules, RIVALS)
    # The formulas hold a number a cell for each way in which a rule's agents can be right.
    patterns = sum(len(rule.agents) * ways(rule) for rule in rules)
    return (
        rivals if len(rivals) == len(RIVALS) else [],
        any("any" in rule.written for rule in rules),
        min(_TILE_CELLS, 1 + _TILE_NUMBERS // patterns),
    )
