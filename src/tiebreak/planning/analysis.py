"""`plan`: how many cases, and raters a case, a study needs to show a gain."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from tiebreak import checks
from tiebreak.advice.typed_team import TypedTeam, skill
from tiebreak.arrays import Floats
from tiebreak.errors import ON_COMMAND_LINE, InputError, option
from tiebreak.output.findings import Finding, encode
from tiebreak.output.variables import describe
from tiebreak.planning import findings as found
from tiebreak.planning.populations import MODEL, Population, from_model, from_pilot
from tiebreak.planning.power import FEWEST_CASES, MOST_CASES, Power
from tiebreak.planning.variables import VARIABLES
from tiebreak.resources import threads
from tiebreak.rules import MAX_AGENTS, Rule, RuleLike
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.study.settings import Settings

MOST_SIZES = 1000
_SETTING = re.compile(
    r"\b((p|sens|spec|auc)_[hm]|(kappa|same_error)_[hm]{2}|follow_(right|wrong))\b"
    r"|^(classes|threshold|low|high)\b"
)
_OF_A_ROLE = re.compile(r"(?<![-\w])(p|sens|spec|kappa|price)_(\w+)")
_ROUND_SIZES = np.outer(10 ** np.arange(1, 9), [1, 1.5, 2, 3, 5, 7]).ravel().astype(int)


def plan(
    ratings: Ratings | None = None,
    *,
    cases: int | Iterable[int] | None = None,
    raters: int | Iterable[int] | None = None,
    compare: Sequence[RuleLike] = ("hct", "majority"),
    power: float = 0.8,
    p_h: float | None = None,
    p_m: float | None = None,
    sens_h: float | None = None,
    spec_h: float | None = None,
    sens_m: float | None = None,
    spec_m: float | None = None,
    kappa_hh: float | None = None,
    kappa_hm: float | None = None,
    kappa_basis: str | None = None,
    kappa_prevalence: float | None = None,
    prevalence: float | None = None,
    roles: Mapping[str, Mapping[str, float]] | None = None,
    kappa_mm: float | None = None,
    classes: int | None = None,
    same_error_hh: float | None = None,
    same_error_hm: float | None = None,
    follow_right: float | None = None,
    follow_wrong: float | None = None,
    auc_m: float | None = None,
    threshold: float | None = None,
    low: float | None = None,
    high: float | None = None,
    studies: int = 10_000,
    seed: int | None = 0,
) -> xr.Dataset:
    """How many cases, and raters a case, does a study need to show that one rule beats another?

    Args:
        ratings: A pilot, as `read_ratings` returns it. Without one, type in the team.
        cases: The sizes to give the power of; by default some around those that are needed.
        raters: Raters a case; by default the fewest that the rules need, and more up to 10.
        compare: The rule that is to be shown better, and its baseline.
        power: The chance of showing the gain that `cases_needed` is to reach.
        p_h, p_m, sens_h, spec_h, sens_m, spec_m: The accuracies of a human and of the machine.
        kappa_hh, kappa_hm: Cohen's κ between two humans, and with the machine (0).
        kappa_basis: "correctness" (the default) for κ on being right, or "decision".
        kappa_prevalence: The share of positive cases where a κ on decisions was measured.
        prevalence: The share of positive cases in the study (0.5, or the pilot's).
        roles, kappa_mm, classes, same_error_hh, same_error_hm, follow_right, follow_wrong, auc_m:
            The rest of the team, as in `simulate`, with one number each.
        threshold, low, high: Where a machine's scores are cut. A pilot tunes those left open.
        studies: Simulated studies of each size.
        seed: Draws them.

    Returns:
        `power` and `power_se` by `cases` and `raters`: the chance that the 95% interval of
        `evaluate`, at a fixed threshold, lies above zero. `cases_needed` and `ratings_needed` by
        `raters`, NaN where no study would do; `cheapest_cases`, `cheapest_raters` and `gain`.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.plan(p_h=0.7, p_m=0.8, cases=[100, 400], raters=[3, 10])
        >>> ds.gain.item(), ds.cheapest_raters.item()
        (0.042, 3.0)
    """
    team = {
        "p_h": p_h,
        "p_m": p_m,
        "sens_h": sens_h,
        "spec_h": spec_h,
        "sens_m": sens_m,
        "spec_m": spec_m,
        "kappa_hh": kappa_hh,
        "kappa_hm": kappa_hm,
        "kappa_basis": kappa_basis,
        "kappa_prevalence": kappa_prevalence,
        "roles": roles,
        "kappa_mm": kappa_mm,
        "classes": classes,
        "same_error_hh": same_error_hh,
        "same_error_hm": same_error_hm,
        "follow_right": follow_right,
        "follow_wrong": follow_wrong,
        "auc_m": auc_m,
    }
    team = {name: value for name, value in team.items() if value is not None}
    seed = checks.seed_or_fresh(seed)
    settings = Settings(
        prevalence=prevalence, threshold=threshold, low=low, high=high, seed=seed, most_repeats=50
    )
    pair = _pair(compare)
    if not 0.05 < checks.number("power", power) < 1:
        raise InputError(f"{option('power', power)} must be above 0.05 and below 1, such as 0.8.")
    studies = checks.whole("studies", studies, 100, 10**6)
    sizes = None if cases is None else _counts("cases", cases, FEWEST_CASES, MOST_CASES)
    panels = None if raters is None else _counts("raters", raters, 1, MAX_AGENTS)

    if ratings is not None:
        if team:
            raise InputError(
                f"give a pilot table or typed values, not both. Drop {option(min(team))}."
            )
        population = from_pilot(ratings, pair, panels, settings)
    else:
        population = _from_values(team, pair, panels, settings)
    ds = _simulated(population, sizes, power, studies, settings.seed)
    ds["findings"] = encode([*_answer(ds, pair, power), *population.findings])
    made_with = {"power": power, "studies": studies, "model": MODEL, "seed": settings.seed}
    ds = ds.assign_attrs(rule=pair[0].name, baseline=pair[1].name, **made_with)
    return describe(ds, "plan", VARIABLES)


def _pair(compare: Sequence[RuleLike]) -> list[Rule]:
    if isinstance(compare, RuleLike) or len(compare) != 2:
        raise InputError(f"{option('compare')} takes two rules, such as hct and majority.")
    pair = [Rule.parse(rule) for rule in compare]
    if pair[0].written == pair[1].written:
        raise InputError(f"{option('compare')} names one rule twice.")
    return pair


def _counts(name: str, given: int | Iterable[int], low: int, high: int) -> list[int]:
    listed = list(given) if isinstance(given, Iterable) else [given]
    if not 0 < len(listed) <= MOST_SIZES:
        raise InputError(f"{option(name)} takes from 1 to {MOST_SIZES:,} numbers.")
    return list(dict.fromkeys(checks.whole(name, value, low, high) for value in listed))


def _from_values(
    given: dict[str, Any], pair: Sequence[Rule], panels: list[int] | None, settings: Settings
) -> Population:
    team, findings = _typed(given, settings)
    try:
        population = from_model(team, pair, panels, settings.seed)
    except InputError as error:  # it may be about a κ that the user never typed
        converted = (each.text for each in findings if each.code == "kappa_converted")
        raise InputError(" ".join([_as_options(str(error)), *converted])) from None
    return population._replace(findings=[*findings, found.team_assumed(team, fitted=False)])


def _as_options(message: str) -> str:
    """A sweep names its settings as a config does, and so as Python does."""
    if not ON_COMMAND_LINE.get():
        return message
    message = _SETTING.sub(lambda name: option(name[0]), message)
    return _OF_A_ROLE.sub(lambda name: option("roles", f"{name[2]}:{name[1]}"), message)


def _typed(given: dict[str, Any], settings: Settings) -> tuple[dict[str, Any], list[Finding]]:
    """The team as sweeps take it, with a κ on decisions converted as `advise` does."""
    team: dict[str, Any] = given | settings.cuts
    if settings.prevalence is not None:
        team["prevalence"] = settings.prevalence
    humans, machine = (
        skill(a, *(team.get(f"{x}_{a}") for x in ("p", "sens", "spec"))) for a in "hm"
    )
    if humans is None:
        raise InputError(f"give a pilot table, or the humans' accuracy with {option('p_h')}.")
    kappas = team.get("kappa_hh"), team.get("kappa_hm")
    basis, measured_at = team.get("kappa_basis"), team.pop("kappa_prevalence", None)
    if team.keys() & {"roles", "kappa_mm", "classes", "auc_m"}:
        if measured_at is not None:
            raise InputError(
                f"{option('kappa_prevalence')} needs a team of H and one M's verdicts."
            )
        findings = []
    else:
        prevalence = settings.prevalence or 0.5
        plain = TypedTeam(humans, machine, *kappas, basis or "correctness", prevalence, measured_at)
        used, findings = plain.agents()[0], list(plain.findings())
        team |= {name: getattr(used, name) for name in team.keys() & {"kappa_hh", "kappa_hm"}}
        team.pop("kappa_basis", None)
    if basis is None and any(kappas):
        findings.append(found.kappas_on_being_right())
    return team, findings


def _simulated(
    population: Population, sizes: list[int] | None, power: float, studies: int, seed: int
) -> xr.Dataset:
    panels = list(population.by_raters)
    curves = [
        None if differences is None else Power(differences, studies, (seed, raters))
        for raters, differences in population.by_raters.items()
    ]

    def cases_needed(curve: Power | None) -> float:
        return np.nan if curve is None else curve.cases_needed(power)

    def power_at(size: int, curve: Power | None) -> float:
        return np.nan if curve is None else curve.at(size)

    with threads() as pool:
        needed = np.array([*pool.map(cases_needed, curves)], float)
        sizes = sizes or _sizes_around(needed)
        shares = pool.map(power_at, *zip(*product(sizes, curves), strict=True))
        chance = np.reshape([*shares], (len(sizes), len(panels)))
    ratings = needed * panels
    cheapest = np.argsort(ratings)[0]
    variables = {
        "power": (("cases", "raters"), chance),
        "power_se": (("cases", "raters"), np.sqrt(chance * (1 - chance) / studies)),
        "cases_needed": ("raters", needed),
        "ratings_needed": ("raters", ratings),
        "cheapest_cases": needed[cheapest],
        "cheapest_raters": ratings[cheapest] / needed[cheapest],
        "gain": round(population.gain, 9),
    }
    return xr.Dataset(variables, {"cases": sizes, "raters": panels})


def _sizes_around(needed: Floats) -> list[int]:
    known = needed[~np.isnan(needed)]
    low, high = (known.min() / 8, max(known.max() * 3, 50)) if len(known) else (50, 5000)
    return [int(size) for size in _ROUND_SIZES if low <= size <= high]


def _answer(ds: xr.Dataset, pair: Sequence[Rule], power: float) -> Iterator[Finding]:
    names, gain = (pair[0].name, pair[1].name), ds["gain"].item()
    if ds["cheapest_cases"].isnull():
        yield found.no_gain(*names, gain)
        return
    cases, raters = int(ds["cheapest_cases"]), int(ds["cheapest_raters"])
    yield found.study_size(power, cases, raters, int(ds["cases_needed"].count()))
    yield found.gain_to_show(*names, gain)
    if (fewest := int(ds["cases_needed"].min())) < cases:
        yield found.fewer_cases(fewest, int(ds["cases_needed"].idxmin()))
