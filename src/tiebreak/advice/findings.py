"""Everything that `advise` can find, and its wording."""

from typing import Any

import numpy as np

from tiebreak.errors import option
from tiebreak.output.findings import Severity, finding
from tiebreak.rules import Rule
from tiebreak.rules.wording import in_words
from tiebreak.tables.study.phrases import with_code


def money(amount: Any) -> str:
    """Three significant digits, in whatever unit the user chose."""
    if abs(amount) >= 100:
        return f"{float(amount):,.0f}"
    rounded = round(float(amount), 12) + 0.0
    return np.format_float_positional(rounded, 3, fractional=False, trim="-")


def named(rule: str) -> str:
    plain = {"human": "a single human", "machine": "the machine alone"}
    return plain.get(rule) or with_code(in_words(rule), Rule.parse(rule))


def _against(cost: float, advised: float) -> str:
    if money(cost) == money(advised):
        return f"just under the advised rule's {money(advised)} a case"
    return f"{money(cost)} a case against the advised rule's {money(advised)}"


@finding(Severity.WARNING)
def constant_is_cheaper(label: str, cost: float, advised: float) -> str:
    return (
        f"Calling every case {label}, with nobody asked, is cheaper (always_{label}): "
        f"{_against(cost, advised)}. If that cannot be right, check the costs."
    )


@finding(Severity.WARNING)
def ineligible_is_cheaper(rule: str, cost: float, advised: float, reason: str) -> str:
    why = {
        "unbacked": "it can decide with no human behind it, which needs "
        + option("allow_unbacked", True),
        "band": "its band can be set only from a table of scores",
        "detection": "it misses more of the rarer class. Price the errors to admit it",
        "size": f"it asks more humans than {option('max_humans')} allows",
    }
    return (
        f"A rule that is not eligible is cheaper, {_against(cost, advised)}: {named(rule)}. "
        f"It is not advised, since {why[reason]}."
    )


@finding(Severity.WARNING)
def within_noise(worst_loss: float) -> str:
    return (
        "This table gives no reason to switch from what you do now: the difference is within "
        f"noise. At worst, switching would cost an extra {money(worst_loss)} a case."
    )


@finding(Severity.WARNING)
def current_is_cheaper(extra: float) -> str:
    return (
        "This table gives no reason to switch from what you do now: on cases that the search has "
        f"not seen, that is cheaper by {money(extra)} a case."
    )


@finding(Severity.WARNING)
def humans_are_cheaper(rule: str, cost: float, advised: float) -> str:
    return (
        "On cases that the search has not seen, humans alone are cheaper, "
        f"{_against(cost, advised)}: {named(rule)}."
    )


@finding(Severity.WARNING)
def machine_adds_nothing(rule: str) -> str:
    return (
        "The machine adds nothing that this table can show: it does not clearly beat chance. "
        f"The best rule without it is {named(rule)}."
    )


@finding(Severity.RESULT)
def advised_rule(rule: str, cost: float, standing: str) -> str:
    opening = {
        "cheapest": "The rule with the lowest expected cost is",
        "eligible": "The best of the eligible rules is",
        "in_sample": "The eligible rule that did best on these very cases is",
        "as_recorded": "If the agreed answers are right, the best of the eligible rules is",
        "current": "No eligible rule is shown to beat",
    }
    return f"{opening[standing]} {named(rule)}, at {money(cost)} a case."


@finding(Severity.RESULT)
def settings(sentences: list[str], raters: list[str] | None) -> str:
    if raters is not None:
        sentences = [*sentences, f"Ask only these raters: {listed(raters)}."]
    return " ".join(sentences)


@finding(Severity.RESULT)
def keep_current(assumed: bool) -> str:
    return "If that is what you do now, keep it." if assumed else "You do that now, so keep it."


@finding(Severity.RESULT)
def saving(
    current: str, amount: float, paid: float, interval: list[float] | None, assumed: bool
) -> str:
    share = f" ({abs(amount) / paid:.0%})" if paid > 0 else ""
    verb = "saves" if amount >= 0 else "costs an extra"
    sure = ""
    if interval is not None:
        low, high = map(money, interval)
        sure = f" On new cases, the 95% interval of the saving is {low} to {high}."
    against = f"Against what you {'presumably ' * assumed}do now, {named(current)}"
    return f"{against}, it {verb} {money(abs(amount))} a case{share}.{sure}"


