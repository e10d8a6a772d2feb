"""What figures and pages call a sweep, its parameters and their values."""

import xarray as xr

from tiebreak.output.style import literal
from tiebreak.sweeps.figures.outcomes import draws
from tiebreak.sweeps.figures.space import is_numeric, parameters, varies

UNFINISHED = "This sweep is not finished. These are the cells that it has so far."

_SUBJECTS = {
    "rules": "How rules that combine people and a machine compare",
    "similarity": "How well decision similarity ranks raters by accuracy",
    "selection": "How rules compare when their raters are selected",
}
_LABELS = {"alpha": "α", "beta": "β", "gain": "Gain in accuracy"}
_KAPPAS = {"kappa_hh": "Human–human", "kappa_hm": "Human–machine", "kappa_mm": "Machine–machine"}
_SYMBOLS = {
    "p_h": r"$p_\mathrm{H}$",
    "p_m": r"$p_\mathrm{M}$",
    **{name: rf"$\kappa_\mathrm{{{name[-2:].upper()}}}$" for name in _KAPPAS},
    "alpha": "α",
    "beta": "β",
}


def subject(ds: xr.Dataset) -> str:
    return _SUBJECTS.get(ds.attrs["kind"], "A sweep")


def label(ds: xr.Dataset, name: str) -> str:
    """A parameter or a measure in plain text."""
    if name in _KAPPAS:
        return f"{_KAPPAS[name]} κ"
    return _LABELS.get(name) or str(ds[name].attrs.get("long_name", name))


def axis_label(ds: xr.Dataset, name: str) -> str:
    """The same for matplotlib."""
    return f"{_KAPPAS[name]} {_SYMBOLS[name]}" if name in _KAPPAS else literal(label(ds, name))


def setting(ds: xr.Dataset, name: str, typeset: bool = False) -> str:
    """A parameter that has one value here, in plain text or typeset for matplotlib."""
    value = ds[name].to_numpy().flat[0]
    shown = f"{value:g}" if is_numeric(ds[name]) else str(value)
    if name == "model" and not is_numeric(ds[name]):
        text = f"{shown} model"
    elif typeset and name in _SYMBOLS:
        return f"{_SYMBOLS[name]} = {shown}"
    else:
        text = f"{name} = {shown}"
    return literal(text) if typeset else text


def fixed(ds: xr.Dataset, has_formulas: bool, typeset: bool = False) -> list[str]:
    """The parameters that all cells share, and their model if all have the result's formulas."""
    names = [name for name in parameters(ds) if not varies(ds[name])]
    settings = [setting(ds, name, typeset) for name in sorted(names, key=lambda n: n != "model")]
    if "model" in ds.attrs and "model" not in ds.coords and has_formulas:
        settings.insert(0, f"{ds.attrs['model']} model")
    if ds.attrs.get("kappa_basis") == "decision":
        settings.append("κ on decisions")
    return settings


def source(ds: xr.Dataset) -> str:
    drawn = draws(ds)
    if drawn is None:
        return "simulated" if "seed" in ds.attrs else "from the formulas"
    most = int(drawn.max())
    is_even = ((drawn == most) | (drawn == 0)).all()
    return f"{'' if is_even else 'up to '}{most:,} {drawn.name} a cell"
