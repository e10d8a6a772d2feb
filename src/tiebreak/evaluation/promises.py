"""What a policy promised, beside what its log or a new study delivered."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtri

from tiebreak.errors import InputError, option
from tiebreak.output.files import PathLike
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.rules import Rule, find
from tiebreak.tables.design import Design
from tiebreak.tables.policy import EVERY_CASE, Policy, Procedure
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.contrasts import Level
from tiebreak.tables.study.decisions import Decisions
from tiebreak.tables.study.groups import rates_of
from tiebreak.tables.study.settings import Settings
from tiebreak.tables.study.study import Study

_WORDS = {
    "accuracy": ("accuracy", "{:.1%}"),
    "tpr": ("positive cases found", "{:.1%}"),
    "fpr": ("false-positive rate", "{:.1%}"),
    "cost": ("humans a case", "{:.2f}"),
}
_MORE_IS_BETTER = ("accuracy", "tpr")
_ENDS = ("", "_low", "_high")
_TAIL = 0.025  # beyond each end of an interval


@finding(Severity.RESULT)
def promises(
    delivered: dict[str, list[float]], promised: dict[str, float], short: list[str]
) -> str:
    """`delivered` has each rate with its interval, and `short` those that are clearly worse."""
    rows = []
    for rate, (value, low, high) in delivered.items():
        words, shown = _WORDS[rate][0], _WORDS[rate][1].format
        rows.append(
            f"{words} {shown(value)} ({shown(low)} to {shown(high)}), "
            f"promised {shown(promised[rate])}"
        )
    verdict = "Nothing falls clearly short of what the policy promised"
    if short:
        verdict = f"The policy falls short in {', '.join(_WORDS[rate][0] for rate in short)}"
    return f"{verdict}. Delivered: {'; '.join(rows)}."


def read_policy(policy: Policy | PathLike | xr.Dataset, settings: Settings) -> Policy:
    if settings.cuts or settings.top is not None:
        name = next(iter(settings.cuts), "top")
        raise InputError(f"the policy sets the cut-offs and the raters. Leave out {option(name)}.")
    return Policy.given(policy)


def procedure_for(policy: Policy, group: str) -> Procedure:
    procedure = policy.groups.get(EVERY_CASE if policy.by is None else group)
    if procedure is None:
        raise InputError(f"the policy is by {policy.by!r}, and has nothing for {group!r}.")
    return procedure


def only_its_raters(design: Design, procedure: Procedure) -> Design:
    if procedure.raters is None:
        return design
    ratings = design.ratings
    chosen = ratings.raters.astype(str).isin(procedure.raters)
    return replace(design, ratings=ratings.answers_at(chosen[ratings.rater]))


def as_promised(study: Study, procedure: Procedure) -> tuple[Study, Rule]:
    """The study with the policy's rule fixed as the policy has it, and that rule."""
    run = study.team.in_use
    if run is not None and find([run.rule], procedure.rule) is None:
        raise InputError(
            f"this is a log of {run.rule.name!r}, and the policy's rule is {procedure.rule!r}. "
            "Give the policy that it was kept under."
        )
    if not study.supports(procedure.rule):
        why = study.refused.get(procedure.rule, "is not one that this table can show.")
        raise InputError(f"the policy's rule {procedure.rule!r} {why}")
    listed = study.candidates_of(procedure.rule)[0]
    columns = listed.columns if run is not None else _columns(study, procedure, listed)
    machines = dict(zip(columns, procedure.machines, strict=False))
    for column, machine in machines.items():
        name = study.ratings.machines[column]
        if machine.flipped != (name in study.ratings.flipped):
            raise InputError(
                f"the policy {'flips' if machine.flipped else 'does not flip'} the scores in "
                f"{name!r}. Read this table in the same way; see {option('flip')}."
            )
    thresholds = {i: each.threshold for i, each in machines.items() if each.threshold is not None}
    fixed = Candidate.of(listed.rule, columns, study.cases.answers).with_thresholds(thresholds)
    low, high = procedure.low, procedure.high
    fixed = fixed.at(low=-np.inf if low is None else low, high=np.inf if high is None else high)
    if fixed.is_open or (run is not None and not _decides_alike(fixed, run, study.cases)):
        raise InputError(
            "this table's machines or cut-offs are not the policy's. Give the policy that it was "
            "kept under."
        )
    return replace(study, candidates=study.candidates | {fixed.rule.written: [fixed]}), fixed.rule


def _columns(study: Study, procedure: Procedure, listed: Candidate) -> tuple[int, ...]:
    """A table's only machine is the policy's only one, whatever they are called."""
    names, wanted = study.ratings.machines, [each.column for each in procedure.machines]
    if not listed.columns or len(names) == len(wanted) == 1:
        return listed.columns
    if missing := [name for name in wanted if name not in names]:
        raise InputError(f"the policy asks {missing[0]!r}. Name it with {option('machine')}.")
    return tuple(map(names.index, wanted))


def _decides_alike(ours: Candidate, theirs: Candidate, cases: Cases) -> bool:
    """A threshold that was recognised from a log is known only as far as its scores tell."""
    if ours.machine is None or ours.partners != theirs.partners:
        return ours.partners == theirs.partners
    locate = cases.ranks[ours.machine].locate
    pairs = zip(ours.fixed, theirs.fixed, strict=True)
    return all(a is not None and b is not None and locate(a) == locate(b) for a, b in pairs)


def delivered_by(decisions: Decisions, cases: Cases) -> dict[str, Level]:
    return rates_of(decisions, cases) | {"cost": cases.sample.mean(decisions.cost)}


def promise_of(rates: Mapping[str, Level]) -> dict[str, float]:
    """As a policy records them."""
    promised: dict[str, float] = {}
    for name, rate in rates.items():
        low, high = np.clip(rate.interval, 0, np.inf if name == "cost" else 1)
        promised |= {name: rate.mean, f"{name}_low": low, f"{name}_high": high}
    return promised


def beside_promise(
    rates: Mapping[str, Level], promised: Mapping[str, float]
) -> tuple[dict[str, Any], list[Finding]]:
    """The variables and the finding that compare them."""
    promise = {name: promised[name] for name in rates if name in promised}
    if not promise:
        return {}, []
    found = promise_of(rates)
    delivered = {name: [found[name + end] for end in _ENDS] for name in promise}
    short = [name for name in promise if _falls_short(name, found, promised, len(promise))]
    variables: dict[str, Any] = {
        "promise": list(promise),
        "promised": ("promise", list(promise.values())),
    }
    for end in _ENDS:
        variables[f"delivered{end}"] = "promise", [found[name + end] for name in promise]
    return variables, [promises(delivered, promise, short)]


def _falls_short(
    rate: str, found: Mapping[str, float], promised: Mapping[str, float], rates: int
) -> bool:
    """By more than the noise of the study and the log together, in any of so many `rates`."""
    better, worse, sign = ("_high", "_low", 1) if rate in _MORE_IS_BETTER else ("_low", "_high", -1)
    in_log = found[rate + better] - found[rate]
    in_study = promised.get(rate + worse, promised[rate]) - promised[rate]
    noise = np.hypot(in_log, in_study) * ndtri(_TAIL / rates) / ndtri(_TAIL)  # Bonferroni
    return bool(sign * (promised[rate] - found[rate]) > noise)
