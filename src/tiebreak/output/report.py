"""What an analysis hands to the user: a summary, JSON, or a folder of files."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tiebreak.output.csv import as_csv, flat
from tiebreak.output.files import PathLike, expand
from tiebreak.output.folders import PAGE, replace_run
from tiebreak.output.page import Page

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Report:
    """One analysis in each of its forms. The costly ones are made only when they are written."""

    name: str
    dataset: "xr.Dataset"
    summary: str
    facts: Mapping[str, Any]
    tables: Callable[[], Mapping[str, pd.DataFrame]]
    page: Callable[[], Page]
    details: str = ""
    """What `--details` prints after the summary."""
    extras: Mapping[str, bytes] = field(default_factory=dict)
    """Further files of the folder, by name."""

    def json(self) -> str:
        return as_json(self.facts)

    def write(self, folder: PathLike, inputs: Iterable[Path] = ()) -> list[Path]:
        """Write report.html, NAME.nc, NAME-TABLE.csv and the extras, in place of the last run's."""
        files = {PAGE: self.page().html(self.name).encode(), **self.extras}
        files |= {f"{self.name}-{key}.csv": as_csv(table) for key, table in self.tables().items()}
        return replace_run(expand(folder), self.name, self.dataset, files, inputs)


def scalars(ds: "xr.Dataset") -> dict[str, Any]:
    """The variables that have one value, as facts."""
    return {str(name): x.values.item() for name, x in ds.data_vars.variables.items() if not x.dims}


def as_json(facts: Mapping[str, Any]) -> str:
    return json.dumps(_strict(facts), indent=2, allow_nan=False)


def _strict(value: Any) -> Any:
    """Only what every JSON parser takes: NaN becomes null, and infinity becomes text."""
    if isinstance(value, pd.DataFrame):
        return _strict(flat(value).to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if hasattr(value, "__array__"):
        return _strict(np.asarray(value).tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return None if value is pd.NA else value
