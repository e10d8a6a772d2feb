"""The raters of the clarity model: their chances of each answer, and the M step that improves them.

Rows and columns are those of `clarity.py`. A class is `t`. What belongs to the pool has a row for
each of the tables that lie side by side.
"""

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.kernels.jit import inline, kernel
from tiebreak.kernels.votes import on_grid

# A case is hard or easy. The log odds of being right are skill × CLARITY + EASE + the rater's bias.
CLARITY, EASE = np.array([0.8, 1.2]), np.array([-0.5, 0.5])
SKILL_SD = 0.7  # of raters about the pool's mean
PRIOR_HABIT = 3.0  # imagined wrong answers, as the pool gives them, behind a rater's habits

# Looking exp and log up is several times faster than computing them, and within 0.4%.
STEPS, REACH = 128, 16.0
_LOG_CHANCE = -np.logaddexp(0, np.linspace(REACH, -REACH, int(2 * REACH * STEPS) + 1))
_CHANCE = np.exp(_LOG_CHANCE)

Curves = tuple[Floats, Floats, Floats, Floats]
"""By rater: the skill, the biases, what habits add in each class, and by class and level the
variance of the log odds."""


@inline
def _bias_of(t: int, classes: int) -> tuple[int, float]:
    """Which bias acts on a class, and its sign. With two there is one: a lean towards positive."""
    return (0, 2.0 * t - 1) if classes == 2 else (t, 1.0)


@inline
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inline
def _entry(skill: float, bias: float, level: int) -> np.uint64:
    """Where the chance of being right stands in `_CHANCE`."""
    log_odds = _within(skill * CLARITY[level] + bias + EASE[level], REACH)
    return np.uint64(int((log_odds + REACH) * STEPS + 0.5))


@kernel
def set_rows(
    curves: Curves, log_error: Floats, weight: Floats, answerable: int, log_chance: Floats
) -> None:
    """`log_error` is as [rater, answer, t]. An answer can be right in the `answerable` classes."""
    skill, bias, offset, variance = curves
    classes, rows = offset.shape[1], len(log_chance) // max(len(skill), 1)
    for rater in range(len(skill)):
        for t in range(classes):
            j, sign = _bias_of(t, classes)
            for level in range(2):
                entry = _entry(skill[rater], sign * bias[rater, j] + offset[rater, t], level)
                mirrored = np.uint64(len(_CHANCE) - 1) - entry
                # Averaging the log chance over uncertain skills stops thin raters being overfitted.
                discount = variance[rater, t, level] * _CHANCE[entry] * _CHANCE[mirrored] / 2
                right, wrong = _LOG_CHANCE[entry] - discount, _LOG_CHANCE[mirrored] - discount
                row, column = np.uint64(rater * rows), np.uint64(2 * t + level)
                for answer in range(np.uint64(classes)):
                    value = wrong + log_error[rater, answer, t]
                    log_chance[row + answer, column] = on_grid(weight[rater] * value)
                if t < answerable:
                    log_chance[row + np.uint64(t), column] = on_grid(weight[rater] * right)


