"""`advise` and its options."""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from tiebreak import checks
from tiebreak.advice.choices import MAX_HUMANS, Choices
from tiebreak.advice.measured import from_table
from tiebreak.advice.prices import Prices
from tiebreak.advice.typed import from_values
from tiebreak.advice.typed_team import TypedTeam, empty_table, skill
from tiebreak.advice.variables import VARIABLES
from tiebreak.errors import InputError, option
from tiebreak.output.variables import describe
from tiebreak.rules import Rule, RuleLike
from tiebreak.tables.clusters import Cluster
from tiebreak.tables.ratings import Ratings, expect_ratings
from tiebreak.tables.reading.formats import Source
from tiebreak.tables.study.settings import Settings
from tiebreak.tables.study.study import CASE_REPEATS

_FEWEST_REPEATS = 10
_REPEATS = 200  # each searches every rule, and more would not move the saving


def advise(
    ratings: Ratings | None = None,
    *,
    look_cost: float = 1,
    fp_cost: float | None = None,
    fn_cost: float | None = None,
    error_cost: float | Source | None = None,
    prevalence: float | None = None,
    current: RuleLike | None = None,
    current_threshold: float | None = None,
    max_humans: int = 5,
    allow_unbacked: bool = False,
    by: str | None = None,
    top: float | None = None,
    low: float | None = None,
    high: float | None = None,
    design: str | None = None,
    truth_source: str | None = None,
    cluster: Cluster = None,
    consensus: bool = False,
    repeats: int | None = None,
    seed: int = 0,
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
    classes: int | Sequence[str] | None = None,
    same_error_hh: float | None = None,
    same_error_hm: float | None = None,
    model: str | None = None,
) -> xr.Dataset:
    """The rule with the lowest expected cost per case, from a table or from typed-in values.

    Args:
        ratings: What `read_ratings` returns. Without it, give `p_h` and the values after it.
        look_cost: Of one look by a rater who has no price among the `roles`. All costs are in one
            unit, of your choice.
        fp_cost, fn_cost: Of a false positive and of a false negative.
        error_cost: In their place, and for any number of classes: the cost of any error, or a
            table of `truth,decision,cost`. Without any of the three, an error costs 20 looks, and
            no rule is advised that detects a rare class less often than the current one.
        prevalence: The share of positive cases in practice. By default the table's, or 0.5.
        current: The rule in use now. By default the one that a log shows, or the majority.
        current_threshold: The threshold in use now. By default the current rule gets its best.
        max_humans: The most humans that a rule may ask about one case.
        allow_unbacked: Also advise triage, and other rules that decide with no human behind them.
        by: A column of the cases. Each of its groups gets its own advice, and they are compared.
        top: Ask only this share of the raters, the best as ranked without the truth.
        low, high: Fix the band of the triage rules.
        design, truth_source, cluster, consensus, repeats, seed: As for `evaluate`.
        p_h, p_m: The accuracy of a human and of the machine.
        sens_h, spec_h, sens_m, spec_m: Their sensitivity and specificity, in place of those.
        kappa_hh, kappa_hm: Cohen's κ between two humans, and between a human and the machine.
        kappa_basis: "decision" for the usual κ between answers, "correctness" for κ on being right.
        kappa_prevalence: The share of positive cases where a κ on decisions was measured. By
            default `prevalence`.
        classes: The labels, or their number, where there are more than two. All are equally common.
        same_error_hh, same_error_hm: With those, how often two wrong humans, or a wrong human and
            a wrong machine, give the same answer. By default, as often as by chance.
        model: "shared-difficulty" (the default, where it allows the kappas) or "opinion-leader".

    Returns:
        `best_rule` and its `saving`, the results of each `option` and of every `rule` searched, and
        the `findings`. Give it to `decide` as the `policy`.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.advise(p_h=0.8, p_m=0.85, error_cost=10)
        >>> ds.best_rule.item(), round(ds.saving.item(), 2)
        ('hct', 1.19)
    """
    choices = Choices(checks.whole("max_humans", max_humans, 1, MAX_HUMANS), bool(allow_unbacked))
    table = empty_table(classes) if ratings is None else expect_ratings(ratings)
    prices = Prices.of(look_cost, fp_cost, fn_cost, error_cost, table)
    settings = Settings(
        cluster=cluster,
        repeats=repeats,
        seed=seed,
        prevalence=prevalence,
        low=low,
        high=high,
        top=top,
        consensus=consensus,
        design=design,
        truth_source=truth_source,
        look_cost=prices.look,
        most_repeats=_REPEATS if by is None else _repeats_of_groups(table),
    )
    now = None if current is None else Rule.parse(current)
    humans, machine = skill("h", p_h, sens_h, spec_h), skill("m", p_m, sens_m, spec_m)
    same_errors = _given(same_error_hh=same_error_hh, same_error_hm=same_error_hm)
    if ratings is not None:
        typed = humans, machine, kappa_hh, kappa_hm, kappa_prevalence, model, classes
        if same_errors or any(value is not None for value in typed):
            raise InputError("give either a table of ratings, or accuracies and kappas. Not both.")
        if current_threshold is not None:
            checks.number("current_threshold", current_threshold)
        ds = from_table(ratings, by, settings, choices, now, current_threshold, prices)
        return describe(ds, "advice", VARIABLES)

    if humans is None:
        raise InputError(
            f"advise needs a table of ratings, or the humans' accuracy ({option('p_h')})."
        )
    of_tables = _given(current_threshold=current_threshold, by=by, top=top, repeats=repeats)
    of_tables |= _given(design=design, truth_source=truth_source, **settings.cuts)
    of_tables |= _given(cluster=cluster or None, consensus=consensus or None)
    if of_tables:
        raise InputError(f"{option(next(iter(of_tables)))} needs a table of ratings.")
    of_two = _given(
        sens_h=sens_h, sens_m=sens_m, prevalence=prevalence, kappa_prevalence=kappa_prevalence
    )
    if of_two and len(table.classes) > 2:
        raise InputError(
            f"{option(next(iter(of_two)))} needs two classes, and there are {len(table.classes):,}."
        )
    kappas = kappa_hh, kappa_hm, kappa_basis
    team = TypedTeam(
        humans, machine, *kappas, prevalence or 0.5, kappa_prevalence, table.classes, same_errors
    )
    ds = from_values(team, model, choices, now, prices)
    return describe(ds, "advice", VARIABLES)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _repeats_of_groups(ratings: Ratings) -> int:
    """Many groups share the time that one table of their size would get."""
    return min(_REPEATS, max(CASE_REPEATS // max(len(ratings.cases), 1), _FEWEST_REPEATS))