@finding(Severity.RESULT)
def close_call(own: float, searched: float) -> str:
    return (
        "It is a close call: on some samples of these cases another rule wins, and the figures "
        f"average over that. This rule asks {own:.2f} humans a case, not {searched:.2f}."
    )


@finding(Severity.RESULT)
def no_machine() -> str:
    return f"No machine was tried. If the table has one, name its column with {option('machine')}."


@finding(Severity.RESULT)
def same_raters() -> str:
    return (
        "Both rules ask the chosen raters. For what you pay now with everyone, leave out "
        f"{option('top')}."
    )


@finding(Severity.RESULT)
def trade_off(points: dict[str, float]) -> str:
    falls = " and ".join(f"{name} falls by {size:.1f} points" for name, size in points.items())
    return f"A trade-off: {falls}."


@finding(Severity.RESULT)
def costs_assumed(error: float, look: float, kept: str | None) -> str:
    floor = f", and that {kept} must not fall" if kept else ""
    return (
        f"This assumes that any error costs {money(error)} and a look {money(look)}{floor}. "
        f"Give your own costs with {option('error_cost')}, or for two classes "
        f"{option('fp_cost')} and {option('fn_cost')}."
    )


@finding(Severity.RESULT)
def break_even(price: float | None, wins: str, relative: bool) -> str:
    if price is None:
        return f"Break-even: none. The {wins} rule is no dearer at any price of a human look."
    when = f"{_looks_cost(relative)} {wins} than {_price(price, relative)}"
    return f"Break-even: it beats the current rule while {when}."


@finding(Severity.NOTE)
def price_range(low: float, high: float | None, relative: bool, in_sample: bool) -> str:
    prices = (
        f"{_price(low, relative)} or more"
        if high is None
        else f"{money(low)} to {_price(high, relative)}"
    )
    when = f"while {_looks_cost(relative)} {prices}" if low or high else "at any price of a look"
    return f"{'In sample, it' if in_sample else 'It'} stays the best choice {when}."


@finding(Severity.NOTE)
def changes(points: dict[str, list[float]]) -> str:
    """Each measure has its change, and from a table the ends of its interval."""
    parts = (
        f"{name} by {change:+z.1f} points"
        + (f" ({ends[0]:+z.1f} to {ends[1]:+z.1f})" if ends else "")
        for name, (change, *ends) in points.items()
    )
    return f"The advised rule moves {', '.join(parts)}."


@finding(Severity.NOTE)
def optimism(in_sample: float) -> str:
    return (
        "The saving is cross-validated over the whole search. On the cases that chose the rule it "
        f"is {money(in_sample)}, which is optimistic."
    )


@finding(Severity.NOTE)
def search(rules: int, unsupported: int, max_humans: int, unbacked: bool) -> str:
    backed = "" if unbacked else " in which a human backs every final decision"
    lacking = f" {unsupported:,} more need answers that the table lacks." if unsupported else ""
    return f"Searched: {rules:,} rules with up to {max_humans} humans{backed}.{lacking}"


@finding(Severity.NOTE)
def costs(
    look: float, errors: dict[str, float], prevalence: float | None, priced_raters: bool
) -> str:
    own = ", where the rater has no price of their own," if priced_raters else ""
    priced = " and ".join(f"{what} {money(cost)}" for what, cost in errors.items())
    at = "" if prevalence is None else f", at a prevalence of {100 * prevalence:.3g}%"
    return f"A look{own} costs {money(look)}, {priced or 'and errors as your table says'}{at}."


@finding(Severity.NOTE)
def current_assumed(rule: str) -> str:
    return f"What you do now is taken to be {named(rule)}. Name another with {option('current')}."


@finding(Severity.NOTE)
def predicted(model: str, deferral: bool) -> str:
    scores = " For triage, scores are taken to be normal within each class." * deferral
    return f"The figures are predictions of the {model} model.{scores}"


def listed(names: list[str]) -> str:
    *others, last = names if len(names) <= 6 else [*names[:5], f"{len(names) - 5:,} more"]
    return f"{', '.join(others)} and {last}" if others else last


def _looks_cost(relative: bool) -> str:
    return "looks cost" if relative else "a human look costs"


def _price(amount: float, relative: bool) -> str:
    return money(amount) + " times what they do now" * relative
