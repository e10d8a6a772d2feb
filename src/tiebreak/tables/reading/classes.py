"""Telling the classes from the table, where it leaves no doubt.

A label is a class when independent sources vouch for it. A slip of the keyboard, one rater's own
word and a code for "don't know" have no such support, and are refused by their cell.
"""

import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option
from tiebreak.tables.reading.cells import Cells
from tiebreak.tables.reading.entries import Entries
from tiebreak.tables.reading.factorize import BLANK, Codes, unite
from tiebreak.tables.reading.labels import (
    ABSTAIN,
    MAX_CLASSES,
    YES_AND_NO,
    Vocabulary,
    as_labels,
    unexplained,
)
from tiebreak.tables.reading.numbers import as_numbers, is_missing
from tiebreak.tables.reading.wording import listing

COMMON_COUNT, COMMON_SHARE = 3, 0.1
"""A label is common if it is given this often, and has this share of an equal part of answers."""
MANY_CLASSES = 20
"""From here on, some of a numbered run of classes are bound to be rare."""
FEW_LETTERS = 5
"""Among more labels than this, Y and N are letters like any other."""
TRUTHS_A_LABEL = 5
"""This many truths for each label, all in two of them, show that there are two classes."""
SELDOM_EQUAL, CLOSE = 0.3, 0.8
"""On a long scale, fewer answers to a case are equal, and they lie within so many deviations."""
_UNDECIDED = re.compile(
    r"maybe|perhaps|unsure|not.?sure|uncertain|unclear|unknown|undecided|abstain(ed)?|skip(ped)?"
    r"|pass|idk|dk|\?+|(i )?(do ?n.?t|can.?t|can ?not) (know|tell|say|decide|judge)|no answer"
    r"|missing|error|#.+[!?]"
)


def found_classes(
    vocabulary: Vocabulary,
    entries: Entries,
    truths: Sequence[Cells],
    machines: Sequence[Cells],
    count: int | None,
) -> Vocabulary:
    """The vocabulary with the table's classes, if it has more than two.

    Args:
        count: How many classes the user says that there are.
    """
    answers = [cells for cells in (entries.answer, entries.assisted) if cells]
    words = pa.concat_arrays([cells.words for cells in answers])
    is_usual = ~np.isnan(vocabulary.look_up(words)) | is_missing(words)
    graded = entries.probabilities or vocabulary.are_probabilities(words)
    is_unstated = count is None and not entries.is_log
    if count is None:
        _refuse_third_letter(entries.answer)
        if graded or is_usual.all():
            return vocabulary
    if is_unstated:
        human = Census(vocabulary, answers, truths, [])
        if len(human.labels) <= 2:
            return vocabulary
        human.refuse_others_beside_yes_and_no()
        human.refuse_a_scale_for_two_classes(machines)
        human.refuse_other_words_for_truth()
    census = Census(vocabulary, answers, truths, machines)
    found = len(census.labels)
    if found > MAX_CLASSES:
        raise InputError(
            f"{entries.answer.place(0)} starts a column with {found:,} labels, and the limit is "
            f"{MAX_CLASSES:,} classes. If it does not hold the answers, name the one that does "
            f"with {option('decision')}."
        )
    if is_unstated:
        census.refuse_measurements(entries)
        census.refuse_strays(entries)
    elif not 2 < found <= (count or found):
        raise InputError(
            f"the tables have {found:,} labels: {listing(census.spellings())}. "
            f"List the classes by name in {option('classes')}."
        )
    return vocabulary.with_classes(census.spellings())


def _refuse_third_letter(answer: Cells) -> None:
    """T, F and N are three labels, though each could be yes or no."""
    if len(answer.words) > MANY_CLASSES:
        return
    labels = as_labels(answer.words)
    letters = set(labels.filter(~is_missing(answer.words)).to_pylist())
    if len(letters) == 3 and letters < set("ynft"):
        (odd,) = letters - (set("yn") if letters > set("yn") else set("tf"))
        answer.refuse(np.asarray(pc.equal(labels, odd)), unexplained(answer.words.sort()))


