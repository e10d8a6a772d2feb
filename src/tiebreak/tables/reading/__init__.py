"""Reading rating tables, once for every command.

formats open a file as a sheet, in which layouts, keys and wide find the cells. labels, classes and
numbers say what those mean. answers, cases, machines and roles make the parts of `Ratings`.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from tiebreak.checks import whole
from tiebreak.errors import InputError, option, suggest
from tiebreak.output.files import expand
from tiebreak.output.findings import texts
from tiebreak.resources import threads
from tiebreak.tables.ratings import Ratings, plain
from tiebreak.tables.reading.answers import in_recorded_order, read_answers
from tiebreak.tables.reading.cases import CaseBook
from tiebreak.tables.reading.classes import found_classes
from tiebreak.tables.reading.columns import LAYOUTS, Columns
from tiebreak.tables.reading.entries import Entries
from tiebreak.tables.reading.formats import Opener, Source
from tiebreak.tables.reading.labels import MAX_CLASSES, Vocabulary
from tiebreak.tables.reading.layouts import lay_out
from tiebreak.tables.reading.machines import find_machines, read_machines, without_machine_raters
from tiebreak.tables.reading.roles import with_listed_roles, with_own_roles

Names = str | float | Iterable[str | float] | None


def read_ratings(
    ratings: Source,
    cases: Source | None = None,
    *,
    case: Names = None,
    rater: str | None = None,
    decision: str | None = None,
    probability: str | None = None,
    truth: str | None = None,
    machine: Names = None,
    order: str | None = None,
    weight: str | None = None,
    keep: Names = None,
    rater_columns: Names = None,
    roles: Source | Mapping[str, str] | None = None,
    classes: Names = None,
    positive: Names = None,
    negative: Names = None,
    abstain: Names = None,
    flip_machine: bool = False,
    flip: Names = None,
    latest: bool = False,
    coin_toss: bool = False,
    seed: int = 0,
    layout: str | None = None,
    sheet: str | None = None,
    cases_sheet: str | None = None,
    encoding: str | None = None,
) -> Ratings:
    """Read a table of answers, and a table of cases if there is one.

    Args:
        ratings: Who said what about which case: a CSV, TSV, Excel, Parquet, JSON or JSON Lines
            file, which may be gzipped; a folder of Parquet files; or a DataFrame.
        cases: The same for the truth, machines' answers and other facts about the cases.
        case: The column that identifies the case, or several that do so together.
        rater: The column that identifies the rater. Like the next three, it is needed only where
            the column has no usual name.
        decision: The column of answers.
        probability: The column of answers, if they are probabilities.
        truth: The column of right answers.
        machine: One machine or several: a column of scores or verdicts, the NAME of `NAME:LABEL`
            columns of probabilities, or a rater.
        order: A column of numbers or times that gives the order of the answers.
        weight: A column that says how many cases each stands for.
        keep: Columns that hold no answers, and describe the cases, or raters who are in rows.
        rater_columns: The columns of a wide table that are raters, and no others.
        roles: A table of `rater`, `role` and optionally `price`, or a role for each rater's name.
        classes: The labels, where there are more than two, or how many there are.
        positive: Labels that mean positive, beyond 1, yes and true.
        negative: Labels that mean negative.
        abstain: Labels that mean no class.
        flip_machine: Negate scores that are high for negative cases, and exchange verdicts.
        flip: The same for only some of several machines.
        latest: Of one rater's several answers to a case, let the last count.
        coin_toss: Decide abstentions, such as a probability of 0.5, by a coin.
        seed: For that coin.
        layout: "long", "raters-in-columns" or "raters-in-rows", where the header does not tell.
        sheet: The sheet of ratings, in a workbook that has several.
        cases_sheet: The sheet of cases.
        encoding: The encoding of text files that are not Unicode or Windows-1252.

    Returns:
        The table in the form that `evaluate`, `rank`, `advise` and `decide` take. Printing it shows
        what was read.

    Raises:
        InputError: A table is ambiguous or contradicts itself. The message says where.

    Examples:
        >>> import pandas as pd, tiebreak as tb
        >>> table = pd.DataFrame({"case": [1, 2], "ann": ["yes", "no"], "bob": ["yes", "yes"]})
        >>> tb.read_ratings(table)
        <Ratings: 4 of 2 cases by 2 raters; 2 classes; no truth; no machine>
        Read 4 ratings of 2 cases by 2 raters (one column a rater).
        Raters: 'ann', 'bob'.
        Answers: 'yes' is positive; 'no' is negative.
        No column holds the truth.
    """
    if layout not in (None, *LAYOUTS):
        raise InputError(f"there is no layout {layout!r}. " + suggest(layout, LAYOUTS))
    if decision and probability:
        raise InputError(
            f"answers come from one column. Give {option('decision')} or {option('probability')}."
        )
    coin_seed = whole("seed", seed, 0, 2**63 - 1) if coin_toss else None
    named = {"case": case, "rater": rater, "decision": decision, "probability": probability}
    named |= {"truth": truth, "machine": machine, "order": order, "weight": weight}
    named |= {"keep": keep, "flip": flip, "rater_columns": rater_columns}
    columns = Columns({role: _texts(names) for role, names in named.items()})
    labels = {"classes": classes, "positive": positive, "negative": negative, "abstain": abstain}
    lists = {name: _texts(words) for name, words in labels.items()}
    vocabulary = Vocabulary.of(lists["positive"], lists["negative"], lists["abstain"])
    vocabulary, class_count = _with_stated_classes(vocabulary, lists["classes"])

    ratings_opener = Opener("ratings", columns, sheet, encoding)
    cases_opener = Opener("cases", columns, cases_sheet, encoding)
    with threads() as executor:
        pending = None if cases is None else executor.submit(cases_opener.open, cases)
        sheets = ratings_opener.open(ratings), pending.result() if pending else None
    entries, about_cases = lay_out(*sheets, columns, vocabulary, layout)
    del sheets, pending  # the text takes more memory than all that follows
    book = CaseBook(about_cases, columns)
    if not len(book.identifiers):
        raise InputError("the ratings table has a header but no cases.")

    entries = without_machine_raters(in_recorded_order(entries, vocabulary), book, latest)
    vocabulary = _completed(vocabulary, entries, book, class_count)
    read = read_answers(entries, vocabulary, book, latest, coin_seed)
    read = _with_cases(read, book, vocabulary, flip_machine)
    if isinstance(roles, Mapping):
        roles = pd.DataFrame({"rater": roles.keys(), "role": roles.values()})
    if roles is not None:
        table = Opener("roles", columns, None, encoding).open(roles)
        read = with_listed_roles(read, table, columns)
    else:
        read = with_own_roles(read, entries)
    paths = (expand(s) for s in (ratings, cases, roles) if isinstance(s, str | os.PathLike))
    settings = {"flip_machine": flip_machine, "latest": latest, "coin_toss": coin_toss}
    files = {"layout": layout, "sheet": sheet, "cases_sheet": cases_sheet, "encoding": encoding}
    given = {**columns.named, **lists, **settings, **files}
    options = {name: value for name, value in given.items() if value}
    notes = tuple(texts(read.findings))
    return replace(read, notes=notes, sources=tuple(paths), options=options)


def _with_stated_classes(
    vocabulary: Vocabulary, classes: list[str]
) -> tuple[Vocabulary, int | None]:
    """The vocabulary with the classes that were listed, and their number if that was given."""
    if not classes:
        return vocabulary, None
    if classes == ["2"]:
        return vocabulary, 2
    if vocabulary.is_stated:
        raise InputError(
            f"{option('positive')} and {option('negative')} merge the labels into two classes. "
            f"Give those or {option('classes')}."
        )
    if len(classes) == 1 and classes[0].isdecimal():
        return vocabulary, whole("classes", int(classes[0]), 2, MAX_CLASSES)
    return vocabulary.with_classes(classes), None


def _completed(
    vocabulary: Vocabulary, entries: Entries, book: CaseBook, class_count: int | None
) -> Vocabulary:
    """The vocabulary with what the tables show of the classes."""
    if vocabulary.is_stated or class_count == 2:
        return vocabulary.completed(entries.answer.words)
    machines = find_machines(book)
    if len(labels := max((list(m.by_label) for m in machines), key=len, default=[])) > 2:
        return vocabulary.with_classes(labels)
    verdicts = book.cells(name for m in machines if not m.by_label for name in m.columns)
    return found_classes(vocabulary, entries, book.cells(book.find("truth")), verdicts, class_count)


def _with_cases(read: Ratings, book: CaseBook, vocabulary: Vocabulary, flip_all: bool) -> Ratings:
    truth, truth_labels = book.truth(vocabulary)
    sources = find_machines(book)
    machines = {m.source.name: m for m in read_machines(book, sources, vocabulary, flip_all)}
    weight = book.weight()
    frame = {"truth": truth} | {name: machine.values for name, machine in machines.items()}
    taken = {*map(plain, frame), *book.find("truth"), *book.find("weight")}
    frame |= book.others(taken.union(*(source.columns for source in sources)))
    index = pd.Index(book.identifiers.to_pandas(), name="case")
    return replace(
        read,
        cases=pd.DataFrame(frame, index=index, copy=False),
        machines=tuple(machines),
        verdicts=frozenset(name for name, m in machines.items() if m.gives_verdicts),
        flipped=frozenset(name for name, m in machines.items() if m.flipped),
        machine_probabilities={
            name: m.probabilities for name, m in machines.items() if m.probabilities is not None
        },
        weight=weight,
        labels={**truth_labels, **read.labels},
        findings=(*read.findings, *book.findings),
    )


def _texts(names: Names) -> list[str]:
    if names is None:
        return []
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return [str(name) for name in names]
