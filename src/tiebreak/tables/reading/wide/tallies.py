"""Refusing numbers that count the answers and are none: a column a label, or a row of totals."""

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError, option
from tiebreak.tables.reading.cells import Cells
from tiebreak.tables.reading.factorize import BLANK, Codes
from tiebreak.tables.reading.labels import ABSTAIN, MAX_CLASSES, YES_AND_NO
from tiebreak.tables.reading.wide.grid import MOSTLY, SAMPLE_ROWS, Grid
from tiebreak.tables.reading.wording import listing

FEWEST_ROWS = 4
"""To believe in a constant total; twice as many where no count is above 1."""
MANY_ROWS, STEADY = 30, 0.3
"""With this many rows, the total may have this share of the variance of independent columns."""
RISE_TOGETHER = 0.25
"""If more of the pairs of columns do, they are raters, perhaps beside a count of their noes."""
SUMMARY_SHARE = 0.1
"""Up to this share of the rows may sum up the rest."""


def refuse_summary_rows(grid: Grid, raters: Bools, cases: Cells) -> None:
    """A row of means would turn all answers into probabilities, and one of totals add classes."""
    codes, numbers = grid.codes[raters], grid.numbers
    is_used = np.zeros(len(numbers), bool)
    is_used[codes] = True
    whole = np.union1d(numbers[is_used & (numbers >= 0) & (numbers % 1 == 0)], [0])
    end_of_run = whole[np.diff(whole, append=np.inf) > 1][0]  # of the labels 0, 1, 2, ...
    is_odd = is_used & ((numbers % 1 > 0) | (numbers > end_of_run)) & ~grid.known[grid.tokens]
    if not (is_odd & (numbers != ABSTAIN)).any():
        return
    odd, filled = is_odd[codes].sum(axis=0), (codes != BLANK).sum(axis=0)
    rows = np.flatnonzero((odd > 0) & cases.filled)
    are_few = 0 < len(rows) <= SUMMARY_SHARE * np.count_nonzero(filled)
    if not (are_few and (odd[rows] > np.maximum(1, MOSTLY * filled[rows])).all()):
        return
    # Whole numbers may as well be a rare class, on which the raters agree.
    own, rest = numbers[codes[:, rows]], np.delete(codes, rows, axis=1)
    if (own % 1 > 0).any() or any(_sums_up(own, c, numbers) for c in (rest, rest[:, : rows[0]])):
        raise InputError(
            f"{cases.place(rows[0])}: {cases.text(rows[0])!r} has numbers unlike the other cases' "
            "answers, as a row of totals or means would. Remove the row, or if they are labels, "
            f"list all in {option('classes')}."
        )


def _sums_up(own: Floats, codes: Codes, numbers: Floats) -> bool:
    """Whether a row of `own` has most raters' sum, or their count or percentage of a label."""
    counts = np.array([np.bincount(each + 1, minlength=len(numbers))[1:] for each in codes])
    answers = counts.sum(axis=1, keepdims=True)
    total = counts @ np.nan_to_num(numbers[:-1])
    summaries = np.c_[total, answers, counts, 100 * counts / answers.clip(1)]
    return any((abs(summaries.T - row) <= 0.5).mean(axis=1).max() > MOSTLY for row in own.T)


def refuse_vote_counts(grid: Grid, columns: Bools, table: str) -> None:
    titles = [grid.names[i].casefold() for i in np.flatnonzero(columns)]
    sides = {YES_AND_NO.get(t.removeprefix("n_")) for t in titles if len(t) > 1} - {None}
    if len(sides) == 2 or _have_a_steady_total(grid, columns):
        raise InputError(
            f"{table} seems to hold counts of votes, in {listing(titles)}. Counts name no raters, "
            f"so give the answers that were counted. If these columns are raters, list them in "
            f"{option('rater_columns')}."
        )


def _have_a_steady_total(grid: Grid, columns: Bools) -> bool:
    """One label's gain is another's loss, whereas raters' answers rise and fall together."""
    is_count = (grid.numbers >= 0) & (grid.numbers % 1 == 0)
    codes = grid.codes[columns, :SAMPLE_ROWS]
    counts = grid.numbers[codes[is_count[codes].all(axis=1)]]
    counts = counts[(counts == 0).any(axis=1)]
    labels, rows = counts.shape
    if not 2 <= labels <= MAX_CLASSES:
        return False
    are_ticks = counts.max() <= 1
    if rows < (2 * FEWEST_ROWS if are_ticks else FEWEST_ROWS):
        return False
    together, apart = counts.sum(axis=0).var(), counts.var(axis=1).sum()
    is_steady = (
        together == 0 < apart if are_ticks or rows < MANY_ROWS else together < STEADY * apart
    )
    pairs = np.triu_indices(labels, 1)
    return bool(is_steady and np.mean(np.cov(counts)[pairs] > 0) <= RISE_TOGETHER)
