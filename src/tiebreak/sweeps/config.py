"""A sweep's whole description, from settings or from a result."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from tiebreak.checks import fresh_seed, whole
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
_SHAPING = ("classes",)  # which events are tallied depends on their largest values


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
    """For a selection from a result: each of `_SHAPING` at its largest in the whole."""

    @classmethod
    def parse(cls, kind: str, settings: Mapping[str, Any], **extras: Any) -> "Config":
        """From parameters, `points` and options side by side. None stands for a default."""
        if kind not in KINDS:
            raise InputError(f"kind = {kind!r} is unknown. {suggest(kind, KINDS)}")
        schema = KINDS[kind]
        given = {key: value for key, value in settings.items() if value is not None}
        columns = _take_points(given, schema)
        given = schema.flattened(given | columns)
        options, choices = schema.among(given)
        domains = options.domains
        labels = _take_labels(given, columns, domains)
        known = [*domains, *schema.model_fields]
        if unknown := given.keys() - known:
            mend = suggest(min(unknown), [*known, *_BESIDE_SETTINGS])
            raise InputError(f"{min(unknown)!r} is not a setting of a {kind} sweep. {mend}")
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
        options, _ = KINDS[kind].among(settings)
        parameters = {name: ds[name] for name in options.domains if name in ds.coords}
        try:
            config = cls.parse(kind, settings | parameters, figure=figure)
            config._check_dimensions(ds)
        except InputError as error:
            raise InputError(
                "The result's coordinates are not a sweep's, as after renaming, averaging or "
                f"concatenating. {error}"
            ) from None
        for name in parameters.keys() & _SHAPING:
            if (key := f"largest_{name}") in ds.attrs:
                whole_result = whole(key, ds.attrs[key], 0, int(options.domains[name].high))
                if whole_result > config.grid.values[name].max():
                    config.largest[name] = whole_result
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
        names = variables.replace(",", " ").split() if isinstance(variables, str) else variables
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
        for name in _SHAPING:
            if self.grid.dims.get(name) or name in self.largest:
                plain[f"largest_{name}"] = self.largest.get(name, self.grid.values[name].max())
        return plain | {key: json.dumps(x) for key, x in records.items() if x is not None}

    def _check_dimensions(self, ds: xr.Dataset) -> None:
        if missing := self.grid.values.keys() - ds.coords.keys():
            raise InputError(f"{min(missing)} is missing.")
        described = self.options.descriptions.keys()
        for name in described & ds.data_vars.keys():
            if foreign := set(ds.variables[name].dims) - described - self.sizes.keys():
                raise InputError(
                    f"{name} has a dimension {foreign.pop()!r}. Select one value of it."
                )

    @property
    def _recorded(self) -> dict[str, Any]:
        options = {key: value for key, value in self.options if value is not None}
        return options | dict.fromkeys(self._choices, self.choices)

    @property
    def _choices(self) -> dict[str, Coordinate]:
        axis = str(self.options.AXIS)
        return {axis: ((axis,), np.array(self.choices))} if self.choices else {}


def _take_points(given: dict[str, Any], schema: type[Options]) -> dict[str, xr.DataArray]:
    """Remove `points` from the settings, and return its columns."""
    if "points" not in given:
        return {}
    columns = columns_of(read_points(given.pop("points")))
    for name in columns:
        if name in given:
            raise InputError(f"{name} is given both as a column of points and beside them.")
        if name in schema.model_fields:
            raise InputError(f"{name} cannot differ between points. Give it beside them.")
    return columns


def _take_labels(
    given: dict[str, Any], columns: Iterable[str], parameters: Collection[str]
) -> dict[str, Coordinate]:
    """Remove and return the columns that name points. One of numbers may be a misspelling."""
    labels: dict[str, Coordinate] = {}
    for name in (name for name in columns if name not in parameters):
        labels[name] = (POINT,), given.pop(name).to_numpy()
        if labels[name][1].dtype.kind in "iuf":
            raise InputError(
                f"The column {name!r} of points holds numbers, and is no parameter. If it names "
                f"the points, call it {POINT!r}. {suggest(name, parameters)}"
            )
    return labels


def _record(ds: xr.Dataset, name: str, kind: type) -> Any:
    """An attribute that holds JSON."""
    try:
        if isinstance(record := json.loads(ds.attrs.get(name, "{}")), kind):
            return record
    except (ValueError, TypeError):
        pass
    raise InputError(f"The result's attribute {name!r} is damaged.")
