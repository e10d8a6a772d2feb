"""A sweep of rules by simulation."""

import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints, Words
from tiebreak.errors import InputError
from tiebreak.kernels.streams import cell_keys
from tiebreak.models.regions import Region, region, resolved
from tiebreak.rules.circuit import ALWAYS, NEVER
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.base import Claim, Pilot, Simulator, Summary, Work
from tiebreak.sweeps.simulators.estimates import estimate, estimates
from tiebreak.sweeps.simulators.events import Events
from tiebreak.sweeps.simulators.formulas import IN_FORMAT_1, RuleFormulas
from tiebreak.sweeps.simulators.observed import Observed
from tiebreak.sweeps.simulators.rule_options import MAX_TRIALS
from tiebreak.sweeps.simulators.sampling import by_counts, by_decisions, events_of

SHORTCUT = (
    'This run draws every decision and will take a while. With sampler = "counts", results have '
    "the same distribution, and their cost does not grow with trials."
)
NOT_INDEPENDENT = (
    "This check is not independent: under this model the counts sampler takes its chances from the "
    "same integrals as the formulas. With sampler='decisions' it is."
)
_TILE_INPUTS = 2_000_000  # bounds the memory of a tile's numbers for the sampler
_ABSENT = np.full(1, 2.0)  # in a key, stands for a parameter that is not given


class _Weights(NamedTuple):
    means: dict[str, Floats]
    leads: Floats
    observed: Observed


