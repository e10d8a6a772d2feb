"""What the words in a column of answers, truths or machine verdicts mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.errors import InputError, option
from tiebreak.tables.ratings import ABSTAINED, TWO_CLASSES
from tiebreak.tables.reading.cells import Cells, tidy
from tiebreak.tables.reading.factorize import Arrow
from tiebreak.tables.reading.numbers import as_numbers, check_decimal_marks, is_missing
from tiebreak.tables.reading.wording import listing

# A word's meaning is its class's position. With two classes that is also its probability of
# "positive", so that labels and probabilities are one thing.
POSITIVE, NEGATIVE, ABSTAIN = 1.0, 0.0, 0.5
MAX_CLASSES = 1000

_DIGITS = {"1": POSITIVE, "0": NEGATIVE}
YES_AND_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "pos"), POSITIVE),
    **dict.fromkeys(("no", "n", "false", "f", "neg"), NEGATIVE),
}
_USUAL = {
    **_DIGITS,
    **YES_AND_NO,
    # TRUE and FALSE, as Excel saves them in other languages. Beside others they are mere words.
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), POSITIVE),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), NEGATIVE),
}
_OUTRIGHT = {"positive": POSITIVE, "negative": NEGATIVE}


def as_labels(words: Arrow) -> Arrow:
    """Words without the differences that people do not mean: `Yes.` is `yes`, and `1.0` is `1`."""
    numbers = pa.array(as_numbers(words) + 0.0, from_pandas=True).cast(pa.string())
    if not numbers.null_count:
        return numbers
    words = pc.replace_substring_regex(pc.utf8_lower(words), r"\s+", " ")
    return pc.coalesce(numbers, pc.replace_substring_regex(words, r"([a-z])\.$", r"\1"))


def typed_labels(texts: Sequence[str]) -> list[str]:
    return list(as_labels(tidy(pa.array(texts, pa.string()))).to_pylist()) if texts else []


@dataclass(frozen=True)
class Vocabulary:
    """The labels that were explained. With two classes, the usual ones hold unless contradicted."""

    given: dict[str, float]
    classes: tuple[str, ...] = TWO_CLASSES

    @classmethod
    def of(
        cls, positive: Sequence[str], negative: Sequence[str], abstain: Sequence[str]
    ) -> "Vocabulary":
        sides = {POSITIVE: "positive", NEGATIVE: "negative", ABSTAIN: "abstain"}
        given: dict[str, float] = {}
        for meaning, words in zip(sides, (positive, negative, abstain), strict=True):
            for label in typed_labels(words):
                if given.setdefault(label, meaning) != meaning:
                    both = f"{option(sides[given[label]])} and {option(sides[meaning])}"
                    raise InputError(f"the label {label!r} is in both {both}. Keep it in one.")
        if given.get("+", ABSTAIN) != ABSTAIN:  # beside a plus, a dash is no blank
            given = dict.fromkeys("-–−", 1 - given["+"]) | given
        return cls(given)

    def with_classes(self, classes: Sequence[str]) -> "Vocabulary":
        """These classes, beside the abstentions. Of two, the second is positive."""
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise InputError(
                f"{option('classes')} takes from 2 to {MAX_CLASSES:,} labels, or their number."
            )
        given = dict(self.given)
        for position, label in enumerate(typed_labels(classes)):
            if label in given:
                raise InputError(
                    f"the label {label!r} stands twice in {option('classes')} and "
                    f"{option('abstain')}, where letter case does not count. Keep one."
                )
            given[label] = position
        return Vocabulary(given, tuple(classes) if len(classes) > 2 else TWO_CLASSES)

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def is_stated(self) -> bool:
        """Whether any class was named."""
        return any(meaning != ABSTAIN for meaning in self.given.values())

    @cached_property
    def _is_scale(self) -> bool:
        """On a scale from 1 to 5, 1 does not mean "yes"."""
        sided = {label for label, meaning in self.given.items() if meaning != ABSTAIN}
        return not np.isnan(as_numbers(pa.array(sided - set(_DIGITS), pa.string()))).all()

    @cached_property
    def _meanings(self) -> dict[str, float]:
        if not self.is_binary:
            return self.given
        swapped = not self._is_scale and any(
            _USUAL.get(label) == 1 - meaning for label, meaning in self.given.items()
        )
        usual = YES_AND_NO if self._is_scale else _USUAL
        return {k: 1 - m if swapped else m for k, m in usual.items()} | _OUTRIGHT | self.given

    def look_up(self, words: Arrow) -> Floats:
        """Each word's meaning, or NaN."""
        found = pc.index_in(as_labels(words), pa.array(self._meanings.keys()))
        return np.asarray(pa.array(self._meanings.values(), pa.float64()).take(found))

    def decisions(self, meanings: Floats) -> NDArray[np.signedinteger]:
        """The class of each meaning, or ABSTAINED where it has none."""
        undecided = np.isnan(meanings) | (meanings == ABSTAIN)
        smallest = np.min_scalar_type(-len(self.classes) - 1)
        return np.where(undecided, ABSTAINED, meanings.round()).astype(smallest)

    def legend(self, words: Arrow, meanings: Floats) -> dict[str, int]:
        """The decision that each word stands for."""
        known = ~np.isnan(meanings)
        decisions = self.decisions(meanings[known]).tolist()
        return dict(zip(words.filter(known).to_pylist(), decisions, strict=True))

    def completed(self, words: Arrow) -> "Vocabulary":
        """Where `spam` is positive and the column has one other label, that one is negative."""
        unsaid = {POSITIVE, NEGATIVE} - set(self.given.values())
        if len(unsaid) != 1:
            return self
        meanings = self.look_up(words)
        others = as_labels(words.filter(np.isnan(meanings) & ~is_missing(words))).unique()
        (side,) = unsaid
        if len(others) == 1 and side not in meanings and 1 - side in meanings:
            return Vocabulary(self.given | {others[0].as_py(): side})
        return self

    def are_probabilities(self, words: Arrow) -> bool:
        numbers = as_numbers(words)[np.isnan(self.look_up(words))]
        fractions = np.unique(numbers[(numbers > 0) & (numbers < 1)])
        # A lone 0.7 among 0s and 1s is more likely a slip than a probability.
        graded = len(fractions) > 1 or ABSTAIN in fractions
        return graded and self.is_binary and not self._is_scale

    def answers(self, cells: Cells, probabilities: bool) -> Floats:
        """Each word's meaning, or NaN for a missing answer."""
        meanings = self.look_up(cells.words)
        if not probabilities:
            return self._explained(cells, meanings)
        numbers = as_numbers(cells.words)
        values = np.where(np.isnan(numbers) | (meanings == ABSTAIN), meanings, numbers)
        return checked_probabilities(cells, values)

    def truths(self, cells: Cells) -> Floats:
        """Each word's class, or NaN. Beside a rating scale, a truth of 0 and 1 means the usual."""
        values = self._verdicts(cells)
        return np.where(values == ABSTAIN, np.nan, values)

    def scores(self, cells: Cells) -> tuple[Floats, bool]:
        """Each word as a machine's answer, and whether the words were verdicts and not scores."""
        if not self.is_binary:
            return self.truths(cells), True
        numbers = as_numbers(cells.words)
        text = np.isnan(numbers)
        if text.all() or np.isin(numbers[~text], self._two_numbers).all():
            return self._verdicts(cells), not is_missing(cells.words).all()
        check_decimal_marks(cells)
        if text.any() and (bad := text & ~is_missing(cells.words)).any():
            cells.refuse(bad, "is not a finite number, as the other scores are. Mend or empty it.")
        return numbers, False

    @cached_property
    def _two_numbers(self) -> Floats:
        """The numbers that are verdicts: the labels, unless those are a longer scale."""
        sided = [label for label, meaning in self._meanings.items() if meaning != ABSTAIN]
        numbers = as_numbers(pa.array(sided))
        numbers = numbers[~np.isnan(numbers)]
        return np.union1d(numbers if len(numbers) == 2 else [], [0, 1])

    def _verdicts(self, cells: Cells) -> Floats:
        present = set(as_labels(cells.words.filter(~is_missing(cells.words))).to_pylist())
        # Where the two labels are 1 and 2, a column of nothing but 1 is in those.
        is_in_two_labels = len(self.given) == 2 and present <= set(self.given)
        is_zero_one = self.is_binary and present <= set(_DIGITS) and not is_in_two_labels
        vocabulary = (
            Vocabulary({}) if is_zero_one and self._is_scale else self.completed(cells.words)
        )
        return self._explained(cells, vocabulary.look_up(cells.words))

    def _explained(self, cells: Cells, meanings: Floats) -> Floats:
        if not (unknown := np.isnan(meanings) & ~is_missing(cells.words)).any():
            return meanings
        if self.is_binary:
            cells.refuse(unknown, unexplained(cells.words.unique().sort()))
        cells.refuse(
            unknown,
            f"is not one of the classes, which are {listing(self.classes)}. Mend it, or add it to "
            f"{option('classes')} or {option('abstain')}.",
        )


def unexplained(labels: Arrow | Sequence[str]) -> str:
    return (
        f"is an unexplained label. The labels are {listing(labels)}. Say what they mean with "
        f"{option('positive')}, {option('negative')} and {option('abstain')}, or list more than "
        f"two with {option('classes')}."
    )


def checked_probabilities(cells: Cells, values: Floats) -> Floats:
    unread = np.isnan(values) & ~is_missing(cells.words)
    if (bad := unread | (values < 0) | (values > 1)).any():
        cells.refuse(bad, "is not a probability. Use 0 to 1, or percentages such as 85%.")
    return values
