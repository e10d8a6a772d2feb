"""What a log keeps beside the run of its rule: weights, and what the rule did not use.

Any of them may be why a case's truth was checked, so a later evaluation needs them.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Bools
from tiebreak.errors import InputError
from tiebreak.tables.ratings import ABSTAINED, TWO_CLASSES, Ratings

UNUSED = "unused_answers"
"""A case's cell is such as `ann=cat|bob=dog`, or with two classes `ann=+|bob=-`."""
UNUSED_MACHINE = "unused_machine_"
"""Before the name of a machine that the rule does not ask."""
WEIGHT = "case_weight"
_ESCAPES = {"%": "%25", "=": "%3D", "|": "%7C"}
_TEXT = pa.large_string()


def is_extra(column: str) -> bool:
    return column in (UNUSED, WEIGHT) or column.startswith(UNUSED_MACHINE)


def is_from_decide(ratings: Ratings) -> bool:
    return "humans_used" in ratings.cases


def listed(ratings: Ratings, answers: Bools) -> Any:
    """The cells that list these answers, of a table that is sorted by case."""
    classes = len(ratings.classes)
    pair = ratings.rater[answers] * np.int64(classes) + ratings.decision[answers]
    if len(ratings.raters) * classes <= len(pair):
        pairs = np.arange(len(ratings.raters) * classes)
    else:  # a word for every pair would be more words than answers
        pair, pairs = pd.factorize(pair)
    rater, label = np.divmod(pairs, classes)
    words = pc.binary_join_element_wise(
        _escaped(ratings.raters).take(rater), _escaped(_spelt(ratings)).take(label), _text("=")
    )
    sizes = np.bincount(ratings.case[answers], minlength=len(ratings.cases))
    by_case = pa.LargeListArray.from_arrays(
        np.r_[0, sizes.cumsum()], words.take(pair), mask=pa.array(sizes == 0)
    )
    return pd.array(pc.binary_join(by_case, _text("|")), dtype="str")


def lists(cells: pd.Series, rater: str) -> Bools:
    """Which cells have an answer of this rater."""
    entry = f"|{_escaped([rater])[0]}="
    return np.asarray(("|" + cells.fillna("")).str.contains(entry, regex=False), bool)


def with_listed(ratings: Ratings, cells: pd.Series, before: bool = False) -> Ratings:
    """The table with the answers that a cell for each case lists, after or `before` its own.

    Where a rater's answer is in both, the table's counts.
    """
    entries = pc.split_pattern(pa.array(cells.array, _TEXT), "|")
    word, words = pc.list_flatten(entries).to_pandas().factorize()
    if not len(words):
        return ratings
    parts = pd.Series(words).str.partition("=")
    names, labels = _unescaped(parts[0]), _unescaped(parts[2])
    ratings = with_raters(ratings, pd.Index(names))
    meanings = {label: i for i, label in enumerate(_spelt(ratings))} | dict(ratings.labels)
    case = np.asarray(pc.list_parent_indices(entries), np.int32)
    rater = ratings.raters.get_indexer(pd.Index(names)).astype(np.int32)[word]
    decision = labels.map(meanings).fillna(ABSTAINED).to_numpy(ratings.decision.dtype)[word]

    width, has_cell = np.int64(len(ratings.raters)), cells.notna().to_numpy()
    in_table = (ratings.case * width + ratings.rater)[has_cell[ratings.case]]
    new = (decision != ABSTAINED) & ~pd.Index(case * width + rater).isin(in_table)

    def joined(own: np.ndarray, more: np.ndarray) -> np.ndarray:
        return np.concatenate([more[new], own] if before else [own, more[new]])

    unassisted = np.full_like(decision, ABSTAINED)
    return replace(
        ratings,
        case=joined(ratings.case, case),
        rater=joined(ratings.rater, rater),
        decision=joined(ratings.decision, decision),
        assisted=None if ratings.assisted is None else joined(ratings.assisted, unassisted),
        probability=None,
    )


def with_unused(ratings: Ratings) -> Ratings:
    """If the table is a log, with the answers that its rule did not use."""
    if is_from_decide(ratings) and UNUSED in ratings.cases:
        return with_listed(ratings, ratings.cases[UNUSED])
    return ratings


def with_unused_machines(ratings: Ratings) -> Ratings:
    """If the table is a log, with the machines that its rule did not ask."""
    names = [name for name in ratings.cases.columns if name.startswith(UNUSED_MACHINE)]
    if not (names and is_from_decide(ratings)):
        return ratings
    meanings = {label: i for i, label in enumerate(ratings.classes)} | dict(ratings.labels)
    columns, verdicts = {}, set(ratings.verdicts)
    for name in names:
        cells = ratings.cases[name]
        if len(ratings.classes) > 2 or cells.dropna().isin(meanings).all():
            columns[name] = cells.map(meanings).astype(float)
            verdicts.add(name)
        else:
            columns[name] = _numbers(cells)
    machines, cases = (*ratings.machines, *names), ratings.cases.assign(**columns)
    return replace(ratings, cases=cases, machines=machines, verdicts=frozenset(verdicts))


def with_weights(ratings: Ratings) -> Ratings:
    """If the table is a log, with its weights, unless others were named. A blank is 1."""
    if ratings.weight is not None or not is_from_decide(ratings) or WEIGHT not in ratings.cases:
        return ratings
    cells = ratings.cases[WEIGHT].fillna("1")
    weight = _numbers(cells).to_numpy()
    if (bad := ~(np.isfinite(weight) & (weight > 0))).any():
        raise InputError(
            f"{WEIGHT} of case {cells.index[bad][0]!r} is {cells[bad].iloc[0]!r}, which is not a "
            "weight. Give the number of cases, above 0."
        )
    return replace(ratings, weight=weight)


def with_raters(ratings: Ratings, names: pd.Index) -> Ratings:
    """With those of `names` whom the table lacks after its own raters, who keep their numbers."""
    others = names.difference(ratings.raters)
    if others.empty:
        return ratings
    raters, roles = ratings.raters.append(others), ratings.roles
    if roles is not None:
        roles = roles.reindex(raters).fillna({"role": ""})
    return replace(ratings, raters=raters, roles=roles)


def _spelt(ratings: Ratings) -> tuple[str, ...]:
    """The classes. Signs keep a large log small, and unlike 0 and 1 they are nobody's own codes."""
    return ("-", "+") if ratings.classes == TWO_CLASSES else ratings.classes


def _numbers(cells: pd.Series) -> pd.Series:
    """NaN for what is none. A spreadsheet may have saved them with decimal commas."""
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)


def _text(word: str) -> Any:
    return pa.scalar(word, _TEXT)


def _escaped(names: Any) -> Any:
    words = pa.array(names, _TEXT)
    for character, escape in _ESCAPES.items():
        words = pc.replace_substring(words, character, escape)
    return words


def _unescaped(words: pd.Series) -> pd.Series:
    for character, escape in reversed(_ESCAPES.items()):
        words = words.str.replace(escape, character)
    return words
