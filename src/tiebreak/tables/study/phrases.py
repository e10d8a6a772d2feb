"""The wording that `evaluate` and `advise` share."""

from typing import NamedTuple

import pandas as pd
import xarray as xr

from tiebreak.rules import Rule

_AGREEMENT = {
    "accuracy": "agreement",
    "sensitivity": "positive agreement",
    "specificity": "negative agreement",
}


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, ds: xr.Dataset, name: str, **labels: str) -> "Interval":
        return cls(*(float(ds[name + end].sel(labels)) for end in ("", "_low", "_high")))

    @property
    def points(self) -> str:
        return f"{100 * self.value:+z.1f} ({self.ends})"

    @property
    def ends(self) -> str:
        return f"{100 * self.low:+z.1f} to {100 * self.high:+z.1f}"

    @property
    def moves(self) -> str:
        verb = "falls" if self.high < 0 else "rises" if self.low > 0 else "moves"
        size = f"{100 * self.value:+z.1f}" if verb == "moves" else f"{abs(100 * self.value):.1f}"
        return f"{verb} by {size} points ({self.ends})"

    def within(self, limit: float) -> "Interval":
        return self._replace(low=max(self.low, -limit), high=min(self.high, limit))


def with_code(words: str, rule: Rule) -> str:
    """A rule's words, and then what to type for it, unless the words have said that already.

    The papers' names for the rules of two humans explain nothing, so those are written out.
    """
    code = rule.written if rule.name in ("hierarchy", "polyarchy") else rule.name
    return words if code in ("human", "machine") else f"{words} ({code})"


def capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def as_subject(rule: str) -> str:
    """A rule in words, to open a sentence. One that opens with a user's name keeps its spelling."""
    ours = rule.partition(" ")[0] in ("a", "the", "two", "three", "four", "five", "six", "seven")
    return f"{capital(rule) if ours else rule}{',' * (', ' in rule)}"


def term(ds: xr.Dataset, measure: str) -> str:
    """Against other raters, nothing is known to be right, so nothing is called accuracy."""
    return _AGREEMENT[measure] if "reference" in ds and ds["reference"] == "consensus" else measure


def shown(values: xr.DataArray, pattern: str) -> list[str]:
    return ["" if pd.isna(value) else pattern.format(value) for value in values.values.tolist()]
