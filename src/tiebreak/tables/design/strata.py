"""Dividing a table by what its cases show, until the truth is known equally often within each part.

This is a classification tree for "was checked". A split takes a range of one trait from the rest.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, xlogy

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.counts import UNKNOWN, Counts
from tiebreak.tables.luck import LUCK

# How far the search goes. What is tried is allowed for, so these change no table's luck.
_CUTS, _RATERS, _LABELS = 48, 5, 10


class Trait(NamedTuple):
    name: str
    values: Floats
    """By case."""
    phrases: Mapping[float, tuple[str, str]] = {}
    """For some values, the words for cases that have it, and for those that do not."""
    tries: int = 1
    """Among how many it was picked."""


class Stratum(NamedTuple):
    cases: Ints
    splits: tuple[tuple[Trait, Ints], ...] = ()
    """The traits that set it apart, each with the cases that went the other way."""

    @property
    def name(self) -> str:
        conditions = []
        for trait in {trait.name: trait for trait, _ in self.splits}.values():
            others = np.concatenate([rest for each, rest in self.splits if each is trait])
            conditions.append(_condition(trait, trait.values[self.cases], trait.values[others]))
        return f"cases {' and '.join(conditions)}".strip()


def number_of_answers(counts: Counts) -> Trait:
    return Trait("a number of answers", counts.answers.astype(float))


def traits(counts: Counts) -> Iterator[Trait]:
    """Whatever in the answers and scores may have led somebody to check a case."""
    ratings, classes = counts.ratings, counts.ratings.classes
    agreed = {1.0: ("on which the raters agreed", "on which the raters disagreed")}
    yield Trait("agreement among the raters", counts.share(counts.largest), agreed)
    verdicts = {"some rater": np.where(counts.disputed, UNKNOWN, counts.plurality)}
    verdicts["the raters' vote"] = counts.plurality
    everywhere = counts.by_rater(counts.decided) == np.count_nonzero(counts.answers)
    for rater in np.flatnonzero(everywhere)[:_RATERS]:
        name, theirs = repr(ratings.raters[rater]), ratings.rater == rater
        verdicts[name] = np.full(len(counts.truth), UNKNOWN)
        verdicts[name][ratings.case[theirs]] = ratings.decision[theirs]
        if counts.two_classes:
            yield _fact(verdicts[name] == 1, f"that {name} called", "positive", "negative")
    if counts.two_classes:
        phrases = {
            float(end): (f"that no reader called {label}", f"that a reader called {label}")
            for end, label in enumerate(("positive", "negative"))
        }
        yield Trait("a share of positive answers", counts.share(counts.yeses), phrases)
    else:
        votes = np.bincount(ratings.decision[counts.decided])
        for label in np.argsort(-votes, kind="stable")[:_LABELS]:
            share = counts.share(counts.count(ratings.decision == label))
            yield Trait(f"a share of {classes[label]!r} answers", share)
    for machine, name in enumerate(ratings.machines):
        yield Trait(f"a score of {name!r}", np.nan_to_num(counts.confidence[machine], nan=-np.inf))
        for whose, verdict in verdicts.items():
            yield _conflict(counts, machine, whose, verdict)


def _conflict(counts: Counts, machine: int, whose: str, verdict: Ints) -> Trait:
    """Scores are cut where a conflict with `verdict` goes best with having been checked."""
    name, said, tries = counts.ratings.machines[machine], counts.scores[machine], 1
    if name not in counts.ratings.verdicts:
        seen = np.flatnonzero(counts.sampled & ~np.isnan(said))
        cuts, level = np.unique(np.r_[said[seen], -np.inf], return_inverse=True)
        lean = counts.known[seen] - counts.known[counts.sampled].mean()
        # As the cut passes a score, its verdict turns negative, and conflicts come or go.
        new_conflict = (verdict[seen] == 1) * 1.0 - (verdict[seen] == 0)
        best = np.bincount(level[:-1], lean * new_conflict, minlength=1).cumsum().argmax()
        said, tries = said > cuts[best], _CUTS
    fact = _fact(
        verdict != said, f"on which {whose}", f"differed from {name!r}", f"agreed with {name!r}"
    )
    return fact._replace(name=f"{whose} and {name}", tries=tries)


def _fact(holds: Bools, opening: str, so: str, otherwise: str) -> Trait:
    lacking = f"{opening} {otherwise}".replace("some rater", "every rater")
    return Trait(opening, holds.astype(float), {1.0: (f"{opening} {so}", lacking)})


def divide(whole: Stratum, by: Sequence[Trait], counts: Counts) -> list[Stratum]:
    """The parts of `whole` between which the share with a truth credibly differs."""
    seen = whole.cases[counts.sampled[whole.cases]]
    checked = counts.known[seen]
    if checked.all() or not checked.any():
        return [whole]
    splits = [
        _best_range(trait.values[seen], checked, LUCK / len(by) / trait.tries) for trait in by
    ]
    best = int(np.argmax([split.evidence for split in splits]))
    (evidence, low, high), trait = splits[best], by[best]
    if evidence <= 0:
        return [whole]
    values = trait.values[whole.cases]
    inside = (low <= values) & (values <= high)
    sides = whole.cases[inside], whole.cases[~inside]
    parts = [Stratum(ours, (*whole.splits, (trait, rest))) for ours, rest in (sides, sides[::-1])]
    return [leaf for part in parts for leaf in divide(part, by, counts)]


class _Range(NamedTuple):
    evidence: float
    """How far the likelihood ratio statistic exceeds what luck gives the best of so many ranges."""
    low: float
    high: float


def _best_range(values: Floats, checked: Bools, luck: float) -> _Range:
    """Found among a few cuts, after which each end moves to its best place."""
    starts, level = np.unique(values, return_inverse=True)
    if len(starts) < 2:
        return _Range(0, 0, 0)
    cases, known = (np.r_[0, np.bincount(level, n).cumsum()] for n in (None, checked))

    def ratio(first: Ints, end: Ints) -> Floats:
        inside = cases[end] - cases[first], known[end] - known[first]
        outside = cases[-1] - inside[0], known[-1] - inside[1]
        apart = log_likelihood(*inside) + log_likelihood(*outside)
        return 2 * (apart - log_likelihood(cases[-1], known[-1]))

    cuts = np.arange(len(starts))  # a range up to the top is the rest of one from the bottom
    if len(cuts) > _CUTS:
        quantiles = np.linspace(0, len(values), _CUTS, endpoint=False)
        cuts = np.unique(np.r_[np.searchsorted(cases, quantiles, side="right") - 1, cuts[-1]])
    firsts, ends = (cuts[each] for each in np.triu_indices(len(cuts), 1))
    ratios = ratio(firsts, ends)
    evidence, end = ratios.max() - chdtri(1, luck / len(ratios)), ends[ratios.argmax()]
    if evidence <= 0:
        return _Range(0, 0, 0)
    first = np.arange(end)[ratio(np.arange(end), end).argmax()]
    end = first + 1 + ratio(first, np.arange(first + 1, len(starts))).argmax()
    return _Range(evidence, starts[first] if first else -np.inf, np.nextafter(starts[end], -np.inf))


def log_likelihood(cases: Floats | Ints, checked: Floats | Ints) -> Floats:
    """That of so many being checked, at their own rate."""
    rest = cases - checked
    return np.asarray(xlogy(checked, checked) + xlogy(rest, rest) - xlogy(cases, cases))


def _condition(trait: Trait, ours: Floats, others: Floats) -> str:
    for value, (has_it, lacks_it) in trait.phrases.items():
        if (ours == value).all():
            return has_it
        if (others == value).all():
            return lacks_it
    low, high = ours.min(), ours.max()
    if high == -np.inf or others.max() == -np.inf:
        return f"{'without' if high == -np.inf else 'with'} {trait.name}"
    if low == high:
        return f"with {trait.name} of {low:.3g}"
    if high < others.min() or low > others.max():
        end = f"at most {high:.3g}" if high < others.min() else f"at least {low:.3g}"
        return f"with {trait.name} of {end}"
    if ((low < others) & (others < high)).any():
        return f"with {trait.name} outside {others.min():.3g} to {others.max():.3g}"
    return f"with {trait.name} from {low:.3g} to {high:.3g}"
