"""From the cells that hold answers to one decision for each case and rater."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding
from tiebreak.tables.ratings import ABSTAINED, Ratings
from tiebreak.tables.reading import wording
from tiebreak.tables.reading.cases import CaseBook
from tiebreak.tables.reading.cells import Cells
from tiebreak.tables.reading.entries import Entries
from tiebreak.tables.reading.factorize import in_order, renumber
from tiebreak.tables.reading.hints import mend_for_repeats, refuse_rows_against_time
from tiebreak.tables.reading.labels import ABSTAIN, Vocabulary
from tiebreak.tables.reading.numbers import as_order, is_missing


def in_recorded_order(entries: Entries, vocabulary: Vocabulary) -> Entries:
    """The entries that hold an answer, from first to last."""
    for used in filter(None, (entries.answer, entries.assisted, entries.rater, entries.position)):
        used.sound()
    answered = _holds_answer(entries.answer, vocabulary)
    if entries.assisted:
        answered |= _holds_answer(entries.assisted, vocabulary)
    needed = {"case": entries.case, "rater": entries.rater, "order": entries.position}
    for role, cells in needed.items():
        if cells and (orphans := answered & ~cells.filled).any():
            cell = int(orphans.argmax())
            raise InputError(
                f"{cells.place(cell)}: the answer {entries.answer.text(cell)!r} has no {role}. "
                "Fill it in, or remove the answer."
            )
    if not answered.all():
        entries = entries.take(np.flatnonzero(answered))
    if position := entries.position:
        return entries.take(np.argsort(position.spread(as_order(position), np.nan), kind="stable"))
    return entries


def _holds_answer(cells: Cells, vocabulary: Vocabulary) -> Bools:
    missing = is_missing(cells.words) & np.isnan(vocabulary.look_up(cells.words))
    return cells.spread(~missing, False) if missing.any() else cells.filled


def read_answers(
    entries: Entries, vocabulary: Vocabulary, book: CaseBook, latest: bool, coin_seed: int | None
) -> Ratings:
    """The answers, over cases of which nothing is known yet."""
    graded = entries.probabilities or vocabulary.are_probabilities(entries.answer.words)
    if not vocabulary.is_binary and (graded or coin_seed is not None):
        setting = option("probability") if graded else option("coin_toss", True)
        raise InputError(f"{setting} needs two classes, and there are {len(vocabulary.classes)}.")
    given = len(entries.answer.codes)
    entries = _without_repeats(entries, vocabulary, graded, latest)
    answer, assisted = entries.answer, entries.assisted
    meanings = vocabulary.answers(answer, graded)
    rater_position, raters = in_order(entries.rater.words)
    decisions = vocabulary.decisions(meanings)
    ratings = Ratings(
        cases=pd.DataFrame(index=range(len(book.identifiers))),
        raters=pd.Index(raters.to_pandas(), name="rater"),
        case=renumber(entries.case.codes, book.positions[0]),
        rater=renumber(entries.rater.codes, rater_position),
        decision=answer.spread(decisions, ABSTAINED),
        probability=answer.spread(meanings, np.nan) if graded else None,
        order=entries.order,
        tossed=coin_seed is not None,
        classes=vocabulary.classes,
        labels={} if graded else vocabulary.legend(answer.words, meanings),
    )
    findings = [*_describe(ratings, entries.layout), *entries.findings]
    if assisted:
        after = vocabulary.decisions(vocabulary.answers(assisted, graded))
        ratings = replace(ratings, assisted=assisted.spread(after, ABSTAINED))
        findings.append(wording.assisted_answers_read(int(assisted.counts[after >= 0].sum())))
    if repeats := given - len(answer.codes):
        findings.append(wording.repeats_dropped(repeats, latest))
    if ABSTAIN in meanings:
        values = answer.spread(meanings, np.nan)
        unsure = values == ABSTAIN
        counts = int(unsure.sum()), float(unsure.mean())
        findings.append(wording.abstentions_read(*counts, graded, ratings.tossed))
        if coin_seed is not None:
            ratings.decision[unsure] = _toss_coins(ratings, values, coin_seed)
    return replace(ratings, findings=tuple(findings))


def _describe(ratings: Ratings, layout: str) -> list[Finding]:
    is_rated = np.zeros(len(ratings.cases), bool)
    is_rated[ratings.case] = True
    rated, raters = int(is_rated.sum()), len(ratings.raters)
    found = [wording.ratings_read(len(ratings.case), rated, raters, layout, len(is_rated) - rated)]
    if ratings.order == "columns":
        found.append(wording.raters_read(list(ratings.raters[: wording.SHOWN]), raters))
    if ratings.probability is not None:
        return [*found, wording.probabilities_read()]
    if len(ratings.classes) == 2:
        return [*found, wording.labels_read(ratings.labels)]
    return [*found, wording.classes_read(ratings.classes[: wording.SHOWN], len(ratings.classes))]


def _pairs(entries: Entries) -> Ints:
    """One number for each combination of case and rater."""
    pairs = np.multiply(entries.case.codes, len(entries.rater.words), dtype=np.int64)
    pairs += entries.rater.codes
    return pairs


def _without_repeats(
    entries: Entries, vocabulary: Vocabulary, graded: bool, latest: bool
) -> Entries:
    """One answer for each case and rater. It keeps the place of the first."""
    pairs = _pairs(entries)
    pairs.sort()
    if not (pairs[1:] == pairs[:-1]).any():
        return entries
    by_pair = np.argsort(_pairs(entries), kind="stable")
    again = pairs[1:] == pairs[:-1]
    earlier, later = by_pair[:-1][again], by_pair[1:][again]
    if latest and entries.order == "rows":
        differ = entries.answer.codes[earlier] != entries.answer.codes[later]
        refuse_rows_against_time(entries, earlier[differ], later[differ])
    for cells in () if latest else filter(None, (entries.answer, entries.assisted)):
        said = cells.spread(vocabulary.answers(cells, graded), ABSTAINED)
        if (conflicts := said[earlier] != said[later]).any():
            first, second = int(earlier[conflicts][0]), int(later[conflicts][0])
            raise InputError(
                f"rater {entries.rater.text(first)!r} gave case {entries.case.text(first)!r} "
                f"conflicting answers: {cells.text(first)!r} at {cells.place(first)}, and "
                f"{cells.text(second)!r} at {cells.place(second)}. "
                + mend_for_repeats(entries, earlier, later)
            )
    firsts, lasts = by_pair[np.append(True, ~again)], by_pair[np.append(~again, True)]
    return entries.take(lasts[np.argsort(firsts)])


def _toss_coins(ratings: Ratings, values: Floats, seed: int) -> NDArray[np.int8]:
    """A fair decision for each value of exactly 0.5, whatever the row order or the raters' names.

    The coins are dealt by case, and within a case by a fingerprint of all that each rater said.
    """
    case, rater = ratings.case, ratings.rater
    said = pd.util.hash_array(pd.util.hash_array(case) ^ values.view(np.uint64))
    fingerprint = np.zeros(rater.max(initial=0) + 1, np.uint64)
    np.add.at(fingerprint, rater, said)
    unsure = values == ABSTAIN
    coins = np.empty(np.count_nonzero(unsure), np.int8)
    dealing = np.lexsort((rater[unsure], fingerprint[rater[unsure]], case[unsure]))
    coins[dealing] = np.random.default_rng(seed).integers(2, size=len(coins))
    return coins
