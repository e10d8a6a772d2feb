"""What was read, as findings. A command prints them all, so each is one short line."""

from collections.abc import Mapping, Sequence

from tiebreak.errors import option
from tiebreak.output.findings import Severity, finding
from tiebreak.tables.reading.factorize import Arrow

Labels = Mapping[str, int]
SHOWN = 12
"""The most names that a finding lists."""


def listing(words: Arrow | Sequence[str], limit: int = 8, total: int | None = None) -> str:
    rest = (len(words) if total is None else total) - limit
    more = f" and {rest:,} more" if rest > 0 else ""
    return ", ".join(repr(str(word)[:40]) for word in words[:limit]) + more


def _legend(labels: Labels) -> str:
    """Which label was read as what: `'yes' is positive; 'no' is negative`."""
    names = {1: "positive", 0: "negative", -1: "an abstention"}
    sides = {name: sorted(k for k in labels if labels[k] == side) for side, name in names.items()}
    return "; ".join(
        f"{listing(words)} {'is' if len(words) == 1 else 'are'} {name}"
        for name, words in sides.items()
        if words
    )


@finding(Severity.NOTE)
def ratings_read(ratings: int, cases: int, raters: int, layout: str, unrated: int) -> str:
    text = f"Read {ratings:,} ratings of {cases:,} cases by {raters:,} raters ({layout})."
    return f"{text} Cases with no rating: {unrated:,}." if unrated else text


@finding(Severity.NOTE)
def raters_read(first: Sequence[str], raters: int) -> str:
    return f"Raters: {listing(first, SHOWN, raters)}."


@finding(Severity.NOTE)
def labels_read(labels: Labels) -> str:
    return f"Answers: {_legend(labels) or 'none yet'}."


@finding(Severity.NOTE)
def classes_read(first: Sequence[str], classes: int) -> str:
    return f"Answers are {classes:,} classes: {listing(first, SHOWN, classes)}."


@finding(Severity.NOTE)
def probabilities_read() -> str:
    return "Answers are probabilities: above 0.5 is positive."


@finding(Severity.NOTE)
def assisted_answers_read(answers: int) -> str:
    return f"Answers given after seeing the machine's: {answers:,}."


@finding(Severity.NOTE)
def repeats_dropped(repeats: int, latest: bool) -> str:
    if latest:
        return f"Answers replaced by the rater's later one: {repeats:,}."
    return f"Repeats of an answer, which count once: {repeats:,}."


@finding(Severity.NOTE)
def abstentions_read(abstentions: int, share: float, probabilities: bool, tossed: bool) -> str:
    what = "Probabilities of exactly 0.5" if probabilities else "Undecided answers"
    fate = "decided by a coin toss" if tossed else "counted as abstentions"
    return f"{what}, {fate}: {abstentions:,} ({share:.1%})."


@finding(Severity.NOTE)
def no_truth_column() -> str:
    return "No column holds the truth."


@finding(Severity.NOTE)
def truth_read(column: str, known: int, cases: int, positive: int | None, labels: Labels) -> str:
    text = f"Truth ({column!r}) for {known:,} of {cases:,} cases"
    if known and positive is not None:
        text += f", {positive:,} of them positive: {_legend(labels)}"
    return text + "."


@finding(Severity.NOTE)
def machine_scores_read(
    column: str, known: int, cases: int, low: float | None, high: float | None, flipped: bool
) -> str:
    negated = "negated to run " if flipped else ""
    span = f", {negated}from {low:.4g} to {high:.4g}" if known else ""
    return f"Machine scores ({column!r}) for {known:,} of {cases:,} cases{span}."


@finding(Severity.NOTE)
def machine_verdicts_read(
    column: str, known: int, cases: int, probabilities: bool, flipped: bool
) -> str:
    what = "probabilities" if probabilities else "verdicts"
    exchanged = ", exchanged" if flipped else ""
    return f"Machine {what} ({column!r}) for {known:,} of {cases:,} cases{exchanged}."


@finding(Severity.NOTE)
def machines_read(machines: Sequence[str], verdicts: int, flipped: Sequence[str]) -> str:
    text = f"{len(machines)} machines, {verdicts} with verdicts: {listing(machines, 6)}."
    return f"{text} Flipped: {listing(flipped)}." if flipped else text


@finding(Severity.NOTE)
def weights_read(column: str, total: float) -> str:
    return f"By their weights ({column!r}), the cases stand for {total:,.0f}."


@finding(Severity.NOTE)
def roles_read(raters: Mapping[str, int], without: int) -> str:
    counts = [f"{role!r} {count:,}" for role, count in list(raters.items())[:SHOWN]]
    if without:
        counts.append(f"none {without:,}")
    return f"Raters by role: {', '.join(counts)}."


@finding(Severity.NOTE)
def roles_not_read(reason: str) -> str:
    return f"The column 'role' is not taken for the raters' roles. {reason}"


@finding(Severity.WARNING)
def roles_unmatched(first: Sequence[str]) -> str:
    return f"Nobody in {option('roles')}, such as {listing(first)}, has given an answer."


@finding(Severity.NOTE)
def other_columns_read(first: Sequence[str], columns: int) -> str:
    return f"Other columns that describe the cases: {listing(first, SHOWN, columns)}."


@finding(Severity.NOTE)
def cases_unlisted(first: Sequence[str], cases: int) -> str:
    return f"Rated, but not in the cases table: {listing(first, 3, cases)}."


@finding(Severity.NOTE)
def columns_set_aside(reasons: Mapping[str, str]) -> str:
    why = {"derived": "computed from the raters", "name": "going by the name"}
    groups = {text: [c for c in reasons if reasons[c] == reason] for reason, text in why.items()}
    said = "; ".join(f"{listing(names, 5)} ({text})" for text, names in groups.items() if names)
    return f"Not raters: {said}. {option('rater_columns')} can say otherwise."


@finding(Severity.WARNING)
def raters_in_doubt(raters: Sequence[str]) -> str:
    return (
        f"Taken for raters, but agreeing with the others far less than those do with each other: "
        f"{listing(raters)}. If these are facts about the cases, give {option('keep', raters)}."
    )


@finding(Severity.NOTE)
def rater_facts_left_out(first: Sequence[str], columns: int) -> str:
    return f"Columns that describe the raters, and are no cases: {listing(first, 6, columns)}."
