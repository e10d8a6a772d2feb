"""The default method's model of the answers, the clarity model, and its fit by variational EM.

Each case has a class, and is hard or easy for all its raters. A rater is right with log odds

    skill × clarity + ease + bias

where the case's level sets clarity and ease. The bias is the rater's own for that class; with two
classes it is one lean, towards positive or negative. Which wrong answer is given follows the pool's
confusions, tilted by the rater's habits and then, as evidence grows, by their own confusions.
Skills and biases are normal about the pool's means, and raters who copy each other share one vote.
`kernels/skills.py` has the constants of a single rater.
"""

import math

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.kernels import clarity, skills
from tiebreak.kernels.simd import LANES, scratch
from tiebreak.kernels.votes import recode
from tiebreak.ranking.model import OWN_LABELS, Fit
from tiebreak.ranking.votes import Lists, Range, Votes, workers

# Beyond these sizes, tables of confusions are too large and too empty. Each case then numbers its
# own labels, by their votes, and the last number stands for all the rest.
MOST_CLASSES, MOST_CONFUSIONS = 32, 2**23
FIRST_VOTES = 4.0
"""The first round is the vote, and trusts no case more than so many answers."""
FEWEST_ROUNDS, MOST_ROUNDS = 4, 60

PRIOR_CASES, PRIOR_LEVELS = 5.0, 10.0  # of each class behind the prevalence, and of each level
BIAS_SD, PRIOR_RATERS = 0.5, 5.0  # the biases' spread is estimated, with this much of a prior
LEAST_SKILL = 0.3  # of the pool, above chance: no table of answers can show that it is worse
HARDEST_CLASS = -1.0  # a mean bias; any lower, and a class can swallow its neighbour's cases
PRIOR_CONFUSION = 0.5  # imagined answers behind each of the pool's confusions
# Imagined wrong answers behind a rater's own confusions: at first, and the range of the estimate.
PRIOR_OWN, OWN_RANGE = 20.0, (3.0, 100.0)
_NO_BIAS = 1e-3  # the spread of biases between classes that have no names


def fit(votes: Votes, independence: Floats, tolerance: float = 0.001) -> Fit:
    """Fit until a round moves less than `tolerance` of the belief in a typical case."""
    by_case, named, columns = votes.by_case, None, votes.classes
    too_large = (votes.raters_a_table << votes.bits) * columns > MOST_CONFUSIONS
    if columns > MOST_CLASSES or (columns > OWN_LABELS and too_large):
        named, columns = np.full((votes.n_cases, OWN_LABELS - 1), -1), OWN_LABELS
        item = recode(*by_case, votes.bits, votes.voice, (columns - 1).bit_length(), named)
        by_case = Lists(by_case.start, item)
    model = _Model(votes, votes.voice * independence, columns)
    shared, belief = votes.tally.shared, np.zeros((votes.n_cases, columns))
    rows, width = model.log_chance.shape
    counts = {cases: scratch(rows, width, float) for cases in votes.ranges()}

    def expect(cases: Range) -> tuple[Floats, Floats, Floats, float]:
        sums, sure = np.zeros(model.log_prior.shape), np.zeros(votes.tables)
        counts[cases].fill(0)
        given = model.log_prior, model.log_chance, FIRST_VOTES if turn == 1 else np.inf, model.lanes
        moved = clarity.expect(
            by_case.arrays, cases, shared, *given, belief, counts[cases], sums, sure
        )
        return counts[cases], sums, sure, moved

    enough = tolerance * np.count_nonzero(shared)
    with workers(len(counts)) as apply:
        for turn in range(1, MOST_ROUNDS + 1):
            answers, sums, sure, moved = (
                sum(others, first) for first, *others in zip(*apply(expect, counts), strict=True)
            )
            if (turn >= FEWEST_ROUNDS and moved <= enough) or turn == MOST_ROUNDS:
                break
            model.improve(answers, sums[:, : 2 * columns].reshape(-1, columns, 2), sure)
    confusions = model.pool_answers(answers)[0].T
    prevalence = model.of_class[0] / model.of_class[0].sum()
    return Fit(votes, model.weight, by_case, named, belief, prevalence, confusions)


