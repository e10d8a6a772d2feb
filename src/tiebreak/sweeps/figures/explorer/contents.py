"""What the explorer's script is given: axes, views, and every number of every cell it shows.

A *field* is one number a cell. A *quantity* is up to three fields: a value, its standard error and
what the formulas give. Fields are named by their place in one compressed block.
"""

import base64
import json
import math
import zlib
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr

from tiebreak.models.regions import Region
from tiebreak.output.style import PALETTE
from tiebreak.sweeps.figures import naming, outcomes, reading, space
from tiebreak.sweeps.figures.formulas import has_formulas
from tiebreak.sweeps.figures.outcomes import Compared

MAX_CELLS, MAX_IN_VIEW, MAX_ALONG_AXIS = 250_000, 201 * 201, 2001
MAX_NUMBERS = 20_000_000  # which a browser holds unpacked
MAX_PACKED = 7_000_000  # bytes: with the plotting library, a page of 15 MB
_MEASURES = ("spearman", *space.RULE_MEASURES, "similarity")
_PARTS = {"value": "", "error": "_se", "exact": "_exact"}
_VARIABLES = [
    *(name + end for name in (*_MEASURES, "gain", "region") for end in _PARTS.values()),
    *("trials", "pools"),
]
_OTHER_FIELDS = 10  # at most, beside those of each rule and of each pair of rules

Json = dict[str, Any]


