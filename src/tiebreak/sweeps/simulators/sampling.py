"""How a team's events are sampled. That depends on no cell's numbers, so it is settled once."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tiebreak.kernels.decisions import Code
from tiebreak.kernels.simd import BITS
from tiebreak.models.decimals import Values
from tiebreak.models.model import Model
from tiebreak.models.roster import Roster
from tiebreak.models.team import Team
from tiebreak.rules import Rule
from tiebreak.sweeps.simulators.base import Sampler
from tiebreak.sweeps.simulators.events import Events
from tiebreak.sweeps.simulators.pouring import of_hearing
from tiebreak.sweeps.simulators.program import Program
from tiebreak.sweeps.simulators.samplers import CountSampler
from tiebreak.sweeps.simulators.splits import of_circuit

# Rough figures, for scheduling alone.
_SECONDS_A_SPLIT = 6e-9
_SECONDS_A_TRIAL = dict.fromkeys(Code, 2e-11) | {
    Code.GATE: 1e-12,
    Code.COUNT: 1e-12,
    Code.DIFFICULTY: 2e-10,
    Code.LEVELS: 1e-10,
    Code.PROBIT: 7e-11,
    Code.LABEL: 5e-11,
}


class Sampling(NamedTuple):
    sampler: Sampler
    inputs: Callable[[Team], list[Values]]
    """The numbers that the sampler takes for each cell."""
    input_rows: int
    seconds_a_cell: float
    seconds_a_trial: float


@lru_cache(32)
def events_of(
    roster: Roster, rules: tuple[Rule, ...], pairs: tuple[tuple[int, int], ...], rates: bool
) -> Events:
    return Events(roster, rules, pairs, rates)


@lru_cache(32)
def by_decisions(events: Events, model: type[Model]) -> Sampling:
    program = Program(events.answers, model)
    program.count(list(events.tallied))
    sampler = program.sampler()[0]
    seconds = sum(_SECONDS_A_TRIAL[code] for code in sampler.program["code"].tolist())
    # Starting a cell takes about as long as a vector of its trials.
    return Sampling(sampler, program.inputs, program.input_rows, BITS * seconds, seconds)


@lru_cache(4)
def by_counts(events: Events, model: type[Model]) -> Sampling:
    network = of_circuit(events, model) or of_hearing(events, model)
    splits, routes = network.arrays()
    sampler = CountSampler(splits, routes, network.bins, network.events)
    return Sampling(sampler, network.inputs, network.chances, _SECONDS_A_SPLIT * len(splits), 0)
