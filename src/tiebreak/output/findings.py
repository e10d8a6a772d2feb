"""What an analysis has found, as data. Programs read the code and the numbers, never the text."""

import json
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from functools import wraps
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec

import numpy as np

if TYPE_CHECKING:
    import xarray as xr

P = ParamSpec("P")


class Severity(StrEnum):
    """In the order in which a reader should meet them."""

    WARNING = "warning"
    """Must be known before any figure is read."""
    RESULT = "result"
    """Part of the answer."""
    NOTE = "note"
    """What was read, left out or assumed."""


class Finding(NamedTuple):
    code: str
    severity: Severity
    numbers: Mapping[str, Any]
    text: str


def finding(severity: Severity) -> Callable[[Callable[P, str]], Callable[P, Finding]]:
    """Declare a kind of finding by the function that words it.

    The function's name is the code, and its arguments, which must be plain values, are the numbers.
    """

    def declare(words: Callable[P, str]) -> Callable[P, Finding]:
        @wraps(words)
        def found(*args: P.args, **kwargs: P.kwargs) -> Finding:
            numbers = signature(words).bind(*args, **kwargs).arguments
            return Finding(words.__name__, severity, dict(numbers), words(*args, **kwargs))

        return found

    return declare


def texts(findings: Iterable[Finding], *severities: Severity) -> list[str]:
    """The sentences of these severities, or of all, the most severe first."""
    found = list(findings)
    return [
        each.text for level in severities or Severity for each in found if each.severity == level
    ]


def records(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    """As `--json` lists them."""
    return [each._asdict() for each in findings]


def encode(findings: Iterable[Finding]) -> str:
    """The value of a result's `findings` variable."""
    return json.dumps(records(findings), default=lambda value: np.asarray(value).tolist())


def findings_of(ds: "xr.Dataset") -> list[Finding]:
    """Those of a result, or of one group of it."""
    return _decoded(ds["findings"].item()) if "findings" in ds else []


def findings_between_groups(ds: "xr.Dataset") -> list[Finding]:
    """Those about a result's groups together, which its attribute `findings` holds."""
    return _decoded(ds.attrs.get("findings", "[]"))


def _decoded(text: str) -> list[Finding]:
    return [Finding(**each | {"severity": Severity(each["severity"])}) for each in json.loads(text)]
