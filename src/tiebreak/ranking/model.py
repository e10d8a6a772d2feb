"""The default method's model of the answers, for any number of classes: the clarity model.

Each case has a class, and is hard or easy for all its raters. A rater is right with log odds

    skill × clarity + ease + bias

where the case's level sets clarity and ease. The bias is the rater's own for that class; with two
classes it is one lean, towards positive or negative. Which wrong answer is given follows the pool's
confusions, tilted by the rater's habits and then, as evidence grows, by their own confusions.
Skills and biases are normal about the pool's means, and raters who copy each other share one vote.
`kernels/skills.py` has the constants.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels import clarity, scores
from tiebreak.kernels import votes as tallies
from tiebreak.kernels.simd import LANES, scratch
from tiebreak.ranking.votes import Lists, Votes, exactly_summable, workers

IMAGINED_VOTES = 2.0
"""Added to the votes on a case, as on a typical case of its class. Set on held-out raters."""
# Beyond these sizes, tables of confusions are too large and too empty. Each case then numbers its
# own labels, by their votes, and the last number stands for all the rest.
MOST_CLASSES, MOST_CONFUSIONS, OWN_LABELS = 32, 2**23, 8
FIRST_VOTES = 4.0
"""The first round is the vote, and trusts no case more than so many answers."""
FEWEST_ROUNDS, MOST_ROUNDS = 3, 60
_TIE = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """A case's columns are the classes, unless it numbers its own."""

    votes: Votes
    weight: Floats
    """By rater: what their vote counts."""
    by_case: Lists
    """The answers, as columns."""
    named: Ints | None
    """As [case, column], the class, or -1 for one that nobody gave. None if they are the same."""
    belief: Floats
    """As [case, column]: the chance that it is the case's class."""
    prevalence: Floats
    confusions: Floats
    """The pool's answers, as [column of the class, column of the answer]."""

    @property
    def bits(self) -> int:
        return int(self.belief.shape[1] - 1).bit_length()

    @cached_property
    def doubt(self) -> float:
        """How far the shared cases' classes are still open: 0 if not at all, and 1 if wholly."""
        sure = exactly_summable(np.einsum("ck,ck->c", self.belief, self.belief))
        shared = self.votes.tally.shared
        before = 1 - self.prevalence @ self.prevalence if self.named is None else 1
        return float((1 - sure[shared].mean()) / before) if shared.any() else 1.0

    def of_answers(self, votes: Votes, by_column: Floats) -> Floats:
        """For each answer, its case's value for it. `votes` are those of the fit, or some."""
        if self.named is None:
            return scores.look_up(*votes.by_case, votes.bits, by_column)
        values = np.zeros(len(votes.label))
        for column, label in enumerate(self.named.T):
            here = label[votes.case] == votes.label
            values[here] = by_column[votes.case[here], column]
        return values

    def column_of(self, label: Ints) -> Ints:
        """For each case, the column of this class."""
        if self.named is None:
            return label
        found = self.named == label[:, None]
        return np.where(found.any(1), found.argmax(1), OWN_LABELS - 1)

    def likeliest(self, by_column: Floats) -> Ints:
        """For each case, the class with the highest value, or `TIED`."""
        values = (
            by_column if self.named is None else np.where(self.named < 0, -1, by_column[:, :-1])
        )
        column = scores.highest(values, _TIE)
        if self.named is not None:
            column = np.where(column < 0, column, self.named[np.arange(len(column)), column])
        return np.where(self.votes.answered > 0, column, tallies.TIED)

    @cached_property
    def large_panel(self) -> Floats:
        """As [case, column]: the chance that a large panel of these raters would give it."""
        confusions, by_case = self.confusions + 0.5, self.by_case
        weight = exactly_summable(self.weight)
        if self.named is not None:
            right = np.trace(confusions[:-1, :-1]) / confusions.sum()
            confusions = np.full_like(confusions, (1 - right) / (self.votes.classes - 1))
            np.fill_diagonal(confusions, right)
            confusions[:, -1] += 1 - confusions.sum(1)
            # The labels that share the last column do not vote together.
            kept = by_case.item % OWN_LABELS < OWN_LABELS - 1
            by_case = Lists(np.append(0, kept.cumsum())[by_case.start], by_case.item[kept])
        imagined = IMAGINED_VOTES * confusions / confusions.sum(1, keepdims=True)
        chance, parts = np.zeros_like(self.belief), self.votes.parts

        def fill(part: tuple[int, int]) -> None:
            cases = slice(*part)
            table = by_case.start[part[0] :], by_case.item
            scores.large_panel(
                table, self.bits, weight, self.belief[cases], imagined, chance[cases]
            )

        with workers(len(parts)) as apply:
            list(apply(fill, parts))
        return chance

    @property
    def support(self) -> Floats:
        """By case: the chance that a large panel would give the likeliest class."""
        column = self.column_of(self.consensus).clip(0)
        return np.take_along_axis(self.large_panel, column[:, None], 1)[:, 0]

    @cached_property
    def consensus(self) -> Ints:
        return self.likeliest(self.belief)

    def by_class(self, by_column: Floats) -> np.typing.NDArray[np.floating]:
        """Chances as [case, class]. The classes without a column share what is left."""
        if self.named is None:
            return by_column
        case, column = np.nonzero(self.named >= 0)
        left = 1 - np.bincount(case, by_column[case, column], len(by_column))
        each = np.maximum(left, 0) / (self.votes.classes - (self.named >= 0).sum(1))
        chances = np.repeat(each.astype(np.float32)[:, None], self.votes.classes, 1)
        chances[case, self.named[case, column]] = by_column[case, column]
        return chances


