"""A report as data, and its rendering as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from tiebreak.output.csv import flat
from tiebreak.output.variables import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ROWS = 200
_PIXELS_PER_INCH, _SHOWN_PER_INCH = 170, 110
_FIGURES = re.compile(r"([-+\d.,%()→\s]|to|e[-+])+")
_MISSING = "–"
_LONG_TEXT = 30  # letters


@dataclass(frozen=True)
class Chart:
    """A figure. The caption is also what a screen reader says, so it should give the finding."""

    figure: "Figure"
    caption: str

    @property
    def width(self) -> int:
        return round(self.figure.get_figwidth() * _SHOWN_PER_INCH)

    @property
    def source(self) -> str:
        from tiebreak.output.style import fix_layout, rendered

        fix_layout(self.figure, _PIXELS_PER_INCH)
        image = rendered(self.figure, "png", dpi=_PIXELS_PER_INCH)
        return "data:image/png;base64," + base64.b64encode(image).decode()


class Column(NamedTuple):
    heading: str
    cells: list[str]

    @property
    def kind(self) -> str:
        """Its class in the style sheet. Numbers never wrap, and long text gets room."""
        filled = [cell for cell in self.cells if cell not in ("", _MISSING)]
        if max(map(len, filled), default=0) > _LONG_TEXT:
            return "long"
        numbers = sum(bool(_FIGURES.fullmatch(cell)) for cell in filled)
        return "number" if 2 * numbers >= len(filled) else "short"


@dataclass(frozen=True, eq=False)
class Table:
    """A table. A named index is shown, and `formats` holds a `str.format` pattern by column.

    Of several levels in the index, the first is shown as headings over its rows.
    """

    frame: pd.DataFrame
    caption: str
    formats: Mapping[str, str] = field(default_factory=dict)

    @property
    def hidden(self) -> int:
        return max(len(self.frame) - MAX_ROWS, 0)

    @property
    def columns(self) -> list[Column]:
        shown = self.frame.head(MAX_ROWS)
        return [
            Column(
                str(name).replace("_", " "),
                [_shown(value, self.formats.get(str(name))) for value in values],
            )
            for name, values in flat(shown.droplevel(0) if self._is_nested else shown).items()
        ]

    @property
    def parts(self) -> list[tuple[str, list[int]]]:
        """Each heading, with the rows below it."""
        rows = range(len(self.frame) - self.hidden)
        if not self._is_nested:
            return [("", list(rows))]
        outer = self.frame.index.get_level_values(0)
        return [(str(name), list(own)) for name, own in groupby(rows, outer.__getitem__)]

    @property
    def _is_nested(self) -> bool:
        return self.frame.index.nlevels > 1


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Diagram:
    """A rule as a row of boxes, from `rules.wording.stages`: whom to ask, and what decides."""

    stages: Sequence[tuple[str, str]]
    caption: str


Block = str | Chart | Table | Bullets | Diagram


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, charts, tables and lists."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A title, the paragraphs that give the answer, and the sections that support it."""

    title: str
    lead: Sequence[str]
    sections: Sequence[Section]
    sheet: Sequence[Block] = ()
    """What follows the lead on the first printed sheet, for a reader who is no statistician."""
    appendix: Sequence[Section] = ()
    """Folded away, and printed only where the reader has opened them."""

    def html(self, name: str) -> str:
        """The page, stamped with the name of the analysis that made it."""
        from jinja2 import Environment, PackageLoader, StrictUndefined

        templates = Environment(
            loader=PackageLoader("tiebreak.output", "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["kind"] = lambda block: type(block).__name__
        templates.filters["prose"] = _prose
        template = templates.get_template("page.html")
        return template.render(page=self, name=name, version=__version__)


def _prose(text: str) -> Markup:
    """Escaped text, with the options and commands that messages put in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _shown(value: Any, pattern: str | None) -> str:
    if pd.isna(value):
        return _MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pattern:
        return pattern.format(value)
    if isinstance(value, float | np.floating):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int | np.integer) else str(value)