class Census:
    """The labels of some columns, in natural order, and who gave each."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        answers: Sequence[Cells],
        truths: Sequence[Cells],
        machines: Sequence[Cells],
    ) -> None:
        self.columns = [*answers, *truths, *machines]
        labels = []
        for cells in self.columns:
            unused = is_missing(cells.words) | (vocabulary.look_up(cells.words) == ABSTAIN)
            labels.append(pc.if_else(unused, None, as_labels(cells.words)))
        self.labels = unite(*(each.drop_null() for each in labels), sort=True)[1]
        if not np.isnan(numbers := as_numbers(self.labels)).any():
            self.labels = self.labels.take(np.argsort(numbers))
        self.positions: list[Codes] = [
            pc.index_in(each, self.labels).fill_null(BLANK).to_numpy() for each in labels
        ]
        counts = [self._count(i) for i in range(len(self.columns))]
        none = np.zeros(len(self.labels))
        self.answered = sum(counts[: len(answers)], none)
        self.true = sum(counts[len(answers) : len(answers) + len(truths)], none)

    def _count(self, column: int) -> np.ndarray:
        position, uses = self.positions[column], self.columns[column].counts
        return np.bincount(position + 1, uses, len(self.labels) + 1)[1:]

    def spellings(self) -> list[str]:
        """Each label as the raters most often write it. Numbers take their shortest form."""
        words = pd.DataFrame(
            {
                "position": np.concatenate(self.positions),
                "column": np.arange(len(self.columns)).repeat(list(map(len, self.positions))),
                "uses": -np.concatenate([cells.counts for cells in self.columns]),
                "word": [word for cells in self.columns for word in cells.words.to_pylist()],
            }
        )
        usual = words[words["position"] != BLANK].sort_values(
            ["position", "column", "uses", "word"]
        )
        spelt = usual.drop_duplicates("position")["word"]
        return list(map(str, np.where(np.isnan(as_numbers(self.labels)), spelt, self.labels)))

    def refuse_others_beside_yes_and_no(self) -> None:
        """They may be abstentions, unless the truth has them too."""
        labels = self.labels.to_pylist()
        is_side = np.array([label in YES_AND_NO for label in labels])
        are_most = self.answered[is_side].sum() > self.answered[~is_side].sum()
        words = [label for label in labels if len(label) > 1 or len(labels) <= FEW_LETTERS]
        has_both = {0, 1} <= set(map(YES_AND_NO.get, words)) and not self._is_many
        others = ~is_side & ((self.true == 0) | (self.answered == 0))
        if (are_most or has_both) and others.any():
            self._refuse(others, unexplained(self.spellings()))

    def refuse_a_scale_for_two_classes(self, machines: Sequence[Cells]) -> None:
        """A machine's scores, or a truth in two labels, show that there are two."""
        has_scores = any((as_numbers(cells.words) % 1 > 0).any() for cells in machines)
        has_many_truths = self.true.sum() >= TRUTHS_A_LABEL * len(self.labels)
        if has_scores or (has_many_truths and np.count_nonzero(self.true) == 2):
            unusual = np.isnan(Vocabulary({}).look_up(self.labels))
            never_true = unusual & (self.true == 0)
            self._refuse(never_true if never_true.any() else unusual, unexplained(self.spellings()))

    def refuse_other_words_for_truth(self) -> None:
        shared = (self.true > 0) & (self.answered > 0)
        if all(2 * counts[shared].sum() < counts.sum() for counts in (self.true, self.answered)):
            answers = listing(self.labels.filter(self.answered > 0))
            self._refuse(
                (self.true > 0) & ~shared,
                f"is a truth that no rater gives. Their labels are {answers}. Write both alike, or "
                f"say what they mean with {option('positive')} and {option('negative')}.",
            )

    @property
    def _is_many(self) -> bool:
        return len(self.labels) >= MANY_CLASSES

    def refuse_measurements(self, entries: Entries) -> None:
        """On a long scale, two answers to a case are close, and yet seldom equal."""
        if not self._is_many or self.true.any() or np.isnan(as_numbers(self.labels)).any():
            return
        label, case = entries.answer.spread(self.positions[0], BLANK), entries.case.codes
        last = np.empty(len(entries.case.words), np.intp)
        last[case] = np.arange(len(case))
        gaps = np.abs(label - label[last[case]])[last[case] != np.arange(len(case))]
        are_close = gaps.any() and gaps[gaps > 0].mean() < CLOSE * label.std()
        if are_close and np.mean(gaps == 0) < SELDOM_EQUAL:
            raise InputError(
                f"the answers, from {entries.answer.place(0)} on, seem to be a scale with "
                f"{len(self.labels):,} points. Write probabilities as 0.85 or 85%, merge points "
                f"with {option('positive')} and {option('negative')}, or if each is a class, say "
                f"{option('classes', len(self.labels))}."
            )

    def refuse_strays(self, entries: Entries) -> None:
        confirmed = (self.true > 0) & (self.answered + self.true > 1)
        if confirmed.all():
            return
        supported = confirmed | self._shared(entries, ~confirmed)
        supported |= self._in_run(supported)
        if (strays := ~supported | (self._codes() & ~confirmed)).any():
            unusual = strays & np.isnan(Vocabulary({}).look_up(self.labels))
            strays = unusual if unusual.any() else strays
            rarest = strays & (self.answered == self.answered[strays].min())
            others = [s for s, stray in zip(self.spellings(), strays, strict=True) if not stray]
            beside = f" beside {listing(others)}" if others else ""
            self._refuse(
                rarest,
                f"is an unexplained label{beside}. Mend it, "
                f"or name it in {option('abstain')}. If all {len(self.labels):,} labels are "
                f"classes, say {option('classes', len(self.labels))}; to merge them into two, use "
                f"{option('positive')} and {option('negative')}.",
            )

    def _shared(self, entries: Entries, wanted: Bools) -> Bools:
        """The labels that two raters gave commonly, or gave to one case."""
        size = len(self.labels)
        label = entries.answer.spread(self.positions[0], BLANK)
        lowest, highest = np.full(size + 1, len(entries.rater.words)), np.full(size + 1, BLANK)
        np.minimum.at(lowest, label, entries.rater.codes.astype(int))
        np.maximum.at(highest, label, entries.rater.codes.astype(int))
        several = (lowest < highest)[:size] | (len(entries.rater.words) == 1)
        least = max(COMMON_COUNT, COMMON_SHARE * self.answered.sum() / size)
        shared = several & (self.answered >= least)
        rare = np.append(wanted & several & ~shared, False)[label]
        given = pd.DataFrame({"label": label[rare], "case": entries.case.codes[rare]})
        given = given.assign(rater=entries.rater.codes[rare]).drop_duplicates()
        shared[given["label"][given.duplicated(["label", "case"])]] = True
        return shared

    def _in_run(self, supported: Bools) -> Bools:
        """The labels that continue a numbered run of classes: 3 between 2 and 4."""
        parts = pd.Series(self.labels, dtype="str").str.extract(r"^([^\d.-]*)(\d+)$")
        stems = parts[0][supported].mode()
        in_family = np.asarray(parts[0].isin(stems[:1]))
        if np.count_nonzero(in_family) >= MANY_CLASSES:
            return in_family
        numbers = parts[1].astype(float).where(in_family)
        return np.asarray(numbers.between(numbers[supported].min(), numbers[supported].max()))

    def _codes(self) -> Bools:
        """What stands for "no answer" more often than for a class: `unsure`, a lone -1, or 99."""
        codes = np.array([bool(_UNDECIDED.fullmatch(label)) for label in self.labels.to_pylist()])
        numbers = as_numbers(self.labels)
        is_number = ~np.isnan(numbers)
        if 0 < np.count_nonzero(~is_number) < np.count_nonzero(is_number):
            codes |= ~is_number
        if np.count_nonzero(numbers < 0) == 1:
            codes |= numbers < 0
        gaps = np.diff(np.sort(numbers[is_number]))
        if len(gaps) > 1 and gaps[-1] > 2 * gaps[:-1].max():
            codes |= numbers == np.nanmax(numbers)
        return np.asarray(codes | (numbers % 1 > 0))

    def _refuse(self, labels: Bools, problem: str) -> NoReturn:
        bad = (np.append(labels, False)[position] for position in self.positions)
        cells, words = next((c, w) for c, w in zip(self.columns, bad, strict=True) if w.any())
        cells.refuse(words, problem)
