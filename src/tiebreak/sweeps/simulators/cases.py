"""One cell's trials as cases, each with its truth and every agent's answer."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.kernels import probits
from tiebreak.kernels.decisions import BLOCK, DIFFICULTY_PURPOSE, count_events
from tiebreak.models.roster import Draw, Roster
from tiebreak.models.scores import score
from tiebreak.models.team import Team
from tiebreak.rules import Agent, Kind, Rule
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.sweeps.simulators.answers import TeamAnswers
from tiebreak.sweeps.simulators.program import Program, purpose


def agents_of(
    roster: Roster, rules: Sequence[Rule], humans: int | None
) -> tuple[list[Agent], list[Agent]]:
    """The people and the machines whose answers a sweep of these rules scores."""
    counts = Counter({HUMAN: 2, MACHINE: roster.machine + roster.panel})
    counts.update(roster.roles)
    for agent in (agent for rule in rules for agent in rule.agents):
        counts[agent.role] = max(counts[agent.role], agent.number + 1)
    counts[HUMAN] = humans or counts[HUMAN]
    people = [Agent(role, i, Kind.HUMAN) for role in roster.humans for i in range(counts[role])]
    return people, [Agent(MACHINE, i, Kind.MACHINE) for i in range(counts[MACHINE])]


class Cases:
    def __init__(self, team: Team, key: np.uint64, count: int) -> None:
        self.team, self.roster, self.key, self.count = team, team.roster, key, count
        self._blocks = range(-(-count // BLOCK))

    def table(self, people: list[Agent], machines: list[Agent], advised: bool) -> dict[str, Any]:
        """Columns with a row for each case and person. Only an `H` is advised."""
        assisted = [a._replace(kind=Kind.ADVISED) for a in people if advised and a.role == HUMAN]
        truth, answers = self._answers([*people, *machines, *assisted])
        of_people, of_machines, of_assisted = np.split(
            answers, np.cumsum([len(people), len(machines)])
        )

        def of_each(names: list[str]) -> Any:
            distinct = list(dict.fromkeys(names))
            codes = np.array([*map(distinct.index, names)], np.min_scalar_type(-len(distinct)))
            return pd.Categorical.from_codes(
                np.tile(codes, self.count), pd.Index(distinct), validate=False
            )

        columns = {
            "case": np.arange(1, self.count + 1).repeat(len(people)),
            "rater": of_each(
                [f"{a.role}{'_' * a.role[-1].isdigit()}{a.number + 1}" for a in people]
            ),
            "decision": of_people.T.ravel(),
            "truth": truth.repeat(len(people)),
        }
        for i, said in enumerate([self._scores(truth)] if self.roster.score else of_machines, 1):
            columns["machine" if i == 1 else f"machine{i}"] = said.repeat(len(people))
        if assisted:
            blank = np.full((len(people) - len(assisted), self.count), -1, truth.dtype)
            labels = np.vstack([of_assisted, blank]).T.ravel()
            masked = pd.arrays.IntegerArray(labels, labels < 0)
            columns["assisted_decision"] = masked if len(blank) else labels
        if self.roster.roles:
            columns["role"] = of_each([agent.role for agent in people])
        return columns

    def _answers(self, agents: Sequence[Agent]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The truth, and each agent's label by case."""
        answers, many = TeamAnswers(self.roster), self.roster.classes > 2
        program = Program(answers, self.team.model)
        rows = [program.bits(row) for row in (answers.positive(), *map(answers.right, agents))]
        label_rows = [program.label(self.roster.origin(agent)) for agent in agents if many]
        sampler, places = program.sampler(keep=rows)
        inputs = np.array([np.ravel(x) for x in program.inputs(self.team)], float)
        sheet, bits, wrong_labels = sampler.allocate(), [], []
        for block in self._blocks:
            start, stop = np.array([[block * BLOCK], [min(block * BLOCK + BLOCK, self.count)]])
            no_tallies = np.zeros((0, 1), np.int64)
            count_events(
                sampler.program, sheet, np.array([self.key]), inputs, start, stop, no_tallies
            )
            bits.append(sheet.bits[[places[row] for row in rows]].view(np.uint8))
            wrong_labels.append(sheet.shorts[label_rows])
        drawn = np.unpackbits(np.hstack(bits), axis=1, count=self.count, bitorder="little")
        positive, right = drawn[0].view(np.int8), drawn[1:].view(np.int8)
        if not many:
            return positive, right ^ positive ^ 1
        # A sweep needs only which answers are equal, so what the labels are is drawn here.
        classes, generator = self.roster.classes, np.random.default_rng(self.key)
        truth = generator.integers(classes, size=self.count, dtype=np.int16)
        if "prevalence" in self.team.sides[1].given:
            other = generator.integers(2, classes + 1, self.count, np.int16) % classes
            truth = np.where(positive, 1, other)
        lure = generator.integers(classes - 1, size=self.count, dtype=np.int16)
        offset = (np.hstack(wrong_labels)[:, : self.count].view(np.int16) + lure) % (classes - 1)
        return truth, (truth + (1 - right) * (1 + offset)) % classes

    def _scores(self, truth: NDArray[Any]) -> Floats:
        from scipy.special import ndtri

        def uniforms(stream: int, first_bits: NDArray[Any]) -> Floats:
            blocks = [probits.uniforms(self.key, i, stream, first_bits) for i in self._blocks]
            return np.concatenate(blocks)[: self.count]

        z = ndtri(uniforms(DIFFICULTY_PURPOSE, np.empty((1, BLOCK), np.int32)) + 0.5)
        noise = ndtri(uniforms(purpose(Draw(MACHINE)), np.empty((1, BLOCK), np.uint16)))
        machines = (side.model.numbers[MACHINE] for side in self.team.sides)
        negative, positive = (m.loading.item() * z + m.noise.item() * noise for m in machines)
        auc = self.team.sides[1].given["auc_m"].item()
        return np.asarray(score(auc, np.where(truth, positive, negative), truth))