@kernel
def improve_skills(
    counts: Floats,
    weight: Floats,
    answerable: int,
    mean_skill: Floats,
    mean_bias: Floats,
    bias_sd: Floats,
    curves: Curves,
    sums: Floats,
) -> None:
    """The M step for being right: a Newton step for each rater.

    Biases meet only through skill, so the step is solved by eliminating them. `sums[table]` adds
    up the raters by their `weight`: 1, the skill, the squares of the biases about the pool's, the
    share of their prior variance that the answers remove, and then each bias.
    """
    skill, bias, offset, variance = curves
    classes, biases, rows = offset.shape[1], bias.shape[1], len(counts) // max(len(skill), 1)
    pull, curvature, cross = np.zeros(biases), np.zeros(biases), np.zeros(biases)
    for rater in range(len(skill)):
        table, row = rater // (len(skill) // len(bias_sd)), rater * rows
        precision = 1 / (bias_sd[table] * bias_sd[table])
        skill_pull = (mean_skill[table] - skill[rater]) / SKILL_SD**2
        skill_curvature = 1 / SKILL_SD**2
        for j in range(biases):
            pull[j] = (mean_bias[table, j] - bias[rater, j]) * precision
            curvature[j], cross[j] = precision, 0
        for t in range(classes):
            j, sign = _bias_of(t, classes)
            for level in range(2):
                column, seen = np.uint64(2 * t + level), 0.0
                for answer in range(classes):
                    seen += counts[np.uint64(row + answer), column]
                hits = counts[row + t, column] if t < answerable else 0.0
                entry = _entry(skill[rater], sign * bias[rater, j] + offset[rater, t], level)
                surplus = hits - seen * _CHANCE[entry]
                spread = seen * _CHANCE[entry] * (1 - _CHANCE[entry])
                skill_pull += surplus * CLARITY[level]
                skill_curvature += spread * CLARITY[level] * CLARITY[level]
                pull[j] += sign * surplus
                curvature[j] += spread
                cross[j] += sign * spread * CLARITY[level]

        for j in range(biases):
            skill_pull -= cross[j] * pull[j] / curvature[j]
            skill_curvature -= cross[j] * cross[j] / curvature[j]
            cross[j] /= curvature[j]
        step = _within(skill_pull / skill_curvature, 1.0)
        skill[rater] += step
        sums[table, 0] += on_grid(weight[rater])
        sums[table, 1] += on_grid(weight[rater] * skill[rater])
        for j in range(biases):
            bias[rater, j] += _within(pull[j] / curvature[j] - cross[j] * step, 1.0)
            left = 1 / curvature[j] + cross[j] * cross[j] / skill_curvature
            sums[table, 2] += on_grid(weight[rater] * (bias[rater, j] - mean_bias[table, j]) ** 2)
            sums[table, 3] += on_grid(weight[rater] * (1 - left * precision))
            sums[table, 4 + j] += on_grid(weight[rater] * bias[rater, j])
        for t in range(classes):
            j, sign = _bias_of(t, classes)
            for level in range(2):
                along = CLARITY[level] - sign * cross[j]
                variance[rater, t, level] = along * along / skill_curvature + 1 / curvature[j]


@kernel
def pool_answers(counts: Floats, weight: Floats, answers: Floats) -> None:
    """Add the pool's answers to `answers[table, answer, t]`."""
    classes, rows = answers.shape[1], len(counts) // max(len(weight), 1)
    for rater in range(len(weight)):
        table = rater // (len(weight) // len(answers))
        for answer in range(classes):
            for t in range(classes):
                given = _both_levels(counts, rater * rows + answer, t)
                answers[table, answer, t] += on_grid(weight[rater] * given)


@kernel
def improve_errors(
    counts: Floats,
    pool: Floats,
    prior_own: Floats,
    log_error: Floats,
    offset: Floats,
    moments: Floats,
) -> None:
    """The M step for which wrong answer is given, and for what habits add to being right.

    `pool[table, answer, t]` is the chance of each wrong answer. A rater's habits tilt it to what is
    usual for them, and that counts as `prior_own` answers beside their own. `moments[:, rater, t]`
    gets their errors, the squares of how far those stray from the usual, and those of the usual.
    """
    raters, classes = offset.shape
    rows, habit, total = len(counts) // max(raters, 1), np.zeros(classes), np.zeros(classes)
    for rater in range(raters):
        table, row = rater // (raters // len(pool)), rater * rows
        errors, strayed, alike = moments[0, rater], moments[1, rater], moments[2, rater]
        for answer in range(classes):
            habit[answer], total[answer] = PRIOR_HABIT, 0
            for t in range(classes):
                own = _both_levels(counts, row + answer, t) * (answer != t)
                errors[t] += own
                habit[answer] += own
        for answer in range(classes):
            expected = PRIOR_HABIT
            for t in range(classes):
                expected += errors[t] * pool[table, answer, t]
            habit[answer] /= expected
            for t in range(classes):
                total[t] += habit[answer] * pool[table, answer, t]
        for answer in range(classes):
            offset[rater, answer] = np.log(habit[answer] / total[answer])
            for t in range(classes):
                own = _both_levels(counts, row + answer, t) * (answer != t)
                usual = habit[answer] * pool[table, answer, t] / total[t]
                share = (own + prior_own[table] * usual) / (errors[t] + prior_own[table])
                log_error[rater, answer, t] = np.log(share + (answer == t))
                strayed[t] += (own - errors[t] * usual) ** 2
                alike[t] += usual * usual


@inline
def _both_levels(counts: Floats, row: int, t: int) -> float:
    at = np.uint64(row)
    return float(counts[at, np.uint64(2 * t)] + counts[at, np.uint64(2 * t + 1)])
