"""Which findings make one table's headline. `findings` words them."""

from typing import NamedTuple

from tiebreak.evaluation import findings as say
from tiebreak.evaluation.assignments import Assignments
from tiebreak.evaluation.comparison import Comparison
from tiebreak.output.findings import Finding
from tiebreak.rules import Rule
from tiebreak.tables.design.inference import Bounds
from tiebreak.tables.study.contrasts import Estimated
from tiebreak.tables.study.phrases import Interval
from tiebreak.tables.study.searching.search import Result

_ERRORS = ("sensitivity", "specificity")


class Contrasts(NamedTuple):
    """The subject against each rival, by the rival's part."""

    rivals: dict[str, Result]
    differences: dict[str, list[list[Estimated]]]
    """As [estimate][measure]."""
    measures: list[str]

    def change(self, part: str, measure: str) -> Interval:
        """Cross-validated."""
        return _interval(self.differences[part][1][self.measures.index(measure)])

    def errors(self, part: str) -> dict[str, Interval]:
        return {name: self.change(part, name) for name in _ERRORS if name in self.measures}


def headline_findings(
    comparison: Comparison, contrasts: Contrasts, who: Assignments | None, advised: Result
) -> list[Finding]:
    study, subject = comparison.study, comparison.subject
    rule, baseline = comparison.rule_of(subject), comparison.rule_of(contrasts.rivals["baseline"])
    compares = rule.written != baseline.written
    useless = compares and _adds_nothing(comparison, contrasts)
    found = [say.machine_adds_nothing()] if useless else []
    if study.ratings.machines and (why := study.refused.get("hct")) and not comparison.was_run:
        found.append(say.tree_missing(why))
    if _lacks_arbiter(comparison, rule) and compares and not _lacks_arbiter(comparison, baseline):
        found.append(say.arbiter_in_baseline_only(comparison.named(rule)))
    if who is not None and who.chosen is not None:
        found.append(_who_stands_where(comparison, who))
    if comparison.was_run is not None:
        found.append(_rule_run(comparison, comparison.was_run))
    if compares:
        found += _against_baseline(
            comparison, contrasts, who is not None and who.chosen is not None
        )
        found += _without_machine(comparison, contrasts, useless)
        found += _simpler_rules(comparison, contrasts)
    elif comparison.was_run is None:
        found.append(_stands_alone(comparison, rule))
    found += [*_commonest_class(comparison), *_cuts(comparison, advised)]
    if why := study.refused.get("majority"):
        found.append(say.majority_missing(why))
    return found


def _interval(estimate: Estimated) -> Interval:
    low, high = estimate.interval
    return Interval(float(estimate.mean), float(low), float(high))


def _measure(comparison: Comparison) -> str:
    return "agreement" if comparison.study.settings.consensus else "accuracy"


def _adds_nothing(comparison: Comparison, contrasts: Contrasts) -> bool:
    """Whether neither its scores nor the result give a credible reason to ask the machine."""
    if "best_human" not in contrasts.rivals or not comparison.subject.winner.columns:
        return False
    informs = comparison.study.informs(comparison.subject)
    return not informs and contrasts.change("best_human", "accuracy").low <= 0


def _lacks_arbiter(comparison: Comparison, rule: Rule) -> bool:
    """In an arbitration, a third human can only be the arbiter."""
    role = comparison.study.design.arbiter_role
    return role is not None and rule.humans < 3 and all(a.role != role for a in rule.agents)


def _rarer(comparison: Comparison) -> str:
    return "positive" if comparison.study.cases.prevalence < 0.5 else "negative"


def _stands_alone(comparison: Comparison, rule: Rule) -> Finding:
    accuracy = float(comparison.subject.cross_validated.rates(comparison.study.cases).accuracy)
    said = comparison.named(rule), accuracy, _measure(comparison)
    if rule.has_machine:
        return say.no_rival(*said)
    return say.best_human_rule(*said, comparison.aim_of(rule), _rarer(comparison))


def _rule_run(comparison: Comparison, rule: Rule) -> Finding:
    cases, decisions = comparison.study.cases, comparison.result(rule).cross_validated
    rates, unsettled = decisions.rates(cases), decisions.share_unsettled(cases)
    accuracy, cost = float(rates.accuracy), float(rates.cost)
    return say.rule_run(comparison.named(rule), accuracy, cost, unsettled, _measure(comparison))


