"""JSON Lines, and JSON arrays of records.

A nested record gives columns such as `data.text`. A list of records that name a rater, such as a
task's annotations, gives a row for each.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.errors import InputError
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading.cells import NESTED
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.factorize import Arrow
from tiebreak.tables.reading.formats.frames import as_text, text_or_numbers
from tiebreak.tables.reading.sheet import Sheet

Record = dict[str, Any]
_REMARK = rb"(?:#|//|```)[^\r\n]*"
"""A line of comment, or the fence in which a chat gives JSON."""


def is_json(data: bytes) -> bool:
    return bool(re.match(rb"(\s*%s[\r\n])*" % _REMARK + rb'\s*(\{\s*["}]|\[\s*[][{])', data))


def read(data: bytes, name: str, columns: Columns) -> Sheet:
    data = re.sub(rb"\n" + _REMARK, b"\n", b"\n" + data)[1:]
    unit, numbers, records = _records(data, name)
    fields = dict(_fields(records))
    if nested := _list_of_answers(fields, columns):
        answers = [each if isinstance(each, list) and each else [{}] for each in fields.pop(nested)]
        parents = [i for i, each in enumerate(answers) for _ in each]
        fields = {label: [values[i] for i in parents] for label, values in fields.items()}
        own = dict(_fields([_merged(answer) for each in answers for answer in each]))
        # Label Studio's `ground_truth` marks an annotation as the reference, and holds no label.
        is_label_studio = any(label.startswith("completed_by") for label in own)
        taken = {*fields, "ground_truth"} if is_label_studio else {*fields}
        for label, values in own.items():
            fields[f"{nested}.{label}" if label in taken else label] = values
        numbers = [numbers[i] for i in parents]
    if not fields:
        raise InputError(f"{name} is empty.")
    header = list(map(_encodable, fields))

    def place(row: int, column: int) -> str:
        return f"{name}, {unit} {numbers[row]}, field {header[column]!r}"

    return Sheet.below(name, header, [_column(values) for values in fields.values()], place)


def _records(data: bytes, name: str) -> tuple[str, Sequence[int], list[Record]]:
    """What the file's records are counted in, the number of each, and the records."""
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError) as error:
        if not re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]", data):
            raise InputError(f"{name} is not valid JSON: {error}.") from None
        unit, (numbers, records) = "line", _lines(data, name)
    else:
        records = _unwrapped(whole, name)
        unit, numbers = "record", range(1, len(records) + 1)
    if set(map(type, records)) - {dict}:
        number = next(n for n, each in zip(numbers, records, strict=True) if type(each) is not dict)
        raise InputError(f'{name}, {unit} {number} is not a record such as {{"case": 1, ...}}.')
    return unit, numbers, records


def _lines(data: bytes, name: str) -> tuple[Sequence[int], list[Any]]:
    """The number of each filled line, and its value. As one array they parse much faster."""
    lines = list(map(bytes.strip, data.splitlines()))
    numbers = list(compress(range(1, len(lines) + 1), lines))
    with suppress(ValueError, RecursionError):
        records = json.loads(b"[%s]" % b",".join(filter(None, lines)))
        if len(records) == len(numbers):
            return numbers, records
    return numbers, [_parsed(lines[number - 1], f"{name}, line {number}") for number in numbers]


def _parsed(line: bytes, place: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)  # without its own count of lines
        raise InputError(f"{place} is not valid JSON: {reason}.") from None


def _unwrapped(whole: Any, name: str) -> list[Any]:
    """The records of `[...]`, of `{"data": [...]}`, or of JSON Lines with one line."""
    if isinstance(whole, list):
        return whole
    lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if lists or all(isinstance(value, dict | list) for value in whole.values()):
        raise InputError(f'{name} is not a list of records, such as [{{"case": 1, ...}}, ...].')
    return [whole]


def _fields(records: list[Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Each field's values. A list of one value stands for that value."""
    if set(map(type, records)) != {dict}:
        records = [record if isinstance(record, dict) else {} for record in records]
    for key in dict.fromkeys(chain.from_iterable(records)):
        values = list(map(dict.get, records, repeat(key)))
        kinds = set(map(type, values))
        if list in kinds and not _holds_several_records(values):
            values = [(v or [None])[0] if type(v) is list and len(v) < 2 else v for v in values]
            kinds = set(map(type, values))
        if dict in kinds and kinds <= {dict, type(None)}:
            yield from _fields(values, f"{prefix}{key}.")
        else:
            yield prefix + key, values


def _merged(value: Any) -> Any:
    """An answer with each list of records as one, such as a choice and a comment beside it."""
    if isinstance(value, dict):
        return {key: _merged(each) for key, each in value.items()}
    if not (isinstance(value, list) and value and all(isinstance(each, dict) for each in value)):
        return value
    keys = dict.fromkeys(chain.from_iterable(value))
    parts = {key: [each[key] for each in value if key in each] for key in keys}
    return {key: _merged(part if len(part) > 1 else part[0]) for key, part in parts.items()}


def _holds_several_records(values: list[Any]) -> bool:
    return any(type(v) is list and len(v) > 1 and isinstance(v[0], dict) for v in values)


def _list_of_answers(fields: dict[str, list[Any]], columns: Columns) -> str | None:
    raters = set(columns.names("rater"))
    for label, values in fields.items():
        first = next(filter(None, values), None)
        if isinstance(first, list) and raters & {plain(key) for key, _ in _fields(first)}:
            return label
    return None


def _column(values: list[Any]) -> Arrow:
    kinds = set(map(type, values)) - {type(None)}
    with suppress(OverflowError, UnicodeError, pa.ArrowInvalid):
        if kinds == {bool}:
            return pc.if_else(pa.chunked_array([values]), "True", "False")
        if kinds == {str} or kinds <= {int, float}:
            return text_or_numbers(pa.chunked_array([values]))
    texts = [NESTED if isinstance(value, list | dict) else as_text(value) for value in values]
    return pa.chunked_array([list(map(_encodable, texts))], pa.string())


def _encodable(text: str) -> str:
    """A text that was cut in the middle of an emoji is valid JSON, but no valid Unicode."""
    return text.encode(errors="backslashreplace").decode()
