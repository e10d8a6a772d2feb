"""Writing a sweep's figures to files."""

import hashlib
import os
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.figure import Figure

from tiebreak.errors import InputError, option
from tiebreak.output.files import NotOurs, check, expand, write
from tiebreak.output.seals import is_sealed
from tiebreak.output.style import fix_layout, rendered, save_figure, set_by_user
from tiebreak.output.terminal import note
from tiebreak.sweeps.figures import choice
from tiebreak.sweeps.figures.explorer import SUFFIXES, explore
from tiebreak.sweeps.figures.outcomes import Compared
from tiebreak.sweeps.figures.space import parameters, sweep, swept

_EDITION = "2"  # raise it when figures change their look, so that stored ones are drawn again
_NOTE_FIELDS = {"png": "Description", "svg": "Description", "pdf": "Subject"}
"""Where the metadata of each format has room for a figure's fingerprint."""


def publish(ds: xr.Dataset, target: Path, afresh: bool = False) -> None:
    """Draw a result beside its file, in each format.

    Files differ between versions of matplotlib, and people commit them, so one that shows the
    result already is left alone, unless the run starts `afresh`.
    """
    figure = choice.figure(ds)
    content = _fingerprint(figure, ds)
    for suffix, field in _NOTE_FIELDS.items():
        path = target.with_suffix(f".{suffix}")
        if afresh or not (path.is_file() and content.encode() in path.read_bytes()):
            fix_layout(figure)
            write_or_keep(path, rendered(figure, suffix, {field: content}))


def write_or_keep(path: Path, content: bytes) -> None:
    """A file of the user's in the way of a by-product is no reason to fail a finished run."""
    try:
        write(path, content)
    except NotOurs:
        note(
            f"{path} was kept, since it is not known to be tiebreak's own. "
            "Delete it, and the next run writes it."
        )


def rehearse(blank: xr.Dataset) -> None:
    """Refuse a config's figure before the work, by drawing a corner of its empty result."""
    choice.figure(blank.isel({dim: slice(2) for dim in swept(sweep(blank))}))


def _fingerprint(figure: Figure, ds: xr.Dataset) -> str:
    """A digest of what a figure shows, whichever matplotlib draws it."""
    settings = [f"{key}={mpl.rcParams[key]}" for key in mpl.rcParams if _is_a_look(key)]
    coordinates = sorted(f"{name}={ds[name].to_numpy().tolist()}" for name in parameters(ds))
    labels = [text.get_text() for legend in figure.legends for text in legend.texts]
    titles = [figure.get_suptitle(), *(ax.get_title() for ax in figure.axes)]
    words = [_EDITION, ds.attrs.get("figure", ""), *coordinates, *labels, *titles, *settings]
    digest = hashlib.sha256("\n".join(words).encode())
    for ax in filter(Axes.get_subplotspec, figure.axes):  # which leaves out a colour bar
        cells = [c for c in ax.collections if isinstance(c, QuadMesh | PathCollection)]
        shown: list[Any] = [each.get_array() for each in (*ax.images, *cells)]
        shown += [line.get_xydata() for line in ax.lines]
        for values in shown:
            # The shift keeps rounding errors about zero from counting.
            numbers = np.ma.filled(np.ma.masked_invalid(values).astype(float), -9) + np.pi
            digest.update(numbers.astype("<f4").tobytes())
    return f"Shows {digest.hexdigest()}"


def _is_a_look(setting: str) -> bool:
    return not setting.startswith(("backend", "interactive")) and set_by_user(setting)


def plot_to(
    ds: xr.Dataset,
    path: str | os.PathLike[str],
    *,
    type: str | None = None,
    x: str | None = None,
    y: str | None = None,
    compare: Compared | None = None,
    measure: str | None = None,
    title: str | None = None,
) -> None:
    """Write the explorer if `path` names a web page, and else a figure."""
    check(path, is_sealed)
    if expand(path).suffix.lower() not in SUFFIXES:
        drawn = choice.figure(
            ds, type=type, x=x, y=y, compare=compare, measure=measure, title=title
        )
        fix_layout(drawn)
        save_figure(drawn, path)
    elif type is None:
        explore(ds, x=x, y=y, compare=compare, measure=measure, title=title).save(path)
    else:
        raise InputError(f"A web page has its own menu of views. Leave out {option('type')}.")
