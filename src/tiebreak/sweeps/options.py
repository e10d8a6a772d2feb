"""What every kind of sweep declares about its parameters and options."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
import xarray as xr
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tiebreak.errors import InputError, suggest
from tiebreak.output.variables import Variable, attributes
from tiebreak.sweeps.grid import Domain

Schema = TypeVar("Schema", bound=BaseModel)


def _plain(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        raise ValueError("Input should be a number")
    return value.item() if isinstance(value, np.generic) else value


Whole = Annotated[int, BeforeValidator(_plain)]
Folded = BeforeValidator(lambda word: str(word).strip().lower().replace("_", "-").replace(" ", "-"))


class Options(BaseModel):
    """What decides a cell's numbers, besides its parameters. Each kind of sweep has a subclass."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    SIMULATOR: ClassVar[str]
    """As `module:class`, since importing it loads Numba."""
    VARIABLES: ClassVar[Mapping[str, Variable]]
    DOMAINS: ClassVar[dict[str, Domain]]
    DEFAULTS: ClassVar[dict[str, float]]
    DRAWS: ClassVar[str]
    """The name of the option that counts a cell's draws."""
    USUAL_DRAWS: ClassVar[int]
    AXIS: ClassVar[str | None] = None
    """An option that may be a list, and is then a dimension. A simulator sees one value of it."""

    seed: Annotated[Whole, Field(ge=0)] | None = None
    precision: Annotated[float, BeforeValidator(_plain), Field(gt=0, lt=1)] | None = None

    @classmethod
    def flattened(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The user's settings, with each parameter and each option under a key of its own."""
        return settings

    @classmethod
    def among(cls, settings: Mapping[str, Any]) -> tuple[Self, tuple[str, ...]]:
        """The options among these settings, and the values of `AXIS` if it is swept."""
        fields = {key: settings[key] for key in cls.model_fields if settings.get(key) is not None}
        if "precision" not in fields:
            fields.setdefault(cls.DRAWS, cls.USUAL_DRAWS)
        elif cls.DRAWS in fields:
            raise InputError(f"precision chooses the number of {cls.DRAWS}. Give only one of them.")
        axis = str(cls.AXIS)
        if not isinstance(fields.get(axis), list | tuple | np.ndarray | xr.DataArray):
            return validated(cls, fields), ()
        listed = np.asarray(fields[axis], object)
        each = [validated(cls, fields | {axis: choice}) for choice in listed.flat]
        choices = tuple(getattr(options, axis) for options in each)
        if not choices or len(set(choices)) < len(choices):
            raise InputError(f"{axis} = {list(choices)} cannot be used. List each {axis} once.")
        return each[0], choices if listed.ndim else ()

    @property
    def domains(self) -> dict[str, Domain]:
        """Every parameter that these options allow, in the order of a result's dimensions."""
        return self.DOMAINS

    @property
    def descriptions(self) -> Mapping[str, Variable]:
        """Of every parameter, label and variable."""
        return self.VARIABLES

    def attributes(self, name: str) -> dict[str, Any]:
        """The netCDF attributes of a parameter, label or variable."""
        if name == self.AXIS:
            return {"long_name": name.capitalize(), "units": "1"}
        return attributes(name, self.descriptions)

    def defaults(self, given: Collection[str]) -> dict[str, Any]:
        """The parameters that take a value unless they are among the `given`."""
        return self.DEFAULTS

    def check(self, parameters: Mapping[str, Any]) -> None:
        """Refuse parameters that are missing, or that do not go together."""
        raise NotImplementedError

    @property
    def draws(self) -> int | None:
        """Trials or pools a cell; None where `precision` decides."""
        count: int | None = getattr(self, self.DRAWS)
        return count

    def contents(self) -> dict[str, list[str]]:
        """By option, in one spelling, what is scored on the draws. An extension may add to it."""
        return {}

    def mechanism(self) -> dict[str, Any]:
        """What decides the draws, apart from how many there are. An extension keeps it."""
        free = {self.DRAWS, "precision", *self.contents()}
        return {key: value for key, value in self if key not in free}


class FigureOptions(BaseModel):
    """A config's [figure] table: the function of `tiebreak.plot` to call, and its arguments."""

    model_config = Options.model_config

    type: Annotated[str, Folded] | None = None
    title: str | None = None
    x: str | None = None
    y: str | None = None
    compare: tuple[str, str] | tuple[tuple[str, str], ...] | None = None
    rules: tuple[str, ...] | None = None
    measure: str | None = None


def validated(schema: type[Schema], given: Mapping[str, Any]) -> Schema:
    """The options, or a refusal that names the first one that is wrong."""
    try:
        return schema(**given)
    except ValidationError as error:
        first = error.errors()[0]
        mend = first["msg"].removeprefix("Value error, ")
        if not first["loc"]:
            raise InputError(mend) from None
        key = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            mend = f"There is no such key. {suggest(key, schema.model_fields)}"
        end = "" if mend.endswith((".", "?")) else "."
        raise InputError(f"{key} = {given.get(key)!r:.60} cannot be used. {mend}{end}") from None
