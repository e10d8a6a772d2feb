"""The pieces of a summary for the terminal, and the choice of those that fit on one screen."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from tiebreak.errors import option

SUMMARY_LINES, WIDTH = 30, 100
LONGEST_NAME, _LEAST_FOR_NAMES = 40, 30
_INDENT = "  "


class Part(NamedTuple):
    """A piece of a summary. Those of a lower rank get room first."""

    text: str
    rank: int


def fitting(parts: Sequence[Part], lines: int) -> tuple[list[Part], list[Part]]:
    """The parts that fit in so many lines, and the others, each in their order."""
    kept = set()
    for position, part in sorted(enumerate(parts), key=lambda pair: pair[1].rank):
        if (needed := part.text.count("\n") + 1) <= lines:
            lines -= needed
            kept.add(position)
    return (
        [part for position, part in enumerate(parts) if position in kept],
        [part for position, part in enumerate(parts) if position not in kept],
    )


def where_the_rest_is(has_warnings: bool = False) -> str:
    warnings = ", with further warnings" if has_warnings else ""
    return f"{option('details', True)} gives the rest{warnings}."


def shortened(name: object, letters: int = LONGEST_NAME) -> str:
    """A name on one line of at most so many letters. Its end stays, since names differ there."""
    text, tail = " ".join(str(name).split()), letters // 3
    return text if len(text) <= letters else f"{text[: letters - tail - 1]}…{text[-tail:]}"


def cut_off(value: float) -> str:
    """A threshold in full, so that it can be typed, or nothing where a rule has none."""
    return {"nan": "", "-inf": "below all", "inf": "above all"}.get(str(value), str(value))


def more_groups(count: int) -> str:
    """The line below a table that leaves so many groups out."""
    return f"\n{_INDENT}and {count} more group{'s' if count > 1 else ''}" if count > 0 else ""


def paragraphs(sentences: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(each, WIDTH, break_on_hyphens=False) for each in sentences)


def columns(frame: pd.DataFrame) -> str:
    """A table of text: figures to the right, and to the left names, which wrap if they must."""
    heading, *figures = _right_aligned(frame)
    room = max(WIDTH - len(_INDENT) - len(heading), _LEAST_FOR_NAMES)
    rows = [(str(frame.index.name), heading)]
    for name, numbers in zip(frame.index, figures, strict=True):
        first, *rest = textwrap.wrap(str(name), room, subsequent_indent=_INDENT) or [""]
        rows += [(first, numbers), *((line, "") for line in rest)]
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{_INDENT}{name:<{width}}{numbers}".rstrip() for name, numbers in rows)


def _right_aligned(frame: pd.DataFrame) -> list[str]:
    """A line of headings, and a line for each row."""
    cells = [[str(name), *map(str, values)] for name, values in frame.items()]
    aligned = [[cell.rjust(max(map(len, column)) + 2) for cell in column] for column in cells]
    return ["".join(row) for row in zip(*aligned, strict=True)]