def page_variables(
    ds: xr.Dataset,
    x: str | None,
    y: str | None,
    compare: Compared | None,
    measure: str | None,
    title: str | None,
) -> Json:
    """The variables of the page's template."""
    whole = reading.opened(ds)
    opening = _opening(whole, x, y, compare, measure)
    rules = len(outcomes.rule_names(whole))
    most_fields = _OTHER_FIELDS + len(_PARTS) * len(space.RULE_MEASURES) * rules + rules**2
    cells = min(MAX_CELLS, MAX_NUMBERS // most_fields)
    while True:
        shown = reading.read(whole, _thinning(whole, cells), _VARIABLES)
        fields = Fields(shown)
        description = _describe(shown, fields) | {"opening": opening}
        packed = fields.packed()
        if len(packed) <= MAX_PACKED:
            break
        cells = int(0.95 * fields.cells * MAX_PACKED / len(packed))
    cut = reading.left_out(whole, shown)
    total = math.prod(whole.sizes[dim] for dim in space.swept(whole))
    notes = [naming.UNFINISHED] if whole.attrs.get("unfinished") else []
    if cut:
        kept = f"{fields.cells:,} of the sweep's {total:,} cells"
        notes.insert(0, f"Thinned evenly to {kept}: {', '.join(cut)}.")
    usual = json.loads(ds.attrs.get("figure", "{}")).get("title", naming.subject(ds))
    return {
        "title": usual if title is None else title,
        "settings": [*naming.fixed(whole, has_formulas(whole)), naming.source(shown)],
        "notes": notes,
        "description": description,
        "numbers": base64.b64encode(packed).decode(),
    }


def _thinning(ds: xr.Dataset, cells: int) -> dict[str, slice]:
    """Few enough cells in all, and in any one view, for a slider to answer at once."""
    sizes = {dim: ds.sizes[dim] for dim in space.swept(ds)}
    widest = {dim: sizes[dim] for dim in sorted(sizes, key=sizes.__getitem__)[-2:]}
    view = space.thinning(widest, MAX_IN_VIEW, each=MAX_ALONG_AXIS)
    longest = max((len(range(sizes[dim])[step]) for dim, step in view.items()), default=1)
    return space.thinning(sizes, cells, each=longest)


def _opening(
    ds: xr.Dataset, x: str | None, y: str | None, compare: Compared | None, measure: str | None
) -> Json:
    is_map = bool(y) or len(space.natural_axes(ds)) > 1
    one_axis = [x] if x or space.swept(ds) else []
    axes = space.choose_axes(ds, *([x, y] if is_map else one_axis))
    rules = outcomes.rule_names(ds)
    pair = outcomes.choose_pair(ds, compare) if compare or len(rules) > 1 else rules
    view = "regions" if "region" in ds and not compare else "winner"
    if measure or (len(rules) < 2 and view != "regions") or (not is_map and rules):
        held = space.choose_measure(ds, measure, _MEASURES)
        by_difference = (is_map or compare) and len(rules) > 1
        view = f"difference in {held}" if by_difference else held
    return {"axes": axes, "view": view, "rules": [rules.index(name) for name in pair]}


class Fields:
    """The block of numbers, as it is gathered."""

    def __init__(self, ds: xr.Dataset) -> None:
        self._sizes = {dim: ds.sizes[dim] for dim in space.swept(ds)}
        self.cells = math.prod(self._sizes.values())
        self._bytes: list[bytes] = []

    def add(self, values: xr.DataArray) -> int:
        numbers = np.array(values.variable.set_dims(self._sizes).values, "<f4").reshape(-1, 1)
        # All the first bytes, then all the second: like bytes together compress far better.
        self._bytes.append(numbers.view(np.uint8).T.tobytes())
        return len(self._bytes) - 1

    def quantity(self, ds: xr.Dataset, name: str) -> Json:
        return {part: self.add(ds[name + end]) for part, end in _PARTS.items() if name + end in ds}

    def packed(self) -> bytes:
        return zlib.compress(b"".join(self._bytes), 3)


def _describe(ds: xr.Dataset, fields: Fields) -> Json:
    dims, rules = space.swept(ds), outcomes.rule_names(ds)
    measures = {}
    for name in (name for name in _MEASURES if name in ds):
        parts = [ds.sel(rule=rule) for rule in rules] if "rule" in ds[name].dims else [ds]
        quantities = [fields.quantity(part, name) for part in parts]
        measures[name] = {"label": naming.label(ds, name), "quantities": quantities}
    linked = [name for name in space.parameters(ds) if ds[name].ndim > 1]
    tree = "region" in ds and {
        "codes": fields.add(outcomes.tree_codes(ds)),
        "legend": list(outcomes.TREE_LEGEND.items()),
        "rivals": [[rules.index(name) for name in pair] for pair in outcomes.tree_rivals(ds)],
    }
    return {
        "sizes": [ds.sizes[dim] for dim in dims],
        "axes": [_axis(ds, name, i) for i, dim in enumerate(dims) for name in space.along(ds, dim)],
        "linked": [[name, fields.add(ds[name])] for name in linked if space.is_numeric(ds[name])],
        "rules": rules,
        "measures": measures,
        "tree": tree,
        "pairs": _pairs(ds, fields),
        "status": fields.add(outcomes.with_blanks(ds, xr.DataArray(Region.NEITHER))),
        "blanks": outcomes.BLANKS,
        "colours": outcomes.COLOURS,
        "palette": PALETTE,
    }


def _axis(ds: xr.Dataset, name: str, dimension: int) -> Json:
    numeric = space.is_numeric(ds[name])
    return {
        "name": name,
        "label": naming.label(ds, name),
        "dimension": dimension,
        "values": list(map(float if numeric else str, ds[name].to_numpy())),
        "scale": "log" if space.is_logarithmic(ds[name]) else "linear" if numeric else "category",
        "ordered": space.is_path(ds, name) or name in ds.dims,
    }


def _pairs(ds: xr.Dataset, fields: Fields) -> dict[str, Json]:
    """By "i,j", for the places of two rules with i < j: the winner, and the paired error."""
    rules, pairs = outcomes.rule_names(ds), {}
    for i, j in combinations(range(len(rules)), 2) if "accuracy" in ds else ():
        pair = rules[i], rules[j]
        error = outcomes.paired(ds, "gain_se", pair)
        pairs[f"{i},{j}"] = {
            "codes": fields.add(outcomes.pair_codes(ds, pair)),
            "legend": list(outcomes.pair_legend(pair).items()),
            "error": None if error is None else fields.add(error),
        }
    return pairs
