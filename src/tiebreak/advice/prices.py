"""What a team pays for a human look and for each kind of error."""

from numbers import Number
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from tiebreak import checks
from tiebreak.arrays import Floats
from tiebreak.errors import InputError, option
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.formats import Opener, Source
from tiebreak.tables.reading.numbers import as_amounts
from tiebreak.tables.study.objectives import is_rare

LOOKS_AN_ERROR = 20
"""What an error is taken to cost where the user does not say."""
DEAREST = 1e15
ANY_LABEL = "*"
_MOST_LOOKS = 100


class Prices(NamedTuple):
    look: float
    """By a rater who has no price of their own."""
    errors: Floats
    """As [truth, decision]."""
    assumed: bool

    @classmethod
    def of(
        cls,
        look_cost: float,
        fp_cost: float | None,
        fn_cost: float | None,
        error_cost: float | Source | None,
        ratings: Ratings,
    ) -> "Prices":
        """`ratings` knows the labels, and may hold nothing else."""
        look = checks.number("look_cost", look_cost, 0, DEAREST)
        wrong = 1 - np.eye(len(ratings.classes))
        if fp_cost is not None or fn_cost is not None:
            if error_cost is not None or len(wrong) > 2:
                raise InputError(
                    f"{option('fp_cost')} and {option('fn_cost')} are for two classes, and in "
                    f"place of {option('error_cost')}. Give only that, as a number or a table."
                )
            errors = _two_classes(fp_cost, fn_cost)
        elif error_cost is None:
            return cls(look, wrong * LOOKS_AN_ERROR * (look or 1), assumed=True)
        elif isinstance(error_cost, Number):
            errors = wrong * checks.number("error_cost", error_cost, 0, DEAREST)
        else:
            errors = _read_table(cast(Source, error_cost), ratings)
        if not errors.any():
            raise InputError("every error costs 0, so nobody need look at any case.")
        return cls(look, errors, assumed=False)

    def unit(self, dearest_look: float = 0) -> float:
        """More than a case can cost, near enough, so that costs in this unit lie within 1."""
        return float(max(self.errors.max(), _MOST_LOOKS * max(self.look, dearest_look)))

    def keeps_detection(self, prevalence: float) -> bool:
        """Errors that nobody has priced are no reason to overlook a rare class."""
        return self.assumed and len(self.errors) == 2 and is_rare(prevalence)


def _two_classes(fp_cost: float | None, fn_cost: float | None) -> Floats:
    if fp_cost is None or fn_cost is None:
        raise InputError(
            f"give both {option('fp_cost')} and {option('fn_cost')}: their ratio sets the advice."
        )
    false_alarm = checks.number("fp_cost", fp_cost, 0, DEAREST)
    return np.array([[0, false_alarm], [checks.number("fn_cost", fn_cost, 0, DEAREST), 0]])


def _read_table(source: Source, ratings: Ratings) -> Floats:
    """A row for a pair of labels wins over one with `*`, which stands for every wrong pairing."""
    sheet = Opener("error costs", Columns({}), None, None).open(source)
    found = [sheet.find([name]) for name in ("truth", "decision", "cost")]
    if None in found:
        raise InputError(
            f"{sheet.name} has the columns {sheet.names}. A table of error costs needs 'truth', "
            "'decision' and 'cost'."
        )
    truth, decision, cost = (sheet.cells(column) for column in found if column is not None)
    amounts = as_amounts(cost, "cost")
    if (amounts > DEAREST).any():
        cost.refuse(amounts > DEAREST, f"is more than the limit of {DEAREST:g}.")
    classes = ratings.classes
    rows = pd.DataFrame({"cost": cost.spread(amounts, np.nan)})
    for name, cells in {"truth": truth, "decision": decision}.items():
        positions = [_position(word, ratings, sheet.name) for word in cells.words.to_pylist()]
        rows[name] = cells.spread(np.array(positions, float), np.nan)
    rows = rows.dropna(how="all").drop_duplicates()
    if (faulty := rows.isna().any(axis=1) | rows.duplicated(["truth", "decision"])).any():
        raise InputError(
            f"{cost.place(rows.index[faulty][0])}: the row has a blank, or repeats an earlier pair."
        )
    errors = np.full((len(classes) + 1,) * 2, np.nan)  # the last row and column hold the `*`
    errors[rows["truth"].astype(int), rows["decision"].astype(int)] = rows["cost"]
    named = errors[:-1, :-1]
    right_is_free = np.where(np.eye(len(classes)), 0, np.nan)
    for fallback in (right_is_free, errors[:-1, -1:], errors[-1, :-1], errors[-1, -1]):
        named = np.where(np.isnan(named), fallback, named)
    if len(unpriced := np.argwhere(np.isnan(named))):
        right, wrong = (classes[label] for label in unpriced[0])
        raise InputError(
            f"{sheet.name} has no cost for deciding {wrong!r} where the truth is {right!r}. Add "
            "that row, or one such as *,*,20 for all the errors that it leaves out."
        )
    return named


def _position(label: str, ratings: Ratings, table: str) -> int:
    if label == ANY_LABEL:
        return -1
    try:
        return ratings.class_of(label)
    except InputError as error:
        raise InputError(f"in {table}, {error}") from None