class RuleSimulator(RuleFormulas, Simulator):
    example = Simulator.example

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.pairs = tuple(dict.fromkeys([*self.gains, *self.rivals]))
        self.events = events_of(self.roster, self.rules, self.pairs, "tpr" in self.measures)
        self.labels["event"] = [event.name for event in self.events.tallied.values()]
        if self.roster.by_class:
            self.labels["truth"] = [0, 1]
        self._weights = _weights(self.events, self.pairs)

        counts = self.options.sampler == "counts"
        self.sampling = (by_counts if counts else by_decisions)(self.events, self.model)
        self.sampler = self.sampling.sampler
        self.tile_cells = min(self.tile_cells, 1 + _TILE_INPUTS // self.sampling.input_rows)
        self.shortcut = None if counts else SHORTCUT
        self.unchecked = (NOT_INDEPENDENT,) if counts and self.model.COUNTS_FROM_FORMULAS else ()
        if not counts and self.model.DRAWS_VERSION > 1:
            self.attrs |= {"format_version": 2, "draws_version": self.model.DRAWS_VERSION}
        # Beside cells with more classes, stored draws of two are keyed by `same_error_*` too.
        idle = ("price_", "same_error_") if self.roster.classes == 2 else "price_"
        self.unkeyed = tuple(name for name in config.grid.values if name.startswith(idle))

    def work(self, tile: Tile, pilot: Pilot | None) -> Work:
        sampling, feasible = self.sampling, self.feasible(tile)
        trials: Any = self.options.trials
        if self.options.precision:
            trials = self._trials_needed(tile, feasible, self.options.precision)
        return Work(
            self.keys(tile),
            tile.rows(sampling.inputs(self.team(tile))),
            lambda draws: (draws > 0) * sampling.seconds_a_cell + draws * sampling.seconds_a_trial,
            feasible.ravel() * np.int64(trials),
        )

    def keys(self, tile: Tile) -> Words:
        """Stored results rest on the order of the first seven numbers. The others go by name."""
        given, seed = tile.parameters, self.options.seed or 0

        def accuracies(rate: str) -> list[Floats]:
            return [
                given.get(f"{rate}_{agent}", given.get(f"p_{agent}", _ABSENT)) for agent in "hm"
            ]

        kappas = [given.get(name, _ABSENT) for name in ("kappa_hh", "kappa_hm")]
        prevalence = given.get("prevalence", np.full(1, 0.5))
        keys = cell_keys(seed, [*accuracies("sens"), *kappas, *accuracies("spec"), prevalence])
        for name in given.keys() - IN_FORMAT_1 - {*self.unkeyed}:
            key = cell_keys([seed, zlib.crc32(name.encode())], [given[name]])
            keys = keys + (key * (given[name] > 2) if name == "classes" else key)
        return tile.flat(keys)

    def _trials_needed(self, tile: Tile, feasible: Bools, precision: float) -> Any:
        """Enough for every rule, even if its estimate falls five errors nearer to a half."""
        if precision < 0.5 / MAX_TRIALS**0.5:
            raise InputError(
                f"precision = {precision:g} can need more than {MAX_TRIALS:,} trials a cell. "
                "Ask for 2e-8 or more."
            )
        accuracy = np.nan_to_num(self.formulas(tile, feasible)["accuracy"][1])
        rarer = np.minimum(np.minimum(accuracy, 1 - accuracy).max(0) + 5 * precision, 0.5)
        return np.ceil(rarer * (1 - rarer) / precision**2) + 1

    def summarise(self, tile: Tile, draws: Ints, tallies: Ints) -> Summary:
        feasible, gain_dims = draws > 0, self.lineup.gain_dims
        summary: Summary = {}
        for name, weights in self._weights.means.items():
            summary |= estimates(name, ("rule",), weights, draws, tallies)
        if "spend" in self.measures:
            summary |= self._spend(tile, draws, tallies)
        if self.pairs:
            leads, errors = estimate(self._weights.leads, draws, tallies)
        if self.gains:
            summary["gain"] = gain_dims, leads[: len(self.gains)]
            summary["gain_se"] = gain_dims, errors[: len(self.gains)]
        if self.rivals:
            a, b = (self.pairs.index(pair) for pair in self.rivals)
            clear = resolved(leads[a], errors[a], draws) & resolved(leads[b], errors[b], draws)
            codes = region(feasible, leads[a], leads[b])
            summary["region"] = (), np.where(feasible & ~clear, np.int8(Region.UNRESOLVED), codes)
        team = self.team(tile) if feasible.any() else None
        summary |= self._weights.observed.summarise(tile, team, draws, tallies)
        for name, values in self.formulas(tile, feasible.reshape(tile.shape)).items():
            summary[name if name == "feasible" else f"{name}_exact"] = values
        dtype = np.int32 if (self.options.trials or MAX_TRIALS) < 2**31 else np.int64
        return summary | {
            "trials": ((), draws),
            "tally": (("event",), tallies.astype(dtype, copy=False)),
        }

    def _spend(self, tile: Tile, draws: Ints, tallies: Ints) -> Summary:
        """Humans are asked in turn, so each one raises the total and its square by a known step."""
        team, trials = self.team(tile), np.where(draws > 0, draws, np.nan)
        shares = dict(zip(self.events.tallied, tallies / trials, strict=True))
        shares |= {NEVER: 0 * trials, ALWAYS: trials / trials}
        means, errors = np.zeros((2, len(self.rules), tile.size)) * trials
        for mean, error, asks in zip(means, errors, self.events.asks, strict=True):
            paid: Any = 0
            for agent, row in asks.items():
                price = tile.flat(team.price(agent.role))
                # Whoever is asked, all before them were: this is the variance that they add.
                error += price * shares[row] * (price * (1 - shares[row]) + 2 * (paid - mean))
                mean += price * shares[row]
                paid = paid + price
        return {"spend": (("rule",), means), "spend_se": (("rule",), np.sqrt(abs(errors) / trials))}

    def claims(self, tile: Tile, summary: Summary) -> Iterator[Claim]:
        trials = summary["trials"][1]
        sizes = dict.fromkeys(self.measures, trials)
        if "tpr" in self.measures:
            positives = summary["tally"][1][self.labels["event"].index("positive")]
            sizes |= {"tpr": positives, "fpr": trials - positives}
        for measure, n in sizes.items():
            for i, expected in enumerate(summary[f"{measure}_exact"][1]):
                low, high = self._range(measure, i)
                two_valued = high - low == 1 and measure != "spend"
                if low < high:
                    labels = {"rule": self.rules[i].name}
                    yield Claim(measure, labels, expected, n, low, high, two_valued)
        for i, label in enumerate(self.lineup.comparisons):
            labels = dict.fromkeys(self.lineup.gain_dims, label)
            yield Claim("gain", labels, summary["gain_exact"][1][i], trials, -1, 1, False)
        yield from self._weights.observed.claims(tile, self.team(tile), summary)

    def _range(self, measure: str, rule: int) -> tuple[float, float]:
        """Of a trial's score."""
        asks = self.events.asks[rule]
        if measure == "cost":
            rows = list(asks.values())
            return rows.count(ALWAYS), len(rows) - rows.count(NEVER)
        if measure == "spend":
            prices = (self.config.grid.values.get(f"price_{agent.role}", 1) for agent in asks)
            return 0, float(sum(map(np.max, prices)))
        return 0, 1


@lru_cache(32)
def _weights(events: Events, pairs: tuple[tuple[int, int], ...]) -> _Weights:
    means = {"accuracy": events.accuracy(), "cost": events.cost()}
    if events.on_positives:
        means |= {"tpr": events.accuracy(1), "fpr": events.false_positives()}
    return _Weights(means, np.array([events.difference(*pair) for pair in pairs]), Observed(events))
