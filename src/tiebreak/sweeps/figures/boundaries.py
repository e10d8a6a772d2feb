"""The exact lines of a map: where two rules are equal, and where feasibility ends."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from contourpy import contour_generator

from tiebreak.arrays import Bools, Floats
from tiebreak.sweeps.figures.formulas import Formulas
from tiebreak.sweeps.figures.outcomes import Pair, lead
from tiebreak.sweeps.figures.panels import Panels
from tiebreak.sweeps.figures.space import dimension

SAMPLES, MOST_ALONG_AXIS = 80_000, 160  # of the formulas, for all panels and for one axis
HALVINGS = 5  # of a sample's width, to find where feasibility ends
# Samples avoid the diagonal and the edges, where exact ties are common and slow to settle.
_INSETS = (1e-5, 2.3e-5)

Line = Floats
"""A row for each vertex, with its x and y."""


class Boundaries(NamedTuple):
    ties: list[list[Line]]
    """For each pair of rules."""
    feasibility: list[Line]


def boundaries(panels: Panels, x: str, y: str, pairs: Sequence[Pair]) -> list[Boundaries]:
    """Each panel's. The formulas are evaluated for all panels of a model at once."""
    ds = panels.ds
    if not panels.has_formulas:
        return [_from_cells(panel, x, y, pairs) for _, panel in panels]
    if "model" in (dimension(ds, x), dimension(ds, y)):
        return [Boundaries([], [])] * len(panels.places)
    side = min(int((SAMPLES / len(panels.places)) ** 0.5), MOST_ALONG_AXIS)
    found: dict[int, Boundaries] = {}
    for model in range(ds.sizes.get("model", 1)):
        own = {i: place for i, place in enumerate(panels.places) if place.get("model", 0) == model}
        plane = _Plane(ds.isel(model=model, missing_dims="ignore"), x, y, list(own.values()), side)
        found |= dict(zip(own, plane.boundaries(pairs), strict=True))
    return [found[i] for i in sorted(found)]


def _from_cells(panel: xr.Dataset, x: str, y: str, pairs: Sequence[Pair]) -> Boundaries:
    """From the exact values that are stored, where there are no formulas to ask for more."""
    suffix = "_exact" if "accuracy_exact" in panel else ""
    if f"accuracy{suffix}" not in panel or (not suffix and "seed" in panel.attrs):
        return Boundaries([], [])
    leads = (lead(panel, pair, suffix).transpose(dimension(panel, y), ...) for pair in pairs)
    return Boundaries([_zeros(panel[x], panel[y], values.to_numpy()) for values in leads], [])


def _zeros(xs: Any, ys: Any, values: Floats) -> list[Line]:
    if not ((values > 0).any() and (values < 0).any()):
        return []
    return _contour(xs, ys, values, 0)


def _contour(xs: Any, ys: Any, values: Floats | Bools, level: float) -> list[Line]:
    lines: Any = contour_generator(xs, ys, values, line_type="Separate").lines(level)
    return list(lines)


def _spread(size: int, count: int, inset: float) -> Floats:
    return np.linspace(inset, 1 - inset, count) * (size - 1)


class _Plane:
    """Panels of one model. Lines are found among the cells' places, and then given coordinates."""

    def __init__(
        self, ds: xr.Dataset, x: str, y: str, panels: list[dict[str, int]], side: int
    ) -> None:
        self.formulas, self.axes = Formulas(ds), (ds[x].to_numpy(), ds[y].to_numpy())
        self.dims = dimension(ds, x), dimension(ds, y)
        self.count = len(panels)
        self.panels = {
            dim: np.array([p[dim] for p in panels]) for dim in panels[0] if dim in ds.dims
        }
        self.is_whole = np.array([self._takes_whole_numbers(dim) for dim in self.dims])
        sizes = [ds.sizes[dim] for dim in self.dims]
        self.samples = [
            np.arange(size, dtype=float) if whole else _spread(size, side, inset)
            for size, whole, inset in zip(sizes, self.is_whole, _INSETS, strict=True)
        ]

    def _takes_whole_numbers(self, dim: str) -> bool:
        return any(dim in x.dims and x.dtype.kind != "f" for x in self.formulas.parameters.values())

    def boundaries(self, pairs: Sequence[Pair]) -> list[Boundaries]:
        places = {dim: xr.Variable("panel", at) for dim, at in self.panels.items()}
        places |= {
            d: xr.Variable(n, at) for d, n, at in zip(self.dims, "xy", self.samples, strict=True)
        }
        exact = self.formulas.at(places, pairs)
        xs, ys = self.samples
        sizes = {"panel": self.count, "y": ys.size, "x": xs.size}
        leads = [lead(exact, pair).variable.set_dims(sizes).to_numpy() for pair in pairs]
        feasible = exact["feasible"].variable.set_dims(sizes).to_numpy()
        return [
            Boundaries(
                [self._placed(_zeros(xs, ys, each[panel])) for each in leads],
                self._placed(edge),
            )
            for panel, edge in enumerate(self._edges(feasible))
        ]

    def _edges(self, feasible: Bools) -> list[list[Line]]:
        """Each panel's limit of feasibility, by bisection between the samples on its two sides."""
        rough = [_contour(None, None, panel, 0.5) for panel in feasible]
        lines = [line for panel in rough for line in panel]
        if not lines:
            return rough
        owner = np.repeat(np.arange(self.count), [sum(map(len, panel)) for panel in rough])
        below, above = (f(np.concatenate(lines)).astype(int) for f in (np.floor, np.ceil))
        side = feasible[owner, below[:, 1], below[:, 0]]
        low, high = (
            np.column_stack([self.samples[i][end[:, i]] for i in (0, 1)]) for end in (below, above)
        )
        for _ in range(HALVINGS):
            middle = np.where(self.is_whole, low, (low + high) / 2)
            along = {dim: at[owner] for dim, at in self.panels.items()}
            along |= dict(zip(self.dims, middle.T, strict=True))
            places = {dim: xr.Variable("point", at) for dim, at in along.items()}
            is_same = (self.formulas.at(places)["feasible"].to_numpy() == side)[:, None]
            low, high = np.where(is_same, middle, low), np.where(is_same, high, middle)
        refined = iter(np.split((low + high) / 2, np.cumsum([len(line) for line in lines])))
        return [[next(refined) for _ in panel] for panel in rough]

    def _placed(self, lines: list[Line]) -> list[Line]:
        return [
            np.column_stack(
                [np.interp(at, range(a.size), a) for at, a in zip(line.T, self.axes, strict=True)]
            )
            for line in lines
        ]
