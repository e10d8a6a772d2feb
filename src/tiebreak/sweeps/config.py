"""A sweep's whole description, from settings or from a result."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from pydantic import BaseModel, ValidationError

from tiebreak.checks import fresh_seed
from tiebreak.errors import InputError, suggest
from tiebreak.sweeps.grid import Coordinate, Grid, Tile
from tiebreak.sweeps.kinds import KINDS
from tiebreak.sweeps.linking import POINT, columns_of, read_grid, read_points
from tiebreak.sweeps.options import Options

BUNDLED = {
    path.stem: path
    for path in sorted((Path(__file__).parents[1] / "papers/configs").glob("*.toml"))
}
_BESIDE_SETTINGS = ("kind", "grid", "figure", "workers", "points", "variables")

Schema = TypeVar("Schema", bound=BaseModel)


@dataclass(frozen=True, eq=False)
class Config:
    kind: str
    options: Options
    grid: Grid
    choices: tuple[str, ...] = ()
    """The values of the option `options.AXIS`, where it is swept. `options` holds the first."""
    variables: tuple[str, ...] | None = None
    """Those to store beside the tallies; None for all."""
    figure: dict[str, Any] = field(default_factory=dict)
    workers: Any = None
    name: str = "sweep"
    largest: dict[str, int] = field(default_factory=dict)
    """For a selection from a result: each of `options.SHAPING` at its largest in the whole."""

    @classmethod
    def parse(cls, kind: str, settings: Mapping[str, Any], **extras: Any) -> "Config":
        """From parameters, `points` and options side by side. None stands for a default."""
        if kind not in KINDS:
            raise InputError(f"kind = {kind!r} is unknown. {suggest(kind, KINDS)}")
        schema = KINDS[kind]
        given = {key: value for key, value in settings.items() if value is not None}
        columns = columns_of(read_points(given.pop("points"))) if "points" in given else {}
        for name in columns.keys() & given.keys():
            raise InputError(f"{name} is given both as a column of points and beside them.")
        for name in columns.keys() & schema.model_fields.keys():
            raise InputError(f"{name} cannot differ between points. Give it beside them.")
        given = schema.flattened(given | columns)
        options, choices = _options(schema, given)

        domains = options.domains
        # A column of text names its points. One of numbers may be a misspelt parameter.
        labels: dict[str, Coordinate] = {
            name: ((POINT,), given.pop(name).to_numpy())
            for name, column in columns.items()
            if name not in domains and column.dtype.kind not in "iuf"
        }
        known = [*domains, *schema.model_fields]
        for key in given.keys() - known:
            if key in columns:
                raise InputError(
                    f"The column {key!r} of points holds numbers, and is no parameter. If it names "
                    f"the points, call it {POINT!r}. {suggest(key, domains)}"
                )
            mend = suggest(key, [*known, *_BESIDE_SETTINGS])
            raise InputError(f"{key!r} is not a setting of a {kind} sweep. {mend}")
        grid = read_grid(options.defaults(given) | given, domains, labels)
        if columns and POINT not in grid.sizes:
            mend = suggest(next(iter(columns)), domains)
            raise InputError(f"No column of points is a parameter. {mend}")
        config = cls(kind, options, grid, choices, **extras)
        for part in config.parts:
            part.options.check(grid.parameters)
        return config

    @classmethod
    def of(cls, ds: xr.Dataset) -> "Config":
        """The config that gives `ds`, or the part of a result that it is."""
        kind = str(ds.attrs.get("kind"))
        if kind not in KINDS or "options" not in ds.attrs:
            raise InputError("This is not a sweep's result: it has no record of a sweep's options.")
        settings, figure = _record(ds, "options", dict), _record(ds, "figure", dict)
        if (axis := KINDS[kind].AXIS) in ds.coords:
            settings[axis] = ds[axis].to_numpy().tolist()
        options, _ = _options(KINDS[kind], settings)
        parameters = {name: ds[name] for name in options.domains if name in ds.coords}
        try:
            config = cls.parse(kind, settings | parameters, figure=figure)
            for name in config.grid.values.keys() - parameters.keys():
                raise InputError(f"{name} is missing.")
            described = options.descriptions.keys()
            for name in described & ds.data_vars.keys():
                for dim in set(ds.variables[name].dims) - described - config.sizes.keys():
                    raise InputError(f"{name} has a dimension {dim!r}. Select one value of it.")
        except InputError as error:
            raise InputError(
                "The result's coordinates are not a sweep's, as after renaming, averaging or "
                f"concatenating. {error}"
            ) from None
        return config.storing(_record(ds, "variables", list) if "variables" in ds.attrs else None)

    def changed(self, **settings: Any) -> "Config":
        """With some parameters or options replaced."""
        parameters = {
            n: xr.DataArray(x, dims=self.grid.dims[n]) for n, x in self.grid.values.items()
        }
        return self.parse(self.kind, self._recorded | parameters | settings)

    def seeded(self, seed: int | None = None) -> "Config":
        """With its own seed if it has one, else `seed`, else a fresh one."""
        if self.options.seed is not None:
            return self
        chosen = fresh_seed() if seed is None else seed
        return replace(self, options=self.options.model_copy(update={"seed": chosen}))

    def storing(self, variables: Any) -> "Config":
        """With only these variables to be stored, unless that is None."""
        if variables is None:
            return self
        names = [variables] if isinstance(variables, str) else variables
        if not isinstance(names, list | tuple | set) or not all(isinstance(x, str) for x in names):
            raise InputError(f"variables = {variables!r:.60} cannot be used. Give a list of names.")
        return replace(self, variables=tuple(sorted({name.strip().lower() for name in names})))

    @property
    def parts(self) -> list["Config"]:
        """A config for each of `choices`. The result holds theirs one after another."""
        axis = str(self.options.AXIS)
        return [
            replace(self, options=self.options.model_copy(update={axis: choice}), choices=())
            for choice in self.choices
        ] or [self]

    @property
    def sizes(self) -> dict[str, int]:
        """The result's dimensions of cells."""
        return {dim: len(x) for dim, (_, x) in self._choices.items()} | self.grid.sizes

    @property
    def size(self) -> int:
        return self.grid.size * max(len(self.choices), 1)

    @property
    def coords(self) -> dict[str, Coordinate]:
        return self._choices | self.grid.coords

    def tiles(self, cells: int) -> Iterator[Tile]:
        """Cover the result, in order, with tiles that have at most `cells` cells and one part."""
        if not self.choices:
            yield from self.grid.tiles(cells)
        for part in range(len(self.choices)):
            place = dict.fromkeys(self._choices, slice(part, part + 1))
            for tile in self.grid.tiles(cells):
                offset = part * self.grid.size + tile.offset
                yield replace(tile, offset=offset, slices=place | tile.slices, part=part)

    @property
    def attrs(self) -> dict[str, Any]:
        """Provenance: every option as JSON, and the plain ones again for reading at a glance."""
        options = self._recorded
        plain = {
            key: str(value) if isinstance(value, int) and value >= 2**63 else value
            for key, value in options.items()
            if not isinstance(value, tuple)
        }
        records = {"options": options, "figure": self.figure or None, "variables": self.variables}
        return plain | {key: json.dumps(x) for key, x in records.items() if x is not None}

    @property
    def _recorded(self) -> dict[str, Any]:
        options = {key: value for key, value in self.options if value is not None}
        return options | dict.fromkeys(self._choices, self.choices)

    @property
    def _choices(self) -> dict[str, Coordinate]:
        axis = str(self.options.AXIS)
        return {axis: ((axis,), np.array(self.choices))} if self.choices else {}


