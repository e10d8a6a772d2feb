"""The machines' answers: scores, verdicts, `NAME:LABEL` probabilities, or a rater's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from tiebreak.arrays import Floats
from tiebreak.errors import InputError, option, suggest
from tiebreak.output.findings import Finding
from tiebreak.tables.ratings import SCORE_USED, plain
from tiebreak.tables.reading import wording
from tiebreak.tables.reading.cases import CaseBook
from tiebreak.tables.reading.cells import Cells
from tiebreak.tables.reading.columns import further_machines
from tiebreak.tables.reading.entries import Entries
from tiebreak.tables.reading.factorize import BLANK
from tiebreak.tables.reading.labels import (
    NEGATIVE,
    POSITIVE,
    Vocabulary,
    checked_probabilities,
)
from tiebreak.tables.reading.numbers import as_numbers

LISTED_SINGLY = 2
"""More machines than this share one line of the notes."""


class MachineColumns(NamedTuple):
    """Where a machine's answers stand in the book."""

    name: str
    header: str
    by_label: dict[str, str]
    """The columns of its probabilities, if it has no single column."""

    @property
    def columns(self) -> list[str]:
        return list(self.by_label.values()) or [plain(self.header)]

    @property
    def is_logged(self) -> bool:
        """`decide` logs answers as it used them, so after any flip."""
        return plain(self.header).startswith(SCORE_USED)


@dataclass(frozen=True)
class Machine:
    source: MachineColumns
    values: Floats
    gives_verdicts: bool
    probabilities: Floats | None = None
    flipped: bool = False


def without_machine_raters(entries: Entries, book: CaseBook, latest: bool) -> Entries:
    """Move the answers of raters who were named as machines into the book."""
    names = [name for name in book.columns.named["machine"] if not _locate(book, name)]
    raters = entries.rater.words.to_pylist() if names else []
    is_human = np.ones(len(raters), bool)
    for name in names:
        alike = [rater for rater in raters if plain(rater) == plain(name)]
        if not alike:
            raise InputError(
                f"no table has a column {name!r}, or a rater of that name ({option('machine')}). "
                + suggest(name, [*book.headers.values(), *raters][:100])
            )
        code = raters.index(name if name in alike else alike[0])
        own = np.flatnonzero(entries.rater.codes == code)
        if latest:
            own = own[~pd.Index(entries.case.codes[own]).duplicated("last")]
        book.add(raters[code], entries.answer.take(own), book.positions[0][entries.case.codes[own]])
        is_human[code] = False
    if is_human.all():
        return entries
    humans = entries.take(np.flatnonzero(entries.rater.spread(is_human, False)))
    codes = humans.rater.spread(is_human.cumsum(dtype=np.int32) - 1, BLANK)
    rater = Cells(codes, humans.rater.words.filter(is_human), humans.rater.place)
    return replace(humans, rater=rater)


def find_machines(book: CaseBook) -> list[MachineColumns]:
    """Those that the user named, or those of a log, or else those with usual names."""
    if named := book.columns.named["machine"]:
        found = filter(None, (_locate(book, name) for name in named))
        return list({machine.name: machine for machine in found}.values())
    stems = dict.fromkeys(header.partition(":")[0] for header in book.headers.values())
    prefix = f"{SCORE_USED}_"
    names = [stem[len(prefix) :] for stem in stems if stem.startswith(prefix)]
    if logged := list(filter(None, (_locate(book, name) for name in names))):
        return logged
    usual = filter(None, (_locate(book, name) for name in book.columns.names("machine")))
    taken = {*book.columns.names("keep"), *book.find("truth"), *book.find("weight")}
    numbered = [name for name in further_machines(book.headers) if name not in taken]
    further = filter(None, (_locate(book, name) for name in numbered))
    return [*[machine._replace(name="machine") for machine in usual][:1], *further]


