"""From a table to rules that can be compared fairly, or to the reason why they cannot."""

from dataclasses import replace

import numpy as np

from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.rules import Rule
from tiebreak.tables.design import Design
from tiebreak.tables.design.inference import CREDIBLE, gap
from tiebreak.tables.design.selection import picked_by_machine
from tiebreak.tables.study.answers import NONE, Answers
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.keys import renumber
from tiebreak.tables.study.preparing.admission import FEW_HUMANS, Admission, Request
from tiebreak.tables.study.preparing.consensus import against_consensus
from tiebreak.tables.study.preparing.staffing import Staffing
from tiebreak.tables.study.settings import Settings, Table
from tiebreak.tables.study.study import Study
from tiebreak.tables.study.walking.top import Scorer, shortlist, standing_in


@finding(Severity.WARNING)
def agreement_not_accuracy(drawn: int) -> str:
    return (
        "These figures are agreement with the consensus of each case's other raters, not accuracy. "
        f"Rules may ask {drawn} of a case's raters, and the others judge them."
    )


@finding(Severity.NOTE)
def cases_used(cases: int, positives: int | None, left_out: dict[str, int]) -> str:
    reasons = ", ".join(f"{count:,} with {why}" for why, count in left_out.items() if count)
    return (
        f"Rules are compared on the same {cases:,} cases"
        + ("." if positives is None else f", {positives:,} of them positive.")
        + f" Left out: {reasons}." * bool(reasons)
    )


@finding(Severity.NOTE)
def reweighted(prevalence: float) -> str:
    return f"The cases are reweighted to a prevalence of {100 * prevalence:.3g}%."


@finding(Severity.RESULT)
def best_raters_only(chosen: int, raters: int) -> str:
    return (
        f"Only the best {chosen:,} of {raters:,} raters are asked. They are chosen without the "
        "truth, and scored on other cases than those that chose them."
    )


@finding(Severity.WARNING)
def raters_stand_in(cases: int, humans: int) -> str:
    return (
        f"On {cases:,} cases fewer than {humans} of the chosen raters answered, so the best of the "
        "others stand in. The chosen raters alone might do better."
    )


def prepare(
    table: Table | Design, request: Request, settings: Settings, scorer: Scorer | None = None
) -> Study:
    """`scorer` ranks the raters where the settings ask for the `top` ones."""
    design = table if isinstance(table, Design) else settings.design_of(table)
    answers = Answers.of(design.ratings, design.later, settings.look_cost)
    if settings.top is not None:
        assert scorer is not None
        if design.later is not None:
            raise InputError(
                f"{option('top')} needs a study, in which any of a case's raters could have been "
                "asked first. In this table, earlier answers decided who else was asked."
            )
        chosen = shortlist(answers, scorer(design.ratings, None), settings.top)
        answers = replace(answers, shortlist=chosen)
    usable, left_out = _usable_cases(design, answers, settings.consensus)
    admission = Admission(usable, Staffing(design, usable.answers, settings))
    admission.grant(request)
    cases, lost = admission.shared_cases()
    if cases.cluster is not None and not cases.cluster.any():
        raise InputError("the usable cases are all one cluster, so no interval is possible.")
    left_out |= lost
    used = len(design.ratings.cases) - sum(left_out.values())
    positives = round(used * cases.prevalence) if settings.consensus else int(cases.positive.sum())
    findings = [
        *([agreement_not_accuracy(int(cases.answers.pool[0]))] if settings.consensus else []),
        cases_used(used, positives if cases.classes == 2 else None, left_out),
        *([] if settings.prevalence is None else [reweighted(settings.prevalence)]),
        *design.findings,
        *_about_top(cases, [each[0].rule for each in admission.admitted.values()]),
    ]
    machines = {i for each in admission.admitted.values() for one in each for i in one.columns}
    return Study(
        team=admission.team,
        cases=cases.weighted(settings.prevalence),
        candidates=admission.admitted,
        refused=admission.refused,
        left_out=left_out,
        skills={machine: _skill(cases, machine) for machine in sorted(machines)},
        n_positives=positives,
        findings=findings,
        scorer=scorer,
    )