def _options(schema: type[Options], given: Mapping[str, Any]) -> tuple[Options, tuple[str, ...]]:
    """The options among `given`, and the values of the one that is swept, if it is."""
    fields = {key: given[key] for key in schema.model_fields if given.get(key) is not None}
    if "precision" not in fields:
        fields.setdefault(schema.DRAWS, schema.USUAL_DRAWS)
    elif schema.DRAWS in fields:
        raise InputError(f"precision chooses the number of {schema.DRAWS}. Give only one of them.")
    axis = str(schema.AXIS)
    if not isinstance(fields.get(axis), list | tuple | np.ndarray | xr.DataArray):
        return validated(schema, fields), ()
    listed = np.asarray(fields[axis], object)
    each = [validated(schema, fields | {axis: choice}) for choice in listed.flat]
    choices = tuple(getattr(options, axis) for options in each)
    if not choices or len(set(choices)) < len(choices):
        raise InputError(f"{axis} = {list(choices)} cannot be used. List each {axis} once.")
    return each[0], choices if listed.ndim else ()


def _record(ds: xr.Dataset, name: str, kind: type) -> Any:
    """An attribute that holds JSON."""
    try:
        if isinstance(record := json.loads(ds.attrs.get(name, "{}")), kind):
            return record
    except (ValueError, TypeError):
        pass
    raise InputError(f"The result's attribute {name!r} is damaged.")


def validated(schema: type[Schema], given: Mapping[str, Any]) -> Schema:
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
