"""policy.json: all that `decide` needs to run what `evaluate` or `advise` chose."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from tiebreak.errors import InputError, command
from tiebreak.output.files import PathLike, expand
from tiebreak.rules import Kind, Rule, RuleLike
from tiebreak.tables.ratings import TWO_CLASSES, Ratings, plain
from tiebreak.tables.scales import scale_of

if TYPE_CHECKING:
    import xarray as xr

FILE = "policy.json"
FORMAT_VERSION = 1
EVERY_CASE = ""
"""The name of the only group of a policy that has no `by`."""
BLANK = "(blank)"
"""The group of the cases that have no value in the column `by`."""

_CARRIED = {
    **dict.fromkeys(("case", "rater", "decision", "probability", "order", "machine"), list),
    **dict.fromkeys(("weight", "keep", "rater_columns"), list),
    **dict.fromkeys(("positive", "negative", "abstain", "classes"), list),
    **{"layout": str, "encoding": str, "latest": bool},
}
"""The arguments of `read_ratings` that hold for later exports too, with their types."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")


class Machine(_Record):
    """A column of scores or verdicts, and how a rule reads it."""

    column: str
    flipped: bool = False
    threshold: float | None = None
    """The machine says positive where its score, after any flip, is above this."""
    scale: tuple[float, ...] = ()
    """Quantiles of the scores, before any flip, that the threshold was chosen for."""

    @property
    def scores(self) -> str:
        """What a printed threshold is of."""
        return f"{'flipped (negated) ' * self.flipped}scores in {self.column!r}"

    def in_words(self) -> str:
        if self.threshold is None:
            return f"Verdicts come from {self.column!r}{', flipped' * self.flipped}."
        if math.isinf(self.threshold):
            return f"All {self.scores} count as {'positive' if self.threshold < 0 else 'negative'}."
        return (
            f"{self.scores[0].upper()}{self.scores[1:]} above {self.threshold!r} count as positive."
        )


class Procedure(_Record):
    """How the cases of one group are decided."""

    rule: str
    machines: tuple[Machine, ...] = ()
    """One for each machine of the rule, in its order."""
    low: float | None = None
    high: float | None = None
    raters: tuple[str, ...] | None = None
    """The only raters whose answers count, where some were chosen."""
    promised: dict[str, float] = {}

    @classmethod
    def of(
        cls,
        ratings: Ratings,
        rule: RuleLike,
        thresholds: Mapping[str, float | None],
        *,
        low: float | None = None,
        high: float | None = None,
        raters: Iterable[str] | None = None,
        promised: Mapping[str, float] | None = None,
    ) -> Self:
        """What was chosen on `ratings`. `thresholds` has the machines that the rule uses, in order.

        NaN stands for None, as it does in a result.
        """
        return cls(
            rule=Rule.parse(rule).name,
            machines=tuple(_machine(ratings, *each) for each in thresholds.items()),
            low=_stated(low),
            high=_stated(high),
            raters=None if raters is None else tuple(map(str, raters)),
            promised={k: float(v) for k, v in (promised or {}).items() if not math.isnan(v)},
        )

    def bound(self, humans: Iterable[str] | None = None, classes: int = 2) -> Rule:
        """The rule with its machines. Without `humans`, every other role is taken to be one."""
        rule, columns = Rule.parse(self.rule), [each.column for each in self.machines]
        if humans is None:
            machines = {column.casefold() for column in columns}
            humans = [each.role for each in rule.agents if each.role.casefold() not in machines]
        return rule.for_team(humans, columns, classes)

    def in_words(self, classes: int = 2) -> list[str]:
        """Sentences that give the band and the thresholds."""
        rule = self.bound(classes=classes)
        asked = {agent.kind for agent in rule.agents}
        voting = self.machines if asked & {Kind.MACHINE, Kind.ADVISED} else ()
        band = [self._band(classes)] if rule.has_triage else []
        return band + [each.in_words() for each in voting]

    def _band(self, classes: int) -> str:
        first = self.machines[0]
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if high == -math.inf or low == math.inf:
            every = "" if classes > 2 else f", as {'positive' if high < 0 else 'negative'}"
            return f"The machine alone decides every case{every}."
        if classes > 2 and high < math.inf:
            return (
                f"{first.column!r} alone decides where its highest probability is above {high!r}."
            )
        ends = [f"up to {low!r} are negative"] * (low > -math.inf)
        ends += [f"above {high!r} are positive"] * (high < math.inf)
        if not ends:
            return "The machine decides no case alone."
        return f"With no human asked, {first.scores} {', and those '.join(ends)}."


