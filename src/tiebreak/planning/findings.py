"""What `plan` says."""

from collections.abc import Mapping
from typing import Any

from tiebreak.errors import option
from tiebreak.output.findings import Severity, finding
from tiebreak.planning.power import MOST_CASES
from tiebreak.rules.wording import named

_WORDS = {
    "classes": "classes",
    "prevalence": "prevalence",
    "p_h": "human accuracy",
    "sens_h": "human sensitivity",
    "spec_h": "human specificity",
    "p_m": "machine accuracy",
    "sens_m": "machine sensitivity",
    "spec_m": "machine specificity",
    "auc_m": "machine AUC",
    "threshold": "threshold",
    "low": "band from",
    "high": "band to",
    "kappa_hh": "κ of two humans",
    "kappa_hm": "κ of human and machine",
    "kappa_mm": "κ of two machines",
    "same_error_hh": "same error by two humans",
    "same_error_hm": "same error by human and machine",
    "follow_right": "right advice taken",
    "follow_wrong": "wrong advice taken",
}


@finding(Severity.RESULT)
def study_size(power: float, cases: int, raters: int, designs: int) -> str:
    return (
        f"About {cases:,} cases, each with a known truth and {raters} rater{'s' * (raters > 1)}, "
        f"give a chance of {100 * power:.3g}% to show the gain. That is {cases * raters:,} "
        f"ratings{', the fewest of these designs' * (designs > 1)}."
    )


@finding(Severity.RESULT)
def gain_to_show(rule: str, baseline: str, gain: float) -> str:
    return (
        f"The gain is {100 * gain:.2g} points of accuracy, from {named(baseline)} to {named(rule)}."
    )


@finding(Severity.RESULT)
def fewer_cases(cases: int, raters: int) -> str:
    return (
        f"If cases are scarcer than raters: {cases:,} cases with {raters} raters each, or "
        f"{cases * raters:,} ratings."
    )


@finding(Severity.RESULT)
def no_gain(rule: str, baseline: str, gain: float) -> str:
    if gain < 0:
        return (
            f"No study can show a gain: accuracy falls by {-100 * gain:.2g} points from "
            f"{named(baseline)} to {named(rule)}. To show that, use "
            f"{option('compare', (baseline, rule))}."
        )
    return (
        f"No study of up to {MOST_CASES:,} cases can show a gain: it is {100 * gain:.2g} points, "
        f"from {named(baseline)} to {named(rule)}."
    )


@finding(Severity.WARNING)
def pilot_is_unsure(low: float, high: float) -> str:
    return (
        f"The pilot leaves the gain between {100 * low:+.1f} and {100 * high:+.1f} points, so "
        "there may be none to show. Half the gain needs four times the cases."
    )


@finding(Severity.RESULT)
def pilot_gain(cases: int, gain: float, low: float, high: float) -> str:
    return (
        f"The gain is the pilot's, on {cases:,} cases: {100 * gain:+.1f} points "
        f"({100 * low:+.1f} to {100 * high:+.1f})."
    )


@finding(Severity.NOTE)
def team_assumed(team: Mapping[str, Any], fitted: bool) -> str:
    """`team` is as `exact` takes it."""
    parts = [f"{words} {team[name]:.4g}" for name, words in _WORDS.items() if name in team]
    for role, own in team.get("roles", {}).items():
        parts += [f"{name} of {role} {value:.4g}" for name, value in own.items()]
    basis = "decisions" if team.get("kappa_basis", "").startswith("decision") else "being right"
    opening = "The model that is fitted to the pilot has" if fitted else "The plan assumes"
    return f"{opening}: {', '.join(parts)}. Any κ here is on {basis}."


@finding(Severity.NOTE)
def pilots_own_panel(raters: int) -> str:
    return (
        f"The model cannot be fitted to this pilot for these rules, so the plan is for studies "
        f"like it, with {raters} raters a case. Typed values give other numbers of raters."
    )


@finding(Severity.NOTE)
def clustered_like_the_pilot(factor: float) -> str:
    return f"In clusters like the pilot's, {factor:.2g} times as many cases are needed, as here."


@finding(Severity.NOTE)
def kappas_on_being_right() -> str:
    return (
        "κ is taken to be on being right. For the usual κ between two sets of answers, give "
        f"{option('kappa_basis', 'decision')}."
    )
