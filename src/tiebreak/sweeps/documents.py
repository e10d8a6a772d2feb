"""A config as a document: a TOML file, a bundled name, a stored result or a mapping."""

import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr

from tiebreak.errors import InputError, suggest
from tiebreak.output.files import expand
from tiebreak.output.results import opened
from tiebreak.sweeps.config import BUNDLED, Config
from tiebreak.sweeps.kinds import KINDS
from tiebreak.sweeps.linking import POINT, read_points
from tiebreak.sweeps.options import FigureOptions, validated

MAX_BYTES = 100_000_000

Document = str | os.PathLike[str] | Mapping[str, Any] | xr.Dataset


def load(source: Document) -> Config:
    if isinstance(source, Mapping):  # which a Dataset is too
        if isinstance(source, xr.Dataset):
            return _from_result(source)
        return _from_mapping(source, Path())
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A config is a file, a name, a dict or a result, not {source!r:.60}.")
    path = expand(source) if expand(source).is_file() else BUNDLED.get(str(source))
    if path is None:
        raise InputError(
            f"{source} is neither a file nor a bundled config. {suggest(source, BUNDLED)}"
        )
    if path.suffix == ".nc":
        with opened(path) as ds:
            return replace(_from_result(ds), name=path.stem)
    try:
        return replace(_from_mapping(_read_toml(path), path.parent), name=path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_result(ds: xr.Dataset) -> Config:
    """Its config, with the columns that name its points."""
    config = Config.of(ds)
    names = {
        str(name): ((POINT,), column.to_numpy())
        for name, column in ds.coords.items()
        if column.dims == (POINT,) and name not in config.grid.values
    }
    return replace(config, grid=replace(config.grid, labels=config.grid.labels | names))


def _from_mapping(document: Mapping[str, Any], folder: Path) -> Config:
    """A file that the document names is looked for from `folder`."""
    settings = _folded(document)
    grid, figure = settings.pop("grid", {}), settings.pop("figure", {})
    for key, table in ("grid", grid), ("figure", figure):
        if not isinstance(table, Mapping):
            raise InputError(f"{key} = {table!r:.60} cannot be used. Make it a table: [{key}].")
    if twice := settings.keys() & grid.keys():
        raise InputError(f"{min(twice)} is given both above [grid] and in it. Remove one.")
    settings |= grid
    names = set(settings)
    if (points := settings.get("points")) is not None:
        points = folder / expand(points) if isinstance(points, str | os.PathLike) else points
        settings["points"] = read_points(points).rename(columns=_spelt)
        names.update(settings["points"])
    kind = str(settings.pop("kind", _likeliest_kind(names))).strip().lower()
    workers, variables = settings.pop("workers", None), settings.pop("variables", None)
    figure = validated(FigureOptions, figure).model_dump(exclude_none=True)
    return Config.parse(kind, settings, figure=figure, workers=workers).storing(variables)


def _likeliest_kind(names: set[str]) -> str:
    """The first of those that know the most of these settings."""
    return max(KINDS, key=lambda k: len(names & {*KINDS[k].DOMAINS, *KINDS[k].model_fields}))


def _read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES:,} bytes, which no config is.")
    data = path.read_bytes()  # PowerShell writes UTF-16, and Notepad a byte-order mark
    try:
        return tomllib.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"this is not valid TOML: {error}. Write `key = value`, with text in straight quotes, "
            "decimals as 0.5 and large numbers as 100_000."
        ) from None


def _folded(table: Mapping[str, Any]) -> dict[str, Any]:
    folded = {}
    for key, value in table.items():
        name = _spelt(key)
        if name in folded:
            raise InputError(f"{name} is given twice, in different spellings. Remove one.")
        folded[name] = _folded(value) if isinstance(value, Mapping) else value
    return folded


def _spelt(key: object) -> str:
    """In one spelling: `Kappa-HH` is `kappa_hh`."""
    return str(key).strip().lower().replace("-", "_")