def _who_stands_where(comparison: Comparison, who: Assignments) -> Finding:
    assert who.chosen is not None
    worst = min(who.differing, key=lambda one: one.gain.mean)
    return say.assignments_differ(
        assignments=[one.rule.name for one in who.differing],
        best=comparison.named(who.best.rule),
        best_gain=_interval(who.best.gain),
        worst=comparison.named(worst.rule),
        worst_gain=_interval(worst.gain),
        chosen_gain=_interval(who.chosen.gain),
        baseline=comparison.named(comparison.baseline.rule),
    )


def _against_baseline(
    comparison: Comparison, contrasts: Contrasts, on_average: bool
) -> list[Finding]:
    cases, subject, rival = comparison.study.cases, comparison.subject, contrasts.rivals["baseline"]
    ours, theirs = (each.cross_validated.rates(cases) for each in (subject, rival))
    errors, estimate = contrasts.errors("baseline"), contrasts.differences["baseline"][1][0]
    found = [
        say.gain(
            rule=comparison.named(comparison.rule_of(subject)),
            baseline=comparison.named(comparison.rule_of(rival)),
            measure=_measure(comparison),
            values=(float(ours.accuracy), float(theirs.accuracy)),
            change=_interval(estimate).within(1),
            bounds=(estimate.worst.mean, estimate.best.mean)
            if isinstance(estimate, Bounds)
            else None,
            trade_off=any(change.high < 0 for change in errors.values()),
            on_average=on_average,
        )
    ]
    if errors:
        sensitivity, specificity = (each.within(1) for each in errors.values())
        found.append(say.error_changes(sensitivity, specificity, _measure(comparison)))
    spend = (float(ours.spend), float(theirs.spend)) if cases.answers.prices is not None else None
    return [*found, say.effort((float(ours.cost), float(theirs.cost)), spend)]


def _without_machine(comparison: Comparison, contrasts: Contrasts, useless: bool) -> list[Finding]:
    if "best_human" not in contrasts.rivals:
        return []
    rule = comparison.rule_of(contrasts.rivals["best_human"])
    change = contrasts.change("best_human", "accuracy").within(1)
    if rule.written == comparison.baseline.rule.written:  # the figures have just been given
        return []
    benefits = [name for name, rise in contrasts.errors("best_human").items() if rise.low > 0]
    benefits += ["effort"] * (contrasts.change("best_human", "cost").high < 0)
    return [
        say.against_humans(
            comparison.named(rule), _measure(comparison), change, [] if useless else benefits
        )
    ]


def _simpler_rules(comparison: Comparison, contrasts: Contrasts) -> list[Finding]:
    found = []
    for part in sorted({"machine", "assisted"} & set(contrasts.rivals)):
        rule = comparison.rule_of(contrasts.rivals[part])
        value, low, high = contrasts.change(part, "accuracy").within(1)
        if high < 0 and rule.written != comparison.baseline.rule.written:
            lead = Interval(-value, -high, -low)
            found.append(say.simpler_is_better(comparison.named(rule), _measure(comparison), lead))
    return sorted(found, key=lambda each: -each.numbers["change"].value)[:1]


def _commonest_class(comparison: Comparison) -> list[Finding]:
    study = comparison.study
    label = int(study.cases.class_shares.argmax())
    share = study.cases.class_shares[label]
    if share < comparison.subject.cross_validated.rates(study.cases).accuracy:
        return []
    return [say.constant_answer(study.ratings.classes[label], share)]


def _cuts(comparison: Comparison, advised: Result) -> list[Finding]:
    """Those of the rule that the policy gets."""
    study, subject = comparison.study, comparison.subject
    winner = subject.winner
    if not winner.columns:
        return []
    procedure = study.procedure(advised)
    aim = comparison.aim_of(winner.rule) if winner.is_open else None
    found = [say.cut_offs(procedure.in_words(study.cases.classes), aim, _rarer(comparison))]
    candidates = study.candidates_of(winner.rule)
    if len(candidates) > 1:
        share = subject.shares[candidates.index(winner)]
        found.append(say.machine_chosen(study.machine(subject), len(study.ratings.machines), share))
    return found