def _locate(book: CaseBook, name: str) -> MachineColumns | None:
    for prefix in (f"{SCORE_USED}_", ""):
        wanted = plain(prefix + name)
        by_label, header = {}, book.headers.get(wanted)
        for column, written in book.headers.items():
            stem, colon, label = written.partition(":")
            if colon and plain(stem) == wanted:
                by_label[label.strip()], header = column, stem.strip()
        if header:
            return MachineColumns(header[len(prefix) :], header, by_label)
    return None


def read_machines(
    book: CaseBook, sources: Sequence[MachineColumns], vocabulary: Vocabulary, flip_all: bool
) -> list[Machine]:
    to_flip = {plain(name) for name in book.columns.named["flip"]}
    names = [{plain(source.name), plain(source.header)} for source in sources]
    if (flip_all and not sources) or to_flip.difference(*names):
        raise InputError(f"only machine scores can be flipped. Name them with {option('machine')}.")
    if (flip_all or to_flip) and not vocabulary.is_binary:
        raise InputError(f"a flip needs two classes, and there are {len(vocabulary.classes)}.")
    machines = []
    for source, own_names in zip(sources, names, strict=True):
        machine = _read(book, source, vocabulary)
        flip = flip_all or bool(own_names & to_flip)
        if source.is_logged:
            machine = replace(machine, flipped=flip or _logged_as_flipped(book, source))
        elif flip:
            values = (1 if machine.gives_verdicts else 0) - machine.values
            machine = replace(machine, values=values, flipped=True)
        machines.append(machine)
    book.findings += _describe(machines)
    return machines


def _logged_as_flipped(book: CaseBook, source: MachineColumns) -> bool:
    name = plain(source.header).replace(SCORE_USED, "flipped", 1)
    columns = book.cells({name} & book.headers.keys())
    return any(POSITIVE in Vocabulary({}).look_up(cells.words) for cells in columns)


def _read(book: CaseBook, source: MachineColumns, vocabulary: Vocabulary) -> Machine:
    if not source.by_label:
        meanings, verdicts = zip(*map(vocabulary.scores, book.cells(source.columns)), strict=True)
        return Machine(source, book.values(source.columns[0], meanings), all(verdicts))
    labels = pa.array(source.by_label.keys(), pa.string())
    positions = vocabulary.completed(labels).look_up(labels)
    chances = np.full((len(book.identifiers), len(vocabulary.classes)), np.nan)
    for position, column in zip(positions, source.columns, strict=True):
        if position % 1 != 0:
            raise InputError(
                f"the column {book.headers[column]!r} names none of the classes, which are "
                f"{wording.listing(vocabulary.classes)}. List them with {option('classes')}."
            )
        meanings_ = [checked_probabilities(c, as_numbers(c.words)) for c in book.cells([column])]
        chances[:, int(position)] = book.values(column, meanings_)
    if vocabulary.is_binary:
        negative, positive = chances[:, int(NEGATIVE)], chances[:, int(POSITIVE)]
        return Machine(source, np.where(np.isnan(positive), 1 - negative, positive), False)
    missing = np.isnan(chances).all(axis=1)
    chances[np.isnan(chances) & ~missing[:, None]] = 0
    return Machine(source, np.where(missing, np.nan, chances.argmax(axis=1)), True, chances)


def _describe(machines: Sequence[Machine]) -> list[Finding]:
    if len(machines) > LISTED_SINGLY:
        names = [machine.source.name for machine in machines]
        flipped = [machine.source.name for machine in machines if machine.flipped]
        return [wording.machines_read(names, sum(m.gives_verdicts for m in machines), flipped)]
    found = []
    for machine in machines:
        known = machine.values[~np.isnan(machine.values)]
        extent = machine.source.header, len(known), len(machine.values)
        if machine.gives_verdicts:
            graded = machine.probabilities is not None
            found.append(wording.machine_verdicts_read(*extent, graded, machine.flipped))
        else:
            low, high = (float(known.min()), float(known.max())) if len(known) else (None, None)
            found.append(wording.machine_scores_read(*extent, low, high, machine.flipped))
    return found
