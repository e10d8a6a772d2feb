"""What `rank` finds that its variables do not show."""

import re
from collections.abc import Sequence

from tiebreak.errors import option
from tiebreak.output.findings import Severity, finding
from tiebreak.output.summary import shortened
from tiebreak.ranking.limits import REASONS, WITHHELD

NAMES_SHOWN = 5
_LONGEST_NAME = 24


def short(name: object) -> str:
    return shortened(name, _LONGEST_NAME)


def listing(names: Sequence[str], count: int | None = None, most: int = NAMES_SHOWN) -> str:
    """The first few names, and how many more there are."""
    more = (len(names) if count is None else count) - len(names[:most])
    return ", ".join(map(short, names[:most])) + (f" and {more:,} more" if more else "")


def who(
    raters: Sequence[str], count: int | None = None, most: int = NAMES_SHOWN, noun: str = "rater"
) -> str:
    """A `listing` of raters. Names that are numbers follow the `noun`, so as not to be counts."""
    if not any(re.fullmatch(r"[-+\d.,]+", str(name)) for name in raters[:most]):
        return listing(raters, count, most)
    return f"{noun}{'s' * (len(raters) > 1)} {listing(raters, count, most)}"


@finding(Severity.WARNING)
def audit_contradicts(underrated: list[str], overrated: list[str]) -> str:
    sides = [
        f"{who(names)} {'agree' if len(names) > 1 else 'agrees'} {how}"
        for names, how in (
            (underrated, "with the others less than most, yet the truth is on their side"),
            (overrated, "with the others more than most, yet the truth is against them"),
        )
        if names
    ]
    return (
        f"The audit contradicts the blind ranking: {'; '.join(sides)}. Agreement misleads where "
        "raters share a mistake."
    )


@finding(Severity.WARNING)
def truth_not_used(cause: str) -> str:
    return f"The truth neither calibrates nor checks the ranking, because {cause}."


@finding(Severity.WARNING)
def truth_equals_rater(raters: list[str]) -> str:
    return (
        f"The answers of {who(raters)} equal the truth through far more disputes than luck "
        "allows, so being right here means agreeing with them. If the truth was found without "
        f"them, give {option('truth_source', 'independent')}."
    )


@finding(Severity.NOTE)
def audit_too_small(cases: int, needed: int) -> str:
    lacks = f"{needed} cases or more" if cases < needed else "cases of both classes"
    return f"The truth of {cases:,} cases cannot turn agreement into accuracy: that takes {lacks}."


@finding(Severity.NOTE)
def audit_weighted(cases: int) -> str:
    return (
        f"Some kinds of case were checked more often than others, so each of the {cases:,} checked "
        "cases stands for those of its kind in the scores and the labels' confidence. The checks "
        "of the blind ranking count them as they are."
    )


@finding(Severity.NOTE)
def no_score(raters: list[str], count: int, reason: str) -> str:
    return f"No score for {who(raters, count)}: {reason} ({(REASONS | WITHHELD)[reason]})."


@finding(Severity.NOTE)
def scored_on_own_cases(raters: list[str], count: int) -> str:
    return (
        f"Nobody else was asked the same cases as {who(raters, count)}, so their scores are "
        "for their own cases. They compare only if cases were handed out at random."
    )


@finding(Severity.NOTE)
def scored_on_disputes(raters: list[str], count: int) -> str:
    return (
        f"Asked only to settle disputes: {who(raters, count)}. Their intervals are wide, to "
        "allow for how much harder disputed cases may be."
    )


@finding(Severity.NOTE)
def later_answers(answers: int) -> str:
    return (
        f"{answers:,} answers were asked for because earlier ones conflicted. They count towards "
        f"the labels, and are no fair sample of anyone's work. {option('design', 'study')} "
        "treats all answers alike."
    )


@finding(Severity.NOTE)
def separate_panels(count: int) -> str:
    return (
        f"The raters form {count:,} panels that share no case. A panel with easier cases scores "
        "higher, so compare raters within a panel (`panel_rank`)."
    )


@finding(Severity.NOTE)
def unequal_cases(harder: list[str], easier: list[str]) -> str:
    sides = [
        f"{how} for {who(names)}"
        for names, how in ((harder, "harder than usual"), (easier, "easier than usual"))
        if names
    ]
    return f"Cases were {', and '.join(sides)}. The scores allow for that (`case_ease`)."


@finding(Severity.NOTE)
def copiers(raters: list[str], count: int) -> str:
    return (
        f"Closer to some other raters than their skill explains: {who(raters, count)}. "
        "Similarity rewards such a bloc; in the default method it shares one vote."
    )


@finding(Severity.NOTE)
def machines_share_a_vote(count: int) -> str:
    return f"The {count:,} machines share one vote, since machines tend to err together."


@finding(Severity.NOTE)
def machine_needs_threshold(machines: list[str]) -> str:
    names = listing(machines)
    return f"The table has machine scores ({names}): {option('threshold')} ranks them too."


@finding(Severity.NOTE)
def agreement_is_not_accuracy() -> str:
    return (
        "Agreement assumes that the pool as a whole is better than chance, which no table of "
        "answers can check, and it counts a mistake that most raters share as right."
    )


@finding(Severity.WARNING)
def agreement_as_truth(cases: int) -> str:
    return (
        f"The truth is not used: on {cases:,} cases it may be just the answer on which the raters "
        f"agreed. If it was found without them, give {option('truth_source', 'independent')}."
    )


@finding(Severity.NOTE)
def groups_stay_blind(groups: list[str]) -> str:
    return (
        f"Too little of the truth is known in {listing(groups)}, so to keep the groups comparable "
        "all scores measure agreement."
    )
