"""A rating table in the one form that every analysis takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError, suggest
from tiebreak.output.findings import Finding
from tiebreak.output.terminal import printable

ABSTAINED = -1
TWO_CLASSES = ("negative", "positive")
SCORE_USED = "score_used"
"""The column in which `decide` logs the score that it compared with its threshold."""
Order = Literal["rows", "columns", "stated"]


def plain(name: object) -> str:
    """A column name without the differences that people do not mean: `Case ID` is `case_id`."""
    return "_".join(str(name).casefold().replace("-", " ").replace("_", " ").split())


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Who said what about which case. The arrays have one entry for each answer, in recorded order.

    A rater answers a case at most once. Blanks have no entry.

    Examples:
        >>> import pandas as pd, tiebreak as tb
        >>> ratings = tb.read_ratings(pd.DataFrame({"case": [1, 2], "ann": [1, 0], "bob": [1, 1]}))
        >>> list(ratings.raters[ratings.rater]), ratings.decision.tolist()
        (['ann', 'bob', 'ann', 'bob'], [1, 1, 0, 1])
    """

    cases: pd.DataFrame
    """Sorted by case identifier, rated or not. `truth` is a position in `classes`, or NaN."""
    raters: pd.Index
    """Sorted rater identifiers, including those of raters who gave no answer."""
    case: NDArray[np.int32]
    """Position in `cases`."""
    rater: NDArray[np.int32]
    """Position in `raters`."""
    decision: NDArray[np.signedinteger]
    """Position in `classes`, so 1 for positive and 0 for negative, or -1 for an abstention."""
    probability: Floats | None = None
    """The answers as given, where they were probabilities."""
    machines: tuple[str, ...] = ()
    """The columns of `cases` that hold machines' answers: floats, NaN where missing."""
    notes: tuple[str, ...] = ()
    """What was read and how, in sentences for the user."""
    order: Order = "rows"
    """What gave the recorded order: a long table's rows, a wide one's columns, or a statement."""
    tossed: bool = False
    """Whether abstentions were decided by a coin."""
    sources: tuple[Path, ...] = ()
    """The files that were read, which no output may replace."""
    classes: tuple[str, ...] = TWO_CLASSES
    """The labels. With more than two, `decision`, `truth` and verdicts are positions in this."""
    verdicts: frozenset[str] = frozenset()
    """The machines whose column holds labels as given, and not scores. With more classes, all."""
    machine_probabilities: Mapping[str, Floats] = field(default_factory=dict)
    """With more classes, as [case, class], for the machines that give them."""
    flipped: frozenset[str] = frozenset()
    """The machines whose scores were negated, or whose verdicts were exchanged."""
    assisted: NDArray[np.signedinteger] | None = None
    """Beside `decision`, the answer after seeing the machine's; -1 where there is none."""
    roles: pd.DataFrame | None = None
    """Indexed like `raters`: each one's `role` ("" for none), and the `price` of a look or NaN."""
    weight: Floats | None = None
    """How many cases each of `cases` stands for."""
    labels: Mapping[str, int] = field(default_factory=dict)
    """Each label as the tables spell it, and its position in `classes`, or -1 for an abstention."""
    findings: tuple[Finding, ...] = ()
    """`notes` as data."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The arguments of `read_ratings` that were given, as plain values, less the tables."""

    def __repr__(self) -> str:
        sizes = f"{len(self.case):,} of {len(self.cases):,} cases by {len(self.raters):,} raters"
        known = self.cases["truth"].count()
        parts = [
            sizes,
            f"{len(self.classes):,} classes",
            f"truth for {known:,}" if known else "no truth",
            f"machines: {', '.join(self.machines)}" if self.machines else "no machine",
        ]
        return printable("\n".join([f"<Ratings: {'; '.join(parts)}>", *self.notes]))

    def subset(self, chosen: Bools) -> "Ratings":
        """Some of the cases, with their answers.

        Args:
            chosen: For each case, whether it stays.

        Returns:
            The smaller table. All raters stay, and `notes` still describe what was read.

        Examples:
            >>> import pandas as pd, tiebreak as tb
            >>> table = pd.DataFrame({"case": [1, 2], "ann": [1, 0], "site": ["north", "south"]})
            >>> ratings = tb.read_ratings(table)
            >>> ratings.subset(ratings.cases["site"] == "south").decision.tolist()
            [0]
        """
        chosen = np.asarray(chosen, bool)
        kept = self.answers_at(chosen[self.case])
        position = np.cumsum(chosen, dtype=np.int32) - 1
        return replace(
            kept,
            cases=self.cases.loc[chosen],
            case=position[kept.case],
            weight=None if self.weight is None else self.weight[chosen],
            machine_probabilities={k: p[chosen] for k, p in self.machine_probabilities.items()},
        )

    def answers_at(self, chosen: NDArray[Any]) -> "Ratings":
        """Some of the answers, or the same in another order.

        Args:
            chosen: Positions among the answers, or for each whether it stays.

        Returns:
            A table with the same cases and raters.

        Examples:
            >>> import pandas as pd, tiebreak as tb
            >>> ratings = tb.read_ratings(pd.DataFrame({"case": [7], "ann": [1], "bob": [0]}))
            >>> ratings.answers_at(ratings.rater == 1).decision.tolist()
            [0]
        """
        return replace(
            self,
            case=self.case[chosen],
            rater=self.rater[chosen],
            decision=self.decision[chosen],
            probability=None if self.probability is None else self.probability[chosen],
            assisted=None if self.assisted is None else self.assisted[chosen],
        )

    def class_of(self, label: object) -> int:
        """The class that a label stands for.

        Args:
            label: One of `classes`, or a label as the tables spell it, in any letter case.

        Returns:
            Its position in `classes`.

        Examples:
            >>> import pandas as pd, tiebreak as tb
            >>> table = pd.DataFrame({"case": [7, 8], "ann": ["spam", "ham"]})
            >>> tb.read_ratings(table, positive="spam").class_of("Ham")
            0
        """
        known = {**self.labels, **{name: i for i, name in enumerate(self.classes)}}
        positions = {name.casefold(): i for name, i in known.items() if i != ABSTAINED}
        whole = isinstance(label, float) and label.is_integer()
        text = f"{label:.0f}" if whole else str(label).strip()
        if text.casefold() not in positions:
            raise InputError(f"{text!r} is no class. " + suggest(text, list(positions)[:30]))
        return positions[text.casefold()]

    def column(self, name: str) -> pd.Series:
        """A column of `cases`.

        Args:
            name: Its name, however it is capitalised or spaced.

        Returns:
            Its value for each case.

        Examples:
            >>> import pandas as pd, tiebreak as tb
            >>> table = pd.DataFrame({"case": [7], "ann": [1], "Patient ID": ["p1"]})
            >>> tb.read_ratings(table).column("patient_id").tolist()
            ['p1']
        """
        for column in self.cases:
            if plain(column) == plain(name):
                return self.cases[column]
        raise InputError(
            f"no column {name!r} has one value for each case. " + suggest(name, self.cases.columns)
        )

    def turns(self) -> NDArray[np.int32]:
        """The place of each answer among those of its case.

        Returns:
            For each answer, how many decisions its case had before. Abstentions get -1.

        Examples:
            >>> import pandas as pd, tiebreak as tb
            >>> table = pd.DataFrame({"case": [7, 8], "ann": [1, 0], "bob": [1, 1]})
            >>> tb.read_ratings(table).turns().tolist()
            [0, 1, 0, 1]
        """
        decided = self.decision != ABSTAINED
        turns = np.full(len(self.case), -1, np.int32)
        turns[decided] = turns_within(self.case[decided])
        return turns


def turns_within(group: NDArray[np.signedinteger]) -> NDArray[np.intp]:
    """For each entry, how many of its group come before it."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    turns = np.empty(len(group), np.intp)
    turns[order] = np.arange(len(group)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return turns


def expect_ratings(given: object) -> Ratings:
    if not isinstance(given, Ratings):
        raise InputError(f"ratings is a {type(given).__name__}. Pass what read_ratings returns.")
    return given
