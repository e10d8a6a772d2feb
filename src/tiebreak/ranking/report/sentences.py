"""The answer of a ranking, as findings made from its variables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from tiebreak.errors import option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.ranking.findings import NAMES_SHOWN, short, who
from tiebreak.ranking.validation.raters import ENOUGH_CASES

_LONGEST_GROUP, _NOTABLE_WORK = 20, 0.05


def meaning(ds: xr.Dataset) -> str:
    """What the score measures."""
    if ds.method == "similarity":
        return "the mean agreement with each other rater who shares a case, not accuracy"
    balanced = "" if "label" in ds.dims else "balanced "
    if ds.score_measures == "accuracy":
        mix = " on a common mix of cases" if ds["panel"].max() > 0 else ""
        return f"{balanced}accuracy{mix}, calibrated by the known truth"
    return f"{balanced}agreement with what a large panel of these raters would say, not accuracy"


def main_metric(ds: xr.Dataset) -> str:
    """What the score stands for: balanced accuracy where there are two classes and both occur."""
    balanced = "label" not in ds.dims and ds["balanced_accuracy"].count()
    return "balanced_accuracy" if balanced else "accuracy"


def answer(ds: xr.Dataset, raters: pd.DataFrame) -> Iterator[Finding]:
    """Whom to keep, how sure that is, and what the labels are worth."""
    ranked = raters[raters["rank"].notna()]
    if ranked.empty:
        yield cannot_tell()
    else:
        yield raters_ranked(len(ranked), len(raters), int((ds["votes"] > 0).sum()), meaning(ds))
        if ds["above_chance"] or ds.score_measures == "accuracy":
            yield from _standings(ds, ranked)
        else:
            yield agreement_at_chance()
        yield from _machines(ds, ranked)
    if not np.isnan(alpha := float(ds["krippendorff_alpha"])):
        ends = (float(ds[f"krippendorff_alpha_{end}"]) for end in ("low", "high"))
        yield krippendorff_alpha(alpha, *ends)
    if "confidence" in ds and (unchecked := int(((ds["votes"] > 0) & ~_known(ds)).sum())):
        ends = (float(ds[f"label_accuracy{end}"]) for end in ("", "_low", "_high"))
        yield label_accuracy(int(_known(ds).sum()), unchecked, *ends)
    if "spearman" in ds and ds["accuracy"].count():
        yield from _validation(ds)


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def _known(ds: xr.Dataset) -> xr.DataArray:
    return ds["truth"] != "" if "label" in ds.dims else ds["truth"].notnull()


def _median(ds: xr.Dataset) -> str:
    if ds["panel"].max() > 1:
        return "their panel's median"
    return "the humans' median" if "machines" in ds.attrs else "the median"


def _standings(ds: xr.Dataset, ranked: pd.DataFrame) -> Iterator[Finding]:
    above, below = (ranked[ranked["standing"] == side] for side in ("above", "below"))
    yield standings(
        list(above.index[:NAMES_SHOWN]),
        len(above),
        list(below.index[::-1][:NAMES_SHOWN]),
        len(below),
        median=_median(ds),
    )
    if below["work_share"].sum() > 0:
        guess = below[below["guessing"] & (below["work_share"] > 0)]
        busiest = guess["work_share"].nlargest(3)
        yield poor_work(
            float(below["work_share"].sum()),
            len(guess),
            float(guess["work_share"].sum()),
            list(busiest.index),
            float(busiest.sum()),
        )
    scores = ranked["score"].to_numpy()
    for end in "best", "worst":
        members = [name for name in ds["group_members"].sel(end=end).values.tolist() if name]
        if len(members) < len(scores) and (end == "best" or 2 * len(members) <= len(scores)):
            last = ranked.at[members[-1], "score"]
            equals = np.sum(scores >= last if end == "best" else scores <= last) - len(members)
            yield group_at_end(end, members, int(equals))
    thin = int((ranked["shared_cases"] < ENOUGH_CASES).sum())
    if thin and (ds.score_measures == "agreement" or ds["panel"].min() > 0):
        yield thin_evidence(thin, ENOUGH_CASES)


def _machines(ds: xr.Dataset, ranked: pd.DataFrame) -> Iterator[Finding]:
    machines = ranked[ranked.index.isin(ds.attrs.get("machines", "").splitlines())]
    if len(machines):
        best = machines.iloc[0]
        score, low, high = (float(best[name]) for name in ("score", "score_low", "score_high"))
        blind = ds.score_measures == "agreement"
        yield machine_placed(
            str(best.name), len(machines), int(best["rank"]), score, low, high, blind
        )


def _validation(ds: xr.Dataset) -> Iterator[Finding]:
    metric = main_metric(ds)
    found = ds.sel(target=metric, metric=metric)
    own, similar = (float(found["spearman"].sel(measure=m)) for m in ("score", "similarity"))
    if not np.isnan(own):
        p = float(found["spearman_p"].sel(measure="score"))
        yield blind_ranking_checked(int(ds["compared"].sum()), metric, own, p, similar)
    if "selected_accuracy" in ds:
        curves = found["selected_accuracy"].sel(selector=ds.method, selection=["top 25%", "all"])
        if (curves := curves.dropna("training")).size:
            last = curves.isel(training=-1)
            yield selection_checked(int(last["training"]), *last.values.tolist())
    majority, consensus = (float(found[f"{n}_accuracy"]) for n in ("majority", "consensus"))
    yield consensus_checked(metric, majority, None if ds.method == "similarity" else consensus)


@finding(Severity.WARNING)
def cannot_tell() -> str:
    return "This table cannot tell good raters from poor ones."


@finding(Severity.WARNING)
def agreement_at_chance() -> str:
    return (
        "This table cannot tell good raters from poor ones: they agree no more than chance would "
        "explain. Do not choose by the order below. More shared cases may help."
    )


@finding(Severity.RESULT)
def raters_ranked(ranked: int, raters: int, cases: int, score: str) -> str:
    return f"Ranked {ranked:,} of {raters:,} raters on {cases:,} cases. The score is {score}."


@finding(Severity.RESULT)
def standings(
    above: list[str], count_above: int, below: list[str], count_below: int, median: str
) -> str:
    sides = ("above", above, count_above), ("below", below, count_below)
    found = [f"Credibly {side} {median}: {who(names, n)}." for side, names, n in sides if n]
    return " ".join(found) or (
        f"No rater is credibly above or below {median}, so the order is a best guess."
    )


@finding(Severity.RESULT)
def poor_work(
    share: float, guessers: int, guessed: float, busiest: list[str], busiest_share: float
) -> str:
    text = f"Those credibly below gave {_percent(share)} of the answers."
    if not guessers:
        return text
    some = f"{guessers:,} of them" if guessers > len(busiest) else who(busiest, noun="Rater")
    text += f" {some} may be guessing, and gave {_percent(guessed)}"
    if guessers > len(busiest) and busiest_share >= _NOTABLE_WORK:
        text += f"; {who(busiest)} alone gave {busiest_share:.0%}"
    return f"{text}."


@finding(Severity.RESULT)
def group_at_end(end: str, members: list[str], tied: int) -> str:
    tie = f" (the last place is a tie with {tied:,} more)" if tied else ""
    return f"The {end} {len(members):,}: {who(members, most=_LONGEST_GROUP)}{tie}."


@finding(Severity.NOTE)
def thin_evidence(raters: int, cases: int) -> str:
    return f"Thin evidence, of under {cases} shared cases: {raters:,} of the raters."


@finding(Severity.RESULT)
def machine_placed(
    machine: str, machines: int, rank: int, score: float, low: float, high: float, blind: bool
) -> str:
    name = repr(short(machine))
    which = (
        f"The machine {name}" if machines == 1 else f"The best of {machines:,} machines, {name},"
    )
    text = f"{which} ranks {rank:,} with {score:.3f} ({low:.3f} to {high:.3f})."
    if blind:
        text += " Agreement underrates a machine that is right where most people are wrong."
    return text


@finding(Severity.RESULT)
def krippendorff_alpha(alpha: float, low: float, high: float) -> str:
    return (
        f"Krippendorff's α is {alpha:z.2f} ({low:z.2f} to {high:z.2f}), where 0 is chance and 1 is "
        "full agreement."
    )


@finding(Severity.RESULT)
def label_accuracy(checked: int, unchecked: int, accuracy: float, low: float, high: float) -> str:
    return (
        f"Going by {checked:,} checked cases, {accuracy:.0%} ({low:.0%} to {high:.0%}) of the "
        f"other {unchecked:,} final labels should be right."
    )


@finding(Severity.RESULT)
def labels_located(file: str | None) -> str:
    where = (
        f"The final labels are in {file}"
        if file
        else f"{option('output', 'DIR')} writes a page, and the final labels as rank-cases.csv"
    )
    return f"{where}, least sure first: the queue for one more opinion."


@finding(Severity.RESULT)
def blind_ranking_checked(
    raters: int, metric: str, spearman: float, p: float, of_similarity: float
) -> str:
    same = np.isnan(of_similarity) or of_similarity == spearman
    beside = "" if same else f", and similarity {of_similarity:.2f}"
    return (
        f"Checked against the truth: among {raters:,} raters the blind score correlates "
        f"{spearman:.2f} with {metric.replace('_', ' ')} (Spearman, "
        f"{'p < 0.001' if p < 0.001 else f'p = {p:.3f}'}){beside}."
    )


@finding(Severity.NOTE)
def selection_checked(cases: int, top: float, everyone: float) -> str:
    return (
        f"The top quarter, chosen blind on {cases} cases, reach {top:.1%} on the other checked "
        f"cases, and the average rater {everyone:.1%}."
    )


@finding(Severity.NOTE)
def consensus_checked(metric: str, majority: float, consensus: float | None) -> str:
    beside = "" if consensus is None else f", and the blind consensus {consensus:.1%}"
    return (
        f"On the checked cases, the {metric.replace('_', ' ')} of the whole pool's majority is "
        f"{majority:.1%}{beside}."
    )


@finding(Severity.RESULT)
def groups_ranked(groups: int, by: str, score: str) -> str:
    where = f"each of {groups:,} groups" if groups > 1 else "the only group"
    return f"Ranked the raters in {where} by {by!r}. The score is {score}."


@finding(Severity.RESULT)
def standing_differs(rater: str, above_in: str, below_in: str, raters: int) -> str:
    more = f" Of the others, {raters - 1:,} change sides too." if raters > 1 else ""
    return (
        f"{who([rater], noun='Rater')} is credibly above the median in {short(above_in)}, "
        f"and below it in {short(below_in)}.{more}"
    )