def _usable_cases(
    design: Design, answers: Answers, consensus: bool
) -> tuple[Cases, dict[str, int]]:
    """The cases with a rating and something to judge it by, and a count of the others."""
    everyone = np.arange(answers.n_cases)
    cluster = None if design.clusters is None else renumber(design.clusters.code)
    cases = Cases(design, answers, everyone, everyone, design.audit.weight, cluster)
    if consensus:
        cases = against_consensus(cases)
        left_out = {"no other rater to judge by": len(everyone) - cases.count(cases.weight > 0)}
    else:
        known, rated = (answers.truth != NONE) & (cases.weight > 0), _rated(design, answers)
        _refuse_unusable(known, rated, answers)
        left_out = {"no truth": int((~known).sum()), "no rating": int((known & ~rated).sum())}
        cases = cases.take(known & rated)
    if not np.ptp(cases.truth):
        label = design.ratings.classes[cases.truth[0]]
        which = "usable case" if design.audit.stratum is None else "case with a truth"
        named, other = (label, "the other") if cases.classes == 2 else (repr(label), "another")
        raise InputError(
            f"every {which} is {named}, so a rule that always says so cannot be beaten. Add cases "
            f"of {other} class."
        )
    return cases, left_out


def _rated(design: Design, answers: Answers) -> Bools:
    if design.log is not None and design.log.first == 0:  # the rule leaves some cases to a machine
        return np.ones(answers.n_cases, bool)
    if answers.later is None and answers.assisted is None:
        return answers.pool > 0
    given = answers.label != NONE
    if answers.assisted is not None:
        given |= answers.assisted != NONE
    return np.bincount(answers.case[given], minlength=answers.n_cases) > 0


def _refuse_unusable(known: Bools, rated: Bools, answers: Answers) -> None:
    if not known.any():
        raise InputError(
            "no rated case has a truth. Give it in a `truth` column, or in a second table with "
            f"{option('cases')}. Without one, {option('consensus', True)} measures agreement with "
            "the other raters instead."
        )
    if not rated[known].any():
        raise InputError("the cases that have a truth have no rating.")
    if rated[known].all():
        return
    scored = [scores[known] for scores in answers.scores if not np.isnan(scores).all()]
    if picked_by_machine(rated[known], answers.truth[known].astype(float), np.array(scored)):
        raise InputError(
            f"humans rated {rated[known].sum():,} of {known.sum():,} cases, picked by the "
            "machine's score, so the table cannot tell how they would do on the others. To study "
            "just the rated cases, remove the others from the table."
        )


def _about_top(cases: Cases, rules: list[Rule]) -> list[Finding]:
    answers = cases.answers
    if answers.shortlist is None:
        return []
    raters = len(np.unique(answers.rater[answers.label != NONE]))
    findings = [best_raters_only(int(answers.shortlist.chosen.sum()), raters)]
    largest = max(rules, key=lambda rule: rule.humans if rule.humans <= FEW_HUMANS else 0)
    if short := np.isin(cases.index, answers.case[standing_in(answers, largest)]).sum():
        findings.append(raters_stand_in(int(short), largest.humans))
    return findings


def _skill(cases: Cases, machine: int) -> float:
    """The z by which a machine beats chance. With two classes, one that is far below is refused."""
    ratings, verdicts = cases.design.ratings, cases.answers.verdicts.get(machine)
    if cases.classes > 2:
        assert verdicts is not None
        said = verdicts[cases.index]
        lead = cases.sample.mean((said == cases.truth) - cases.class_shares[said])
        return float(lead.mean / lead.error)
    # The gap between the classes' mean ranks is the AUC less a half.
    ranks = cases.ranks[machine].percentile if verdicts is None else verdicts[cases.index] / 2
    size, z = gap(ranks, cases.positive, cases.weight, cases.cluster)
    if z < -CREDIBLE:
        name = ratings.machines[machine]
        flip = option("flip_machine", True) if len(ratings.machines) == 1 else option("flip", name)
        raise InputError(
            f"the scores in {name!r} are worse than chance (AUC {0.5 + size:.2f}), so they are "
            "probably reversed: high for negative cases. "
            + (f"Leave out {flip}" if name in ratings.flipped else f"Read the table with {flip}")
            + ", or check which label is positive."
        )
    return z
