"""The findings of `evaluate`, and their words. Rules arrive already named in words."""

from collections.abc import Sequence

from tiebreak.output.findings import Severity, finding
from tiebreak.tables.study.phrases import Interval, as_subject, capital

Pair = tuple[float, float]
"""The headline's rule, and the baseline."""

_AIMS = {
    "accuracy": "the fewest errors",
    "balanced_accuracy": "the fewest errors, each class counting alike",
    "cost": "the fewest humans",
    "auc": "the best single-point AUC",
    "keep_detection": "the fewest errors that still find as many {rarer} cases as the baseline",
}
_BENEFITS = {
    "sensitivity": "finds more of the positive cases",
    "specificity": "raises fewer false alarms",
    "effort": "saves human effort",
}


@finding(Severity.WARNING)
def machine_adds_nothing() -> str:
    return (
        "The machine adds nothing that this table can show: its scores do not clearly beat chance."
    )


@finding(Severity.WARNING)
def tree_missing(reason: str) -> str:
    return f"This table cannot tell how the tree would do. It {reason}"


@finding(Severity.WARNING)
def arbiter_in_baseline_only(rule: str) -> str:
    return f"This is not like for like: the baseline has the arbiter, and {rule} has not."


@finding(Severity.NOTE)
def majority_missing(reason: str) -> str:
    return f"The majority of three is not evaluated. It {reason}"


@finding(Severity.RESULT)
def rule_run(rule: str, accuracy: float, cost: float, unsettled: float, measure: str) -> str:
    """`accuracy` counts half of the `unsettled` share of the cases as right."""
    had = f"{accuracy:.1%} {measure}"
    if unsettled:
        had = (
            f"{accuracy - unsettled / 2:.1%} to {accuracy + unsettled / 2:.1%} {measure}, since "
            f"{unsettled:.1%} of the cases still wait for an answer"
        )
    return f"The rule that was run is {rule}. It had {had}, with {cost:.2f} humans a case."


@finding(Severity.RESULT)
def no_rival(rule: str, accuracy: float, measure: str) -> str:
    return f"There is no other rule to compare with {rule}, at {accuracy:.1%} {measure}."


@finding(Severity.RESULT)
def best_human_rule(rule: str, accuracy: float, measure: str, aim: str, rarer: str) -> str:
    best = f"The best of the small rules without a machine is {rule}, at {accuracy:.1%} {measure}."
    return best if aim == "accuracy" else f"{best} It gives {_AIMS[aim].format(rarer=rarer)}."


@finding(Severity.RESULT)
def assignments_differ(
    assignments: Sequence[str],
    best: str,
    best_gain: Interval,
    worst: str,
    worst_gain: Interval,
    chosen_gain: Interval,
    baseline: str,
) -> str:
    """`chosen_gain` is that of choosing the best on some cases, and scoring it on others."""
    count = len(assignments)
    luck = abs(chosen_gain.value - best_gain.value) >= 0.0005
    return (
        f"Who stands where matters. Against {baseline}, the best of {count} assignments is {best}, "
        f"at {best_gain.points} points"
        + f"; allowing for the luck of that choice, expect {chosen_gain.points}" * luck
        + f". The worst is {worst}, at {worst_gain.points}."
    )


@finding(Severity.RESULT)
def gain(
    rule: str,
    baseline: str,
    measure: str,
    values: Pair,
    change: Interval,
    bounds: Pair | None,
    trade_off: bool,
    on_average: bool,
) -> str:
    """`bounds` are the least and the most that the change can be, if the table leaves it open."""
    size = f"{abs(100 * change.value):.1f} points"
    figures = f"{values[0]:.1%} against {values[1]:.1%}; 95% interval {change.ends}"
    if bounds is not None:
        size = f"at least {100 * min(map(abs, bounds)):.1f} points"
        least, most = (f"{100 * end:+z.1f}" for end in bounds)
        figures = f"between {least} and {most} points on these cases; 95% interval {change.ends}"
    if change.low > 0:
        does = f"gains {size} of {measure} over {baseline}"
    elif change.high < 0:
        does = f"loses {size} of {measure} to {baseline}"
    elif bounds is not None:
        does = f"cannot be told from {baseline} in {measure}, since the table leaves cases open"
    else:
        does = f"is within noise of {baseline} in {measure}, at {100 * change.value:+z.1f} points"
    opening = "A trade-off: " * trade_off + "with the raters in random order, " * on_average
    subject = f"{capital(opening)}{rule}{',' * (', ' in rule)}" if opening else as_subject(rule)
    worst = f" At worst it loses {-100 * change.low:.1f}." * (change.low < 0 <= change.high)
    return f"{subject} {does} ({figures}).{worst}"


@finding(Severity.RESULT)
def error_changes(sensitivity: Interval, specificity: Interval, measure: str) -> str:
    names = ["sensitivity (positive cases found)", "specificity (negative cases cleared)"]
    if measure == "agreement":
        names = ["agreement on positive cases", "on negative ones it"]
    return capital(f"{names[0]} {sensitivity.moves}, and {names[1]} {specificity.moves}.")


@finding(Severity.RESULT)
def effort(humans: Pair, spend: Pair | None) -> str:
    ours, theirs = humans
    paid = "" if spend is None else f" They cost {spend[0]:,.2f} a case against {spend[1]:,.2f}."
    if abs(ours - theirs) <= 0.005 * theirs:
        return f"It asks as many humans: {ours:.2f} a case.{paid}"
    if min(humans) < 0.005:
        return f"It asks {ours:.2f} humans a case against {theirs:z.2f}.{paid}"
    return (
        f"It asks {abs(1 - ours / theirs):.0%} {'fewer' if ours <= theirs else 'more'} humans: "
        f"{ours:.2f} a case against {theirs:.2f}.{paid}"
    )


@finding(Severity.RESULT)
def against_humans(rule: str, measure: str, change: Interval, benefits: Sequence[str]) -> str:
    sentence = f"Against the best human-only rule, {rule}, {measure} differs by {change.points}."
    if change.low > 0:
        return sentence
    though = f", though it {' and '.join(_BENEFITS[each] for each in benefits)}" * bool(benefits)
    return f"{sentence} The machine adds no clear {measure} to that{though}."


@finding(Severity.RESULT)
def simpler_is_better(rule: str, measure: str, change: Interval) -> str:
    """`change` is that rule less the headline's."""
    return f"But {rule} does better still in {measure}, by {change.points} points."


@finding(Severity.RESULT)
def constant_answer(label: str, accuracy: float) -> str:
    return (
        f"Always answering {label} scores {accuracy:.1%}, at least as much, so judge the rules by "
        "their errors in each class."
    )


@finding(Severity.RESULT)
def cut_offs(sentences: Sequence[str], aim: str | None, rarer: str) -> str:
    """`aim` is what they were chosen by, or None if nothing was chosen."""
    why = [] if aim is None else [f"That gives {_AIMS[aim].format(rarer=rarer)}."]
    return " ".join([*sentences, *why])


@finding(Severity.RESULT)
def machine_chosen(machine: str, machines: int, share: float) -> str:
    return (
        f"The best of the {machines} machines is {machine!r}. The figures allow for that choice, "
        f"which it won on {share:.0%} of the training sets."
    )