def fit(votes: Votes, independence: Floats, tolerance: float = 0.001) -> Fit:
    """Fit until a round moves less than `tolerance` of the belief in a typical case."""
    by_case, named, columns = votes.by_case, None, votes.classes
    too_large = (votes.n_raters << votes.bits) * columns > MOST_CONFUSIONS
    if columns > MOST_CLASSES or (columns > OWN_LABELS and too_large):
        named, columns = np.full((votes.n_cases, OWN_LABELS - 1), -1), OWN_LABELS
        bits = (columns - 1).bit_length()
        by_case = Lists(
            by_case.start, tallies.recode(*by_case, votes.bits, votes.voice, bits, named)
        )
    weight, bits = votes.voice * independence, (columns - 1).bit_length()
    shared, belief = votes.tally.shared, np.zeros((votes.n_cases, columns))
    table, labels = by_case[:], votes.classes
    parts, shape = votes.parts, (votes.n_raters << bits, -(-2 * columns // LANES) * LANES)
    log_chance, *counts = (scratch(*shape, float) for _ in range(len(parts) + 1))
    raters, pool, log_prior = clarity.begin(
        table, bits, shared, weight, columns, labels, log_chance
    )

    def expect(part: int) -> Floats:
        most = np.inf if turn else FIRST_VOTES
        tables = log_prior, log_chance, most, belief, counts[part]
        first, last = parts[part]
        return clarity.expect(table, first, last, shared, *tables)

    enough = tolerance * np.count_nonzero(shared)
    with workers(len(parts)) as apply:
        for turn in range(MOST_ROUNDS):
            sums, *others = apply(expect, range(len(parts)))
            for part, more in enumerate(others, 1):
                sums += more
                counts[0] += counts[part]
            if (turn >= FEWEST_ROUNDS and sums[-2] <= enough) or turn == MOST_ROUNDS - 1:
                break
            log_prior = clarity.maximise(sums, counts[0], weight, labels, raters, pool, log_chance)
    prevalence, confusions = np.exp(log_prior), clarity.confusions(counts[0], weight, columns)
    return Fit(
        votes, weight, by_case, named, belief, prevalence[::2] + prevalence[1::2], confusions
    )
