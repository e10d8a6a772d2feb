"""A hearing as a network of binomial splits, which serves any team."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from tiebreak.errors import InputError
from tiebreak.kernels.counts import NO_DRAW
from tiebreak.models.agents import ratio
from tiebreak.models.decimals import Values
from tiebreak.models.hearing import ALWAYS_SERVED, Asks, Hearing, Question, Seen, Step, Topic
from tiebreak.models.model import Model, Pattern, extended
from tiebreak.models.requirements import ways
from tiebreak.models.scores import BANDS, Band
from tiebreak.models.team import Team
from tiebreak.rules import Decide, Rule
from tiebreak.rules.agents import MACHINE
from tiebreak.sweeps.simulators.answers import POSITIVE
from tiebreak.sweeps.simulators.events import Events
from tiebreak.sweeps.simulators.splits import Network

MAX_SPLITS = 1_000_000
# Tighter than the formulas' limits.
COUNTED_WAYS, COUNTED_AGENTS_WITH_CLASSES = 256, 11


def of_hearing(events: Events, model: type[Model]) -> Network:
    for rule in events.rules:
        _check_size(rule)
    network = Network(len(events.tallied))
    if POSITIVE in events.circuit.makers:
        starts = {truth: network.new_bin() for truth in (0, 1)}
        at_start = [i for i, event in enumerate(events.tallied.values()) if event.moment is None]
        prevalence = network.chance(POSITIVE, lambda team: team.prevalence)
        network.split(network.start, prevalence, [starts[0]], [starts[1], *at_start])
    else:
        starts = {0: network.start}
    for truth, start in starts.items():
        hearing = Hearing(events.rules, events.roster, truth, tuple(events.pairs.values()))
        _Pouring(network, events, hearing, model).pour(start)
    return network


def _check_size(rule: Rule) -> None:
    """Refuse at once what would take seconds to find too large."""
    agents = len(rule.agents)
    if rule.classes > 2 and agents > COUNTED_AGENTS_WITH_CLASSES:
        limit = f"{COUNTED_AGENTS_WITH_CLASSES} agents with more than two classes"
    elif agents > ALWAYS_SERVED and ways(rule) > COUNTED_WAYS:
        limit = f"{ALWAYS_SERVED} agents, or more who can be right in at most {COUNTED_WAYS} ways"
    else:
        return
    raise InputError(
        f"rule {rule.name!r} is too large for the counts sampler, whose limit is {limit}. "
        "Use sampler='decisions'."
    )


class _Pouring:
    """A bin is a step of the hearing, with what the answers so far tell of the hidden state."""

    def __init__(
        self, network: Network, events: Events, hearing: Hearing, model: type[Model]
    ) -> None:
        self.network, self.events, self.hearing, self.model = network, events, hearing, model
        self.truth = hearing.truth * events.roster.by_class
        self.bins: dict[Step | Decide, dict[Pattern, int]] = defaultdict(
            lambda: defaultdict(network.new_bin)
        )
        self._tallies: dict[Asks | Seen | Decide, list[int]] = {}
        self._histories: dict[tuple[Pattern, str, bool], Pattern] = {}

    def pour(self, start: int) -> None:
        rules = self.hearing.rules
        limited = len(rules) > 1 or len(rules[0].agents) > ALWAYS_SERVED
        self.bins[self.hearing.start][()] = start
        for step in _in_order(self.hearing.start):
            for history, source in self.bins.pop(step).items():
                if isinstance(step, Step) and isinstance(step.agent, Question):
                    self._ask(step, step.agent, history, source)
                else:
                    self._note(step, history, source)
            if limited and len(self.network.splits) > MAX_SPLITS:
                raise InputError(
                    f"The counts sampler needs more than {MAX_SPLITS:,} splits for these rules, "
                    "which is the limit. Give fewer or smaller rules, or sampler='decisions'."
                )

    def _note(self, step: Step | Decide, history: Pattern, source: int) -> None:
        note = step if isinstance(step, Decide) else step.agent
        assert not isinstance(note, Question)
        if note not in self._tallies:
            self._tallies[note] = self._tallied_at(note)
        bins = self._tallies[note]
        if isinstance(step, Step):
            bins = [*bins, self._bin(step.following[0], history)]
        for first in range(0, len(bins), 2):  # every split pays for the longest route
            self.network.split(source, NO_DRAW, bins[first : first + 2], [])

    def _tallied_at(self, note: Asks | Seen | Decide) -> list[int]:
        facts: object = note.label if isinstance(note, Decide) else None
        if isinstance(note, Seen):
            labels = (label - self.hearing.truth for label in note.labels)
            facts = dict(zip(note.pair, labels, strict=True))
        moment = note.pair if isinstance(note, Seen) else note if isinstance(note, Asks) else Decide
        return [
            i
            for i, event in enumerate(self.events.tallied.values())
            if event.moment == moment
            and event.on_positives <= self.hearing.truth
            and event.holds(facts)
        ]

    def _ask(self, step: Step, question: Question, history: Pattern, source: int) -> None:
        network, truth, (topic, draw, _) = self.network, self.truth, question
        histories = [history] * len(step.following)
        if topic is Topic.RIGHT:
            skill = self.model.skill_of(draw)
            chances = [network.chance_of_right(truth, history, skill)]
            if self.model.informs(skill):
                histories = [self._told(history, skill, right) for right in (False, True)]
        elif topic is Topic.COIN:
            chances = [network.chance((draw.name, truth), lambda t: t.sides[truth].coin(draw.name))]
        elif topic is Topic.LABEL:
            chances = [
                self._label_chance(draw.name != MACHINE, i) for i in range(len(histories) - 1)
            ]
        else:
            chances = [self._band_chance(band) for band in BANDS.values() if band.upper]
            histories = [self._told(history, band, True) for band in BANDS]
        bins = list(map(self._bin, step.following, histories))
        if topic in (Topic.RIGHT, Topic.COIN):
            bins.reverse()  # their chance is that of the second answer
        # Each split takes out the trials with one answer, and the last answer gets the rest.
        for i, chance in enumerate(chances):
            rest = network.new_bin() if i + 1 < len(chances) else bins[-1]
            network.split(source, chance, [rest], [bins[i]])
            source = rest
        if not chances:
            network.split(source, NO_DRAW, bins, [])

    def _label_chance(self, human: bool, earlier: int) -> int:
        def chance(team: Team) -> Values:
            if earlier:
                return 1 / np.maximum(team.lure.wrong_labels - earlier, 1)
            return np.minimum(team.lure.chances(human, 1, lure=True)[0], 1)

        return self.network.chance((Topic.LABEL, human, earlier), chance)

    def _band_chance(self, band: Band) -> int:
        from scipy.special import ndtr

        truth = self.truth

        def chance(team: Team) -> Values:
            cuts = team.sides[truth].model.cuts
            above = ndtr(-cuts[band.lower]) if band.lower else 1
            return 1 - ratio(ndtr(-cuts[band.upper or ""]), above)

        return self.network.chance((band, truth), chance)

    def _told(self, history: Pattern, skill: str, right: bool) -> Pattern:
        if (history, skill, right) not in self._histories:
            self._histories[history, skill, right] = extended(history, skill, right)
        return self._histories[history, skill, right]

    def _bin(self, step: Step | Decide, history: Pattern) -> int:
        return self.bins[step][history if isinstance(step, Step) else ()]


def _in_order(start: Step) -> Iterator[Step | Decide]:
    """Each state after all that lead to it."""
    waiting: Counter[Step | Decide] = Counter()
    reached = [start]
    for step in reached:
        for following in step.following:
            waiting[following] += 1
            if waiting[following] == 1 and isinstance(following, Step):
                reached.append(following)
    ready: list[Step | Decide] = [start]
    while ready:
        yield (state := ready.pop())
        for following in state.following if isinstance(state, Step) else ():
            waiting[following] -= 1
            if not waiting[following]:
                ready.append(following)