class _Model:
    """The parameters, which start with everybody alike. Those of the pool are by table."""

    def __init__(self, votes: Votes, weight: Floats, columns: int) -> None:
        self.votes, self.weight, self.columns = votes, weight, columns
        self.in_pool = weight * (votes.tally.cases > 0)
        # Where each case numbers its own labels, all columns are alike. But the last stands for the
        # labels that are left, and no answer is right in it.
        self.nameless = columns < votes.classes
        self.answerable = columns - self.nameless
        raters, tables, biases = votes.n_raters, votes.tables, 1 if columns == 2 else columns

        self.bias, self.offset = np.zeros((raters, biases)), np.zeros((raters, columns))
        self.curves = np.ones(raters), self.bias, self.offset, np.zeros((raters, columns, 2))
        self.log_error = np.full((raters, columns, columns), -np.log(votes.classes - 1))
        self.mean_skill, self.mean_bias = np.ones(tables), np.zeros((tables, biases))
        self.bias_sd = np.full(tables, _NO_BIAS if self.nameless else skills.SKILL_SD)
        self.prior_own = np.full(tables, PRIOR_OWN)

        # With few classes a shorter vector is enough, and keeps more raters in the cache.
        self.lanes = (0,) * min(2 << (columns - 1).bit_length(), LANES)
        width = -(-2 * columns // len(self.lanes)) * len(self.lanes)
        self.log_prior = np.zeros((tables, width))
        self.log_chance = scratch(raters << (columns - 1).bit_length(), width, float)
        said = votes.sum_by_table(votes.tally.said[:, :columns])
        cases = votes.tally.shared.reshape(tables, -1).sum(1, keepdims=True)
        by_vote = cases * said / np.maximum(said.sum(1, keepdims=True), 1)
        self._set_chances(np.stack([by_vote / 2] * 2, 2))

    def improve(self, counts: Floats, cases: Floats, sure: Floats) -> None:
        """The M step, from the E step's `counts`, `cases[table, class, level]` and `sure`."""
        if self.columns > 2 and not self.nameless:
            self._improve_errors(counts, sure / np.maximum(cases.sum((1, 2)), 1))
        self._improve_skills(counts)
        self._set_chances(cases)

    def pool_answers(self, counts: Floats) -> Floats:
        """As [table, answer, class]."""
        answers = np.zeros((self.votes.tables, self.columns, self.columns))
        skills.pool_answers(counts, self.weight, answers)
        return answers

    def _improve_errors(self, counts: Floats, sure: Floats) -> None:
        """`prior_own` falls as raters' confusions stray further than luck explains."""
        votes = self.votes
        wrong = (self.pool_answers(counts) + PRIOR_CONFUSION) * (1 - np.eye(self.columns))
        wrong /= wrong.sum(1, keepdims=True)
        moments = np.zeros((3, *self.offset.shape))
        skills.improve_errors(counts, wrong, self.prior_own, self.log_error, self.offset, moments)
        # The moments of a Dirichlet-multinomial, whose counts are fractions of answers.
        errors, strayed, alike = moments
        luck = votes.for_raters(sure)[:, None] * errors * (1 - alike)
        at_most = np.maximum(errors**2 * (1 - alike) - luck, 0)
        excess, room = (
            votes.sum_by_table(each / (errors + 3)).sum(1) for each in (strayed - luck, at_most)
        )
        self.prior_own = np.clip((room + 5) / np.maximum(excess, 1e-9) - 1, *OWN_RANGE)

    def _improve_skills(self, counts: Floats) -> None:
        """Each rater's curve, and then the pool's means and spread."""
        sums = np.zeros((self.votes.tables, 4 + self.bias.shape[1]))
        pool = self.mean_skill, self.mean_bias, self.bias_sd
        skills.improve_skills(counts, self.in_pool, self.answerable, *pool, self.curves, sums)
        voices, skill, apart, learnt = sums[:, :4].T

        least, count = LEAST_SKILL - math.log(self.columns - 1), np.maximum(voices, 1)
        self.mean_skill = np.where(voices > 0, np.maximum(skill / count, least), self.mean_skill)
        self.mean_bias = sums[:, 4:] / count[:, None]
        if self.columns > 2:
            self.mean_bias -= self.mean_bias.mean(1, keepdims=True)  # what classes share is skill
            too_hard = np.maximum(HARDEST_CLASS - self.mean_bias, 0)
            self.mean_bias += too_hard
            self.bias += self.votes.for_raters(too_hard)
        if not self.nameless:
            self.bias_sd = np.sqrt((apart + PRIOR_RATERS * BIAS_SD**2) / (learnt + PRIOR_RATERS))

    def _set_chances(self, cases: Floats) -> None:
        """What the E step reads: the chance of each class and level, and of each answer there."""
        of_class, of_level = cases.sum(2) + PRIOR_CASES, cases.sum(1) + PRIOR_LEVELS
        if self.nameless:
            of_class[:, :-1], of_class[:, -1] = 1, self.votes.classes - self.answerable
        self.of_class = of_class
        prior = of_class[:, :, None] * of_level[:, None]  # the E step needs it only up to a factor
        self.log_prior[:, : 2 * self.columns] = np.log(prior).reshape(len(prior), -1)
        skills.set_rows(self.curves, self.log_error, self.weight, self.answerable, self.log_chance)
