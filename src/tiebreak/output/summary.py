"""The pieces of a summary for the terminal, and the choice of those that fit on one screen."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from tiebreak.errors import option

SUMMARY_LINES, WIDTH = 30, 100
LONGEST_NAME = 40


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
    """A user's name for something, on one line of at most so many letters."""
    text = " ".join(str(name).split())
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def paragraphs(sentences: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(each, WIDTH, break_on_hyphens=False) for each in sentences)


def columns(frame: pd.DataFrame) -> str:
    """A table of text: names to the left, figures to the right."""
    width = max(len(str(name)) for name in (frame.index.name, *frame.index))
    names = [f"{name:<{width}}" for name in frame.index]
    padded = frame.map(" {}".format).rename(columns=" {}".format)
    padded.insert(0, f"{frame.index.name:<{width}}", names)
    return "\n".join(f"  {line}".rstrip() for line in padded.to_string(index=False).splitlines())
