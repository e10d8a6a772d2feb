"""Rules as text: names, `HMH:2`, `H+M+senior:2`, `HMHH:any2` and `triage/hct`."""

import re
from typing import NamedTuple

from tiebreak.errors import InputError, suggest
from tiebreak.rules.agents import ADVISED, HUMAN, MACHINE

MAX_AGENTS = 101
LETTERS = (HUMAN, MACHINE, ADVISED)
NAMED = {
    "hct": "HMH:2",
    "majority": "HHH:2",
    "human": "H:1",
    "machine": "M:1",
    "hierarchy": "HH:2",
    "polyarchy": "HH:1",
    "assisted": "A:1",
}


class Form(NamedTuple):
    """What the text of a rule says."""

    order: tuple[str, ...]
    quorum: int
    any_label: bool
    """Whether the quorum is of any one label, and not of positives."""
    triage: bool

    @property
    def is_bare_majority(self) -> bool:
        return 2 * self.quorum == len(self.order) + 1

    @property
    def written(self) -> str:
        short = all(role in LETTERS for role in self.order)
        order = ("" if short else "+").join(self.order)
        if not short and _is_short_form(order):  # a lone rater whose initials are MH
            order += "+"
        counting = "any" if self.any_label and not self.is_bare_majority else ""
        return f"{self._prefix}{order}:{counting}{self.quorum}"

    @property
    def usual_name(self) -> str:
        inner = self._replace(triage=False).written
        name = next((name for name, written in NAMED.items() if written == inner), inner)
        if name == inner and set(self.order) == {HUMAN} and self.is_bare_majority:
            name = f"majority{len(self.order)}"
        return self._prefix + name

    @property
    def _prefix(self) -> str:
        return "triage/" if self.triage else ""


def read(text: str) -> Form:
    body, triage = re.subn(r"(?i)^triage\s*/\s*", "", text.strip())
    parts = re.fullmatch(r"(?i)(.+):\s*(any)?\s*(\d{1,6})", _spelt_out(body, text))
    if not parts or not (order := _order(parts[1].strip())):
        raise InputError(
            f"rule {text!r} is neither a name nor an order and quorum such as 'HMH:2' or "
            f"'H+M+senior:2'. {suggest(body, [*NAMED, 'majority5'])}"
        )
    _check_size(len(order), text)
    form = Form(order, int(parts[3]), bool(parts[2]), bool(triage))
    if not 1 <= form.quorum <= len(order):
        raise InputError(
            f"rule {text!r} asks {', '.join(order)}, so its quorum must be from 1 to {len(order)}."
        )
    return form._replace(any_label=form.any_label or form.is_bare_majority)


def _spelt_out(body: str, text: str) -> str:
    crowd = re.fullmatch(r"(?i)majority(\d{1,6})", body)
    if not crowd:
        return NAMED.get(body.lower(), body)
    size = int(crowd[1])
    if size % 2 == 0:
        raise InputError(f"rule {text!r}: an even group can tie. Try majority{size + 1}.")
    _check_size(size, text)
    return f"{HUMAN * size}:{size // 2 + 1}"


def _order(text: str) -> tuple[str, ...]:
    """The roles, or none if one is blank."""
    if _is_short_form(text):
        return tuple(text.upper())
    roles = [role.strip() for role in text.removesuffix("+").split("+")]
    return tuple(r.upper() if r.upper() in LETTERS else r for r in roles) if all(roles) else ()


def _is_short_form(text: str) -> bool:
    return bool(text) and all(letter in LETTERS for letter in text.upper())


def _check_size(agents: int, text: str) -> None:
    if agents > MAX_AGENTS:
        raise InputError(f"rule {text!r} has {agents} agents. The limit is {MAX_AGENTS}.")