class Policy(_Record):
    """A rule with all its settings, as `evaluate` and `advise` write it and `decide` runs it."""

    format_version: int = FORMAT_VERSION
    by: str | None = None
    groups: dict[str, Procedure]
    classes: tuple[str, ...] = TWO_CLASSES
    roles: dict[str, str] = {}
    """By rater."""
    not_raters: tuple[str, ...] = ()
    """The study's machines and truth, which a later export must not pass off as humans."""
    reading: dict[str, Any] = {}
    """The labels and column names that the study was read with."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.groups or (self.by is None and list(self.groups) != [EVERY_CASE]):
            raise ValueError(
                '"groups" needs one entry named "", or else "by" and one for each group'
            )
        for name, value in self.reading.items():
            if not isinstance(value, _CARRIED.get(name, ())):
                raise ValueError(f'"reading" cannot hold {name!r} as {value!r}')
        return self

    @classmethod
    def of(cls, ratings: Ratings, groups: Mapping[str, Procedure], by: str | None = None) -> Self:
        roles = {} if ratings.roles is None else ratings.roles["role"].to_dict()
        reading = {
            name: value for name, value in ratings.options.items() if name in _CARRIED and value
        }
        not_answers = []
        if ratings.order == "columns":
            not_answers = [
                c for name in ("truth", "weight") for c in ratings.options.get(name) or ()
            ]
        else:  # only a wide table needs to be told, and a later export may lack these columns
            reading.pop("keep", None)
        return cls(
            by=by,
            groups=dict(groups),
            classes=ratings.classes,
            roles={str(rater): role for rater, role in roles.items() if role},
            not_raters=(*ratings.machines, *not_answers),
            reading=reading,
        )

    @classmethod
    def read(cls, path: PathLike) -> Self:
        try:
            content = expand(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
            if _Version.model_validate_json(content).format_version > FORMAT_VERSION:
                raise InputError(f"{path} needs a later version of tiebreak. Upgrade to run it.")
            return cls.model_validate_json(content)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}.") from None
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(str(part) for part in fault["loc"] if part != EVERY_CASE)
            raise InputError(
                f"{path} is not a policy ({place + ': ' if place else ''}{fault['msg']}). "
                f"{command('advise')} and {command('evaluate')} write one."
            ) from None

    @classmethod
    def given(cls, policy: "Policy | PathLike | xr.Dataset") -> "Policy":
        """From its file, or from the result that holds it."""
        if isinstance(policy, Policy):
            return policy
        if isinstance(policy, str | os.PathLike):
            return cls.read(policy)
        if "policy" not in getattr(policy, "data_vars", ()):
            raise InputError(f"a policy is the path of a {FILE}, or a result that holds one.")
        return cls.model_validate_json(policy["policy"].item())

    def to_json(self) -> bytes:
        return self.model_dump_json(indent=2, exclude_none=True).encode() + b"\n"

    @property
    def machines(self) -> dict[str, Machine]:
        """By column, those that any group uses."""
        return {each.column: each for group in self.groups.values() for each in group.machines}

    @property
    def weight_columns(self) -> list[str]:
        """The plain name of the study's, if it had one. A later export need not have it."""
        return [plain(name) for name in self.reading.get("weight", ())]

    def reading_options(self) -> dict[str, Any]:
        """The arguments with which `read_ratings` reads a later export of the same kind."""
        options = {name: value for name, value in self.reading.items() if name != "weight"}
        if "machine" in options:
            options["machine"] = list(self.machines)
        if self.by is not None:
            options["keep"] = [*options.get("keep", ()), self.by]
        if self.classes != TWO_CLASSES:
            options["classes"] = list(self.classes)
        if self.roles:
            options["roles"] = pd.DataFrame(self.roles.items(), columns=["rater", "role"])
        return options


class _Version(BaseModel):
    format_version: int


def _machine(ratings: Ratings, column: str, threshold: float | None) -> Machine:
    flipped = column in ratings.flipped
    if column in ratings.verdicts:
        return Machine(column=column, flipped=flipped)
    scores = ratings.cases[column].to_numpy(float)
    scale = scale_of(0 - scores if flipped else scores)
    return Machine(column=column, flipped=flipped, threshold=_stated(threshold), scale=scale)


def _stated(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)
